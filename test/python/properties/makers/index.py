import torch
import torch.nn.functional as F
from balls import Ball
from graphs import Op

from .glue import repeating


def indexed(g):
    """A tensor and indices for some of its leading dimensions, their text, and the shape that they pick."""
    x, count = g.pick(), g.size()
    indices = [g.argument(g.draw_integers([count], size, -size)) for size in x.shape[: g.choose(1, 1, 2)]]
    text = f"$0[{', '.join(f'${position + 1}' for position in range(len(indices)))}]"
    return [x, *indices], text, [count, *x.shape[len(indices) :]]


def index(g):
    operands, text, _ = indexed(g)
    return Op("index", text, operands, lambda x, *at: x.map(lambda t: t[at]), gives_gradient_sums=True)


def _scatter(g, name, combine, classes=("follow", "promote")):
    operands, text, shape = indexed(g)

    def function(x, *rest):
        *indices, values = rest
        places = torch.arange(x.centre.numel()).reshape(x.shape)[tuple(indices)].flatten()
        return combine(x.reshape(-1), places, values.expand(torch.Size(shape)).reshape(-1)).reshape(x.shape)

    values = g.operand(repeating(g, shape))
    return Op(name, f"{text}, ${len(operands)}", [*operands, values], function, classes)


def index_add(g):
    def combine(x, places, values):
        # The input is the first term of each sum.
        count = x.shape[0]
        terms = x.map(lambda t: F.pad(t, (0, len(places)))) + values.map(lambda t: F.pad(t, (count, 0)))
        return terms.map(lambda t: t.new_zeros(count).index_add(0, torch.cat([torch.arange(count), places]), t))

    return _scatter(g, "index_add", combine)


def index_put(g):
    def combine(x, places, values):
        order = torch.arange(len(places))
        last = torch.full(x.shape, -1).scatter_reduce(0, places, order, "amax")
        return x.only(last < 0) + values.map(lambda t: t[last]).only(last >= 0)

    return _scatter(g, "index_put", combine)


def _extremum(g, name, reduction):
    def combine(x, places, values):
        """The mean of the terms that tie for it, so that they share its gradient."""
        extreme = x.centre.scatter_reduce(0, places, values.centre, reduction)
        own, others = x.centre == extreme, values.centre == extreme[places]
        total = x.only(own) + values.only(others).map(lambda t: t.new_zeros(x.shape).index_add(0, places, t))
        shared = total / own.long().index_add(0, places, others.long())
        return Ball(extreme, x.epsilon, parents=[(shared, lambda dy: dy)])

    return _scatter(g, name, combine, ("follow", "follow"))


def index_max(g):
    return _extremum(g, "index_max", "amax")


def index_min(g):
    return _extremum(g, "index_min", "amin")


MAKERS = [index, index_add, index_put, index_max, index_min]
