"""N10 and N11 at sizes that cross the edges of segments, blocks and tiles."""

import pytest
import torch
import torch.nn.functional as F
from harness import (
    BF16,
    F32,
    F64,
    assert_identical,
    both_ways,
    executor_for,
    never_recompiling,
    normal,
    relative_error,
    scattered,
    shifted,
    through_halfulp,
)


def reductions(x, scale, shift):
    return (x * scale).sum(1), x.mean(0), x.sum(), x.amax(1), x.cumsum(1), (x + shift).cumsum(0)


def norms(x, scale, shift):
    return F.layer_norm(x, x.shape[1:], scale, shift), F.gelu(x * scale).softmax(1)


def products(x, weight, bias):
    return F.linear(x, weight, bias), x @ weight.t()


def attention(query, key, value):
    return F.scaled_dot_product_attention(query, key, value, is_causal=True), F.scaled_dot_product_attention(
        query, key, value
    )


def classifier(ids, table, labels):
    logits = F.embedding(ids, table)
    return F.cross_entropy(logits, labels, reduction="none"), F.cross_entropy(logits, labels)


def integers(count, bound):
    return torch.randint(bound, (count,), generator=torch.Generator().manual_seed(bound))


def random(dtype, *shapes):
    return [normal(*shape, dtype=dtype, seed=seed) for seed, shape in enumerate(shapes)]


PROGRAMS = {
    "long rows": (reductions, lambda dtype: random(dtype, (3, 20011), (20011,), (20011,))),
    "long columns": (reductions, lambda dtype: random(dtype, (9001, 21), (21,), (21,))),
    "norms": (norms, lambda dtype: random(dtype, (37, 4133), (4133,), (4133,))),
    "deep products": (products, lambda dtype: random(dtype, (29, 4500), (71, 4500), (71,))),
    "tall products": (products, lambda dtype: random(dtype, (4500, 35), (19, 35), (19,))),
    "wide products": (products, lambda dtype: random(dtype, (13, 35), (4500, 35), (4500,))),
    "attention": (attention, lambda dtype: random(dtype, (2, 2, 139, 24), (2, 2, 150, 24), (2, 2, 150, 20))),
    "classifier": (classifier, lambda dtype: [integers(150, 7), normal(7, 5003, dtype=dtype), integers(150, 5003)]),
}


@pytest.mark.parametrize("dtype", [F32, BF16], ids=str)
@pytest.mark.parametrize("name", PROGRAMS)
def test_native_code_has_the_references_bits_on_any_threads_and_in_any_layout(name, dtype):
    function, make = PROGRAMS[name]
    inputs = make(dtype)
    expected = both_ways(through_halfulp(function, executor="reference"), *inputs)
    run = through_halfulp(function, dynamic=False)
    for threads in (1, 2, 5):
        torch.set_num_threads(threads)
        assert_identical(both_ways(run, *inputs), expected)
    for layout in (shifted, scattered):
        assert_identical(both_ways(run, *map(layout, inputs)), expected)

    exact = both_ways(function, *(each.double() if each.is_floating_point() else each for each in inputs))
    for actual, wanted in zip(expected, exact, strict=True):
        assert wanted is None or relative_error([actual], [wanted.to(F64)]) < (2e-5 if dtype == F32 else 2e-2)


@pytest.mark.parametrize("name", PROGRAMS)
def test_bits_do_not_depend_on_how_code_is_generated(name):
    function, make = PROGRAMS[name]
    inputs = make(F32)
    expected = both_ways(through_halfulp(function, executor="reference"), *inputs)
    for options in ({"fuse": False, "vector_bits": 256}, {"vector_bits": 0}, {"vector_bits": 128}, {"dynamic": True}):
        assert_identical(both_ways(through_halfulp(function, **options), *inputs), expected)


@pytest.mark.parametrize(("target", "dtype", "dynamic"), [("sm_80", F32, False), ("sm_90a", BF16, True)], ids=str)
@pytest.mark.parametrize("name", PROGRAMS)
def test_gpu_code_has_the_references_bits_in_any_layout(name, target, dtype, dynamic):
    function, make = PROGRAMS[name]
    inputs = make(dtype)
    expected = both_ways(through_halfulp(function, target=target, executor="reference"), *inputs)
    run = through_halfulp(function, dynamic, target=target, executor="simulator")
    for layout in (torch.clone, shifted, scattered):
        assert_identical(both_ways(run, *map(layout, inputs)), expected)


@pytest.mark.parametrize("target", ["cpu", "sm_89"])
def test_a_row_has_the_same_bits_in_any_batch(target):
    def row_by_row(x, weight, scale):
        hidden = F.layer_norm(F.linear(x, weight), scale.shape, scale)
        return hidden.softmax(1) + hidden.cumsum(1) * hidden.sum(1, keepdim=True)

    x, weight, scale, dy = random(F32, (67, 1100), (300, 1100), (300,), (67, 300))
    run = through_halfulp(row_by_row, target=target, executor=executor_for(target))
    y, dx, *_ = both_ways(run, x, weight, scale, seeds=[dy])

    def check(rows):
        assert_identical(both_ways(run, x[rows].clone(), weight, scale, seeds=[dy[rows]])[:2], [y[rows], dx[rows]])

    check(slice(66, 67))
    check(slice(0, 2))
    with never_recompiling():
        for rows in (slice(3, 10), slice(20, 65)):
            check(rows)


@pytest.mark.parametrize(("target", "dtype"), [("cpu", F32), ("sm_80", BF16)], ids=str)
def test_appending_zeros_changes_no_sum(target, dtype):
    def sums(x, weight):
        return x.sum(1), F.linear(x, weight), x.cumsum(1)[:, 776]

    inputs = random(dtype, (4, 777), (5, 777))
    run = through_halfulp(sums, dynamic=True, target=target, executor=executor_for(target))
    expected = run(*inputs)
    for extra in (1, 247, 9000):
        assert_identical(run(*(F.pad(each, (0, extra)) for each in inputs)), expected)
