"""A grouped linear layer in bf16, forward and backward, beside a loop of linears and one linear of all rows."""

import functools
from collections.abc import Callable, Sequence

import halfulp
import torch
from table import print_table
from timing import in_turns, seconds_of

ROUNDS = 7


def linear(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    with torch.autocast("cpu", torch.bfloat16):
        return torch.nn.functional.linear(x, weight)


def grouped_linear(x: torch.Tensor, weights: torch.Tensor, sizes: torch.Tensor) -> torch.Tensor:
    with torch.autocast("cpu", torch.bfloat16):
        return halfulp.grouped_linear(x, weights, sizes)


def share_unevenly(rows: int, groups: int) -> list[int]:
    """Group g gets a share of 1 / (g + 1), as a router with favourites might give."""
    total = sum(1 / (group + 1) for group in range(groups))
    sizes = [int(rows / total / (group + 1)) for group in range(groups)]
    sizes[0] += rows - sum(sizes)
    return sizes


def compare(sizes: Sequence[int], inputs: int, outputs: int, rounds: int) -> list[str]:
    x = torch.randn(sum(sizes), inputs, dtype=torch.bfloat16, requires_grad=True)
    dy = torch.randn(sum(sizes), outputs, dtype=torch.bfloat16)
    stacked = torch.randn(len(sizes), outputs, inputs, requires_grad=True)
    weights = [weight.detach().clone().requires_grad_() for weight in stacked]
    counts = torch.tensor(sizes)
    one = torch.compile(linear, backend="halfulp", dynamic=True, options={"strict": True})
    many = torch.compile(grouped_linear, backend="halfulp", dynamic=True, options={"strict": True})

    def loop() -> torch.Tensor:
        return torch.cat([one(rows, weight) for rows, weight in zip(x.split_with_sizes(sizes), weights, strict=True)])

    forwards: dict[str, tuple[Callable[[], torch.Tensor], list[torch.Tensor]]] = {
        "grouped": (lambda: many(x, stacked, counts), [stacked]),
        "loop": (loop, weights),
        "dense": (lambda: one(x, weights[0]), weights[:1]),
    }
    if not torch.equal(many(x, stacked, counts), loop()):
        raise SystemExit("the grouped linear differs from the loop of linears")

    def time_step(forward: Callable[[], torch.Tensor], parameters: list[torch.Tensor]) -> float:
        return seconds_of(lambda: torch.autograd.grad(forward(), [x, *parameters], dy))

    timers = {name: functools.partial(time_step, *each) for name, each in forwards.items()}
    best = {name: min(seconds) for name, seconds in in_turns(timers, rounds).items()}
    milliseconds = [f"{seconds * 1e3:.0f}" for seconds in best.values()]
    return [str(len(sizes)), f"{min(sizes)} to {max(sizes)}", *milliseconds, f"{best['grouped'] / best['loop']:.2f}"]


def report(quick: bool) -> None:
    torch.manual_seed(0)
    rows, inputs, outputs = (64, 24, 40) if quick else (4096, 768, 1024)
    counts, rounds = ((4,), 1) if quick else ((8, 64), ROUNDS)
    print(f"Grouped linear, forward and backward: {rows} rows of {inputs} to {outputs}\n")
    print_table(
        ["groups", "their rows", "grouped, ms", "loop of linears, ms", "one linear, ms", "times the loop's"],
        [compare(share_unevenly(rows, groups), inputs, outputs, rounds) for groups in counts],
    )
