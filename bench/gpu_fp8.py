"""The FP8 work that the GPU part of the benchmark counts. Each is one op, so it is given as IR."""

from collections.abc import Iterator

import torch
from gpu_work import Work, normal, run_text
from triton_peers import matmul, quantize

TARGET = "sm_89"
E4M3 = torch.float8_e4m3fn
BLOCK = 32
# A step is one chain of 128 terms, and a second set of sums leaves no registers for a larger tile.
TILING = matmul.Tiling(128, 128, 128, 8, 3)


def product(m: int, n: int, k: int) -> Work:
    x, weight, scale = (normal(m, k) * 64).to(E4M3), (normal(n, k) * 64).to(E4M3), 2**-6
    lhs, rhs, result = f"tensor<{m}x{k}xf8E4M3FN>", f"tensor<{n}x{k}xf8E4M3FN>", f"tensor<{m}x{n}x"
    text = f"""
      func.func @main(%x: {lhs}, %w: {rhs}, %a: tensor<f32>, %b: tensor<f32>) -> {result}bf16> {{
        %sum = train.quantized_matmul forward (%x, %a), (%w, %b) recipe <current>
            : ({lhs}, tensor<f32>, {rhs}, tensor<f32>) -> {result}f32>
        %y = train.cast %sum : {result}f32> to {result}bf16>
        return %y : {result}bf16>
      }}"""
    return Work(
        f"{TARGET}: E4M3 product, {m} x {n} x {k}",
        lambda: run_text(text, TARGET, x, weight, torch.tensor(scale), torch.tensor(scale)),
        lambda: [matmul.matmul(x, weight.T, torch.bfloat16, TILING, TARGET, chain_scale=scale**2)],
        [x.float() @ weight.float().T * scale**2],
        TARGET,
    )


def mxfp8_copy(x: torch.Tensor) -> list[torch.Tensor]:
    blocks = x.float().reshape(len(x), -1, BLOCK)
    scales = (blocks.abs().amax(2) / torch.finfo(E4M3).max).log2().ceil().exp2()
    return [(blocks / scales[..., None]).to(E4M3).float(), scales]


def both_copies(rows: int, columns: int, target: str) -> Work:
    x, given = normal(rows, columns), f"tensor<{rows}x{columns}xbf16>"
    quantizer = f"<e4m3, scale = e8m0, block = 1x{BLOCK}>"
    parts = ", ".join(
        f"tensor<{lines}x{terms}xf8E4M3FN>, tensor<{lines}x{terms // BLOCK}xf8E8M0FNU>"
        for lines, terms in (x.shape, x.T.shape)
    )
    text = f"""
      func.func @main(%x: {given}) -> ({parts}) {{
        %y:4 = train.quantize %x rows {quantizer} columns {quantizer} : ({given}) -> ({parts})
        return %y#0, %y#1, %y#2, %y#3 : {parts}
      }}"""
    return Work(
        f"{target}: both mxfp8 copies, {rows} x {columns}",
        lambda: run_text(text, target, x),
        # Triton has no E4M3 before Ada.
        (lambda: quantize.mxfp8(x, target)) if target == TARGET else None,
        [*mxfp8_copy(x), *mxfp8_copy(x.T)],
        target,
    )


def fp8(quick: bool) -> Iterator[Work]:
    tokens, inputs, outputs = (256, 128, 256) if quick else (4096, 768, 3072)
    yield product(tokens, outputs, inputs)
    for target in (TARGET, "sm_80"):
        yield both_copies(tokens, outputs, target)
