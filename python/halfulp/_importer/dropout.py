"""Ops that scale elements at random in training (N12)."""

import functools
import math

import torch

from .._trace import Number, Size, UnsupportedError
from .activation import leaky_relu
from .builder import Builder, rule
from .ir import Value
from .random import unit

# The least value of SELU, negated.
_SATURATION = 1.7580993408473766


def _mask_shape(x: Value, by_channel: bool) -> list[Size]:
    return [1 if by_channel and axis >= 2 else size for axis, size in enumerate(x.shape)]


@rule("dropout")
def dropout(b: Builder, x: Value, probability: Number, training: bool) -> Value:
    if not training or probability == 0:
        return x
    attributes: dict[str, float | str] = {"probability": float(probability), "stream": b.arguments.next_stream()}
    return b.emit("train.dropout {} seed {}", [x, b.arguments.seed], [(x.dtype, x.shape)], attributes)[0]


def _factors(b: Builder, x: Value, probability: Number, by_channel: bool) -> Value:
    """What dropout would multiply by."""
    return dropout(b, b.full(1, x.dtype, _mask_shape(x, by_channel)), probability, training=True)


@rule("feature_dropout")
def feature_dropout(b: Builder, x: Value, probability: Number, training: bool) -> Value:
    if not training or probability == 0:
        return x
    return b.in_wide_type(lambda x: b.elementwise("mul", x, _factors(b, x, probability, by_channel=True)), x)


@rule("native_dropout")
def native_dropout(b: Builder, x: Value, probability: Number, training: bool | None) -> list[Value]:
    factors = b.full(1, torch.float64 if x.dtype == torch.float64 else torch.float32, x.shape)
    with b.under(None):
        factors = dropout(b, factors, probability, training is not False)
    return [b.in_wide_type(lambda x: b.elementwise("mul", x, factors), x), b.compare("ne", factors, 0)]


def _alpha_dropout(by_channel: bool, b: Builder, x: Value, probability: Number, training: bool) -> Value:
    """Dropped elements saturate, and all are then brought back to a mean of 0 and a variance of 1."""
    if not training or probability == 0:
        return x
    p = float(probability)
    scale = 1 / math.sqrt((_SATURATION**2 * p + 1) * (1 - p)) if p < 1 else 0.0

    def compute(x: Value) -> Value:
        is_kept = b.compare("ne", _factors(b, x, p, by_channel), 0)
        y = b.elementwise("select", is_kept, x, -_SATURATION)
        return b.elementwise("add", b.elementwise("mul", y, scale), _SATURATION * scale * p)

    return b.in_wide_type(compute, x)


rule("alpha_dropout")(functools.partial(_alpha_dropout, False))
rule("feature_alpha_dropout")(functools.partial(_alpha_dropout, True))


@rule("rrelu")
def rrelu(b: Builder, x: Value, low: Number, high: Number, training: bool, generator: torch.Generator | None) -> Value:
    if generator is not None:
        raise UnsupportedError("a generator of its own is not supported")
    if not training:
        return leaky_relu(b, x, (low + high) / 2)  # type: ignore[operator]

    def compute(x: Value) -> Value:
        slope = b.elementwise("add", b.elementwise("mul", unit(b, x.dtype, x.shape), high - low), low)  # type: ignore[operator]
        return b.elementwise("select", b.compare("gt", x, 0), x, b.elementwise("mul", x, slope))

    return b.in_wide_type(compute, x)
