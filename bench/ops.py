"""The ops that memory bounds, forward and backward, beside Inductor in the same type."""

import ctypes
import statistics
from collections.abc import Callable
from dataclasses import dataclass

import torch
from goals import Goal
from table import print_table
from timing import in_turns, ratio, seconds_of
from torch.nn import functional

ROUNDS = 21
DTYPES = {"bf16": torch.bfloat16, "f32": torch.float32}


@dataclass(frozen=True)
class Op:
    name: str
    function: Callable[..., torch.Tensor]
    shapes: list[tuple[int, ...]]
    # The number of indices, which come last, and their bound.
    indices: tuple[int, int] | None = None
    passes: tuple[str, ...] = ("forward", "backward")


def list_ops(rows: int, words: int) -> list[Op]:
    return [
        Op("layer norm", lambda x, w, b: functional.layer_norm(x, [768], w, b), [(rows, 768), (768,), (768,)]),
        Op("softmax", lambda x: x.softmax(-1), [(rows, 1024)]),
        Op("cross entropy", lambda x, y: functional.cross_entropy(x, y), [(rows // 8, words)], (rows // 8, words)),
        Op("embedding", lambda w, ids: functional.embedding(ids, w), [(words, 768)], (rows, words), ("backward",)),
    ]


def time_op(op: Op, dtype: torch.dtype, rounds: int) -> dict[str, dict[str, list[float]]]:
    """The seconds of each pass, by compiler."""
    torch.manual_seed(0)
    leaves = [torch.randn(shape, dtype=dtype, requires_grad=True) for shape in op.shapes]
    operands = leaves + ([torch.randint(op.indices[1], op.indices[:1])] if op.indices else [])
    seed = torch.randn_like(op.function(*operands))
    compiled = {
        "Halfulp": torch.compile(op.function, backend="halfulp", dynamic=False, options={"strict": True}),
        "Inductor": torch.compile(op.function, dynamic=False),
    }
    ours, theirs = (torch.autograd.grad(run(*operands), leaves[0], seed)[0].float() for run in compiled.values())
    if not (ours - theirs).norm() < 0.02 * theirs.norm():
        raise SystemExit(f"Halfulp and Inductor disagree on the gradient of {op.name} in {dtype}")

    def timer(run: Callable[..., torch.Tensor], which: str) -> Callable[[], float]:
        def time_backward() -> float:
            result = run(*operands)
            return seconds_of(lambda: torch.autograd.grad(result, leaves, seed))

        return time_backward if which == "backward" else lambda: seconds_of(lambda: run(*operands))

    return {which: in_turns({name: timer(run, which) for name, run in compiled.items()}, rounds) for which in op.passes}


def keep_freed_memory() -> None:
    """Halfulp keeps its results' memory. From here on malloc does too, so that Inductor is not timed on page faults."""
    trim_threshold, most_mappings = -1, -4
    for setting, value in (trim_threshold, 2**31 - 1), (most_mappings, 0):
        ctypes.CDLL(None).mallopt(setting, value)


def report(quick: bool) -> list[Goal]:
    keep_freed_memory()
    rows, goals = [], []
    for op in list_ops(*((64, 99) if quick else (4096, 50257))):
        ratios = []
        for name, dtype in DTYPES.items():
            for which, seconds in time_op(op, dtype, 1 if quick else ROUNDS).items():
                ratios.append(ratio(*seconds.values()))
                times = [f"{1000 * statistics.median(each):.2f}" for each in seconds.values()]
                rows.append([op.name, " x ".join(map(str, op.shapes[0])), name, which, *times, f"{ratios[-1]:.2f}"])
        goals.append(Goal(f"{op.name}: least speed over Inductor", min(ratios), 1))
    torch.compiler.reset()
    print_table(["op", "sizes", "type", "pass", "Halfulp, ms", "Inductor, ms", "speed over Inductor"], rows)
    return goals
