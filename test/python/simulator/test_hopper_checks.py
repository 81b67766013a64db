"""For each check of Hopper's instructions, a broken kernel that trips it, and its mended twin.

In a kernel, `<broken|mended>` is where the two differ, and `//!` marks the lines that the error must name.
"""

import re

import numpy as np
import pytest
from driver_calls import refused
from halfulp import _simulator
from halfulp._simulator import TensorMap

TEMPLATE = """.version 8.4
.target sm_90a
.address_size 64
.extern .shared .align 1024 .b8 tile[];
.visible .entry main(.param .align 64 .b8 map[128]) {bounds}
{{
.reg .pred first, ended;
.reg .b32 r, thread, base, barrier, rank;
.reg .f32 s<4>;
.reg .b64 tensor, factor;
mov.u32 thread, %tid.x;
mov.u32 rank, %cluster_ctarank;
setp.eq.u32 first, thread, 0;
mov.u32 base, tile;
add.u32 barrier, base, 8192;
mov.u64 tensor, map;
cvta.param.u64 tensor, tensor;
mov.b64 factor, 0x4000004000010000;
{body}
ret;
}}"""
INIT = "@first mbarrier.init.shared::cta.b64 [barrier], 1;"
READY = f"{INIT}\n bar.sync 0;"
EXPECT = "@first mbarrier.arrive.expect_tx.shared::cta.b64 _, [barrier], 8192;"
COPY = "@first cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
LOAD = f"{COPY} [base], [tensor, {{0, 0}}], [barrier];"
STORE = "@first cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [tensor, {0, 0}], [base];"
STORED = "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;"
WAIT = "{ again: mbarrier.try_wait.parity.shared::cta.b64 ended, [barrier], 0; @!ended bra again; }"
FENCE = "wgmma.fence.sync.aligned;"
MMA = "wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16 {s0, s1, s2, s3}, factor, factor, 0, 1, 1, 0, 0;"
MULTIPLIED = "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
WRITE = "@first st.shared.u32 [base], 1;"
MEET = "barrier.cluster.arrive.aligned; barrier.cluster.wait.aligned;"
PAIR, BOUNDED = ".reqnctapercluster 2", ".maxntid 384 .minnctapersm 1"


def launch(body, bounds="", threads=128, blocks=2, **changes):
    layout = {"sizes": (64, 64), "strides": (64, 1), "box": (64, 64), "swizzle": 128} | changes
    module = _simulator.Module(TEMPLATE.format(body=body, bounds=bounds), "sm_90a")
    module.launch("main", blocks, threads, TensorMap(np.zeros((64, 64), np.uint16), **layout), shared=8200)


def check(error, message, *lines, bounds="", **options):
    broken, mended = (re.sub(r"<(.*?)\|(.*?)>", side, "\n".join(lines)) for side in (r"\1", r"\2"))
    launch(mended, bounds, **options)
    with refused(error, message) as caught:
        launch(broken, bounds, **options)
    text = TEMPLATE.format(body=broken, bounds=bounds).splitlines()
    named = {int(number) for number in re.findall(r"PTX line (\d+)", str(caught.value))}
    assert named == {number for number, line in enumerate(text, 1) if "//!" in line}


@pytest.mark.parametrize(
    ("message", "lines"),
    [
        (
            "no wait at its mbarrier",
            [READY, EXPECT, LOAD + "//!", f"<bar.sync 0;|{WAIT}>", "ld.shared.u32 r, [base]; //!"],
        ),
        ("read with no barrier", [READY, "ld.shared.u32 r, [base]; //!", "<|bar.sync 0;>", EXPECT, LOAD + "//!", WAIT]),
        ("exits without waiting for this copy", [READY, EXPECT, LOAD + "//!", f"<|{WAIT}>"]),
        ("exits without waiting for this copy", [STORE + "//!", f"<|{STORED}>"]),
        ("a TMA copy reads", [STORE + "//!", f"<|{STORED}>", "bar.sync 0;", WRITE + "//!"]),
        ("no fence.proxy.async", [WRITE + "//!", "<|fence.proxy.async;>", STORE + "//!", STORED]),
        ("no fence.proxy.async", [WRITE + "//!", "<|fence.proxy.async;>", "bar.sync 0;", FENCE, MMA + "//!"]),
        ("a wgmma reads", [FENCE, MMA + "//!", f"<|{MULTIPLIED}>", "bar.sync 0;", WRITE + "//!"]),
        ("sums of a wgmma", [FENCE, MMA + "//!", f"<|{MULTIPLIED}>", "mov.f32 s1, s0;", "add.f32 s2, s1, s1; //!"]),
        ("no wgmma.fence", [FENCE, MMA, MULTIPLIED, f"<|{FENCE}>", MMA + "//!"]),
        ("bring 8192 bytes .* expects 4096", [READY, EXPECT.replace("8192", "<4096|8192>"), LOAD + "//!", WAIT]),
        ("lacks only 0 arrivals", [READY, EXPECT, LOAD, f"<{EXPECT}|> //!", WAIT]),
        ("has not been initialized", [f"<|{INIT}>", EXPECT + "//!"]),
        (
            "initialization",
            [INIT + "//!", "<|bar.sync 0;>", "mbarrier.test_wait.parity.shared::cta.b64 ended, [barrier], 1; //!"],
        ),
    ],
)
def test_races(message, lines):
    check("LAUNCH_FAILED", message, *lines, threads=32 if message == "initialization" else 128)


