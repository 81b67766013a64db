"""Reductions and scans."""

import torch
import torch.nn.functional as F

FAMILIES = {
    "reduction": {
        "sum": lambda x: x.sum(),
        "sum over two": lambda cube: cube.sum((0, -1), keepdim=True),
        "sum of columns": lambda x: x.sum(0),
        "sum of a scalar": lambda scalar: scalar.sum(),
        "mean": lambda cube: cube.mean(-1),
        "amax": lambda ties: ties.amax(1),
        "amin": lambda hyper: hyper.amin((1, 2), keepdim=True),
        "max": lambda weight: weight.max(),
        "max with positions": lambda ties: tuple(ties.max(1)),
        "argmin": lambda special, weight: (special.argmin(1, keepdim=True), weight.argmax()),
        "var": lambda x: x.var(1),
        "std": lambda x: x.std(1, correction=0, keepdim=True),
        "norm": lambda x: x.norm(),
        "norm of order 3": lambda x: torch.linalg.vector_norm(x, 3, 0),
        "normalize": lambda x: F.normalize(x, torch.inf),
        "cosine_similarity": lambda x, row: F.cosine_similarity(x, row),
        "cumsum": lambda cube: cube.cumsum(2),
        "cumsum of columns": lambda x: x.cumsum(0),
        "diff": lambda x, column: x.diff(2, append=column),
    },
}
