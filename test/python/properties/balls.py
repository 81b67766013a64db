"""Tensors in f64 that carry a bound on the error of computing them in a working type.

Each operation adds the textbook bound for its roundings, which holds in any order of summation, to what
its operands' errors can cause. It adds nothing where every partial sum is representable. Gradients are
made of the same operations, so they come with bounds too.
"""

import itertools
import math

import torch
from harness import F64

# A whole ulp of f32, since a matrix unit truncates. Two of f64, since the centres are rounded too.
SINGLE, DOUBLE = 2.0**-23, 2.0**-51
# What an operation may lose to underflow.
TINY = 2.0**-149


def round_to(x, dtype):
    """Rounds once (N1), where PyTorch would go through f32."""
    if dtype == F64:
        return x
    limits = torch.finfo(dtype)
    spacing = torch.exp2(x.frexp().exponent.double() - 1).clamp(min=limits.tiny) * limits.eps
    return ((x / spacing).round() * spacing).to(dtype).double()


def _grain(x):
    """The largest power of two that divides every element."""
    fraction, exponent = x[x.isfinite() & (x != 0)].frexp()
    bits = (fraction * 2.0**53).long()
    return ((bits & -bits) * torch.exp2(exponent.double() - 53)).min().item() if len(bits) else math.inf


def _transpose(function, like):
    def transposed(gradient):
        x = torch.zeros_like(like, requires_grad=True)
        return torch.autograd.grad(function(x), x, gradient)[0]

    return transposed