def test_deadlocks():
    check("LAUNCH_TIMEOUT", "phase 0 .* lacks 1 arrivals", READY, f"<|{EXPECT} {LOAD}>", WAIT + "//!")
    check("LAUNCH_TIMEOUT", "lacks 8192 bytes", READY, EXPECT, f"<|{LOAD}>", WAIT + "//!")
    leave = "setp.ge.u32 ended, thread, <96|128>; @ended exit;"
    check("LAUNCH_TIMEOUT", "not all four warps", leave, FENCE, MMA + "//!")
    trade = "setp.lt.u32 ended, thread, 128; @ended setmaxnreg.dec.sync.aligned.u32 <48|40>;"
    more = "@!ended setmaxnreg.inc.sync.aligned.u32 232; //!"
    check("LAUNCH_TIMEOUT", "more registers", trade, more, bounds=BOUNDED, threads=384)


def test_operands():
    check(
        "ILLEGAL_INSTRUCTION",
        "from 168 registers to 176",
        "setmaxnreg.dec.sync.aligned.u32 <176|160>; //!",
        bounds=BOUNDED,
    )
    load = LOAD.replace("{0, 0}", "{<4|-8>, 0}") + "//!"
    check("ILLEGAL_INSTRUCTION", "no multiple of 16 bytes", READY, EXPECT, load, WAIT)
    check("MISALIGNED_ADDRESS", "not a multiple of 128", STORE.replace("[base]", "[base+<8|0>]") + "//!", STORED)
    check("ILLEGAL_ADDRESS", "outside shared memory", STORE.replace("[base]", "[base+<128|0>]") + "//!", STORED)
    check(
        "ILLEGAL_ADDRESS",
        "outside the tensor map's buffer",
        STORE.replace("0}", "<1|0>}") + "//!",
        STORED,
        sizes=(65, 64),
    )
    check("ILLEGAL_ADDRESS", "reaches offset", "add.u64 factor, factor, <64|0>;", FENCE, MMA + "//!")
    uneven = "setp.lt.u32 ended, thread, <64|128>; @ended add.u64 factor, factor, 2;"
    check("ILLEGAL_INSTRUCTION", "disagree", uneven, FENCE, MMA + "//!")


def test_clusters():
    only_first = "setp.eq.and.u32 first, rank, 0, first;"
    multicast = f"{COPY}.multicast::cluster [base], [tensor, {{0, 0}}], [barrier], 3; //!"
    read = "setp.eq.u32 ended, rank, 1; @ended ld.shared.u32 r, [base]; //!"
    lines = INIT, MEET, EXPECT, read, f"<|{MEET}>", only_first, multicast, WAIT
    check("LAUNCH_FAILED", "race", *lines, bounds=PAIR)
    arrive = "mapa.shared::cluster.u32 r, barrier, 1; @first mbarrier.arrive.shared::cluster.b64 _, [r]; //!"
    gone = "setp.eq.u32 ended, rank, 1; <@ended exit;|>"
    check("ILLEGAL_ADDRESS", "has exited", INIT, MEET, gone, MEET, only_first, arrive, MEET, bounds=PAIR)
    with refused("INVALID_CLUSTER_SIZE", "cannot have clusters of 2x1x1"):
        launch("", PAIR, blocks=3)


@pytest.mark.parametrize(
    ("message", "changes"),
    [
        ("no multiple of 16 below", {"strides": (63, 1)}),
        ("must be 1 to 2", {"sizes": (0, 64)}),
        ("must be 1 to 256", {"box": (257, 64)}),
        ("more than its swizzle spans", {"swizzle": 64}),
        ("which is no multiple of 16", {"box": (8, 4), "swizzle": None}),
    ],
)
def test_the_driver_refuses_a_bad_tensor_map(message, changes):
    with refused("INVALID_VALUE", message):
        launch("", **changes)
