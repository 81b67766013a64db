"""Times the simulator itself, on the GPU benchmark's work. This says nothing of a GPU's speed."""

import argparse
import time
from collections.abc import Callable
from typing import Any
from unittest import mock

import torch
from gpu_work import FAMILIES
from halfulp import _simulator
from table import print_table


def time_launches(run: Callable[[], object]) -> float:
    """The CPU seconds that `run` spends launching kernels, and so not compiling them."""
    launch, seconds = _simulator.Module.launch, 0.0

    def timed(*arguments: Any, **options: Any) -> None:
        nonlocal seconds
        start = time.process_time()
        launch(*arguments, **options)
        seconds += time.process_time() - start

    with mock.patch.object(_simulator.Module, "launch", timed):
        run()
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev python bench/simulator.py", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to see that it runs")
    quick = parser.parse_args().quick
    torch.manual_seed(0)
    torch.set_num_threads(1)
    rows = []
    for family in FAMILIES.values():
        for work in family(quick):
            # Triton's kernels, which stay the same while Halfulp's change. A family has them for all or none.
            if work.triton is None:
                break
            with _simulator.counting() as counts:
                seconds = time_launches(work.triton)
            millions = counts.total["warp_instructions"] / 1e6
            rows.append([work.name, f"{millions:.1f}", f"{seconds:.2f}", f"{millions / seconds:.1f}"])
    print_table(["work", "million warp instructions", "CPU seconds", "million a second"], rows)


if __name__ == "__main__":
    main()
