"""Finds the user's line for a node of Dynamo's graph."""

import re
from pathlib import Path

import torch
from torch import fx

from .._trace import Location

_FRAME = re.compile(r'^  File "(.*?)", line (\d+), in ', re.MULTILINE | re.DOTALL)
_LIBRARY_FOLDERS = (Path(torch.__file__).parent, Path(__file__).parent)


def locate(node: fx.Node) -> Location | None:
    """The innermost line outside PyTorch and Halfulp, if there is one."""
    frames = [Location(file, int(line)) for file, line in _FRAME.findall(node.meta.get("stack_trace") or "")]
    users = [frame for frame in frames if not any(map(Path(frame.file).is_relative_to, _LIBRARY_FOLDERS))]
    return (users or frames)[-1] if frames else None
