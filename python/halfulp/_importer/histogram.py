"""Ops that put elements in bins."""

import math

import torch

from .._trace import Number, Size
from .builder import Builder, Operand, rule, wide_type
from .index import look_up, name_errors, not_negative, subscript
from .ir import Value


def _count(b: Builder, slots: Value, size: Size) -> Value:
    """How often each number below `size` is among `slots`."""
    return b.op(
        "index_add", [b.full(0, torch.int64, [size]), slots, 1], (torch.int64, [size]), f"{subscript([slots])}, {{}}"
    )


def _find_range(b: Builder, x: Value, low: Number, high: Number) -> tuple[Value, Value]:
    """An empty range stands for that of the elements, and is widened by 1 each way if that is empty too."""
    if low != high or math.prod(x.shape) == 0:
        bounds = [b.full(bound, x.dtype, []) for bound in (low, high)]
    else:
        bounds = [b.reduce(name, x, range(x.rank), x.dtype) for name in ("min", "max")]
    is_empty = b.compare("eq", *bounds)
    return b.elementwise("sub", bounds[0], is_empty, dtype=x.dtype), b.elementwise(
        "add", bounds[1], is_empty, dtype=x.dtype
    )


@rule("histc")
def histc(b: Builder, x: Value, bins: Size, low: Number, high: Number) -> Value:
    name_errors(b, ", whose range must be finite")
    dtype = wide_type(x.dtype) if x.dtype.is_floating_point else torch.float64

    def compute(name: str, *operands: Operand) -> Value:
        return b.elementwise(name, *operands, dtype=dtype)

    with b.under(None):
        wide = b.convert(x, dtype)
        first, last = _find_range(b, wide, low, high)
        width = compute("sub", last, first)
        place = b.cast(compute("div", compute("mul", compute("sub", wide, first), bins), width), torch.int64)
        inside = b.elementwise("and", b.compare("ge", wide, first), b.compare("le", wide, last), dtype=torch.bool)
        # Elements outside the range share one more slot, and a range that is not finite sends all past that.
        slots = b.elementwise("minimum", place, bins - 1, dtype=torch.int64)
        slots = b.elementwise("select", inside, slots, bins, dtype=torch.int64)
        slots = b.elementwise("select", b.compare("lt", width, math.inf), slots, bins + 1, dtype=torch.int64)
        return b.convert_like(b.slice(_count(b, slots, bins + 1), 0, 0, bins), x)


@rule("one_hot")
def one_hot(b: Builder, labels: Value, _: Size) -> Value:
    name_errors(b)
    classes = b.iota(b.shape[-1])
    # The lookup makes a label that is out of range an error.
    checked = look_up(b, classes, [not_negative(b, labels, b.shape[-1])])
    return b.convert(b.compare("eq", b.reshape(checked, [*labels.shape, 1]), classes), b.dtype)
