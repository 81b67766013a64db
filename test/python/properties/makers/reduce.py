from balls import Ball
from graphs import Op


def _reduction(g, name, function, **options):
    x = g.pick()
    axes = g.axes(x)
    return Op(name, f"$0 over {axes}", [x], lambda x: function(x, axes), **options)


def sum(g):
    return _reduction(g, "sum", Ball.sum, classes=("follow", "f32"), gives_sum=True)


def mean(g):
    return _reduction(g, "mean", Ball.mean, gives_sum=True)


def extremum(x, axes, sign=1, keep=False):
    """The mean of the terms that tie for it, so that they share its gradient."""
    ties = sign * x.centre == (sign * x.centre).amax(axes, keepdim=True)
    shared = x.only(ties).sum(axes, keep) / ties.sum(axes, keepdim=keep)
    return Ball(sign * (sign * x.centre).amax(axes, keepdim=keep), x.epsilon, parents=[(shared, lambda dy: dy)])


def max(g):
    return _reduction(g, "max", extremum)


def min(g):
    return _reduction(g, "min", lambda x, axes: extremum(x, axes, -1))


def cumsum(g):
    x, reverse = g.pick(), g.chance(0.4)
    axis = g.axis(x)
    flipped = [axis] if reverse else []

    def scan(x):
        return x.map(lambda t: t.flip(flipped).cumsum(axis).flip(flipped))

    syntax = f"$0 along {axis}{' reverse' * reverse}"
    return Op("cumsum", syntax, [x], scan, ("follow", "f32"), gives_sum=True, gives_gradient_sums=True)


MAKERS = [sum, mean, max, min, cumsum]
