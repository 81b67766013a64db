"""Ops that order elements, multiply many of them or put them in bins. test_sorting.py has more forms."""

import torch
import torch.nn.functional as F

FAMILIES = {
    "order": {
        "sort": lambda ties: tuple(ties.sort(stable=True, descending=True)),
        "argsort": lambda special: special.argsort(dim=0, stable=True),
        "cummax": lambda ties: tuple(ties.cummax(1)),
        "bucketize": lambda x, row: torch.bucketize(x, row.msort()),
        "histc": lambda i: F.one_hot(i.double().histc(4, -8, 7).long() & 3, 4),
        "prod": lambda ties: ties[:, :4].prod(1),
        "cumprod": lambda ties: ties.cumprod(0),
        "logcumsumexp": lambda x: x.logcumsumexp(1),
        "scatter_reduce": lambda ties, picks, four: ties.scatter_reduce(1, picks, four, "amax"),
    },
}
