"""Ops that move elements. Most take their sizes from the traced result, where PyTorch has resolved them."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

from .._trace import Number, Size
from .borders import pad_from_inside
from .builder import Builder, axis_of, promoted_type, rule
from .ir import Value, same, static


@rule("alias", "contiguous")
def alias(b: Builder, x: Value) -> Value:
    """Whether contiguous() copies depends on strides, and bits must not (N10)."""
    return x


@rule(
    "view", "reshape", "_unsafe_view", "view_as", "reshape_as", "flatten", "unflatten", "ravel", "squeeze", "unsqueeze",
    "clone",
)  # fmt: skip
def reshape(b: Builder, x: Value, *sizes: Any) -> Value:
    return b.reshape(x, b.shape, distinct=True)


@rule("expand", "expand_as", "broadcast_to")
def expand(b: Builder, x: Value, sizes: Any, *, implicit: bool = False) -> Value:
    return b.reshape(x, b.shape, distinct=True) if same(x.shape, b.shape) else b.broadcast(x, b.shape)


@rule("permute")
def permute(b: Builder, x: Value, dims: Sequence[Size]) -> Value:
    return b.transpose(x, [axis_of(x, dim) for dim in dims])


@rule("transpose", "swapaxes", "swapdims", "t", "mT")
def transpose(b: Builder, x: Value, first: Size = -2, second: Size = -1) -> Value:
    if x.rank < 2:
        return x
    order, i, j = list(range(x.rank)), axis_of(x, first), axis_of(x, second)
    order[i], order[j] = j, i
    return b.transpose(x, order)


@rule("numpy_T")
def reverse_dimensions(b: Builder, x: Value) -> Value:
    return b.transpose(x, list(reversed(range(x.rank))))


@rule("movedim", "moveaxis")
def movedim(b: Builder, x: Value, source: Size | list[Size], destination: Size | list[Size]) -> Value:
    if not x.rank:
        return x
    sources, destinations = (
        [axis_of(x, dim) for dim in (each if isinstance(each, list) else [each])] for each in (source, destination)
    )
    moved = dict(zip(destinations, sources, strict=True))
    others = (axis for axis in range(x.rank) if axis not in sources)
    return b.transpose(x, [moved[axis] if axis in moved else next(others) for axis in range(x.rank)])


def _from_start(position: Size, size: Size) -> Size:
    return position + size if position < 0 else position


@rule("slice")
def slice_(b: Builder, x: Value, dim: Size, start: Size | None, end: Size | None, step: Size) -> Value:
    axis = axis_of(x, dim)
    offset = 0 if start is None or static(b.shape[axis]) == 0 else _from_start(start, x.shape[axis])
    # Python's clamping. These comparisons repeat guards that tracing has made.
    offset = 0 if offset < 0 else x.shape[axis] if offset > x.shape[axis] else offset
    return b.slice(x, axis, offset, b.shape[axis], int(step))


@rule("narrow.default")
def narrow(b: Builder, x: Value, dim: Size, start: Size, length: Size) -> Value:
    return slice_(b, x, dim, start, None, 1)


@rule("select")
def select(b: Builder, x: Value, dim: Size, index: Size) -> Value:
    axis = axis_of(x, dim)
    return b.reshape(b.slice(x, axis, _from_start(index, x.shape[axis]), 1), b.shape)


@rule("split", "split_with_sizes", "chunk", "tensor_split.sections", "unsafe_split", "unsafe_chunk")
def split(b: Builder, x: Value, sizes: Any, dim: Size) -> list[Value]:
    axis = axis_of(x, dim)
    lengths = [result.shape[axis] for result in b.results]
    offsets = itertools.accumulate(lengths, initial=0)
    return [b.slice(x, axis, offset, length) for offset, length in zip(offsets, lengths, strict=False)]


@rule("unbind")
def unbind(b: Builder, x: Value, dim: Size) -> list[Value]:
    return [select(b, x, dim, index) for index in range(len(b.results))]


def _join(b: Builder, pieces: Sequence[Value], axis: int) -> Value:
    def convert(piece: Value) -> Value:
        return b.convert_like(piece, *pieces) if promoted_type(pieces) == b.dtype else b.cast(piece, b.dtype)

    return b.concat([piece if piece.dtype == b.dtype else convert(piece) for piece in pieces], axis, b.shape)


@rule("cat", "concat", "concatenate")
def cat(b: Builder, pieces: Sequence[Value], dim: Size) -> Value:
    # PyTorch skips an empty vector among tensors of any rank.
    return _join(b, [piece for piece in pieces if piece.rank == len(b.shape)], axis_of(b.results[0], dim))


@rule("stack")
def stack(b: Builder, pieces: Sequence[Value], dim: Size) -> Value:
    axis = axis_of(b.results[0], dim)
    return _join(b, [b.reshape(piece, [*piece.shape[:axis], 1, *piece.shape[axis:]]) for piece in pieces], axis)


@rule("repeat", "tile")
def repeat(b: Builder, x: Value, counts: Sequence[Size]) -> Value:
    rank = len(b.shape)
    sizes, counts = [*[1] * (rank - x.rank), *x.shape], [*[1] * (rank - len(counts)), *counts]
    single = [each for size in sizes for each in (1, size)]
    repeated = [each for pair in zip(counts, sizes, strict=True) for each in pair]
    return _repeat(b, x, single, repeated)


@rule("repeat_interleave.self_int")
def repeat_interleave(b: Builder, x: Value, count: Size, dim: Size | None, *, output_size: Size | None) -> Value:
    after = x.rank if dim is None else axis_of(x, dim) + 1
    return _repeat(b, x, [*x.shape[:after], 1, *x.shape[after:]], [*x.shape[:after], count, *x.shape[after:]])


def _repeat(b: Builder, x: Value, single: Sequence[Size], repeated: Sequence[Size]) -> Value:
    def compute(x: Value) -> Value:
        return b.reshape(b.broadcast(b.reshape(x, single), repeated), b.shape)

    return b.in_wide_type(compute, x) if x.sources else compute(x)


@rule("roll")
def roll(b: Builder, x: Value, shifts: Sequence[Size], dims: Sequence[Size]) -> Value:
    if not dims:
        return b.reshape(roll(b, b.reshape(x, [math.prod(x.shape)]), shifts, [0]), x.shape)
    for shift, dim in zip(shifts, dims, strict=True):
        axis = axis_of(x, dim)
        size = x.shape[axis]
        moved = shift % size if static(size) != 0 else 0  # type: ignore[operator]
        x = b.concat([b.slice(x, axis, size - moved, moved), b.slice(x, axis, 0, size - moved)], axis, x.shape)
    return x


@rule("pad")
def pad(b: Builder, x: Value, amounts: Sequence[Size], mode: str, value: Number | None) -> Value:
    if mode != "constant":
        return pad_from_inside(b, x, amounts, mode)
    return constant_pad(b, x, amounts, 0 if value is None else value)


for _rank in (1, 2, 3):
    rule(f"reflection_pad{_rank}d")(lambda b, x, amounts: pad_from_inside(b, x, amounts, "reflect"))
    rule(f"replication_pad{_rank}d")(lambda b, x, amounts: pad_from_inside(b, x, amounts, "replicate"))


@rule("constant_pad_nd")
def constant_pad(b: Builder, x: Value, amounts: Sequence[Size], value: Number) -> Value:
    for axis, before, after in zip(reversed(range(x.rank)), amounts[::2], amounts[1::2], strict=False):
        # A negative amount crops.
        first, last = (-each if each < 0 else 0 for each in (before, after))
        x = b.slice(x, axis, first, x.shape[axis] - first - last)
        if not same([before + first, after + last], [0, 0]):
            syntax, sizes = b.mixed([before + first, after + last])
            result = x.dtype, [*x.shape[:axis], b.shape[axis], *x.shape[axis + 1 :]]
            head = f"train.pad {{}}, {{}} along {axis} {syntax}"
            (x,) = b.emit(head, [x, value, *sizes], [result], signature="({0}, {1}) -> {results}")
    return x


@rule("broadcast_tensors")
def broadcast_tensors(b: Builder, tensors: Sequence[Value]) -> list[Value]:
    return [b.broadcast(each, b.shape) for each in tensors]
