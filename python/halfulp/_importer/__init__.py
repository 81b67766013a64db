"""Writes a trace as a module of the train dialect. Each family of ops registers its rules when it is imported."""

from . import (  # noqa: F401
    activation,
    attention,
    autograd,
    bounds,
    checks,
    composites,
    contract,
    conv,
    create,
    discrete,
    dropout,
    einsum,
    elementwise,
    embedding,
    grouped,
    histogram,
    images,
    index,
    loss,
    modules,
    native_norm,
    norm,
    pool,
    random,
    reduce,
    scatter,
    shape,
    softmax,
    sort,
    statistic,
    strided,
    transcendental,
)
from .arguments import draw_seed
from .graph import Module, import_trace, region_with
from .layers import Layer

__all__ = ["Layer", "Module", "draw_seed", "import_trace", "region_with"]
