"""PyTorch's ops on lists of tensors, as a call for each tensor."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch

from .factors import scaled

_PREFIX = "_foreach_"
# They hold for the whole call. Any other argument is an operand, or a list with one for each tensor.
_OPTIONS = ("alpha", "ord", "dtype", "memory_format", "non_blocking")
# The operands' names in all schemas, in the order in which they stand.
_OPERANDS = (
    "self", "other", "src", "mat2", "exponent", "tensor1", "tensors1", "tensor2",
    "value", "scalar", "scalars", "weight", "weights",
)  # fmt: skip


def _extreme(name: str, clamp: str, x: torch.Tensor, other: Any) -> Any:
    return getattr(x, name if isinstance(other, torch.Tensor) else clamp)(other)


def _with_value(name: str, x: torch.Tensor, first: torch.Tensor, second: torch.Tensor, value: Any = 1) -> Any:
    return scaled(name, x, first, second, value=value)


# The ops that are not simply a tensor's method of their name.
_FOR_ONE: dict[str, Callable[..., Any]] = {
    **{name: functools.partial(scaled, name) for name in ("add", "add_", "sub", "sub_")},
    **{name: functools.partial(_with_value, name) for name in ("addcmul", "addcmul_", "addcdiv", "addcdiv_")},
    "maximum": functools.partial(_extreme, "maximum", "clamp_min"),
    "minimum": functools.partial(_extreme, "minimum", "clamp_max"),
    "maximum_": torch.clamp_min_,
    "minimum_": torch.clamp_max_,
    "norm": torch.linalg.vector_norm,
    "pow": torch.pow,
}


def _for_each(name: str, *args: Any, **kwargs: Any) -> Any:
    options = {key: value for key, value in kwargs.items() if key in _OPTIONS}
    operands = [*args, *(kwargs[key] for key in sorted(kwargs.keys() - options, key=_OPERANDS.index))]
    # Only the values of addcmul and addcdiv come as a vector.
    if name.startswith("addc") and isinstance(operands[-1], torch.Tensor) and operands[-1].dim():
        operands[-1] = operands[-1].unbind()
    count = next(len(each) for each in operands if isinstance(each, Sequence))
    columns = [each if isinstance(each, Sequence) else [each] * count for each in operands]
    function = _FOR_ONE.get(name) or getattr(torch.Tensor, name)
    return tuple(function(*row, **options) for row in zip(*columns, strict=True))


def _unscale(gradients: Sequence[torch.Tensor], found: torch.Tensor, inverse_scale: torch.Tensor) -> None:
    for gradient in gradients:
        found.masked_fill_(~gradient.isfinite().all(), 1)
        gradient.mul_(inverse_scale.reshape(()))


def _update_scale(
    scale: torch.Tensor, steps: torch.Tensor, found: torch.Tensor, growth: float, backoff: float, interval: int
) -> torch.Tensor:
    failed, count = found.reshape(()) != 0, steps + 1
    is_due = count == interval
    grown, shrunk = ((scale.double() * factor).to(scale.dtype) for factor in (growth, backoff))
    steps.copy_(torch.where(failed | is_due, 0, count))
    return scale.copy_(torch.where(failed, shrunk, torch.where(is_due & grown.isfinite(), grown, scale)))


FOR_EACH: dict[str, Callable[..., Any]] = {
    **{
        name: functools.partial(_for_each, name.removeprefix(_PREFIX))
        for name in dir(torch)
        if name.startswith(_PREFIX)
    },
    # GradScaler's two.
    "_amp_foreach_non_finite_check_and_unscale_": _unscale,
    "_amp_update_scale_": _update_scale,
}
