"""Compiles for `explain`, apart from all that the user has compiled. This needs Dynamo's private interfaces."""

import contextlib
import dataclasses
import inspect
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any, ClassVar
from unittest import mock

import torch
from torch import fx, nn
from torch._C._dynamo.eval_frame import set_eval_frame_isolate_recompiles_id
from torch._dynamo import eval_frame, pgo, utils

from .._options import Options
from ..backend import _compile_with, compile_graph
from .recording import Eager, Recording, WatchedGraph

_SKIPPED_FRAME = re.compile(r"frame skipped: (\S+) \((.*) line (\d+)\)")


def _find_compilation(candidates: Sequence[object]) -> Any:
    """The first `torch.compile(backend="halfulp")` of a function, a module or a submodule among them, or None."""
    for candidate in candidates:
        for each in candidate.modules() if isinstance(candidate, nn.Module) else [candidate]:
            context = vars(each).get("dynamo_ctx") if isinstance(each, nn.Module) else None
            wrapper = each._compiled_call_impl if isinstance(each, nn.Module) else getattr(each, "__func__", each)
            if context is None and inspect.isfunction(wrapper) and hasattr(wrapper, "_torchdynamo_inline"):
                context = inspect.getclosurevars(wrapper).nonlocals.get("self")
            backend = eval_frame.innermost_backend(getattr(context, "callback", None))  # type: ignore[arg-type]
            if getattr(backend, "compiler_fn", None) is compile_graph:
                return backend
    return None


def settings_of(candidates: Sequence[object], options: Mapping[str, Any]) -> tuple[dict[str, Any], Options, Any]:
    """`options` over those that `candidates` are compiled with, as given and parsed; and their `dynamic`."""
    compilation = _find_compilation(candidates)
    own = compilation.kwargs.get("options", {}) if compilation else {}
    # A recipe that is given by name finds its state by the dict that names it.
    parsed = Options.parse(own)
    recipes = {name: getattr(parsed, name) for name in ("recipe", "recipe_for") if name in own}
    # The report is to show what went wrong, so it must not stop there.
    parsed = Options.parse({**own, **recipes, **options, "check_finite": False})
    return {**own, **options}, parsed, compilation.dynamic if compilation else None


def _describe_break(cause: Any) -> Eager:
    title, _, rest = str(cause.reason).partition("\n")
    explanation = re.search(r"Explanation: (.*)", rest)
    file, line = (cause.user_stack[-1].filename, cause.user_stack[-1].lineno) if cause.user_stack else (None, 0)
    return Eager("graph_break", "a graph break", explanation[1].strip() if explanation else title, file, line or 0)


def _describe_skips(messages: Sequence[str]) -> Iterator[Eager]:
    for found in filter(None, map(_SKIPPED_FRAME.search, messages)):
        why = "Dynamo cannot resume it after a graph break, so only what it calls is compiled"
        yield Eager("skipped_function", f"the function {found[1]}", why, found[2], int(found[3]))


class Explainer:
    """A backend with a region of Dynamo's caches, and its memory of changing sizes, to itself.

    Cache entries cannot be removed, and a function may only have so many. So the same request gets the same backend.
    """

    _all: ClassVar[list["Explainer"]] = []

    def __init__(self, subject: Hashable, options: Options, dynamic: bool | None) -> None:
        self._request = subject, options, dynamic
        self._region = next(eval_frame._next_isolate_recompiles_id)
        self._sizes: Any = defaultdict(pgo.CodeState)
        self._recording: Recording | None = None
        # Dynamo tells of these once, and no graph's call stands for them.
        self._without_graph: list[Eager] = []
        self._with_graph: set[Eager] = set()

    @classmethod
    def get(cls, fn: object, modules: Sequence[nn.Module], options: Options, dynamic: bool | None) -> "Explainer":
        code = getattr(inspect.unwrap(fn), "__code__", type(fn))  # type: ignore[arg-type]
        subject: Any = code, frozenset(type(each) for module in modules for each in module.modules())
        found = next((each for each in cls._all if each._request == (subject, options, dynamic)), None)
        if found is None:
            cls._all.append(found := cls(subject, options, dynamic))
        return found

    def reset(self) -> None:
        """`torch.compiler.reset()` calls this."""
        self._all.clear()

    def __call__(self, graph: fx.GraphModule, example_inputs: Sequence[Any]) -> Callable[..., Any]:
        watched = WatchedGraph()
        cause = getattr(graph, "compile_subgraph_reason", None)
        if cause and cause.graph_break:
            watched.eager.append(_describe_break(cause))
            self._with_graph.update(watched.eager)
        compiled = _compile_with(graph, example_inputs, dataclasses.replace(self._request[1], observer=watched))

        def run(*inputs: Any) -> Any:
            assert self._recording is not None
            return self._recording.call(watched, compiled, inputs)

        return run

    @contextlib.contextmanager
    def running(self, fn: Callable[..., Any], recording: Recording) -> Iterator[Callable[..., Any]]:
        """Gives `fn`, compiled. Whatever else has been compiled comes here too, for as long as this lasts."""
        breaks, skips = len(utils.graph_break_reasons), utils.counters["unimplemented"].copy()
        self._recording = recording
        try:
            with (
                mock.patch.object(pgo, "_CODE_STATE", self._sizes),
                mock.patch.object(eval_frame, "set_eval_frame_isolate_recompiles_id", self._enter_region),
                # Past its limit Dynamo would run a function eagerly, and the report would lack it.
                torch._dynamo.config.patch(
                    recompile_limit=torch._dynamo.config.accumulated_recompile_limit, fail_on_recompile_limit_hit=True
                ),
                torch.compiler.set_stance("default", force_backend=self),
            ):
                yield torch.compile(fn, backend=self, dynamic=self._request[2])
        finally:
            recording.end()
            self._recording = None
            set_eval_frame_isolate_recompiles_id(-1)
        new = [*map(_describe_break, utils.graph_break_reasons[breaks:])]
        new += _describe_skips(list(utils.counters["unimplemented"] - skips))
        self._without_graph += [each for each in new if each not in self._with_graph]
        recording.eager.update(dict.fromkeys(self._without_graph))

    def _enter_region(self, _: int) -> int:
        return set_eval_frame_isolate_recompiles_id(self._region)
