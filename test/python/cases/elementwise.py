"""Ops that work element by element."""

import math

import torch
import torch.nn.functional as F
from harness import BF16


def update_by_operators(i, j):
    i = i.clone()
    i += j
    i -= 2
    i *= j
    i &= j
    i |= 8
    i ^= j
    return i


def partly_without_gradients(x, y):
    with torch.no_grad():
        frozen, same = x * 2, y.to(y.dtype)
    return frozen + same


FAMILIES = {
    "unary": {
        "neg": lambda x: -x,
        "abs": lambda ties: ties.abs(),
        "relu": lambda ties: F.relu(ties),
        "exp": lambda x: x.exp(),
        "log": lambda positive: positive.log(),
        "sqrt": lambda positive: positive.sqrt(),
        "rsqrt": lambda positive: positive.rsqrt(),
        "sin": lambda x: x.sin(),
        "cos": lambda x: x.cos(),
        "tanh": lambda x: x.tanh(),
        "erf": lambda x: x.erf(),
        "sigmoid": lambda x: x.sigmoid(),
        "silu": lambda x: F.silu(x),
        "gelu": lambda x: F.gelu(x),
        "gelu by tanh": lambda x: F.gelu(x, approximate="tanh"),
        "leaky_relu": lambda ties: F.leaky_relu(ties, 0.3),
        "hardtanh": lambda ties: F.hardtanh(ties),
        "relu6": lambda ties: F.relu6(ties),
        "square": lambda x: x.square(),
        "reciprocal": lambda positive: positive.reciprocal(),
    },
    "binary": {
        "add": lambda x, row: x + row,
        "add with alpha": lambda x, column: torch.add(x, column, alpha=0.3),
        "add a number": lambda x: 0.1 + x,
        "sub": lambda column, row: column - row,
        "sub with alpha": lambda x, y: x.sub(y, alpha=3),
        "sub from a number": lambda x: 0.7 - x,
        "mul": lambda cube, scalar: cube * scalar,
        "mul by itself": lambda x: x * x,
        "mul by a size": lambda x: x * x.shape[1] ** -0.5,
        "mul by integers": lambda x, i: x * i,
        "mul by a mask": lambda x, mask: mask * x,
        "div": lambda row, positive: row / positive,
        "div by a number": lambda x: x / 3,
        "div of a number": lambda positive: 3 / positive,
        "pow": lambda positive, x: positive**x,
        "cube": lambda x: x**3,
        "pow by a number": lambda positive: positive**-1.5,
        "pow of a number": lambda x: 3**x,
        "maximum": lambda ties, row: torch.maximum(ties, row),
        "minimum": lambda ties: torch.min(ties, -ties),
        "addcmul": lambda x, y, row: torch.addcmul(x, y, row, value=0.3),
        "addcdiv": lambda x, y, positive: x.addcdiv(y, positive, value=-2),
        "outer": lambda vector, row: torch.outer(vector, row),
    },
    "choice": {
        "compare": lambda ties, row: (ties == row, ties != 1, ties < row, ties <= 0, ties > -0.5, ties >= row),
        "classify": lambda special: (special.isnan(), special.isinf(), special.isfinite(), special.bool()),
        "where": lambda mask, x, row: torch.where(mask, x, row),
        "where with a number": lambda mask, x: torch.where(mask, 0.1, x),
        "masked_fill": lambda cube, mask: cube.masked_fill(mask, -math.inf),
        "masked_fill with a tensor": lambda x, mask, scalar: x.masked_fill(mask, scalar),
        "clamp": lambda ties: ties.clamp(-1, 1),
        "clamp one side": lambda x, y: (x.clamp(min=0.1), y.clamp_max(0.3)),
        "clamp by tensors": lambda row, positive: row.clamp(-0.1 - positive.detach(), 0.1 + positive.detach()),
        "tril": lambda cube: cube.tril(),
        "triu": lambda x: x.triu(-1),
        "detach": lambda x, y: x.detach() * y,
        "no_grad": partly_without_gradients,
    },
    "integer": {
        "arithmetic": lambda i, j: (i + j, 3 - i, i * j, -i, i.abs(), i**2, torch.add(i, j, alpha=2), i.relu()),
        "promotion": lambda i, i32, mask: (i + i32, i32 * 2, mask + i32, i * 0.5, i / 4, mask + mask, i32 < 0.5),
        "bits": lambda i, j, mask: (i & j, i | 3, i ^ j, ~i, ~mask),
        "logic": lambda i, mask: (i.logical_and(mask), i.logical_or(mask), i.logical_xor(mask), i.logical_not()),
        "choices": lambda i, j, mask: (i.maximum(j), i.clamp(-2, 3), i.masked_fill(mask, 2.7), mask.triu(1)),
        "casts": lambda x, i: (x.long(), x.to(torch.int8), (i * 50).to(torch.int8), i.to(BF16), i.short(), i.bool()),
        "sums": lambda i32, mask: (i32.sum(1), mask.sum(), mask.cumsum(1), i32.cumsum(1, dtype=torch.int32)),
        "any and all": lambda i, mask: (mask.any(), mask.all(0), i.any(1, keepdim=True), i.all()),
        "diff": lambda i, mask: (i.diff(prepend=i[:, :1] - 1), mask.diff()),
        "operators in place": update_by_operators,
    },
}
