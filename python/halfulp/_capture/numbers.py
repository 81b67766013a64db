"""A float that `item()` reads from a computed tensor stays in the graph, as an f64 tensor of rank 0.

Python's arithmetic on it then runs as ops on that tensor, with the same results.
"""

from typing import Any

import torch
from torch import fx

from .._trace import ReadNumber
from .recorder import Recorder


def is_float(node: Any) -> bool:
    return isinstance(node, fx.Node) and isinstance(node.meta.get("example_value"), torch.SymFloat)


def held(x: torch.Tensor) -> torch.Tensor:
    return x.detach().reshape(()).to(torch.float64, copy=True)


def as_if_by_number(result: Any, example: Any) -> Any:
    """Unlike a number, the tensor may have made an op's result f64."""
    is_promoted = (
        isinstance(result, torch.Tensor) and isinstance(example, torch.Tensor) and result.dtype != example.dtype
    )
    return result.to(example.dtype) if is_promoted else result


def output_for(recorder: Recorder, node: Any, result: Any) -> Any:
    if not isinstance(result, torch.Tensor):
        return result
    return ReadNumber(recorder.find(result)) if is_float(node) else recorder.find(result)
