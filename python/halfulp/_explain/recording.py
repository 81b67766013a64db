"""What the backend compiled, ran and measured during one call of `explain`."""

import inspect
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import nn

from .. import _native
from .._observer import Listener
from .._trace import UnsupportedError
from .measurements import Measurement, read_measurements


@dataclass(frozen=True)
class Eager:
    """Something that ran with PyTorch's own numerics."""

    kind: str
    what: str
    why: str
    file: str | None
    line: int


@dataclass(eq=False)
class Run:
    """The calls of one compiled graph on behalf of one module."""

    # The compiler's report.
    report: dict[str, Any]
    # The path of the module that the graph's own paths start from.
    module: str
    # Whether backward made these calls, as a checkpoint around the graph does.
    is_recomputed: bool
    # For each call of each function, its rows.
    measurements: dict[str, list[list[Measurement]]] = field(default_factory=dict)
    # The bytes of each argument of backward, in all its calls.
    bytes: dict[int, int] = field(default_factory=dict)

    def add(self, function: str, arguments: Sequence[Any], matrix: torch.Tensor) -> None:
        self.measurements.setdefault(function, []).append(read_measurements(matrix))
        for index, argument in enumerate(arguments if function == "backward" else ()):
            size = argument.numel() * argument.element_size() if isinstance(argument, torch.Tensor) else 8
            self.bytes[index] = self.bytes.get(index, 0) + size


class WatchedGraph:
    """The observer of one of Dynamo's graphs, which may serve many calls of `explain`."""

    def __init__(self) -> None:
        self.eager: list[Eager] = []
        self.recording: Recording | None = None

    def compiled(self, source: str, settings: Mapping[str, str]) -> Listener:
        without_dumps = {name: value for name, value in settings.items() if name != "dump_dir"}
        report = json.loads(_native.report(source, "<torch.compile>", without_dumps))

        def listen(function: str, arguments: Sequence[Any], measurements: torch.Tensor) -> None:
            if self.recording:
                self.recording.find_run(report, function).add(function, arguments, measurements)

        return listen

    def fell_back(self, error: UnsupportedError) -> None:
        file, line = (error.location.file, error.location.line) if error.location else (None, 0)
        if (eager := Eager("fallback", error.subject, error.args[0], file, line)) not in self.eager:
            self.eager.append(eager)


class Recording:
    def __init__(self, before_use: Callable[[Iterable[Any]], None]) -> None:
        """`before_use` is shown the inputs of each graph before that runs."""
        self.runs: list[Run] = []
        # In order, each once.
        self.eager: dict[Eager, None] = {}
        self._before_use = before_use
        self._graphs: set[WatchedGraph] = set()
        self._paths: dict[nn.Module, str] = {}
        self._runs: dict[tuple[int, str, bool], Run] = {}
        # The module and `is_recomputed` of the call in progress, and of the one that made each node of autograd.
        self._caller = "", False
        self._callers: dict[int, tuple[str, bool]] = {}

    @property
    def has_run_backward(self) -> bool:
        return any("backward" in run.measurements for run in self.runs)

    def call(self, graph: WatchedGraph, compiled: Callable[..., Any], inputs: Sequence[Any]) -> Any:
        self._before_use(inputs)
        self._graphs.add(graph)
        graph.recording = self
        self._caller = caller = self._find_module(), torch._C._current_graph_task_id() != -1
        first_node = count_nodes()
        outputs = compiled(*inputs)
        self._callers.update(dict.fromkeys(range(first_node, count_nodes()), caller))
        self.eager.update(dict.fromkeys(graph.eager))
        return outputs

    def find_run(self, report: dict[str, Any], function: str) -> Run:
        node = torch._C._current_autograd_node() if function == "backward" else None
        caller = self._callers.get(node._sequence_nr(), self._caller) if node else self._caller
        if (run := self._runs.get(key := (id(report), *caller))) is None:
            run = self._runs[key] = Run(report, *caller)
            self.runs.append(run)
        return run

    def end(self) -> None:
        """The graphs stay in Dynamo's cache, and must not keep the user's model alive."""
        for graph in self._graphs:
            graph.recording = None

    def _find_module(self) -> str:
        """After a graph break all layers share one graph, so only the call's stack knows which this is."""
        called, frame = [], inspect.currentframe()
        while frame and frame.f_globals.get("__name__") != __package__:
            if frame.f_code is nn.Module._call_impl.__code__:
                called.append(frame.f_locals["self"])
            frame = frame.f_back
        path = ""
        for module in reversed(called):
            if module not in self._paths:
                for name, each in module.named_modules(prefix=path):
                    self._paths.setdefault(each, ".".join(step for step in name.split(".") if step != "_orig_mod"))
            path = self._paths[module]
        return path


def count_nodes() -> int:
    """How many nodes autograd has made on this thread. A node's sequence number is the count before it."""
    count: int = torch.autograd._get_sequence_nr()  # type: ignore[attr-defined]
    return count
