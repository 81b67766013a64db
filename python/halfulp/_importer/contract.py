"""Matrix products and attention."""

import math
import re
from collections.abc import Sequence

import torch

from .._trace import Number, Size, UnsupportedError
from .builder import Builder, broadcast_shape, rule, wide_type
from .elementwise import is_number
from .ir import Value, same, static
from .policies import left_alone


def _product(b: Builder, name: str, operands: Sequence[Value | None], shape: Sequence[Size]) -> Value:
    if not b.dtype.is_floating_point:
        raise UnsupportedError("products of integers are not supported")
    return b.op(name, [each for each in operands if each is not None], (b.dtype, shape))


@rule("linear")
def linear(b: Builder, x: Value, weight: Value, bias: Value | None) -> Value:
    if weight.rank == 2:
        return _product(b, "linear", [x, weight, bias], b.shape)
    if bias is not None:
        raise UnsupportedError("a weight of rank 1 with a bias is not supported")
    return matmul(b, x, weight)


@rule("matmul", "linalg_matmul", "mm", "bmm")
def matmul(b: Builder, lhs: Value, rhs: Value) -> Value:
    if lhs.rank > 1 and rhs.rank > 1:
        return _product(b, "matmul", [lhs, rhs], b.shape)
    if lhs.rank == 1:
        lhs = b.rearranged(lhs, lambda x: b.reshape(x, [1, *x.shape]))
    if rhs.rank == 1:
        rhs = b.rearranged(rhs, lambda x: b.reshape(x, [*x.shape, 1]))
    shape = [*broadcast_shape(lhs.shape[:-2], rhs.shape[:-2]), lhs.shape[-2], rhs.shape[-1]]
    return b.reshape(_product(b, "matmul", [lhs, rhs], shape), b.shape)


@rule("mv")
def mv(b: Builder, lhs: Value, rhs: Value) -> Value:
    # Only CUDA's autocast knows it.
    with b.under(b.autocast if b.autocast and b.autocast.policy == "cuda" else left_alone("matmul", b.autocast)):
        return matmul(b, lhs, rhs)


@rule("dot")
def dot(b: Builder, lhs: Value, rhs: Value) -> Value:
    # CUDA's autocast promotes its operands, as the op does anyway.
    with b.under(None):
        return matmul(b, lhs, rhs)


@rule("addmm", "baddbmm")
def addmm(b: Builder, bias: Value, lhs: Value, rhs: Value, *, beta: Number, alpha: Number) -> Value:
    if not is_number(alpha, 1) or not is_number(beta, 1):
        raise UnsupportedError("alpha and beta other than 1 are not supported")
    return _product(b, "matmul", [lhs, rhs, bias], b.shape)


@rule("einsum")
def einsum(b: Builder, equation: str, operands: Sequence[Value], *, path: Sequence[int] | None) -> Value:
    spelled = re.fullmatch(r"([a-zA-Z]+),([a-zA-Z]+)->([a-zA-Z]*)", equation.replace(" ", ""))
    groups: Sequence[str] = spelled.groups() if spelled else ()
    letters = "".join(groups)
    if not groups or any(len(set(each)) < len(each) for each in groups) or 1 in map(letters.count, letters):
        raise UnsupportedError("only a product of two operands, with an explicit result and no '...', is supported")
    left, right, result = groups
    sizes = [dict(zip(names, operand.shape, strict=True)) for names, operand in zip(groups, operands, strict=False)]
    if any(sizes[0][letter] != sizes[1][letter] for letter in left if letter in right):
        raise UnsupportedError("broadcasting between its operands is not supported")
    size = sizes[0] | sizes[1]
    batch = [letter for letter in result if letter in left and letter in right]
    rows, columns = ([letter for letter in result if letter not in other] for other in (right, left))
    summed = [letter for letter in left if letter not in result]

    def shape(first: list[str], second: list[str]) -> list[Size]:
        return [
            *(size[letter] for letter in batch),
            *(math.prod(size[each] for each in part) for part in (first, second)),
        ]

    def as_matrices(x: Value, names: str, first: list[str], second: list[str]) -> Value:
        order = [names.index(letter) for letter in batch + first + second]
        return b.rearranged(x, lambda x: b.reshape(b.transpose(x, order), shape(first, second)))

    # Where there is nothing to sum, PyTorch multiplies elementwise. Only CUDA's autocast knows einsum itself.
    is_known = any(static(size[letter]) != 1 for letter in summed) or (b.autocast and b.autocast.policy == "cuda")
    lhs, rhs = operands
    with b.under(b.autocast if is_known else left_alone("matmul", b.autocast)):
        matrices = as_matrices(lhs, left, rows, summed), as_matrices(rhs, right, summed, columns)
        order = batch + rows + columns
        y = b.reshape(_product(b, "matmul", matrices, shape(rows, columns)), [size[letter] for letter in order])
        return b.transpose(y, [order.index(letter) for letter in result])


