"""The ops between those that sum: casts, views and arithmetic. Some sum in their gradients."""

import math

import torch
from balls import Ball
from graphs import Op


def cast(g):
    return g.cast(g.pick(), g.choose(*g.types))


def transpose(g):
    x = g.pick(2, 3, 4)
    order = g.random.sample(range(len(x.shape)), len(x.shape))
    return Op("transpose", f"$0 {order}", [x], lambda x: x.map(lambda t: t.permute(order)), converts=True)


def reshape(g):
    x = g.pick()
    axis = g.axis(x)
    factor = g.choose(*(each for each in range(1, 9) if x.shape[axis] % each == 0))
    splits = len(x.shape) < 4 and g.chance(0.6)

    def move(t):
        return t.unflatten(axis, (factor, -1)) if splits else t.flatten(max(axis - 1, 0), axis)

    return Op("reshape", "$0 $sizes", [x], lambda x: x.map(move), converts=True)


def relu(g):
    return Op("relu", "$0", [g.pick()], lambda x: x.only(x.centre > 0))


def tanh(g):
    return Op(
        "tanh", "$0", [g.pick()], lambda x: x.apply(torch.tanh, None), backward=lambda dy, y, x: [dy * (1 - y * y)]
    )


def broadcast(g):
    x = g.pick()
    small = g.operand(repeating(g, x.shape))
    sizes = [
        size if own == 1 else -1 for size, own in zip(x.shape[::-1], [*small.shape[::-1], 1, 1, 1, 1], strict=False)
    ]
    return Op("broadcast", "$0 $sizes", [small], lambda x: x.map(lambda t: t.expand(sizes[::-1])), converts=True)


def repeating(g, shape):
    """A shape that broadcasts to `shape`."""
    return [g.choose(1, size, size) for size in shape[g.choose(0, g.random.randint(0, len(shape))) :]]


def _pair(g):
    x = g.pick()
    return g.random.sample([x, g.operand(repeating(g, x.shape))], 2)


def add(g):
    return Op("add", "$0, $1", _pair(g), Ball.__add__)


def sub(g):
    return Op("sub", "$0, $1", _pair(g), Ball.__sub__)


def mul(g):
    return Op("mul", "$0, $1", _pair(g), Ball.__mul__)


def div(g):
    x = g.pick()
    shape = repeating(g, x.shape)
    divisor = g.draw_integers(shape, 3, -2).double().exp2() * (1 if g.exact else 1 + g.draw_uniform(shape))
    return Op("div", "$0, $1", [x, g.argument(divisor)], Ball.__truediv__)


def pow(g):
    shape = g.pick().shape
    base, exponent = g.argument(0.5 + g.draw_uniform(shape)), g.argument(g.draw_uniform(repeating(g, shape)))

    def backward(dy, y, a, b):
        slopes = [b * (a.log() * (b - 1)).exp(), y * a.log()]
        return [
            each.expand(y.shape).gradients(dy * slope, [each])[0] for each, slope in zip((a, b), slopes, strict=True)
        ]

    return Op("pow", "$0, $1", [base, exponent], lambda a, b: (a.log() * b).exp(), ("follow", "f32"), backward=backward)


def _extreme(g, name, sign):
    def function(a, b):
        share = (sign * (a.centre - b.centre)).sign() / 2 + 0.5
        return a * share + b * (1 - share)

    return Op(name, "$0, $1", _pair(g), function)


def maximum(g):
    return _extreme(g, "maximum", 1)


def minimum(g):
    return _extreme(g, "minimum", -1)


def select(g):
    a, b = _pair(g)
    shape = max(a.shape, b.shape, key=lambda shape: (math.prod(shape), len(shape)))
    mask = g.argument(g.draw_uniform(shape) < 0.5)
    return Op("select", "$0, $1, $2", [mask, a, b], lambda mask, a, b: a.only(mask) + b.only(~mask))


def prelu(g):
    return Op(
        "prelu", "$0, $1", _pair(g), lambda a, b: a.only(a.centre > 0) + (a * b).only(a.centre <= 0), ("low", "low")
    )


BROADCASTING = [broadcast, add, sub, mul, div, maximum, minimum, select, prelu]
MAKERS = [cast, cast, cast, transpose, reshape, relu, tanh, add, mul]
