"""Finds the ops that cannot be compiled, by importing each one alone. That takes one pass, however many there are."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import torch
from torch import fx

from .._capture import capture
from .._capture.locations import locate
from .._importer import import_trace
from .._importer.views import Views
from .._options import Options
from .._trace import UnsupportedError
from .examples import example_of, is_dense, is_foreign, tensors_of
from .groups import inseparable_groups, opens_transform
from .ops import Op, Ops

_WATCH_GRADIENTS = ("retain_grad", "register_hook", "grad", "backward")


@dataclass(frozen=True)
class Refusal:
    error: UnsupportedError
    # It only follows from another one, as when it reads a complex tensor that an eager op made.
    is_consequence: bool = False


@dataclass(frozen=True)
class _Import:
    names: frozenset[str]  # Of its ATen ops, and of the train ops that they became, without the dialect.
    writes_operand: bool


class Survey:
    def __init__(self, ops: Ops, options: Options) -> None:
        self.refusals: dict[Op, Refusal] = {}
        self._ops, self._options = ops, options
        self._imports: dict[Op, _Import] = {}
        # A model's layers repeat one another.
        self._known: dict[Hashable, _Import] = {}
        groups = list(inseparable_groups(ops.all))
        self._groups = {op: group for group in groups for op in group}
        for group in groups:
            first = group[0]
            try:
                self._imports |= dict.fromkeys(group, self._import(group))
            except UnsupportedError as error:
                is_consequence = len(group) == 1 and _is_consequence(first)
                self._refuse(first, Refusal(error.at(first.name, first.location), is_consequence))
        # Capture passes over requires_grad_, which only matters to such an op.
        if watcher := next((op for op in self.refusals if op.name in _WATCH_GRADIENTS), None):
            for op in ops.all:
                if op.name == "requires_grad_":
                    self._refuse(op, Refusal(self.refusals[watcher].error, is_consequence=True))
        # PyTorch has all of a tensor's gradient only if the piece that makes the tensor does not use it.
        self.watched = {node for op in self.refusals if op.name in _WATCH_GRADIENTS for node in op.operands}

    def writes_operand(self, op: Op) -> bool:
        return op in self._imports and self._imports[op].writes_operand

    def blame(self, error: UnsupportedError, failed: Sequence[Op], later: Sequence[Op]) -> None:
        """Refuses what `error` names, which fails only among the other ops in `failed`, or only in the compiler.

        The same op on the same line is refused in `later` too, or each layer would cost another attempt.
        """
        at_line = [op for op in (*failed, *later) if op in self._imports and self._is_at_line(op, error)]
        named = [op for op in at_line if error.subject in self._imports[op].names]
        culprits = next((each for each in (named, at_line) if not set(each).isdisjoint(failed)), failed)
        if error.subject == "this graph":
            culprits = failed
        for op in culprits:
            self._refuse(op, Refusal(error))

    def _refuse(self, op: Op, refusal: Refusal) -> None:
        self.refusals.setdefault(op, refusal)
        for other in self._groups[op]:
            self.refusals.setdefault(other, Refusal(refusal.error, is_consequence=True))

    def _is_at_line(self, op: Op, error: UnsupportedError) -> bool:
        graphs = (each for body in self._ops.bodies(op) for each in body.modules() if isinstance(each, fx.GraphModule))
        places = [op.location, *(locate(node) for each in graphs for node in each.graph.nodes)]
        where = error.location
        return any(each and where and (each.file, each.line) == (where.file, where.line) for each in places)

    def _import(self, group: Sequence[Op]) -> _Import:
        if any(map(opens_transform, group)):
            raise UnsupportedError("it is not supported").at("a torch.func transform", group[0].location)
        key = tuple((op.call.target, repr([node.args for node in op.modes]), self._describe(op.call)) for op in group)
        if key not in self._known:
            excerpt = self._ops.excerpt(group)
            trace = capture(excerpt.graph, excerpt.examples)
            text, views = import_trace(trace, self._options).text, Views(trace)
            names = {call.name for call in trace.calls}.union(re.findall(r"\btrain\.(\w+)", text))
            writes = any(views.base(tensor) in trace.inputs for call in trace.calls for tensor in call.written)
            self._known[key] = _Import(frozenset(names), writes)
        return self._known[key]

    def _describe(self, call: fx.Node) -> str:
        def describe(node: fx.Node) -> str:
            value, given = example_of(node), self._ops.example(node)
            if node.op == "get_attr":
                return str(node.target)
            if is_dense(value):
                return repr([type(given), given.requires_grad, value.dtype, value.device, value.shape, value.stride()])
            return node.name if isinstance(value, torch.Tensor) else repr(value)

        return repr(fx.map_arg((call.args, call.kwargs), describe))


def _is_consequence(op: Op) -> bool:
    computed = (node for node in op.operands if node.op != "placeholder")
    is_on_numbers = not tensors_of([*op.operands, op.call])
    # A collective is two ops to Dynamo, and one to the user.
    return is_on_numbers or op.name.startswith("wait_tensor") or any(map(is_foreign, tensors_of(computed)))