@rule("outer")
def outer(b: Builder, column: Value, row: Value) -> Value:
    def compute(column: Value, row: Value) -> Value:
        return b.elementwise("mul", b.reshape(column, [*column.shape, 1]), row)

    return b.in_wide_type(compute, column, row) if column.sources else compute(column, row)


def _with_heads(b: Builder, x: Value, leading: Sequence[Size], grouped: bool = False) -> Value:
    """Broadcasts to `leading` dimensions, and makes two of them: the batch and the heads."""
    *batch, heads = leading or [1]
    rows = x.shape[-2:]
    if grouped and not same([x.shape[-3]], [heads]):
        x = b.reshape(x, [*x.shape[:-2], 1, *rows])
        leading = [*batch, x.shape[-4], heads // x.shape[-4]]
    return b.reshape(b.broadcast(x, [*leading, *rows]), [math.prod(batch), heads, *rows])


def _mask_with_heads(b: Builder, mask: Value, leading: Sequence[Size]) -> Value:
    if mask.rank <= 3 or len(leading) <= 2:
        return mask
    return _with_heads(b, mask, [*leading[:-1], mask.shape[-3]])


@rule("scaled_dot_product_attention")
def attention(
    b: Builder,
    query: Value,
    key: Value,
    value: Value,
    mask: Value | None,
    dropout: Number,
    causal: bool,
    *,
    scale: Number | None,
    enable_gqa: bool,
) -> Value:
    if mask is not None and mask.sources:
        raise UnsupportedError("a mask that needs a gradient is not supported")
    if scale is None:
        scale = 1 / math.sqrt(int(query.shape[-1]) or 1)
    leading = b.shape[:-2]
    attributes: dict[str, float | str] = {"scale": float(scale)}
    optional = {} if mask is None else {"mask": _mask_with_heads(b, mask, leading)}
    if dropout != 0:
        optional["seed"] = b.arguments.seed
        attributes |= {"dropout": float(dropout), "stream": b.arguments.next_stream()}
    head = "train.attention {}, {}, {}" + "".join(f" {name} {{}}" for name in optional) + " causal" * causal

    def attend(operands: Sequence[Value]) -> Value:
        if len({each.dtype for each in operands}) > 1:
            # Autocast allows a mix, and the op does not. Widening is exact.
            operands = [b.convert(each, torch.float32) for each in operands]
        rows = operands[0].shape[:-1]
        results = [(b.dtype, [*rows, value.shape[-1]]), (wide_type(b.dtype), rows)]
        return b.reshape(b.emit(head, [*operands, *optional.values()], results, attributes)[0], b.shape)

    def fits(x: Value) -> bool:
        return x.rank == 4 and all(size == wanted for size, wanted in zip(x.shape, leading, strict=False))

    if len(leading) == 2 and all(map(fits, (query, key, value))):
        return attend([query, key, value])
    return attend([b.rearranged(x, lambda x: _with_heads(b, x, leading, enable_gqa)) for x in (query, key, value)])
