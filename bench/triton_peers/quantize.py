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
def _quantize_blocks(blocks, AXIS: tl.constexpr):
    least = tl.max(tl.abs(blocks), AXIS, keep_dims=True).to(tl.float32) * (1.0 / 448)
    exponents = (least.to(tl.int32, bitcast=True) + 0x7FFFFF) >> 23
    multipliers = ((254 - exponents) << 23).to(tl.float32, bitcast=True)
    return (blocks.to(tl.float32) * multipliers).to(tl.float8e4nv), exponents.to(tl.uint8)


@triton.jit
def mxfp8_kernel(
    x, row_data, row_scales, column_data, column_scales, height, width, SIDE: tl.constexpr, BLOCK: tl.constexpr
):
    BLOCKS: tl.constexpr = SIDE // BLOCK
    down, across = tl.program_id(1), tl.program_id(0)
    rows, columns = (down * SIDE + tl.arange(0, SIDE))[:, None], (across * SIDE + tl.arange(0, SIDE))[None, :]
    tile = tl.load(x + rows * width + columns)

    data, scales = _quantize_blocks(tile.reshape(SIDE, BLOCKS, BLOCK), 2)
    tl.store(row_data + rows * width + columns, data.reshape(SIDE, SIDE))
    blocks = (across * BLOCKS + tl.arange(0, BLOCKS))[None, :]
    tl.store(row_scales + rows * (width // BLOCK) + blocks, scales.reshape(SIDE, BLOCKS))

    data, scales = _quantize_blocks(tile.reshape(BLOCKS, BLOCK, SIDE), 1)
    tl.store(column_data + columns * height + rows, data.reshape(SIDE, SIDE))
    blocks = (down * BLOCKS + tl.arange(0, BLOCKS))[:, None]
    tl.store(column_scales + columns * (height // BLOCK) + blocks, scales.reshape(BLOCKS, SIDE))


def mxfp8(x: torch.Tensor, target: str) -> list[torch.Tensor]:
    """The data and the scales of the row copy and of the column copy. `x` is whole tiles of normal numbers."""
    parts = []
    for lines, terms in (x.shape, x.T.shape):
        parts.append(unwritten(lines, terms, dtype=torch.float8_e4m3fn))
        parts.append(torch.full((lines, terms // _BLOCK), 0xFF, dtype=torch.uint8))
    grid = [size // _SIDE for size in x.T.shape]
    launch(mxfp8_kernel, target, grid, x, *parts, *x.shape, SIDE=_SIDE, BLOCK=_BLOCK)
    return [part.view(torch.float8_e8m0fnu) if part.dtype == torch.uint8 else part for part in parts]
