"""The ops that stand for a whole module of torch.nn: recurrent cells, and the layers of a transformer at inference."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from .decompose import LOW_ON_CUDA, Classes, decomposed, one_op
from .softmax import softmax_or_zeros

_KEY_PADDING_MASK = 1

decomposed("rnn_tanh_cell", "rnn_relu_cell", classes=Classes("low", "low"))


# PyTorch's own spellings of these two change slices in place, each of which would copy all gates here.
@one_op("lstm_cell", classes=LOW_ON_CUDA)
def lstm_cell(x: Tensor, state: list[Tensor], w_x: Tensor, w_h: Tensor, b_x: Tensor, b_h: Tensor) -> list[Tensor]:
    gates = functional.linear(x, w_x, b_x) + functional.linear(state[0], w_h, b_h)
    admit, keep, candidate, show = gates.chunk(4, -1)
    cell = keep.sigmoid() * state[1] + admit.sigmoid() * candidate.tanh()
    return [show.sigmoid() * cell.tanh(), cell]


@one_op("gru_cell", classes=LOW_ON_CUDA)
def gru_cell(x: Tensor, state: Tensor, w_x: Tensor, w_h: Tensor, b_x: Tensor, b_h: Tensor) -> Tensor:
    reset_x, keep_x, new_x = functional.linear(x, w_x, b_x).chunk(3, -1)
    reset_h, keep_h, new_h = functional.linear(state, w_h, b_h).chunk(3, -1)
    new = (new_x + (reset_x + reset_h).sigmoid() * new_h).tanh()
    return (state - new) * (keep_x + keep_h).sigmoid() + new


@one_op("_native_multi_head_attention", classes=Classes(cpu="low"))
def multi_head_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    _width: int,
    heads: int,
    in_weight: Tensor,
    in_bias: Tensor,
    out_weight: Tensor,
    out_bias: Tensor,
    mask: Tensor | None,
    need_weights: bool = False,
    average: bool = True,
    mask_type: int | None = None,
) -> list[Tensor]:
    """The mask hides a key wherever it is not zero, whatever its type."""
    query, key, value = (
        functional.linear(x, weight, bias).unflatten(-1, (heads, -1)).transpose(1, 2)  # type: ignore[no-untyped-call]
        for x, weight, bias in zip((query, key, value), in_weight.chunk(3), in_bias.chunk(3), strict=True)
    )
    if mask is not None:
        mask = (mask[:, None, None] if mask_type == _KEY_PADDING_MASK else mask) == 0
    mixed = functional.scaled_dot_product_attention(query, key, value, mask)
    y = functional.linear(mixed.transpose(1, 2).flatten(2), out_weight, out_bias)
    if not need_weights:
        return [y]
    scores = query @ key.mT / math.sqrt(query.size(-1))
    weights = softmax_or_zeros(scores if mask is None else torch.where(mask, scores, -math.inf), -1)
    return [y, weights.mean(1) if average else weights]


@one_op("_transformer_encoder_layer_fwd")
def encoder_layer(x: Tensor, width: int, heads: int, *rest: Any) -> Tensor:
    projections, (uses_gelu, norm_first, epsilon) = rest[:4], rest[4:7]
    first_norm, second_norm, up, down, (mask, mask_type) = (rest[start : start + 2] for start in range(7, 17, 2))
    activation = functional.gelu if uses_gelu else functional.relu

    def attend(x: Tensor) -> Tensor:
        return multi_head_attention(x, x, x, width, heads, *projections, mask, mask_type=mask_type)[0]  # type: ignore[call-arg, misc]

    def feed_forward(x: Tensor) -> Tensor:
        return functional.linear(activation(functional.linear(x, *up)), *down)

    for block, (weight, bias) in ((attend, first_norm), (feed_forward, second_norm)):
        if norm_first:
            x = x + block(functional.layer_norm(x, [width], weight, bias, epsilon))
        else:
            x = functional.layer_norm(x + block(x), [width], weight, bias, epsilon)
    return x
