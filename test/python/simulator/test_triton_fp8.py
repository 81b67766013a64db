"""Triton's PTX vouches for the simulator's FP8 products and conversions."""

import pytest
import torch
from halfulp import _native
from harness import BF16, F16, F32, assert_identical, normal
from triton_peers.matmul import Tiling, matmul
from triton_peers.quantize import cast, mxfp8
from vouched_forms import FP8, vouching

TILING = Tiling(32, 32, 64, 1, 2)


def every_number(dtype):
    return torch.arange(256, dtype=torch.uint8).view(dtype)


def draw(numbers, *shape, seed=0):
    return numbers[torch.randint(len(numbers), shape, generator=torch.Generator().manual_seed(seed))]


@pytest.mark.parametrize("rhs", FP8)
@pytest.mark.parametrize("lhs", FP8)
def test_matmul(lhs, rhs):
    def multiply(a, b):
        with vouching(f"{lhs} by {rhs}"):
            return matmul(a.to(FP8[lhs]), b.to(FP8[rhs]).T, F32, TILING, "sm_89")

    # These sums are exact in any order, even in 13 bits.
    a, b = (draw(torch.arange(-4.0, 5), lines, 208, seed=lines) for lines in (80, 48))
    assert torch.equal(multiply(a, b), a @ b.T)
    # Each sum has one term, and each finite number meets each other one.
    a, b = (every_number(FP8[name]).float().nan_to_num(0, 0, 0)[:, None] * torch.eye(80)[37] for name in (lhs, rhs))
    assert torch.equal(multiply(a, b), a @ b.T)


def test_terms_reach_the_fp8_unit_in_the_references_order():
    """Sums of 13 bits depend on which terms share a block."""
    a, b = (normal(32, 128, seed=seed).mul(64).to(FP8["e4m3"]) for seed in range(2))
    copy = "tensor<32x128xf8E4M3FN>"
    text = f"""
      func.func @main(%a: {copy}, %b: {copy}, %one: tensor<f32>) -> tensor<32x32xf32> {{
        %d = train.quantized_matmul forward (%a, %one), (%b, %one) recipe <current>
            : ({copy}, tensor<f32>, {copy}, tensor<f32>) -> tensor<32x32xf32>
        return %d : tensor<32x32xf32>
      }}"""
    reference = _native.compile(text, "test", {"target": "sm_89", "executor": "reference"}, torch.Tensor)["main"]
    d = matmul(a, b.T, F32, TILING, "sm_89")
    assert_identical([d], reference([a, b, torch.tensor(1.0)], 1))
    order = normal(128).argsort()
    assert (matmul(a[:, order], b[:, order].T, F32, TILING, "sm_89") != d).float().mean() > 0.5


@pytest.mark.parametrize("name", FP8)
def test_narrowing_rounds_to_even_and_saturates(name):
    # Every bf16, which includes all ties, and its two neighbours.
    x = ((torch.arange(-(2**15), 2**15)[:, None] << 16) + torch.tensor([-1, 0, 1])).int().view(F32).flatten()
    largest = torch.finfo(FP8[name]).max
    # For Ada, Triton converts through f16.
    with vouching(f"to {name}"):
        codes = cast(x, FP8[name], "sm_90a").view(torch.uint8)
    expected = x.clamp(-largest, largest).to(FP8[name]).view(torch.uint8)
    assert torch.equal(codes, expected.masked_fill(x.isnan(), 0x7F))


def test_bytes_are_permuted_into_a_column_copy():
    x = normal(128, 256, dtype=BF16)
    with vouching("mxfp8"):
        *_, data, scales = mxfp8(x, "sm_89")
    scaled = x.T.float() / scales.float().repeat_interleave(32, 1)
    largest = scaled.abs().unflatten(1, (-1, 32)).amax(2)
    assert ((largest > 224) & (largest <= 448)).all()
    assert_identical([data], [scaled.to(data.dtype)])


@pytest.mark.parametrize("name", FP8)
def test_widening_is_exact(name):
    x = every_number(FP8[name])
    with vouching(f"from {name}"):
        assert_identical([cast(x, F16, "sm_89")], [x.to(F16)])
