"""Reductions and scans."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import torch

from .._trace import Size
from .builder import Builder, axis_of, rule
from .index import take_along
from .ir import Value

Dims: TypeAlias = Sequence[Size] | Size | None


def axes_of(x: Value, dims: Dims) -> list[int]:
    """No dimensions means all of them."""
    listed = dims if isinstance(dims, Sequence | None) else [dims]
    return sorted(axis_of(x, dim) for dim in listed) if listed and x.rank else list(range(x.rank))


def along(b: Builder, x: Value, dim: Size, compute: Callable[[Value, int], Value]) -> Value:
    """For an op that keeps its operand's shape. PyTorch takes a tensor of rank 0 as a line of one element."""
    return compute(x, axis_of(x, dim)) if x.rank else b.reshape(compute(b.reshape(x, [1]), 0), [])


@contextlib.contextmanager
def as_told(b: Builder, x: Value, dtype: torch.dtype | None) -> Iterator[Value]:
    """Gives the operand of an op that takes `dtype=`. Autocast leaves alone an op that is told its type."""
    with b.under(b.autocast if dtype is None else None):
        yield x if dtype is None else b.cast(x, dtype)


def _accumulate(
    name: str, b: Builder, x: Value, dims: Dims = None, keep: bool = False, *, dtype: torch.dtype | None = None
) -> Value:
    # A sum of integers is i64 until it is cast.
    summed = b.dtype if dtype is None or dtype.is_floating_point else torch.int64
    with as_told(b, x, dtype) as x:
        total = b.reduce(name, x, axes_of(x, dims), summed, keep)
        return total if summed == b.dtype else b.cast(total, b.dtype)


rule("sum")(functools.partial(_accumulate, "sum"))
rule("mean")(functools.partial(_accumulate, "mean"))
rule("prod")(functools.partial(_accumulate, "prod"))
rule("amax", "max.default")(functools.partial(_accumulate, "max"))
rule("amin", "min.default")(functools.partial(_accumulate, "min"))


@rule("aminmax")
def aminmax(b: Builder, x: Value, *, dim: Size | None, keepdim: bool) -> list[Value]:
    return [_accumulate(name, b, x, dim, keepdim) for name in ("min", "max")]


@rule("count_nonzero")
def count_nonzero(b: Builder, x: Value, dims: Dims) -> Value:
    return b.reduce("sum", b.compare("ne", x, 0), axes_of(x, dims), torch.int64)


def _of_numbers(is_mean: bool, b: Builder, x: Value, dims: Dims, keep: bool, *, dtype: torch.dtype | None) -> Value:
    """The sum or the mean of the elements that are not NaN."""
    axes = axes_of(x, dims)

    def compute(x: Value) -> Value:
        is_number = b.compare("eq", x, x)
        total = b.reduce("sum", b.elementwise("select", is_number, x, 0), axes, b.dtype, keep)
        return b.elementwise("div", total, b.reduce("sum", is_number, axes, torch.int64, keep)) if is_mean else total

    # A cast to integers makes 0 of a NaN.
    if not b.dtype.is_floating_point:
        return _accumulate("sum", b, x, dims, keep, dtype=dtype)
    with as_told(b, x, dtype) as x:
        return b.in_wide_type(compute, x)


rule("nansum")(functools.partial(_of_numbers, False))
rule("nanmean")(functools.partial(_of_numbers, True))


def _position(name: str, b: Builder, x: Value, dim: Size | None) -> Value:
    """Where the first extreme element or NaN lies, with the dimension kept."""
    if dim is None or not x.rank:
        x, dim = b.reshape(x, [math.prod(x.shape)]), 0
    axis = axis_of(x, dim)
    extreme = b.compare("eq", x, b.reduce(name, x, [axis], x.dtype, keep=True))
    found = b.elementwise("or", extreme, b.compare("ne", x, x), dtype=torch.bool)
    positions = b.elementwise("select", found, b.iota(x.shape[axis], axis, x.rank), x.shape[axis], dtype=torch.int64)
    return b.reduce("min", positions, [axis], torch.int64, keep=True)


def _arg_extreme(name: str, b: Builder, x: Value, dim: Size | None, keep: bool) -> Value:
    return b.reshape(_position(name, b, x, dim), b.shape)


def _extreme_and_position(name: str, b: Builder, x: Value, dim: Size, keep: bool) -> list[Value]:
    x = x if x.rank else b.reshape(x, [1])
    # Looked up, because the gradient goes to this one element and is not shared among ties.
    position = _position(name, b, x, dim)
    return [b.reshape(each, b.shape) for each in (take_along(b, x, axis_of(x, dim), position), position)]


for _name in ("max", "min"):
    rule(f"arg{_name}")(functools.partial(_arg_extreme, _name))
    rule(f"{_name}.dim")(functools.partial(_extreme_and_position, _name))


def _quantify(is_all: bool, b: Builder, x: Value, dims: Dims = None, keep: bool = False) -> Value:
    witnesses = b.compare("eq" if is_all else "ne", x, 0)
    # Unlike a sum, these reduce nothing for an empty list.
    count = b.reduce("sum", witnesses, [] if dims == [] else axes_of(x, dims), torch.int64, keep)
    return b.compare("eq" if is_all else "ne", count, 0)


rule("all")(functools.partial(_quantify, True))
rule("any")(functools.partial(_quantify, False))


def _scan(name: str, b: Builder, x: Value, dim: Size, *, dtype: torch.dtype | None) -> Value:
    summed = b.dtype if b.dtype.is_floating_point else torch.int64
    with as_told(b, x, dtype) as x:
        y = along(b, x, dim, lambda x, axis: b.op(name, [x], (summed, x.shape), f"{{}} along {axis}"))
        return y if summed == b.dtype else b.cast(y, b.dtype)


rule("cumsum")(functools.partial(_scan, "cumsum"))
rule("cumprod")(functools.partial(_scan, "cumprod"))


@rule("logcumsumexp", "_logcumsumexp")
def logcumsumexp(b: Builder, x: Value, dim: Size) -> Value:
    return _scan("logcumsumexp", b, x, dim, dtype=None)


@rule("diff")
def diff(b: Builder, x: Value, order: Size, dim: Size, before: Value | None, after: Value | None) -> Value:
    axis = axis_of(x, dim)

    def compute(*pieces: Value) -> Value:
        size = sum(piece.shape[axis] for piece in pieces)
        y = b.concat(pieces, axis, [*x.shape[:axis], size, *x.shape[axis + 1 :]]) if pieces[1:] else pieces[0]
        for _ in range(int(order)):
            first = 1 if size > 0 else 0
            size -= first
            y = b.elementwise(
                "xor" if y.dtype == torch.bool else "sub", b.slice(y, axis, first, size), b.slice(y, axis, 0, size)
            )
        return y

    # PyTorch joins nothing where it takes no difference.
    pieces = [piece for piece in (before, x, after) if piece is not None] if order else [x]
    if b.dtype.is_floating_point:
        return b.in_wide_type(compute, *pieces)
    return compute(*(b.convert(piece, b.dtype) for piece in pieces))
