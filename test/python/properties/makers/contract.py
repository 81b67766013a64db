import torch
from graphs import Op

from .glue import repeating


def _product(g, name, operands, shape, function):
    bias = [g.operand(repeating(g, shape))] if g.chance(0.6) else []
    return Op(
        name,
        "$0, $1" + ", $2" * len(bias),
        operands + bias,
        lambda a, b, *bias: sum(bias, function(a, b)),
        ("low", "low"),
        gives_sum=True,
        gives_gradient_sums=True,
    )


def linear(g):
    x, features = g.pick(), g.size(70)
    weight = g.operand([features, x.shape[-1]])
    return _product(g, "linear", [x, weight], [*x.shape[:-1], features], lambda x, weight: x @ weight.transposed)


def matmul(g):
    x, size = g.pick(2, 3, 4), g.size(70)
    *batch, rows, columns = x.shape
    if g.chance(0.5):
        operands, shape = [x, g.operand([*repeating(g, batch), columns, size])], [*batch, rows, size]
    else:
        operands, shape = [g.operand([*repeating(g, batch), size, rows]), x], [*batch, size, columns]
    return _product(g, "matmul", operands, shape, lambda a, b: a @ b)


def grouped_linear(g):
    x, features, count = g.pick(2), g.size(33), g.size(6)
    rows, columns = x.shape
    ends = torch.cat([g.draw_integers([count - 1], rows + 1).sort().values, torch.tensor([rows])])
    sizes = ends.diff(prepend=torch.tensor([0]))
    bias = [g.operand([count, features])] if g.chance(0.6) else []

    def multiply(x, weight):
        return torch.cat([part @ matrix.T for part, matrix in zip(x.split(sizes.tolist()), weight, strict=True)])

    def function(x, weight, sizes, *bias):
        by_row = [each.map(lambda table: table.repeat_interleave(sizes, 0)) for each in bias]
        return sum(by_row, x.product(weight, multiply))

    operands = [x, g.operand([count, features, columns]), g.argument(sizes), *bias]
    syntax = "$0, $1 groups $2" + ", $3" * len(bias)
    return Op("grouped_linear", syntax, operands, function, ("low", "low"), gives_sum=True, gives_gradient_sums=True)


# A grouped linear is apart, since its group sizes fix its rows.
MAKERS = [linear, matmul]
