"""The products of a mixture's experts, as Halfulp, PyTorch and Hugging Face spell them."""

import torch

from .._trace import UnsupportedError
from .builder import Builder, rule
from .ir import Value


@rule("grouped_linear", namespace="halfulp")
def grouped_linear(b: Builder, x: Value, weight: Value, sizes: Value, bias: Value | None) -> Value:
    if sizes.dtype not in (torch.int32, torch.int64):
        sizes = b.cast(sizes, torch.int32)
    operands = [x, weight, sizes, *([] if bias is None else [bias])]
    return b.op("grouped_linear", operands, (b.dtype, b.shape), "{}, {} groups {}" + ", {}" * (bias is not None))


@rule("grouped_mm_fallback", namespace="transformers")
def grouped_mm_fallback(b: Builder, x: Value, weight: Value, ends: Value) -> Value:
    """`ends` are the row after each group. Rows after the last group give zeros, so they join it as zeros."""
    rows, groups, region = x.shape[0], ends.shape[0], b.autocast
    with b.under(None):
        inner, last = b.slice(ends, 0, 0, groups - 1), b.slice(ends, 0, groups - 1, 1)
        starts = b.concat([b.full(0, ends.dtype, [1]), inner], 0, ends.shape)
        ends = b.concat([inner, b.full(rows, ends.dtype, [1])], 0, ends.shape)
        sizes = b.elementwise("sub", ends, starts, dtype=ends.dtype)
        x = b.elementwise("select", b.compare("lt", b.iota(rows, 0, 2), last), x, 0.0, dtype=x.dtype)
    weight = b.rearranged(weight, lambda each: b.transpose(each, [0, 2, 1]))
    # PyTorch's autocast leaves these ops alone, and so does Halfulp unless the user's policy names grouped_linear.
    with b.under(region.defaulting("grouped_linear", "follow") if region else None):
        return grouped_linear(b, x, weight, sizes, None)


@rule("_grouped_mm")
def grouped_mm(
    b: Builder, x: Value, weight: Value, ends: Value | None, bias: Value | None, out_dtype: torch.dtype | None
) -> Value:
    if (x.rank, weight.rank) != (2, 3) or ends is None or bias is not None or b.dtype != x.dtype:
        raise UnsupportedError("only groups of rows are supported, with a matrix each, no bias and no other out_dtype")
    return grouped_mm_fallback(b, x, weight, ends)
