"""The grouped products that mixtures of experts call are grouped linears."""

import halfulp
import pytest
import torch
import transformers.integrations.moe  # noqa: F401  # It registers the op.
from harness import BF16, F32, assert_identical, autocast, both_ways, normal, through_halfulp


def fallback(x, weight, ends):
    return torch.ops.transformers.grouped_mm_fallback(x, weight.mT, ends)


def pytorchs(x, weight, ends):
    return torch.nn.functional.grouped_mm(x, weight.mT, offs=ends)


def ours(x, weight, ends):
    return halfulp.grouped_linear(x, weight, ends.diff(prepend=ends.new_zeros(1)))


def operands(ends, dtype=F32):
    return normal(20, 32, dtype=dtype), normal(len(ends), 16, 32, dtype=dtype, seed=1), torch.tensor(ends).int()


@pytest.mark.parametrize("ends", [[5, 5, 20], [0, 3, 11], [7]], ids=str)
def test_empty_groups_and_spare_rows_are_as_in_eager(ends):
    x, weight, ends = operands(ends)
    x[ends[-1] :] = torch.nan
    torch.testing.assert_close(*(both_ways(f, x, weight, ends) for f in (through_halfulp(fallback), fallback)))


def test_pytorchs_op_has_the_bits_of_a_grouped_linear():
    inputs = operands([5, 5, 20], BF16)
    assert_identical(*(both_ways(through_halfulp(function), *inputs) for function in (pytorchs, ours)))


@pytest.mark.parametrize("recipe", [None, "current"])
def test_autocast_narrows_experts_if_the_policy_names_them(recipe):
    inputs, options = operands([5, 5, 20]), {"executor": "reference", "recipe": recipe}
    with autocast():
        assert through_halfulp(fallback, **options)(*inputs).dtype == fallback(*inputs).dtype == F32
        narrowed = both_ways(through_halfulp(fallback, policy={"grouped_linear": "low"}, **options), *inputs)
        assert_identical(narrowed, both_ways(through_halfulp(ours, **options), *inputs))


def test_ends_that_go_back_are_an_error():
    with pytest.raises(RuntimeError, match=r"test_experts\.py:\d+.*group sizes"):
        through_halfulp(fallback)(*operands([9, 5, 20]))
