"""A use of every op that the importer knows, by family. A parameter's name says what it is given (see `operand`)."""

import math

import torch
import torch.nn.functional as F
from harness import BF16, normal


def operand(name, n, m, dtype, seed):
    """Floating values are exact in every type, so that runs in two types start from the same numbers."""
    generator = torch.Generator().manual_seed(seed)
    shapes = {
        **dict.fromkeys(["x", "y", "z", "positive", "ties", "special"], (n, m)),
        **dict.fromkeys(["row", "shift"], (m,)),
        **dict.fromkeys(["cube", "other_cube"], (2, n, m)),
        **dict.fromkeys(["query", "key", "value"], (2, 4, n, 8)),
        **{"column": (n, 1), "vector": (n,), "scalar": (), "weight": (6, m), "bias": (6,), "matrix": (m, 6)},
        **{"matrices": (2, m, 6), "deep": (3, 1, m, 6), "few_heads": (2, 2, n, 8), "hyper": (2, 3, m, n)},
    }
    if name in shapes:
        values = (normal(*shapes[name], seed=seed) * 32).round().clamp(-127, 127) / 32
        if name == "special":
            edges = torch.tensor([math.inf, -math.inf, math.nan, 0.0, -0.0, 1.5])
            values = edges[torch.randint(len(edges), values.shape, generator=generator)]
        return {"positive": values.abs() + 0.25, "ties": values.round()}.get(name, values).to(dtype)
    # The bounds and the shape of each kind of integers.
    low, high, shape = {
        **dict.fromkeys(["i", "j", "i32"], (-9, 10, (n, m))),
        **dict.fromkeys(["mask", "other_mask"], (0, 2, (n, m))),
        **{"labels": (0, m, (n,)), "picks": (0, m, (n, 4)), "signed": (-m, m, (4,)), "halves": (0, 2, (4,))},
        **{"ids": (0, 6, (n, m)), "cube_labels": (0, 3, (2, m, n)), "key_mask": (0, 2, (2, 1, n, n))},
    }[name]
    values = torch.randint(low, high, shape, generator=generator)
    return values.to(torch.bool if name.endswith("mask") else torch.int32 if name == "i32" else torch.int64)


def assign(x, index, value):
    x = x.clone()
    x[index] = value
    return x


def fill_a_buffer(x, vector):
    buffer = torch.zeros(3, *x.shape, dtype=x.dtype)
    buffer[1] = x
    buffer[2, :, 0] = vector
    return buffer


def update_a_view(x, y):
    x = x.clone()
    earlier = x.t()
    x[:, 1:-1] += y[:, 2:]
    x.view(-1).mul_(2)
    return earlier


def update_by_operators(i, j):
    i = i.clone()
    i += j
    i -= 2
    i *= j
    i &= j
    i |= 8
    i ^= j
    return i


def add_by_operator(x, y):
    x = x.clone()
    x += y
    return x


def partly_without_gradients(x, y):
    with torch.no_grad():
        frozen, same = x * 2, y.to(y.dtype)
    return frozen + same


def layer_norm(x, weight=None, bias=None, **options):
    return F.layer_norm(x, x.shape[-1:], weight, bias, **options)


