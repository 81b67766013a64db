"""`halfulp.grouped_linear`: an op of PyTorch's own kind, so that it reaches the importer whole, and its eager form."""

import functools
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional


def grouped_linear(x: Tensor, weight: Tensor, group_sizes: Tensor, bias: Tensor | None = None) -> Tensor:
    """A linear layer for each group of rows, as the experts of a mixture have.

    `x` is `[rows, in]`, `weight` is `[groups, out, in]`, and `bias` is `[groups, out]`. The integer tensor
    `group_sizes` cuts the rows into groups, in order. A size may be 0, and they must add up to the rows.

    Compiled code reads the sizes where they are. Eager code reads them into Python.
    """
    y: Tensor = _forward(x, weight, group_sizes, bias)
    return y


def _check_operands(x: Tensor, weight: Tensor, group_sizes: Tensor, bias: Tensor | None) -> None:
    if group_sizes.is_floating_point() or group_sizes.is_complex() or group_sizes.dtype == torch.bool:
        raise RuntimeError(f"grouped_linear: the group sizes must be integers, not {group_sizes.dtype}")
    factors = [each for each in (x, weight, bias) if each is not None]
    if not x.is_floating_point() or any(each.dtype != x.dtype for each in factors):
        dtypes = ", ".join(str(each.dtype) for each in factors)
        raise RuntimeError(f"grouped_linear: x, the weight and the bias must have one floating type, but have {dtypes}")
    if (
        (x.dim(), weight.dim()) != (2, 3)
        or x.shape[1] != weight.shape[2]
        or group_sizes.shape != weight.shape[:1]
        or (bias is not None and bias.shape != weight.shape[:2])
    ):
        shapes = ", ".join(str(list(each.shape)) for each in (x, weight, group_sizes, bias) if each is not None)
        raise RuntimeError(
            "grouped_linear takes x of [rows, in], a weight of [groups, out, in], group sizes of [groups] "
            f"and a bias of [groups, out], but has {shapes}"
        )


@torch.library.custom_op("halfulp::grouped_linear", mutates_args=())
def _forward(x: Tensor, weight: Tensor, group_sizes: Tensor, bias: Tensor | None) -> Tensor:
    y, sizes = _empty_result(x, weight, group_sizes, bias), group_sizes.tolist()
    if min(sizes, default=0) < 0:
        raise RuntimeError(f"grouped_linear: a group size is negative: {min(sizes)}")
    if sum(sizes) != len(x):
        raise RuntimeError(f"grouped_linear: the group sizes do not add up to the {len(x)} rows, but to {sum(sizes)}")
    for group, (rows, result) in enumerate(zip(x.split_with_sizes(sizes), y.split_with_sizes(sizes), strict=True)):
        result.copy_(functional.linear(rows, weight[group], None if bias is None else bias[group]))
    return y


def _empty_result(x: Tensor, weight: Tensor, group_sizes: Tensor, bias: Tensor | None) -> Tensor:
    _check_operands(x, weight, group_sizes, bias)
    return x.new_empty(x.shape[0], weight.shape[1])


@torch.library.custom_op("halfulp::_grouped_linear_weight_gradient", mutates_args=())
def _weight_gradient(dy: Tensor, x: Tensor, group_sizes: Tensor) -> Tensor:
    gradient, sizes = _empty_weight_gradient(dy, x, group_sizes), group_sizes.tolist()
    for result, lhs, rhs in zip(gradient, dy.split_with_sizes(sizes), x.split_with_sizes(sizes), strict=True):
        torch.mm(lhs.T, rhs, out=result)
    return gradient


def _empty_weight_gradient(dy: Tensor, x: Tensor, group_sizes: Tensor) -> Tensor:
    return x.new_empty(group_sizes.shape[0], dy.shape[1], x.shape[1])


def _save(ctx: Any, inputs: tuple[Tensor, ...], output: Tensor) -> None:
    ctx.save_for_backward(*inputs[:3])


def _backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
    x, weight, group_sizes = ctx.saved_tensors
    needs_x, needs_weight, _, needs_bias = ctx.needs_input_grad
    with torch.autocast(dy.device.type, enabled=False):
        return (
            _forward(dy, weight.mT, group_sizes, None) if needs_x else None,
            _weight_gradient(dy, x, group_sizes) if needs_weight else None,
            None,
            _weight_gradient(dy, dy.new_ones(dy.shape[0], 1), group_sizes).squeeze(2) if needs_bias else None,
        )


def _backward_of_weight_gradient(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
    dy, x, group_sizes = ctx.saved_tensors
    with torch.autocast(dy.device.type, enabled=False):
        return _forward(x, gradient, group_sizes, None), _forward(dy, gradient.mT, group_sizes, None), None


def _under_autocast(device_type: str, *operands: Tensor | None) -> Any:
    """Casts as autocast does for a linear. `register_autocast` would fix the dtype once and for all."""
    dtype = torch.get_autocast_dtype(device_type)

    def cast(each: Tensor | None) -> Tensor | None:
        return each.to(dtype) if each is not None and each.is_floating_point() and each.dtype != torch.float64 else each

    with torch.autocast(device_type, enabled=False):
        return _forward(*map(cast, operands))


_forward.register_fake(_empty_result)
_weight_gradient.register_fake(_empty_weight_gradient)
_forward.register_autograd(_backward, setup_context=_save)
_weight_gradient.register_autograd(_backward_of_weight_gradient, setup_context=_save)
for _device_type in ("cpu", "cuda"):
    torch.library.impl(
        "halfulp::grouped_linear", f"Autocast{_device_type.upper()}", functools.partial(_under_autocast, _device_type)
    )
