"""A pipelined matrix product."""

from typing import NamedTuple

import torch
import triton
import triton.language as tl

from .launch import launch, unwritten


class Tiling(NamedTuple):
    rows: int
    columns: int
    terms: int
    warps: int
    stages: int


@triton.jit
def matmul_kernel(
    a,
    b,
    d,
    m,
    n,
    k,
    a_row,
    a_term,
    b_term,
    b_column,
    chain_scale,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    TERMS: tl.constexpr,
    RAGGED: tl.constexpr,
    CHAINED: tl.constexpr,
):
    # Eight rows of tiles at a time, so that blocks that run together share their factors in the L2 cache.
    band_tiles = 8 * tl.cdiv(n, COLUMNS)
    band, within = tl.program_id(0) // band_tiles, tl.program_id(0) % band_tiles
    height = min(tl.cdiv(m, ROWS) - 8 * band, 8)
    rows = (8 * band + within % height) * ROWS + tl.arange(0, ROWS)
    columns = within // height * COLUMNS + tl.arange(0, COLUMNS)
    terms = tl.arange(0, TERMS)

    a += rows[:, None] * a_row + terms[None, :] * a_term
    b += terms[:, None] * b_term + columns[None, :] * b_column
    sums = tl.zeros((ROWS, COLUMNS), tl.float32)
    for start in range(0, k, TERMS):
        if RAGGED:
            inside = terms < k - start
            lhs = tl.load(a, (rows[:, None] < m) & inside[None, :], 0.0)
            rhs = tl.load(b, inside[:, None] & (columns[None, :] < n), 0.0)
        else:
            lhs, rhs = tl.load(a), tl.load(b)
        sums = tl.fma(tl.dot(lhs, rhs), chain_scale, sums) if CHAINED else tl.dot(lhs, rhs, sums)
        a += TERMS * a_term
        b += TERMS * b_term
    mask = (rows[:, None] < m) & (columns[None, :] < n) if RAGGED else None
    tl.store(d + rows[:, None] * n + columns[None, :], sums, mask)


def matmul(
    a: torch.Tensor, b: torch.Tensor, dtype: torch.dtype, tiling: Tiling, target: str, chain_scale: float | None = None
) -> torch.Tensor:
    """`a @ b`, rounded to `dtype`. Each factor is contiguous, or the transpose of a contiguous tensor.

    With `chain_scale`, each step's sum is multiplied by that and added in true f32.
    """
    (m, k), n = a.shape, b.shape[1]
    d = unwritten(m, n, dtype=dtype)
    stored = [factor if factor.is_contiguous() else factor.T for factor in (a, b)]
    grid = [triton.cdiv(m, tiling.rows) * triton.cdiv(n, tiling.columns)]
    ragged = bool(m % tiling.rows or n % tiling.columns or k % tiling.terms)
    tile = {"ROWS": tiling.rows, "COLUMNS": tiling.columns, "TERMS": tiling.terms, "RAGGED": ragged}
    tile["CHAINED"] = chain_scale is not None
    sizes = m, n, k, *a.stride(), *b.stride(), chain_scale or 1.0
    launch(matmul_kernel, target, grid, *stored, d, *sizes, warps=tiling.warps, stages=tiling.stages, **tile)
    return d
