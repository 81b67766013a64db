"""Resizing, sampling and cutting up images."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch

from .._capture.functions import decomposition_of
from .._trace import UnsupportedError
from .builder import Builder, rule
from .decompose import F32_ON_CPU, F32_ON_CUDA, Classes, as_one_op, decomposed
from .ir import Value

for _rank in (1, 2, 3):
    decomposed(f"upsample_nearest{_rank}d", f"_upsample_nearest_exact{_rank}d", classes=F32_ON_CUDA)
decomposed("upsample_linear1d", "upsample_bilinear2d", "upsample_trilinear3d", classes=F32_ON_CUDA)
decomposed("upsample_bicubic2d", classes=F32_ON_CUDA)
decomposed("im2col", "col2im", "affine_grid_generator")
decomposed("grid_sampler", "grid_sampler_2d", "max_unpool2d", "max_unpool3d", classes=F32_ON_CPU)
decomposed("lp_pool1d.functional", "lp_pool2d.functional", classes=F32_ON_CUDA)


@rule("local_response_norm.functional")
def local_response_norm(b: Builder, x: Value, *constants: Any) -> list[Value]:
    # For images it uses a pool of three dimensions, which the CPU's autocast runs in f32.
    return as_one_op(b, Classes("f32" if x.rank > 3 else "follow", "f32"), decomposition_of(b.call.op), x, *constants)


def _triangle(distance: torch.Tensor) -> torch.Tensor:
    return (1 - distance).clamp(min=0)


def _cubic(distance: torch.Tensor) -> torch.Tensor:
    """Keys's filter with a = -1/2."""
    near = (1.5 * distance - 2.5) * distance * distance + 1
    far = ((distance - 5) * distance + 8) * distance * -0.5 + 2
    return torch.where(distance < 1, near, torch.where(distance < 2, far, 0))


# Each filter, with the distance at which it ends.
_FILTERS = {"aten._upsample_bilinear2d_aa": (_triangle, 1), "aten._upsample_bicubic2d_aa": (_cubic, 2)}


def _resample(
    x: torch.Tensor, dim: int, size: int, stride: float, shape: Callable[[torch.Tensor], torch.Tensor], radius: int
) -> torch.Tensor:
    """Where it shrinks, the filter widens by as much. Taps beyond the image are dropped, and the rest sum to 1."""
    width = stride if stride > 1 else 1.0
    centers = (torch.arange(size, dtype=torch.float64).unsqueeze(1) + 0.5) * stride
    taps = (centers - radius * width + 0.5).clamp(min=0).long() + torch.arange(2 * math.ceil(radius * width) + 1)
    weights = torch.where(taps < x.size(dim), shape((taps - centers + 0.5).abs() / width), 0)
    total = weights.sum(1, keepdim=True)
    weights = (weights / torch.where(total == 0, 1, total)).to(x.dtype)
    terms = x.movedim(dim, -1)[..., taps.clamp(max=x.size(dim) - 1)]
    return torch.where(weights == 0, 0, terms * weights).sum(-1).movedim(-1, dim)


@rule(*(name.removeprefix("aten.") for name in _FILTERS))
def antialiased(b: Builder, x: Value, _sizes: Any, align_corners: bool, *factors: Any) -> list[Value]:
    """PyTorch has no decomposition of these."""
    if not x.dtype.is_floating_point:
        raise UnsupportedError("antialiasing integers is not supported")
    sizes, (shape, radius) = b.shape, _FILTERS[b.name]

    def resize(x: torch.Tensor, factors: Sequence[float | None]) -> torch.Tensor:
        for dim in (-1, -2):
            size, factor = sizes[dim], factors[dim]
            if size == x.size(dim):
                continue
            if align_corners:
                stride = (x.size(dim) - 1) / (size - 1) if size > 1 else 0.0
            else:
                stride = 1 / factor if factor else x.size(dim) / size
            x = _resample(x, dim, size, stride, shape, radius)  # type: ignore[arg-type]
        return x

    return as_one_op(b, F32_ON_CUDA, resize, x, (factors[0] or [None] * 2) if len(factors) == 1 else factors)
