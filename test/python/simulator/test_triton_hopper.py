"""Triton's PTX for sm_90a vouches for the simulator's descriptors, swizzles, tensor maps and mbarriers."""

import pytest
import torch
from harness import BF16, F16, F32, normal, through_halfulp
from test_triton import integers
from triton_peers import tma
from triton_peers.matmul import Tiling
from vouched_forms import FP8, vouching


# A factor's lines have 32, 64 or 128 bytes, or several times 128. That is its swizzle.
@pytest.mark.parametrize(
    ("name", "layout", "tiling"),
    [
        ("bf16", "NT", Tiling(128, 64, 64, 8, 3)),
        ("f16", "TN", Tiling(128, 128, 32, 8, 3)),
        ("bf16", "NN", Tiling(64, 32, 32, 4, 2)),
        ("f16", "NN", Tiling(64, 16, 16, 4, 2)),
    ],
)
def test_16_bit_products(name, layout, tiling, set_seed):
    dtype = BF16 if name == "bf16" else F16
    for seed, (m, n, k) in enumerate([(144, 176, 208), (16, 48, 16)]):
        set_seed(seed)
        a, b = integers(m, k, dtype, layout[0], 1), integers(k, n, dtype, layout[1], 2)
        with vouching("TMA product", f"wgmma of {name}", "stmatrix"):
            d = tma.matmul(a, b, dtype, tiling, blocks=2)
        assert torch.equal(d, (a.double() @ b.double()).to(dtype))


@pytest.mark.parametrize("lhs", FP8)
@pytest.mark.parametrize("rhs", FP8)
def test_fp8_products(lhs, rhs):
    a, b = integers(80, 272, FP8[lhs], "N", 1), integers(272, 48, FP8[rhs], "T", 2)
    with vouching("TMA product", f"wgmma of {lhs} by {rhs}"):
        d = tma.matmul(a, b, F32, Tiling(64, 32, 128, 4, 2), blocks=3)
    assert torch.equal(d, a.float() @ b.float())


def test_terms_reach_the_matrix_unit_in_the_references_order():
    """The terms cancel, so all that is left is rounding, which depends on which block each is in."""
    a, b, order = normal(64, 48, dtype=BF16), normal(48, 64, dtype=BF16, seed=1), normal(48).argsort()
    a, b = torch.cat([a, a[:, order]], 1) * 64, torch.cat([b, -b[order]]) * 64
    d = tma.matmul(a, b, BF16, Tiling(64, 32, 32, 4, 2), blocks=1)
    assert d.count_nonzero() > d.numel() // 2
    assert torch.equal(d, through_halfulp(torch.mm, target="sm_90a", executor="reference")(a, b))


def test_a_map_whose_addresses_wrap_ends_where_a_group_does():
    a, b = integers(200, 64, BF16, "N", 1), integers(200, 64, BF16, "N", 2)
    for first, size in [(3, 70), (187, 13)]:
        rows = slice(first, first + size)
        assert torch.equal(tma.ragged_matmul(a, b, first, size), a[rows].float().T @ b[rows].float())
