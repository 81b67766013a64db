"""The `options` of `torch.compile`, checked."""

import dataclasses
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from ._choices import check_choice
from ._observer import Observer
from ._recipes.assignment import given_by_name
from ._recipes.recipe import NAMES, Recipe, spell, state_of

_BOOLEANS = (False, True)
_POLICIES = ("cpu", "cuda")
_AUTOCAST_CLASSES = ("low", "f32", "promote", "follow")
_CHOICES: dict[str, tuple[object, ...]] = {
    "target": (None, "cpu", "sm_80", "sm_89", "sm_90a"),
    "executor": ("native", "reference", "simulator"),
    "strict": _BOOLEANS,
    "accumulator": (None, "f64"),
    "recast_outputs": _BOOLEANS,
    "backward_override": (None, "high_precision", "dequantized"),
    "save_original_input": _BOOLEANS,
    "check_finite": _BOOLEANS,
    "fuse": _BOOLEANS,
    "tune": _BOOLEANS,
    "vector_bits": (None, 0, 128, 256, 512),
}


def _check_policy(policy: object) -> None:
    if isinstance(policy, Mapping):
        # The compiler checks the names, since it knows the ops.
        for name, autocast_class in policy.items():
            if not isinstance(name, str) or not name:
                raise ValueError(f"a key of the option 'policy' is an op's name, such as 'softmax', not {name!r}")
            check_choice(f"{name!r} in the option 'policy'", autocast_class, _AUTOCAST_CLASSES)
    elif policy is not None:
        check_choice("the option 'policy', which may also be a dict", policy, _POLICIES)


def _parse_recipe(what: str, recipe: Any, options: Mapping[str, Any]) -> Recipe | None:
    if recipe is None or isinstance(recipe, Recipe):
        return recipe
    check_choice(f"{what}, which may also be a halfulp.Recipe", recipe, (None, *NAMES))
    return given_by_name.get(recipe, options)


def _parse_recipes(options: Mapping[str, Any]) -> dict[str, Any]:
    globs = options.get("recipe_for", {})
    if not isinstance(globs, Mapping) or not all(isinstance(glob, str) for glob in globs):
        raise ValueError(f"the option 'recipe_for' is a dict such as {{'*lm_head*': None}}, not {globs!r}")
    return {
        "recipe": _parse_recipe("the option 'recipe'", options.get("recipe"), options),
        "recipe_for": {glob: _parse_recipe(f"{glob!r} in 'recipe_for'", each, options) for glob, each in globs.items()},
    }


@dataclass(frozen=True)
class Options:
    target: str | None = None
    executor: str = "native"
    strict: bool = False
    policy: str | Mapping[str, str] | None = None
    accumulator: str | None = None
    recast_outputs: bool = False
    recipe: Recipe | None = None
    recipe_for: Mapping[str, Recipe | None] = dataclasses.field(default_factory=dict)
    backward_override: str | None = None
    save_original_input: bool = False
    check_finite: bool = False
    fuse: bool = True
    tune: bool = False
    vector_bits: int | None = None
    dump_dir: str | os.PathLike[str] | None = None
    # Set by `explain`. No option names it.
    observer: Observer | None = dataclasses.field(default=None, kw_only=True)

    @classmethod
    def parse(cls, options: Mapping[str, Any]) -> Self:
        names = [field.name for field in dataclasses.fields(cls) if not field.kw_only]
        for name, value in options.items():
            if name not in names:
                raise ValueError(f"unknown option {name!r}; the known ones are {', '.join(names)}")
            if name in _CHOICES:
                check_choice(f"the option {name!r}", value, _CHOICES[name])
        parsed = cls(**dict(options) | _parse_recipes(options))
        for recipe in parsed.recipes:
            spell(recipe, parsed.backward_override)  # The compiler finds what contradicts the override.
            if parsed.save_original_input and state_of(recipe):
                raise ValueError("delayed scaling refuses save_original_input; use a recipe without state")
        _check_policy(parsed.policy)
        if not isinstance(parsed.dump_dir, str | os.PathLike | None) or parsed.dump_dir == "":
            raise ValueError(f"the option 'dump_dir' is a folder's path or None, not {parsed.dump_dir!r}")
        if parsed.executor == "simulator" and parsed.target in (None, "cpu"):
            raise ValueError("the executor 'simulator' runs PTX; set the option 'target' to a GPU, such as 'sm_80'")
        return parsed

    @property
    def recipes(self) -> list[Recipe]:
        """All that some weight may get."""
        return [each for each in (self.recipe, *self.recipe_for.values()) if each]

    def for_compiler(self) -> dict[str, str]:
        """The options that the C API takes as they are, in its spelling."""
        names = ("target", "executor", "accumulator", "check_finite", "fuse", "tune", "vector_bits")
        values = {name: getattr(self, name) for name in names} | {"measure": self.observer is not None}
        return {name: str(value).lower() for name, value in values.items() if value is not None}
