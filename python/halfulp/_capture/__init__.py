"""Turns Dynamo's graph into a trace of ATen calls.

The graph runs once on fake tensors, under a dispatch mode. With autograd and autocast switched off above that
mode, it sees each op as the user wrote it: composites whole, and every cast, even one that changes nothing.
The graph's own autocast and grad modes are only tracked, and noted on each call.
"""

import functools
import operator
from collections.abc import Sequence
from typing import Any

import torch
from torch import fx
from torch._subclasses import FakeTensor, FakeTensorMode

from .._symbols import expression
from .._trace import Input, Location, Symbolic, Trace, UnsupportedError
from .attributes import with_attributes_as_inputs
from .interpreter import Interpreter
from .locations import locate
from .modes import switched_off, under_autocast
from .numbers import output_for
from .recorder import Recorder

__all__ = ["capture", "with_attributes_as_inputs"]


def _size_of(position: int, axis: int, inputs: Sequence[Any]) -> Any:
    return inputs[position].shape[axis]


def capture(graph: fx.GraphModule, example_inputs: Sequence[Any]) -> Trace:
    """Must be called in the autocast and grad modes that the graph starts in, as Dynamo calls a backend."""
    placeholders = graph.graph.find_nodes(op="placeholder")
    fakes = [node.meta.get("example_value") for node in placeholders]
    calls = (node for node in graph.graph.nodes if node.op.startswith("call"))
    start = next(filter(None, map(locate, calls)), Location("<unknown>", 0))
    recorder = Recorder(start)
    grad_enabled = recorder.grad_enabled
    for position, (node, fake, example) in enumerate(zip(placeholders, fakes, example_inputs, strict=True)):
        if isinstance(fake, Symbolic):
            recorder.symbols[str(expression(fake))] = operator.itemgetter(position)
        elif isinstance(fake, torch.Tensor):
            try:
                if type(example) not in (torch.Tensor, torch.nn.Parameter, FakeTensor):
                    raise UnsupportedError(f"tensors of the class {type(example).__name__} are not supported")
                is_parameter = isinstance(example, torch.nn.Parameter)
                recorder.inputs[recorder.define(fake)] = Input(position, node.name, example.requires_grad, is_parameter)
            except UnsupportedError as error:
                user = next(filter(None, map(locate, node.users)), start)
                raise error.at(f"the input {node.name}", user) from None
            for axis, size in enumerate(fake.shape):
                if isinstance(size, torch.SymInt):
                    recorder.symbols.setdefault(str(expression(size)), functools.partial(_size_of, position, axis))

    values = (node.meta.get("example_value") for node in graph.graph.nodes)
    fake_mode = next((value.fake_mode for value in values if isinstance(value, FakeTensor)), None) or FakeTensorMode()
    interpreter = Interpreter(graph, recorder)
    with torch.inference_mode(), under_autocast(switched_off(recorder.autocast)), fake_mode, recorder:
        outputs = interpreter.run(*fakes)
    if interpreter.outer_autocasts:
        raise UnsupportedError("it is entered and never left").at("torch.autocast", recorder.location)
    returned: Any = graph.graph.output_node().args[0]
    nodes = [returned] * len(outputs) if isinstance(returned, fx.Node) else returned
    return Trace(
        device=recorder.device,
        inputs=recorder.inputs,
        symbols=recorder.symbols,
        calls=recorder.calls,
        outputs=[output_for(recorder, *pair) for pair in zip(nodes, outputs, strict=True)],
        rebound=recorder.rebound,
        final_grad_mode=None if recorder.grad_enabled == grad_enabled else recorder.grad_enabled,
        location=start,
    )
