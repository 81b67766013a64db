"""Ops that replace elements, or add to them, at positions that are data."""

import math
from collections.abc import Sequence

import torch

from .._trace import Number, Size, UnsupportedError
from .builder import Builder, Operand, axis_of, rule
from .elementwise import as_element
from .index import gather_positions, leading_positions, name_errors, slice_positions, subscript, with_a_dimension
from .ir import Value, static

# The op for each name of a reduction.
_COMBINERS = {"sum": "add", "add": "add", "mean": "add", "prod": "mul", "multiply": "mul", "amax": "max", "amin": "min"}


def _update(
    b: Builder, kind: str, x: Value, positions: Sequence[Value], values: Operand, alpha: Number | None = None
) -> Value:
    """`kind` completes the name of the op, as "put" does."""
    # Autocast may promote a floating result.
    dtype = b.dtype if x.dtype.is_floating_point else x.dtype
    if not (isinstance(values, Value) and dtype.is_floating_point):
        values = as_element(b, values, x)
    operands, syntax = [x, *positions, values], f"{subscript(positions)}, {{}}"
    if alpha is not None:
        operands, syntax = [*operands, as_element(b, alpha, x)], f"{syntax} alpha {{}}"
    return b.op(f"index_{kind}", operands, (dtype, x.shape), syntax)


def _fitted(b: Builder, source: Operand, indices: Value) -> Operand:
    """The part of a scatter's source that has indices."""
    if isinstance(source, Value) and source.rank not in (0, indices.rank):  # As there are no indices.
        return 0
    if isinstance(source, Value) and source.rank:
        # It may be the larger. A slice rounds nothing here, since its gradient is made of the result's.
        for axis, size in enumerate(indices.shape):
            source = b.slice(source, axis, 0, size)
    return source


def _scatter(b: Builder, kind: str, x: Value, dim: Size, indices: Value, source: Operand) -> Value:
    name_errors(b)
    x = with_a_dimension(b, x)
    positions = gather_positions(b, x, dim, indices)
    return b.reshape(_update(b, kind, x, positions, _fitted(b, source, positions[axis_of(x, dim)])), b.shape)


@rule("scatter")
def scatter(b: Builder, x: Value, dim: Size, indices: Value, source: Operand, *, reduce: str | None = None) -> Value:
    return _scatter(b, _COMBINERS[reduce] if reduce else "put", x, dim, indices, source)


@rule("scatter_add")
def scatter_add(b: Builder, x: Value, dim: Size, indices: Value, source: Value) -> Value:
    return _scatter(b, "add", x, dim, indices, source)


def _identity(kind: str, dtype: torch.dtype) -> Number:
    if kind in ("add", "mul"):
        return int(kind == "mul")
    if dtype == torch.bool:
        return kind == "min"
    if dtype.is_floating_point:
        return math.inf if kind == "min" else -math.inf
    return torch.iinfo(dtype).max if kind == "min" else torch.iinfo(dtype).min


def _reduce(b: Builder, x: Value, positions: Sequence[Value], values: Operand, how: str, include_self: bool) -> Value:
    kind = _COMBINERS[how]
    start = x if include_self else _update(b, "put", x, positions, _identity(kind, x.dtype))
    y = _update(b, kind, start, positions, values)
    if how != "mean":
        return b.reshape(y, b.shape)
    counts = _update(b, "add", b.full(int(include_self), torch.int64, x.shape), positions, 1)
    counts = b.elementwise("maximum", counts, 1, dtype=torch.int64)
    return b.reshape(b.elementwise("div" if x.dtype.is_floating_point else "floor_div", y, counts), b.shape)


@rule("scatter_reduce")
def scatter_reduce(
    b: Builder, x: Value, dim: Size, indices: Value, source: Value, how: str, *, include_self: bool = True
) -> Value:
    def compute(x: Value, source: Value) -> Value:
        x = with_a_dimension(b, x)
        positions = gather_positions(b, x, dim, indices)
        return _reduce(b, x, positions, _fitted(b, source, positions[axis_of(x, dim)]), how, include_self)

    name_errors(b)
    return b.in_wide_type(compute, x, source)


