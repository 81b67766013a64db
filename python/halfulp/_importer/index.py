"""Ops that look elements up. None rearranges its operand first, which would round the operand's gradient twice."""

from collections.abc import Sequence

import torch

from .._trace import Size, UnsupportedError
from .builder import Builder, axis_of, broadcast_shape, rule
from .elementwise import masked_fill
from .ir import Value


@rule("embedding")
def embedding(b: Builder, weight: Value, indices: Value, padding: Size, by_frequency: bool, sparse: bool) -> Value:
    if by_frequency or sparse:
        raise UnsupportedError("scale_grad_by_freq and sparse are not supported")
    if not weight.dtype.is_floating_point:
        return _look_up(b, weight, [_not_negative(b, indices, weight.shape[0])])
    attributes = {"padding_index": int(padding)} if padding >= 0 else {}
    return b.emit("train.embedding {}, {}", [indices, weight], [(b.dtype, b.shape)], attributes)[0]


def _look_up(b: Builder, x: Value, indices: Sequence[Value]) -> Value:
    shape = [*broadcast_shape(*(each.shape for each in indices)), *x.shape[len(indices) :]]
    return b.op("index", [x, *indices], (x.dtype, shape), f"{{}}[{', '.join(['{}'] * len(indices))}]")


def _not_negative(b: Builder, indices: Value, size: Size) -> Value:
    """For ops where a negative index is an error and does not count from the end: moves it out of range."""
    return b.elementwise("select", b.compare("lt", indices, 0), size, indices, dtype=indices.dtype)


@rule("index.Tensor")
def index(b: Builder, x: Value, indices: Sequence[Value | None]) -> Value:
    given = {axis: each for axis, each in enumerate(indices) if each is not None}
    if any(each.dtype not in (torch.int32, torch.int64) for each in given.values()):
        raise UnsupportedError("indexing by a mask is not supported")
    whole = [axis for axis in range(max(given)) if axis not in given]
    width = len(broadcast_shape(*(each.shape for each in given.values())))
    rank = width + len(whole)
    # As in NumPy, the indices' dimensions stay in place if they are neighbours, and come first otherwise.
    in_place = all(axis < min(given) for axis in whole)
    for axis, each in list(given.items()):
        given[axis] = each if in_place else b.reshape(each, [*each.shape, *[1] * len(whole)])
    for place, axis in enumerate(whole, 0 if in_place else width):
        given[axis] = b.iota(x.shape[axis], place, rank)
    return _look_up(b, x, [given[axis] for axis in sorted(given)])


@rule("index_select")
def index_select(b: Builder, x: Value, dim: Size, indices: Value) -> Value:
    axis = axis_of(x, dim)
    return index(b, x, [*[None] * axis, _not_negative(b, b.reshape(indices, [b.shape[axis]]), x.shape[axis])])


@rule("gather")
def gather(b: Builder, x: Value, dim: Size, indices: Value, *, sparse_grad: bool = False) -> Value:
    if sparse_grad:
        raise UnsupportedError("sparse_grad is not supported")
    axis = axis_of(x, dim)
    return take_along(b, x, axis, _not_negative(b, indices, x.shape[axis]))


def take_along(b: Builder, x: Value, axis: int, indices: Value) -> Value:
    positions = [indices if each == axis else b.iota(size, each, x.rank) for each, size in enumerate(indices.shape)]
    return _look_up(b, x, positions)


@rule("flip")
def flip(b: Builder, x: Value, dims: Sequence[Size]) -> Value:
    for axis in (axis_of(x, dim) for dim in dims):
        x = index(b, x, [*[None] * axis, b.elementwise("sub", -1, b.iota(x.shape[axis]), dtype=torch.int64)])
    return x


@rule("index_put")
def index_put(b: Builder, x: Value, indices: Sequence[Value | None], value: Value, accumulate: bool) -> Value:
    mask = indices[0]
    if len(indices) != 1 or mask is None or mask.dtype != torch.bool or value.rank or accumulate:
        raise UnsupportedError("only the assignment of one number through a mask is supported")
    return masked_fill(b, x, b.reshape(mask, [*mask.shape, *[1] * (x.rank - mask.rank)]), value)
