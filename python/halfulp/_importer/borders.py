"""Padding with a tensor's own elements, which is what a convolution's `padding_mode` comes to."""

from collections.abc import Sequence

import torch

from .._trace import Size
from .builder import Builder, Operand
from .index import subscript
from .ir import Value


def _find_sources(b: Builder, position: Value, size: Size, before: Size, after: Size, mode: str) -> Value:
    """For each position along one padded axis, the position that it repeats."""

    def integer(name: str, *operands: Operand) -> Value:
        return b.elementwise(name, *operands, dtype=torch.int64)

    position = integer("sub", position, before)
    if mode == "replicate":
        return integer("minimum", integer("maximum", position, 0), size - 1)
    if mode == "reflect":
        return integer("sub", size - 1, integer("abs", integer("sub", size - 1, integer("abs", position))))
    # A negative amount crops, and what is left wraps around.
    first, end = -before if before < 0 else 0, size + after if after < 0 else size
    position = integer("select", b.compare("lt", position, first), integer("add", position, end - first), position)
    return integer("select", b.compare("ge", position, end), integer("sub", position, end - first), position)


def pad_from_inside(b: Builder, x: Value, amounts: Sequence[Size], mode: str) -> Value:
    """One lookup, so that the gradient of an element that is repeated along several axes still rounds once (N8)."""
    positions = [b.iota(size, axis, x.rank) for axis, size in enumerate(b.shape)]
    for axis, before, after in zip(reversed(range(x.rank)), amounts[::2], amounts[1::2], strict=False):
        positions[axis] = _find_sources(b, positions[axis], x.shape[axis], before, after, mode)
    region = b.autocast
    if region and region.policy == "cpu" and (mode == "replicate" or (mode == "reflect" and len(amounts) < 6)):
        region = region.edited("index", "f32")  # The CPU's autocast runs these in f32.
    x = b.written_as(x, b.dtype)
    with b.under(region):
        return b.op("index", [x, *positions], (b.dtype, b.shape), subscript(positions))
