"""A case's forward and backward functions, and how its inputs reach them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

from .inputs import Input

# Runs the function of that name.
Program = Callable[[str, list[Any]], list[torch.Tensor]]

# Each delayed scale, and the seed of stochastic rounding.
_SCALE, _SEED = 100.0, 2**40 + 1


@dataclass(frozen=True)
class Wiring:
    # For each argument of forward, the number of an input, or None and a scalar.
    arguments: list[tuple[int | None, int | float | None]]
    # Backward's first arguments, as (is a result of forward, position there).
    saved: list[tuple[bool, int]]
    # The inputs whose gradients backward gives. Without any there is no backward.
    gradients: list[int]
    # The names of the arguments that a recipe appends to forward's, and to backward's.
    added: list[str] = field(default_factory=list)
    backward_added: list[str] = field(default_factory=list)
    # Whether forward's other results are checked: a recipe's saved copies and amaxes.
    shows_all: bool = False


class Step:
    def __init__(self, program: Program, wiring: Wiring, inputs: Sequence[torch.Tensor]) -> None:
        self.program, self.wiring, self.inputs = program, wiring, inputs
        self.seed: torch.Tensor | None = None
        self.added, self.backward_added = (
            [torch.tensor(_SCALE if name.endswith(".scale") else _SEED, device=inputs[0].device) for name in names]
            for names in (wiring.added, wiring.backward_added)
        )

    def __call__(self) -> list[torch.Tensor]:
        """The result, the gradients, and then any other results that are checked."""
        arguments = [scalar if index is None else self.inputs[index] for index, scalar in self.wiring.arguments]
        arguments += self.added
        results = self.program("forward", arguments)
        if not self.wiring.gradients:
            return results
        if self.seed is None:
            self.seed = Input(tuple(results[0].shape), results[0].dtype).make(len(self.inputs), results[0].device)
        saved = [(results if is_result else arguments)[index] for is_result, index in self.wiring.saved]
        gradients = self.program("backward", [*saved, self.seed, *self.backward_added])
        return [results[0], *gradients, *(results[1:] if self.wiring.shows_all else [])]


def make_inputs(inputs: Sequence[Input], device: torch.device, scattered: bool = False) -> list[torch.Tensor]:
    tensors = [each.make(seed, device) for seed, each in enumerate(inputs)]
    return [_scatter(tensor, stride=1 + index % 2) for index, tensor in enumerate(tensors)] if scattered else tensors


def _scatter(tensor: torch.Tensor, stride: int) -> torch.Tensor:
    return tensor.new_empty(tensor.numel() * stride + 1)[1::stride].view(tensor.shape).copy_(tensor)
