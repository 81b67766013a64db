"""Feeds changed files to one of Halfulp's readers, or changed IR to the whole compiler. It fails at a crash."""

import argparse
import hashlib
import itertools
import os
import random
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import mutate_ir
from seeds import READERS

TARGETS = ["cpu", "cpu", "sm_80", "sm_90a"]
TIMEOUT = 60


def fuzz_reader(args, folder):
    corpus = folder / "corpus"
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(READERS[args.reader]()):
        (corpus / f"seed-{number}").write_bytes(seed)
    limit = f"-runs={args.runs}" if args.runs else f"-max_total_time={args.seconds}"
    flags = [limit, f"-seed={args.seed}", f"-timeout={TIMEOUT}", f"-artifact_prefix={folder}/", "-verbosity=0"]
    command = ["halfulp-fuzz", corpus, *flags, "-print_funcs=0", "-print_final_stats=1"]
    return subprocess.run(command, env=os.environ | {"HALFULP_READER": args.reader}, check=False).returncode


def crashes_upstream(path):
    """Whether MLIR's own tool dies of parsing it, which Halfulp cannot prevent."""
    return subprocess.run(["mlir-opt", path], capture_output=True, check=False).returncode < 0


def compile_once(path, target):
    command = ["halfulp-compile", path, f"--target={target}", "-o", os.devnull]
    environment = os.environ | {"HALFULP_CACHE_DIR": os.devnull, "TMPDIR": str(path.parent)}
    try:
        done = subprocess.run(command, capture_output=True, env=environment, timeout=TIMEOUT, check=False)
    except subprocess.TimeoutExpired:
        return "timed out"
    if done.returncode not in (0, 1) or re.search(rb"internal compiler error|Sanitizer|LLVM ERROR", done.stderr):
        return "crashed upstream" if crashes_upstream(path) else "crashed"
    return "refused" if done.returncode else "compiled"


def fuzz_ir(args, folder):
    seeds, outcomes, end = mutate_ir.read_seeds(), Counter(), time.monotonic() + args.seconds
    for run in (
        range(args.runs) if args.runs else itertools.takewhile(lambda _: time.monotonic() < end, itertools.count())
    ):
        generator = random.Random(f"{args.seed}-{run}")
        path, target = folder / f"{args.seed}-{run}.mlir", generator.choice(TARGETS)
        # Not by position, so that a new test changes few of the runs.
        seed = min(seeds, key=lambda text: hashlib.md5(f"{path.name}{text}".encode()).digest())
        path.write_text(mutate_ir.mutate(seed, generator))
        outcomes[outcome := compile_once(path, target)] += 1
        if outcome in ("compiled", "refused"):
            path.unlink()
        else:
            print(f"{outcome}: halfulp-compile {path} --target={target} -o {os.devnull}", flush=True)
    print(
        ", ".join(
            f"{outcomes[each]} {each}" for each in ("compiled", "refused", "crashed", "timed out", "crashed upstream")
        )
    )
    return outcomes["crashed"] or outcomes["timed out"]


def main():
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("reader", choices=[*READERS, "ir"])
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--runs", type=int, help="a number of inputs, in place of a time")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--folder", type=Path, required=True, help=argparse.SUPPRESS)
    args = parser.parse_args()
    folder = args.folder / args.reader
    folder.mkdir(parents=True, exist_ok=True)
    return 1 if (fuzz_ir if args.reader == "ir" else fuzz_reader)(args, folder) else 0


if __name__ == "__main__":
    sys.exit(main())
