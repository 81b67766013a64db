"""The instructions whose meaning a reader of the manual could mistake, and the outside kernels that run each."""

import contextlib
import re

import torch
from halfulp import _simulator

# Those that move data between lanes or bytes, order threads, copy asynchronously, or pack two numbers.
_SUBTLE = re.compile(
    r"\b(?:(?:mma|wgmma|(?:ld|st|mov)matrix|cp|shfl|vote|match|redux|bar|barrier|mbarrier|prmt)\.[\w.:]+|cvt\.[\w.]*x2[\w.]*)"
)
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
    return set(_SUBTLE.findall(re.sub("//.*", "", ptx)))


def lines_that_ran(counts):
    return "\n".join(
        text
        for kernel in counts.kernels
        for number, text in enumerate(kernel.ptx.splitlines(), 1)
        if number in kernel.lines
    )


@contextlib.contextmanager
def vouching(name):
    """For a launch whose answer the test checks."""
    with _simulator.counting() as counts:
        yield
    assert VOUCHED[name] - subtle_forms(lines_that_ran(counts)) == set()
