"""The training step of step.py in bf16, and with all its linears under each recipe."""

import statistics

import torch
from step import Forward, in_bf16, make_model, time_step
from table import print_table

RECIPES = ("delayed", "current", "block", "mxfp8", "nvfp4")
ROUNDS = 5


def report(threads: int, quick: bool) -> None:
    torch.set_num_threads(threads)
    model, eager, sizes = make_model(quick)

    def compiled(**options: str) -> Forward:
        return in_bf16(torch.compile(lambda: eager(), backend="halfulp", options={"strict": True, **options}))

    forwards = {"bf16": compiled()} | {recipe: compiled(recipe=recipe) for recipe in RECIPES}
    first = {name: time_step(model, forward) for name, forward in forwards.items()}
    unquantized = first["bf16"][1]
    for recipe in RECIPES:
        loss = first[recipe][1]
        # The very same loss would mean that nothing was quantized.
        if not 0 < abs(loss / unquantized - 1) < 0.05:
            raise SystemExit(f"{recipe} gives the loss {loss}, and bf16 gives {unquantized}")
    # Alternating, so that a drift of the machine's speed falls on all alike.
    seconds: dict[str, list[float]] = {name: [] for name in forwards}
    for _ in range(1 if quick else ROUNDS):
        for name, forward in forwards.items():
            seconds[name].append(time_step(model, forward)[0])

    medians = {name: statistics.median(times) for name, times in seconds.items()}
    print(f"Training step under each recipe: {sizes}\n")
    print_table(
        ["", "median step, s", "times bf16's", "cold first step, s", "saved, MiB", "loss"],
        [
            [
                name,
                f"{medians[name]:.3f}",
                f"{medians[name] / medians['bf16']:.2f}",
                f"{cold:.1f}",
                f"{saved / 2**20:.0f}",
                f"{loss:.4f}",
            ]
            for name, (cold, loss, saved) in first.items()
        ],
    )
