"""The cases for FP8, FP4 and groups."""

import torch
import torch.nn.functional as F
from torch import Tensor

from .case import Case
from .inputs import GroupSizes, Input

BF16, F32, E4M3 = torch.bfloat16, torch.float32, torch.float8_e4m3fn

_MX_BLOCK = 32


def _mxfp8_copy(x: Tensor) -> list[Tensor]:
    blocks = x.float().reshape(len(x), -1, _MX_BLOCK)
    exponents = (blocks.abs().amax(2) / torch.finfo(E4M3).max).log2().ceil()
    data = (blocks * (-exponents).exp2()[..., None]).to(E4M3)
    return [data.reshape(x.shape), (exponents + 127).to(torch.uint8)]


def _mxfp8_copies(x: Tensor) -> list[Tensor]:
    return [*_mxfp8_copy(x), *_mxfp8_copy(x.t().contiguous())]


def _quantize_text(x: Input) -> str:
    rows, columns = x.shape
    given, quantizer = f"tensor<{rows}x{columns}xbf16>", f"<e4m3, scale = e8m0, block = 1x{_MX_BLOCK}>"
    parts = ", ".join(
        f"tensor<{lines}x{terms}xf8E4M3FN>, tensor<{lines}x{terms // _MX_BLOCK}xf8E8M0FNU>"
        for lines, terms in [(rows, columns), (columns, rows)]
    )
    return f"""
      func.func @forward(%x: {given}) -> ({parts}) {{
        %y:4 = train.quantize %x rows {quantizer} columns {quantizer} : ({given}) -> ({parts})
        return %y#0, %y#1, %y#2, %y#3 : {parts}
      }}"""


def _scaled_product(x: Tensor, x_scale: Tensor, weight: Tensor, weight_scale: Tensor) -> list[Tensor]:
    return [torch._scaled_mm(x, weight.t(), x_scale, weight_scale, out_dtype=BF16)]


def _product_text(x: Input, _: Input, weight: Input, __: Input) -> str:
    (m, k), n = x.shape, weight.shape[0]
    lhs, rhs, scale = f"tensor<{m}x{k}xf8E4M3FN>", f"tensor<{n}x{k}xf8E4M3FN>", "tensor<f32>"
    return f"""
      func.func @forward(%x: {lhs}, %a: {scale}, %w: {rhs}, %b: {scale}) -> tensor<{m}x{n}xbf16> {{
        %sum = train.quantized_matmul forward (%x, %a), (%w, %b) recipe <current>
            : ({lhs}, {scale}, {rhs}, {scale}) -> tensor<{m}x{n}xf32>
        %y = train.cast %sum : tensor<{m}x{n}xf32> to tensor<{m}x{n}xbf16>
        return %y : tensor<{m}x{n}xbf16>
      }}"""


def _copies(rows: int, terms: int, columns: int) -> list[Input]:
    return [each for lines in (rows, columns) for each in (Input((lines, terms), E4M3, 256), Input((), F32, 2**-8))]


def _linear(x: Tensor, weight: Tensor) -> Tensor:
    with torch.autocast(x.device.type, BF16):
        return F.linear(x, weight)


def _layer(rows: int, terms: int, columns: int) -> list[Input]:
    return [Input((rows, terms), BF16, 4), Input((columns, terms), F32)]


def _grouped(x: Tensor, weight: Tensor, sizes: Tensor) -> Tensor:
    # Only the machine that builds the bundle has it.
    import halfulp

    with torch.autocast(x.device.type, BF16):
        return halfulp.grouped_linear(x, weight, sizes)


def _group_by_group(x: Tensor, weight: Tensor, _: Tensor) -> Tensor:
    """This knows the sizes beforehand."""
    groups = torch.split(x, GroupSizes.cut(len(x), len(weight)))
    return torch.cat([_linear(rows, matrix) for rows, matrix in zip(groups, weight.unbind(), strict=True)])


def _experts(rows: int, terms: int, columns: int, groups: int) -> list[Input]:
    x, weight = Input((rows, terms), BF16, 4), Input((groups, columns, terms), F32)
    return [x, weight, GroupSizes((groups,), torch.int64, rows)]


_FP8_FACTORS = ("delayed", "current", "block")
# From bf16's results. E5M2 has two fraction bits, and E2M1 has one and rounds stochastically.
_DISTANCES = {None: 0.05, "delayed": 0.1, "current": 0.1, "block": 0.1, "mxfp8": 0.1, "nvfp4": 0.25}

QUANTIZED = {
    "quantize": Case(_mxfp8_copies, [Input((288, 352), BF16, 4)], [Input((16384, 4096), BF16, 4)], text=_quantize_text),
    "fp8-product": Case(
        _scaled_product,
        _copies(208, 528, 272),
        _copies(8192, 4096, 4096),
        "torch._scaled_mm",
        text=_product_text,
        has_fp8_factors=True,
    ),
    **{
        recipe: Case(
            _linear,
            _layer(300, 200, 136),
            _layer(8192, 4096, 4096),
            "cuBLAS in bf16",
            recipe=recipe,
            has_fp8_factors=recipe in _FP8_FACTORS,
            max_distance=distance,
        )
        for recipe, distance in _DISTANCES.items()
        if recipe
    },
    **{
        f"grouped-{recipe}" if recipe else "grouped": Case(
            _group_by_group,
            _experts(500, 72, 40, 37),
            _experts(16384, 2048, 2048, 8),
            "cuBLAS in bf16",
            traced=_grouped,
            recipe=recipe,
            has_fp8_factors=recipe in _FP8_FACTORS,
            max_distance=_DISTANCES[recipe],
        )
        for recipe in (None, "current", "nvfp4")
    },
}
