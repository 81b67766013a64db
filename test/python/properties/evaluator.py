"""Evaluates a graph as it was written, in f64, and rounds where N3 and N5 to N8 say.

It knows nothing of legalization, so it finds faults that the reference interpreter would inherit. Each op is
evaluated on the operands that the program under test had. So errors do not build up, and an element is
mostly allowed one value only. Where every bound is zero, that is the same as evaluating the whole graph alone.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import torch
from balls import DOUBLE, SINGLE, Ball, round_to
from harness import F32, F64

_CASES = "".join(path.read_text() for path in (Path(__file__).parents[2] / "Counting").glob("*.mlir"))
# The ops that sum, or whose gradient rules do. test/Counting/every-op.test vouches that none is missing.
COUNTED = set(re.findall(r"^func\.func @(\w+)", _CASES, re.MULTILINE))
RECAST = {"grouped_linear", "linear", "matmul"}


@dataclass
class Expected:
    """Some number of `ball`, rounded once to `rounded`, and held in `dtype`."""

    ball: Ball
    rounded: torch.dtype
    dtype: torch.dtype

    def nearest(self):
        return round_to(self.ball.centre, self.rounded).to(self.dtype)

    def limits(self):
        return [round_to(self.ball.centre + sign * self.ball.radius, self.rounded) for sign in (-1, 1)]

    def check(self, actual, what):
        """An element with no finite bound, as after an overflow, may be anything."""
        assert (actual.dtype, actual.shape) == (self.dtype, self.ball.shape), f"{what} should be {self.dtype}"
        found, (low, high) = actual.double(), self.limits()
        is_right = (low <= found) & (found <= high) & (round_to(found, self.rounded) == found)
        wrong = ~is_right & self.ball.size.isfinite()
        assert not wrong.any(), (
            f"{what} is wrong in {wrong.sum()} of {wrong.numel()} elements: at {wrong.nonzero()[0].tolist()} it is "
            f"{found[wrong][0].item()}, not from {low[wrong][0].item()} to {high[wrong][0].item()} in {self.rounded}"
        )


def promote(op, types):
    """The result's type, from that of each operand. One of rank 0 yields to the others, as in PyTorch."""
    pairs = [pair for pair in list(zip(op.operands, types, strict=True))[: op.deciding] if pair[0].is_floating]
    deciding = [dtype for operand, dtype in pairs if operand.shape] or [dtype for _, dtype in pairs]
    return op.dtype or reduce(torch.promote_types, deciding)


def _autocast(op, types):
    """The types to which the innermost region converts the operands (N5)."""
    region = op.regions[-1] if op.regions else None
    convertible = types[: len(types) - op.state]
    eligible = [dtype for dtype in convertible if dtype.is_floating_point and dtype != F64]
    if not region or not region.dtype or not eligible:
        return types
    kind = region.edits.get(op.name, op.classes[region.policy == "cuda"])
    target = {"low": region.dtype, "f32": F32, "promote": reduce(torch.promote_types, eligible), "follow": None}[kind]
    return [target if target and dtype in eligible else dtype for dtype in convertible] + types[len(convertible) :]


class Step:
    """One op, on these operands."""

    def __init__(self, op, operands, accumulator="default"):
        types = _autocast(op, [each.dtype for each in operands])
        self.op, self.rounded = op, promote(op, types)

        def epsilon(name):
            # `add` and the like are counted only for their gradients.
            sums = name in COUNTED and (op.gives_sum or f"{op.name}_backward" in COUNTED)
            return DOUBLE if F64 in [*types, self.rounded] or (sums and accumulator == "f64") else SINGLE

        self.backward_epsilon = epsilon(f"{op.name}_backward")
        self.operands = [
            Ball(round_to(each.double(), dtype), epsilon(op.name)) if each.is_floating_point() else each
            for each, dtype in zip(operands, types, strict=True)
        ]
        self.options = {"dtype": self.rounded} if op.rounds_inside else {}
        region = op.regions[-1] if op.regions else None
        is_recast = region and region.recasts and op.name in RECAST and self.rounded == region.dtype
        ball = op.function(*self.operands, **self.options)
        self.result = Expected(ball, self.rounded, F32 if is_recast else self.rounded)

    def contributions(self, result, gradient):
        """What each operand gets, unrounded even if autocast converted it (N8). A recast rounds `gradient` (N6)."""
        dy = Ball(round_to(gradient.double(), self.rounded), self.backward_epsilon)
        if self.op.backward:
            return self.op.backward(dy, Ball(result.double(), dy.epsilon), *self.operands, **self.options)
        return self.result.ball.gradients(dy, self.operands)


def check(graph, values, gradients):
    """Checks the tensors that a program gave for all values and all gradients. Gives each `Expected`."""
    expected, contributions = [], defaultdict(list)
    steps = [Step(op, [values[each] for each in op.operands], graph.accumulator) for op in graph.ops]
    for step in steps:
        step.result.check(values[step.op.result], f"{step.op.result.name}, the result of {step.op.name},")
        expected.append(step.result)

    for output, seed in graph.seeds.items():
        contributions[output].append(Ball(values[seed].double(), DOUBLE))
    for step in steps:
        parts = step.contributions(values[step.op.result], gradients[step.op.result])
        for operand, part in zip(step.op.operands, parts, strict=True):
            if part is not None:
                contributions[operand].append(part)

    for value in reversed(graph.values):
        dtype = values[value].dtype
        epsilon = DOUBLE if dtype == F64 or graph.accumulator == "f64" else SINGLE
        parts = contributions[value] or [Ball(torch.zeros_like(values[value], dtype=F64), epsilon)]
        terms = Ball(
            torch.stack([each.centre for each in parts]), epsilon, torch.stack([each.radius for each in parts])
        )
        expected.append(Expected(terms.sum([0]), dtype, dtype))
        users = ", ".join(op.name for op in graph.ops if value in op.operands)
        expected[-1].check(gradients[value], f"the gradient of {value.name}, which {users or 'nothing'} reads,")
    return expected
