"""Ops that make tensors, or move their elements."""

import math

import torch
import torch.nn.functional as F
from harness import BF16


def assign(x, index, value):
    x = x.clone()
    x[index] = value
    return x


def fill_a_buffer(x, vector):
    buffer = torch.zeros(3, *x.shape, dtype=x.dtype)
    buffer[1] = x
    buffer[2, :, 0] = vector
    return buffer


def update_a_view(x, y):
    x = x.clone()
    earlier = x.t()
    x[:, 1:-1] += y[:, 2:]
    x.view(-1).mul_(2)
    return earlier


def add_by_operator(x, y):
    x = x.clone()
    x += y
    return x


FAMILIES = {
    "creation": {
        "constants": lambda x: (torch.zeros(x.shape), torch.ones_like(x), x.new_full((3,), 0.1), x.new_zeros(())),
        "full": lambda x: (torch.full(x.shape, 7), torch.full((2,), True), torch.full_like(x, x.shape[0])),
        "arange": lambda x: (torch.arange(x.shape[0]), torch.arange(3, 3 * x.shape[1], 2, dtype=torch.int32)),
        "arange of floats": lambda: (torch.arange(1, -1, -0.25), torch.arange(5, dtype=BF16)),
        "sizes": lambda x: torch.tensor([x.shape[0], 2]),
        "eye": lambda x: torch.eye(*x.shape),
        "literals": lambda: (torch.tensor([[0.1, -0.0], [math.inf, 3]]), torch.tensor([True, False]), torch.tensor(5)),
    },
    "shape": {
        "reshape": lambda cube: cube.reshape(cube.shape[2], 2 * cube.shape[1]),
        "flatten": lambda cube: cube.transpose(0, 2).flatten(1),
        "unflatten": lambda weight: weight.unflatten(0, (2, 3)),
        "squeeze": lambda column: column.squeeze(1)[None, :, None],
        "expand": lambda column, x: column.expand(2, *x.shape),
        "permute": lambda hyper: hyper.permute(2, 0, 3, 1).contiguous(),
        "transposes": lambda x, y, cube: (x.t(), y.T, cube.mT),
        "movedim": lambda hyper: hyper.movedim((0, 1), (3, 1)),
        "slice": lambda x: x[:, 1:-1],
        "slice with a step": lambda cube: cube[..., -4::3],
        "empty slice": lambda x: x[:, 3:2],
        "narrow": lambda x: x.narrow(1, -3, 2),
        "select": lambda cube: cube[1, :, -2],
        "split": lambda weight: weight.split(4),
        "chunk": lambda weight: weight.chunk(3)[1],
        "unbind": lambda cube: cube.unbind(),
        "cat": lambda x, column, y: torch.cat([x, column, y], 1),
        "cat after nothing": lambda cube: torch.cat([cube.new_zeros(0), cube], -2),
        "stack": lambda x, y: torch.stack([x, y], -1),
        "pad": lambda x: F.pad(x, (2, -1, 0, 1), value=0.1),
        "repeat": lambda x: x.repeat(2, 1, 3),
        "repeat_interleave": lambda x: x.repeat_interleave(3, 1),
        "roll": lambda x: x.roll(-2, 1),
    },
    "in_place": {
        "add": add_by_operator,
        "relu": lambda x: F.relu(x.clone(), inplace=True),
        "masked_fill": lambda x, mask: x.clone().masked_fill_(mask, 2),
        "zero": lambda x: x.clone().zero_(),
        "assign a slice": lambda x, column: assign(x, (slice(None), slice(1, 3)), column),
        "assign a number": lambda cube: assign(cube, (1, ..., -1), 0.5),
        "assign by a mask": lambda x, mask: assign(x, mask, 3),
        "fill a buffer": fill_a_buffer,
        "through views": update_a_view,
    },
}
