"""Convolutions and pools in many geometries. Each seed gives a random batch of them."""

import functools
import math
import random

import pytest
import torch
import torch.nn.functional as F
from harness import (
    BF16,
    F16,
    F32,
    F64,
    as_list,
    assert_identical,
    autocast,
    both_ways,
    chosen_seeds,
    executor_for,
    gradients,
    leaves,
    normal,
    through_halfulp,
)

SEEDS = chosen_seeds(range(1))


def case(name, *shapes, **options):
    return functools.partial(getattr(F, name), **options), shapes


CONVOLUTIONS = [
    case("conv2d", (2, 3, 13, 12), (5, 3, 7, 7), stride=2, padding=3),
    case("conv2d", (1, 3, 9, 8), (4, 3, 4, 4), (4,), stride=4),
    case("conv2d", (2, 9, 5, 4), (3, 9, 1, 1), stride=(2, 1)),
    case("conv1d", (2, 2, 17), (3, 2, 2), stride=5, padding=4),
    case("conv1d", (4, 19), (6, 2, 5), stride=6, padding=1, dilation=4, groups=2),
    case("conv2d", (2, 3, 6, 7), (6, 1, 3, 3), (6,), stride=2, padding=1, groups=3),
    case("conv_transpose1d", (2, 4, 5), (4, 1, 3), (2,), stride=2, output_padding=2, dilation=3, groups=2),
]
POOLS = [
    case("max_pool2d", (2, 3, 9, 37), kernel_size=3, stride=2, padding=1),
    case("max_pool2d", (2, 8, 9), kernel_size=(6, 7), stride=2, padding=1, ceil_mode=True, return_indices=True),
    case("avg_pool2d", (2, 3, 7, 7), kernel_size=7),
    case("adaptive_avg_pool2d", (2, 4, 17), output_size=(2, 3)),
    case("adaptive_max_pool2d", (2, 2, 3), output_size=(13, 17), return_indices=True),
]


