"""Times Halfulp beside its peers on this CPU, counts what its GPU kernels do, and prints Markdown tables."""

import argparse
import importlib
import os
import platform
import re
import tempfile
from pathlib import Path

import gemm
from goals import Goal, plot_goals, print_goals

PARTS = ("gemm", "step", "scaling", "ops", "convolution", "optimizer", "recipes", "gpu", "hopper")


def processor_name() -> str:
    found = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else platform.machine()


def run_part(part: str, threads: int, quick: bool, folder: Path) -> list[Goal] | None:
    # An empty cache, so that a first step is a cold one.
    os.environ["HALFULP_CACHE_DIR"] = str(folder / part)
    if part == "gemm":
        return gemm.report(threads, quick, folder)
    # PyTorch reads the affinity and the cache folder when it loads.
    importlib.import_module("torch").set_num_threads(threads)
    goals: list[Goal] | None = importlib.import_module(part).report(quick)
    return goals


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS, help="run these parts")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the figures that have a goal")
    parser.add_argument("--threads", type=int, help="how many processors to use (default: all)")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to see that it runs; the times mean nothing")
    args = parser.parse_args()
    processors = sorted(os.sched_getaffinity(0))
    threads = len(processors) if args.threads is None else args.threads
    if not 1 <= threads <= len(processors):
        parser.error(f"--threads must be from 1 to {len(processors)}")
    if args.plot and not args.plot.parent.is_dir():
        parser.error(f"--plot: there is no folder {args.plot.parent}")
    # XLA has no setting for its thread count, but every library respects this.
    os.sched_setaffinity(0, processors[:threads])

    machine = f"{processor_name()}, {threads} threads"
    print(f"{machine}\n", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = os.path.join(folder, "inductor")
        goals = [
            goal
            for part in PARTS
            if part in args.only
            for goal in run_part(part, threads, args.quick, Path(folder)) or ()
        ]
    if goals:
        print_goals(goals)
        if args.plot:
            plot_goals(goals, machine, args.plot)


if __name__ == "__main__":
    main()
