"""Casts, arithmetic, activations, comparisons and choices."""

import functools
import math
from collections.abc import Sequence

import torch

from .._symbols import expression
from .._trace import Number, UnsupportedError
from .builder import Builder, Operand, rule
from .ir import Value

# The names of ATen ops that are one op of the dialect, by that op.
_DIRECT = {
    **{name: [name] for name in ("exp", "log", "sqrt", "rsqrt", "sin", "cos", "tanh", "sigmoid", "silu", "relu")},
    "neg": ["neg", "negative"],
    "abs": ["abs", "absolute"],
    "erf": ["erf", "special_erf"],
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


def _direct(name: str, b: Builder, *operands: Operand) -> Value:
    return b.elementwise(name, *_with_a_tensor(b, operands))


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


for _name, _names in _DIRECT.items():
    rule(*_names)(functools.partial(_direct, _name))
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
        return _direct(name, b, x, y)
    if not isinstance(y, Value):
        return _direct(name, b, x, y * alpha)  # type: ignore[operator]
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
    if rounding_mode is not None:
        raise UnsupportedError("rounding_mode is not supported")
    return _direct("div", b, x, y)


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
    if not isinstance(base, Value) or not isinstance(exponent, int) or not 1 <= exponent <= 8:
        raise UnsupportedError("a power of integers is supported only for a constant exponent from 1 to 8")
    return functools.reduce(functools.partial(b.elementwise, "mul"), [b.convert(base, b.dtype)] * exponent)


@rule("square")
def square(b: Builder, x: Value) -> Value:
    return power(b, x, 2)


def _add_scaled(name: str, b: Builder, x: Value, first: Value, second: Value, *, value: Number) -> Value:
    def compute(x: Value, first: Value, second: Value) -> Value:
        return b.elementwise("add", x, b.elementwise(name, b.elementwise("mul", first, value), second))

    return b.in_wide_type(compute, x, first, second)


rule("addcmul")(functools.partial(_add_scaled, "mul"))
rule("addcdiv")(functools.partial(_add_scaled, "div"))


@rule("gelu")
def gelu(b: Builder, x: Value, *, approximate: str) -> Value:
    return b.elementwise("gelu", x, syntax="{} approximate" if approximate == "tanh" else "")


@rule("leaky_relu")
def leaky_relu(b: Builder, x: Value, slope: Number) -> Value:
    return b.elementwise("select", b.compare("gt", x, 0), x, b.elementwise("mul", x, slope))


@rule("where")
def where(b: Builder, condition: Value, x: Operand, y: Operand) -> Value:
    return b.elementwise("select", b.convert(condition, torch.bool), x, y)


@rule("masked_fill")
def masked_fill(b: Builder, x: Value, mask: Value, value: Operand) -> Value:
    return b.elementwise("select", mask, as_element(b, value, x), x, dtype=x.dtype)


def _clamp(b: Builder, x: Value, low: Operand | None, high: Operand | None, strictly: bool) -> Value:
    # Not maximum and minimum, which would halve the gradient at a bound.
    for predicate, bound in (("lt" if strictly else "le", low), ("gt" if strictly else "ge", high)):
        if bound is not None:
            beyond = b.compare(predicate, x, bound)
            if isinstance(bound, Value) or bound != bound:  # A bound that is NaN wins.
                beyond = b.elementwise("or", beyond, _is_nan_bound(b, bound), dtype=torch.bool)
            x = b.elementwise("select", b.broadcast(beyond, b.shape), bound, x)
    return x


def _is_nan_bound(b: Builder, bound: Operand) -> Operand:
    return b.compare("ne", bound, bound) if isinstance(bound, Value) else True


@rule("clamp", "clip", "clamp_min")
def clamp(b: Builder, x: Value, low: Operand | None, high: Operand | None = None) -> Value:
    return _clamp(b, x, low, high, strictly=True)


@rule("clamp_max")
def clamp_max(b: Builder, x: Value, high: Operand) -> Value:
    return clamp(b, x, None, high)


@rule("hardtanh", "relu6")
def hardtanh(b: Builder, x: Value, low: Number = 0, high: Number = 6) -> Value:
    return _clamp(b, x, as_element(b, low, x), as_element(b, high, x), strictly=False)


@rule("isnan")
def isnan(b: Builder, x: Value) -> Value:
    return b.compare("ne", x, x)


@rule("isinf")
def isinf(b: Builder, x: Value) -> Value:
    return b.compare("eq", b.elementwise("abs", x, dtype=x.dtype), math.inf)


@rule("isfinite")
def isfinite(b: Builder, x: Value) -> Value:
    return b.compare("lt", b.elementwise("abs", x, dtype=x.dtype), math.inf)


def _triangle(predicate: str, b: Builder, x: Value, diagonal: Number) -> Value:
    rows = b.elementwise("add", b.iota(x.shape[-2], 0, 2), diagonal, dtype=torch.int64)
    return b.elementwise("select", b.compare(predicate, b.iota(x.shape[-1]), rows), x, False)


rule("tril")(functools.partial(_triangle, "le"))
rule("triu")(functools.partial(_triangle, "ge"))
