"""Elementary functions, activations, and ops on whole numbers. test_pointwise.py has their edges."""

import torch
import torch.nn.functional as F

FAMILIES = {
    "pointwise": {
        "expm1": lambda x: (x.expm1(), x.exp2(), x.sinh(), x.cosh(), x.tan()),
        "log1p": lambda p: (p.log1p(), p.log2(), p.log10(), p.logit(0.1), p.asin(), p.acos()),
        "atan2": lambda x, row: (x.atan2(row), x.logaddexp(row), x.ldexp(row.detach())),
        "softplus": lambda x: (F.softplus(x, 2, 3), F.celu(x, 0.5), F.softshrink(x), F.softsign(x), F.tanhshrink(x)),
        "prelu": lambda image, gains: F.prelu(image, gains),
        "glu": lambda image: F.glu(image, 1),
        "lerp": lambda x, row, p: (x.lerp(row, 0.1), x.lerp(row, p)),
        "floor": lambda x, positive: (x.floor(), x.round(decimals=1), x.frac(), x % positive, torch.fmax(x, positive)),
        "nan_to_num": lambda special: special.nan_to_num(1, 7, -7),
    },
}
