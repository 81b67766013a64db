"""Small layers for the tests of which weight gets which recipe and which state. The interpreter runs them."""

import torch
import torch.nn.functional as F
from harness import autocast, normal
from torch import nn


def interpreted(function, **options):
    """Unlike `through_halfulp`, it keeps Dynamo's other graphs, and allows breaks."""
    return torch.compile(function, backend="halfulp", options={"strict": True, "executor": "reference"} | options)


def linear(x, weight):
    with autocast():
        return F.linear(x, weight)


class Dense(nn.Module):
    def __init__(self, size=1.0, seed=0):
        super().__init__()
        self.weight = nn.Parameter(normal(8, 8, seed=seed) * size)

    def forward(self, x):
        return linear(x, self.weight)


def two_layers():
    model = nn.Sequential()
    model.body, model.head = Dense(1, seed=1), Dense(100, seed=2)
    return model


def step(run, x, dy=1.0):
    """The result and the input's gradient."""
    x = x.detach().requires_grad_()
    y = run(x)
    y.backward(torch.full_like(y, dy))
    return [y.detach(), x.grad]


def uses(recipe):
    state = recipe.state_dict()
    return [*(use for each in state["named"].values() for use in each), *state["unnamed"]]


def amaxes(use, operand, group=0):
    """Those that have been recorded, the oldest first."""
    return [amax for amax in reversed(use["operands"][operand]["history"][group].tolist()) if amax]


def scale(use, operand, group=0):
    return use["operands"][operand]["scale"][group].item()


def assert_same_state(actual, expected):
    def plain(value):
        if isinstance(value, dict):
            return {key: plain(each) for key, each in value.items()}
        if isinstance(value, list):
            return [plain(each) for each in value]
        return (value.dtype, value.tolist()) if isinstance(value, torch.Tensor) else value

    assert plain(actual) == plain(expected)
