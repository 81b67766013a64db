"""What the CPU's kernels skip, or read in cheaper ways, changes no bit."""

import math

import pytest
import torch
import torch.nn.functional as F
from harness import BF16, assert_identical, both_ways, normal, through_halfulp

LENGTH = 150


def causal(query, key, value, mask):
    return F.scaled_dot_product_attention(query, key, value, is_causal=True)


def masked(query, key, value, mask):
    return F.scaled_dot_product_attention(query, key, value, mask)


@pytest.mark.parametrize("attend", [causal, masked])
def test_hidden_tiles_still_spread_what_is_not_finite(attend):
    # Each head has one bad element, in the query, the key, the value or the gradient; the last has none.
    operands = [normal(1, 5, LENGTH, 20, dtype=BF16, seed=seed) for seed in range(4)]
    for head, (operand, row) in enumerate(zip(operands, (3, 140, 140, 3), strict=True)):
        operand[0, head, row, 17] = math.inf
    # A window, in which the last query of a tile does not see what the first does, and a tile that sees nothing.
    distance = torch.arange(LENGTH)[:, None] - torch.arange(LENGTH)
    mask = (distance >= 0) & (distance < 9) & (torch.arange(LENGTH)[:, None] < 128)
    native, reference = (
        both_ways(through_halfulp(attend, executor=executor), *operands[:3], mask, seeds=operands[3:])
        for executor in ("native", "reference")
    )
    assert_identical(native, reference)
    assert native[0][0, 2, 0, 17].isnan() and native[0][0, 4].isfinite().all()


@pytest.mark.parametrize("vector_bits", [128, 256, 512])
def test_windows_of_any_width_and_panels_of_any_remainder(vector_bits):
    def convolve(image, weight):
        return F.conv2d(image, weight, padding=1), F.conv2d(image, weight, stride=2, padding=1)

    native = through_halfulp(convolve, dynamic=True, vector_bits=vector_bits)
    cases = [
        (normal(2, 31, 6, width, dtype=BF16), normal(9, 31, 3, 3, dtype=BF16, seed=1)) for width in (4, 5, 7, 11, 37)
    ]
    actual = [both_ways(native, *case) for case in cases]
    reference = through_halfulp(convolve, dynamic=True, executor="reference")
    for results, case in zip(actual, cases, strict=True):
        assert_identical(results, both_ways(reference, *case))
