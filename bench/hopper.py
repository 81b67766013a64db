"""Hopper's products beside CUTLASS's, and a whole GPT-2 step, counted on the simulator. No time is measured."""

import argparse
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import torch
import triton
from cutlass_peers import hopper as cutlass
from gpu_work import run_text
from halfulp import _simulator
from halfulp._simulator import global_bytes
from table import print_table
from workloads import gpt2

TARGET = "sm_90a"
# NVIDIA's figures for an H100 SXM: dense bf16 multiply-adds and bytes of HBM a second, and the bytes of L2.
PEAK_MULTIPLY_ADDS, PEAK_BYTES, L2_BYTES = 989.4e12 / 2, 3.35e12, 50 * 2**20
MAX_INSTRUCTIONS_OVER_CUTLASS = 1.2
_NAMES = {torch.bfloat16: "bf16", torch.float8_e4m3fn: "f8E4M3FN"}


def disassemble(kernel: _simulator.KernelCounts) -> str:
    with tempfile.TemporaryDirectory() as folder:
        cubin = Path(folder, "kernel.cubin")
        command = ["ptxas", f"-arch={TARGET}", "-e", kernel.name, "-o", str(cubin), "-"]
        subprocess.run(command, input=kernel.ptx, text=True, check=True)
        return subprocess.check_output([triton.knobs.nvidia.nvdisasm.path, "-c", cubin], text=True)


def count_per_wgmma(sass: str) -> float:
    """The instructions of the shortest loop that waits for a stage and multiplies it, over its `wgmma`s."""
    instructions: list[str] = []
    labels, loops = {}, []
    for label, instruction in re.findall(r"^(\.L\w+):|/\*[0-9a-f]{4,}\*/\s+([^;]*);", sass, re.MULTILINE):
        if label:
            labels[label] = len(instructions)
            continue
        instructions.append(instruction)
        if (branch := re.search(r"\bBRA\b.*`\((\S+)\)", instruction)) and branch[1] in labels:
            loops.append(instructions[labels[branch[1]] :])
    main = min((loop for loop in loops if "HGMMA" in str(loop) or "QGMMA" in str(loop)), key=len)
    return len(main) / sum("GMMA" in instruction for instruction in main)


