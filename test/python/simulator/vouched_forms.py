"""The instructions whose meaning a reader of the manual could mistake, and the outside kernels that run each."""

import contextlib
import re

import torch
from halfulp import _simulator

# Those that move data between lanes or bytes, order threads, copy asynchronously, or pack two numbers.
_SUBTLE = re.compile(
    r"\b(?:(?:mma|wgmma|(?:ld|st|mov)matrix|cp|shfl|vote|match|redux|bar|barrier|mbarrier|prmt|fence|elect|mapa|setmaxnreg)"
    r"\.[\w.:]+|cvt\.[\w.]*x2[\w.]*)"
)
# Hints, defaults and sizes, which change nothing that could be mistaken.
_PLAIN = re.compile(r"\.(?:L2::cache_hint|tile|(?:release|acquire)\.cta|\dd)\b|(?<=\.m64)n\d+")
_PIPELINE = {"cp.async.cg.shared.global", "cp.async.commit_group", "cp.async.wait_group", "bar.sync"}

FP8 = {"e4m3": torch.float8_e4m3fn, "e5m2": torch.float8_e5m2}
VOUCHED = {
    "bf16 product": _PIPELINE
    | {
        "ldmatrix.sync.aligned.m8n8.x4.shared.b16",
        "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32",
        "cvt.rn.bf16x2.f32",
    },
    "f16 product": _PIPELINE
    | {
        "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16",
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32",
        "cvt.rn.f16x2.f32",
    },
    **{f"{lhs} by {rhs}": {f"mma.sync.aligned.m16n8k32.row.col.f32.{lhs}.{rhs}.f32"} for lhs in FP8 for rhs in FP8},
    **{f"to {name}": {f"cvt.rn.satfinite.{name}x2.f32"} for name in FP8},
    **{f"from {name}": {f"cvt.rn.f16x2.{name}x2"} for name in FP8},
    "TMA product": {
        "elect.sync",
        "mbarrier.init.shared::cta.b64",
        "mbarrier.arrive.expect_tx.shared::cta.b64",
        "mbarrier.try_wait.parity.shared::cta.b64",
        "wgmma.fence.sync.aligned",
        "wgmma.commit_group.sync.aligned",
        "wgmma.wait_group.sync.aligned",
        "fence.proxy.async.shared::cta",
        "cp.async.bulk.tensor.global.shared::cta.bulk_group",
        "cp.async.bulk.commit_group",
        "cp.async.bulk.wait_group.read",
    },
    **{f"wgmma of {name}": {f"wgmma.mma_async.sync.aligned.m64k16.f32.{name}.{name}"} for name in ("bf16", "f16")},
    **{f"wgmma of {a} by {b}": {f"wgmma.mma_async.sync.aligned.m64k32.f32.{a}.{b}"} for a in FP8 for b in FP8},
    "stmatrix": {"stmatrix.sync.aligned.m8n8.x4.shared.b16"},
    "specialized warps": {
        "setmaxnreg.inc.sync.aligned.u32",
        "setmaxnreg.dec.sync.aligned.u32",
        "fence.mbarrier_init.release.cluster",
        "barrier.cluster.arrive.relaxed.aligned",
        "barrier.cluster.wait.aligned",
        "mapa.shared::cluster.u32",
        "mbarrier.arrive.shared::cta.b64",
        "mbarrier.arrive.shared::cluster.b64",
        "cp.async.bulk.tensor.shared::cluster.global.mbarrier::complete_tx::bytes",
        "cp.async.bulk.tensor.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster",
    },
    "mxfp8": {"prmt.b32"},
    "softmax": {"shfl.sync.bfly.b32"},
    "scan": {"shfl.sync.up.b32", "shfl.sync.down.b32"},
    "rank": {"bar.warp.sync"},
    "votes": {
        "vote.sync.any.pred",
        "vote.sync.all.pred",
        "vote.sync.ballot.b32",
        "bar.red.or.pred",
        "bar.red.popc.u32",
        "shfl.sync.idx.b32",
    },
}


def subtle_forms(ptx):
    return {_PLAIN.sub("", form) for form in _SUBTLE.findall(re.sub("//.*", "", ptx))}


def lines_that_ran(counts):
    return "\n".join(
        text
        for kernel in counts.kernels
        for number, text in enumerate(kernel.ptx.splitlines(), 1)
        if number in kernel.lines
    )


@contextlib.contextmanager
def vouching(*names):
    """For a launch whose answer the test checks."""
    with _simulator.counting() as counts:
        yield counts
    assert set().union(*map(VOUCHED.get, names)) - subtle_forms(lines_that_ran(counts)) == set()
