"""Writes a trace as a module of the train dialect. Each family of ops registers its rules when it is imported."""

from . import contract, conv, create, elementwise, index, norm, pool, reduce, shape, softmax, statistic  # noqa: F401
from .graph import Module, import_trace, region_with

__all__ = ["Module", "import_trace", "region_with"]
