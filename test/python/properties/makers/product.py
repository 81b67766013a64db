import math

import torch
import torch.nn.functional as F
from balls import Ball
from graphs import Op

from .index import indexed


def _near_one(g, shape):
    """Factors whose partial products stay in range in any order."""
    signs = g.draw_uniform(shape).sub(0.2).sign()
    return g.argument(signs * (g.draw(shape) / 2 / math.sqrt(math.prod(shape))).exp())


def _multiply(x, add):
    """`add` sums the terms that the op multiplies. That gives the product's size, its sign and its roundings."""
    logarithms = x.centre.abs().log()
    centre = add(logarithms).exp() * (1 - 2 * (add((x.centre < 0).double()) % 2))
    # The logarithms here have errors of their own, which show under an f64 accumulator.
    relative = add(x.epsilon + 2.0**-51 * (2 + logarithms.abs()))
    radius = centre.abs() * relative / (1 - relative)

    def pull_back(dy):
        terms = dy * result
        return terms.map(lambda t: torch.func.vjp(add, x.centre)[1](t)[0]) / x

    result = Ball(centre, x.epsilon, radius, [(x, lambda dy: pull_back(dy).blur(2 * max(x.epsilon, dy.epsilon)))])
    return result


def prod(g):
    x = _near_one(g, g.pick().shape)
    axes = g.axes(x)
    return Op("prod", f"$0 over {axes}", [x], lambda x: _multiply(x, lambda t: t.sum(axes)), ("f32", "f32"))


def cumprod(g):
    x = _near_one(g, g.pick().shape)
    axis = g.axis(x)
    return Op("cumprod", f"$0 along {axis}", [x], lambda x: _multiply(x, lambda t: t.cumsum(axis)), ("follow", "f32"))


def index_mul(g):
    (model, *indices), text, shape = indexed(g)

    def function(x, *rest):
        *indices, values = rest
        count = x.centre.numel()
        places = torch.cat([torch.arange(count), torch.arange(count).reshape(x.shape)[tuple(indices)].flatten()])
        factors = x.map(lambda t: F.pad(t.flatten(), (0, len(places) - count)))
        factors += values.map(lambda t: F.pad(t.flatten(), (count, 0)))
        return _multiply(factors, lambda t: t.new_zeros(count).index_add(0, places, t).reshape(x.shape))

    operands = [_near_one(g, model.shape), *indices, _near_one(g, shape)]
    return Op("index_mul", f"{text}, ${len(indices) + 1}", operands, function)


MAKERS = [prod, cumprod, index_mul]
