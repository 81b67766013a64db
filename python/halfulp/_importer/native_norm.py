"""The forms of the norms that also give their statistics, as an exported graph has them."""

import torch
from torch import Tensor
from torch.nn import functional

from .decompose import F32_ON_CUDA, one_op


def _statistics(x: Tensor, dims: list[int], epsilon: float, keep: bool = False) -> list[Tensor]:
    """The mean and the reciprocal deviation."""
    variance, mean = torch.var_mean(x, dims, correction=0, keepdim=keep)
    return [mean, (variance + epsilon).rsqrt()]


@one_op("native_layer_norm", classes=F32_ON_CUDA)
def layer_norm(x: Tensor, shape: list[int], weight: Tensor | None, bias: Tensor | None, epsilon: float) -> list[Tensor]:
    statistics = _statistics(x.detach(), list(range(-len(shape), 0)), epsilon, keep=True)
    return [functional.layer_norm(x, shape, weight, bias, epsilon), *statistics]


@one_op("native_group_norm")
def group_norm(
    x: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    batch: int,
    channels: int,
    area: int,
    groups: int,
    epsilon: float,
) -> list[Tensor]:
    statistics = _statistics(x.reshape(batch, groups, channels // groups * area), [2], epsilon)
    return [torch.group_norm(x, groups, weight, bias, epsilon), *statistics]


@one_op("_native_batch_norm_legit_no_training")
def frozen_batch_norm(
    x: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    mean: Tensor,
    variance: Tensor,
    momentum: float,
    epsilon: float,
) -> list[Tensor]:
    y = torch.batch_norm(x, weight, bias, mean, variance, False, momentum, epsilon, False)
    return [y, x.new_zeros(0), x.new_zeros(0)]
