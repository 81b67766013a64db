"""The arithmetic of delayed scaling. It stays on the tensors' device, and takes many operands at a time."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import torch

Allocate: TypeAlias = Callable[[Sequence[int], torch.dtype], torch.Tensor]


@dataclass
class History:
    """What one operand remembers, for each of its groups."""

    scale: torch.Tensor  # [groups]
    amaxes: torch.Tensor  # [groups, length], the newest first, and 0 where there has been none.
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))

    @classmethod
    def without_groups(cls, length: int) -> "History":
        amaxes = torch.empty(0, length, dtype=torch.float32, device="cpu")
        return cls(amaxes.new_empty(0), amaxes)

    def of_groups(self, groups: int, device: torch.device, allocate: Allocate) -> "History":
        """The first `groups` of them, on `device`. Their number changes only where a batch broadcasts the weight."""
        known, length = self.amaxes.shape
        if groups > known or device != self.device:
            with torch.inference_mode(False):
                scale = allocate([max(groups, known)], torch.float32).fill_(1)
                amaxes = allocate([len(scale), length], torch.float32).zero_()
                scale[:known], amaxes[:known] = self.scale, self.amaxes
            self.scale, self.amaxes, self.device = scale, amaxes, device
        return self if groups >= known else History(self.scale[:groups], self.amaxes[:groups], device)


def copy_scales(histories: Sequence[History]) -> Sequence[torch.Tensor]:
    """Backward may save these, so no later update must reach them."""
    return torch._foreach_mul([each.scale for each in histories], 1.0) if histories else []


def update(histories: Sequence[History], measured: Sequence[torch.Tensor], limit: float) -> None:
    """Gives each history its new amaxes, and the scale that takes its largest one to `limit`.

    It writes in place, so that the replay of a CUDA graph goes on from the last one.
    """
    amax = torch.hstack(list(measured))
    counts = (amax > 0) & (amax < math.inf)
    old = torch.cat([each.amaxes for each in histories])
    new = torch.cat([amax[:, None], old[:, :-1]], 1).where(counts[:, None], old)
    # `limit / tensor` would multiply by a reciprocal, which rounds twice.
    scale = (torch.full_like(amax, limit) / new.amax(1)).clamp(max=torch.finfo(torch.float32).max)
    scale = scale.where(counts, torch.cat([each.scale for each in histories]))
    groups = [len(each.scale) for each in histories]
    torch._foreach_copy_(
        [*(each.scale for each in histories), *(each.amaxes for each in histories)],
        [*scale.split_with_sizes(groups), *new.split_with_sizes(groups)],
    )