class Ball:
    """Every element lies within `radius` of `centre`, if each operation errs by at most `epsilon` of its result."""

    _births = itertools.count()

    def __init__(self, centre, epsilon, radius=None, parents=()):
        self.centre, self.epsilon = centre, epsilon
        self.radius = torch.zeros_like(centre) if radius is None else radius
        self.parents, self.birth = parents, next(Ball._births)

    @property
    def shape(self):
        return self.centre.shape

    @property
    def size(self):
        return self.centre.abs() + self.radius

    def constant(self, value):
        """A number or a tensor that enters in the working type."""
        if isinstance(value, Ball):
            return value
        centre = torch.as_tensor(value, dtype=F64)
        return Ball(centre, self.epsilon, (centre.float() != centre) * centre.abs() * self.epsilon)

    def map(self, function):
        """`function` is linear, and only moves, drops and adds elements."""
        terms = function(torch.ones_like(self.centre))
        radius = function(self.radius)
        if (terms > 1).any():
            radius = _add_roundings(radius, function(self.size), terms - 1, _grain(self.centre), self.epsilon)
        parents = [(self, lambda dy: dy.map(_transpose(function, self.centre)))]
        return Ball(function(self.centre), self.epsilon, radius, parents)

    def product(self, other, function):
        """`function` is a sum of products, each of an element of both operands."""
        epsilon = max(self.epsilon, other.epsilon)
        terms = function(torch.ones_like(self.centre), torch.ones_like(other.centre))
        radius = function(self.radius, other.size) + function(self.size, other.radius)
        grain = _grain(self.centre) * _grain(other.centre)
        radius = _add_roundings(radius, function(self.size, other.size), terms, grain, epsilon)
        parents = [
            (self, lambda dy: dy.product(other, lambda g, b: _transpose(lambda a: function(a, b), self.centre)(g))),
            (other, lambda dy: dy.product(self, lambda g, a: _transpose(lambda b: function(a, b), other.centre)(g))),
        ]
        return Ball(function(self.centre, other.centre), epsilon, radius, parents)

    def apply(self, function, slope, least=-math.inf):
        """A monotonic elementary function, within 2 ulp (N11), of arguments from `least` up."""
        centre = function(self.centre)
        low, high = function((self.centre - self.radius).clamp(min=least)), function(self.centre + self.radius)
        spread = torch.maximum((low - centre).abs(), (high - centre).abs())
        radius = spread + 2 * self.epsilon * (centre.abs() + spread) + TINY
        result = Ball(centre, self.epsilon, radius, [(self, lambda dy: dy * slope(self, result))])
        return result

    def blur(self, relative, absolute=0.0):
        """After a rounding of at most this size."""
        return Ball(self.centre, self.epsilon, self.radius + relative * self.size + absolute, [(self, lambda dy: dy)])

    def expand(self, shape):
        return self if self.shape == shape else self.map(lambda x: x.expand(shape))

    def __neg__(self):
        return Ball(-self.centre, self.epsilon, self.radius, [(self, lambda dy: -dy)])

    def __add__(self, other):
        a, b = self._broadcast(other)
        centre, radius, epsilon = a.centre + b.centre, a.radius + b.radius, max(a.epsilon, b.epsilon)
        grain = min(_grain(a.centre), _grain(b.centre))
        radius = _add_roundings(radius, centre.abs() + radius, 1, grain, epsilon)
        return Ball(centre, epsilon, radius, [(a, lambda dy: dy), (b, lambda dy: dy)])

    def __truediv__(self, other):
        a, b = self._broadcast(other)
        centre, epsilon = a.centre / b.centre, max(a.epsilon, b.epsilon)
        radius = (a.radius + centre.abs() * b.radius) / (b.centre.abs() - b.radius).clamp(min=0)
        radius += ((radius > 0) | (centre.float() != centre)) * (epsilon * (centre.abs() + radius) + TINY)
        result = Ball(centre, epsilon, radius, [(a, lambda dy: dy / b), (b, lambda dy: -(dy * result / b))])
        return result

    def __mul__(self, other):
        return self.product(self.constant(other), torch.mul)

    def __matmul__(self, other):
        return self.product(other, torch.matmul)

    def __sub__(self, other):
        return self + -self.constant(other)

    def __rsub__(self, other):
        return -self + other

    def __rtruediv__(self, other):
        return self.constant(other) / self

    __radd__, __rmul__ = __add__, __mul__

    def _broadcast(self, other):
        other = self.constant(other)
        shape = torch.broadcast_shapes(self.shape, other.shape)
        return self.expand(shape), other.expand(shape)

    @property
    def transposed(self):
        return self.map(lambda x: x.mT)

    def reshape(self, *shape):
        return self.map(lambda x: x.reshape(*shape))

    def only(self, mask):
        """Zero elsewhere."""
        return self.map(lambda x: torch.where(mask, x, 0))

    def sum(self, axes, keep=False):
        return self.map(lambda x: x.sum(axes, keepdim=keep))

    def total(self):
        return self.map(torch.sum)

    def mean(self, axes, keep=False):
        return self.sum(axes, keep) / math.prod(self.shape[axis] for axis in axes)

    def abs(self):
        return self.only(self.centre > 0) - self.only(self.centre < 0)

    def exp(self):
        return self.apply(torch.exp, lambda x, y: y)

    def log(self):
        return self.apply(torch.log, lambda x, y: 1 / x, least=0)

    def sqrt(self):
        return self.apply(torch.sqrt, lambda x, y: 0.5 / y, least=0)

    def pow(self, exponent):
        return self.apply(lambda x: x**exponent, lambda x, y: exponent * x.pow(exponent - 1), least=0)

    def gradients(self, seed, inputs):
        """The gradient of each of `inputs`, or None."""
        found, waiting = {}, {self: seed}
        while waiting:
            ball = max(waiting, key=lambda each: each.birth)
            found[ball] = waiting.pop(ball)
            for parent, pull_back in ball.parents:
                part = pull_back(found[ball])
                waiting[parent] = waiting[parent] + part if parent in waiting else part
        return [found.get(each) for each in inputs]


def _add_roundings(radius, size, roundings, grain, epsilon):
    """Higham's bound for a sum whose terms are multiples of `grain`, and whose magnitudes add up to `size`."""
    roundings = torch.as_tensor(roundings, dtype=F64).clamp(min=0)
    error = roundings * (epsilon * size + TINY) / (1 - roundings * epsilon)
    is_exact = (radius == 0) & ((size == 0) | ((size * epsilon < grain) & (grain >= TINY)))
    return torch.where(is_exact, 0, radius + error)
