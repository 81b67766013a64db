"""An optimizer's step on the parameters of a GPT-2, compiled and eager."""

import copy
import functools
import statistics
from collections.abc import Callable

import torch
from table import print_table
from timing import seconds_of
from workloads import gpt2

ROUNDS = 7
OPTIMIZERS: dict[str, Callable[..., torch.optim.Optimizer]] = {
    "SGD with momentum": functools.partial(torch.optim.SGD, lr=1e-3, momentum=0.9),
    "AdamW": torch.optim.AdamW,
}
FORMS: dict[str, dict[str, bool]] = {"Halfulp": {}, "eager": {}, "eager, fused": {"fused": True}}


def time_steps(model: torch.nn.Module, make: Callable[..., torch.optim.Optimizer], rounds: int) -> list[float]:
    """The median step in each of FORMS."""
    gradients = [torch.randn_like(each) for each in model.parameters()]
    steps: dict[str, Callable[[], object]] = {}
    parameters = {}
    for name, settings in FORMS.items():
        parameters[name] = list(copy.deepcopy(model).parameters())
        for parameter, gradient in zip(parameters[name], gradients, strict=True):
            parameter.grad = gradient
        steps[name] = make(parameters[name], **settings).step
    steps["Halfulp"] = torch.compile(steps["Halfulp"], backend="halfulp", options={"strict": True})
    # Alternating, so that a drift of the machine's speed falls on all alike. Two rounds compile and make the state.
    seconds = [[seconds_of(step) for step in steps.values()] for _ in range(2 + rounds)][2:]
    torch.testing.assert_close(parameters["Halfulp"], parameters["eager"])
    return [statistics.median(column) for column in zip(*seconds, strict=True)]


def report(quick: bool) -> None:
    model = gpt2(1, 1, quick).model
    rows = []
    for name, make in OPTIMIZERS.items():
        medians = time_steps(model, make, 1 if quick else ROUNDS)
        rows.append([name, *(f"{each:.3f}" for each in medians), f"{medians[0] / medians[1]:.2f}"])
    print(f"Optimizer step: {sum(each.numel() for each in model.parameters()):,} parameters in f32\n")
    print_table(["", *(f"{name}, s" for name in FORMS), "Halfulp over eager"], rows)
