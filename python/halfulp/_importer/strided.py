"""Views that only strides could give, as lookups, and the ops that replace a view's elements in a copy."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch

from .._trace import Number, Size, UnsupportedError
from .builder import Builder, axis_of, rule
from .decompose import inline
from .index import leading_positions, look_up
from .ir import Value


def _positions(b: Builder, count: Size, start: Size = 0, step: Size = 1) -> Value:
    steps = b.elementwise("mul", b.iota(count), step, dtype=torch.int64)
    return b.elementwise("add", steps, start, dtype=torch.int64)


def _to_the_end(b: Builder, x: Value, axis: int) -> Value:
    return b.transpose(x, [*range(axis), *range(axis + 1, x.rank), axis])


@rule("diagonal")
def diagonal(b: Builder, x: Value, offset: Size, first: Size, second: Size) -> Value:
    starts = {axis_of(x, first): -offset if offset < 0 else 0, axis_of(x, second): offset if offset > 0 else 0}
    low, high = sorted(starts)
    indices = [_positions(b, b.shape[-1], starts[axis]) if axis in starts else None for axis in range(high + 1)]
    return _to_the_end(b, look_up(b, x, leading_positions(b, x, indices)), low if high == low + 1 else 0)


@rule("unfold")
def unfold(b: Builder, x: Value, dim: Size, size: Size, step: Size) -> Value:
    if not x.rank:
        return b.slice(b.reshape(x, [1]), 0, 0, size)
    axis = axis_of(x, dim)
    starts = b.reshape(_positions(b, b.shape[axis], step=step), [b.shape[axis], 1])
    windows = b.elementwise("add", starts, b.iota(size), dtype=torch.int64)
    return _to_the_end(b, look_up(b, x, leading_positions(b, x, [*[None] * axis, windows])), axis + 1)


@rule("as_strided", "as_strided_copy")
def as_strided(b: Builder, x: Value, sizes: Sequence[Size], strides: Sequence[Size], offset: Size | None) -> Value:
    """Capture has seen that `x` is contiguous. Where it lies in its storage is not known, nor what lies around it."""
    last = sum((size - 1) * stride for size, stride in zip(sizes, strides, strict=True))
    if offset is not None or (math.prod(sizes) > 0 and last >= math.prod(x.shape)):
        raise UnsupportedError("a storage_offset, or reading beyond the operand's own elements, is not supported")
    positions = b.full(0, torch.int64, ())
    for axis, (size, stride) in enumerate(zip(b.shape, strides, strict=True)):
        steps = b.elementwise("mul", b.iota(size, axis, len(sizes)), stride, dtype=torch.int64)
        positions = b.elementwise("add", positions, steps, dtype=torch.int64)
    return look_up(b, b.rearranged(x, lambda x: b.reshape(x, [math.prod(x.shape)])), [positions])


def _scatter_into(view: Callable[..., torch.Tensor], b: Builder, *args: Any) -> list[Value]:
    def replace(x: torch.Tensor, source: torch.Tensor, *where: Any) -> torch.Tensor:
        x = x.clone()
        view(x, *where).copy_(source)
        return x

    return inline(b, replace, *args)


rule("slice_scatter")(functools.partial(_scatter_into, torch.ops.aten.slice))
rule("select_scatter")(functools.partial(_scatter_into, torch.select))
rule("diagonal_scatter")(functools.partial(_scatter_into, torch.diagonal))


@rule("fill_diagonal")
def fill_diagonal(b: Builder, x: Value, value: Number, wrap: bool) -> list[Value]:
    def fill(x: torch.Tensor) -> torch.Tensor:
        first, *others = torch.meshgrid(*map(torch.arange, x.shape), indexing="ij")
        first = first % (x.size(1) + 1) if wrap else first
        return x.masked_fill(functools.reduce(torch.logical_and, (first == each for each in others)), value)  # type: ignore[arg-type]

    return inline(b, fill, x)
