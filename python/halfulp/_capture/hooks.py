"""Records a hook on a tensor's gradient as a custom Function that gives the tensor back.

A hook also sees the gradients of the uses before it. So its calls move back to where the tensor got its value.
"""

import dataclasses
from collections.abc import Collection, Sequence
from typing import Any

import torch
from torch import fx
from torch.utils._pytree import tree_leaves, tree_map_only

from .._trace import Call, Tensor, UnsupportedError
from .higher_order import Run, record_gradient_rule
from .recorder import Recorder


def _tensors(arguments: Any) -> list[Tensor]:
    return [leaf for leaf in tree_leaves(arguments) if isinstance(leaf, Tensor)]


def _after_last_change(calls: Sequence[Call], tensors: Collection[Tensor]) -> int:
    """The first place from which `tensors` hold what they hold after all `calls`."""
    bases: dict[Tensor, Tensor] = {}
    for call in calls:
        if call.is_view:
            bases |= dict.fromkeys(call.results, bases.get(call.args[0], call.args[0]))
    memories = {bases.get(each, each) for each in tensors}
    for place, call in reversed(list(enumerate(calls))):
        if any(each in tensors for each in call.results) or any(bases.get(x, x) in memories for x in call.written):
            return place + 1
    return 0


def _with_replaced(call: Call, old: Tensor, new: Tensor) -> Call:
    args, kwargs = tree_map_only(Tensor, lambda each: new if each is old else each, (call.args, call.kwargs))
    return dataclasses.replace(call, args=args, kwargs=kwargs)


class Hooks:
    def __init__(self, recorder: Recorder, run: Run) -> None:
        self._recorder, self._run = recorder, run
        # For a hook's result: the tensor that it was registered on.
        self._originals: dict[Tensor, Tensor] = {}

    def register(self, node: fx.Node, fake: torch.Tensor, body: fx.GraphModule, *captured: Any) -> torch.Tensor:
        recorder = self._recorder
        if (
            not any(each.op.startswith("call") for each in body.graph.nodes)
            and not body.graph.output_node().all_input_nodes
        ):
            return fake
        current, first = recorder.find(fake), len(recorder.calls)
        if current in recorder.inputs:
            raise UnsupportedError("its tensor comes from outside the graph")
        # Backward meets the earliest hook first, so a later one goes before it.
        is_unchanged = recorder.calls[_after_last_change(recorder.calls, [current]) - 1].name.startswith("halfulp.")
        tensor = self._originals.get(current, current) if is_unchanged else current
        if node.meta["example_value"]._version and any(c.is_view and tensor in c.results for c in recorder.calls):
            raise UnsupportedError("its tensor is a view of memory that changes in place")

        recorder.redefine(fake, tensor)
        hooked = recorder.find(self._record(fake, body, captured))
        calls, hook = recorder.calls[:first], recorder.calls[first:]
        defined = _after_last_change(calls, [tensor])
        ready = _after_last_change(calls, [tensor, *(recorder.find(x) for x in captured if torch.is_tensor(x))])
        if any(call.grad_enabled and tensor in _tensors((call.args, call.kwargs)) for call in calls[defined:ready]):
            raise UnsupportedError("it reads a tensor that is computed only after the hooked one is used")
        if any(call.is_view and call.args[0] is tensor for call in calls[:defined]):
            raise UnsupportedError("its tensor has changed in place since a view of it was taken")
        recorder.calls[ready:] = [*hook, *(_with_replaced(call, tensor, hooked) for call in calls[ready:])]
        self._originals[hooked] = tensor
        recorder.redefine(fake, hooked if tensor is current else current)
        return fake

    def _record(self, fake: torch.Tensor, body: fx.GraphModule, captured: Sequence[Any]) -> Any:
        def run(graph: fx.GraphModule, args: Sequence[Any], as_traced: bool = True) -> Any:
            # A hook that gives nothing may have changed its gradient in place.
            return [each for each in tree_leaves(self._run(graph, args, as_traced)) if each is not None] or args[:1]

        recorder = self._recorder
        outer, recorder.grad_enabled = recorder.grad_enabled, True
        hooked = record_gradient_rule(recorder, run, body, [fake], fake, captured)
        recorder.grad_enabled = outer
        return hooked
