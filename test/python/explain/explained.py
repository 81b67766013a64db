"""What the tests of the precision report share."""

import inspect
import json

import halfulp
import torch
from torch import nn

# It compiles fastest, and has the bits of every other executor.
REFERENCE = {"executor": "reference"}


def report_of(function, *args, options=(), **kwargs):
    return halfulp.explain(function, *args, options=REFERENCE | dict(options), **kwargs)


def data_of(function, *args, **kwargs):
    return json.loads(report_of(function, *args, **kwargs).to_json())


def listed(data, kind, function=None):
    """The "ops", "roundings" or "saved" of all functions, or of those of one name."""
    return [item for each in data["functions"] if function in (None, each["name"]) for item in each[kind]]


def only(items, **fields):
    (found,) = (item for item in items if all(item[name] == value for name, value in fields.items()))
    return found


def line_of(function, text):
    lines, first = inspect.getsourcelines(function)
    (found,) = (first + index for index, line in enumerate(lines) if text in line)
    return found


class Block(nn.Module):
    def __init__(self, breaks):
        super().__init__()
        self.breaks = breaks
        self.mlp = nn.Linear(4, 4)

    def forward(self, x):
        h = self.mlp(x)
        if self.breaks:
            torch._dynamo.graph_break()
        return x + h.tanh()


class Stack(nn.Module):
    def __init__(self, layers, breaks=False):
        super().__init__()
        self.layers = nn.ModuleList(Block(breaks) for _ in range(layers))

    def forward(self, x):
        with torch.autocast("cpu", dtype=torch.float16):
            for layer in self.layers:
                x = layer(x)
        return x.sum()
