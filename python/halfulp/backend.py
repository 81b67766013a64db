"""The backend that `torch.compile(backend="halfulp")` finds by its entry point."""

import contextlib
import functools
import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from . import _native
from ._autograd import CompiledGraph
from ._capture import with_attributes_as_inputs
from ._device import device_for
from ._fallback import Splitter, forget_warnings
from ._importer import Module, region_with
from ._options import Options
from ._recipes.assignment import check_globs, given_by_name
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
    return _compile_with(graph, example_inputs, Options.parse(options or {}))


def _compile_with(graph: torch.fx.GraphModule, example_inputs: Sequence[Any], parsed: Options) -> Callable[..., Any]:
    """`explain` enters here, with an observer among the options."""
    if isinstance(parsed.policy, Mapping):
        _check_op_names(tuple(parsed.policy.items()))
    check_globs(parsed.recipe_for)

    def compile_pieces(graph: torch.fx.GraphModule, examples: Sequence[Any]) -> Callable[..., Any]:
        return Splitter(graph, parsed, _compile).compile(examples)

    return with_attributes_as_inputs(compile_pieces, graph, example_inputs)


def _reset() -> None:
    given_by_name.reset()
    forget_warnings()
    _native.empty_pool()


# torch.compiler.reset() calls this.
compile_graph.reset = _reset  # type: ignore[attr-defined]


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
        raise _located(str(error).strip(), trace.location) from None
    listener = options.observer.compiled(module.text, settings) if options.observer else None
    return CompiledGraph(module, device, functions, trace.final_grad_mode, listener)


def _located(message: str, start: Location) -> UnsupportedError:
    """The compiler's first error starts with the user's line, and may name an op."""
    found = re.match(r"(?!<torch\.compile>)(.+?):(\d+): (.*?'\w+\.(\w+)')?", message)
    if not found:
        return UnsupportedError(message).at("this graph", start)
    reason = message[found.end(2) + 2 :].partition("\n")[0]
    return UnsupportedError(reason).at(found[4] or "this line", Location(found[1], int(found[2])))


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
