"""Makes the processes of a distributed run agree on their amaxes, and so on their delayed scales."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import distributed


@dataclass(frozen=True)
class Ranks:
    # None stands for the default group, which need not exist yet, or ever.
    group: "distributed.ProcessGroup | None"

    def largest(self, amaxes: Sequence[torch.Tensor]) -> Sequence[torch.Tensor]:
        """Each one's maximum over the ranks, by one collective. A lone process makes none."""
        if (
            not (distributed.is_available() and distributed.is_initialized())
            or distributed.get_world_size(self.group) < 2
        ):
            return amaxes
        # A collective's maximum may drop a NaN. An infinity is never dropped, and a history passes over both.
        joined = torch.hstack(list(amaxes)).nan_to_num_(math.inf, math.inf)
        distributed.all_reduce(joined, distributed.ReduceOp.MAX, self.group)
        return joined.split_with_sizes([each.numel() for each in amaxes])


def is_process_group(value: object) -> bool:
    return distributed.is_available() and isinstance(value, distributed.ProcessGroup)
