"""Max and average pools."""

import contextlib
import functools
import math
from collections.abc import Sequence
from typing import TypeAlias

import torch

from .._trace import Size, UnsupportedError
from .builder import Builder, rule
from .conv import per_axis
from .ir import Value

Sizes: TypeAlias = Sequence[Size] | Size


def _autocast(b: Builder, name: str, rank: int) -> contextlib.AbstractContextManager[None]:
    """The CPU's autocast runs pools of three dimensions in f32, unless the user has said otherwise."""
    region = b.autocast
    if region and region.policy == "cpu" and rank == 3:
        region = region.defaulting(name, "f32")
    return b.under(region)


def _windows(rank: int, window: Sizes, stride: Sizes, padding: Sizes) -> str:
    strides = per_axis(stride, rank) or per_axis(window, rank)
    return f"window {per_axis(window, rank)} strides {strides} padding {per_axis(padding, rank)}"


def _floating(x: Value) -> Value:
    if not x.dtype.is_floating_point:
        raise UnsupportedError("pools of integers are not supported")
    return x


def _greatest(b: Builder, head: str, x: Value, rank: int, sizes: Sequence[Value] = ()) -> list[Value]:
    """Indices that only backward reads are narrow if they can be."""
    is_small = len(b.results) == 1 and math.prod(x.shape[-rank:]) < 2**31
    types = [(b.dtype, b.shape), (torch.int32 if is_small else torch.int64, b.shape)]
    return b.emit(head, [b.written_as(_floating(x), b.dtype), *sizes], types)[: len(b.results)]


def max_pool(
    rank: int, b: Builder, x: Value, window: Sizes, stride: Sizes, padding: Sizes, dilation: Sizes, ceil_mode: bool
) -> list[Value]:
    windows = f"{_windows(rank, window, stride, padding)} dilations {per_axis(dilation, rank)}"
    # Autocast does not know the form that gives indices.
    with _autocast(b, "max_pool", rank) if len(b.results) == 1 else contextlib.nullcontext():
        return _greatest(b, f"train.max_pool {{}} {windows}{' ceil_mode' * ceil_mode}", x, rank)


def average_pool(
    rank: int,
    b: Builder,
    x: Value,
    window: Sizes,
    stride: Sizes,
    padding: Sizes,
    ceil_mode: bool,
    count_padding: bool,
    divisor: Size | None = None,
) -> Value:
    syntax = f"{{}} {_windows(rank, window, stride, padding)}{' ceil_mode' * ceil_mode}"
    syntax += " count_padding" * count_padding if divisor is None else f" divisor {int(divisor)}"
    with _autocast(b, "average_pool", rank):
        return b.op("average_pool", [_floating(x)], (b.dtype, b.shape), syntax)


def adaptive_max_pool(rank: int, b: Builder, x: Value, _sizes: Sizes) -> list[Value]:
    syntax, sizes = b.mixed(b.shape[-rank:])
    with _autocast(b, "adaptive_max_pool", rank):
        return _greatest(b, f"train.adaptive_max_pool {{}} to {syntax}", x, rank, sizes)


def adaptive_average_pool(rank: int, b: Builder, x: Value, _sizes: Sizes) -> Value:
    syntax, sizes = b.mixed(b.shape[-rank:])
    with _autocast(b, "adaptive_average_pool", rank):
        return b.op("adaptive_average_pool", [_floating(x), *sizes], (b.dtype, b.shape), f"{{}} to {syntax}")


for _rank in (1, 2, 3):
    rule(f"max_pool{_rank}d", f"max_pool{_rank}d_with_indices")(functools.partial(max_pool, _rank))
    rule(f"avg_pool{_rank}d")(functools.partial(average_pool, _rank))
    rule(f"adaptive_max_pool{_rank}d")(functools.partial(adaptive_max_pool, _rank))
    rule(f"adaptive_avg_pool{_rank}d")(functools.partial(adaptive_average_pool, _rank))


@rule("_adaptive_avg_pool2d", "_adaptive_avg_pool3d")
def inner_adaptive_average_pool(b: Builder, x: Value, sizes: Sequence[Size]) -> Value:
    # No autocast of PyTorch's knows these names.
    with b.under(None):
        return adaptive_average_pool(len(sizes), b, x, sizes)
