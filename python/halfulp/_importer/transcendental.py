"""Elementary functions, and ops that are made of them."""

import functools
import math

import torch

from .._trace import Number
from .bounds import clamp, isinf
from .builder import Builder, rule
from .elementwise import add_direct_rules
from .ir import Value

add_direct_rules(
    {
        **{name: [name] for name in ("exp", "log", "log2", "log10", "hypot")},
        **{name: [name] for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
        **{f"a{name}": [f"a{name}", f"arc{name}"] for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")},
        **{name: [name, f"special_{name}"] for name in ("exp2", "expm1", "log1p", "erf", "erfc", "erfinv", "xlogy")},
        "xlog1py": ["special_xlog1py"],
        "sigmoid": ["sigmoid", "special_expit"],
    }
)


@rule("logit", "special_logit")
def logit(b: Builder, x: Value, eps: Number | None) -> Value:
    if eps is None or eps < 0:
        return b.elementwise("logit", x)

    def compute(x: Value) -> Value:
        # Unlike clamp's, the lower bound wins where the two cross.
        return b.elementwise("logit", b.elementwise("select", b.compare("lt", x, eps), eps, clamp(b, x, None, 1 - eps)))  # type: ignore[operator]

    return b.in_wide_type(compute, x)


def _add_in_log_space(power: str, log_of_e: float, b: Builder, x: Value, y: Value) -> Value:
    def compute(x: Value, y: Value) -> Value:
        greater = b.elementwise("maximum", x, y)
        ratio = b.elementwise(power, b.elementwise("sub", b.elementwise("minimum", x, y), greater))
        total = b.elementwise("add", greater, b.elementwise("mul", b.elementwise("log1p", ratio), log_of_e))
        # Two equal infinities have no difference.
        return b.elementwise("select", isinf(b, greater), greater, total)

    return b.in_wide_type(compute, x, y)


rule("logaddexp")(functools.partial(_add_in_log_space, "exp", 1))
rule("logaddexp2")(functools.partial(_add_in_log_space, "exp2", math.log2(math.e)))


@rule("ldexp")
def ldexp(b: Builder, x: Value, exponent: Value) -> Value:
    def compute(x: Value, exponent: Value) -> Value:
        # The power may be out of range where the product is not, so it comes in three factors.
        limit = -3 * math.log2(torch.finfo(b.dtype).tiny)
        exponent = b.elementwise("minimum", b.elementwise("maximum", exponent, -limit), limit)
        third = b.elementwise("trunc_div", exponent, 3)
        last = b.elementwise("sub", exponent, b.elementwise("mul", third, 2))
        factors = [b.elementwise("exp2", third)] * 2 + [b.elementwise("exp2", last)]
        return functools.reduce(functools.partial(b.elementwise, "mul"), factors, x)

    return b.in_wide_type(compute, x, exponent)


@rule("sinc", "special_sinc")
def sinc(b: Builder, x: Value) -> Value:
    def compute(x: Value) -> Value:
        is_zero = b.compare("eq", x, 0)
        # A division by zero would reach the gradient.
        angle = b.elementwise("select", is_zero, 1, b.elementwise("mul", x, math.pi))
        return b.elementwise("select", is_zero, 1, b.elementwise("div", b.elementwise("sin", angle), angle))

    return b.in_wide_type(compute, x)


@rule("special_ndtr")
def ndtr(b: Builder, x: Value) -> Value:
    def compute(x: Value) -> Value:
        return b.elementwise("mul", b.elementwise("erfc", b.elementwise("mul", x, -math.sqrt(0.5))), 0.5)

    return b.in_wide_type(compute, x)
