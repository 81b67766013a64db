"""Reads and sets PyTorch's autocast state."""

import contextlib
from collections.abc import Iterator
from typing import TypeAlias

import torch

DEVICE_TYPES = ("cpu", "cuda")
# For each type of device, whether autocast is on, and its dtype.
AutocastState: TypeAlias = dict[str, tuple[bool, torch.dtype]]


def get_autocast() -> AutocastState:
    return {kind: (torch.is_autocast_enabled(kind), torch.get_autocast_dtype(kind)) for kind in DEVICE_TYPES}


def switched_off(state: AutocastState) -> AutocastState:
    return {kind: (False, dtype) for kind, (_, dtype) in state.items()}


def _set_autocast(state: AutocastState) -> None:
    for kind, (enabled, dtype) in state.items():
        torch.set_autocast_enabled(kind, enabled)
        torch.set_autocast_dtype(kind, dtype)


@contextlib.contextmanager
def under_autocast(state: AutocastState) -> Iterator[None]:
    """Sets the state directly, since torch.autocast("cuda") would ask a GPU, also in a graph that uses none."""
    outer = get_autocast()
    # This is for the cache of casts, which must not keep a fake tensor.
    with torch.autocast("cpu", enabled=False, cache_enabled=False):
        _set_autocast(state)
        try:
            yield
        finally:
            _set_autocast(outer)
