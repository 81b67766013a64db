"""Activations."""

from .._trace import Number
from .builder import Builder, axis_of, rule
from .elementwise import add_direct_rules, as_element
from .ir import Value

_SELU_ALPHA, _SELU_SCALE = 1.6732632423543772, 1.0507009873554805

add_direct_rules({name: [name] for name in ("relu", "silu", "mish", "log_sigmoid", "hardsigmoid", "hardswish")})


@rule("gelu")
def gelu(b: Builder, x: Value, *, approximate: str) -> Value:
    return b.elementwise("gelu", x, syntax="{} approximate" if approximate == "tanh" else "")


@rule("leaky_relu")
def leaky_relu(b: Builder, x: Value, slope: Number) -> Value:
    return b.elementwise("select", b.compare("gt", x, 0), x, b.elementwise("mul", x, slope))


@rule("prelu")
def prelu(b: Builder, x: Value, weight: Value) -> Value:
    """The weight is one number, or one for each channel."""
    shape = [*weight.shape, *[1] * (x.rank - 2)] if x.rank else []
    return b.elementwise("prelu", x, b.rearranged(weight, lambda weight: b.reshape(weight, shape)))


@rule("softplus")
def softplus(b: Builder, x: Value, beta: Number, threshold: Number) -> Value:
    return b.elementwise("softplus", x, beta, threshold, syntax="{} beta {} threshold {}")


@rule("elu")
def elu(b: Builder, x: Value, alpha: Number, scale: Number, input_scale: Number) -> Value:
    return b.elementwise("elu", x, scale, alpha * scale, input_scale, syntax="{} slope {} depth {} rate {}")  # type: ignore[operator]


@rule("selu")
def selu(b: Builder, x: Value) -> Value:
    return elu(b, x, _SELU_ALPHA, _SELU_SCALE, 1)


@rule("celu")
def celu(b: Builder, x: Value, alpha: Number) -> Value:
    return elu(b, x, alpha, 1, 1 / alpha)


@rule("threshold")
def threshold(b: Builder, x: Value, limit: Number, value: Number) -> Value:
    return b.elementwise("select", b.compare("le", x, as_element(b, limit, x)), as_element(b, value, x), x)


def _is_within(b: Builder, x: Value, limit: Number) -> Value:
    return b.compare("le", b.elementwise("abs", x), limit)


@rule("hardshrink")
def hardshrink(b: Builder, x: Value, limit: Number) -> Value:
    return b.elementwise("select", _is_within(b, x, limit), 0, x)


@rule("softshrink")
def softshrink(b: Builder, x: Value, limit: Number) -> Value:
    def compute(x: Value) -> Value:
        shrunk = b.elementwise("sub", x, b.elementwise("copysign", limit, x))
        return b.elementwise("select", _is_within(b, x, limit), 0, shrunk)

    return b.in_wide_type(compute, x)


@rule("softsign")
def softsign(b: Builder, x: Value) -> Value:
    return b.in_wide_type(lambda x: b.elementwise("div", x, b.elementwise("add", b.elementwise("abs", x), 1)), x)


@rule("tanhshrink")
def tanhshrink(b: Builder, x: Value) -> Value:
    return b.in_wide_type(lambda x: b.elementwise("sub", x, b.elementwise("tanh", x)), x)


@rule("glu")
def glu(b: Builder, x: Value, dim: int) -> Value:
    axis = axis_of(x, dim)
    half = b.shape[axis]

    def compute(x: Value) -> Value:
        gate = b.elementwise("sigmoid", b.slice(x, axis, half, half))
        return b.elementwise("mul", b.slice(x, axis, 0, half), gate)

    return b.in_wide_type(compute, x)
