"""Casts, arithmetic, comparisons and choices."""

import functools
import math
from collections.abc import Mapping, Sequence

import torch

from .._symbols import expression
from .._trace import Number
from .builder import Builder, Operand, rule
from .ir import Value

_DIRECT = {
    **{name: [name] for name in ("sqrt", "rsqrt")},
    "neg": ["neg", "negative"],
    "abs": ["abs", "absolute"],
    "not": ["bitwise_not"],
    "mul": ["mul", "multiply"],
    "maximum": ["maximum", "max.other"],
    "minimum": ["minimum", "min.other"],
    "and": ["bitwise_and", "__and__"],
    "or": ["bitwise_or", "__or__"],
    "xor": ["bitwise_xor", "__xor__"],
}
_PREDICATES = {
    "eq": ["eq"],
    "ne": ["ne", "not_equal"],
    "lt": ["lt", "less"],
    "le": ["le", "less_equal"],
    "gt": ["gt", "greater"],
    "ge": ["ge", "greater_equal"],
}


def is_number(number: Number, value: int) -> bool:
    """Whether it has this value in every call."""
    return bool((expression(int(number) if isinstance(number, bool) else number) - value).is_zero)


def as_element(b: Builder, value: Operand, x: Value) -> Operand:
    """What storing `value` in `x` keeps of it."""
    if isinstance(value, Value):
        return b.convert_like(value, x)
    if isinstance(value, float | torch.SymFloat) and not x.dtype.is_floating_point:
        return bool(value) if x.dtype == torch.bool else torch.sym_int(value)  # type: ignore[no-untyped-call]
    return value


def direct(name: str, b: Builder, *operands: Operand) -> Value:
    return b.elementwise(name, *_with_a_tensor(b, operands))


def add_direct_rules(table: Mapping[str, Sequence[str]]) -> None:
    """`table` has the names of ATen ops that are one op of the dialect, by that op."""
    for name, names in table.items():
        rule(*names)(functools.partial(direct, name))


def _with_a_tensor(b: Builder, operands: Sequence[Operand]) -> Sequence[Operand]:
    """PyTorch allows torch.add(1, 2)."""
    first, *rest = operands
    if isinstance(first, Value) or any(isinstance(each, Value) for each in rest):
        return operands
    return [b.full(first, b.dtype, ()), *rest]


def _compare(predicate: str, b: Builder, lhs: Operand, rhs: Operand) -> Value:
    return b.compare(predicate, lhs, rhs)


def _logical(name: str, b: Builder, *operands: Value) -> Value:
    return b.elementwise(name, *(b.convert(each, torch.bool) for each in operands), dtype=torch.bool)


add_direct_rules(_DIRECT)
for _name, _names in _PREDICATES.items():
    rule(*_names)(functools.partial(_compare, _name))
for _name in ("and", "or", "xor", "not"):
    rule(f"logical_{_name}")(functools.partial(_logical, _name))


@rule("to", "_to_copy", "type_as")
def to(b: Builder, x: Value, like: torch.dtype | Value | None = None, *, dtype: torch.dtype | None = None) -> Value:
    if like is None and b.dtype == x.dtype:
        return b.reshape(x, x.shape, distinct=True)
    if isinstance(like, Value) and like.may_be_retyped:
        return b.convert_like(x, like)
    return b.cast(x, b.dtype)


@rule("detach")
def detach(b: Builder, x: Value) -> Value:
    return b.stop_gradient(x) if x.dtype.is_floating_point else x


def _scaled(b: Builder, name: str, x: Operand, y: Operand, alpha: Number) -> Value:
    if is_number(alpha, 1):
        return direct(name, b, x, y)
    if not isinstance(y, Value):
        return direct(name, b, x, y * alpha)  # type: ignore[operator]
    return b.in_wide_type(lambda x, y: b.elementwise(name, x, b.elementwise("mul", y, alpha)), x, y)


@rule("add")
def add(b: Builder, x: Operand, y: Operand, alpha: Number = 1) -> Value:
    return _scaled(b, "add", x, y, alpha)


@rule("sub", "subtract")
def sub(b: Builder, x: Operand, y: Operand, alpha: Number = 1) -> Value:
    return _scaled(b, "sub", x, y, alpha)


