"""Checkpoints and custom autograd.Functions, from the calls with which capture marks them."""

from collections.abc import Sequence

from .._trace import UnsupportedError
from .builder import Builder, rule, wide_type
from .ir import Operation, Region, Value, slots, static, types

_OPEN_RULE = "train.custom_gradient"


@rule("checkpoint", "end_checkpoint", namespace="halfulp")
def bracket(b: Builder) -> list[Value]:
    b.operations.append(Operation([], b.name.replace("halfulp.", "train."), [], "", b.arguments.location))
    return []


@rule("gradient_rule", namespace="halfulp")
def gradient_rule(b: Builder, outputs: Sequence[Value], saved: Sequence[Value]) -> list[Value]:
    """Leaves an op open, whose results are the seeds. Naming `saved` has them made before it, outside its body."""
    seeds = b.emit(_OPEN_RULE, outputs, [(each.dtype, each.shape) for each in outputs])
    for seed in seeds:
        seed.sources = frozenset()
    return seeds


def _summed_to(b: Builder, gradient: Value, x: Value) -> Value:
    """PyTorch lets a backward give a gradient to which its input broadcasts."""
    added = gradient.rank - x.rank
    if added < 0:
        raise UnsupportedError("its backward gives a gradient of another shape than the input's")
    repeated = (added + axis for axis, size in enumerate(x.shape) if static(size) == 1)
    axes = [*range(added), *(axis for axis in repeated if static(gradient.shape[axis]) != 1)]
    if not axes:
        return gradient if gradient.dtype.is_floating_point else b.cast(gradient, x.dtype)
    wide = wide_type(x.dtype)
    return b.reshape(b.reduce("sum", b.convert(gradient, wide), axes, wide), x.shape)


@rule("custom_gradient", namespace="halfulp")
def custom_gradient(b: Builder, inputs: Sequence[Value], gradients: Sequence[Value]) -> list[Value]:
    """Closes the latest open op: all that was emitted since becomes its body."""
    given = [(x, _summed_to(b, gradient, x)) for x, gradient in zip(inputs, gradients, strict=True) if x.sources]
    start = max(place for place, each in enumerate(b.operations) if each.head == _OPEN_RULE)
    opened, *body = b.operations[start:]
    del b.operations[start:]
    outputs = opened.operands
    if not given:
        return [b.stop_gradient(each) for each in outputs]
    wanted, yielded = zip(*given, strict=True)
    of, for_ = (f"{slots(values)} : {types(values)}" for values in (outputs, wanted))
    results = b.emit(f"{_OPEN_RULE} of({of}) for({for_})", [*outputs, *wanted], [(y.dtype, y.shape) for y in outputs])
    for result, output in zip(results, outputs, strict=True):
        result.sources = frozenset[int]().union(*(x.sources for x in wanted))
        result.may_be_retyped = output.may_be_retyped
    closed = b.operations.pop()
    region = Region(opened.results, body, yielded)
    b.operations.append(
        Operation(results, closed.head, closed.operands, f" -> {types(results)}", closed.location, region=region)
    )
    return results
