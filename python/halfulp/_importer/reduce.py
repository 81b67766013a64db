"""Reductions and scans."""

import functools
import math
from collections.abc import Sequence
from typing import TypeAlias

import torch

from .._trace import Number, Size
from .builder import Builder, axis_of, rule
from .index import take_along
from .ir import Value

Dims: TypeAlias = Sequence[Size] | Size | None


def axes_of(x: Value, dims: Dims) -> list[int]:
    """No dimensions means all of them."""
    listed = dims if isinstance(dims, Sequence | None) else [dims]
    return sorted(axis_of(x, dim) for dim in listed) if listed and x.rank else list(range(x.rank))


def _accumulate(
    name: str, b: Builder, x: Value, dims: Dims = None, keep: bool = False, *, dtype: torch.dtype | None = None
) -> Value:
    if dtype is None:
        return b.reduce(name, x, axes_of(x, dims), b.dtype, keep)
    # Autocast leaves an op alone that is told its type. A sum of integers is i64 until it is cast.
    with b.under(None):
        total = b.reduce(
            name, b.cast(x, dtype), axes_of(x, dims), dtype if dtype.is_floating_point else torch.int64, keep
        )
        return total if total.dtype == dtype else b.cast(total, dtype)


rule("sum")(functools.partial(_accumulate, "sum"))
rule("mean")(functools.partial(_accumulate, "mean"))
rule("amax", "max.default")(functools.partial(_accumulate, "max"))
rule("amin", "min.default")(functools.partial(_accumulate, "min"))


def _position(name: str, b: Builder, x: Value, dim: Size | None, keep: bool) -> Value:
    """Where the first extreme element or NaN lies, with the dimension kept."""
    if dim is None or not x.rank:
        x, dim = b.reshape(x, [math.prod(x.shape)]), 0
    axis = axis_of(x, dim)
    extreme = b.compare("eq", x, b.reduce(name, x, [axis], x.dtype, keep=True))
    found = b.elementwise("or", extreme, b.compare("ne", x, x), dtype=torch.bool)
    positions = b.elementwise("select", found, b.iota(x.shape[axis], axis, x.rank), x.shape[axis], dtype=torch.int64)
    return b.reduce("min", positions, [axis], torch.int64, keep=True)


def _arg_extreme(name: str, b: Builder, x: Value, dim: Size | None, keep: bool) -> Value:
    return b.reshape(_position(name, b, x, dim, keep), b.shape)


def _extreme_and_position(name: str, b: Builder, x: Value, dim: Size, keep: bool) -> list[Value]:
    # Looked up, because the gradient goes to this one element and is not shared among ties.
    position = _position(name, b, x, dim, keep)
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


def _spread(
    root: bool, b: Builder, x: Value, dims: Dims = None, *, correction: Number | None = None, keepdim: bool = False
) -> Value:
    axes = axes_of(x, dims)
    count = math.prod(x.shape[axis] for axis in axes) - (1 if correction is None else correction)  # type: ignore[operator]

    def compute(x: Value) -> Value:
        # Two passes, so that a large mean does not cancel (N13).
        centred = b.elementwise("sub", x, b.reduce("mean", x, axes, x.dtype, keep=True))
        squares = b.reduce("sum", b.elementwise("mul", centred, centred), axes, x.dtype, keepdim)
        variance = b.elementwise("div", squares, torch.sym_max(count, 0))  # type: ignore[no-untyped-call]
        if not root:
            return variance
        # As in PyTorch, a deviation of 0 has the gradient 0.
        return b.elementwise("sqrt", b.elementwise("select", b.compare("eq", variance, 0), 0, variance))

    return b.in_wide_type(compute, x)


def _spread_by_flag(root: bool, b: Builder, x: Value, dims: Dims, unbiased: bool, keep: bool) -> Value:
    return _spread(root, b, x, dims, correction=int(unbiased), keepdim=keep)


for _name, _root in (("var", False), ("std", True)):
    rule(f"{_name}.correction")(functools.partial(_spread, _root))
    rule(f"{_name}.dim")(functools.partial(_spread_by_flag, _root))
    rule(f"{_name}.default")(lambda b, x, unbiased, root=_root: _spread_by_flag(root, b, x, None, unbiased, False))


@rule("cumsum")
def cumsum(b: Builder, x: Value, dim: Size, *, dtype: torch.dtype | None) -> Value:
    with b.under(b.autocast if dtype is None else None):
        x = x if dtype is None else b.cast(x, dtype)
        summed = b.dtype if b.dtype.is_floating_point else torch.int64
        y = b.op("cumsum", [x], (summed, x.shape), f"{{}} along {axis_of(x, dim)}")
        return y if summed == b.dtype else b.cast(y, b.dtype)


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

    pieces = [piece for piece in (before, x, after) if piece is not None]
    if b.dtype.is_floating_point:
        return b.in_wide_type(compute, *pieces)
    return compute(*(b.convert(piece, b.dtype) for piece in pieces))
