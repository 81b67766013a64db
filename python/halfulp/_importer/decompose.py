"""Imports an op by tracing a function that spells it in other ops, which is most often PyTorch's own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from .._capture.functions import decomposition_of, trace_function
from .._trace import UnsupportedError
from .builder import Builder, promoted_type, rule, wide_type
from .ir import Value


@dataclass(frozen=True)
class Classes:
    """What each policy does with an op (N5): "low", "f32" or "follow". Promoting changes nothing in the wide type."""

    cpu: str = "follow"
    cuda: str = "follow"
    # The op of the dialect whose edits and recast it shares.
    like: str | None = None


FOLLOWS = Classes()
IN_F32 = Classes("f32", "f32")
F32_ON_CPU = Classes(cpu="f32")
F32_ON_CUDA = Classes(cuda="f32")
LOW_ON_CUDA = Classes(cuda="low")
PRODUCT = Classes("low", "low", like="matmul")

Function = TypeVar("Function", bound=Callable[..., Any])


def inline(b: Builder, function: Callable[..., Any], *args: Any, **kwargs: Any) -> list[Value]:
    """Imports the calls that `function` makes, outside autocast. It gets a tensor for each Value."""
    leaves = tree_leaves((args, kwargs))
    operands = [each for each in leaves if isinstance(each, Value)]

    def call(*tensors: torch.Tensor) -> list[torch.Tensor]:
        given = iter(tensors)
        positional, named = tree_map_only(Value, lambda _: next(given), (args, kwargs))
        return [each for each in tree_leaves(function(*positional, **named)) if each is not None]

    outer = b.call, b.autocast, b.results, b.arguments.location
    try:
        body = trace_function(call, [(x.dtype, x.shape) for x in operands], leaves, b.arguments.location)
        made = b.import_body(body, operands)
    except UnsupportedError as error:
        # The user wrote the outer op, so the error must name that one.
        inner = f"it is spelled with {error.subject}, and " if error.location else ""
        raise UnsupportedError(inner + error.args[0]) from error
    b.call, b.autocast, b.results, b.arguments.location = outer
    b.decomposed = b.call
    return [b.reshape(value, result.shape) for value, result in zip(made, b.results, strict=True)]


def _class_of(b: Builder, classes: Classes) -> str:
    if b.autocast is None:
        return "follow"
    return dict(b.autocast.edits).get(classes.like or "", classes.cpu if b.autocast.policy == "cpu" else classes.cuda)


def _round(b: Builder, y: Value, traced: torch.dtype, models: Sequence[Value], is_converted: bool) -> Value:
    """To the type that `models` promote to, where autocast or an earlier op may have changed that."""
    if not traced.is_floating_point or not models:
        return b.convert(y, traced)
    if is_converted or any(each.may_be_retyped for each in models):
        return b.cast_like(y, models, traced)
    return b.convert(y, traced)


def as_one_op(b: Builder, classes: Classes, function: Callable[..., Any], *args: Any, **kwargs: Any) -> list[Value]:
    """Runs `function` in the wide type and rounds each result once. No gradient rounds inside (N3, N8)."""
    region, autocast_class = b.autocast, _class_of(b, classes)
    models: list[Value] = []

    def widened(x: Value) -> Value:
        if not x.dtype.is_floating_point:
            return x
        if region and autocast_class in ("low", "f32") and x.dtype != torch.float64:
            dtype = region.dtype if autocast_class == "low" else torch.float32
            x = b.cast_like(x, [b.full(0, dtype, ())], dtype, as_operand=True)
        models.append(x)
        return b.convert(x, wide_type(x.dtype))

    with b.under(None):
        positional, named = tree_map_only(Value, widened, (args, kwargs))
        wide = inline(b, function, *positional, **named)
        is_foreign = region is not None and not region.is_pytorchs
        rounded = [_round(b, y, each.dtype, models, is_foreign) for y, each in zip(wide, b.results, strict=True)]
        is_low = bool(models) and region is not None and promoted_type(models) == region.dtype
        if is_low and region and region.recast_outputs and classes == PRODUCT:
            recast = b.cast(rounded[0], torch.float32)
            return [b.cast_like(recast, [recast], b.dtype)]
        return rounded


def spelled(*names: str) -> None:
    """Imports ops as PyTorch spells them. That rounds nothing if they only move elements, and repeat none."""
    rule(*names)(lambda b, *args, **kwargs: inline(b, decomposition_of(b.call.op), *args, **kwargs))


def decomposed(*names: str, classes: Classes = FOLLOWS) -> None:
    """Imports ops by PyTorch's decompositions, each as one op."""
    rule(*names)(lambda b, *args, **kwargs: as_one_op(b, classes, decomposition_of(b.call.op), *args, **kwargs))


def one_op(*names: str, classes: Classes = FOLLOWS) -> Callable[[Function], Function]:
    """Imports ops by a function of tensors that takes their schema's arguments, where PyTorch has no good one."""

    def register(function: Function) -> Function:
        rule(*names)(lambda b, *args, **kwargs: as_one_op(b, classes, function, *args, **kwargs))
        return function

    return register
