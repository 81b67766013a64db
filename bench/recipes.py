"""GPT-2's training step in bf16, and with all its linears under each recipe; then the grouped linear."""

import functools
import statistics

import grouped
from table import print_table
from timing import in_turns, ratio
from workloads import gpt2

RECIPES = ("delayed", "current", "block", "mxfp8", "nvfp4")
ROUNDS = 5


def report(quick: bool) -> None:
    workload = gpt2(4, 128, quick)
    workload.start_dynamo()
    forwards = {"bf16": workload.through_halfulp()} | {each: workload.through_halfulp(recipe=each) for each in RECIPES}
    steps = {name: functools.partial(workload.time_step, forward) for name, forward in forwards.items()}
    first = {name: step() for name, step in steps.items()}
    facts = {name: workload.inspect_step(forward) for name, forward in forwards.items()}
    unquantized = facts["bf16"][0]
    for recipe in RECIPES:
        loss = facts[recipe][0]
        # The very same loss would mean that nothing was quantized.
        if not 0 < abs(loss / unquantized - 1) < 0.05:
            raise SystemExit(f"{recipe} gives the loss {loss}, and bf16 gives {unquantized}")
    seconds = in_turns(steps, 1 if quick else ROUNDS)

    print(f"Training step under each recipe: {workload.name}\n")
    print_table(
        ["", "median step, s", "times bf16's", "cold first step, s", "saved, MiB", "loss"],
        [
            [
                name,
                f"{statistics.median(seconds[name]):.3f}",
                f"{ratio(seconds['bf16'], seconds[name]):.2f}",
                f"{first[name]:.1f}",
                f"{saved / 2**20:.0f}",
                f"{loss:.4f}",
            ]
            for name, (loss, saved) in facts.items()
        ],
    )
    grouped.report(quick)
