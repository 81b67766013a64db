"""Recipes and their quantizers, as data. The compiler judges whether they are sound."""

import dataclasses
import functools
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeAlias

import torch

from .. import _native
from .._choices import check_choice
from . import saved_state
from .ranks import Ranks, is_process_group
from .state import State

_LARGEST = {"e4m3": 448.0, "e5m2": 57344.0, "e2m1": 6.0}
_SCALE_RULES = ("delayed", "current", "power_of_two", "e8m0", "e4m3")
# The operands of each product.
_PRODUCTS = {"forward": ("x", "w"), "input_gradient": ("dy", "w"), "weight_gradient": ("dy", "x")}


@functools.cache
def _find_fault(attribute: str) -> str | None:
    source = f"func.func @check() attributes {{halfulp.checked = {attribute}}} {{ return }}"
    try:
        _native.compile(source, "recipe", {"executor": "reference"}, torch.Tensor)
    except _native.CompileError as error:
        return str(error).partition(": ")[2]  # Without its place in the text above.
    return None


def _is_integer(value: object, least: int, most: int = 2**31) -> bool:
    return type(value) is int and least <= value <= most


@dataclass(frozen=True)
class Quantizer:
    """How one operand of a product is quantized.

    `format` is "e4m3", "e5m2" or "e2m1". `scale` is "delayed", "current", "power_of_two", "e8m0" or "e4m3".
    `block` is what one scale covers, as (lines, terms that the product sums over), or None for the whole tensor.
    """

    __module__ = "halfulp"  # Pickles name it by this.

    format: str
    scale: str
    block: tuple[int, int] | None = None
    _: KW_ONLY
    stochastic: bool = False
    hadamard: bool = False

    def __post_init__(self) -> None:
        check_choice("a quantizer's format", self.format, tuple(_LARGEST))
        check_choice("a quantizer's scale", self.scale, _SCALE_RULES)
        for flag in ("stochastic", "hadamard"):
            check_choice(f"a quantizer's {flag!r}", getattr(self, flag), (False, True))
        if self.block is not None:
            if not _is_pair(self.block) or not all(_is_integer(size, 1) for size in self.block):
                raise ValueError(f"a quantizer's block is None or (lines, terms), such as (1, 32), not {self.block!r}")
            object.__setattr__(self, "block", tuple(self.block))
        if fault := _find_fault(f"#train.quantizer{_spell(self)}"):
            raise ValueError(f"{self!r} is unsound: {fault}")


Pair: TypeAlias = tuple[Quantizer, Quantizer]


def _is_pair(value: object) -> bool:
    return isinstance(value, tuple | list) and len(value) == 2


def _spell(quantizer: Quantizer) -> str:
    parts = [quantizer.format, f"scale = {quantizer.scale}"]
    parts += ["block = {}x{}".format(*quantizer.block)] if quantizer.block else []
    parts += ["stochastic"] * quantizer.stochastic + ["hadamard"] * quantizer.hadamard
    return f"<{', '.join(parts)}>"


def _alike(x: Quantizer, w: Quantizer, dy: Quantizer) -> dict[str, Pair]:
    return {"forward": (x, w), "input_gradient": (dy, w), "weight_gradient": (dy, x)}


def _nvfp4() -> dict[str, Pair]:
    x, w = Quantizer("e2m1", "e4m3", (1, 16)), Quantizer("e2m1", "e4m3", (16, 16))
    dy = dataclasses.replace(x, stochastic=True)
    transformed = dataclasses.replace(dy, hadamard=True), dataclasses.replace(x, hadamard=True)
    return _alike(x, w, dy) | {"weight_gradient": transformed}


_BUILT_IN = {
    "delayed": _alike(*(Quantizer(format, "delayed") for format in ("e4m3", "e4m3", "e5m2"))),
    "current": _alike(*(Quantizer(format, "current") for format in ("e4m3", "e4m3", "e5m2"))),
    "block": _alike(*(Quantizer("e4m3", "power_of_two", (lines, 128)) for lines in (1, 128, 1))),
    "mxfp8": _alike(*[Quantizer("e4m3", "e8m0", (1, 32))] * 3),
    "nvfp4": _nvfp4(),
}
NAMES = tuple(_BUILT_IN)
# The keywords that only a delayed scale has a use for, and their defaults.
_FOR_DELAYED = {"history_length": 1024, "margin": 0, "reduce_amax": True, "process_group": None}


