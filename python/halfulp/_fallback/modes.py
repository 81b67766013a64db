"""The autocast, inference and grad modes that a graph sets. Each piece and each eager op enters them again."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import torch
from torch import fx
from torch.amp.autocast_mode import _enter_autocast, _exit_autocast
from torch.autograd.grad_mode import _enter_inference_mode, _exit_inference_mode

# The nodes that are in effect, in the graph's order.
Modes: TypeAlias = tuple[fx.Node, ...]

_SET_GRAD = torch._C._set_grad_enabled
_EXITS: dict[Any, Callable[..., Any]] = {_enter_autocast: _exit_autocast, _enter_inference_mode: _exit_inference_mode}
_MANAGERS: dict[Any, Callable[..., contextlib.AbstractContextManager[Any]]] = {
    _enter_autocast: torch.autocast,
    _enter_inference_mode: torch.inference_mode,
    _SET_GRAD: torch.set_grad_enabled,
}


def changes_modes(node: fx.Node) -> bool:
    return node.target in _MANAGERS or node.target in _EXITS.values()


def after(modes: Modes, node: fx.Node) -> Modes:
    """The modes once `node` has changed them."""
    if node.target in _EXITS:
        return (*modes, node)
    if node.target is _SET_GRAD:
        # The end of an inference mode brings back the grad mode from before it.
        kept = max((index for index, each in enumerate(modes) if each.target is _enter_inference_mode), default=0)
        return (*modes[:kept], *(each for each in modes[kept:] if each.target is not _SET_GRAD), node)
    index = modes.index(node.args[0])
    return modes[:index] + (modes[index + 1 :] if node.target is _exit_autocast else ())


def are_closed(modes: Modes) -> bool:
    return all(node.target is _SET_GRAD for node in modes)


def grad_mode_of(modes: Modes) -> bool | None:
    """None if they leave it as it was."""
    return next((bool(node.args[0]) for node in reversed(modes) if node.target is _SET_GRAD), None)


@contextlib.contextmanager
def entered(modes: Modes) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for node in modes:
            stack.enter_context(_MANAGERS[node.target](*node.args))
        yield


class ModeWriter:
    """Writes the nodes that take a new graph from one op's modes to the next one's."""

    def __init__(self, graph: fx.Graph) -> None:
        self._graph = graph
        self._copies: dict[fx.Node, fx.Node] = {}

    def change_to(self, modes: Modes) -> None:
        for node in reversed(self._copies):
            if node not in modes and node.target in _EXITS:
                self._graph.call_function(_EXITS[node.target], (self._copies[node],))
        self._copies = {node: self._copies.get(node) or self._graph.node_copy(node) for node in modes}

    def leave(self) -> None:
        """Goes back to the modes that this is called in."""
        has_set_grad = grad_mode_of(tuple(self._copies)) is not None
        self.change_to(())
        if has_set_grad:
            self._graph.call_function(_SET_GRAD, (torch.is_grad_enabled(),))
