import math

from graphs import Op

from .glue import repeating
from .reduce import extremum


def _spread(g, name, finish):
    x, correction = g.pick(), g.choose(0.0, 1.0, 1.0)
    axes = g.axes(x)

    def function(x):
        centred = x - x.mean(axes, keep=True)
        return finish((centred * centred).sum(axes) / (math.prod(x.shape[axis] for axis in axes) - correction))

    return Op(name, f"$0 over {axes} {{correction = {correction}}}", [x], function)


def var(g):
    return _spread(g, "var", lambda variance: variance)


def std(g):
    return _spread(g, "std", lambda variance: variance.sqrt())


def _length(x, axes, order, keep):
    if order == math.inf:
        return extremum(x.abs(), axes, keep=keep)
    if order == 1:
        return x.abs().sum(axes, keep)
    if order == 2:
        return (x * x).sum(axes, keep).sqrt()
    return x.abs().pow(order).sum(axes, keep).pow(1 / order)


def _with_order(g, name, function):
    x, order = g.pick(), g.choose(2.0, 2.0, 1.0, 4.0, math.inf)
    axes, text = g.axes(x), "0x7FF0000000000000 : f64" if order == math.inf else order
    return Op(name, f"$0 over {axes} {{order = {text}}}", [x], lambda x: function(x, axes, order), ("follow", "f32"))


def vector_norm(g):
    return _with_order(g, "vector_norm", lambda x, axes, order: _length(x, axes, order, keep=False))


def _unit(x, axes, order=2):
    return x / _length(x, axes, order, keep=True)


def normalize(g):
    return _with_order(g, "normalize", _unit)


def cosine_similarity(g):
    x = g.pick()
    axis, other = g.axis(x), g.operand(repeating(g, x.shape))

    def function(a, b):
        return (_unit(a, [axis]) * _unit(b.expand(a.shape), [axis])).sum([axis])

    return Op("cosine_similarity", f"$0, $1 along {axis}", [x, other], function, ("follow", "f32"))


MAKERS = [var, std, vector_norm, normalize, cosine_similarity]
