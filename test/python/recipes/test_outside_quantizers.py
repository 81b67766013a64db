"""The bytes and scales of `train.quantize`, on every executor, against those of ml_dtypes and torchao.

They follow another rule in these places, which the comparisons keep clear of and the last test shows:

- ml_dtypes does not saturate E4M3 or E5M2, so its inputs are clamped first.
- torchao's float8 takes an amax below 1e-12 for 1e-12, and gives an infinite amax the scale 0. Its blocks have
  the rule `current`, where the recipe `block` has powers of two.
- Its MX takes the logarithm of `amax / max` in f32, so the scale is one too low for an amax a few ulps above
  `max` times a power of two. It multiplies by 1, not 2^127, under the scale byte 0, and gives infinity the byte 254.
- Its NVFP4 has no block scale below 2^-6. It divides where Halfulp multiplies by a reciprocal, which gives the same
  multipliers only if the tensor's scale is a power of two.
"""

import functools

import numpy as np
import pytest
import torch
from halfulp import _native
from harness import normal
from quantizers import FORMATS, SIGNS, Quantizer

E4M3, E5M2, E2M1 = torch.float8_e4m3fn, torch.float8_e5m2, torch.float4_e2m1fn_x2
ELEMENTS = {"e4m3": "f8E4M3FN", "e5m2": "f8E5M2", "e2m1": "i8", "e8m0": "f8E8M0FNU"}
EXECUTORS = [("cpu", "reference"), ("cpu", "native"), ("sm_80", "simulator"), ("sm_89", "simulator")]
MXFP8, NVFP4 = Quantizer("e4m3", "e8m0", (1, 32)), Quantizer("e2m1", "e4m3", (1, 16))


@functools.cache
def compile_quantizer(quantizer, shape, target, executor):
    """It makes the row copy of a matrix, and the column copy of its transpose, which are the same."""
    lines, terms = shape
    parts = [f"tensor<{lines}x{terms // (2 if quantizer.format == 'e2m1' else 1)}x{ELEMENTS[quantizer.format]}>"]
    if block := quantizer.block:
        parts.append(f"tensor<{lines // block[0]}x{terms // block[1]}x{ELEMENTS.get(quantizer.rule, 'f32')}>")
    count = len(parts) + (not block or quantizer.rule == "e4m3")
    parts += ["tensor<f32>"] * 2 * (count - len(parts))
    scale, its_type = (" scale %one", ", tensor<f32>") if quantizer.rule == "delayed" else ("", "")
    names, types = [f"%{copy}#{part}" for copy in "rc" for part in range(count)], ", ".join(parts[:count] * 2)
    x, turned, results = f"tensor<{lines}x{terms}xf32>", f"tensor<{terms}x{lines}xf32>", ", ".join(parts)
    source = f"""
      func.func @main(%x: {x}, %turned: {turned}) -> ({types}) {{
        %one = arith.constant dense<1.0> : tensor<f32>
        %r:{len(parts)} = train.quantize %x rows {quantizer}{scale} : ({x}{its_type}) -> ({results})
        %c:{len(parts)} = train.quantize %turned columns {quantizer}{scale} : ({turned}{its_type}) -> ({results})
        return {", ".join(names)} : {types}
      }}"""
    return _native.compile(source, "quantize", {"target": target, "executor": executor}, torch.Tensor)["main"]


def as_bytes(tensor):
    return tensor.flatten().view(torch.uint8)


