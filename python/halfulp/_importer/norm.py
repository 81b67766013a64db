"""Norms, softmax, dropout and losses."""

import math
from collections.abc import Sequence

import torch

from .._trace import Number, Size, UnsupportedError
from .builder import Builder, axis_of, rule, wide_type
from .ir import Value

# By ATen's number for each.
_REDUCTIONS = ("none", "mean", "sum")


@rule("layer_norm")
def layer_norm(
    b: Builder, x: Value, normalized: Sequence[Size], weight: Value | None, bias: Value | None, epsilon: Number, _: bool
) -> Value:
    axis = x.rank - len(normalized)
    given = {name: each for name, each in (("weight", weight), ("bias", bias)) if each is not None}
    head = f"train.layer_norm {{}}{''.join(f' {name} {{}}' for name in given)} from {axis}"
    statistic = wide_type(b.dtype), x.shape[:axis]
    return b.emit(head, [x, *given.values()], [(b.dtype, x.shape), statistic, statistic], {"epsilon": float(epsilon)})[
        0
    ]


@rule("rms_norm")
def rms_norm(b: Builder, x: Value, normalized: Sequence[Size], weight: Value | None, epsilon: Number | None) -> Value:
    def compute(x: Value, weight: Value | None) -> Value:
        axes = range(x.rank - len(normalized), x.rank)
        square = b.reduce("mean", b.elementwise("mul", x, x), axes, x.dtype, keep=True)
        padded = b.elementwise("add", square, torch.finfo(x.dtype).eps if epsilon is None else epsilon)
        y = b.elementwise("mul", x, b.elementwise("rsqrt", padded))
        return y if weight is None else b.elementwise("mul", y, weight)

    return b.in_wide_type(compute, x, weight)


@rule("softmax", "special_softmax")
def softmax(b: Builder, x: Value, dim: Size, dtype: torch.dtype | None) -> Value:
    # Autocast leaves an op alone that is told its type.
    with b.under(b.autocast if dtype is None else None):
        x = x if dtype is None else b.cast(x, dtype)
        return b.op("softmax", [x], (b.dtype, x.shape), f"{{}} along {axis_of(x, dim)}")


@rule("log_softmax", "special_log_softmax")
def log_softmax(b: Builder, x: Value, dim: Size, dtype: torch.dtype | None) -> Value:
    axes = [axis_of(x, dim)]

    def compute(x: Value) -> Value:
        shifted = b.elementwise("sub", x, b.reduce("max", b.stop_gradient(x), axes, x.dtype, keep=True))
        total = b.reduce("sum", b.elementwise("exp", shifted), axes, x.dtype, keep=True)
        return b.elementwise("sub", shifted, b.elementwise("log", total))

    with b.under(b.autocast if dtype is None else None):
        x = x if dtype is None else b.cast(x, dtype)
        return x if x.shape[axes[0]] == 0 else b.in_wide_type(compute, x)


@rule("dropout")
def dropout(b: Builder, x: Value, probability: Number, training: bool) -> Value:
    if not training or probability == 0:
        return x
    attributes: dict[str, float | str] = {"probability": float(probability), "stream": b.arguments.next_stream()}
    return b.emit("train.dropout {} seed {}", [x, b.arguments.seed], [(x.dtype, x.shape)], attributes)[0]


@rule("cross_entropy_loss")
def cross_entropy(
    b: Builder, logits: Value, target: Value, weight: Value | None, reduction: int, ignored: Size, smoothing: Number
) -> Value:
    if weight is not None or smoothing != 0 or target.dtype.is_floating_point:
        raise UnsupportedError("class weights, label smoothing and probabilities as targets are not supported")
    rows = math.prod(target.shape)

    def compute(logits: Value) -> Value:
        if logits.rank > 2:
            logits = b.transpose(logits, [0, *range(2, logits.rank), 1])
        operands = [b.reshape(logits, [rows, logits.shape[-1]]), b.reshape(target, [rows])]
        statistic = wide_type(b.dtype), [rows]
        results = [(b.dtype, [] if reduction else [rows]), statistic, statistic]
        head = f"train.cross_entropy {_REDUCTIONS[reduction]} {{}}, {{}}"
        return b.reshape(b.emit(head, operands, results, {"ignore_index": int(ignored)})[0], b.shape)

    is_rounded_twice = logits.rank != 2 and logits.sources and wide_type(logits.dtype) != logits.dtype
    return b.in_wide_type(compute, logits) if is_rounded_twice else compute(logits)


@rule("mse_loss")
def mse_loss(b: Builder, x: Value, target: Value, reduction: int) -> Value:
    def compute(x: Value, target: Value) -> Value:
        squares = b.elementwise("pow", b.elementwise("sub", x, target), 2)
        return b.reduce(_REDUCTIONS[reduction], squares, range(squares.rank), b.dtype) if reduction else squares

    return b.in_wide_type(compute, x, target)
