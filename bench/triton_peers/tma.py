"""Matrix products for sm_90a that load and store by TMA."""

import torch
import triton
import triton.language as tl
from triton.tools.ragged_tma import create_ragged_descriptor, load_ragged
from triton.tools.tensor_descriptor import TensorDescriptor

from .launch import launch, unwritten
from .matmul import Tiling


@triton.jit
def persistent_kernel(a, b, d, m, n, k, TURN_A: tl.constexpr, TURN_B: tl.constexpr):
    ROWS: tl.constexpr = d.block_shape[0]
    COLUMNS: tl.constexpr = d.block_shape[1]
    TERMS: tl.constexpr = a.block_shape[0] if TURN_A else a.block_shape[1]
    across = tl.cdiv(n, COLUMNS)
    for tile in range(tl.program_id(0), tl.cdiv(m, ROWS) * across, tl.num_programs(0)):
        row, column = tile // across * ROWS, tile % across * COLUMNS
        sums = tl.zeros((ROWS, COLUMNS), tl.float32)
        for term in range(0, k, TERMS):
            lhs = a.load([term, row]).T if TURN_A else a.load([row, term])
            rhs = b.load([column, term]).T if TURN_B else b.load([term, column])
            sums = tl.dot(lhs, rhs, sums)
        d.store([row, column], sums.to(d.dtype))


def _describe(matrix: torch.Tensor, rows: int, columns: int) -> TensorDescriptor:
    if matrix.is_contiguous():
        return TensorDescriptor.from_tensor(matrix, [rows, columns])
    return TensorDescriptor.from_tensor(matrix.T, [columns, rows])


def matmul(a: torch.Tensor, b: torch.Tensor, dtype: torch.dtype, tiling: Tiling, blocks: int) -> torch.Tensor:
    """`a @ b`, rounded to `dtype`. Each factor is contiguous, or the transpose of a contiguous tensor."""
    (m, k), n = a.shape, b.shape[1]
    d = unwritten(m, n, dtype=dtype)
    rows, columns, terms, warps, stages = tiling
    tensors = _describe(a, rows, terms), _describe(b, terms, columns), _describe(d, rows, columns)
    turns = {"TURN_A": not a.is_contiguous(), "TURN_B": not b.is_contiguous()}
    launch(persistent_kernel, "sm_90a", [blocks], *tensors, m, n, k, warps=warps, stages=stages, **turns)
    return d


@triton.jit
def ragged_kernel(a, b, d, first, size, SIDE: tl.constexpr):
    sums = tl.zeros((SIDE, SIDE), tl.float32)
    for term in range(0, size, SIDE):
        sums = tl.dot(load_ragged(a, first, size, [term, 0]).T, load_ragged(b, first, size, [term, 0]), sums)
    tl.store(d + tl.arange(0, SIDE)[:, None] * SIDE + tl.arange(0, SIDE)[None, :], sums)


def ragged_matmul(a: torch.Tensor, b: torch.Tensor, first: int, size: int) -> torch.Tensor:
    """`a[rows].T @ b[rows]` for `size` rows from `first` on, by maps whose addresses wrap. Both have 64 columns."""
    d = unwritten(64, 64, dtype=torch.float32)
    factors = (create_ragged_descriptor(each, [64, 64]) for each in (a, b))
    launch(ragged_kernel, "sm_90a", [1], *factors, d, first, size, SIDE=64)
    return d