attend = F.scaled_dot_product_attention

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
    "creation": {
        "constants": lambda x: (torch.zeros(x.shape), torch.ones_like(x), x.new_full((3,), 0.1), x.new_zeros(())),
        "full": lambda x: (torch.full(x.shape, 7), torch.full((2,), True), torch.full_like(x, x.shape[0])),
        "arange": lambda x: (torch.arange(x.shape[0]), torch.arange(3, 3 * x.shape[1], 2, dtype=torch.int32)),
        "arange of floats": lambda: (torch.arange(1, -1, -0.25), torch.arange(5, dtype=BF16)),
        "sizes": lambda x: torch.tensor([x.shape[0], 2]),
        "eye": lambda x: torch.eye(*x.shape),
        "literals": lambda: (torch.tensor([[0.1, -0.0], [math.inf, 3]]), torch.tensor([True, False]), torch.tensor(5)),
    },
    "shape": {
        "reshape": lambda cube: cube.reshape(cube.shape[2], 2 * cube.shape[1]),
        "flatten": lambda cube: cube.transpose(0, 2).flatten(1),
        "unflatten": lambda weight: weight.unflatten(0, (2, 3)),
        "squeeze": lambda column: column.squeeze(1)[None, :, None],
        "expand": lambda column, x: column.expand(2, *x.shape),
        "permute": lambda hyper: hyper.permute(2, 0, 3, 1).contiguous(),
        "transposes": lambda x, y, cube: (x.t(), y.T, cube.mT),
        "movedim": lambda hyper: hyper.movedim((0, 1), (3, 1)),
        "slice": lambda x: x[:, 1:-1],
        "slice with a step": lambda cube: cube[..., -4::3],
        "empty slice": lambda x: x[:, 3:2],
        "narrow": lambda x: x.narrow(1, -3, 2),
        "select": lambda cube: cube[1, :, -2],
        "split": lambda weight: weight.split(4),
        "chunk": lambda weight: weight.chunk(3)[1],
        "unbind": lambda cube: cube.unbind(),
        "cat": lambda x, column, y: torch.cat([x, column, y], 1),
        "cat after nothing": lambda cube: torch.cat([cube.new_zeros(0), cube], -2),
        "stack": lambda x, y: torch.stack([x, y], -1),
        "pad": lambda x: F.pad(x, (2, -1, 0, 1), value=0.1),
        "repeat": lambda x: x.repeat(2, 1, 3),
        "repeat_interleave": lambda x: x.repeat_interleave(3, 1),
        "roll": lambda x: x.roll(-2, 1),
    },
    "in_place": {
        "add": add_by_operator,
        "relu": lambda x: F.relu(x.clone(), inplace=True),
        "masked_fill": lambda x, mask: x.clone().masked_fill_(mask, 2),
        "zero": lambda x: x.clone().zero_(),
        "assign a slice": lambda x, column: assign(x, (slice(None), slice(1, 3)), column),
        "assign a number": lambda cube: assign(cube, (1, ..., -1), 0.5),
        "assign by a mask": lambda x, mask: assign(x, mask, 3),
        "fill a buffer": fill_a_buffer,
        "through views": update_a_view,
    },
    "reduction": {
        "sum": lambda x: x.sum(),
        "sum over two": lambda cube: cube.sum((0, -1), keepdim=True),
        "sum of columns": lambda x: x.sum(0),
        "sum of a scalar": lambda scalar: scalar.sum(),
        "mean": lambda cube: cube.mean(-1),
        "amax": lambda ties: ties.amax(1),
        "amin": lambda hyper: hyper.amin((1, 2), keepdim=True),
        "max": lambda weight: weight.max(),
        "max with positions": lambda ties: tuple(ties.max(1)),
        "argmin": lambda special, weight: (special.argmin(1, keepdim=True), weight.argmax()),
        "var": lambda x: x.var(1),
        "std": lambda x: x.std(1, correction=0, keepdim=True),
        "cumsum": lambda cube: cube.cumsum(2),
        "cumsum of columns": lambda x: x.cumsum(0),
        "diff": lambda x, column: x.diff(2, append=column),
    },
    "product": {
        "linear": lambda cube, weight, bias: F.linear(cube, weight, bias),
        "linear of a vector": lambda row, weight: F.linear(row, weight),
        "mm": lambda x, matrix: x.mm(matrix),
        "addmm": lambda bias, x, matrix: torch.addmm(bias, x, matrix),
        "bmm": lambda cube, matrices: cube.bmm(matrices),
        "baddbmm": lambda column, cube, matrices: torch.baddbmm(column, cube, matrices),
        "batch by matrix": lambda cube, matrix: cube @ matrix,
        "matrix by batch": lambda x, matrices: x @ matrices,
        "broadcast batches": lambda cube, deep: cube @ deep,
        "vector by batch": lambda row, matrices: row @ matrices,
        "batch by vector": lambda cube, row: cube @ row,
        "einsum": lambda cube, matrices: torch.einsum("bnm, bmk -> kbn", cube, matrices),
        "einsum over two": lambda cube, other_cube: torch.einsum("anm,bnm->ab", cube, other_cube),
        "mv": lambda x, row: x.mv(row),
        "dot": lambda row, shift: row.dot(shift),
    },
    "norm": {
        "layer_norm": lambda cube, row, shift: layer_norm(cube, row, shift),
        "layer_norm alone": lambda x: layer_norm(x, eps=0.5),
        "layer_norm with a bias": lambda x, row: layer_norm(x, None, row),
        "layer_norm over two": lambda matrices, matrix: F.layer_norm(matrices, matrix.shape, matrix),
        "rms_norm": lambda x, row: F.rms_norm(x, row.shape, row, 1e-6),
        "softmax": lambda cube: cube.softmax(-1),
        "softmax of columns": lambda weight: F.softmax(weight, 0),
        "log_softmax": lambda x: x.log_softmax(1),
        "dropout in evaluation": lambda x: F.dropout(x, 0.5, training=False),
        "cross_entropy": lambda x, labels: F.cross_entropy(x, labels),
        "cross_entropy summed": lambda x, labels: F.cross_entropy(x, labels, reduction="sum", ignore_index=1),
        "cross_entropy of images": lambda hyper, cube_labels: F.cross_entropy(hyper, cube_labels, reduction="none"),
        "mse_loss": lambda weight, matrix: F.mse_loss(weight, matrix.t()),
    },
    "attention": {
        "plain": lambda query, key, value: attend(query, key, value),
        "causal": lambda query, key, value: attend(query, key, value, is_causal=True, scale=0.2),
        "masked": lambda query, key, value, key_mask: attend(query, key, value, key_mask),
        "biased": lambda query, key, value, vector: attend(query, key, value, vector.detach()[None]),
        "grouped": lambda query, few_heads: attend(query, few_heads, few_heads, enable_gqa=True),
        "without heads": lambda query, key, value: attend(query[0], key[0], value[0, ..., :5]) * 2,
    },
    "lookup": {
        "embedding": lambda ids, weight: F.embedding(ids, weight),
        "embedding with padding": lambda ids, weight: F.embedding(ids.int(), weight, padding_idx=-4),
        "index": lambda matrix, signed: matrix[signed],
        "index of columns": lambda x, signed: x[:, signed],
        "index by neighbours": lambda hyper, halves, signed: hyper[:, halves[:, None], signed],
        "index apart": lambda cube, halves, signed: cube[halves, :, signed],
        "index by a list": lambda x: x[:, [0, 2, 0]],
        "index_select": lambda weight, labels: weight.index_select(1, labels),
        "gather": lambda x, picks: x.gather(1, picks),
        "flip": lambda cube: cube.flip(0, 2),
    },
}