def linear(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """What `cutlass.linear` computes: FP8 in chains of 128 with no scale, or bf16 and its rounding."""
    (m, k), n, element = a.shape, len(b), _NAMES[a.dtype]
    lhs, rhs, turned = (f"tensor<{rows}x{columns}x{element}>" for rows, columns in ((m, k), (n, k), (k, n)))
    result = f"tensor<{m}x{n}x{'bf16' if element == 'bf16' else 'f32'}>"
    body = f"%y = train.linear %a, %b : ({lhs}, {rhs}) -> {result}"
    if element != "bf16":
        body = f"""%empty = tensor.empty() : {turned}
          %turned = linalg.transpose ins(%b : {rhs}) outs(%empty : {turned}) permutation = [1, 0]
          %init = tensor.empty() : {result}
          %y = ordered.contract segment 4096 chained ins(%a, %turned : {lhs}, {turned}) outs(%init : {result})"""
    text = f"func.func @main(%a: {lhs}, %b: {rhs}) -> {result} {{ {body}\n return %y : {result} }}"
    return run_text(text, TARGET, a, b)[0]


def compare_product(dtype: torch.dtype, tile: str, m: int, n: int, k: int) -> tuple[list[list[str]], list[str]]:
    """Two rows, and the goals that are missed. At these sizes Halfulp is to choose CUTLASS's `tile`."""
    a, b = (torch.randint(-2, 3, (lines, k)).to(dtype) for lines in (m, n))
    name, rows, figures, kernels = f"{_NAMES[dtype]}, {m} x {n} x {k}", [], [], []
    runs: dict[str, Callable[..., torch.Tensor]] = {"Halfulp": linear, "CUTLASS": cutlass.linear}
    for who, run in runs.items():
        with _simulator.counting() as counts:
            result = run(a, b)
        if not torch.equal(result, (a.float() @ b.float().T).to(result.dtype)):
            raise SystemExit(f"{who} is wrong on {name}")
        (kernel,) = counts.kernels
        kernels.append(kernel.name)
        figures.append((count_per_wgmma(disassemble(kernel)), global_bytes(kernel.total)))
        rows.append([name, tile, who, f"{figures[-1][0]:.2f}", f"{figures[-1][1] / 2**20:.1f}"])
    (instructions, moved), (their_instructions, they_moved) = figures
    checks = {
        f"takes the tile of {kernels[0]}": tile not in kernels[0],
        "issues too many instructions": instructions > MAX_INSTRUCTIONS_OVER_CUTLASS * their_instructions,
        "moves more global bytes": moved > they_moved,
    }
    return rows, [f"{name}: Halfulp {miss}." for miss, is_missed in checks.items() if is_missed]


def report_products(quick: bool) -> None:
    rows: list[list[str]] = []
    misses: list[str] = []
    for dtype, tile, sizes in [
        (torch.bfloat16, "128x256_pairs", (2048, 2048, 2048)),
        (torch.float8_e4m3fn, "128x128_pairs", (2048, 1024, 4096)),
    ]:
        more, missed = compare_product(dtype, tile, *((256, 256, 256) if quick else sizes))
        rows, misses = rows + more, misses + missed
    print_table(["product", "tile", "by", "SASS instructions per wgmma", "global MiB"], rows)
    print("The goals do not apply to these sizes." if quick else "\n".join(misses) or "Halfulp meets its goals.", "\n")


def bound_seconds(counts: Counter[str], cached_bytes: int) -> float:
    """No GPU can run these launches sooner, if each finds `cached_bytes` in L2 and leaves as many there."""
    moved = counts["distinct_global_bytes"] - 2 * cached_bytes * counts["launches"]
    return max(counts["tensor_core_multiply_adds"] / PEAK_MULTIPLY_ADDS, moved / PEAK_BYTES)


def report_step(quick: bool) -> None:
    workload = gpt2(*((2, 64) if quick else (8, 1024)), quick, layers=12)
    forward = workload.through_halfulp(target=TARGET, executor="simulator", policy="cuda")
    with _simulator.counting(skips_wgmma=True) as counts:
        workload.time_step(forward)
    kinds: dict[str, list[Counter[str]]] = {}
    for kernel in counts.kernels:
        kinds.setdefault(re.split(r"_\d", kernel.name)[0], []).append(kernel.total)
    kinds = dict(sorted(kinds.items())) | {"all": [kernel.total for kernel in counts.kernels]}
    rows = []
    for kind, kernels in kinds.items():
        total = sum(kernels, Counter[str]())
        sizes = global_bytes(total), total["distinct_global_bytes"]
        bounds = (sum(bound_seconds(each, cached) for each in kernels) for cached in (L2_BYTES, 0))
        rows.append([kind, str(total["launches"]), *(f"{size / 2**30:.2f}" for size in sizes)])
        rows[-1] += [f"{2 * total['tensor_core_multiply_adds'] / 1e12:.3f}", *(f"{1000 * each:.2f}" for each in bounds)]
    print(f"{workload.name}, for {TARGET}. The last two columns are lower bounds for an H100, and no times.\n")
    columns = ["launches", "global GiB", "distinct GiB", "tensor-core TFLOP", "bound, ms", "with no help from L2"]
    print_table(["kernels", *columns], rows)


def report(quick: bool) -> None:
    torch.manual_seed(0)
    report_products(quick)
    report_step(quick)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev python bench/hopper.py", description=__doc__)
    parser.add_argument("part", choices=("products", "step"))
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to see that it runs")
    args = parser.parse_args()
    (report_products if args.part == "products" else report_step)(args.quick)


if __name__ == "__main__":
    main()
