"""`halfulp.explain`: the precision report of one call. docs/report.md describes it."""

from collections.abc import Callable, Mapping
from typing import Any

import torch

from .backward import run_backward
from .dynamo import Explainer, settings_of
from .findings import gather
from .recording import Recording, count_nodes
from .report import Report
from .snapshot import Snapshot, find_state

__all__ = ["Report", "explain"]


def explain(fn: Callable[..., Any], /, *args: Any, options: Mapping[str, Any] | None = None, **kwargs: Any) -> Report:
    """Runs `fn(*args, **kwargs)` and its backward pass through Halfulp, and reports what that did to the numbers.

    `fn` is a function or a module. `options` are those of `torch.compile`; if Halfulp has compiled `fn`, they are laid
    over its own. Parameters, gradients, buffers, generators and recipes are left as they were.
    """
    if not callable(fn):
        raise TypeError(f"explain takes a function or a module, and then its arguments, not a {type(fn).__name__}")
    if not isinstance(options, Mapping | None):
        raise TypeError(f"the options of explain are a dict, not a {type(options).__name__}")
    state = find_state(fn, args, kwargs)
    modules = [each for each in state if isinstance(each, torch.nn.Module)]
    given, parsed, dynamic = settings_of([fn, *modules], options or {})
    explainer = Explainer.get(fn, modules, parsed, dynamic)
    with Snapshot(state, parsed.recipes) as snapshot:
        recording = Recording(snapshot.add)
        with explainer.running(fn, recording) as compiled:
            first_node = count_nodes()
            result = compiled(*args, **kwargs)
            seed = "call" if recording.has_run_backward else None
            if recording.runs and not seed:
                seed = run_backward(result, first_node, snapshot.add)
    return Report(gather(_name(fn), given, seed, recording))


def _name(fn: object) -> str:
    fn = getattr(fn, "_orig_mod", fn)
    return str(getattr(fn, "__name__", type(fn).__name__))