def agrees(quantizer, x, expected, target="cpu", executor="reference"):
    """For each of the first parts of both copies, whether its bytes are those expected."""
    parts = compile_quantizer(quantizer, tuple(x.shape), target, executor)([x, x.T], 1)
    copies = parts[: len(parts) // 2], parts[len(parts) // 2 :]
    return [torch.equal(as_bytes(a), as_bytes(b)) for copy in copies for a, b in zip(copy, expected, strict=False)]


def check(quantizer, x, *expected):
    for target, executor in EXECUTORS:
        assert agrees(quantizer, x, expected, target, executor) == [True] * 2 * len(expected), (target, executor)


def draw(lines, terms, spread=3):
    """Half the lines hold bf16 numbers, which meet ties."""
    x = normal(lines, terms) * (normal(lines, 1, seed=1) * spread).exp2()
    x[::2] = x[::2].bfloat16()
    return x


@pytest.mark.parametrize("format", FORMATS)
def test_every_code_and_every_tie_against_ml_dtypes(format):
    dtype = FORMATS[format]
    numbers = np.arange(8 if format == "e2m1" else 128, dtype=np.uint8).view(dtype).astype(np.float32)
    numbers = numbers[np.isfinite(numbers)]
    beyond = np.float32([2 * numbers[-1] - numbers[-2], 1e6, 3e38])
    numbers, largest = np.concatenate([numbers, beyond]), numbers[-1]
    points = np.concatenate([numbers, numbers[:-1] / 2 + numbers[1:] / 2, np.float32([1e-45, 1e-38, 1e-20])])
    x = np.concatenate([points, np.nextafter(points, np.float32(0)), np.nextafter(points, np.float32(np.inf))])
    x = np.resize(np.concatenate([x, -x]), (25, 64))
    codes = x.clip(-largest, largest).astype(dtype).view(np.uint8)
    assert len(np.unique(codes)) == 2 * (len(numbers) - len(beyond))
    packed = codes[:, ::2] | codes[:, 1::2] << 4 if format == "e2m1" else codes
    check(Quantizer(format, "delayed"), torch.tensor(x), torch.tensor(packed))


def test_the_hadamard_transform_is_the_sylvester_matrix():
    sylvester = functools.reduce(np.kron, [np.float32([[1, 1], [1, -1]])] * 4)
    source = """
      func.func @main(%x: tensor<16x16xf32>) -> tensor<16x16xf32> {
        %copy:3 = train.quantize %x columns <e4m3, scale = power_of_two, hadamard>
            : (tensor<16x16xf32>) -> (tensor<16x16xf8E4M3FN>, tensor<f32>, tensor<f32>)
        %y = train.dequantize (%copy#0, %copy#1) <e4m3, scale = power_of_two, hadamard>
            : (tensor<16x16xf8E4M3FN>, tensor<f32>) -> tensor<16x16xf32>
        return %y : tensor<16x16xf32>
      }"""
    function = _native.compile(source, "transform", {"executor": "reference"}, torch.Tensor)["main"]
    assert function([torch.eye(16)], 1)[0].tolist() == (SIGNS[:, None] * sylvester / 4).tolist()


# torchao takes seconds to import, so only the tests that need it do.


def torchao_tensor(x, dtype, **options):
    from torchao.float8.float8_scaling_utils import hp_tensor_to_float8_dynamic
    from torchao.float8.float8_training_tensor import LinearMMConfig

    tensor = hp_tensor_to_float8_dynamic(x, dtype, LinearMMConfig(), **options)
    return tensor._data, 1 / tensor._scale


def torchao_mx(x, dtype):
    from torchao.prototype.mx_formats.mx_tensor import ScaleCalculationMode, to_mx

    return to_mx(x, dtype, 32, ScaleCalculationMode.RCEIL)[::-1]


def torchao_nvfp4(x):
    from torchao.prototype.mx_formats.nvfp4_tensor import nvfp4_quantize, per_tensor_amax_to_scale

    return nvfp4_quantize(x, 16, per_tensor_amax_to_scale(x.abs().max()))[::-1]


@pytest.mark.parametrize(("format", "dtype", "rule"), [("e4m3", E4M3, "current"), ("e5m2", E5M2, "power_of_two")])
def test_tensor_scales_against_torchao(format, dtype, rule):
    for size in (1, 1e-9, 7e20):
        x = draw(64, 96) * size
        check(Quantizer(format, rule), x, *torchao_tensor(x, dtype, round_scales_to_power_of_2=rule != "current"))


def test_blocks_against_torchao():
    from torchao.prototype.blockwise_fp8_training import kernels

    x = draw(16, 256)
    check(Quantizer("e4m3", "current", (1, 128)), x, *kernels.torch_blockwise_scale_act_quant_lhs(x))
    x = draw(256, 256)
    check(Quantizer("e4m3", "current", (128, 128)), x, *kernels.torch_blockwise_scale_weight_quant(x))


@pytest.mark.parametrize(("format", "dtype"), [("e4m3", E4M3), ("e5m2", E5M2), ("e2m1", E2M1)])
def test_mx_against_torchao(format, dtype):
    x = draw(64, 96, spread=25)
    x[0] = 0
    check(Quantizer(format, "e8m0", (1, 32)), x, *torchao_mx(x, dtype))


def test_nvfp4_against_torchao():
    x = draw(64, 96, spread=1)
    x[0, 0] = 2688 / 32
    check(NVFP4, x, *torchao_nvfp4(x))


def test_torchao_has_other_rules_at_the_edges():
    def filled(number):
        return torch.full((64, 96), number)

    def compare(quantizer, x, theirs):
        """Whether the data agree, and the scales."""
        return agrees(quantizer, x, theirs(x))[:2]

    current, mx = functools.partial(torchao_tensor, dtype=E4M3), functools.partial(torchao_mx, dtype=E4M3)
    assert compare(Quantizer("e4m3", "current"), filled(1e-13), current) == [False, False]
    assert compare(Quantizer("e4m3", "current"), filled(np.inf), current) == [False, False]
    assert compare(MXFP8, filled(448 * 2.0**40 * (1 + 2**-22)), mx) == [False, False]
    assert compare(MXFP8, filled(1e-37), mx) == [False, True]
    assert compare(MXFP8, filled(np.inf), mx) == [True, False]
    x = filled(2.0**-8)
    x[0, 0] = 2688
    assert compare(NVFP4, x, torchao_nvfp4) == [False, False]
