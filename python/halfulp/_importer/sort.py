"""Ops that choose elements by their order. Each finds positions and looks those up, which gives its gradient."""

import functools
import math

import torch

from .._trace import Size
from .builder import Builder, Operand, axis_of, promoted_type, rule
from .index import name_errors, not_negative, take_along, with_a_dimension
from .ir import Value


def sorting_positions(b: Builder, x: Value, axis: int, descending: bool = False) -> Value:
    return b.op("argsort", [x], (torch.int64, x.shape), f"{{}} along {axis}" + " descending" * descending)


def _lines(b: Builder, x: Value, dim: Size) -> tuple[Value, int]:
    x = with_a_dimension(b, x)
    return x, axis_of(x, dim)


def _with_elements(b: Builder, x: Value, axis: int, positions: Value) -> list[Value]:
    return [b.reshape(each, b.shape) for each in (take_along(b, x, axis, positions), positions)]


@rule("argsort")
def argsort(b: Builder, x: Value, dim: Size, descending: bool, *, stable: bool | None = None) -> Value:
    return b.reshape(sorting_positions(b, *_lines(b, x, dim), descending), b.shape)


@rule("sort")
def sort(b: Builder, x: Value, dim: Size, descending: bool, *, stable: bool | None = None) -> list[Value]:
    x, axis = _lines(b, x, dim)
    return _with_elements(b, x, axis, sorting_positions(b, x, axis, descending))


@rule("msort")
def msort(b: Builder, x: Value) -> Value:
    return sort(b, x, 0, descending=False)[0]


@rule("topk")
def topk(b: Builder, x: Value, count: Size, dim: Size, largest: bool, is_sorted: bool) -> list[Value]:
    count = count if x.rank else 1
    x, axis = _lines(b, x, dim)
    return _with_elements(b, x, axis, b.slice(sorting_positions(b, x, axis, largest), axis, 0, count))


@rule("kthvalue")
def kthvalue(b: Builder, x: Value, rank: Size, dim: Size, keep: bool) -> list[Value]:
    x, axis = _lines(b, x, dim)
    return _with_elements(b, x, axis, b.slice(sorting_positions(b, x, axis), axis, rank - 1, 1))


def _median_position(b: Builder, x: Value, axis: int, skips_nan: bool) -> Value:
    """That of the lower of two middle numbers, or of the first NaN, which sorts just after the numbers."""
    numbers = b.reduce("sum", b.compare("eq", x, x), [axis], torch.int64, keep=True)
    last = b.elementwise("maximum", b.elementwise("sub", numbers, 1, dtype=torch.int64), 0, dtype=torch.int64)
    rank = b.elementwise("shift_right", last, 1, dtype=torch.int64)
    if not skips_nan:
        rank = b.elementwise("select", b.compare("eq", numbers, x.shape[axis]), rank, numbers, dtype=torch.int64)
    return take_along(b, sorting_positions(b, x, axis), axis, rank)


def _median_along(skips_nan: bool, b: Builder, x: Value, dim: Size, keep: bool) -> list[Value]:
    x, axis = _lines(b, x, dim)
    return _with_elements(b, x, axis, _median_position(b, x, axis, skips_nan))


def _median(skips_nan: bool, b: Builder, x: Value) -> Value:
    is_floating = x.dtype.is_floating_point
    least = -math.inf if is_floating else torch.iinfo(x.dtype).min
    if math.prod(x.shape) == 0:
        return b.elementwise("add", b.reduce("sum", x, range(x.rank), x.dtype), math.nan if is_floating else least)

    def compute(x: Value) -> Value:
        x = b.reshape(x, [math.prod(x.shape)])
        median = take_along(b, x, 0, _median_position(b, x, 0, skips_nan))
        if not x.sources:
            return b.reshape(median, [])
        # The elements that equal the median share its gradient, as those of a maximum do.
        is_number = b.compare("eq", median, median)
        ties = b.elementwise("select", is_number, b.compare("eq", x, median), b.compare("ne", x, x), dtype=torch.bool)
        return b.reduce("max", b.elementwise("select", ties, x, least), [0], x.dtype)

    return b.in_wide_type(compute, x)


for _name, _skips_nan in (("median", False), ("nanmedian", True)):
    rule(f"{_name}.default")(functools.partial(_median, _skips_nan))
    rule(f"{_name}.dim")(functools.partial(_median_along, _skips_nan))


def _running_positions(name: str, b: Builder, x: Value, axis: int) -> Value:
    return b.op(name, [x], (torch.int64, x.shape), f"{{}} along {axis}")


def _running_extreme(name: str, b: Builder, x: Value, dim: Size) -> list[Value]:
    x, axis = _lines(b, x, dim)
    return _with_elements(b, x, axis, _running_positions(name, b, x, axis))


rule("cummax")(functools.partial(_running_extreme, "cumargmax"))
rule("cummin")(functools.partial(_running_extreme, "cumargmin"))


@rule("mode")
def mode(b: Builder, x: Value, dim: Size, keep: bool) -> list[Value]:
    """The least of the most frequent elements, at its last position."""
    x, axis = _lines(b, x, dim)
    order = sorting_positions(b, x, axis)
    ranks = b.iota(x.shape[axis], axis, x.rank)
    ascending = take_along(b, x, axis, order)
    previous = b.broadcast(b.elementwise("sub", ranks, 1, dtype=torch.int64), x.shape)
    is_new = b.compare("ne", ascending, take_along(b, ascending, axis, previous))
    starts = b.elementwise("select", is_new, ranks, 0, dtype=torch.int64)
    start = take_along(b, starts, axis, _running_positions("cumargmax", b, starts, axis))
    repeats = b.elementwise("sub", ranks, start, dtype=torch.int64)
    is_most = b.compare("eq", repeats, b.reduce("max", repeats, [axis], torch.int64, keep=True))
    candidates = b.elementwise("select", is_most, ranks, x.shape[axis], dtype=torch.int64)
    rank = b.reduce("min", candidates, [axis], torch.int64, keep=True)
    return _with_elements(b, x, axis, take_along(b, order, axis, rank))


@rule("searchsorted")
def searchsorted(
    b: Builder,
    rows: Value,
    values: Operand,
    *,
    out_int32: bool,
    right: bool,
    side: str | None = None,
    sorter: Value | None = None,
) -> Value:
    if not isinstance(values, Value):
        is_floating = isinstance(values, float | torch.SymFloat)
        values = b.full(values, torch.float64 if is_floating else torch.int64, [])
    if sorter is not None:
        name_errors(b)
        rows = take_along(b, rows, rows.rank - 1, not_negative(b, sorter, rows.shape[-1]))
    dtype = promoted_type([rows, values])
    operands = [each if each.dtype == dtype else b.cast(each, dtype) for each in (values, rows)]
    syntax = "{} in {}" + " right" * (right or side == "right")
    return b.convert(b.op("search_sorted", operands, (torch.int64, values.shape), syntax), b.dtype)


@rule("bucketize")
def bucketize(b: Builder, values: Operand, boundaries: Value, *, out_int32: bool, right: bool) -> Value:
    return searchsorted(b, boundaries, values, out_int32=out_int32, right=right)
