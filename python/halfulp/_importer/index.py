"""Ops that look elements up. None rearranges its operand first, which would round the operand's gradient twice."""

import dataclasses
from collections.abc import Sequence

import torch

from .._trace import Size, UnsupportedError
from .builder import Builder, axis_of, broadcast_shape, rule
from .ir import Value, slots


def name_errors(b: Builder, hint: str = "") -> None:
    """Makes a check that fails at run time name the ATen op, where the train op has another name."""
    b.arguments.location = dataclasses.replace(b.arguments.location, op=b.name + hint)


def subscript(positions: Sequence[Value]) -> str:
    return f"{{}}[{slots(positions)}]"


def look_up(b: Builder, x: Value, positions: Sequence[Value]) -> Value:
    shape = [*broadcast_shape(*(each.shape for each in positions)), *x.shape[len(positions) :]]
    return b.op("index", [x, *positions], (x.dtype, shape), subscript(positions))


def not_negative(b: Builder, indices: Value, size: Size) -> Value:
    """For ops where a negative index is an error and does not count from the end: moves it out of range."""
    return b.elementwise("select", b.compare("lt", indices, 0), size, indices, dtype=indices.dtype)


def with_a_dimension(b: Builder, x: Value) -> Value:
    """Ops along a dimension take a tensor of rank 0 as a vector."""
    return x if x.rank else b.rearranged(x, lambda x: b.reshape(x, [1]))


def leading_positions(b: Builder, x: Value, indices: Sequence[Value | None]) -> list[Value]:
    """The index tensors of the dialect for NumPy's, among which None takes a whole dimension."""
    given = {axis: each for axis, each in enumerate(indices) if each is not None}
    whole = [axis for axis in range(max(given)) if axis not in given]
    width = len(broadcast_shape(*(each.shape for each in given.values())))
    rank = width + len(whole)
    # The indices' dimensions stay in place if they are neighbours, and come first otherwise.
    in_place = all(axis < min(given) for axis in whole)
    for axis, each in list(given.items()):
        given[axis] = each if in_place else b.reshape(each, [*each.shape, *[1] * len(whole)])
    for place, axis in enumerate(whole, 0 if in_place else width):
        given[axis] = b.iota(x.shape[axis], place, rank)
    return [given[axis] for axis in sorted(given)]


def slice_positions(b: Builder, x: Value, dim: Size, indices: Value, from_end: bool = False) -> list[Value]:
    """Those of index_select: whole slices across one dimension."""
    axis, indices = axis_of(x, dim), with_a_dimension(b, indices)
    return leading_positions(b, x, [*[None] * axis, indices if from_end else not_negative(b, indices, x.shape[axis])])


def element_positions(b: Builder, axis: int, indices: Value) -> list[Value]:
    """Those of gather: an element for each index, which stays in place in the other dimensions."""
    return [indices if each == axis else b.iota(size, each, indices.rank) for each, size in enumerate(indices.shape)]


def gather_positions(b: Builder, x: Value, dim: Size, indices: Value) -> list[Value]:
    axis, indices = axis_of(x, dim), with_a_dimension(b, indices)
    # Where there are no indices, PyTorch allows any rank and type.
    if indices.rank != x.rank or indices.dtype not in (torch.int32, torch.int64):
        indices = b.reshape(b.convert(indices, torch.int64), indices.shape if indices.rank == x.rank else [0] * x.rank)
    return element_positions(b, axis, not_negative(b, indices, x.shape[axis]))


def take_along(b: Builder, x: Value, axis: int, indices: Value) -> Value:
    return look_up(b, x, element_positions(b, axis, indices))


@rule("index.Tensor", "_unsafe_index")
def index(b: Builder, x: Value, indices: Sequence[Value | None]) -> Value:
    if any(each is not None and each.dtype == torch.bool for each in indices):
        raise UnsupportedError("indexing by a mask is not supported, since the result's size depends on its values")
    return look_up(b, x, leading_positions(b, x, indices))


@rule("index_select")
def index_select(b: Builder, x: Value, dim: Size, indices: Value) -> Value:
    name_errors(b)
    x = with_a_dimension(b, x)
    return b.reshape(look_up(b, x, slice_positions(b, x, dim, indices)), b.shape)


@rule("gather")
def gather(b: Builder, x: Value, dim: Size, indices: Value, *, sparse_grad: bool = False) -> Value:
    if sparse_grad:
        raise UnsupportedError("sparse_grad is not supported")
    name_errors(b)
    x = with_a_dimension(b, x)
    return b.reshape(look_up(b, x, gather_positions(b, x, dim, indices)), b.shape)


@rule("flip")
def flip(b: Builder, x: Value, dims: Sequence[Size]) -> Value:
    for axis in (axis_of(x, dim) for dim in dims if x.rank):
        x = index(b, x, [*[None] * axis, b.elementwise("sub", -1, b.iota(x.shape[axis]), dtype=torch.int64)])
    return x
