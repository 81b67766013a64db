import math

import torch
import torch.nn.functional as F
from graphs import Op


def _padding(g, indices):
    """A padding index or None, and its attribute."""
    padding = g.choose(None, indices.data.flatten()[-1].item())
    return padding, "" if padding is None else f" {{padding_index = {padding}}}"


def embedding(g):
    weight = g.pick(2)
    indices = g.argument(g.draw_integers(g.choose([g.size()], [g.size(8), g.size(33)]), weight.shape[0]))
    padding, attribute = _padding(g, indices)

    def function(indices, weight):
        return weight.map(lambda table: F.embedding(indices, table, padding))

    return Op("embedding", f"$0, $1{attribute}", [indices, weight], function, gives_gradient_sums=True)


def embedding_bag(g):
    weight, mode, bags = g.pick(2), g.choose("sum", "sum", "mean", "max"), g.size(8)
    has_offsets = g.chance(0.6)
    indices = g.argument(g.draw_integers([g.size()] if has_offsets else [bags, g.size(70)], weight.shape[0]))
    count, (padding, attribute) = indices.data.numel(), _padding(g, indices)
    starts = g.draw_integers([bags], count + 1).sort().values if has_offsets else torch.arange(bags) * (count // bags)
    starts[0] = 0
    clauses = {"offsets": g.argument(starts)} if has_offsets else {}
    if mode == "sum" and g.chance(0.5):
        clauses["scales"] = g.operand(indices.shape)

    def function(indices, weight, *rest):
        indices = indices.flatten()
        owners = torch.searchsorted(starts, torch.arange(count), right=True) - 1
        # Of `[bags, indices, 1]`.
        members = ((owners == torch.arange(bags)[:, None]) & (indices != (-1 if padding is None else padding)))[
            ..., None
        ]
        terms = weight.map(lambda table: table[indices])
        if "scales" in clauses:
            terms = terms * rest[-1].reshape(-1, 1)
        if mode == "max":
            first = terms.centre.where(members, -math.inf).argmax(1, keepdim=True)
            members = members & (torch.arange(count)[:, None] == first)
        total = terms.only(members).sum([1])
        return total / members.sum(1).clamp(min=1) if mode == "mean" else total

    syntax = f"{mode} $0, $1" + "".join(f" {name} ${at}" for at, name in enumerate(clauses, 2)) + attribute
    operands = [indices, weight, *clauses.values()]
    return Op("embedding_bag", syntax, operands, function, gives_sum=mode != "max", gives_gradient_sums=True)


MAKERS = [embedding, embedding_bag]
