"""Ops that make a tensor, or overwrite all of one."""

import functools
from typing import Any

import torch

from .._trace import Number, Size
from .builder import Builder, Operand, rule
from .elementwise import is_number
from .ir import Value


def _constant(value: Number, b: Builder, *like: Any, dtype: torch.dtype | None = None) -> Value:
    if dtype is None and like and isinstance(like[0], Value):
        return b.full_like(value, like[0], b.shape)
    return b.full(value, b.dtype, b.shape)


rule("zeros", "zeros_like", "new_zeros", "empty", "empty_like", "new_empty")(functools.partial(_constant, 0))
rule("empty_strided", "new_empty_strided")(functools.partial(_constant, 0))
rule("ones", "ones_like", "new_ones")(functools.partial(_constant, 1))


@rule("full", "full_like", "new_full", "scalar_tensor")
def full(b: Builder, *like_then_value: Any, dtype: torch.dtype | None) -> Value:
    return _constant(like_then_value[-1], b, *like_then_value[:-1], dtype=dtype)


@rule("fill", "copy", "zero")
def fill(b: Builder, x: Value, value: Operand = 0) -> Value:
    if isinstance(value, Value):
        # The broadcast comes before any cast, so that a gradient is summed before it is rounded.
        filled = b.convert_like(b.broadcast(value, x.shape), x)
    else:
        filled = b.full_like(value, x, x.shape)
    if not x.sources:
        return filled
    # As in eager PyTorch, what was overwritten still gets a gradient, of zeros.
    return b.elementwise("select", b.full(True, torch.bool, ()), filled, x, dtype=x.dtype)


@rule("arange")
def arange(b: Builder, *bounds: Number, dtype: torch.dtype | None) -> Value:
    start, step = bounds[0] if len(bounds) > 1 else 0, bounds[2] if len(bounds) > 2 else 1
    y = b.iota(b.shape[0])
    if b.dtype.is_floating_point and any(isinstance(each, float | torch.SymFloat) for each in (start, step)):
        y = b.cast(y, torch.float64)
    else:
        start, step = torch.sym_int(start), torch.sym_int(step)  # type: ignore[no-untyped-call]
    if not is_number(step, 1):
        y = b.elementwise("mul", y, step, dtype=y.dtype)
    if not is_number(start, 0):
        y = b.elementwise("add", y, start, dtype=y.dtype)
    return b.convert(y, b.dtype)


def _evenly_spaced(b: Builder, start: Operand, end: Operand, steps: Size) -> Value:
    """In f64. Each half counts from its own end, so that both ends are exact."""

    def compute(name: str, *operands: Operand) -> Value:
        return b.elementwise(name, *operands, dtype=torch.float64)

    if not b.dtype.is_floating_point:
        # PyTorch truncates the ends first.
        start, end = (
            b.cast(each, b.dtype) if isinstance(each, Value) else b.full(each, b.dtype, []) for each in (start, end)
        )
    first, last = (
        b.stop_gradient(b.cast(each, torch.float64)) if isinstance(each, Value) else b.full(each, torch.float64, [])
        for each in (start, end)
    )
    intervals = torch.sym_max(steps - 1, 1)  # type: ignore[no-untyped-call]
    step, index = compute("div", compute("sub", last, first), intervals), b.iota(steps)
    rising = compute("add", first, compute("mul", step, index))
    falling = compute("sub", last, compute("mul", step, compute("sub", intervals, index)))
    return compute(
        "select", b.compare("lt", b.elementwise("mul", index, 2, dtype=torch.int64), intervals), rising, falling
    )


@rule("linspace")
def linspace(b: Builder, start: Operand, end: Operand, steps: Size, *, dtype: torch.dtype | None) -> Value:
    return b.convert(_evenly_spaced(b, start, end, steps), b.dtype)


@rule("logspace")
def logspace(
    b: Builder, start: Operand, end: Operand, steps: Size, base: Number, *, dtype: torch.dtype | None
) -> Value:
    return b.convert(b.elementwise("pow", base, _evenly_spaced(b, start, end, steps), dtype=torch.float64), b.dtype)


@rule("eye")
def eye(b: Builder, *sizes: Number, dtype: torch.dtype | None) -> Value:
    return b.convert(b.compare("eq", b.iota(b.shape[0], 0, 2), b.iota(b.shape[1])), b.dtype)


@rule("lift_fresh")
def literal(b: Builder, data: torch.Tensor) -> Value:
    """The data of torch.tensor()."""
    if data.numel() <= 1:
        return b.full(data.item() if data.numel() else 0, b.dtype, b.shape)
    if data.dtype == torch.bool:
        elements = str(data.tolist()).lower()
    else:
        elements = f'"0x{bytes(data.flatten().view(torch.uint8).tolist()).hex()}"'
    return b.emit(f"arith.constant dense<{elements}>", [], [(b.dtype, b.shape)], signature="{results}")[0]
