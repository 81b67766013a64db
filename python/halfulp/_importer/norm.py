"""Norms."""

import functools
from collections.abc import Sequence

import torch

from .._trace import Number, Size, UnsupportedError
from .builder import Builder, Operand, rule, wide_type
from .ir import Value, keyword_slots


def _norm(
    name: str,
    b: Builder,
    x: Value,
    parameters: tuple[Value | None, Value | None],
    epsilon: Number,
    statistics: Sequence[Sequence[Size]],
    clause: str,
    operands: Sequence[Operand] = (),
    updated: Sequence[Value] = (),
) -> list[Value]:
    """`clause` is the syntax of `operands`. Gives the result, and then the next value of each of `updated`."""
    given = {role: each for role, each in zip(("weight", "bias"), parameters, strict=True) if each is not None}
    head = f"train.{name} {{}}{keyword_slots(given)} {clause}".rstrip()
    results = [(b.dtype, x.shape), *((wide_type(b.dtype), shape) for shape in statistics)]
    results += [(each.dtype, each.shape) for each in updated]
    y, *rest = b.emit(head, [x, *given.values(), *operands], results, {"epsilon": float(epsilon)})
    return [y, *rest[len(statistics) :]]


@rule("layer_norm")
def layer_norm(
    b: Builder, x: Value, normalized: Sequence[Size], weight: Value | None, bias: Value | None, epsilon: Number, _: bool
) -> list[Value]:
    axis = x.rank - len(normalized)
    return _norm("layer_norm", b, x, (weight, bias), epsilon, [x.shape[:axis]] * 2, f"from {axis}")


@rule("rms_norm")
def rms_norm(
    b: Builder, x: Value, normalized: Sequence[Size], weight: Value | None, epsilon: Number | None
) -> list[Value]:
    axis = x.rank - len(normalized)
    epsilon = torch.finfo(wide_type(b.dtype)).eps if epsilon is None else epsilon
    return _norm("rms_norm", b, x, (weight, None), epsilon, [x.shape[:axis]], f"from {axis}")


@rule("group_norm")
def group_norm(
    b: Builder, x: Value, groups: Size, weight: Value | None, bias: Value | None, epsilon: Number, _: bool
) -> list[Value]:
    groups = int(groups)
    return _norm("group_norm", b, x, (weight, bias), epsilon, [(x.shape[0], groups)] * 2, f"groups {groups}")


def _running_norm(
    name: str,
    b: Builder,
    x: Value,
    weight: Value | None,
    bias: Value | None,
    mean: Value | None,
    variance: Value | None,
    training: bool,
    momentum: Number,
    epsilon: Number,
    _: bool,
) -> list[Value]:
    if x.rank < 2:  # PyTorch allows that if it is empty.
        return [x, *([mean, variance] if training and mean and variance else [])]
    shape = x.shape[:2] if name == "instance_norm" and training else x.shape[1:2]
    emit = functools.partial(_norm, name, b, x, (weight, bias), epsilon, [shape] * 2)
    if mean is None and variance is None:
        return emit("")
    if mean is None or variance is None:
        raise UnsupportedError("it has only one of the two running statistics")
    if not training:
        return emit("running {}, {} frozen", [mean, variance])
    return emit("running {}, {} momentum {}", [mean, variance, float(momentum)], [mean, variance])


for _name in ("batch_norm", "instance_norm"):
    rule(_name)(functools.partial(_running_norm, _name))
