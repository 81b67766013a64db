"""Counts what Halfulp's and Triton's kernels do on the simulator. It measures no time."""

import argparse
import os
import re
import subprocess
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import gpu_fp8
import gpu_work
import torch
from gpu_work import TARGET, Results, Work
from halfulp import _simulator
from halfulp._simulator import global_bytes, sector_bytes
from table import print_table

FAMILIES = gpu_work.FAMILIES | {"fp8": gpu_fp8.fp8}
# Rounding to bf16 alone gives about 0.002.
MAX_RELATIVE_ERROR = 0.005
MAX_BYTES_OVER_TRITON = 1.1
COLUMNS = [
    "launches",
    "global MiB",
    "in sectors",
    "bank conflicts",
    "in main loops",
    "instructions",
    "per tensor-core one",
    "registers",
    "spilled bytes",
]


@dataclass
class Figures:
    counts: Counter[str]
    registers: int
    spilled_bytes: int

    def cells(self) -> list[str]:
        counts, products = self.counts, self.counts["tensor_core_instructions"]
        return [
            str(counts["launches"]),
            f"{global_bytes(counts) / 2**20:.1f}",
            f"{sector_bytes(counts) / 2**20:.1f}",
            *(f"{counts[name]:,}" for name in ("bank_conflicts", "main_loop_bank_conflicts", "warp_instructions")),
            f"{counts['warp_instructions'] / products:.2f}" if products else "-",
            str(self.registers),
            str(self.spilled_bytes),
        ]


def assemble(kernel: _simulator.KernelCounts, target: str) -> Figures:
    command = ["ptxas", "-v", f"-arch={target}", "-e", kernel.name, "-o", os.devnull, "-"]
    log = subprocess.run(command, input=kernel.ptx, capture_output=True, text=True, check=True).stderr
    (registers,), (spilled,) = re.findall(r"Used (\d+) registers", log), re.findall(r"(\d+) bytes spill stores", log)
    return Figures(kernel.total, int(registers), int(spilled))


def combine(kernels: Sequence[Figures]) -> Figures:
    counts = sum((each.counts for each in kernels), Counter[str]())
    return Figures(counts, max(each.registers for each in kernels), sum(each.spilled_bytes for each in kernels))


def measure(work: Work, who: str, run: Callable[[], Results]) -> list[tuple[str, Figures]]:
    """The figures of each kernel, if the results are right."""
    with _simulator.counting() as counts:
        results = run()
    for result, expected in zip(results, work.expected, strict=True):
        error = ((result.float().view_as(expected) - expected).norm() / expected.norm()).item()
        if not error < MAX_RELATIVE_ERROR:
            raise SystemExit(f"{who} is off by {error:.2%} on {work.name}")
    return [(kernel.name, assemble(kernel, work.target)) for kernel in counts.kernels]


def shortcomings(ours: Figures, theirs: Figures | None) -> Iterable[str]:
    if ours.spilled_bytes:
        yield "spills"
    if ours.counts["main_loop_bank_conflicts"]:
        yield "has bank conflicts in a main loop"
    for count, verb, what in (global_bytes, "moves", "global bytes"), (sector_bytes, "touches", "sectors"):
        if theirs and count(ours.counts) > MAX_BYTES_OVER_TRITON * count(theirs.counts):
            yield f"{verb} {count(ours.counts) / count(theirs.counts):.2f} times Triton's {what}"


def report(quick: bool, families: Iterable[str] = FAMILIES, by_kernel: bool = False, alone: bool = False) -> None:
    torch.manual_seed(0)
    print(f"Counts on the simulator, for {TARGET} unless a row names its target. No time is measured.\n", flush=True)
    rows, misses = [], []
    for work in (work for family in families for work in FAMILIES[family](quick)):
        totals = {}
        for who, run in [("Halfulp", work.halfulp), ("Triton", work.triton)][: 1 if alone else 2]:
            if run is None:
                continue
            kernels = measure(work, who, run)
            totals[who] = combine([figures for _, figures in kernels])
            rows.append([work.name if who == "Halfulp" else "", who, *totals[who].cells()])
            rows += [["", f"  {name}", *figures.cells()] for name, figures in kernels if by_kernel]
        misses += [f"{work.name}: Halfulp {each}." for each in shortcomings(totals["Halfulp"], totals.get("Triton"))]
    print_table(["work", "by", *COLUMNS], rows)
    if quick:
        print("The goals do not apply to these sizes.")
    elif misses:
        print(*misses, sep="\n")
    elif not alone:
        print("Halfulp meets its goals for spills, bank conflicts and global bytes.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev python bench/gpu.py", description=__doc__)
    parser.add_argument("--only", choices=FAMILIES, help="count one family of kernels")
    parser.add_argument("--by-kernel", action="store_true", help="add a row for each kernel")
    parser.add_argument("--alone", action="store_true", help="leave Triton out")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to see that it runs")
    args = parser.parse_args()
    report(args.quick, [args.only] if args.only else FAMILIES, args.by_kernel, args.alone)


if __name__ == "__main__":
    main()
