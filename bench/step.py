"""Training steps of GPT-2, Llama and ResNet-18, beside Inductor, eager PyTorch and XLA."""

import functools
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import torch
import xla_gpt2
from goals import Goal
from table import print_table
from timing import in_turns, ratio, seconds_of
from workloads import Forward, Workload, gpt2, in_bf16, llama, resnet

ROUNDS = 7
OURS, DYNAMIC, INDUCTOR, EAGER = "Halfulp, bf16", "Halfulp, dynamic sizes", "Inductor, f32", "eager, f32"


def with_dynamic_sizes(workload: Workload) -> Forward:
    ids = workload.batch["input_ids"].clone()
    torch._dynamo.mark_dynamic(ids, [0, 1])
    return workload.through_halfulp({"input_ids": ids, "labels": ids})


def time_warm_start(model: str, quick: bool) -> float:
    command = [sys.executable, str(Path(__file__).with_name("warm_start.py")), model, *["--quick"] * quick]
    return float(subprocess.check_output(command))


def compare(workload: Workload, goal: float, rounds: int, dynamic: bool = False, xla: bool = False) -> list[Goal]:
    name = workload.name
    workload.start_dynamo()
    forwards = {OURS: workload.through_halfulp()} | ({DYNAMIC: with_dynamic_sizes(workload)} if dynamic else {})
    forwards |= {INDUCTOR: workload.compiled(), EAGER: workload.loss, "eager, bf16": in_bf16(workload.loss)}
    in_jax = xla_gpt2.make_steps(workload) if xla else {}
    steps: dict[str, Callable[[], float]]
    steps = {peer: functools.partial(workload.time_step, forward) for peer, forward in forwards.items()}
    steps |= {peer: functools.partial(seconds_of, step) for peer, step in in_jax.items()}

    first = {peer: step() for peer, step in steps.items()}
    facts = {peer: workload.inspect_step(forward) for peer, forward in forwards.items()}
    facts |= {peer: (float(step()[0]), 0) for peer, step in in_jax.items()}
    for peer, (loss, _) in facts.items():
        if not abs(loss / facts[EAGER][0] - 1) < 0.01:
            raise SystemExit(f"{name}: {peer} gives the loss {loss}, but f32 gives {facts[EAGER][0]}")
    seconds = in_turns(steps, rounds)

    print(f"{name}\n")
    rows = [
        [
            peer,
            f"{statistics.median(seconds[peer]):.3f}",
            f"{ratio(seconds[OURS], seconds[peer]):.2f}",
            f"{first[peer]:.1f}",
            f"{saved / 2**20:.0f}" if saved else "-",
            f"{loss:.4f}",
        ]
        for peer, (loss, saved) in facts.items()
    ]
    print_table(["", "median step, s", "times Halfulp's", "cold first step, s", "saved, MiB", "loss"], rows)

    goals = [Goal(f"{name}: speed over PyTorch's f32", ratio(seconds[OURS], seconds[INDUCTOR], seconds[EAGER]), goal)]
    if xla:
        goals.append(Goal(f"{name}: speed over XLA", ratio(seconds[OURS], *map(seconds.__getitem__, in_jax)), 1.1))
    if dynamic:
        goals += [
            Goal(f"{name}: first step over Inductor's", first[OURS] / first[INDUCTOR], 0.5, is_ceiling=True),
            Goal(f"{name}: saved over Inductor's", facts[OURS][1] / facts[INDUCTOR][1], 0.6, is_ceiling=True),
            Goal(f"{name}: dynamic over static", ratio(seconds[OURS], seconds[DYNAMIC]), 1.05, is_ceiling=True),
        ]
    torch.compiler.reset()
    return goals


def report(quick: bool) -> list[Goal]:
    rounds = 1 if quick else ROUNDS
    return [
        *compare(gpt2(4, 128, quick), 1.35, rounds, dynamic=True, xla=True),
        Goal("GPT-2: warm start, s", time_warm_start("gpt2", quick), 1, is_ceiling=True),
        *compare(gpt2(3, 149, quick), 1.35, rounds),
        *compare(llama(4, 128, quick), 1.35, rounds, dynamic=True),
        Goal("Llama: warm start, s", time_warm_start("llama", quick), 1, is_ceiling=True),
        *compare(llama(3, 149, quick), 1.35, rounds),
        *compare(resnet(8, quick), 1.2, rounds),
    ]
