"""`halfulp.grouped_linear`, eager and compiled."""

import halfulp
import pytest
import torch
import torch.nn.functional as F
from harness import (
    BF16,
    F16,
    F64,
    assert_identical,
    autocast,
    both_ways,
    leaves,
    never_recompiling,
    normal,
    through_halfulp,
)

X, WEIGHT, BIAS, SIZES = normal(7, 5), normal(3, 4, 5, seed=1), normal(3, 4, seed=2), torch.tensor([2, 0, 5])


def grouped(x, weight, sizes, bias=None):
    return halfulp.grouped_linear(x, weight, sizes, bias)


def one_by_one(x, weight, sizes, bias):
    return torch.cat([F.linear(*each) for each in zip(x.split(sizes.tolist()), weight, bias, strict=True)])


@pytest.mark.parametrize("dtype", [None, BF16, F16], ids=str)
def test_eagerly_it_is_a_linear_for_each_group(dtype):
    inputs = (X * 4).round(), (WEIGHT * 4).round(), SIZES, BIAS.round()
    with autocast(dtype or BF16, enabled=dtype is not None):
        assert_identical(*(both_ways(each, *inputs) for each in (grouped, one_by_one)))
        assert grouped(X.double(), WEIGHT.double(), SIZES).dtype == F64


def test_eagerly_it_has_a_second_derivative():
    inputs = leaves(X.double(), WEIGHT.double(), SIZES, BIAS.double())
    assert torch.autograd.gradgradcheck(grouped, inputs, fast_mode=True)


def test_another_backend_can_compile_it():
    run = torch.compile(grouped, backend="aot_eager", fullgraph=True)
    assert_identical(*(both_ways(each, X, WEIGHT, SIZES, BIAS) for each in (run, grouped)))


def test_the_sizes_may_be_of_any_integer_type():
    dtypes = [getattr(torch, f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)]

    def function(x, weight, *sizes):
        return [grouped(x, weight, each) for each in sizes]

    inputs = X.round(), WEIGHT.round(), *(SIZES.to(dtype) for dtype in dtypes)
    expected = [one_by_one(*inputs[:2], SIZES, torch.zeros(3, 4)) + 0] * len(dtypes)
    for run in (function, through_halfulp(function, dynamic=True)):
        assert_identical([each + 0 for each in run(*inputs)], expected)


def test_new_sizes_compile_nothing_and_bad_ones_are_an_error_at_the_users_line():
    run = through_halfulp(grouped, dynamic=True)
    both_ways(run, X.double(), WEIGHT.double(), SIZES, BIAS.double())
    with never_recompiling():
        for sizes in ([7, 0, 0], [1, 20, 2], [0, 0, 0, 0, 9, 0]):
            weight, bias = normal(len(sizes), 4, 5, dtype=F64), normal(len(sizes), 4, dtype=F64)
            inputs = normal(sum(sizes), 5, dtype=F64), weight, torch.tensor(sizes), bias
            torch.testing.assert_close(both_ways(run, *inputs), both_ways(one_by_one, *inputs))
        for sizes, reason in [
            ([8, -1, 0], "negative"),
            ([2, 2, 2], "do not add up"),
            ([2**63 - 1] * 2 + [9], "add up"),
        ]:
            inputs = X.double(), WEIGHT.double(), torch.tensor(sizes), BIAS.double()
            with pytest.raises(
                RuntimeError, match=rf"test_grouped_linear\.py:{grouped.__code__.co_firstlineno + 1}: .*{reason}"
            ):
                both_ways(run, *inputs)
            with pytest.raises(RuntimeError, match=reason):
                grouped(*inputs)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ((X, WEIGHT, SIZES.float()), "must be integers, not torch.float32"),
        ((X, WEIGHT, SIZES.bool()), "must be integers, not torch.bool"),
        ((X, WEIGHT.half(), SIZES), "one floating type"),
        ((X[None], WEIGHT, SIZES), r"but has \[1, 7, 5\], \[3, 4, 5\], \[3\]"),
        ((X, WEIGHT.mT, SIZES), r"a weight of \[groups, out, in\]"),
        ((X, WEIGHT, SIZES[1:]), r"group sizes of \[groups\]"),
        ((X, WEIGHT, SIZES, BIAS[0]), r"a bias of \[groups, out\]"),
    ],
)
def test_operands_that_do_not_fit_are_an_error(inputs, message):
    for run in (grouped, through_halfulp(grouped)):
        with pytest.raises(Exception, match=message):
            run(*inputs)
