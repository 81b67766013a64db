"""PyTorch's ops on lists of tensors, as a call for each tensor."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from .._trace import Number


def _foreach_norm(tensors: Sequence[torch.Tensor], ord: Number = 2, dtype: torch.dtype | None = None) -> Any:
    return tuple(torch.linalg.vector_norm(each, ord, dtype=dtype) for each in tensors)


def _foreach_mul(tensors: Sequence[torch.Tensor], other: Any) -> Any:
    factors = other if isinstance(other, Sequence) else [other] * len(tensors)
    return tuple(each.mul_(factor) for each, factor in zip(tensors, factors, strict=True))


# Gradient clipping's ops on lists, as a call for each tensor.
FOR_EACH: dict[str, Callable[..., Any]] = {"_foreach_norm": _foreach_norm, "_foreach_mul_": _foreach_mul}
