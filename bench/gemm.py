"""GFLOP/s of the matrix products in the steps of GPT-2 and Llama, beside other libraries and the FMA peak.

Each library runs in a process of its own, one at a time, so that no idle pool's spinning slows another.
"""

import json
import os
import statistics
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from goals import Goal
from table import print_table

HERE = Path(__file__).parent
LIBRARIES = ("Halfulp", "PyTorch", "oneDNN", "OpenBLAS", "XLA")
ROUNDS = 2
TOKENS = 512
SUMMARIES: dict[str, Callable[[Sequence[float]], float]] = {"median": statistics.median, "least": min}
# Each linear layer's inputs and outputs.
LAYERS = {
    "GPT-2 qkv": (768, 2304),
    "GPT-2 attention out": (768, 768),
    "GPT-2 MLP in": (768, 3072),
    "GPT-2 MLP out": (3072, 768),
    "GPT-2 head": (768, 50257),
    "Llama q, o": (576, 576),
    "Llama k, v": (576, 192),
    "Llama gate, up": (576, 1536),
    "Llama down": (1536, 576),
    "Llama head": (576, 49152),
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
    command = [str(program), str(threads), str(10**6 if quick else 10**7)]
    # Runs about as short as the products, since the best of those counts too.
    return max(float(subprocess.check_output(command)) for _ in range(40))


def measure_library(library: str, request: dict[str, Any]) -> dict[str, Any]:
    # These two would hold OpenBLAS to another processor's kernel and blocking.
    environment = {
        name: value for name, value in os.environ.items() if name not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    }
    # Halfulp keeps its results' memory, so the others do too, and none is timed on page faults.
    environment |= {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 32)}
    command = [sys.executable, str(HERE / "gemm_worker.py"), library]
    answer: dict[str, Any] = json.loads(
        subprocess.check_output(command, input=json.dumps(request), env=environment, text=True)
    )
    return answer


def report(threads: int, quick: bool, folder: Path) -> list[Goal]:
    cases = products(quick)
    request = {"cases": cases, "threads": threads, "seconds": 0.01 if quick else 0.15}
    peak, rounds = 0.0, []
    for _ in range(1 if quick else ROUNDS):
        peak = max(peak, measure_peak(threads, quick, folder))
        rounds.append({name: measure_library(name, request) for name in LIBRARIES})

    print(f"Matrix products, GFLOP/s, best call of {len(rounds)} rounds. The f32 FMA peak is {peak:.0f}.")
    print("; ".join(rounds[0][name]["version"] for name in LIBRARIES), end="\n\n")
    rows = []
    ratios: dict[str, list[tuple[float, float]]] = {"bf16": [], "f32": []}
    for index, case in enumerate(cases):
        # A library that lacks the type reports 0.
        ours, *peers = (max(answers[name]["rates"][index] for answers in rounds) for name in LIBRARIES)
        ratios[case["dtype"]].append((ours / peak, ours / max(peers)))
        sizes = " x ".join(map(str, case["sizes"]))
        rates = [f"{rate:.0f}" if rate else "-" for rate in (ours, *peers)]
        shares = [f"{ours / max(peers):.2f}", f"{ours / peak:.0%}"]
        rows.append([case["name"], sizes, case["layout"], case["dtype"], *rates, *shares])
    print_table(["product", "M x N x K", "layout", "type", *LIBRARIES, "over the best peer", "of peak"], rows)
    return [
        Goal(f"products in {dtype}: {which} {name}", summarize(column), bound)
        for dtype, pairs in ratios.items()
        for name, column, bound in zip(
            ("share of FMA peak", "speed over the best peer"), zip(*pairs, strict=True), (0.85, 1), strict=True
        )
        for which, summarize in SUMMARIES.items()
    ]
