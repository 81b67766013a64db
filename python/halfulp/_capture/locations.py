"""Finds the name, and the user's line and module, of a node of Dynamo's graph."""

import functools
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


@functools.lru_cache(4096)
def _module_path(expression: str) -> str:
    """As `named_modules` spells it. It starts with a variable, unless that is self."""
    steps = ["".join(groups) for groups in _STEP.findall(expression)]
    # Dynamo calls PyTorch's own modules through a variable named fn.
    steps = steps[1:] if steps[:1] in (["self"], ["fn"]) else steps
    return ".".join(step for step in steps if not _HIDDEN_STEP.fullmatch(step))


@functools.lru_cache(4096)
def _find_line(stack_trace: str) -> tuple[str, int] | None:
    frames = [(file, int(line)) for file, line in _FRAME.findall(stack_trace)]
    users = [frame for frame in frames if not any(map(Path(frame[0]).is_relative_to, _LIBRARY_FOLDERS))]
    return (users or frames)[-1] if frames else None


def locate(node: fx.Node) -> Location | None:
    """The innermost line outside PyTorch and Halfulp, if there is one, and the innermost module."""
    line = _find_line(node.meta.get("stack_trace") or "")
    modules = list((node.meta.get("nn_module_stack") or {}).values())
    return Location(*line, module=_module_path(modules[-1][0]) if modules else "") if line else None


def name_of(node: fx.Node) -> str:
    return node.target if isinstance(node.target, str) else getattr(node.target, "__name__", str(node.target))
