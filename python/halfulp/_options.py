"""The `options` of `torch.compile`, checked."""

import dataclasses
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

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
    "vector_bits": (None, 0, 128, 256, 512),
}
# Names that the interface reserves, with the one value that this version can honour.
_RESERVED: dict[str, object] = {
    "recipe": None,
    "recipe_for": {},
    "backward_override": None,
    "save_original_input": False,
    "check_finite": False,
}


def _check_choice(what: str, value: object, choices: tuple[object, ...]) -> None:
    # By type too, since False == 0.
    if not any(type(value) is type(choice) and value == choice for choice in choices):
        raise ValueError(f"unknown value {value!r} for {what}; the known ones are {', '.join(map(repr, choices))}")


def _check_policy(policy: object) -> None:
    if isinstance(policy, Mapping):
        # The compiler checks the names, since it knows the ops.
        for name, autocast_class in policy.items():
            if not isinstance(name, str) or not name:
                raise ValueError(f"a key of the option 'policy' is an op's name, such as 'softmax', not {name!r}")
            _check_choice(f"{name!r} in the option 'policy'", autocast_class, _AUTOCAST_CLASSES)
    elif policy is not None:
        _check_choice("the option 'policy', which may also be a dict", policy, _POLICIES)


@dataclass(frozen=True)
class Options:
    target: str | None = None
    executor: str = "native"
    strict: bool = False
    policy: str | Mapping[str, str] | None = None
    accumulator: str | None = None
    recast_outputs: bool = False
    fuse: bool = True
    vector_bits: int | None = None
    dump_dir: str | os.PathLike[str] | None = None

    @classmethod
    def parse(cls, options: Mapping[str, Any]) -> Self:
        names = [field.name for field in dataclasses.fields(cls)]
        for name, value in options.items():
            if name not in names and name not in _RESERVED:
                raise ValueError(f"unknown option {name!r}; the known ones are {', '.join([*names, *_RESERVED])}")
            if name in _CHOICES:
                _check_choice(f"the option {name!r}", value, _CHOICES[name])
            if name in _RESERVED and value != _RESERVED[name]:
                raise ValueError(f"this version of Halfulp does not implement the option {name!r}; leave it out")
        parsed = cls(**{name: value for name, value in options.items() if name in names})
        _check_policy(parsed.policy)
        if not isinstance(parsed.dump_dir, str | os.PathLike | None) or parsed.dump_dir == "":
            raise ValueError(f"the option 'dump_dir' is a folder's path or None, not {parsed.dump_dir!r}")
        if parsed.executor == "simulator" and parsed.target in (None, "cpu"):
            raise ValueError("the executor 'simulator' runs PTX; set the option 'target' to a GPU, such as 'sm_80'")
        return parsed

    def for_compiler(self) -> dict[str, str]:
        """The options that the C API takes as they are, in its spelling."""
        values = {name: getattr(self, name) for name in ("target", "executor", "accumulator", "fuse", "vector_bits")}
        return {name: str(value).lower() for name, value in values.items() if value is not None}
