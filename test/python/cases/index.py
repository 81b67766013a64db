"""Ops that read by index."""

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
}
