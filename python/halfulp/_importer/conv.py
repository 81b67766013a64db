"""Convolutions."""

from collections.abc import Sequence

from .._trace import Size, UnsupportedError
from .builder import Builder, rule
from .ir import Value, slots
from .policies import left_alone


def per_axis(entries: Sequence[Size] | Size, rank: int) -> list[int]:
    """One entry stands for all spatial dimensions. Each is fixed by a guard, since it is part of the op."""
    listed = [int(each) for each in entries] if isinstance(entries, Sequence) else [int(entries)]
    return listed * rank if len(listed) == 1 else listed


def _geometry(
    weight: Value,
    stride: Sequence[Size],
    padding: Sequence[Size] | str,
    dilation: Sequence[Size],
    groups: Size,
    output_padding: Sequence[Size] | None,
) -> str:
    """The attributes of a convolution, which is transposed if it has `output_padding`."""
    if not weight.dtype.is_floating_point:
        raise UnsupportedError("convolutions of integers are not supported")
    # A model's weights keep their sizes, and the kernels are far better for knowing them.
    kernel = [int(size) for size in weight.shape][2:]
    rank = len(kernel)
    dilations = per_axis(dilation, rank)
    if isinstance(padding, str):
        totals = [(taps - 1) * step * (padding == "same") for taps, step in zip(kernel, dilations, strict=True)]
        before, after = [total // 2 for total in totals], [total - total // 2 for total in totals]
    else:
        before = after = per_axis(padding, rank)
    extra = per_axis(output_padding or 0, rank)
    clauses = {
        "transposed": output_padding is not None,
        f"strides {per_axis(stride, rank)} padding {before}": True,
        f"to {after}": after != before,
        f"dilations {dilations}": True,
        f"groups {int(groups)}": int(groups) != 1,
        f"output_padding {extra}": any(extra),
    }
    return " ".join(clause for clause, is_present in clauses.items() if is_present)


def _conv(b: Builder, x: Value, weight: Value, bias: Value | None, geometry: str) -> Value:
    operands = [x, weight] if bias is None else [x, weight, bias]
    return b.op("conv", operands, (b.dtype, b.shape), f"{slots(operands)} {geometry}")


@rule("conv1d", "conv2d", "conv3d", "_convolution_mode")
def conv(
    b: Builder,
    x: Value,
    weight: Value,
    bias: Value | None,
    stride: Sequence[Size],
    padding: Sequence[Size] | str,
    dilation: Sequence[Size],
    groups: Size,
) -> Value:
    return _conv(b, x, weight, bias, _geometry(weight, stride, padding, dilation, groups, None))


@rule("conv_transpose1d", "conv_transpose2d", "conv_transpose3d")
def conv_transpose(
    b: Builder,
    x: Value,
    weight: Value,
    bias: Value | None,
    stride: Sequence[Size],
    padding: Sequence[Size],
    output_padding: Sequence[Size],
    groups: Size,
    dilation: Sequence[Size],
) -> Value:
    return _conv(b, x, weight, bias, _geometry(weight, stride, padding, dilation, groups, output_padding))


@rule("convolution", "_convolution")
def convolution(
    b: Builder,
    x: Value,
    weight: Value,
    bias: Value | None,
    stride: Sequence[Size],
    padding: Sequence[Size],
    dilation: Sequence[Size],
    transposed: bool,
    output_padding: Sequence[Size],
    groups: Size,
    *_cudnn_flags: bool,
) -> Value:
    geometry = _geometry(weight, stride, padding, dilation, groups, output_padding if transposed else None)
    # The CPU's autocast knows only the overload with three flags.
    is_known = b.autocast and (b.autocast.policy == "cuda" or len(_cudnn_flags) == 3)
    with b.under(b.autocast if is_known else left_alone("conv", b.autocast)):
        return _conv(b, x, weight, bias, geometry)


@rule("convolution_backward")
def convolution_backward(
    b: Builder,
    gradient: Value,
    x: Value,
    weight: Value,
    _bias_sizes: Sequence[Size] | None,
    stride: Sequence[Size],
    padding: Sequence[Size],
    dilation: Sequence[Size],
    transposed: bool,
    output_padding: Sequence[Size],
    groups: Size,
    wanted: Sequence[bool],
) -> list[Value]:
    geometry = _geometry(weight, stride, padding, dilation, groups, output_padding if transposed else None)
    types = [(x.dtype, x.shape), (weight.dtype, weight.shape), (weight.dtype, gradient.shape[1:2])]
    # No autocast of PyTorch's knows this op.
    with b.under(None):
        results = b.emit(f"train.conv_backward {{}}, {{}}, {{}} {geometry}", [gradient, x, weight], types)
    return [result for result, is_wanted in zip(results, wanted, strict=True) if is_wanted]
