"""Runs the backward pass of whatever a call gave."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import torch
from torch.autograd.graph import GradientEdge, get_gradient_edge


def _tensors_in(value: Any, seen: set[int]) -> list[torch.Tensor]:
    if id(value) in seen:
        return []
    seen.add(id(value))
    if isinstance(value, torch.Tensor):
        return [value]
    if isinstance(value, Mapping):
        parts = list(value.values())
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        parts = [getattr(value, field.name) for field in dataclasses.fields(value)]
    else:
        parts = list(value) if isinstance(value, list | tuple) else []
    return [tensor for part in parts for tensor in _tensors_in(part, seen)]


def _find_loss(result: Any, tensors: list[torch.Tensor]) -> torch.Tensor | None:
    """By convention it is named so, or comes first."""
    named = result.get("loss") if isinstance(result, Mapping) else getattr(result, "loss", None)
    if isinstance(named, torch.Tensor) and named.requires_grad:
        return named
    return tensors[0] if tensors and tensors[0].dim() == 0 else None


def _draw_seeds(tensors: list[torch.Tensor]) -> list[torch.Tensor]:
    """Not ones: those would give zero gradients behind a softmax or a norm."""
    generator = torch.Generator().manual_seed(0)
    drawn = (torch.randn(each.shape, generator=generator, dtype=torch.float32, device="cpu") for each in tensors)
    return [noise.to(each.device, each.dtype) for noise, each in zip(drawn, tensors, strict=True)]


def _trace(outputs: list[torch.Tensor], first_node: int) -> tuple[list[GradientEdge], bool]:
    """The edges by which gradients leave the call, and whether it has a reentrant checkpoint."""
    edges = [get_gradient_edge(each) for each in outputs]
    borders, seen, is_reentrant = {}, set(), False
    while edges:
        edge = edges.pop()
        node: Any = edge.node
        if hasattr(node, "variable") or node._sequence_nr() < first_node:
            borders[node, edge.output_nr] = edge
        elif node not in seen:
            seen.add(node)
            is_reentrant |= node.name() == "CheckpointFunctionBackward"
            edges += [GradientEdge(after, number) for after, number in node.next_functions if after]
    return list(borders.values()), is_reentrant


def run_backward(result: Any, first_node: int, before_use: Callable[[Iterable[Any]], None]) -> str | None:
    """Gives what it started from: "loss", "noise", or None if nothing has a gradient.

    Autograd's nodes from `first_node` on are the call's. `before_use` is shown the tensors whose `.grad` may change.
    """
    outputs = [each for each in _tensors_in(result, set()) if each.requires_grad]
    loss = _find_loss(result, outputs)
    if loss is None and not outputs:
        return None
    outputs, seeds = (outputs, _draw_seeds(outputs)) if loss is None else ([loss], [torch.ones_like(loss)])
    borders, is_reentrant = _trace(outputs, first_node)
    if is_reentrant:
        # It refuses to stop at the borders. What lies beyond them is the user's, and must outlast this pass.
        before_use(edge.node.variable for edge in _trace(outputs, 0)[0])  # type: ignore[attr-defined]
        torch.autograd.backward(outputs, seeds, retain_graph=True)
    else:
        torch.autograd.grad(outputs, borders, seeds, allow_unused=True)
    return "noise" if loss is None else "loss"
