"""The backend that `torch.compile(backend="halfulp")` finds by its entry point."""

import contextlib
import functools
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from . import _native
from ._autograd import CompiledGraph
from ._capture import capture
from ._device import device_for
from ._importer import Module, import_trace, region_with
from ._options import Options
from ._recipes.assignment import check_globs, given_by_name
from ._recipes.graph import RecipeGraph
from ._trace import Location, Trace, UnsupportedError

__all__ = ["compile_graph"]


def compile_graph(
    graph: torch.fx.GraphModule,
    example_inputs: Sequence[Any],
    *,
    options: Mapping[str, Any] | None = None,
    mode: str | None = None,
) -> Callable[..., Any]:
    """Compiles one of Dynamo's graphs. docs/pytorch.md describes the options."""
    if mode not in (None, "default"):
        raise ValueError(f"Halfulp has no mode {mode!r}; its settings go in options={{...}}")
    return compile_with(graph, example_inputs, Options.parse(options or {}))


def compile_with(graph: torch.fx.GraphModule, example_inputs: Sequence[Any], parsed: Options) -> Callable[..., Any]:
    if isinstance(parsed.policy, Mapping):
        _check_op_names(tuple(parsed.policy.items()))
    check_globs(parsed.recipe_for)
    fall_back = _Fallback(graph.forward, parsed.strict, has_recipe=bool(parsed.recipes))
    try:
        trace = capture(graph, example_inputs)
        module = import_trace(trace, parsed)
        recipes = RecipeGraph(module, parsed, functools.partial(_compile, trace, parsed))
        compiled, delayed = recipes.prepare(example_inputs)
    except UnsupportedError as error:
        return fall_back(error)
    if not (delayed or (parsed.recipe_for and module.layers) or module.outputs.writes_inputs):
        return compiled

    def checked(*inputs: Any) -> Any:
        try:
            if module.outputs.writes_inputs:
                module.outputs.check_inputs(inputs)
            run = recipes.bind(inputs)
        except UnsupportedError as error:
            run = fall_back(error)
        return run(*inputs)

    return checked


# torch.compiler.reset() calls this.
compile_graph.reset = given_by_name.reset  # type: ignore[attr-defined]


@dataclass
class _Fallback:
    """Gives a graph's eager form after one warning, or refuses to."""

    eager: Callable[..., Any]
    strict: bool
    has_recipe: bool
    has_warned: bool = False

    def __call__(self, error: UnsupportedError) -> Callable[..., Any]:
        if self.strict:
            advice = "Keep it out of the graph with torch.compiler.disable, or set strict=False to run it eagerly"
            raise NotImplementedError(f"{error}. {advice}.") from error.__cause__
        if not self.has_warned:
            where = error.location or Location(__file__, 0)
            message = f"{error}. This graph runs eagerly, with PyTorch's own numerics."
            message += " The recipe is not applied there." * self.has_recipe
            warnings.warn_explicit(message, UserWarning, where.file, where.line)
            self.has_warned = True
        return self.eager


@functools.cache
def _check_op_names(edits: tuple[tuple[str, str], ...]) -> None:
    """Only the compiler knows the ops, and the graph itself may have no region to show it the names in."""
    try:
        _native.compile(region_with(edits), "policy", {"executor": "reference"}, torch.Tensor)
    except _native.CompileError as error:
        reason = str(error).rpartition("'train.autocast' op ")[2].strip()
        raise ValueError(f"the option 'policy' {reason}") from None


def _compile(trace: Trace, options: Options, module: Module) -> CompiledGraph:
    device = device_for(trace.device)
    try:
        settings = device.settings(options)
    except UnsupportedError as error:
        raise error.at("this graph", trace.location) from None
    if options.dump_dir is not None:
        settings["dump_dir"] = str(_new_graph_folder(options.dump_dir))
    try:
        functions = _native.compile(module.text, "<torch.compile>", settings, torch.Tensor)
    except _native.CompileError as error:
        raise UnsupportedError(str(error).strip()).at("this graph", trace.location) from None
    return CompiledGraph(module, device, functions, trace.final_grad_mode)


def _new_graph_folder(parent: str | os.PathLike[str]) -> Path:
    """Never one that exists, so that neither an earlier run's files nor another process's are overwritten."""
    try:
        Path(parent).mkdir(parents=True, exist_ok=True)
        number = 0
        while True:
            with contextlib.suppress(FileExistsError):
                (folder := Path(parent, f"graph{number}")).mkdir()
                return folder
            number += 1
    except OSError as error:
        raise ValueError(f"the option 'dump_dir' must name a folder that can be written to: {error}") from None
