"""Signs, whole numbers, remainders and shifts."""

import functools

import torch

from .builder import Builder, rule, wide_type
from .elementwise import add_direct_rules
from .ir import Value

add_direct_rules(
    {
        "copysign": ["copysign"],
        "floor_div": ["floor_divide"],
        "fmod": ["fmod"],
        "remainder": ["remainder"],
        "shift_left": ["bitwise_left_shift", "__lshift__"],
        "shift_right": ["bitwise_right_shift", "__rshift__"],
    }
)


def _to_whole(name: str, b: Builder, x: Value) -> Value:
    return b.elementwise(name, x) if x.dtype.is_floating_point else x


rule("floor")(functools.partial(_to_whole, "floor"))
rule("ceil")(functools.partial(_to_whole, "ceil"))
rule("trunc", "fix")(functools.partial(_to_whole, "trunc"))


@rule("round", "special_round")
def round_(b: Builder, x: Value, *, decimals: int = 0) -> Value:
    if decimals == 0:
        return _to_whole("round", b, x)
    there, back = ("mul", "div") if decimals > 0 else ("div", "mul")
    scale = 10.0 ** abs(int(decimals))
    return b.in_wide_type(
        lambda x: b.elementwise(back, b.elementwise("round", b.elementwise(there, x, scale)), scale), x
    )


@rule("frac")
def frac(b: Builder, x: Value) -> Value:
    return b.in_wide_type(lambda x: b.elementwise("sub", x, b.elementwise("trunc", x)), x)


@rule("sign", "sgn")
def sign(b: Builder, x: Value) -> Value:
    return x if x.dtype == torch.bool else b.elementwise("sign", x)


@rule("signbit")
def signbit(b: Builder, x: Value) -> Value:
    if x.dtype.is_floating_point:
        x = b.elementwise("copysign", 1, x, dtype=wide_type(x.dtype))
    return b.compare("lt", x, 0)


@rule("heaviside")
def heaviside(b: Builder, x: Value, at_zero: Value) -> Value:
    return b.elementwise("select", b.compare("eq", x, 0), at_zero, b.convert_like(b.compare("gt", x, 0), x))
