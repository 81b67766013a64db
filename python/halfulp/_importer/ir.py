"""Values and operations of the train dialect, and how types, literals and operands are spelled."""

import math
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass, replace

import torch

from .._symbols import expression
from .._trace import Location, Size, UnsupportedError

_ELEMENT_TYPES = {
    torch.bool: "i1",
    torch.int8: "i8",
    torch.uint8: "i8",  # See unsigned.py.
    torch.int16: "i16",
    torch.int32: "i32",
    torch.int64: "i64",
    torch.bfloat16: "bf16",
    torch.float16: "f16",
    torch.float32: "f32",
    torch.float64: "f64",
}
Shape = tuple[Size, ...]


def static(size: Size) -> int | None:
    """The size if it is the same in every call. Unlike int(), this adds no guard."""
    if isinstance(size, int):
        return size
    formula = expression(size)
    return int(formula) if formula.is_Integer else None


def same(first: Sequence[Size], second: Sequence[Size]) -> bool:
    """Whether two shapes are equal in every call. Unlike ==, this adds no guard."""
    return list(map(expression, first)) == list(map(expression, second))


def element_type(dtype: torch.dtype) -> str:
    if dtype not in _ELEMENT_TYPES:
        raise UnsupportedError(f"the dtype {dtype} is not supported")
    return _ELEMENT_TYPES[dtype]


def tensor_type(dtype: torch.dtype, shape: Sequence[Size]) -> str:
    sizes = "".join("?x" if size is None else f"{size}x" for size in map(static, shape))
    return f"tensor<{sizes}{element_type(dtype)}>"


def float_literal(value: float) -> str:
    if not math.isfinite(value):
        return f"0x{struct.pack('>d', value).hex().upper()}"
    digits, e, exponent = repr(value).partition("e")
    return f"{digits}{'' if '.' in digits else '.0'}{e}{exponent}"


def string_literal(text: str) -> str:
    """Any text, as one token."""
    encoded = text.encode(errors="backslashreplace")
    return '"' + "".join(chr(c) if 32 <= c < 127 and c not in b'"\\' else f"\\{c:02X}" for c in encoded) + '"'


@dataclass(eq=False)
class Value:
    name: str
    type: str
    dtype: torch.dtype
    shape: Shape = ()
    # The arguments, by position, that its gradient reaches.
    sources: frozenset[int] = frozenset()
    # The user's policy or recast_outputs may give it another element type than PyTorch traced.
    may_be_retyped: bool = False
    # If it is a view that can be written to: of what, and what that becomes once this holds a new value.
    viewed: "tuple[Value, Callable[[Value], Value]] | None" = None

    @property
    def rank(self) -> int:
        return len(self.shape)


@dataclass(frozen=True)
class Autocast:
    dtype: torch.dtype
    policy: str = "cpu"
    edits: tuple[tuple[str, str], ...] = ()
    recast_outputs: bool = False
    # Whether it gives the types that PyTorch traced.
    is_pytorchs: bool = True

    def edited(self, name: str, autocast_class: str) -> "Autocast":
        """For an ATen op that PyTorch's autocast treats otherwise than the policy does the op `name`."""
        return replace(self, edits=tuple((dict(self.edits) | {name: autocast_class}).items()))

    def defaulting(self, name: str, autocast_class: str) -> "Autocast":
        """The same, unless the user's policy names that op."""
        return self if name in dict(self.edits) else self.edited(name, autocast_class)

    def __str__(self) -> str:
        edits = ", ".join(f"{string_literal(name)} = {string_literal(value)}" for name, value in self.edits)
        clauses = [f"edits {{{edits}}}"] * bool(edits) + ["recast_outputs"] * self.recast_outputs
        return " ".join([f"to {element_type(self.dtype)} policy {self.policy}", *clauses])


@dataclass(frozen=True)
class Operation:
    results: Sequence[Value]
    head: str  # With a {} for each operand.
    operands: Sequence[Value]
    tail: str
    location: Location
    autocast: Autocast | None = None
    region: "Region | None" = None

    def reads(self) -> Iterator[Value]:
        yield from self.operands
        if self.region:
            yield from self.region.yielded
            yield from (value for each in self.region.operations for value in each.reads())


@dataclass(frozen=True)
class Region:
    arguments: Sequence[Value]
    operations: Sequence[Operation]
    yielded: Sequence[Value]


def types(values: Iterable[Value]) -> str:
    return ", ".join(value.type for value in values)


def slots(operands: Sized) -> str:
    """For an op's head: `{}, {}`."""
    return ", ".join(["{}"] * len(operands))


def keyword_slots(keywords: Iterable[str]) -> str:
    """For an op's head: ` weight {} bias {}`."""
    return "".join(f" {keyword} {{}}" for keyword in keywords)
