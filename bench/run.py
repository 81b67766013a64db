"""Times Halfulp beside its peers on this CPU, counts what its GPU kernels do, and prints Markdown tables."""

import argparse
import os
import platform
import re
import tempfile
from pathlib import Path

import gemm

PARTS = ("gemm", "convolution", "step", "optimizer", "recipes", "gpu")


def processor_name() -> str:
    found = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else platform.machine()


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--only", choices=PARTS, help="run one part")
    parser.add_argument("--threads", type=int, help="how many processors to use (default: all)")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to see that it runs; the times mean nothing")
    args = parser.parse_args()
    processors = sorted(os.sched_getaffinity(0))
    threads = len(processors) if args.threads is None else args.threads
    if not 1 <= threads <= len(processors):
        parser.error(f"--threads must be from 1 to {len(processors)}")
    # XLA has no setting for its thread count, but every library respects this.
    os.sched_setaffinity(0, processors[:threads])

    print(f"{processor_name()}, {threads} threads\n", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        # Empty caches, so that a first step is a cold one.
        os.environ["HALFULP_CACHE_DIR"] = os.path.join(folder, "halfulp")
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = os.path.join(folder, "inductor")
        if args.only in (None, "gemm"):
            gemm.report(threads, args.quick, Path(folder))
        if args.only in (None, "convolution"):
            import convolution  # PyTorch reads the affinity and the cache folder when it loads.

            convolution.report(threads, args.quick)
        if args.only in (None, "step"):
            import step

            step.report(threads, args.quick)
        if args.only in (None, "optimizer"):
            import optimizer

            optimizer.report(threads, args.quick)
        if args.only in (None, "recipes"):
            import grouped
            import recipes

            recipes.report(threads, args.quick)
            grouped.report(args.quick)
        if args.only in (None, "gpu"):
            import gpu

            gpu.report(args.quick)


if __name__ == "__main__":
    main()
