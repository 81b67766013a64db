"""Runs the pieces and the eager ops of a graph in turn."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import fx

from .examples import example_of, is_dense, may_be_overwritten, memory_of, tensors_of
from .modes import entered, grad_mode_of
from .ops import Op, Ops


@dataclass(frozen=True)
class Step:
    run: Callable[..., Sequence[Any]]
    inputs: Sequence[fx.Node]
    outputs: Sequence[fx.Node]


class Program:
    def __init__(self, ops: Ops, steps: Sequence[Step]) -> None:
        self._inputs, self._steps = ops.inputs, steps
        self._output = ops.graph.graph.output_node()
        self._constants = {node: ops.attribute(node) for node in self._output.all_input_nodes if node.op == "get_attr"}
        self._final_grad_mode = grad_mode_of(ops.final_modes)
        # A value is dropped after the last step that takes it, so that its memory is free as early as in eager.
        last_steps = {node: index for index, step in enumerate(steps) for node in step.inputs}
        self._dead: list[list[fx.Node]] = [[] for _ in steps]
        for node, index in last_steps.items():
            if self._output not in node.users:
                self._dead[index].append(node)

    def __call__(self, *inputs: Any) -> Any:
        values = dict(zip(self._inputs, inputs, strict=True)) | self._constants
        for step, dead in zip(self._steps, self._dead, strict=True):
            values.update(zip(step.outputs, step.run(*(values[node] for node in step.inputs)), strict=True))
            for node in dead:
                del values[node]
        if self._final_grad_mode is not None:
            torch.set_grad_enabled(self._final_grad_mode)
        return fx.map_arg(self._output.args[0], values.__getitem__)


def eager_step(ops: Ops, op: Op, replacement: Callable[..., Any] | None = None) -> Step:
    """With a `replacement`, that is called in place of the op's own function."""
    excerpt = ops.excerpt([op], with_modes=False)
    if replacement:
        (call,) = excerpt.graph.graph.find_nodes(op="call_function", target=op.call.target)
        call.target = replacement
        excerpt.graph.recompile()
    alike = [] if replacement else _operands_by_type(op, excerpt.inputs)

    # The excerpt's examples are not kept, since some are the user's tensors.
    forward = excerpt.graph.forward

    def run(*inputs: Any) -> Any:
        with entered(op.modes):
            return forward(*_promoted(inputs, alike))

    return Step(run, excerpt.inputs, excerpt.outputs)


@dataclass(frozen=True)
class _Alike:
    """The operands that have one floating type under PyTorch's own policy, by position."""

    dtype: torch.dtype
    positions: list[int]
    # Those that the op neither changes nor gives a view of, so that it may be given a copy.
    convertible: list[int]


def _operands_by_type(op: Op, inputs: Sequence[fx.Node]) -> list[_Alike]:
    groups: dict[torch.dtype, _Alike] = {}
    returned = set(map(memory_of, tensors_of([op.call])))
    for position, example in enumerate(map(example_of, inputs)):
        if is_dense(example) and example.is_floating_point():
            group = groups.setdefault(example.dtype, _Alike(example.dtype, [], []))
            group.positions.append(position)
            if memory_of(example) not in returned and not may_be_overwritten(example):
                group.convertible.append(position)
    return list(groups.values())


def _promoted(inputs: Sequence[Any], groups: Sequence[_Alike]) -> list[Any]:
    """Another policy gives other types, and an op may refuse a mix, or a narrow one. Widening loses nothing."""
    operands = list(inputs)
    for group in groups:
        dtypes = {inputs[position].dtype for position in group.positions} - {group.dtype}
        for position in group.convertible if dtypes else ():
            operands[position] = inputs[position].to(functools.reduce(torch.promote_types, dtypes, group.dtype))
    return operands
