"""Softmax, log-softmax and logsumexp."""

import functools
import math

import torch

from .._trace import Size
from .builder import Builder, reduced_shape, rule, wide_type
from .decompose import FOLLOWS, as_one_op
from .ir import Value
from .reduce import Dims, along, as_told, axes_of


def _softmax(name: str, b: Builder, x: Value, dim: Size, dtype: torch.dtype | None) -> Value:
    def compute(x: Value, axis: int) -> Value:
        statistics = [(wide_type(b.dtype), reduced_shape(x, [axis]))] * (2 if name == "log_softmax" else 0)
        return b.emit(f"train.{name} {{}} along {axis}", [x], [(b.dtype, x.shape), *statistics])[0]

    with as_told(b, x, dtype) as x:
        return along(b, x, dim, compute)


for _name in ("softmax", "log_softmax"):
    rule(_name, f"special_{_name}")(functools.partial(_softmax, _name))


@rule("_softmax", "_log_softmax")
def inner_softmax(b: Builder, x: Value, dim: Size, half_to_float: bool) -> Value:
    # No autocast of PyTorch's knows these names.
    with b.under(None):
        return _softmax(b.name.removeprefix("aten._"), b, x, dim, torch.float32 if half_to_float else None)


def softmax_or_zeros(x: torch.Tensor, dim: int) -> torch.Tensor:
    """A line that is all -inf gives zeros, and gets a gradient of zeros (N13), which PyTorch's spelling makes NaN."""
    is_blind = (x == -math.inf).all(dim, keepdim=True)
    return x.masked_fill(is_blind, 0).softmax(dim).masked_fill(is_blind, 0)


@rule("_safe_softmax")
def safe_softmax(b: Builder, x: Value, dim: Size, dtype: torch.dtype | None) -> list[Value]:
    with as_told(b, x, dtype) as x:
        return as_one_op(b, FOLLOWS, softmax_or_zeros, x, dim)


@rule("logsumexp", "special_logsumexp")
def logsumexp(b: Builder, x: Value, dims: Dims, keep: bool) -> Value:
    x = x if x.dtype.is_floating_point else b.cast(x, b.dtype)
    return b.reduce("logsumexp", x, axes_of(x, dims), b.dtype, keep)
