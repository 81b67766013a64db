"""Attention's GPU kernels on the simulator: the reference's bits, and no work for hidden tiles."""

import math

import pytest
import torch
from attention_programs import Attention, as_bias, band, random_mask
from harness import BF16, F16, F32, assert_identical, both_ways, normal, through_halfulp
from programs import Program
from torch.nn.functional import scaled_dot_product_attention

CAUSAL = Attention(causal=True)
MASKED = Attention(mask="?x1x?x?xi1", depth=32, width=16, dtype=F16, scale=0.3, target="sm_89")
LARGE = Attention(depth=128, width=128, scale=128**-0.5, causal=True, dropout=0.25, target="sm_90a")
ANY_HEAD = Attention(depth="?", width="?", causal=True, mask="?x?xf32", dropout=0.5)
LENGTHS = [(1, 1), (130, 130), (65, 200), (263, 31), (0, 5), (5, 0)]


@pytest.mark.parametrize(("queries", "keys"), LENGTHS)
def test_any_lengths(queries, keys):
    CAUSAL.check(CAUSAL.operands(queries, keys, heads=(1, 2)))
    LARGE.check(LARGE.operands(queries, keys))
    MASKED.check(MASKED.operands(queries, keys, heads=(2, 2)), random_mask(2, 1, queries, keys))


@pytest.mark.parametrize(("depth", "width"), [(1, 1), (70, 9), (16, 131), (0, 3), (3, 0)])
def test_any_head_size(depth, width):
    ANY_HEAD.check(ANY_HEAD.operands(70, 67, (1, 2), depth, width), as_bias(random_mask(70, 67)))


@pytest.mark.parametrize(
    "attention",
    [
        Attention(length=256, dropout=0.1, causal=True),
        Attention(length=200, causal=True),
        Attention(length=128, depth=80, width=40, scale=-0.25, dtype=F16),
        Attention(length=50, depth=5, width=19, dtype=F32, causal=True, gradients="v"),
        Attention(length=72, depth=72, width=24, dtype=F32, dropout=0.5, scale=0.3, gradients="qk"),
        Attention(length=66, depth=8, width=8, dropout=1, gradients="k"),
        Attention(length=70, depth=16, width=72, causal=True, has_wide_gradient=True),
    ],
    ids=lambda each: f"{each.length}x{each.depth}",
)
def test_static_sizes(attention):
    attention.check(attention.operands(attention.length, attention.length, heads=(2, 1)))


def test_a_scale_that_is_a_power_of_two_only_in_f32():
    Program(
        "%q: 1x1x8x4xf64, %k: 1x1x64x4xf64",
        "%y: 1x1x8x4xf64, %lse: 1x1x8xf64 = train.attention %q, %k, %k {scale = 0.125000001}",
    ).check()


def test_no_heads():
    MASKED.check(MASKED.operands(9, 9, heads=(2, 0)), random_mask(2, 1, 9, 9))


def test_more_heads_than_a_group():
    """Blocks are ordered within groups of heads, of which the last is smaller."""
    attention = Attention(depth=1, width=1, causal=True, gradients="")
    attention.check(attention.operands(129, 2, heads=(7, 37)))


def test_a_query_that_sees_nothing_gives_zeros():
    mask = band(200, 200, behind=200)
    mask[..., 3, :] = mask[..., :128, :][..., 64:, :] = False
    (y, lse, dq, *_), _ = MASKED.check(MASKED.operands(200, 200), mask)
    for hidden in 3, 100:
        assert not y[0, 0, hidden].any() and not dq[0, 0, hidden].any() and lse[0, 0, hidden] == math.inf


def test_large_scores_lose_nothing():
    q, k, v, dy = CAUSAL.operands(70, 70)
    (y, *_), _ = CAUSAL.check([q * 2**40, k * 2**40, v, dy])
    best = (q.double() @ k.double().mT).masked_fill(~band(70, 70, behind=70), -math.inf).argmax(-1)
    assert_identical([y[0, 0]], [v[0, 0, best[0, 0]].float()])


def test_scores_too_small_for_an_exact_scale():
    q, k, v, dy = CAUSAL.operands(130, 130)
    CAUSAL.check([q * 2**-64, k * 2**-64, v, dy])


