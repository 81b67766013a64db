"""What a case is given for a parameter of each name."""

import math

import torch
from harness import normal


def operand(name, n, m, dtype, seed):
    """Floating values are exact in every type, so that runs in two types start from the same numbers."""
    generator = torch.Generator().manual_seed(seed)
    shapes = {
        **dict.fromkeys(["x", "y", "z", "positive", "ties", "special"], (n, m)),
        **dict.fromkeys(["row", "shift"], (m,)),
        **dict.fromkeys(["gains", "offsets"], (4,)),
        **dict.fromkeys(["cube", "other_cube"], (2, n, m)),
        **dict.fromkeys(["query", "key", "value"], (2, 4, n, 8)),
        **{"column": (n, 1), "vector": (n,), "scalar": (), "weight": (6, m), "bias": (6,), "matrix": (m, 6)},
        **{"matrices": (2, m, 6), "deep": (3, 1, m, 6), "few_heads": (2, 2, n, 8), "hyper": (2, 3, m, n)},
        **{"signal": (n, 4, m), "image": (n, 4, 5, m), "volume": (n, 2, 3, 4, m)},
        **{"taps": (4, 2, 4), "filters": (6, 4, 3, 3), "stencils": (4, 1, 3, 3), "cubes": (2, 3, 2, 1, 2)},
        **{"four": (n, 4), "experts": (3, 6, m), "biases": (3, 6)},
    }
    if name in shapes:
        values = (normal(*shapes[name], seed=seed) * 32).round().clamp(-127, 127) / 32
        if name == "special":
            edges = torch.tensor([math.inf, -math.inf, math.nan, 0.0, -0.0, 1.5])
            values = edges[torch.randint(len(edges), values.shape, generator=generator)]
        return {"positive": values.abs() + 0.25, "ties": values.round()}.get(name, values).to(dtype)
    if name in ("p", "q"):
        return (torch.randint(1, 128, (n, m), generator=generator) / 128).to(dtype)
    if name == "distinct":
        return torch.randperm(m, generator=generator)[:4]
    if name == "sizes":
        return torch.tensor([n // 3, 0, n - n // 3])
    if name == "starts":
        return torch.tensor([0, 0, m // 3, m // 3, m - 1])
    # The bounds and the shape of each kind of integers.
    low, high, shape = {
        **dict.fromkeys(["i", "j", "i32"], (-9, 10, (n, m))),
        **dict.fromkeys(["mask", "other_mask"], (0, 2, (n, m))),
        **{"labels": (0, m, (n,)), "picks": (0, m, (n, 4)), "signed": (-m, m, (4,)), "halves": (0, 2, (4,))},
        **{
            "ids": (0, 6, (n, m)),
            "columns": (0, 6, (m,)),
            "cube_labels": (0, 3, (2, m, n)),
            "key_mask": (0, 2, (2, 1, n, n)),
        },
    }[name]
    values = torch.randint(low, high, shape, generator=generator)
    return values.to(torch.bool if name.endswith("mask") else torch.int32 if name == "i32" else torch.int64)
