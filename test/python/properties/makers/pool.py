import math

import torch
import torch.nn.functional as F
from graphs import Op


def _input(g):
    """A tensor, and how many of its last dimensions are pooled."""
    x = g.pick(2, 3, 4, 4, 4)
    return x, g.random.randint(1, len(x.shape) - 1)


def _as_volumes(pool, rank):
    """`pool` takes `[batch, depth, height, width]`, and the result any tensor."""

    def pooled(t):
        y = pool(t.reshape(-1, *[1] * (3 - rank), *t.shape[-rank:]))
        return y.reshape(*t.shape[:-rank], *y.shape[-rank:])

    return pooled


def _windows(g, x, rank):
    """The syntax, and PyTorch's arguments."""
    window = [g.choose(*(each for each in (1, 2, 3, 3, 5, 20) if each <= size)) for size in x.shape[-rank:]]
    strides, padding = [g.choose(1, 1, 2, 3) for _ in window], [g.random.randint(0, each // 2) for each in window]
    arguments = [[fill] * (3 - rank) + each for fill, each in ((1, window), (1, strides), (0, padding))]
    return f"$0 window {window} strides {strides} padding {padding}", arguments


def _maximum(name, syntax, x, rank, find_winners):
    find = _as_volumes(find_winners, rank)

    def function(x):
        winners = find(x.centre)
        return x.map(lambda t: t.flatten(-rank).gather(-1, winners.flatten(-rank)).reshape(winners.shape))

    shape = find(x.data.double()).shape
    return Op(name, syntax, [x], function, statistics=[shape], statistics_type=torch.int64, gives_gradient_sums=True)


def max_pool(g):
    x, rank = _input(g)
    (syntax, arguments), ceil_mode = _windows(g, x, rank), g.chance(0.3)
    pairs = zip(arguments[0][-rank:], x.shape[-rank:], strict=True)
    dilations = [g.choose(1, 1, 2) if 2 * window <= size else 1 for window, size in pairs]

    def winners(t):
        return F.max_pool3d(t, *arguments, [1] * (3 - rank) + dilations, ceil_mode, return_indices=True)[1]

    return _maximum("max_pool", f"{syntax} dilations {dilations}{' ceil_mode' * ceil_mode}", x, rank, winners)


def average_pool(g):
    x, rank = _input(g)
    (syntax, arguments), ceil_mode, counts_padding = _windows(g, x, rank), g.chance(0.3), g.chance(0.5)
    divisor = g.choose(None, None, 4)
    add = _as_volumes(lambda t: F.avg_pool3d(t, *arguments, ceil_mode, divisor_override=1), rank)
    average = _as_volumes(lambda t: F.avg_pool3d(t, *arguments, ceil_mode, counts_padding, divisor), rank)

    def function(x):
        ones = torch.ones_like(x.centre)
        return x.map(add) / (add(ones) / average(ones)).round()

    syntax += " ceil_mode" * ceil_mode + " count_padding" * counts_padding + f" divisor {divisor}" * bool(divisor)
    return Op("average_pool", syntax, [x], function, gives_sum=True, gives_gradient_sums=True)


def adaptive_max_pool(g):
    x, rank = _input(g)
    sizes = [g.size(8) for _ in range(rank)]

    def winners(t):
        return F.adaptive_max_pool3d(t, [1] * (3 - rank) + sizes, return_indices=True)[1]

    return _maximum("adaptive_max_pool", f"$0 to {sizes}", x, rank, winners)


def adaptive_average_pool(g):
    x, rank = _input(g)
    sizes = [g.size(8) for _ in range(rank)]

    def add(t):
        for axis, size in enumerate(sizes, -rank):
            length = t.shape[axis]
            spans = [(at * length // size, math.ceil((at + 1) * length / size)) for at in range(size)]
            t = torch.stack([t.narrow(axis, start, end - start).sum(axis) for start, end in spans], axis)
        return t

    def function(x):
        return x.map(add) / add(torch.ones_like(x.centre))

    return Op("adaptive_average_pool", f"$0 to {sizes}", [x], function, gives_sum=True, gives_gradient_sums=True)


MAKERS = [max_pool, average_pool, adaptive_max_pool, adaptive_average_pool]
