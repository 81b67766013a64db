"""Casts to and from FP8, and both MXFP8 copies of a matrix from one read."""

import torch
import triton
import triton.language as tl

from .launch import launch, unwritten

_CAST_ELEMENTS, _SIDE, _BLOCK = 1024, 128, 32


@triton.jit
def cast_kernel(x, y, count, ELEMENTS: tl.constexpr):
    offsets = tl.program_id(0) * ELEMENTS + tl.arange(0, ELEMENTS)
    tl.store(y + offsets, tl.load(x + offsets, offsets < count).to(y.dtype.element_ty), offsets < count)


def cast(x: torch.Tensor, dtype: torch.dtype, target: str) -> torch.Tensor:
    y = unwritten(*x.shape, dtype=dtype)
    launch(cast_kernel, target, [triton.cdiv(x.numel(), _CAST_ELEMENTS)], x, y, x.numel(), ELEMENTS=_CAST_ELEMENTS)
    return y


@triton.jit
def _store_copy(tile, data, scales, first_line, first_term, terms, SIDE: tl.constexpr, BLOCK: tl.constexpr):
    blocks = tile.to(tl.float32).reshape(SIDE, SIDE // BLOCK, BLOCK)
    least = tl.max(tl.abs(blocks), 2) * (1.0 / 448)
    exponents = (least.to(tl.int32, bitcast=True) + 0x7FFFFF) >> 23
    multipliers = ((254 - exponents) << 23).to(tl.float32, bitcast=True)
    codes = (blocks * multipliers[:, :, None]).reshape(SIDE, SIDE).to(data.dtype.element_ty)
    starts = (first_line + tl.arange(0, SIDE))[:, None] * terms + first_term
    tl.store(data + starts + tl.arange(0, SIDE)[None, :], codes)
    tl.store(scales + starts // BLOCK + tl.arange(0, SIDE // BLOCK)[None, :], exponents.to(tl.uint8))


@triton.jit
def mxfp8_kernel(
    x, row_data, row_scales, column_data, column_scales, rows, columns, SIDE: tl.constexpr, BLOCK: tl.constexpr
):
    top, left = tl.program_id(1) * SIDE, tl.program_id(0) * SIDE
    tile = tl.load(x + (top + tl.arange(0, SIDE))[:, None] * columns + left + tl.arange(0, SIDE)[None, :])
    _store_copy(tile, row_data, row_scales, top, left, columns, SIDE, BLOCK)
    _store_copy(tile.T, column_data, column_scales, left, top, rows, SIDE, BLOCK)


def mxfp8(x: torch.Tensor, target: str) -> list[torch.Tensor]:
    """The data and the scales of the row copy and of the column copy. `x` is whole tiles of normal numbers."""
    parts = []
    for lines, terms in (x.shape, x.T.shape):
        parts.append(unwritten(lines, terms, dtype=torch.float8_e4m3fn))
        parts.append(torch.full((lines, terms // _BLOCK), 0xFF, dtype=torch.uint8))
    grid = [size // _SIDE for size in x.T.shape]
    launch(mxfp8_kernel, target, grid, x, *parts, *x.shape, warps=8, SIDE=_SIDE, BLOCK=_BLOCK)
    return parts
