"""Compiles all that it can of a graph, and leaves the other ops to eager PyTorch.

A graph that cannot be compiled whole is cut, in program order, into compiled pieces and eager ops.
"""

from .notices import forget_warnings
from .splitter import Splitter

__all__ = ["Splitter", "forget_warnings"]
