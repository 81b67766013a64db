"""Variances and vector norms."""

import functools
import math

import torch

from .._trace import Number, Size, UnsupportedError
from .builder import Builder, broadcast_shape, reduced_shape, rule
from .ir import Value
from .reduce import Dims, as_told, axes_of


def _statistic(name: str, b: Builder, x: Value, axes: list[int], **attributes: float) -> Value:
    return b.emit(f"train.{name} {{}} over {axes}", [x], [(b.dtype, reduced_shape(x, axes))], attributes)[0]


def _spread(
    name: str, b: Builder, x: Value, dims: Dims = None, *, correction: Number | None = None, keepdim: bool = False
) -> list[Value]:
    axes = axes_of(x, dims)
    op = name.removesuffix("_mean")
    results = [_statistic(op, b, x, axes, correction=1.0 if correction is None else float(correction))]
    if op != name:
        results.append(b.reduce("mean", x, axes, b.dtype))
    return [b.reshape(each, b.shape) for each in results]


def _spread_by_flag(name: str, b: Builder, x: Value, dims: Dims, unbiased: bool, keep: bool) -> list[Value]:
    return _spread(name, b, x, dims, correction=int(unbiased))


for _name in ("var", "std", "var_mean", "std_mean"):
    rule(f"{_name}.correction")(functools.partial(_spread, _name))
    rule(f"{_name}.dim")(functools.partial(_spread_by_flag, _name))
    rule(f"{_name}.default")(lambda b, x, unbiased, name=_name: _spread_by_flag(name, b, x, None, unbiased, False))


@rule("linalg_vector_norm", "norm")
def vector_norm(
    b: Builder,
    x: Value,
    order: Number | None,
    dims: Dims = None,
    keep: bool = False,
    *,
    dtype: torch.dtype | None = None,
) -> Value:
    with as_told(b, x, dtype) as x:
        y = _statistic("vector_norm", b, x, axes_of(x, dims), order=2.0 if order is None else float(order))
        return b.reshape(y, b.shape)


@rule("frobenius_norm")
def frobenius_norm(b: Builder, x: Value, dims: Dims, keep: bool) -> Value:
    return vector_norm(b, x, 2, dims)


@rule("linalg_matrix_norm")
def matrix_norm(
    b: Builder, x: Value, order: Number | str, dims: list[Size], keep: bool, *, dtype: torch.dtype | None
) -> Value:
    if order == "fro":
        return vector_norm(b, x, 2, dims, dtype=dtype)
    if isinstance(order, str) or abs(float(order)) not in (1, math.inf):
        raise UnsupportedError("norms of singular values are not supported")
    summed, compared = (int(dim) % x.rank for dim in (dims if order in (1, -1) else reversed(dims)))

    def compute(x: Value) -> Value:
        sums = _statistic("vector_norm", b, x, [summed], order=1.0)
        extreme = b.reduce("max" if order > 0 else "min", sums, [compared - (compared > summed)], b.dtype)
        return b.reshape(extreme, b.shape)

    with as_told(b, x, dtype) as x:
        return b.in_wide_type(compute, x)


@rule("linalg_norm")
def linalg_norm(
    b: Builder, x: Value, order: Number | str | None, dims: list[Size] | None, keep: bool, *, dtype: torch.dtype | None
) -> Value:
    listed = dims or list(range(x.rank))
    if isinstance(order, str) or (order is not None and len(listed) == 2):
        return matrix_norm(b, x, order, listed, keep, dtype=dtype)
    return vector_norm(b, x, order, dims, dtype=dtype)


@rule("normalize.functional")
def normalize(b: Builder, x: Value, order: Number, dims: Dims, epsilon: Number, out: None) -> Value:
    attributes = {"order": float(order), "epsilon": float(epsilon)}
    return b.emit(f"train.normalize {{}} over {axes_of(x, dims)}", [x], [(b.dtype, x.shape)], attributes)[0]


@rule("dist")
def dist(b: Builder, x: Value, y: Value, order: Number) -> Value:
    return b.in_wide_type(lambda x, y: vector_norm(b, b.elementwise("sub", x, y), order), x, y)


@rule("cosine_similarity")
def cosine_similarity(b: Builder, x: Value, y: Value, dim: Size, epsilon: Number) -> Value:
    x, y = (each if each.dtype.is_floating_point else b.cast(each, b.dtype) for each in (x, y))
    if not x.rank and not y.rank:
        x, y = b.reshape(x, [1]), b.reshape(y, [1])
    head = f"train.cosine_similarity {{}}, {{}} along {int(dim) % len(broadcast_shape(x.shape, y.shape))}"
    return b.emit(head, [x, y], [(b.dtype, b.shape)], {"epsilon": float(epsilon)})[0]
