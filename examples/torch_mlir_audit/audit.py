"""Audits what the torch-mlir package makes of some bf16 ops, and runs each as written and as Halfulp mends it.

Prints a table of the findings, and of each result's worst error in bf16 ulps against PyTorch in f64.
docs/linalg.md says how to run it.
"""

import argparse
import ctypes
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from torch_mlir import fx, ir
from torch_mlir.execution_engine import ExecutionEngine
from torch_mlir.passmanager import PassManager
from torch_mlir.runtime import get_ranked_memref_descriptor

TOOLS = Path(__file__).resolve().parents[2] / "build" / "bin"

# Plain loops in the order of the IR, with no pass that could drop a rounding.
TO_LLVM = """builtin.module(
    one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map},
    buffer-results-to-out-params{modify-public-functions}, func.func(llvm-request-c-wrappers),
    convert-linalg-to-loops, expand-strided-metadata, lower-affine, convert-scf-to-cf, convert-to-llvm,
    reconcile-unrealized-casts)"""


@dataclass
class Case:
    name: str
    function: Callable[..., Any]
    shapes: Sequence[Sequence[int]]
    # Ops that torch-mlir should lower directly, and not decompose first.
    whole_ops: Sequence[str] = ()
    # Added to the last input, to keep results away from 0, where an ulp is no measure.
    shift: float = 0


def conv_backward(groups: int) -> Callable[..., Any]:
    options = ([8], [2, 2], [1, 1], [1, 1], False, [0, 0], groups, [True, True, True])
    return lambda dy, x, w: torch.ops.aten.convolution_backward(dy, x, w, *options)


ROWS, IMAGES, GRADIENT = (4, 4096), (2, 64, 32, 32), (2, 8, 16, 16)
CASES = [
    Case("sum", lambda x: x.sum(1), [ROWS]),
    Case("mean", lambda x: x.mean(1), [ROWS]),
    Case("vector norm", lambda x: torch.linalg.vector_norm(x, dim=1), [ROWS]),
    Case("layer norm", lambda x, w, b: F.layer_norm(x, ROWS[1:], w, b), [ROWS, ROWS[1:], ROWS[1:]], shift=2),
    Case("log-softmax", lambda x: F.log_softmax(x, 1), [ROWS]),
    Case("average pool, 7 x 7", lambda x: F.avg_pool2d(x, 7, 2, 3), [IMAGES]),
    Case("global average pool", lambda x: F.adaptive_avg_pool2d(x, 1), [IMAGES]),
    Case("convolution", lambda x, w, b: F.conv2d(x, w, b, padding=1), [IMAGES, (8, 64, 3, 3), (8,)]),
    Case("its backward", conv_backward(1), [GRADIENT, IMAGES, (8, 64, 3, 3)]),
    Case(
        "with 2 groups, lowered whole",
        conv_backward(2),
        [GRADIENT, IMAGES, (8, 32, 3, 3)],
        ["aten.convolution_backward"],
    ),
]


class Wrapper(torch.nn.Module):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        self.function = function

    def forward(self, *inputs: torch.Tensor) -> Any:
        return self.function(*inputs)


def audit(source: Path) -> list[str]:
    """The ops in which the audit finds a narrow sum."""
    command: list[str | Path] = [TOOLS / "halfulp-opt", "--train-audit-precision", source]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    findings = re.findall(r"error: '([\w.]+)' accumulates", done.stderr)
    if done.returncode != bool(findings):
        sys.exit(done.stderr)
    return findings


def run_as_written(source: Path, inputs: list[torch.Tensor], like: list[torch.Tensor]) -> list[torch.Tensor]:
    libraries = subprocess.check_output(["llvm-config-22", "--libdir"], text=True).strip()
    results = [torch.empty(exact.shape, dtype=torch.bfloat16) for exact in like]
    descriptors = [get_ranked_memref_descriptor(t.view(torch.int16).numpy()) for t in (*inputs, *results)]
    with ir.Context():
        module = ir.Module.parse(source.read_text())
        PassManager.parse(TO_LLVM).run(module.operation)
        engine = ExecutionEngine(module, shared_libs=[f"{libraries}/libmlir_c_runner_utils.so"])
        engine.invoke("main", *(ctypes.pointer(ctypes.pointer(descriptor)) for descriptor in descriptors))
    return results


def run_mended(source: Path, inputs: list[torch.Tensor], flags: list[str]) -> list[torch.Tensor]:
    mended, arguments, results = (source.with_name(n) for n in ("mended.mlir", "in.safetensors", "out.safetensors"))
    passes = ["--train-upcast-accumulators", "--train-audit-precision"]
    subprocess.run([TOOLS / "halfulp-opt", *passes, source, "-o", mended], check=True)
    save_file({f"arg{i}": tensor for i, tensor in enumerate(inputs)}, arguments)
    subprocess.run([TOOLS / "halfulp-run", mended, f"--inputs={arguments}", f"--outputs={results}", *flags], check=True)
    tensors = load_file(results)
    return [tensors[f"result{i}"] for i in range(len(tensors))]


def format_errors(results: list[torch.Tensor], exact: list[torch.Tensor]) -> str:
    ulps = [2.0 ** (value.abs().log2().floor() - 7) for value in exact]
    errors = [((got - want).abs() / ulp).max() for got, want, ulp in zip(results, exact, ulps, strict=True)]
    return ", ".join(f"{error:.2f}" for error in errors)


def measure(case: Case, folder: Path) -> list[str]:
    generator = torch.Generator().manual_seed(0)
    inputs = [torch.rand(shape, generator=generator).bfloat16() for shape in case.shapes]
    inputs[-1] += case.shift
    exact = case.function(*(tensor.double() for tensor in inputs))
    exact = list(exact) if isinstance(exact, tuple) else [exact]

    source = folder / "source.mlir"
    module = fx.export_and_import(
        Wrapper(case.function), *inputs, output_type="linalg-on-tensors", backend_legal_ops=list(case.whole_ops) or None
    )
    source.write_text(str(module))
    runs = [
        run_as_written(source, inputs, exact),
        run_mended(source, inputs, []),
        run_mended(source, inputs, ["--target=sm_80", "--executor=simulator"]),
    ]
    findings = ", ".join(f"`{name}`" for name in audit(source)) or "none"
    return [case.name, findings, *(format_errors(results, exact) for results in runs)]


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    print(f"torch-mlir {version('torch-mlir')}, torch {version('torch')}\n")
    print("| op | narrow sums | as written | mended, CPU | mended, simulated sm_80 |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for case in CASES:
            print(f"| {' | '.join(measure(case, Path(folder)))} |", flush=True)


if __name__ == "__main__":
    main()
