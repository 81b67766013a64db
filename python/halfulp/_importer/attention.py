"""Scaled dot-product attention."""

import math
from collections.abc import Sequence

import torch

from .._trace import Number, Size
from .builder import Builder, rule, wide_type
from .decompose import Classes, as_one_op
from .ir import Value, keyword_slots, same
from .softmax import softmax_or_zeros

_CLASSES = Classes("low", "low", like="attention")


def _with_heads(b: Builder, x: Value, leading: Sequence[Size], grouped: bool = False) -> Value:
    """Broadcasts to `leading` dimensions, and makes two of them: the batch and the heads."""
    *batch, heads = leading or [1]
    rows = x.shape[-2:]
    if grouped and not same([x.shape[-3]], [heads]):
        x = b.reshape(x, [*x.shape[:-2], 1, *rows])
        leading = [*batch, x.shape[-4], heads // x.shape[-4]]
    return b.reshape(b.broadcast(x, [*leading, *rows]), [math.prod(batch), heads, *rows])


def _mask_with_heads(b: Builder, mask: Value, leading: Sequence[Size]) -> Value:
    if mask.rank <= 3 or len(leading) <= 2:
        return mask
    return _with_heads(b, mask, [*leading[:-1], mask.shape[-3]])


def _with_learned_mask(
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    mask: torch.Tensor,
    dropout: float,
    causal: bool,
    scale: float,
    grouped: bool,
) -> torch.Tensor:
    """`train.attention` gives its mask no gradient. That has the scores' size, so here the scores take memory."""
    if grouped:
        key, value = (each.repeat_interleave(query.size(-3) // each.size(-3), -3) for each in (key, value))
    hidden = mask == -math.inf
    if causal:
        hidden = hidden | (torch.arange(key.size(-2)) > torch.arange(query.size(-2)).unsqueeze(1))
    scores = (query @ key.mT * scale + mask).masked_fill(hidden, -math.inf)
    return torch.dropout(softmax_or_zeros(scores, -1), dropout, True) @ value


@rule("scaled_dot_product_attention")
def attention(
    b: Builder,
    query: Value,
    key: Value,
    value: Value,
    mask: Value | None,
    dropout: Number,
    causal: bool,
    *,
    scale: Number | None,
    enable_gqa: bool,
) -> Value:
    if scale is None:
        scale = 1 / math.sqrt(int(query.shape[-1]) or 1)
    if mask is not None and mask.sources and b.call.grad_enabled:
        operands = query, key, value, mask
        return as_one_op(b, _CLASSES, _with_learned_mask, *operands, dropout, causal, scale, enable_gqa)[0]
    leading = b.shape[:-2]
    attributes: dict[str, float | str] = {"scale": float(scale)}
    optional = {} if mask is None else {"mask": _mask_with_heads(b, mask, leading)}
    if dropout != 0:
        optional["seed"] = b.arguments.seed
        attributes |= {"dropout": float(dropout), "stream": b.arguments.next_stream()}
    head = "train.attention {}, {}, {}" + keyword_slots(optional) + " causal" * causal

    def attend(operands: Sequence[Value]) -> Value:
        if len({each.dtype for each in operands}) > 1:
            # Autocast allows a mix, and the op does not. Widening is exact.
            operands = [b.convert(each, torch.float32) for each in operands]
        rows = operands[0].shape[:-1]
        results = [(b.dtype, [*rows, value.shape[-1]]), (wide_type(b.dtype), rows)]
        return b.reshape(b.emit(head, [*operands, *optional.values()], results, attributes)[0], b.shape)

    def fits(x: Value) -> bool:
        return x.rank == 4 and all(size == wanted for size, wanted in zip(x.shape, leading, strict=False))

    if len(leading) == 2 and all(map(fits, (query, key, value))):
        return attend([query, key, value])
    return attend([b.rearranged(x, lambda x: _with_heads(b, x, leading, enable_gqa)) for x in (query, key, value)])
