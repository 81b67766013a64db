"""Compares each case with the reference's bits, on the GPU or else on the simulator. A GPU also times it."""

import argparse
import functools
from collections.abc import Callable, Sequence
from pathlib import Path

import torch

from .bundle import TARGETS, Bundle
from .cases import CASES
from .checker import REFUSALS, Checker
from .library import Runtime


def _stop_after_crash() -> None:
    """A crashed kernel ends its context, and then every later case would fail without having run."""
    try:
        if torch.cuda.is_initialized():  # type: ignore[no-untyped-call]
            torch.cuda.synchronize()
    except RuntimeError:
        raise SystemExit("the GPU takes no more work from this process; name the other cases to run them") from None


def _run_each(title: str, check: Callable[[str], str], names: Sequence[str]) -> list[bool]:
    """Whether each case passed. One that fails does not stop the others."""
    print(f"== {title}", flush=True)
    passed = []
    for name in names:
        try:
            outcome = check(name)
            passed.append(True)
        except (RuntimeError, OSError) as error:
            outcome = f"FAILED: {error}"
            passed.append(False)
        print(f"{name:18}{outcome}", flush=True)
        _stop_after_crash()
    return passed


def _check_values(title: str, checker: Checker, names: Sequence[str]) -> list[bool]:
    passed = _run_each(title, checker.compare, names)
    if refusing := [name for name in names if name in REFUSALS]:
        passed += _run_each(f"{title}, with an integer out of range", checker.refuse, refusing)
    return passed


def _parse_case(name: str) -> str:
    if name not in CASES:
        raise argparse.ArgumentTypeError(f"unknown case {name!r}; the cases are {', '.join(CASES)}")
    return name


def add_selection(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("cases", nargs="*", type=_parse_case, help=f"by default all: {', '.join(CASES)}")
    parser.add_argument(
        "--target", action="append", choices=TARGETS, help="by default the GPU's, or all on the simulator"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_selection(parser)
    args = parser.parse_args()
    folder = Path(__file__).parent.parent
    names, runtime = args.cases or list(CASES), Runtime(folder)
    make_checker = functools.partial(Checker, Bundle(folder), runtime)

    passed = []
    if torch.cuda.is_available():
        device = torch.device("cuda", torch.cuda.current_device())
        gpu, own = torch.cuda.get_device_name(device), runtime.get_target(*torch.cuda.get_device_capability(device))
        if own is None:
            parser.error(f"{gpu} is older than {TARGETS[0]}; set CUDA_VISIBLE_DEVICES= to use the simulator")
        for target in args.target or [own]:
            checker = make_checker(device, target)
            passed += _check_values(f"{target} on {gpu}", checker, names)
            title = f"forward and backward on {gpu}, beside PyTorch {torch.__version__}"
            passed += _run_each(title, checker.time, list(filter(checker.can_time, names)))
    else:
        for target in args.target or TARGETS:
            title = f"{target} on the simulator, since PyTorch finds no GPU"
            passed += _check_values(title, make_checker(torch.device("cpu"), target), names)
    print(f"{sum(passed)} passed, {len(passed) - sum(passed)} failed")
    return 0 if all(passed) else 1
