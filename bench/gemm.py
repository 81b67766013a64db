"""GFLOP/s of the matrix products in distilgpt2's training step, beside other libraries and the FMA peak.

Each library runs in a process of its own, one at a time, so that no idle pool's spinning slows another.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from table import print_table

HERE = Path(__file__).parent
LIBRARIES = ("Halfulp", "PyTorch", "OpenBLAS", "XLA")
ROUNDS = 2
TOKENS = 512
# Each linear layer's inputs and outputs.
LAYERS = {
    "qkv": (768, 2304),
    "attention out": (768, 768),
    "MLP in": (768, 3072),
    "MLP out": (3072, 768),
    "head": (768, 50257),
}


def products(quick: bool) -> list[dict[str, Any]]:
    """A layer's three products. A layout says whether each operand is stored transposed (T) or not (N)."""
    tokens, layers = (16, {"tiny": (32, 48)}) if quick else (TOKENS, LAYERS)
    return [
        {"name": f"{layer}, {role}", "layout": layout, "sizes": sizes, "dtype": dtype}
        for dtype in ("bf16", "f32")
        for layer, (inputs, outputs) in layers.items()
        for role, layout, sizes in (
            ("y", "NT", (tokens, outputs, inputs)),
            ("dx", "NN", (tokens, inputs, outputs)),
            ("dW", "TN", (outputs, inputs, tokens)),
        )
    ]


def measure_peak(threads: int, quick: bool, folder: Path) -> float:
    program = folder / "fma_peak"
    subprocess.run(["clang", "-O2", "-march=native", "-pthread", HERE / "fma_peak.c", "-o", program], check=True)
    command = [str(program), str(threads), str(10**6 if quick else 10**8)]
    return max(float(subprocess.check_output(command)) for _ in range(5))


def measure_library(library: str, request: dict[str, Any]) -> dict[str, Any]:
    # These two would hold OpenBLAS to another processor's kernel and blocking.
    environment = {
        name: value for name, value in os.environ.items() if name not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    }
    command = [sys.executable, str(HERE / "gemm_worker.py"), library]
    answer: dict[str, Any] = json.loads(
        subprocess.check_output(command, input=json.dumps(request), env=environment, text=True)
    )
    return answer


def report(threads: int, quick: bool, folder: Path) -> None:
    cases = products(quick)
    peak = measure_peak(threads, quick, folder)
    request = {"cases": cases, "threads": threads, "seconds": 0.01 if quick else 0.3}
    rounds = [{name: measure_library(name, request) for name in LIBRARIES} for _ in range(1 if quick else ROUNDS)]

    print(f"Matrix products, GFLOP/s, best call of {len(rounds)} rounds. The f32 FMA peak is {peak:.0f}.")
    print("; ".join(rounds[0][name]["version"] for name in LIBRARIES), end="\n\n")
    rows = []
    for index, case in enumerate(cases):
        # A library that lacks the type reports 0.
        ours, *peers = (max(answers[name]["rates"][index] for answers in rounds) for name in LIBRARIES)
        sizes = " x ".join(map(str, case["sizes"]))
        rates = [f"{rate:.1f}" if rate else "-" for rate in (ours, *peers)]
        ratios = [f"{ours / max(peers):.2f}", f"{ours / peak:.0%}"]
        rows.append([case["name"], sizes, case["layout"], case["dtype"], *rates, *ratios])
    print_table(["product", "M x N x K", "layout", "type", *LIBRARIES, "over the best peer", "of peak"], rows)
