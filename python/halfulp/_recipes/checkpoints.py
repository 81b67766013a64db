"""Tells a forward call from its recomputation by `torch.utils.checkpoint`, and pairs the two.

PyTorch has no public way to, so this reads the saved-tensor hooks that a checkpoint sets. The reentrant form sets
none. Its first call runs without gradients, so its second one counts, but only when backward has ended.
"""

import inspect
import weakref
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import torch

Made = TypeVar("Made")

# What was made in each checkpoint's first call, in order, and how far each recomputation has got through that.
_tapes: weakref.WeakKeyDictionary[Any, list[Any]] = weakref.WeakKeyDictionary()
_replays: weakref.WeakKeyDictionary[Any, Iterator[Any]] = weakref.WeakKeyDictionary()


def _pack_hooks() -> list[Any]:
    """All that are set, the innermost first. Only the top of their stack can be read."""
    autograd, stack = torch._C._autograd, []
    while hooks := autograd._top_saved_tensors_default_hooks(True):
        stack.append(hooks)
        autograd._pop_saved_tensors_default_hooks()
    for hooks in reversed(stack):
        autograd._push_saved_tensors_default_hooks(*hooks)
    return [pack for pack, _ in stack]


def after_backward(action: Callable[[], None]) -> None:
    """Runs `action` when the backward pass that this is called in has ended, or else now."""
    if torch._C._current_graph_task_id() == -1:
        action()
    else:
        torch.autograd.Variable._execution_engine.queue_callback(action)


def made_once(make: Callable[[], Made]) -> tuple[Made, bool]:
    """What `make` gives, or in a recomputation what it gave at this point of the first call; and whether it is that."""
    checkpoints, made, is_recomputed = [], None, False
    for hook in _pack_hooks():
        if getattr(hook, "__module__", None) == "torch.utils.checkpoint":
            closure = inspect.getclosurevars(inspect.unwrap(hook)).nonlocals
            if "target_frame_ref" in closure:
                tape = _tapes.get(closure["target_frame_ref"](), [])
                made, is_recomputed = next(_replays.setdefault(hook, iter(tape)), None), True
                break
            checkpoints.append(closure["frame"])
    if made is None:
        made = make()
    for checkpoint in checkpoints:
        _tapes.setdefault(checkpoint, []).append(made)
    return made, is_recomputed
