"""Builds the bundle. This file alone needs the compiler, and is left out of it."""

import argparse
import shutil
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from halfulp import _native
from halfulp._autograd import CompiledGraph

from .bundle import TARGETS, Bundle, Size
from .case import Case
from .cases import CASES
from .inputs import Input
from .main import add_selection
from .step import Step, Wiring, make_inputs

MAX_BYTES = 64 * 2**20


class _Called(Exception):
    """Ends a call once its graph and arguments are known."""


def _trace(case: Case, inputs: Sequence[Input]) -> tuple[str, Wiring]:
    """The IR that `torch.compile` makes of a case. Nothing runs, so the inputs' memory is never touched."""
    if case.text:
        return case.text(*inputs), Wiring([(number, None) for number in range(len(inputs))], [], [])

    def call(graph: CompiledGraph, *given: Any, **_: Any) -> None:
        raise _Called(graph, given)

    options: dict[str, Any] = {"strict": True, "policy": "cuda", "executor": "reference", "recipe": case.recipe}
    tensors = [torch.empty(each.shape, dtype=each.dtype, requires_grad=each.dtype.is_floating_point) for each in inputs]
    torch.compiler.reset()
    function = case.traced or case.function
    try:
        with mock.patch.object(CompiledGraph, "__call__", call):
            torch.compile(function, backend="halfulp", fullgraph=True, dynamic=case.dynamic, options=options)(*tensors)
    except _Called as called:
        graph, given = called.args
    torch.manual_seed(0)
    numbers = {id(tensor): number for number, tensor in enumerate(tensors)}
    values = [argument(given) for argument in graph.module.arguments]
    wiring = Wiring(
        [
            (numbers[id(value)], None) if id(value) in numbers else (None, torch.as_tensor(value).item())
            for value in values
        ],
        [(is_result, index) for is_result, index, _ in graph.saved],
        [numbers[id(values[argument])] for argument in graph.module.gradients],
        graph.added,
        graph.backward_scales,
        shows_all=case.recipe is not None,
    )
    return graph.module.text, wiring


def _compile(bundle: Bundle, name: str, size: Size, text: str, target: str) -> None:
    command = ["halfulp-compile", "-", f"--target={target}", f"--tune={str(CASES[name].tunes).lower()}", "-o", "-"]
    bundle.write_library(name, size, target, subprocess.check_output(command, input=text.encode()))


def _interpret(bundle: Bundle, name: str, text: str, target: str) -> None:
    functions = _native.compile(text, name, {"executor": "reference", "target": target}, torch.Tensor)
    inputs = make_inputs(CASES[name].compared, torch.device("cpu"))
    step = Step(lambda function, given: functions[function](given, 1), bundle.read_wiring(name, "compared"), inputs)
    bundle.write_bits(name, target, step())


def build(folder: Path, libraries: Path, names: Sequence[str], targets: Sequence[str]) -> int:
    """Gives the bundle's bytes."""
    ignored = shutil.ignore_patterns(Path(__file__).name, "__pycache__")
    shutil.copytree(Path(__file__).parent, folder / "gpu_check", ignore=ignored)
    (folder / "__main__.py").write_text("from gpu_check.main import main\n\nraise SystemExit(main())\n")
    for library in ("runtime", "simulator"):
        shutil.copy(libraries / f"libhalfulp-{library}.so", folder)

    bundle = Bundle(folder)
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        jobs = []
        for name in names:
            sizes: dict[Size, Sequence[Input]] = {"compared": CASES[name].compared, "timed": CASES[name].timed}
            for size in filter(sizes.get, sizes):
                text, wiring = _trace(CASES[name], sizes[size])
                bundle.write_wiring(name, size, wiring)
                for target in targets:
                    jobs.append(pool.submit(_compile, bundle, name, size, text, target))
                    if size == "compared":
                        jobs.append(pool.submit(_interpret, bundle, name, text, target))
        for job in jobs:
            job.result()
    return sum(path.stat().st_size for path in folder.rglob("*"))


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev gpu-check", description=__doc__)
    parser.add_argument("--libraries", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--output", type=Path, required=True, help=argparse.SUPPRESS)
    add_selection(parser)
    args = parser.parse_args()
    if (args.output / "gpu_check").is_dir():
        shutil.rmtree(args.output)
    size = build(args.output, args.libraries, args.cases or list(CASES), args.target or TARGETS)
    print(f"{args.output}: {size / 2**20:.1f} MiB", flush=True)
    if size >= MAX_BYTES:
        sys.exit(f"the bundle must stay under {MAX_BYTES // 2**20} MiB")
    return 0


if __name__ == "__main__":
    sys.exit(main())