@pytest.mark.parametrize("number", [math.inf, math.nan])
@pytest.mark.parametrize(("operand", "row"), [(0, 2), (1, 255), (2, 255), (3, 2)], ids=["q", "k", "v", "dy"])
def test_a_hidden_factor_that_is_not_finite_spreads(operand, row, number):
    """Zero times it is NaN, in the tiles that would be skipped too. The head beside it stays finite."""
    for attention, mask in (CAUSAL, None), (MASKED, band(256, 256, behind=20)):
        operands = attention.operands(256, 256, heads=(1, 2))
        operands[operand][0, 1, row, 5] = number
        (y, _, dq, dk, dv), _ = attention.check(operands, mask)
        assert not [dk, dq, y, dv][operand][0, 1, :, 5].isfinite().any()
        assert all(each[0, 0].isfinite().all() for each in (y, dq, dk, dv))


def test_a_value_that_no_query_sees_spreads():
    for attention, sizes, mask in (CAUSAL, (64, 64), None), (ANY_HEAD, (3, 70), torch.zeros(130, 270)):
        operands = attention.operands(130, 270, (1, 1), *sizes)
        operands[2][0, 0, -1, -1] = math.inf
        (y, *_), _ = attention.check(operands, mask)
        assert y[..., -1].isnan().all() and y[..., :-1].isfinite().all()


def count_work(attention, mask=None):
    """For 512 queries and keys, the scores that each product took, and the rows of factors that each kernel copied."""
    counts = attention.check(attention.operands(512, 512), mask)[1]
    # Forward has a product of each kind. dQ has two and one, and dK and dV two and two.
    products = counts.total["tensor_core_instructions"] * 16 * 8 * 16 / (5 * attention.depth + 4 * attention.width)
    copied = sum(
        kernel.lines[number]["global_bytes_read"]
        for kernel in counts.kernels
        for number, line in enumerate(kernel.ptx.splitlines(), 1)
        if "cp.async" in line
    )
    # Each copies its owned rows once: the queries in forward, and both factors in backward.
    both = attention.depth + attention.width
    return products, (copied / 2 - 512 * (attention.depth + 2 * both)) / (3 * both)


def test_causal_tiles_are_skipped():
    products, rows = count_work(CAUSAL)
    assert products < 0.6 * 512 * 512
    assert rows == 128 + 256 + 384 + 512


def test_masked_tiles_are_skipped():
    mask = torch.ones(1, 1, 512, 512, dtype=torch.bool)
    assert count_work(MASKED, mask) == (512 * 512, 4 * 512)
    assert count_work(MASKED, mask.tril())[1] == 128 + 256 + 384 + 512
    # Of the four blocks, the witness skips nothing, two all, and one the middle, with half of its warps.
    mask[..., 64:448, :] = mask[..., 64:448] = False
    assert count_work(MASKED, mask) == (128 * 512 + 64 * 128, 512 + 128)


@pytest.mark.parametrize("fuse", [True, False])
def test_operands_that_are_views_and_a_computed_mask(fuse):
    """The keys lie column by column, heads share them, and the values are a slice."""

    def attend(q, k, v):
        position = torch.arange(q.shape[2])
        mask = (position[:, None] - position).abs() < 9
        return scaled_dot_product_attention(q, k.mT, v[..., 8:].transpose(1, 2), mask, enable_gqa=True)

    inputs = normal(1, 2, 200, 24, dtype=BF16), normal(1, 1, 24, 200, dtype=BF16), normal(1, 200, 1, 40, dtype=BF16)
    results = [
        both_ways(through_halfulp(attend, target="sm_80", executor=executor, fuse=fuse), *inputs)
        for executor in ("simulator", "reference")
    ]
    assert_identical(*results)


def test_a_padding_mask_is_summarized_once_for_all_queries():
    attention = Attention(depth=16, width=16, mask="?x1x1x?xbf16")
    mask = torch.zeros(2, 1, 1, 2200, dtype=BF16)
    mask[0, ..., 100:] = mask[1, ..., :2100] = -math.inf
    mask[1, ..., -1] = torch.finfo(BF16).min
    _, counts = attention.check(attention.operands(130, 2200, heads=(2, 1)), mask)
    summaries = [each.total for each in counts.kernels if each.name.startswith("attention_mask")]
    assert [each["global_bytes_written"] for each in summaries] == [2 * 35 * 4] * 2
