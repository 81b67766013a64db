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


MAKERS = [linear, matmul]