@rule("rsub")
def rsub(b: Builder, x: Operand, y: Operand, alpha: Number = 1) -> Value:
    return _scaled(b, "sub", y, x, alpha)


@rule("div", "divide", "true_divide")
def div(b: Builder, x: Operand, y: Operand, *, rounding_mode: str | None = None) -> Value:
    return direct("div" if rounding_mode is None else f"{rounding_mode}_div", b, x, y)


@rule("reciprocal")
def reciprocal(b: Builder, x: Value, numerator: Number = 1) -> Value:
    if b.autocast is None or b.autocast.policy != "cuda" or not x.dtype.is_floating_point:
        return b.elementwise("div", numerator, x)
    # CUDA's autocast runs it in f32, unlike a division.
    with b.under(b.autocast.edited("div", "f32")):
        return b.elementwise("div", numerator, x)


@rule("pow")
def power(b: Builder, base: Operand, exponent: Operand) -> Value:
    if b.dtype.is_floating_point:
        return b.elementwise("pow", base, exponent)
    if b.dtype == torch.bool:
        return b.compare("ge", base, exponent)
    return b.elementwise("integer_pow", base, exponent)


@rule("float_power")
def float_power(b: Builder, base: Operand, exponent: Operand) -> Value:
    return b.in_wide_type(functools.partial(power, b), base, exponent)


@rule("square")
def square(b: Builder, x: Value) -> Value:
    return power(b, x, 2)


def _add_scaled(name: str, b: Builder, x: Value, first: Value, second: Value, *, value: Number) -> Value:
    def compute(x: Value, first: Value, second: Value) -> Value:
        return b.elementwise("add", x, b.elementwise(name, b.elementwise("mul", first, value), second))

    return b.in_wide_type(compute, x, first, second)


rule("addcmul")(functools.partial(_add_scaled, "mul"))
rule("addcdiv")(functools.partial(_add_scaled, "div"))


@rule("lerp")
def lerp(b: Builder, start: Value, end: Value, weight: Operand) -> Value:
    """It steps from the nearer end, so that the weights 0 and 1 are exact."""

    def compute(start: Value, end: Value, weight: Operand) -> Value:
        step: Operand
        if isinstance(weight, int | float):
            origin, step = (start, weight) if abs(weight) < 0.5 else (end, weight - 1)
        else:
            origin, step = _nearer_end(b, start, end, weight)
        return b.elementwise("add", origin, b.elementwise("mul", b.elementwise("sub", end, start), step))

    return b.in_wide_type(compute, start, end, weight)


def _nearer_end(b: Builder, start: Value, end: Value, weight: Operand) -> tuple[Value, Operand]:
    """That end, and the weight as counted from it."""
    from_end = b.elementwise("sub", weight, 1) if isinstance(weight, Value) else weight - 1  # type: ignore[operator]
    exact = weight if isinstance(weight, Value) else b.full(weight, torch.float64, ())
    is_small = b.compare("lt", b.elementwise("abs", exact, dtype=exact.dtype), 0.5)
    return b.elementwise("select", is_small, start, end), b.elementwise("select", is_small, weight, from_end)


@rule("deg2rad")
def deg2rad(b: Builder, x: Value) -> Value:
    return b.elementwise("mul", x, math.pi / 180)


@rule("rad2deg")
def rad2deg(b: Builder, x: Value) -> Value:
    return b.elementwise("mul", x, 180 / math.pi)


@rule("where")
def where(b: Builder, condition: Value, x: Operand, y: Operand) -> Value:
    return b.elementwise("select", b.convert(condition, torch.bool), x, y)


@rule("masked_fill")
def masked_fill(b: Builder, x: Value, mask: Value, value: Operand) -> Value:
    return b.elementwise("select", mask, as_element(b, value, x), x, dtype=x.dtype)


def _triangle(predicate: str, b: Builder, x: Value, diagonal: Number) -> Value:
    rows = b.elementwise("add", b.iota(x.shape[-2], 0, 2), diagonal, dtype=torch.int64)
    return b.elementwise("select", b.compare(predicate, b.iota(x.shape[-1]), rows), x, False)


rule("tril")(functools.partial(_triangle, "le"))
rule("triu")(functools.partial(_triangle, "ge"))
