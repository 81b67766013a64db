"""`bincount`, whose size depends on its values unless the rest of the graph fixes it."""

import torch

from .._symbols import expression
from .._trace import Size, UnsupportedError


def bincount(
    example: torch.Tensor, /, input: torch.Tensor, weights: torch.Tensor | None = None, minlength: Size = 0
) -> torch.Tensor:
    """Where Dynamo asserts that the size is `minlength`, a greater value is an index out of range."""
    if expression(example.shape[0]) != expression(minlength):
        raise UnsupportedError("its size depends on its values")
    totals = input.new_zeros([minlength], dtype=example.dtype)
    terms = totals.new_ones(input.shape) if weights is None else weights.to(example.dtype)
    return totals.index_add_(0, input.long(), terms)
