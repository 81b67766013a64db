"""Records the graphs that Dynamo nests: a checkpoint's, and the two of a custom autograd.Function.

Their calls join the one list, between calls that mark where they start and end.
"""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

import torch
from torch import fx
from torch.utils._pytree import tree_leaves

from .._trace import Call, Location, Tensor, UnsupportedError
from .modes import switched_off
from .recorder import Recorder


class Run(Protocol):
    """Runs a nested graph on fake tensors, under the recorder."""

    def __call__(self, graph: fx.GraphModule, args: Sequence[Any], as_traced: bool = True) -> Any: ...


def _mark(recorder: Recorder, name: str, location: Location, *args: Any, results: Sequence[Tensor] = ()) -> None:
    recorder.calls.append(
        Call(
            op=_mark,
            name=f"halfulp.{name}",
            overload="default",
            args=args,
            kwargs={},
            results=tuple(results),
            writes_operand=False,
            updates=(),
            is_view=False,
            autocast=None,
            grad_enabled=recorder.grad_enabled,
            location=location,
        )
    )


def _checkpoint(recorder: Recorder, run: Run, body: fx.GraphModule, *args: Any, **_: Any) -> Any:
    """Its other options say how PyTorch would run the body again, and here that always gives the same bits."""
    if "_checkpoint_context_fn" in body.meta:
        raise UnsupportedError("a context_fn is not supported")
    location = recorder.location
    _mark(recorder, "checkpoint", location)
    results = run(body, args)
    _mark(recorder, "end_checkpoint", location)
    return results


@contextlib.contextmanager
def _without_gradients(recorder: Recorder) -> Iterator[None]:
    outer = recorder.grad_enabled, recorder.autocast
    recorder.grad_enabled = False
    try:
        yield
    finally:
        recorder.grad_enabled, recorder.autocast = outer


def _fresh(recorder: Recorder, models: Sequence[torch.Tensor]) -> list[torch.Tensor]:
    """New tensors like `models`, that no call has made yet."""
    first = len(recorder.calls)
    made = [model.clone() for model in models]
    del recorder.calls[first:]
    return made


def _refuse_outer_writes(calls: Sequence[Call], own: set[Tensor], what: str) -> None:
    for call in calls:
        if not own.issuperset(call.written):
            raise UnsupportedError(what).at(call.name, call.location)
        if not call.is_view or call.args[0] in own:
            own.update(call.results)


def _run_backward(recorder: Recorder, run: Run, backward: fx.GraphModule, args: Sequence[Any]) -> Any:
    """Eager PyTorch runs it under whatever autocast is on around `backward()`, which as a rule is none.

    If its types only fit under the forward call's autocast, then the user calls `backward()` there.
    """
    first, forward_autocast = len(recorder.calls), recorder.autocast
    with contextlib.suppress(UnsupportedError), _without_gradients(recorder):
        recorder.autocast = switched_off(forward_autocast)
        return run(backward, args, as_traced=False)
    del recorder.calls[first:]
    with _without_gradients(recorder):
        return run(backward, args)


def _custom_function(
    recorder: Recorder,
    run: Run,
    forward: fx.GraphModule,
    backward: fx.GraphModule,
    *args: Any,
    non_differentiable_idx: Sequence[int],
    dirty_idx: Sequence[int] = (),
    **_: Any,
) -> Any:
    if dirty_idx:
        raise UnsupportedError("mark_dirty is not supported")
    location = recorder.location
    with _without_gradients(recorder):
        returned, saved = run(forward, args)
    recorder.location = location
    return record_gradient_rule(recorder, run, backward, args, returned, saved, non_differentiable_idx)


def record_gradient_rule(
    recorder: Recorder,
    run: Run,
    backward: fx.GraphModule,
    args: Sequence[Any],
    returned: Any,
    saved: Sequence[Any],
    non_differentiable_idx: Sequence[int] = (),
) -> Any:
    """Gives `returned` again, as tensors whose gradients `backward` turns into those of `args`."""
    location = recorder.location
    outputs = [returned] if isinstance(returned, torch.Tensor) else list(returned)
    places = [
        place
        for place, each in enumerate(outputs)
        if isinstance(each, torch.Tensor) and each.is_floating_point() and place not in non_differentiable_idx
    ]
    if not places:
        return returned

    def find(fakes: Any) -> list[Tensor]:
        return [recorder.find(each) for each in tree_leaves(fakes) if isinstance(each, torch.Tensor)]

    differentiable = [outputs[place] for place in places]
    seeds = dict(zip(places, _fresh(recorder, differentiable), strict=True))
    own = find(list(seeds.values()))
    _mark(recorder, "gradient_rule", location, find(differentiable), find(saved), results=own)
    first = len(recorder.calls)
    incoming = [torch.zeros_like(each) if isinstance(each, torch.Tensor) else None for each in outputs]
    incoming = [seeds.get(place, zeros) for place, zeros in enumerate(incoming)]
    gradients = _run_backward(recorder, run, backward, [*incoming, *saved])
    _refuse_outer_writes(recorder.calls[first:], set(own), "a custom backward changes a saved tensor")
    recorder.calls[first:] = [dataclasses.replace(call, is_in_backward=True) for call in recorder.calls[first:]]

    pairs = [pair for pair in zip(args, gradients, strict=True) if all(isinstance(each, torch.Tensor) for each in pair)]
    results = _fresh(recorder, differentiable)
    inputs, given = find([pair[0] for pair in pairs]), find([pair[1] for pair in pairs])
    _mark(recorder, "custom_gradient", location, inputs, given, results=find(results))
    for place, result in zip(places, results, strict=True):
        outputs[place] = result
    return outputs[0] if isinstance(returned, torch.Tensor) else tuple(outputs)


# By the name of Dynamo's node: how to record it, and what users call it.
HIGHER_ORDER: dict[str, tuple[Callable[..., Any], str]] = {
    "autograd_function_apply": (_custom_function, "a custom autograd.Function"),
    "tag_activation_checkpoint": (_checkpoint, "torch.utils.checkpoint"),
}
