"""N12: random tensors have their distributions, repeat under torch.manual_seed, and are the same on every target."""

import math

import pytest
import torch
import torch.nn.functional as F
from harness import BF16, F16, F64, assert_identical, both_ways, executor_for, never_recompiling, through_halfulp

COUNT = 20_000


def phi(x):
    return torch.special.ndtr(x)


def stairs(low, high):
    return lambda x: ((x.floor() - low + 1) / (high - low)).clamp(0, 1)


def coin(p):
    return lambda x: (x >= 0) * (1 - p) + (x >= 1) * p


# How to draw each from a tensor of 0.25s, and its distribution function.
DISTRIBUTIONS = {
    "rand": (lambda x: torch.rand(x.shape, dtype=x.dtype), lambda x: x),
    "rand_like": (lambda x: torch.rand_like(x, dtype=F64), lambda x: x),
    "uniform_": (lambda x: x.clone().uniform_(-2, 3), lambda x: (x + 2) / 5),
    "randn": (lambda x: torch.randn(x.shape), phi),
    "randn_like": (torch.randn_like, phi),
    "normal_": (lambda x: x.clone().normal_(1, 3), lambda x: phi((x - 1) / 3)),
    "normal": (lambda x: torch.normal(x, 2 * x), lambda x: phi((x - 0.25) / 0.5)),
    "log_normal_": (lambda x: x.clone().log_normal_(0.5, 0.25), lambda x: phi((x.log() - 0.5) / 0.25)),
    "exponential_": (lambda x: x.clone().exponential_(2), lambda x: 1 - (-2 * x).exp()),
    "cauchy_": (lambda x: x.clone().cauchy_(1, 2), lambda x: 0.5 + ((x - 1) / 2).atan() / math.pi),
    "geometric_": (lambda x: x.clone().geometric_(0.3), lambda x: 1 - 0.7 ** x.floor().clamp(min=0)),
    "bernoulli": (torch.bernoulli, coin(0.25)),
    "bernoulli_": (lambda x: torch.empty_like(x, dtype=torch.bool).bernoulli_(0.9), coin(0.9)),
    "randint": (lambda x: torch.randint(-3, 4, x.shape), stairs(-3, 4)),
    "randint of many": (lambda x: torch.randint(3 * 2**40, x.shape), stairs(0, 3 * 2**40)),
    "randint_like": (lambda x: torch.randint_like(x, 5), stairs(0, 5)),
    "random_": (lambda x: torch.ops.aten.random_(torch.empty_like(x, dtype=torch.int8)), stairs(0, 128)),
    "randperm": (lambda x: torch.randperm(len(x)), stairs(0, COUNT)),
    "rrelu": (lambda x: F.rrelu(-x, 0.2, 0.6, training=True), lambda x: (x + 0.15) / 0.1),
}


def draw_all(x):
    return [draw(x) for draw, _ in DISTRIBUTIONS.values()]


def drawn(run, x, seed=0):
    torch.manual_seed(seed)
    return run(x)


def distance(sample, distribution):
    """Kolmogorov's, taken at each value that was drawn and just before it."""
    values, counts = sample.double().unique(return_counts=True)
    seen = counts.cumsum(0) / len(sample)
    before = distribution(values.nextafter(values - 1).where(values != 0, -1e-300))
    return max((seen - distribution(values)).abs().max(), (seen - counts / len(sample) - before).abs().max())


def test_draws_have_their_distributions_are_independent_and_repeat():
    x = torch.full((COUNT,), 0.25)
    run = through_halfulp(draw_all, dynamic=True)
    samples = drawn(run, x)
    assert [each.dtype for each in samples] == [each.dtype for each in draw_all(x)]
    found = {name: distance(y, each[1]) for (name, each), y in zip(DISTRIBUTIONS.items(), samples, strict=True)}
    # A true sample passes this bound once in a million times.
    assert {name: each for name, each in found.items() if not each < 2.7 / math.sqrt(COUNT)} == {}

    # Ops, neighbouring elements and calls are unrelated.
    series = [*samples, *(each.roll(1) for each in samples), *run(x)]
    correlations = torch.stack(
        [each.double().atan() if each.is_floating_point() else each.double() for each in series]
    ).corrcoef()
    assert correlations.fill_diagonal_(0).abs().max() < 5.5 / math.sqrt(COUNT)

    torch.set_num_threads(3)
    assert_identical(drawn(run, x), samples)
    assert not any(torch.equal(*pair) for pair in zip(drawn(run, x, seed=1), samples, strict=True))
    with never_recompiling():
        assert_identical(drawn(run, x[:37].clone())[:5], [each[:37] for each in samples[:5]])