@rule("index_reduce")
def index_reduce(
    b: Builder, x: Value, dim: Size, indices: Value, source: Value, how: str, *, include_self: bool = True
) -> Value:
    def compute(x: Value, source: Value) -> Value:
        x = with_a_dimension(b, x)
        return _reduce(b, x, slice_positions(b, x, dim, indices), source, how, include_self)

    name_errors(b)
    return b.in_wide_type(compute, x, source)


@rule("index_add")
def index_add(b: Builder, x: Value, dim: Size, indices: Value, source: Value, *, alpha: Number = 1) -> Value:
    x = with_a_dimension(b, x)
    factor = None if isinstance(alpha, int | float) and alpha == 1 else alpha
    return b.reshape(_update(b, "add", x, slice_positions(b, x, dim, indices), source, factor), b.shape)


@rule("index_copy")
def index_copy(b: Builder, x: Value, dim: Size, indices: Value, source: Value) -> Value:
    name_errors(b)
    x = with_a_dimension(b, x)
    return b.reshape(_update(b, "put", x, slice_positions(b, x, dim, indices), source), b.shape)


@rule("index_fill")
def index_fill(b: Builder, x: Value, dim: Size, indices: Value, value: Operand) -> Value:
    name_errors(b)
    # Autocast does not promote the result to the value's type.
    with b.under(None):
        x = with_a_dimension(b, x)
        return b.reshape(_update(b, "put", x, slice_positions(b, x, dim, indices, from_end=True), value), b.shape)


def _find_set(b: Builder, mask: Value, count: Size) -> list[Value]:
    """The coordinates of the elements of `mask` that are set. It is an error unless there are `count` of them."""
    name_errors(b, ", whose mask must pick as many places as there are values")
    flat = b.reshape(mask, [math.prod(mask.shape)])
    running = b.reshape(b.op("cumsum", [flat], (torch.int64, flat.shape), "{} along 0"), mask.shape)
    # The others share one more slot, and a wrong count sends all past that.
    slots = b.elementwise("select", mask, b.elementwise("sub", running, 1, dtype=torch.int64), count, dtype=torch.int64)
    fits = b.compare("eq", b.reduce("sum", flat, [0], torch.int64), count)
    slots = b.elementwise("select", fits, slots, count + 1, dtype=torch.int64)
    table = b.full(0, torch.int64, [count + 1])
    coordinates = (b.iota(size, axis, mask.rank) for axis, size in enumerate(mask.shape))
    return [b.slice(_update(b, "put", table, [slots], each), 0, 0, count) for each in coordinates]


def _update_by_mask(b: Builder, x: Value, axis: int, mask: Value, values: Value, adds: bool) -> Value:
    after = x.rank - axis - mask.rank
    # Where the values have their dimension for the places that the mask picks.
    picked = values.rank - after - 1
    if picked >= 0 and static(values.shape[picked]) != 1:
        coordinates = _find_set(b, mask, values.shape[picked])
        return _update(b, "add" if adds else "put", x, leading_positions(b, x, [*[None] * axis, *coordinates]), values)
    if picked >= 0:
        shape = [*values.shape[:picked], *[1] * mask.rank, *values.shape[picked + 1 :]]
        values = b.rearranged(values, lambda values: b.reshape(values, shape))
    new = values if x.dtype.is_floating_point else as_element(b, values, x)
    new = b.elementwise("add", x, new) if adds else new
    return b.elementwise("select", b.reshape(mask, [*mask.shape, *[1] * after]), new, x)


@rule("index_put", "_unsafe_index_put")
def index_put(b: Builder, x: Value, indices: Sequence[Value | None], values: Value, accumulate: bool) -> Value:
    given = {axis: each for axis, each in enumerate(indices) if each is not None}
    if all(each.dtype != torch.bool for each in given.values()):
        name_errors(b)
        return _update(b, "add" if accumulate else "put", x, leading_positions(b, x, indices), values)
    if len(given) > 1:
        raise UnsupportedError("a mask beside another index tensor is not supported")
    ((axis, mask),) = given.items()
    return _update_by_mask(b, x, axis, mask, values, accumulate)
