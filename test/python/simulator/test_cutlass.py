"""CUTLASS's PTX is known to work on hardware, so right answers from it vouch for the simulator."""

import torch
from cuda_packages import compile_cuda
from cutlass_peers import hopper
from halfulp import _simulator
from harness import BF16, F16
from vouched_forms import FP8, vouching

TILE, THREADS = 64, 128


def test_multistage_gemm(set_seed):
    ptx = compile_cuda("cutlass_gemm.cu")
    assert "cp.async.cg" in ptx and "ldmatrix.sync.aligned.x4.m8n8" in ptx and "ldmatrix.sync.aligned.x4.trans" in ptx
    module, generator = _simulator.Module(ptx), torch.Generator().manual_seed(0)
    # Ragged in all three sizes; and with fewer steps than stages.
    for seed, (m, n, k) in enumerate([(136, 72, 264), (8, 200, 40), (64, 64, 32)]):
        set_seed(seed)
        a, b = (torch.randint(-64, 65, sizes, generator=generator) for sizes in ((m, k), (k, n)))
        for kernel, dtype, lhs, rhs in [("row_column_bf16", BF16, a, b.T), ("column_row_f16", F16, a.T, b)]:
            d, grid = torch.full((m, n), torch.nan), (-(-m // TILE), -(-n // TILE))
            module.launch(kernel, grid, THREADS, lhs.to(dtype).contiguous(), rhs.to(dtype).contiguous(), d, m, n, k)
            assert torch.equal(d, (a @ b).float()), (kernel, m, n, k)


def test_warp_specialized_gemms(set_seed):
    generator = torch.Generator().manual_seed(0)
    # Ragged in all three sizes, with more tiles than blocks; and with one step, in which a block has no rows.
    for seed, (m, n, k) in enumerate([(392, 264, 1040), (8, 40, 48)]):
        set_seed(seed)
        a, b = (torch.randint(-4, 5, (lines, k), generator=generator) for lines in (m, n))
        with vouching("specialized warps", "TMA product", "wgmma of bf16") as counts:
            assert torch.equal(hopper.linear(a.to(BF16), b.to(BF16), multiprocessors=2), (a @ b.T).to(BF16))
        # All of a warp's lanes ask for each store.
        assert counts.total["global_bytes_written"] == 2 * m * n
        with vouching("specialized warps", "wgmma of e4m3 by e4m3"):
            d = hopper.linear(a.to(FP8["e4m3"]), b.to(FP8["e4m3"]), multiprocessors=4)
        assert torch.equal(d, (a @ b.T).float())
