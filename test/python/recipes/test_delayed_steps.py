"""Delayed scaling from PyTorch, step by step, against the oracle with histories of its own."""

from dataclasses import replace

import halfulp
import numpy as np
import oracle
import pytest
import torch
import torch.nn.functional as F
from harness import BF16, autocast, through_halfulp
from layers import OPERANDS, assert_same, draw, poison, rescale
from quantizers import LARGEST

LENGTH, MARGIN = 3, 1


class History:
    def __init__(self, largest):
        self.largest, self.amaxes, self.scale = np.float32(largest), [], np.float32(1)

    @np.errstate(over="ignore")
    def update(self, amax):
        if 0 < amax < np.inf:
            self.amaxes = [amax, *self.amaxes][:LENGTH]
            self.scale = min(self.largest / 2**MARGIN / max(self.amaxes), LARGEST)


def get_steps(is_grouped):
    """The peak of the second leaves the history in the end, but not by steps of zeros or of overflow."""
    sizes = [[4, 0, 16], [9, 5, 6], [0, 20, 0]]
    steps = [draw(20, 24, 8, sizes[step % 3] if is_grouped else None, seed=step) for step in range(9)]
    steps[0] = rescale(steps[0], x=1e-40)
    steps[1] = rescale(steps[1], x=100, w=50, dy=1000)
    steps[2] = rescale(steps[2], x=0, dy=0)
    steps[3] = poison(poison(steps[3], "dy", np.inf), "w", np.nan)
    return steps


@pytest.mark.parametrize("is_grouped", [False, True], ids=["linear", "grouped"])
def test_each_step_has_the_scales_of_the_steps_before(is_grouped):
    def layer(x, w, b, sizes):
        with autocast():
            return halfulp.grouped_linear(x, w, sizes, b) if is_grouped else F.linear(x, w, b)

    recipe = halfulp.Recipe("delayed", history_length=LENGTH, margin=MARGIN)
    run, steps = through_halfulp(layer, recipe=recipe, executor="reference"), get_steps(is_grouped)
    groups = steps[0].w.shape[:-2]
    histories = {each: [History(57344 if each == "dy" else 448) for _ in np.ndindex(groups)] for each in OPERANDS}
    w = torch.nn.Parameter(torch.empty(steps[0].w.shape))
    for number, given in enumerate(steps):
        scales = {name: np.reshape([each.scale for each in histories[name]], groups) for name in OPERANDS}
        expected = oracle.evaluate(oracle.RECIPES["delayed"], None, replace(given, scales=scales))
        for name in OPERANDS:
            for history, amax in zip(histories[name], expected.pop(f"{name}.amax").flat, strict=True):
                history.update(amax)

        w.data.copy_(torch.tensor(given.w))
        x, b = (torch.tensor(each, requires_grad=True) for each in (given.x, given.b))
        y = run(x, w, b, torch.tensor(given.sizes) if is_grouped else None)
        found = [y.detach().float(), *torch.autograd.grad(y, (x, w, b), torch.tensor(given.dy).to(BF16))]
        assert_same(dict(zip(expected, map(torch.Tensor.numpy, found), strict=True)), expected, f"step {number}")
