"""Cuts a graph around the ops that cannot be compiled."""

import functools
import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import fx
from torch._subclasses import FakeTensor
from torch.utils._python_dispatch import _disable_current_modes
from torch.utils.checkpoint import checkpoint, noop_context_fn

from .._capture import capture
from .._options import Options
from .._trace import Location, Trace, UnsupportedError
from .examples import example_of, memory_of
from .modes import entered
from .notices import announce, refuse_if_strict
from .ops import Op, Ops
from .piece import Compile, Piece, capture_part
from .program import Program, Step, eager_step
from .survey import Survey


class Splitter:
    """Compiles one of Dynamo's graphs."""

    def __init__(self, graph: fx.GraphModule, options: Options, compile: Compile) -> None:
        self._graph, self._options, self._compile = graph, options, compile
        # Dynamo's DDPOptimizer cuts a graph too, and its parts' other inputs have no source in the user's program.
        inputs = [(node, example_of(node)) for node in graph.graph.find_nodes(op="placeholder")]
        self._given = {
            memory_of(example)
            for node, example in inputs
            if getattr(node, "_dynamo_source", True) or isinstance(getattr(example, "_base", None), torch.nn.Parameter)
        }

    def compile(self, examples: Sequence[Any]) -> Callable[..., Any]:
        # DDPOptimizer has no real tensors to give.
        if any(isinstance(example, FakeTensor) for example in examples):
            return self._compile_part(self._graph, examples)
        try:
            return self._piece(self._graph, capture(self._graph, examples)).prepare(examples)
        except UnsupportedError as error:
            return self._split(self._graph, examples, error)

    def _compile_part(self, graph: fx.GraphModule, examples: Sequence[Any]) -> Callable[..., Any]:
        try:
            return self._piece(graph, capture_part(graph, examples, self._given))
        except UnsupportedError as error:
            return self._split(graph, examples, error)

    def _piece(self, graph: fx.GraphModule, trace: Trace) -> Piece:
        return Piece(trace, self._options, self._compile, functools.partial(self._split, graph))

    def _split(self, graph: fx.GraphModule, examples: Sequence[Any], error: UnsupportedError) -> Callable[..., Any]:
        """`error` is why the graph cannot be compiled whole. This may be called as the graph runs."""
        refuse_if_strict(error, self._options)
        try:
            ops = Ops(graph, examples, error.location or Location("<unknown>", 0))
        except UnsupportedError as obstacle:
            announce(obstacle, self._options, extent="Its whole graph")
            return graph.forward
        with _disable_current_modes():
            survey = Survey(ops, self._options)
            if not survey.refusals:
                survey.blame(error, ops.all, [])
            if all(refusal.is_consequence for refusal in survey.refusals.values()):
                announce(error, self._options)
            return Program(ops, self._steps(ops, survey))

    def _steps(self, ops: Ops, survey: Survey) -> list[Step]:
        steps, start = [], 0
        while start < len(ops.all):
            if not (run := _longest_run(ops.all[start:], survey)):
                steps.append(self._refused_step(ops, ops.all[start], survey))
                start += 1
                continue
            try:
                steps.append(self._compiled_step(ops, run))
                start += len(run)
            except UnsupportedError as error:
                survey.blame(error, run, ops.all[start + len(run) :])
        return steps

    def _compiled_step(self, ops: Ops, run: Sequence[Op]) -> Step:
        excerpt = ops.excerpt(run)
        trace = capture_part(excerpt.graph, excerpt.examples, self._given)
        # PyTorch takes a piece's views and sizes in any case.
        computes = not all(call.is_view for call in trace.calls)
        return Step(
            self._piece(excerpt.graph, trace) if computes else excerpt.graph.forward, excerpt.inputs, excerpt.outputs
        )

    def _refused_step(self, ops: Ops, op: Op, survey: Survey) -> Step:
        if op.name == "tag_activation_checkpoint":
            return eager_step(ops, op, self._checkpoint(ops, op))
        refusal = survey.refusals[op]
        extent = "The custom Function around it" if op.name == "autograd_function_apply" else "It"
        announce(refusal.error, self._options, refusal.is_consequence, extent)
        return eager_step(ops, op)

    def _checkpoint(self, ops: Ops, op: Op) -> Callable[..., Any]:
        """PyTorch's own checkpoint, around the body's pieces and eager ops."""
        (body,) = ops.bodies(op)
        examples = [ops.example(each) if isinstance(each, fx.Node) else each for each in op.call.args[1:]]
        with entered(op.modes):
            # Dynamo is on while this recomputes, if a compiled function has called backward.
            run = torch.compiler.disable(self._compile_part(body, examples).__call__)  # type: ignore[no-untyped-call, operator]
        context_fn = body.meta.get("_checkpoint_context_fn", noop_context_fn)

        def checkpointed(body: fx.GraphModule, *inputs: Any, **settings: Any) -> Any:
            return checkpoint(run, *inputs, use_reentrant=False, context_fn=context_fn)

        return checkpointed


def _longest_run(ops: Sequence[Op], survey: Survey) -> list[Op]:
    """The first ops, as far as one piece can hold them."""
    run = list(itertools.takewhile(lambda op: op not in survey.refusals, ops))
    inside = {node for op in run for node in op.nodes}
    inputs = Counter(memory_of(example_of(node)) for node in {node for op in run for node in op.operands} - inside)
    for index, op in enumerate(run):
        # A piece cannot tell that a write to one input changes another, so the write gets a piece of its own.
        memories = (memory_of(example_of(node)) for node in op.operands)
        if survey.writes_operand(op) and any(each is not None and inputs[each] > 1 for each in memories):
            return run[: index or 1]
        if not survey.watched.isdisjoint(op.nodes):
            return run[: index + 1]
    return run
