"""Ops that read or write by index."""

import torch
import torch.nn.functional as F

FAMILIES = {
    "lookup": {
        "embedding": lambda ids, weight: F.embedding(ids, weight),
        "embedding with padding": lambda ids, weight: F.embedding(ids.int(), weight, padding_idx=-4),
        "index": lambda matrix, signed: matrix[signed],
        "index of columns": lambda x, signed: x[:, signed],
        "index by neighbours": lambda hyper, halves, signed: hyper[:, halves[:, None], signed],
        "index apart": lambda cube, halves, signed: cube[halves, :, signed],
        "index by a list": lambda x: x[:, [0, 2, 0]],
        "index_select": lambda weight, labels: weight.index_select(1, labels),
        "gather": lambda x, picks: x.gather(1, picks),
        "flip": lambda cube: cube.flip(0, 2),
    },
    # test_lookups.py has more forms of these.
    "scatter": {
        "scatter_add": lambda x, picks, four: x.scatter_add(1, picks, four),
        "index_put": lambda x, distinct, column: x.index_put((torch.arange(len(x))[:, None], distinct), column),
        "bags": lambda ids, weight, x: F.embedding_bag(ids, weight, mode="sum", per_sample_weights=x),
        "greatest of bags": lambda columns, weight, starts: F.embedding_bag(columns, weight, starts, mode="max"),
    },
}
