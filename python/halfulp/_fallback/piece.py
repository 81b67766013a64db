"""A graph that is compiled whole, and what must be looked at in each of its calls."""

import dataclasses
import functools
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import torch
from torch import fx
from torch.utils._python_dispatch import _disable_current_modes

from .._autograd import CompiledGraph
from .._capture import capture
from .._importer import Module, import_trace
from .._options import Options
from .._recipes.graph import RecipeGraph
from .._trace import Input, Tensor, Trace, UnsupportedError
from .examples import example_of, may_be_overwritten, memory_of

Compile: TypeAlias = Callable[[Trace, Options, Module], CompiledGraph]
Split: TypeAlias = Callable[[Sequence[Any], UnsupportedError], Callable[..., Any]]


@dataclass(frozen=True)
class _Variant:
    module: Module
    recipes: RecipeGraph


def capture_part(graph: fx.GraphModule, examples: Sequence[Any], given: Collection[int | None]) -> Trace:
    """Of a graph that is cut from the user's, whose own inputs have the memories `given`."""
    trace = capture(graph, examples)
    fakes = list(map(example_of, graph.graph.find_nodes(op="placeholder")))
    inputs = {
        tensor: dataclasses.replace(each, is_computed=memory_of(fakes[each.position]) not in given)
        for tensor, each in trace.inputs.items()
    }
    returned = zip(trace.outputs, graph.graph.output_node().args[0], strict=True)  # type: ignore[arg-type]
    overwritten = {tensor for tensor, each in inputs.items() if may_be_overwritten(fakes[each.position])}
    overwritten |= {
        each
        for each, node in returned
        if isinstance(each, Tensor) and may_be_overwritten(example_of(node))  # type: ignore[arg-type]
    }
    return dataclasses.replace(trace, inputs=inputs, is_continued=True, overwritten=frozenset(overwritten))


class Piece:
    """It is imported at once, and compiled when it first has real tensors, whose weights choose the recipes.

    Dynamo guards only the inputs of its own graph. What crosses a cut may have another type than Dynamo found, under
    another policy, so a piece has a variant for each set of types that it is called with.
    """

    def __init__(self, trace: Trace, options: Options, compile: Compile, split: Split) -> None:
        self._trace, self._options, self._compile, self._split = trace, options, compile, split
        self._positions = [each.position for each in trace.inputs.values()] if trace.is_continued else []
        self._traced = tuple(
            (tensor.dtype, each.requires_grad, True) for tensor, each in trace.inputs.items() if trace.is_continued
        )
        self._variants = {self._traced: self._import(trace)}
        # What runs in its place, for the types that have failed to compile and for the errors of single calls.
        self._replacements: dict[Hashable, Callable[..., Any]] = {}

    def prepare(self, inputs: Sequence[Any]) -> Callable[..., Any]:
        """Compiles Dynamo's own graph now. The result leaves out the checks that no call needs."""
        variant = self._variants[self._traced]
        compiled, delayed = variant.recipes.prepare(inputs)
        has_choices = delayed or (self._options.recipe_for and variant.module.layers)
        return self if has_choices or variant.module.outputs.changed else compiled

    def __call__(self, *inputs: Any) -> Any:
        tensors = (inputs[position] for position in self._positions)
        types = tuple((each.dtype, each.requires_grad, _is_plain(each)) for each in tensors)
        return (self._replacements.get(types) or self._bind(inputs, types))(*inputs)

    def _bind(self, inputs: Sequence[Any], types: tuple[Any, ...]) -> Callable[..., Any]:
        try:
            if types not in self._variants:
                with _disable_current_modes():
                    self._variants[types] = self._import(self._retyped(inputs))
            variant = self._variants[types]
            return self._for_overlaps(variant, inputs) or variant.recipes.bind(inputs)
        except UnsupportedError as error:
            return self._replace(types, inputs, error)

    def _for_overlaps(self, variant: _Variant, inputs: Sequence[Any]) -> Callable[..., Any] | None:
        """What runs in place of a call that would write to an input which overlaps another."""
        try:
            if variant.module.outputs.changed:
                variant.module.outputs.changed.check(inputs)
        except UnsupportedError as error:
            return self._replace(str(error), inputs, error)
        return None

    def _replace(self, key: Hashable, inputs: Sequence[Any], error: UnsupportedError) -> Callable[..., Any]:
        if key not in self._replacements:
            self._replacements[key] = self._split(inputs, error)
        return self._replacements[key]

    def _import(self, trace: Trace) -> _Variant:
        module = import_trace(trace, self._options)
        compile = functools.partial(self._compile, trace, self._options)
        return _Variant(module, RecipeGraph(module, self._options, compile))

    def _retyped(self, inputs: Sequence[Any]) -> Trace:
        def retyped(given: Input) -> Input:
            tensor = inputs[given.position]
            if not _is_plain(tensor):
                reason = f"tensors of the class {type(tensor).__name__} are not supported"
                raise UnsupportedError(reason).at(f"the input {given.name}", self._trace.location)
            return dataclasses.replace(given, requires_grad=tensor.requires_grad, true_dtype=tensor.dtype)

        return dataclasses.replace(self._trace, inputs={key: retyped(each) for key, each in self._trace.inputs.items()})


def _is_plain(tensor: torch.Tensor) -> bool:
    return type(tensor) in (torch.Tensor, torch.nn.Parameter)
