"""Ops that test or limit a number's range, with its infinities and NaN."""

import functools
import math

import torch

from .._trace import Number
from .builder import Builder, Operand, promoted_type, rule, wide_type
from .elementwise import as_element
from .ir import Value


def _either(b: Builder, first: Operand, second: Operand) -> Value:
    return b.elementwise("or", first, second, dtype=torch.bool)


def _both(b: Builder, first: Value, second: Value) -> Value:
    return b.elementwise("and", first, second, dtype=torch.bool)


@rule("isnan")
def isnan(b: Builder, x: Value) -> Value:
    return b.compare("ne", x, x)


@rule("isinf")
def isinf(b: Builder, x: Value) -> Value:
    return b.compare("eq", b.elementwise("abs", x, dtype=x.dtype), math.inf)


@rule("isposinf")
def isposinf(b: Builder, x: Value) -> Value:
    return b.compare("eq", x, math.inf)


@rule("isneginf")
def isneginf(b: Builder, x: Value) -> Value:
    return b.compare("eq", x, -math.inf)


@rule("isfinite")
def isfinite(b: Builder, x: Value) -> Value:
    return b.compare("lt", b.elementwise("abs", x, dtype=x.dtype), math.inf)


@rule("isclose")
def isclose(b: Builder, x: Value, y: Value, rtol: Number, atol: Number, equal_nan: bool) -> Value:
    dtype = wide_type(promoted_type([x, y])) if x.dtype.is_floating_point else torch.float32
    wide = functools.partial(b.elementwise, dtype=dtype)
    with b.under(None):
        close = b.compare("eq", x, y)
        if equal_nan:
            close = _either(b, close, _both(b, isnan(b, x), isnan(b, y)))
        x, y = b.convert(x, dtype), b.convert(y, dtype)
        error, allowed = wide("abs", wide("sub", x, y)), wide("add", wide("abs", wide("mul", y, rtol)), atol)
        within = _both(b, b.compare("lt", error, math.inf), b.compare("le", error, allowed))
        # Integers that differ may be equal as floats.
        return close if rtol == atol == 0 else _either(b, close, within)


def _limit(b: Builder, x: Value, predicate: str, bound: Operand | None) -> Value:
    """Not a maximum or a minimum, which would halve the gradient at the bound."""
    if bound is None:
        return x
    return b.elementwise("select", b.broadcast(b.compare(predicate, x, bound), b.shape), bound, x)


@rule("clamp", "clip", "clamp_min")
def clamp(b: Builder, x: Value, low: Operand | None, high: Operand | None = None) -> Value:
    if isinstance(low, Value) and low.sources and high is not None:
        # PyTorch gives a lower bound no gradient where it meets the upper one.
        low = b.elementwise("select", b.compare("lt", low, high), low, b.stop_gradient(low), dtype=low.dtype)
    y = _limit(b, _limit(b, x, "lt", low), "gt", high)
    if not y.dtype.is_floating_point:
        return y
    # A NaN anywhere wins, and nothing gets a gradient there.
    nans = [isnan(b, each) if isinstance(each, Value) else each != each for each in (x, low, high)]
    is_nan = functools.reduce(functools.partial(_either, b), [each for each in nans if each is not False])
    return b.elementwise("select", is_nan, math.nan, y)


@rule("clamp_max")
def clamp_max(b: Builder, x: Value, high: Operand) -> Value:
    return clamp(b, x, None, high)


@rule("hardtanh", "relu6")
def hardtanh(b: Builder, x: Value, low: Number = 0, high: Number = 6) -> Value:
    return _limit(b, _limit(b, x, "le", as_element(b, low, x)), "ge", as_element(b, high, x))


def _choose_a_number(predicate: str, b: Builder, x: Value, y: Value) -> Value:
    return b.elementwise("select", _either(b, b.compare(predicate, x, y), isnan(b, y)), x, y)


rule("fmax")(functools.partial(_choose_a_number, "ge"))
rule("fmin")(functools.partial(_choose_a_number, "le"))


def _largest(b: Builder, x: Value, sign: int) -> Operand:
    """The finite number of x's type that is farthest from zero, whatever the user's policy makes that type."""
    if not x.may_be_retyped:
        return sign * torch.finfo(x.dtype).max
    largest = b.full_like(sign * torch.finfo(torch.float16).max, x, ())
    for dtype in (torch.bfloat16, torch.float32):
        # Each overflows the types before it.
        larger = b.full_like(sign * torch.finfo(dtype).max, x, ())
        largest = b.elementwise("select", isfinite(b, larger), larger, largest)
    return largest


@rule("nan_to_num")
def nan_to_num(b: Builder, x: Value, nan: Number | None, posinf: Number | None, neginf: Number | None) -> Value:
    if not x.dtype.is_floating_point:
        return x
    y = b.elementwise("select", isnan(b, x), 0 if nan is None else nan, x)
    y = b.elementwise("select", isposinf(b, x), _largest(b, x, 1) if posinf is None else posinf, y)
    return b.elementwise("select", isneginf(b, x), _largest(b, x, -1) if neginf is None else neginf, y)
