"""Matrix products."""

from collections.abc import Sequence

import torch

from .._capture.functions import decomposition_of
from .._trace import Number, Size
from .builder import Builder, broadcast_shape, rule
from .decompose import FOLLOWS, LOW_ON_CUDA, PRODUCT, Classes, as_one_op, decomposed, one_op
from .elementwise import is_number
from .ir import Value
from .policies import left_alone


def _integer_product(lhs: torch.Tensor, rhs: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
    """The dialect's products are floating. Integers wrap, so their order of summing does not matter."""
    if rhs.dim() == 1:
        y = (lhs * rhs).sum(-1, dtype=lhs.dtype)
    else:
        y = (lhs.unsqueeze(-1) * (rhs.unsqueeze(-3) if lhs.dim() > 1 else rhs)).sum(-2, dtype=lhs.dtype)
    return y if bias is None else y + bias


def product(b: Builder, name: str, operands: Sequence[Value | None], shape: Sequence[Size]) -> Value:
    return b.op(name, [each for each in operands if each is not None], (b.dtype, shape))


@rule("linear")
def linear(b: Builder, x: Value, weight: Value, bias: Value | None) -> Value:
    if not b.dtype.is_floating_point:
        return as_one_op(b, FOLLOWS, lambda x, weight, bias: _integer_product(x, weight.t(), bias), x, weight, bias)[0]
    if weight.rank == 2:
        return product(b, "linear", [x, weight, bias], b.shape)
    if bias is None:
        return matmul(b, x, weight)
    return as_one_op(b, PRODUCT, lambda x, weight, bias: x @ weight + bias, x, weight, bias)[0]


@rule("matmul", "linalg_matmul", "mm", "bmm")
def matmul(b: Builder, lhs: Value, rhs: Value) -> Value:
    if not b.dtype.is_floating_point:
        return as_one_op(b, FOLLOWS, _integer_product, lhs, rhs)[0]
    if lhs.rank > 1 and rhs.rank > 1:
        return product(b, "matmul", [lhs, rhs], b.shape)
    if lhs.rank == 1:
        lhs = b.rearranged(lhs, lambda x: b.reshape(x, [1, *x.shape]))
    if rhs.rank == 1:
        rhs = b.rearranged(rhs, lambda x: b.reshape(x, [*x.shape, 1]))
    shape = [*broadcast_shape(lhs.shape[:-2], rhs.shape[:-2]), lhs.shape[-2], rhs.shape[-1]]
    return b.reshape(product(b, "matmul", [lhs, rhs], shape), b.shape)


@rule("mv")
def mv(b: Builder, lhs: Value, rhs: Value) -> Value:
    # Only CUDA's autocast knows it.
    with b.under(b.autocast if b.autocast and b.autocast.policy == "cuda" else left_alone("matmul", b.autocast)):
        return matmul(b, lhs, rhs)


@rule("dot", "vdot")
def dot(b: Builder, lhs: Value, rhs: Value) -> Value:
    # CUDA's autocast promotes its operands, as the op does anyway.
    with b.under(None):
        return matmul(b, lhs, rhs)


@rule("addmm", "baddbmm")
def addmm(b: Builder, bias: Value, lhs: Value, rhs: Value, *, beta: Number, alpha: Number) -> Value:
    if is_number(alpha, 1) and is_number(beta, 1) and b.dtype.is_floating_point:
        return product(b, "matmul", [lhs, rhs, bias], b.shape)
    return as_one_op(b, PRODUCT, decomposition_of(b.call.op), bias, lhs, rhs, beta=beta, alpha=alpha)[0]


@one_op("addbmm", classes=PRODUCT)
def addbmm(bias: torch.Tensor, lhs: torch.Tensor, rhs: torch.Tensor, *, beta: float, alpha: float) -> torch.Tensor:
    return torch.addmm(bias, lhs.transpose(0, 1).flatten(1), rhs.flatten(0, 1), beta=beta, alpha=alpha)


@one_op("bilinear")
def bilinear(x: torch.Tensor, y: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
    pairs = (x.unsqueeze(-1) * y.unsqueeze(-2)).flatten(-2)
    return torch.nn.functional.linear(pairs, weight.flatten(1), bias)


decomposed("addmv", "addr", classes=LOW_ON_CUDA)
decomposed("linalg_vecdot", classes=Classes("low", "low"))
decomposed("linalg_multi_dot", classes=PRODUCT)
decomposed("kron", "cross", "linalg_cross")


@rule("outer", "ger")
def outer(b: Builder, column: Value, row: Value) -> Value:
    def compute(column: Value, row: Value) -> Value:
        return b.elementwise("mul", b.reshape(column, [*column.shape, 1]), row)

    return b.in_wide_type(compute, column, row) if column.sources else compute(column, row)
