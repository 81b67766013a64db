"""Softmax, log-softmax and logsumexp."""

import functools

import torch

from .._trace import Size
from .builder import Builder, rule, wide_type
from .ir import Value
from .reduce import Dims, along, as_told, axes_of, reduced_shape


def _softmax(name: str, b: Builder, x: Value, dim: Size, dtype: torch.dtype | None) -> Value:
    def compute(x: Value, axis: int) -> Value:
        statistics = [(wide_type(b.dtype), reduced_shape(x, [axis]))] * (2 if name == "log_softmax" else 0)
        return b.emit(f"train.{name} {{}} along {axis}", [x], [(b.dtype, x.shape), *statistics])[0]

    with as_told(b, x, dtype) as x:
        return along(b, x, dim, compute)


for _name in ("softmax", "log_softmax"):
    rule(_name, f"special_{_name}")(functools.partial(_softmax, _name))


@rule("logsumexp", "special_logsumexp")
def logsumexp(b: Builder, x: Value, dims: Dims, keep: bool) -> Value:
    x = x if x.dtype.is_floating_point else b.cast(x, b.dtype)
    return b.reduce("logsumexp", x, axes_of(x, dims), b.dtype, keep)
