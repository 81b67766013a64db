"""Finds the user's line and module for a node of Dynamo's graph."""

import re
from pathlib import Path

import torch
from torch import fx

from .._trace import Location

_FRAME = re.compile(r'^  File "(.*?)", line (\d+), in ', re.MULTILINE | re.DOTALL)
_LIBRARY_FOLDERS = (Path(torch.__file__).parent, Path(__file__).parents[1])
# Dynamo names a module by an expression, such as getattr(L['self']._modules['layers'], '0').mlp.
_STEP = re.compile(r"""\[(-?\d+)\]|\[['"](.*?)['"]\]|, '(.*?)'\)|\.([^.\[]+?)(?=$|[.\[]|, ')""")
_HIDDEN_STEP = re.compile(r"_modules|_orig_mod|__import_\w+|___stack\d+")


def _module_path(node: fx.Node) -> str:
    """That of the innermost module, as `named_modules` spells it. It starts with a variable, unless that is self."""
    stack = list((node.meta.get("nn_module_stack") or {}).values())
    steps = ["".join(groups) for groups in _STEP.findall(stack[-1][0])] if stack else []
    # Dynamo calls PyTorch's own modules through a variable named fn.
    steps = steps[1:] if steps[:1] in (["self"], ["fn"]) else steps
    return ".".join(step for step in steps if not _HIDDEN_STEP.fullmatch(step))


def locate(node: fx.Node) -> Location | None:
    """The innermost line outside PyTorch and Halfulp, if there is one."""
    module = _module_path(node)
    lines = _FRAME.findall(node.meta.get("stack_trace") or "")
    frames = [Location(file, int(line), module=module) for file, line in lines]
    users = [frame for frame in frames if not any(map(Path(frame.file).is_relative_to, _LIBRARY_FOLDERS))]
    return (users or frames)[-1] if frames else None
