"""Products that name their dimensions. One that is a single matrix product becomes that, and keeps narrow factors."""

import math
import string
from collections.abc import Sequence

import torch

from .._capture.functions import decomposition_of
from .._trace import Size
from .builder import Builder, axis_of, rule
from .contract import product
from .decompose import FOLLOWS, PRODUCT, Classes, as_one_op
from .ir import Value, static
from .policies import left_alone


def _spell_out(equation: str, operands: Sequence[Value]) -> tuple[list[list[str]], list[str]]:
    """A name for each dimension of the operands and of the result. Those under a '...' count from its end."""
    given, arrow, wanted = equation.replace(" ", "").partition("->")

    def names(term: str, hidden: int) -> list[str]:
        before, dots, after = term.partition("...")
        return [*before, *(f".{place}" for place in reversed(range(hidden if dots else 0))), *after]

    terms = given.split(",")
    hidden = [x.rank - len(term.replace("...", "")) for term, x in zip(terms, operands, strict=True)]
    if not arrow:
        wanted = "..." + "".join(sorted(letter for letter in string.ascii_letters if given.count(letter) == 1))
    return list(map(names, terms, hidden)), names(wanted, max(hidden))


def _is_one_product(terms: Sequence[list[str]], result: list[str], operands: Sequence[Value]) -> bool:
    """Whether it has two floating operands, takes no diagonal, sums nothing within one, and does not broadcast."""
    if len(operands) != 2 or not all(x.dtype.is_floating_point for x in operands):
        return False
    left, right = (dict(zip(names, x.shape, strict=True)) for names, x in zip(terms, operands, strict=True))
    if len(left) + len(right) < sum(x.rank for x in operands) or not (left.keys() ^ right.keys()) <= set(result):
        return False
    return all(left[name] == right[name] for name in left if name in right)


def _one_product(b: Builder, terms: Sequence[list[str]], result: list[str], operands: Sequence[Value]) -> Value:
    (left, right), (lhs, rhs) = terms, operands
    size = dict(zip(left + right, lhs.shape + rhs.shape, strict=True))
    batch = [name for name in result if name in left and name in right]
    rows, columns = ([name for name in result if name not in other] for other in (right, left))
    summed = [name for name in left if name not in result]

    def shape(first: list[str], second: list[str]) -> list[Size]:
        return [*(size[name] for name in batch), *(math.prod(size[name] for name in part) for part in (first, second))]

    def as_matrices(x: Value, names: list[str], first: list[str], second: list[str]) -> Value:
        order = [names.index(name) for name in batch + first + second]
        return b.rearranged(x, lambda x: b.reshape(b.transpose(x, order), shape(first, second)))

    matrices = as_matrices(lhs, left, rows, summed), as_matrices(rhs, right, summed, columns)
    order = batch + rows + columns
    y = b.reshape(product(b, "matmul", matrices, shape(rows, columns)), [size[name] for name in order])
    return b.transpose(y, [order.index(name) for name in result])


@rule("einsum")
def einsum(b: Builder, equation: str, operands: Sequence[Value], *, path: Sequence[int] | None) -> Value:
    terms, result = _spell_out(equation, operands)
    long = [
        {name for name, size in zip(names, x.shape, strict=True) if static(size) != 1}
        for names, x in zip(terms, operands, strict=True)
    ]
    # Where operands share no sum, PyTorch multiplies elementwise. Only CUDA's autocast knows einsum itself.
    contracts = any(sum(name in each for each in long) > 1 for name in set().union(*long).difference(result))
    is_known = contracts or (b.autocast is not None and b.autocast.policy == "cuda")
    if not _is_one_product(terms, result, operands):
        classes = PRODUCT if is_known else FOLLOWS
        return as_one_op(b, classes, decomposition_of(b.call.op), equation, operands, path=path)[0]
    with b.under(b.autocast if is_known else left_alone("matmul", b.autocast)):
        return _one_product(b, terms, result, operands)


@rule("tensordot")
def tensordot(b: Builder, lhs: Value, rhs: Value, lhs_dims: Sequence[Size], rhs_dims: Sequence[Size]) -> Value:
    left, right = ([f"{side}{axis}" for axis in range(x.rank)] for side, x in (("l", lhs), ("r", rhs)))
    for first, second in zip(lhs_dims, rhs_dims, strict=True):
        right[axis_of(rhs, second)] = left[axis_of(lhs, first)]
    result = [name for name in left + right if (name in left) != (name in right)]
    # The CPU's autocast sees a matrix product inside, unless all is summed. CUDA's promotes.
    is_known = any(static(size) != 1 for size in b.shape) and b.autocast is not None and b.autocast.policy == "cpu"
    if not _is_one_product([left, right], result, [lhs, rhs]):
        classes = Classes(cpu="low", like="matmul") if is_known else FOLLOWS
        return as_one_op(b, classes, torch.ops.aten.tensordot.default.decompose, lhs, rhs, lhs_dims, rhs_dims)[0]
    with b.under(b.autocast if is_known else left_alone("matmul", b.autocast)):
        return _one_product(b, [left, right], result, [lhs, rhs])


@rule("inner")
def inner(b: Builder, lhs: Value, rhs: Value) -> Value:
    if lhs.rank and rhs.rank:
        return tensordot(b, lhs, rhs, [-1], [-1])
    return b.elementwise("mul", lhs, rhs)
