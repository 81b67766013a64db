"""What Dynamo's example values tell about the values that cross a cut."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import fx
from torch._subclasses import FakeTensor
from torch.utils._pytree import tree_leaves

from .._capture.modes import DEVICE_TYPES
from .._importer.ir import element_type
from .._trace import UnsupportedError


def example_of(node: fx.Node) -> Any:
    return node.meta.get("example_value")


def tensors_of(nodes: Iterable[fx.Node]) -> list[torch.Tensor]:
    return [leaf for node in nodes for leaf in tree_leaves(example_of(node)) if isinstance(leaf, torch.Tensor)]


def is_dense(value: Any) -> bool:
    return isinstance(value, FakeTensor) and value.layout == torch.strided and not value.is_nested


def is_foreign(tensor: torch.Tensor) -> bool:
    """Whether no compiled op can take it."""
    try:
        element_type(tensor.dtype)
    except UnsupportedError:
        return True
    return not is_dense(tensor) or tensor.device.type not in DEVICE_TYPES


def memory_of(value: Any) -> int | None:
    """The same for a tensor and its views."""
    return value.untyped_storage()._cdata if is_dense(value) else None


def may_be_overwritten(value: Any) -> bool:
    """Dynamo has run the whole graph on its examples, so their versions count the writes of any op."""
    return is_dense(value) and not value.is_inference() and value._version > 0
