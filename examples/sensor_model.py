"""A model that trains in f16 until its inputs grow. docs/finding-a-nan.md finds the line and mends it."""

from collections.abc import Callable

import torch
from torch import nn

WIDTH = 32


class Smoother(nn.Module):
    """Estimates the true level of a signal from a window of noisy readings."""

    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Linear(WIDTH, 3 * WIDTH)
        self.norm = nn.LayerNorm(WIDTH)
        self.head = nn.Linear(WIDTH, 1)

    def forward(self, readings: torch.Tensor, level: torch.Tensor) -> torch.Tensor:
        query, key, value = self.project(readings).chunk(3, -1)
        scores = query @ key.mT
        weights = (scores / WIDTH**0.5).softmax(-1)
        mixed = self.norm(weights @ value)
        return nn.functional.mse_loss(self.head(mixed).mean((1, 2)), level)


def make_model() -> Smoother:
    torch.manual_seed(0)
    return Smoother()


def batch(step: int) -> tuple[torch.Tensor, torch.Tensor]:
    """From step 30 on, the sensor reports in smaller units."""
    generator = torch.Generator().manual_seed(step)
    level = torch.rand(16, generator=generator) * 2 - 1
    readings = level[:, None, None] + torch.rand(16, 8, WIDTH, generator=generator) - 0.5
    return readings * (500 if step >= 30 else 1), level


def train(model: nn.Module, run: Callable[..., torch.Tensor], steps: int) -> None:
    """Prints the loss of every tenth step, and stops before a NaN can reach the weights."""
    optimizer = torch.optim.Adam(model.parameters(), lr=3e-3)
    for step in range(steps):
        with torch.autocast("cpu", torch.float16):
            loss = run(*batch(step))
        if step % 10 == 0 or loss.isnan():
            print(f"step {step}: loss {loss.item():.2f}")
        if loss.isnan():
            return
        optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimizer.step()
