"""Trains a Hugging Face model in bf16 through Halfulp, beside an f32 copy in eager PyTorch."""

import copy
from collections.abc import Callable, Iterable
from typing import Any

import torch


def train_step(run: Callable[..., Any], optimizer: torch.optim.Optimizer, batch: dict[str, Any], bf16: bool) -> float:
    with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
        loss = run(**batch).loss
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return float(loss.item())


def train(model: torch.nn.Module, batches: Iterable[dict[str, Any]], learning_rate: float, tolerance: float) -> None:
    """Exits if the two losses ever differ by more than `tolerance` times the first loss."""
    eager = copy.deepcopy(model.train())
    compiled = torch.compile(model, backend="halfulp", options={"strict": True})
    optimizer, eager_optimizer = (torch.optim.AdamW(each.parameters(), lr=learning_rate) for each in (model, eager))

    print("step  Halfulp bf16  eager f32")
    first, worst = None, 0.0
    for step, batch in enumerate(batches, 1):
        loss = train_step(compiled, optimizer, batch, bf16=True)
        eager_loss = train_step(eager, eager_optimizer, batch, bf16=False)
        print(f"{step:4}  {loss:12.4f}  {eager_loss:9.4f}", flush=True)
        first = first or eager_loss
        difference = abs(loss - eager_loss) / first
        if not difference <= tolerance:  # A NaN fails too.
            raise SystemExit(f"the losses differ by more than {tolerance:.0%} of the first")
        worst = max(worst, difference)
    print(f"largest difference: {worst:.2%} of the first loss")
