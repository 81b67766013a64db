import math

import torch
from graphs import Op

from .glue import repeating

KEY_BLOCK, COARSE_EXP_ERROR = 64, 2.0**-15


def _rounded(x, dtype):
    limits = torch.finfo(dtype)
    return x.blur(limits.eps / 2, limits.tiny * limits.eps / 2)


def attention(g):
    query, causal = g.pick(4), g.chance(0.4)
    batch, heads, queries, depth = query.shape
    keys, scale = g.size(130), round(depth**-0.5, 3)
    if depth > 70:
        return None
    key, value = (g.in_type_of(g.operand([batch, heads, keys, size]), query) for size in (depth, g.size(33)))
    # Key 0 is never hidden, so that every query has a weight to share.
    shown = (g.draw_uniform([*repeating(g, [batch, heads, queries]), keys]) < 0.7) | (torch.arange(keys) == 0)
    masks = [g.argument(shown)] if g.chance(0.4) else []

    def weigh(query, key, masks, dtype):
        """The unnormalized weights, and their sums."""
        scores = (query @ key.transposed) * scale
        visible = torch.ones(scores.shape, dtype=torch.bool)
        visible = (visible.tril() if causal else visible) & (masks[0] if masks else True)
        largest = scores.centre.where(visible, -math.inf).amax(-1, keepdim=True)
        weights = (scores - largest).only(visible).exp().only(visible)
        # Each block of keys rescales the weights before it, and backward goes through a logarithm.
        steps = 2 + keys // KEY_BLOCK
        error = COARSE_EXP_ERROR if dtype.itemsize == 2 else 0
        weights = weights.blur(steps * (error + scores.epsilon * (4 + scores.size.max().item())), 2.0**-125)
        return weights, weights.sum([-1], keep=True)

    def forward(query, key, value, *masks, dtype):
        weights, total = weigh(query, key, masks, dtype)
        return (_rounded(weights, dtype) @ value) / total

    def backward(dy, y, query, key, value, *masks, dtype):
        weights, total = weigh(query, key, masks, dtype)
        shares = weights / total
        slopes = _rounded(shares * (dy @ value.transposed - (dy * y).sum([-1], keep=True)), dtype)
        gradients = [slopes @ key * scale, slopes.transposed @ query * scale, _rounded(shares, dtype).transposed @ dy]
        return gradients + [None] * len(masks)

    return Op(
        "attention",
        f"$0, $1, $2{' mask $3' * len(masks)}{' causal' * causal} {{scale = {scale}}}",
        [query, key, value, *masks],
        forward,
        ("low", "low"),
        statistics=[[batch, heads, queries]],
        backward=backward,
        rounds_inside=True,
        gives_gradient_sums=True,
    )


MAKERS = [attention]
