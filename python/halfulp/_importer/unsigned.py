"""uint8, which the dialect lacks. Such a tensor is stored as the bits of an i8, and computed on as an i16."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map

from .._trace import Call, Tensor, UnsupportedError
from .builder import Builder, Rule
from .ir import Value

# PyTorch resizes bytes in fixed point, which gives other values.
_REFUSED = ("aten.upsample_bilinear2d", "aten.upsample_bicubic2d")
# An index of bytes is a mask.
_TAKE_MASKS = ("aten.index", "aten.index_put", "aten.index_put_")


def computes_on_bytes(call: Call) -> bool:
    leaves = tree_leaves((call.args, call.kwargs, call.results))
    return not call.is_view and any(isinstance(each, Tensor) and each.dtype == torch.uint8 for each in leaves)


def with_bytes_widened(found: Rule) -> Rule:
    def widening(b: Builder, *args: Any, **kwargs: Any) -> Sequence[Value]:
        if b.name in _REFUSED:
            raise UnsupportedError("interpolating uint8 is not supported")

        def widen(argument: Any) -> Any:
            if isinstance(argument, Value) and argument.dtype == torch.uint8:
                return b.elementwise("and", b.cast(argument, torch.int16), 0xFF, dtype=torch.int16)
            if isinstance(argument, torch.Tensor):
                return argument.to(torch.int16)
            return torch.int16 if argument is torch.uint8 else argument

        if b.name in _TAKE_MASKS:
            indices = [b.cast(x, torch.bool) if x and x.dtype == torch.uint8 else x for x in args[1]]
            args = args[0], indices, *args[2:]
        traced = b.results
        b.results = [dataclasses.replace(each, dtype=widen(each.dtype)) for each in traced]
        made = found(b, *tree_map(widen, args), **tree_map(widen, kwargs))
        values = [made] if isinstance(made, Value) else made
        # The cast wraps, as arithmetic on bytes does.
        return [
            b.cast(y, each.dtype) if each.dtype == torch.uint8 else y for y, each in zip(values, traced, strict=True)
        ]

    return widening