@pytest.mark.parametrize(("target", "dtype"), [("cpu", F64), ("sm_80", BF16)], ids=str)
def test_compiled_code_draws_what_the_reference_does(target, dtype):
    x = torch.full((44,), 0.25, dtype=dtype)
    runs = (through_halfulp(draw_all, target=target, executor=each) for each in (executor_for(target), "reference"))
    assert_identical(*(drawn(run, x) for run in runs))


def test_narrow_draws_stay_inside_their_ranges():
    def draw(x):
        return torch.rand_like(x), x.to(F16).uniform_(1, 2), x.to(F16).exponential_()

    unit, uniform, exponential = drawn(through_halfulp(draw, executor="reference"), torch.zeros(COUNT, dtype=BF16))
    assert (unit.max(), uniform.min(), uniform.max()) == (1 - 2**-8, 1, 2 - 2**-10)
    assert exponential.min() > 0


def test_dropouts_scale_forward_and_backward_by_one_mask():
    def drop(signal, image, volume, x, native, path):
        kept = torch.empty(len(path), 1).bernoulli_(0.5).div_(0.5)
        return (
            *(F.dropout1d(signal, 0.5), F.dropout2d(image, 0.5), F.dropout3d(volume, 0.5)),
            *(F.dropout(x, 0.5), torch.native_dropout(native, 0.5, True)[0], path * kept),
        )

    shapes = [(20, 20, 3), (20, 20, 2, 3), (20, 20, 2, 2, 2), (400, 1), (400, 1), (400, 5)]
    torch.manual_seed(0)
    found = both_ways(through_halfulp(drop), *(torch.ones(shape, dtype=BF16) for shape in shapes), seeds=[1] * 6)
    for y, dx in zip(found[:6], found[6:], strict=True):
        assert torch.equal(y, dx)
        channels = y.reshape(400, -1)
        assert torch.equal(channels, channels[:, :1].expand_as(channels))
        assert channels.unique().tolist() == [0, 2]
        assert 150 < channels[:, 0].count_nonzero() < 250


def test_alpha_dropout_gives_pytorchs_values():
    def drop(x):
        return F.alpha_dropout(x, 0.3, training=True), F.feature_alpha_dropout(x, 0.3, training=True)

    x = torch.full((50, 40, 2), 0.75)
    elements, channels = drawn(through_halfulp(drop, executor="reference"), x)
    for y, wanted in zip((elements, channels), drop(x), strict=True):
        torch.testing.assert_close(y.unique(), wanted.unique())
        assert 0.25 < (y < 0).float().mean() < 0.35
    assert torch.equal(*channels.unbind(2))
    assert not torch.equal(*elements.unbind(2))


def test_picks_follow_their_probabilities():
    def pick(p):
        pairs = p.multinomial(2)
        return F.gumbel_softmax(p.log(), hard=True).argmax(1), p[0].multinomial(COUNT, replacement=True), *pairs.T

    p = torch.tensor([0.1, 0, 0.2, 0.7])
    run = through_halfulp(pick)
    *firsts, seconds = drawn(run, p.repeat(COUNT, 1))
    for picks in firsts:
        torch.testing.assert_close(picks.bincount() / COUNT, p, rtol=0.1, atol=0)
    assert (seconds != firsts[-1]).all()
    for weights in ([0.0, 0, 0, 0], [1, -0.1, 1, 1], [1, math.nan, 1, 1], [1, math.inf, 1, 1]):
        with pytest.raises((IndexError, RuntimeError), match="multinomial, whose weights must be finite"):
            run(torch.tensor(weights).repeat(COUNT, 1))


def test_backward_draws_again_and_saves_no_noise():
    saved = []
    x = torch.ones(1000, requires_grad=True)
    with torch.autograd.graph.saved_tensors_hooks(lambda each: saved.append(each.numel()) or each, lambda each: each):
        y = through_halfulp(lambda x: torch.randn(x.shape).mul_(x))(x)
    assert saved == [1]
    assert torch.equal(torch.autograd.grad(y.sum(), x)[0], y)
