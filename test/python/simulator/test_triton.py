"""Triton's PTX is known to work on hardware, so right answers from it vouch for the simulator."""

import pytest
import torch
import torch.nn.functional as F
from halfulp import _simulator
from harness import BF16, F16, F32, F64, normal, through_halfulp
from triton_peers import attention, rows
from triton_peers.matmul import Tiling, matmul
from vouched_forms import lines_that_ran, vouching

E4M3, E5M2 = torch.float8_e4m3fn, torch.float8_e5m2
SMALL, WIDE = Tiling(64, 64, 32, 4, 3), Tiling(128, 128, 64, 8, 3)


def integers(rows, columns, dtype, layout, seed):
    """Sums of their products are exact in any order, even in the 13 bits with which FP8 units add."""
    shape = (columns, rows) if layout == "T" else (rows, columns)
    values = torch.randint(-4, 5, shape, generator=torch.Generator().manual_seed(seed)).to(dtype)
    return values.T if layout == "T" else values


def assert_rounded(actual, exact, scale, slack):
    """Off by the last rounding, and by `slack` times `scale` before it."""
    bound = torch.finfo(actual.dtype).eps / 2 * exact.abs() + slack * scale
    assert ((actual.double() - exact).abs() <= bound).all()


# Multiples of 16 are copied by cp.async, which fills the tiles' ragged edges with zeros. Other sizes are loaded.
ALIGNED, ODD = [(144, 80, 208), (16, 272, 48)], [(67, 75, 101)]


@pytest.mark.parametrize(
    ("target", "lhs", "rhs", "result", "layout", "tiling", "sizes", "opcodes"),
    [
        ("sm_80", BF16, BF16, BF16, "NT", SMALL, ALIGNED, ["cp.async.cg", "x4.shared", "cvt.rn.bf16x2"]),
        ("sm_80", BF16, BF16, F32, "TN", WIDE, ALIGNED, ["cp.async.cg", "x4.trans", "bf16.bf16.f32"]),
        ("sm_80", F16, F16, F16, "NN", WIDE, ALIGNED, ["cp.async.cg", "x4.trans", "cvt.rn.f16x2"]),
        ("sm_80", F16, F16, F32, "TN", SMALL, ODD, ["ld.global.b16", "f16.f16.f32"]),
        ("sm_89", BF16, BF16, BF16, "NN", SMALL, ODD, ["ld.global.b16", "bf16.bf16.f32"]),
        ("sm_89", F16, F16, F32, "TT", SMALL, ALIGNED, ["cp.async.cg", "x4.trans"]),
        ("sm_89", E5M2, E4M3, F32, "NN", SMALL, ALIGNED, ["m16n8k32.row.col.f32.e5m2.e4m3"]),
    ],
    ids=lambda value: str(value) if isinstance(value, torch.dtype) else None,
)
def test_matmul(target, lhs, rhs, result, layout, tiling, sizes, opcodes, set_seed):
    for seed, (m, n, k) in enumerate(sizes):
        set_seed(seed)
        a, b = integers(m, k, lhs, layout[0], 1), integers(k, n, rhs, layout[1], 2)
        with _simulator.counting() as counts:
            d = matmul(a, b, result, tiling, target)
        assert torch.equal(d, (a.double() @ b.double()).to(result))
        assert [opcode for opcode in opcodes if opcode not in lines_that_ran(counts)] == []


@pytest.mark.parametrize(("name", "dtype", "tiling"), [("bf16 product", BF16, SMALL), ("f16 product", F16, WIDE)])
def test_matmul_of_real_numbers(name, dtype, tiling):
    a, b = normal(144, 208, dtype=dtype), normal(80, 208, dtype=dtype, seed=1).T
    with vouching(name):
        d = matmul(a, b if dtype == BF16 else b.contiguous(), dtype, tiling, "sm_80")
    assert_rounded(d, a.double() @ b.double(), a.double().abs() @ b.double().abs(), 2**-20)


@pytest.mark.parametrize(("target", "dtype"), [("sm_80", BF16), ("sm_89", F16)])
def test_terms_reach_the_matrix_unit_in_the_references_order(target, dtype):
    """The terms cancel, so all that is left is rounding, which depends on which term is in which register."""
    a, b, order = normal(64, 48, dtype=dtype), normal(48, 64, dtype=dtype, seed=1), normal(48).argsort()
    a, b = torch.cat([a, a[:, order]], 1) * 64, torch.cat([b, -b[order]]) * 64
    d = matmul(a, b, dtype, SMALL, target)
    assert d.count_nonzero() > d.numel() // 2
    assert torch.equal(d, through_halfulp(torch.mm, target=target, executor="reference")(a, b))


@pytest.mark.parametrize(("dtype", "width"), [(F32, 781), (BF16, 3072)])
def test_softmax(dtype, width):
    x = normal(5, width, dtype=dtype) * 4
    with vouching("softmax"):
        y = rows.softmax(x, "sm_80")
    exact = x.double().softmax(1)
    # The product with log2(e) is rounded, and the exponents reach 40.
    assert_rounded(y, exact, exact, 2**-18)


def test_layer_norm():
    x, dy = normal(130, 208, dtype=BF16), normal(130, 208, dtype=BF16, seed=1)
    weight, bias = normal(208, seed=2), normal(208, seed=3)
    y, means, scales = rows.layer_norm(x, weight, bias, "sm_80")
    gradients = rows.layer_norm_backward(dy, x, weight, means, scales, "sm_80")
    wide = [each.double().requires_grad_() for each in (x, weight, bias)]
    exact = F.layer_norm(wide[0], [208], *wide[1:])
    for actual, expected in zip([y, *gradients], [exact, *torch.autograd.grad(exact, wide, dy.double())], strict=True):
        assert_rounded(actual, expected, expected.abs().max(), 2**-20)


@pytest.mark.parametrize(("target", "dtype", "width"), [("sm_80", BF16, 64), ("sm_89", F16, 32), ("sm_90a", BF16, 128)])
def test_attention(target, dtype, width):
    q, k, v, do = (normal(2, 256, width, dtype=dtype, seed=seed) for seed in range(4))
    o, lse = attention.attention(q, k, v, target)
    dq, dk, dv = attention.attention_backward(do, q, k, v, o, lse, target)

    q, k, v, do = (each.to(F64) for each in (q, k, v, do))
    scale, hidden = width**-0.5, torch.ones(256, 256, dtype=torch.bool).triu(1)
    scores = (q @ k.mT * scale).masked_fill(hidden, -torch.inf)
    torch.testing.assert_close(
        lse.double() * torch.tensor(2.0, dtype=F64).log(), scores.logsumexp(2), rtol=0, atol=1e-5
    )
    weights = scores.softmax(2)
    dscores = weights * (do @ v.mT - (o.double() * do).sum(2, keepdim=True)) * scale
    # The left factor of each product is rounded too. The rest of the error is far smaller, and gets a tenth as much.
    slack = 1.1 * torch.finfo(dtype).eps / 2
    for actual, lhs, rhs in [(o, weights, v), (dv, weights.mT, do), (dq, dscores, k), (dk, dscores.mT, q)]:
        assert_rounded(actual, lhs @ rhs, lhs.abs() @ rhs.abs() + 2**-10, slack)
