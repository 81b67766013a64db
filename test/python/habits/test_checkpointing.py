"""torch.utils.checkpoint inside a graph changes memory, and no bit (N9)."""

import copy
from functools import partial

import pytest
import torch
import torch.nn.functional as F
from harness import assert_identical, autocast, both_ways, gradients, normal, through_halfulp
from torch import nn
from torch.utils.checkpoint import checkpoint, create_selective_checkpoint_contexts

ROWS, WIDTH = 64, 32


class Block(nn.Module):
    def __init__(self, dropout):
        super().__init__()
        self.up, self.down = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        self.norm, self.dropout = nn.BatchNorm1d(4 * WIDTH), dropout

    def forward(self, x):
        h = F.dropout(F.gelu(self.norm(self.up(x))), self.dropout)[None, None]
        return x + self.down(F.scaled_dot_product_attention(h, h, h)[0, 0])


class Stack(nn.Module):
    def __init__(self, dropout=0.0):
        super().__init__()
        torch.manual_seed(0)
        self.blocks = nn.ModuleList(Block(dropout) for _ in range(3))

    def forward(self, x, checkpointed):
        for block in self.blocks:
            x = checkpoint(block, x, use_reentrant=False) if checkpointed else block(x)
        return x


def step(model, checkpointed, **options):
    """The result, gradients and buffers, and the bytes saved beyond the model's own."""
    model, x, saved = copy.deepcopy(model), normal(ROWS, WIDTH), {}

    def note(tensor):
        saved[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    torch.manual_seed(1)
    with autocast(), torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        y = through_halfulp(model, **options)(x, checkpointed)
    for tensor in (x, y, *model.parameters()):
        saved.pop(tensor.untyped_storage().data_ptr(), None)
    return [y, *gradients([y], list(model.parameters())), *model.buffers()], sum(saved.values())


def test_only_the_inputs_are_saved_and_no_bit_changes():
    model = Stack(dropout=0.25)
    (plain, plain_bytes), (again, saved_bytes) = step(model, False), step(model, True)
    assert_identical(again, plain)
    inputs = 2 * ROWS * WIDTH * 4
    assert inputs <= saved_bytes < 1.25 * inputs < plain_bytes / 6


@pytest.mark.parametrize(
    "options",
    [
        {"recipe": "delayed"},
        {"recipe": "nvfp4"},
        {"recipe": "current", "backward_override": "dequantized"},
        {"recipe": "mxfp8", "save_original_input": True},
    ],
    ids=str,
)
def test_under_a_recipe(options):
    (plain, plain_bytes), (again, saved_bytes) = (
        step(Stack(), each, executor="reference", **options) for each in (False, True)
    )
    assert_identical(again, plain)
    assert saved_bytes < plain_bytes / 4


def test_nested_and_reentrant_checkpoints_agree_with_eager():
    def inner(x, w):
        y = (x @ w).tanh()
        return y, y.sum(-1, keepdim=True)

    def outer(x, w):
        y, total = checkpoint(inner, x.sin(), w, use_reentrant=False)
        return (y * total) @ w

    def function(x, w):
        return checkpoint(outer, x, w, use_reentrant=True).square() + x

    compiled = through_halfulp(function, dynamic=True)
    for rows in (3, 6):
        x, w = (each.requires_grad_() for each in (normal(rows, 4), normal(4, 4, seed=1)))
        actual = both_ways(compiled, x, w, seeds=[1])
        y = function(x, w)
        y.sum().backward()
        torch.testing.assert_close(actual, [y, x.grad, w.grad], atol=1e-4, rtol=1e-5)


def test_selective_checkpointing_is_refused():
    def function(x):
        return checkpoint(
            torch.sin, x, use_reentrant=False, context_fn=partial(create_selective_checkpoint_contexts, [])
        )

    with pytest.raises(Exception, match=r"test_checkpointing\.py:\d+: .*checkpoint: a context_fn is not supported"):
        both_ways(through_halfulp(function), normal(3))