def draw_convolution(draw):
    rank, groups = draw.choice([1, 2, 2, 3]), draw.choice([1, 1, 2, 3])
    filters, channels = (draw.choice([1, 1, 2, 3, 8, 11]) for _ in range(2))
    axes = [[draw.randint(least, least + 5 - rank) for _ in range(rank)] for least in (1, 1, 1, 0)]
    kernel, stride, dilation, padding = axes
    options = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups}
    weight, batch = (groups * filters, channels, *kernel), draw.choice([(), (1,), (2,), (3,)])
    spans = [(taps - 1) * step + 1 for taps, step in zip(kernel, dilation, strict=True)]
    if draw.random() < 0.35:
        sizes = [draw.randint(1, 3) + math.ceil(2 * p / s) for p, s in zip(padding, stride, strict=True)]
        options["output_padding"] = [draw.randrange(max(pair)) for pair in zip(stride, dilation, strict=True)]
        name, into, out = f"conv_transpose{rank}d", groups * filters, groups * channels
    else:
        sizes = [max(span - 2 * p, 1) + draw.randint(0, 12 // rank) for span, p in zip(spans, padding, strict=True)]
        if draw.random() < 0.15:
            options |= {"stride": 1, "padding": "same"}
        name, into, out = f"conv{rank}d", groups * channels, groups * filters
    return case(name, (*batch, into, *sizes), weight, *draw.choice([[], [(out,)]]), **options)


def draw_pool(draw):
    rank, kind = draw.choice([1, 2, 2, 3]), draw.choice(["max", "avg", "adaptive_max", "adaptive_avg"])
    window, stride, dilation = ([draw.randint(1, most) for _ in range(rank)] for most in (8 - rank, 4, 2))
    sizes = [taps * step + draw.randint(0, 20 // rank) for taps, step in zip(window, dilation, strict=True)]
    fixed = {"kernel_size": window, "stride": stride, "ceil_mode": draw.random() < 0.5}
    fixed["padding"] = [draw.randint(0, taps // 2) for taps in window]
    adaptive = {"output_size": [draw.randint(1, 18 // rank) for _ in range(rank)]}
    divisor = {"divisor_override": draw.choice([None, None, 3])} if rank > 1 else {}
    options = {
        "max": fixed | {"dilation": dilation, "return_indices": True},
        "avg": fixed | divisor | {"count_include_pad": draw.random() < 0.5},
        "adaptive_max": adaptive | {"return_indices": True},
        "adaptive_avg": adaptive,
    }[kind]
    return case(f"{kind}_pool{rank}d", (*draw.choice([(), (2,)]), 2, *sizes), **options)


def draw_cases(draw_one, seed, count):
    draw = random.Random(seed)
    return [draw_one(draw) for _ in range(count)]


def evaluate(cases, values, **options):
    """Every case's outputs and gradients: from PyTorch, or with `options` from one compiled graph."""

    def run(inputs):
        return [as_list(function(*given)) for (function, _), given in zip(cases, inputs, strict=True)]

    inputs = [leaves(*(values(shape, seed) for seed, shape in enumerate(shapes))) for _, shapes in cases]
    outputs = (through_halfulp(run, **options) if options else run)(inputs)
    ys = [y for each in outputs for y in each]
    found = iter(gradients(ys, [x for each in inputs for x in each], [integers(F64)(y.shape, 7) for y in ys]))
    return [[*each, *(next(found) for _ in given)] for each, given in zip(outputs, inputs, strict=True)]


def check(cases, compare, actual, expected):
    for (function, shapes), first, second in zip(cases, actual, expected, strict=True):
        try:
            compare(first, second)
        except AssertionError as error:
            pytest.fail(f"{function} on {shapes}: {error}")


def integers(dtype):
    return lambda shape, seed: (normal(*shape, seed=seed) * 3).round().to(dtype)


def with_edges(dtype, share):
    """Random numbers, of which about `share` are infinite, NaN or zero."""

    def values(shape, seed):
        generator = torch.Generator().manual_seed(seed)
        edges = torch.tensor([math.inf, -math.inf, -math.inf, math.nan, 0.0, -0.0])
        chosen = edges[torch.randint(len(edges), shape, generator=generator)]
        return torch.where(torch.rand(shape, generator=generator) < share, chosen, normal(*shape, seed=seed)).to(dtype)

    return values


@pytest.mark.parametrize("seed", SEEDS)
def test_convolutions_of_small_integers_are_correctly_rounded(seed):
    cases = draw_cases(draw_convolution, seed, 24) + CONVOLUTIONS

    def assert_rounded(actual, exact):
        assert_identical(actual, [each.to(BF16) + 0.0 for each in exact])

    check(cases, assert_rounded, evaluate(cases, integers(BF16), executor="reference"), evaluate(cases, integers(F64)))


@pytest.mark.parametrize("seed", SEEDS)
def test_pools_agree_with_pytorch_in_ties_and_nans(seed):
    cases = draw_cases(draw_pool, seed, 32) + POOLS

    def values(shape, seed):
        return with_edges(F64, 0.1)(shape, seed).round()

    def assert_close(actual, expected):
        torch.testing.assert_close(actual, expected, rtol=1e-13, atol=1e-13, equal_nan=True)

    check(cases, assert_close, evaluate(cases, values, executor="reference"), evaluate(cases, values))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("target", "dtype"), [("cpu", F32), ("sm_90a", BF16)], ids=str)
@pytest.mark.parametrize("kind", ["convolutions", "pools"])
def test_compiled_code_has_the_bits_of_the_reference(kind, target, dtype, seed):
    """An infinity shows whether a zero beside it is a term."""
    chosen, draw_one = (CONVOLUTIONS, draw_convolution) if kind == "convolutions" else (POOLS, draw_pool)
    cases = draw_cases(draw_one, seed, 6) if seed else chosen
    values = with_edges(dtype, 0.01)
    compiled = evaluate(cases, values, target=target, executor=executor_for(target), dynamic=seed % 2 == 1)
    check(cases, assert_identical, compiled, evaluate(cases, values, target=target, executor="reference"))


def test_padding_modes_agree_with_pytorch():
    cases = [
        case("pad", shape, pad=amounts, mode=mode)
        for mode in ("reflect", "replicate", "circular")
        for shape, amounts in [((2, 5), (2, 3)), ((2, 2, 4, 6), (-1, 2, 3, 0)), ((1, 3, 3, 3), (1, 2) * 3)]
    ]
    check(cases, assert_identical, evaluate(cases, integers(F32), executor="reference"), evaluate(cases, integers(F32)))


def test_gradients_can_be_asked_for_by_name():
    def by_name(x, weight, dy):
        options = {"stride": 2, "padding": 1, "groups": 2}
        return [
            torch.nn.grad.conv2d_input(x.shape, weight, dy, **options),
            torch.nn.grad.conv2d_weight(x, weight.shape, dy, **options),
            *torch.ops.aten.convolution_backward(dy, x, weight, [6], [2], [1], [1], False, [0], 2, [True] * 3),
        ]

    inputs = [integers(F32)(shape, 0) for shape in [(2, 4, 5, 6), (6, 2, 3, 3), (2, 6, 3, 3)]]
    actual = through_halfulp(by_name, executor="reference")(*inputs)
    assert_identical(actual, [each + 0.0 for each in by_name(*inputs)])


@pytest.mark.parametrize("dtype", [F32, F16], ids=str)
def test_autocast_gives_pytorchs_types(dtype):
    def types(x, weight):
        with autocast():
            return [
                torch.convolution(x, weight, None, [1] * 3, [0] * 3, [1] * 3, False, [0] * 3, 1),
                F.conv_transpose3d(x, weight),
                F.max_pool3d(x, 2),
                F.max_pool3d(x, 2, return_indices=True)[0],
                F.adaptive_max_pool3d(x, 1),
                F.adaptive_avg_pool3d(x, 2),
                F.pad(x, (1,) * 6, "reflect"),
                F.pad(x, (1,) * 6, "replicate"),
            ]

    inputs = normal(1, 2, 3, 3, 3, dtype=dtype), normal(2, 2, 1, 1, 1, dtype=dtype)
    actual = both_ways(through_halfulp(types, executor="reference"), *inputs)
    assert [each.dtype for each in actual] == [each.dtype for each in both_ways(types, *inputs)]


@pytest.mark.parametrize(("wanted", "saved"), [(0, [(4, 3, 2, 2)]), (1, [(2, 3, 5, 5)]), (2, [])])
def test_only_what_a_wanted_gradient_reads_is_saved(wanted, saved):
    inputs = [normal(2, 3, 5, 5), normal(4, 3, 2, 2), normal(4)]
    inputs[wanted].requires_grad_()
    shapes = []
    with torch.autograd.graph.saved_tensors_hooks(lambda each: shapes.append(each.shape), lambda _: None):
        through_halfulp(F.conv2d, executor="reference")(*inputs)
    assert shapes == saved
