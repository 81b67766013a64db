"""Inputs that have the same bits on every device and under every version of PyTorch."""

import math
from dataclasses import dataclass

import torch

_MASK = 2**31 - 1


@dataclass(frozen=True)
class Input:
    shape: tuple[int, ...]
    dtype: torch.dtype = torch.bfloat16
    # Floating values lie within this power of two of zero. Integers are from 0 to less than it.
    bound: float = 1

    def make(self, seed: int, device: torch.device) -> torch.Tensor:
        # An integer hash of the position: PyTorch's generators differ between devices.
        bits = torch.arange(math.prod(self.shape), device=device).view(self.shape) + 7919 * seed
        for factor in (0x2C1B3C6D, 0x297A2D39, 0x1B873593):
            bits = (bits & _MASK) * factor & _MASK
            bits ^= bits >> 15
        if not self.dtype.is_floating_point:
            return (bits % int(self.bound)).to(self.dtype)
        return (((bits >> 7) - 2**23).float() * (self.bound / 2**23)).to(self.dtype)


class GroupSizes(Input):
    """They add up to `bound`."""

    @staticmethod
    def cut(rows: int, groups: int) -> list[int]:
        """Uneven groups, of which every fifth is empty."""
        shares = [3 * group % 5 for group in range(1, groups + 1)]
        sizes = [rows * share // sum(shares) for share in shares]
        return [rows - sum(sizes[1:]), *sizes[1:]]

    def make(self, seed: int, device: torch.device) -> torch.Tensor:
        return torch.tensor(self.cut(int(self.bound), self.shape[0]), dtype=self.dtype, device=device)


def get_bits(tensor: torch.Tensor) -> torch.Tensor:
    """The elements as integers, on the host."""
    integer = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}[tensor.element_size()]
    return tensor.detach().cpu().flatten().view(integer)