class Recipe:
    """How the three products of a linear layer quantize their operands.

    `name` is a built-in recipe: "delayed", "current", "block", "mxfp8" or "nvfp4". A product may be given two other
    quantizers: `forward` those of (x, W), `input_gradient` those of (dy, W), and `weight_gradient` those of (dy, x).

    A delayed scale is `largest · 2**-margin / max(the last history_length amaxes)`; the defaults are 0 and 1024.
    The recipe holds those histories and scales. Nothing else about it changes.

    Under `torch.distributed` an amax is the largest among the ranks of `process_group`, by default all of them.
    With `reduce_amax=False` each rank keeps its own.
    """

    __module__ = "halfulp"

    name: str
    forward: Pair
    input_gradient: Pair
    weight_gradient: Pair
    history_length: int
    margin: int
    reduce_amax: bool
    process_group: "torch.distributed.ProcessGroup | None"
    _state: State

    def __init__(
        self,
        name: str,
        *,
        forward: Pair | None = None,
        input_gradient: Pair | None = None,
        weight_gradient: Pair | None = None,
        history_length: int = 1024,
        margin: int = 0,
        reduce_amax: bool = True,
        process_group: "torch.distributed.ProcessGroup | None" = None,
    ) -> None:
        check_choice("a recipe", name, NAMES)
        products = dict(_BUILT_IN[name])
        for product, pair in zip(_PRODUCTS, (forward, input_gradient, weight_gradient), strict=True):
            if pair is not None:
                if not _is_pair(pair) or not all(isinstance(each, Quantizer) for each in pair):
                    raise ValueError(f"a recipe's {product!r} is two halfulp.Quantizer objects, not {pair!r}")
                products[product] = pair[0], pair[1]
        if not _is_integer(history_length, 1):
            raise ValueError(f"a recipe's history_length is a positive integer, not {history_length!r}")
        if not _is_integer(margin, 0, 64):
            raise ValueError(f"a recipe's margin is an integer from 0 to 64, not {margin!r}")
        check_choice("a recipe's reduce_amax", reduce_amax, (True, False))
        if process_group is not None and not is_process_group(process_group):
            raise ValueError(f"a recipe's process_group is a group that this rank is in, not {process_group!r}")
        if process_group is not None and not reduce_amax:
            raise ValueError("a recipe with reduce_amax=False has no use for a process_group")
        vars(self).update(name=name, **products, history_length=history_length, margin=margin)
        vars(self).update(reduce_amax=reduce_amax, process_group=process_group)
        spell(self)
        limits = _delayed_limits(products, margin)
        if not limits and (given := [key for key in self._changes() if key in _FOR_DELAYED]):
            raise ValueError(f"{given[0]} is for delayed scales, and this {name!r} recipe has none")
        vars(self)["_state"] = State(limits, history_length, Ranks(process_group) if reduce_amax else None)

    def state_dict(self) -> dict[str, Any]:
        """A copy of the histories and scales, as plain data on the CPU."""
        return saved_state.save(self._state)

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Replaces the histories and scales, before or after compiling. After an error they are as they were."""
        saved_state.load(self._state, state_dict)

    def _changes(self) -> dict[str, object]:
        defaults: dict[str, object] = {**_BUILT_IN[self.name], **_FOR_DELAYED}
        return {key: getattr(self, key) for key, default in defaults.items() if getattr(self, key) != default}

    def __repr__(self) -> str:
        return f"Recipe({', '.join([repr(self.name), *(f'{key}={each!r}' for key, each in self._changes().items())])})"

    def __eq__(self, other: object) -> bool:
        """Dynamo reuses a graph for equal options, so a recipe that holds state equals only itself."""
        if not isinstance(other, Recipe):
            return NotImplemented
        return self is other or (not state_of(self) and (self.name, self._changes()) == (other.name, other._changes()))

    def __hash__(self) -> int:
        return hash(self.name)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a recipe cannot be changed; make another, with the {name!r} that you want")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Recipe, self.name, **self._changes()), (), self.state_dict()  # type: ignore[arg-type]

    __setstate__ = load_state_dict


def _delayed_limits(products: Mapping[str, Pair], margin: int) -> dict[str, float]:
    """For each delayed operand, what its scale brings the largest amax to."""
    return {
        operand: _LARGEST[quantizer.format] * 2.0**-margin
        for product, pair in products.items()
        for operand, quantizer in zip(_PRODUCTS[product], pair, strict=True)
        if quantizer.scale == "delayed"
    }


def state_of(recipe: Recipe | None) -> State | None:
    """None unless it has a delayed scale."""
    return recipe._state if recipe and recipe._state.limits else None


def is_stochastic(recipe: Recipe) -> bool:
    return any(each.stochastic for product in _PRODUCTS for each in getattr(recipe, product))


def spell(recipe: Recipe, backward_override: str | None = None) -> str:
    """The recipe in IR. It is an error if the compiler finds a contradiction in that."""
    parts = [recipe.name, *([f"backward_override = {backward_override}"] if backward_override else [])]
    for product, built_in in _BUILT_IN[recipe.name].items():
        if (pair := getattr(recipe, product)) != built_in:
            parts.append(f"{product} = ({', '.join(map(_spell, pair))})")
    text = f"<{', '.join(parts)}>"
    if fault := _find_fault(f"#train.recipe{text}"):
        raise ValueError(f"{recipe!r} cannot be used: {fault}")
    return text
