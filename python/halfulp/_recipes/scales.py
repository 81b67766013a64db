"""The delayed scales of one call of a graph: it reads them before each function runs, and updates them after."""

import functools
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from .._device import Gpu, Host
from .._importer import Layer
from . import history
from .checkpoints import after_backward
from .history import History
from .ranks import Ranks
from .state import Site, State, Use
from .weights import Weight


@dataclass(frozen=True)
class DelayedLayer:
    layer: Layer
    weight: Weight
    state: State


def _find_uses(layers: Mapping[str, DelayedLayer]) -> dict[str, Use]:
    wanted: dict[State, dict[str, tuple[Weight, Site]]] = defaultdict(dict)
    seen: Counter[object] = Counter()
    for name, each in layers.items():
        wanted[each.state][name] = each.weight, Site(each.layer.location, seen[each.weight, each.layer.location])
        seen[each.weight, each.layer.location] += 1
    is_training = any(each.layer.grad_enabled for each in layers.values())
    return {
        name: use
        for state, uses in wanted.items()
        for name, use in zip(uses, state.find(list(uses.values()), is_training), strict=True)
    }


@dataclass(frozen=True)
class _Operands:
    """Those of one layer in one call."""

    state: State
    use: Use
    groups: int | None
    grad_enabled: bool


class Scales:
    """Arguments are named LAYER.OPERAND.scale and results LAYER.OPERAND.amax, where LAYER is a key of `layers`."""

    def __init__(
        self, layers: Mapping[str, DelayedLayer], inputs: Sequence[Any], device: Host | Gpu, forward: Sequence[str]
    ) -> None:
        self._device = device
        self._layers = {}
        for name, use in _find_uses(layers).items():
            layer = layers[name].layer
            groups = layer.groups(inputs) if layer.groups else None
            self._layers[name] = _Operands(layers[name].state, use, groups, layer.grad_enabled)
        # Kept, so that a recomputation has them too.
        self.forward = dict(zip(forward, self.read(forward), strict=True))

    def _history(self, name: str) -> tuple[_Operands, str, History]:
        layer_name, operand, _ = name.split(".")
        layer = self._layers[layer_name]
        if operand not in layer.use.histories:
            layer.use.histories[operand] = History.without_groups(layer.state.history_length)
        groups = 1 if layer.groups is None else layer.groups
        return layer, operand, layer.use.histories[operand].of_groups(groups, self._device.device, self._device.empty)

    def read(self, names: Sequence[str]) -> list[torch.Tensor]:
        found = [self._history(name) for name in names]
        scales = zip(found, history.copy_scales([each for _, _, each in found]), strict=True)
        return [scale.view(()) if layer.groups is None else scale for (layer, _, _), scale in scales]

    def end_forward(self, amaxes: Mapping[str, torch.Tensor], has_backward: bool) -> None:
        """In a backward pass the update waits, so that reentrant checkpoints recompute with their first scales."""
        uses = [layer.use for layer in self._layers.values() if layer.grad_enabled]

        # The uses are open for as long as it exists.
        update = functools.partial(self._update, amaxes)
        for use in uses:
            use.open_calls |= {self, update} if has_backward else {update}
            use.lacks_backward |= not has_backward
        after_backward(update)

    def end_backward(self, amaxes: Mapping[str, torch.Tensor]) -> None:
        self._update(amaxes)
        for layer in self._layers.values():
            layer.use.open_calls.discard(self)

    def _agreed(self, amaxes: Mapping[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        """The amaxes that count, as all ranks have them. None counts under no_grad, so one rank can evaluate alone."""
        counted: dict[Ranks | None, dict[str, torch.Tensor]] = defaultdict(dict)
        for name, amax in amaxes.items():
            if (layer := self._layers[name.partition(".")[0]]).grad_enabled:
                counted[layer.state.ranks][name] = amax
        agreed = counted.pop(None, {})
        for ranks, own in counted.items():
            assert ranks is not None
            agreed.update(zip(own, ranks.largest(list(own.values())), strict=True))
        return agreed

    def _update(self, amaxes: Mapping[str, torch.Tensor]) -> None:
        batches: dict[tuple[float, int], list[tuple[History, torch.Tensor]]] = defaultdict(list)
        for name, amax in self._agreed(amaxes).items():
            layer, operand, found = self._history(name)
            batches[layer.state.limits[operand], layer.state.history_length].append((found, amax))
        for (limit, _), batch in batches.items():
            history.update([found for found, _ in batch], [amax for _, amax in batch], limit)
