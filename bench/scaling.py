"""How compile time, step time and memory grow with ten times the layers, the batch, or attention's length."""

import ctypes
import functools
import gc
import re
import statistics
from collections.abc import Callable
from pathlib import Path

import torch
from goals import Goal
from halfulp import _native
from table import print_table
from timing import in_turns, ratio, seconds_of
from torch.nn import functional
from workloads import Workload, llama

ROUNDS = 5
# With few words, nearly all the work is in the layers.
SIZES = {"vocab_size": 256, "hidden_size": 384, "intermediate_size": 1024, "num_attention_heads": 6}


def _read_mib(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())[0]) / 1024


def measure_memory(run: Callable[[], object]) -> float:
    """The MiB by which the process grows at most, once all that it does not use has gone back to the system."""
    gc.collect()
    _native.empty_pool()
    _native.release_cached_memory()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = _read_mib("VmRSS")
    run()
    return _read_mib("VmHWM") - before


def compare_models(workloads: dict[str, Workload], rounds: int) -> tuple[list[list[str]], dict[str, list[float]]]:
    """A row for each, and its three figures over the first one's."""
    steps = {name: functools.partial(each.time_step, each.through_halfulp()) for name, each in workloads.items()}
    first = {name: step() for name, step in steps.items()}
    seconds = in_turns(steps, rounds)
    rows, figures = [], {}
    for name, workload in workloads.items():
        workload.model.zero_grad()
        step = statistics.median(seconds[name])
        figures[name] = [first[name] - step, step, measure_memory(steps[name])]
        rows.append([name, f"{figures[name][0]:.1f}", f"{step:.3f}", f"{figures[name][2]:.0f}"])
    base = next(iter(workloads))
    growths = {
        name: [own / other for own, other in zip(each, figures[base], strict=True)] for name, each in figures.items()
    }
    for name, growth in growths.items():
        growth[1] = ratio(seconds[base], seconds[name])
    return rows, growths


def measure_attention(length: int) -> tuple[float, float]:
    """The seconds and the MiB of causal attention, forward and backward."""
    leaves = [torch.randn(2, 8, length, 64, dtype=torch.bfloat16, requires_grad=True) for _ in range(3)]
    attend = torch.compile(
        functional.scaled_dot_product_attention, backend="halfulp", dynamic=False, options={"strict": True}
    )

    def step() -> None:
        torch.autograd.grad(attend(leaves[0], leaves[1], leaves[2], is_causal=True), leaves, leaves[0].detach())

    step()
    return seconds_of(step), measure_memory(step)


def report(quick: bool) -> list[Goal]:
    def make(layers: int, rows: int) -> Workload:
        return llama(rows, 16 if quick else 128, quick, num_hidden_layers=layers, **SIZES)

    workloads = {"2 layers, 4 x 128": make(2, 4), "20 layers": make(20, 4), "batch of 40": make(2, 40)}
    workloads["20 layers, checkpointed"] = make(20, 4)
    workloads["20 layers, checkpointed"].model.gradient_checkpointing_enable()  # type: ignore[operator]
    # Neither Dynamo's start-up nor Halfulp's is to flatter the growth.
    make(1, 2).through_halfulp()()
    rows, growths = compare_models(workloads, 1 if quick else ROUNDS)
    attention = {length: measure_attention(length) for length in ((64, 640) if quick else (512, 5120))}
    rows += [[f"attention, {length} keys", "-", f"{s:.3f}", f"{mib:.0f}"] for length, (s, mib) in attention.items()]
    torch.compiler.reset()
    print_table(["", "compiling, s", "step, s", "memory, MiB"], rows)

    short, long = attention.values()
    return [
        *(
            Goal(f"10 x the {what}: {figure}, in tens", growth / 10, 1, is_ceiling=True)
            for what, name in (("layers", "20 layers"), ("batch", "batch of 40"))
            for figure, growth in zip(("compile time", "step time", "memory"), growths[name], strict=True)
        ),
        Goal("10 x attention's length: memory, in tens", long[1] / short[1] / 10, 1, is_ceiling=True),
    ]
