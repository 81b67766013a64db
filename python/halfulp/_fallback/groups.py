"""The runs of ops that no cut may pass through. Each is compiled or runs eagerly as a whole."""

import re
from collections.abc import Iterator, Sequence

import torch

from .examples import tensors_of
from .ops import Op

# Between these two PyTorch wraps each tensor, for torch.func or for forward-mode autodiff.
_OPENS_TRANSFORM = re.compile(r"_\w+_increment_nesting|_enter_dual_level")
_CLOSES_TRANSFORM = re.compile(r"_\w+_decrement_nesting|_exit_dual_level")


def opens_transform(op: Op) -> bool:
    return _OPENS_TRANSFORM.fullmatch(op.name) is not None


def _reshapes_in_place(op: Op) -> bool:
    packet = getattr(torch.ops.aten, op.name, None) if re.fullmatch(r"[a-z]\w*(?<!_)_", op.name) else None
    overloads = [getattr(packet, name) for name in packet.overloads()] if packet and op.name != "detach_" else []
    return any(torch.Tag.inplace_view in each.tags for each in overloads)


def inseparable_groups(ops: Sequence[Op]) -> Iterator[Sequence[Op]]:
    """All of `ops` in order, most of them alone."""
    ends = list(range(len(ops)))
    opened: list[int] = []
    makers: dict[int, int] = {}
    for index, op in enumerate(ops):
        if opens_transform(op):
            opened.append(index)
            ends[index] = len(ops) - 1
        elif _CLOSES_TRANSFORM.fullmatch(op.name) and opened:
            ends[opened.pop()] = index
        elif _reshapes_in_place(op):
            # Dynamo has kept only the last shape of this tensor, so the earlier one cannot cross a cut.
            maker = makers.get(id(tensors_of(op.operands)[0]), index)
            ends[maker] = max(ends[maker], index)
        for tensor in tensors_of(op.nodes):
            makers.setdefault(id(tensor), index)
    start = end = 0
    for index in range(len(ops)):
        end = max(end, ends[index])
        if index == end:
            yield ops[start : end + 1]
            start = end + 1
