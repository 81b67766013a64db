"""Hopper's kernels on the simulator: the reference's bits from every plan, by TMA and `wgmma`."""

import dataclasses
import math
import re

import pytest
import torch
from attention_programs import Attention, as_bias, band, random_mask
from halfulp import _simulator
from harness import BF16, assert_identical, autocast, both_ways, normal, through_halfulp
from matrix_products import VIEWS, Product
from programs import Program, kinds
from quantized_products import E4M3, E5M2, Copies, compile_for, contract, exact_factors, grouped_linear, make_groups
from vouched_forms import VOUCHED, lines_that_ran, subtle_forms

H100 = {"target": "sm_90a"}


def check_instructions(counts, *starts):
    """Each kernel whose name has one of `starts` multiplies by `wgmma` what TMA brings."""
    kernels = [each for each in counts.kernels if each.name.startswith(starts) and "_sum" not in each.name]
    assert len(kernels) >= len(starts)
    for kernel in kernels:
        ran = lines_that_ran(_simulator.Counts(kernels=[kernel]))
        assert "wgmma.mma_async" in ran and "cp.async.bulk.tensor" in ran and "mma.sync" not in ran, kernel.name
        assert subtle_forms(ran) - set().union(*VOUCHED.values()) == set()


@pytest.mark.parametrize(
    ("layout", "types"), [("nt", "bf16 bf16 bf16"), ("nn", "f16 f16 f16"), ("tn", "bf16 bf16 f32")]
)
def test_any_sizes(layout, types):
    product = Product("?", "?", "?", layout, types, **H100)
    for sizes in [(1, 1, 1), (3, 136, 329), (0, 5, 7), (5, 0, 7), (5, 7, 0), (8, 8, 4200)]:
        product.multiply(*sizes)
    check_instructions(product.multiply(65, 71, 131), "contract")


@pytest.mark.parametrize(
    ("m", "n", "k", "layout"),
    [(1, 1, 1, "nn"), (7, 200, 40, "nt"), (200, 1, 33, "nn"), (24, 16, 16, "tn"), (33, 24, 0, "nn"), (9, 88, 20, "tt")],
)
def test_skinny_tiles(m, n, k, layout):
    Product(m, n, k, layout, "bf16 bf16 bf16", **H100).multiply(m, n, k)


@pytest.mark.parametrize(
    ("m", "n", "k", "layout", "matrices", "plan"),
    [
        (250, 248, 136, "nt", 130, "128x256"),
        (120, 184, 72, "tn", 264, "128x192"),
        (70, 88, 72, "nn", 300, "turns"),
    ],
)
def test_a_block_takes_tile_after_tile(m, n, k, layout, matrices, plan):
    counts = Product(m, n, k, layout, "bf16 bf16 bf16", batch=f"{matrices}x", **H100).multiply(m, n, k, matrices)
    assert plan in kinds(counts)[0], kinds(counts)
    assert counts.total["bank_conflicts"] == 0


@pytest.mark.parametrize("name", VIEWS)
def test_factors_that_are_views(name):
    function, shapes = VIEWS[name]
    inputs = [normal(*shape, seed=seed) for seed, shape in enumerate(shapes)]
    with autocast():
        results = [
            both_ways(through_halfulp(function, executor=e, **H100), *inputs) for e in ("simulator", "reference")
        ]
    assert_identical(*results)


def test_a_constant_factor():
    x, result = normal(9, 16, dtype=BF16), "tensor<9x2xf32>"
    body = f"""%w = arith.constant dense<{[[1.0, row] for row in map(float, range(16))]}> : tensor<16x2xbf16>
        %y = train.matmul %0, %w : (tensor<9x16xbf16>, tensor<16x2xbf16>) -> {result}"""
    assert_identical(*(compile_for("sm_90a", e, [x], result, body, False)([x], 1) for e in ("simulator", "reference")))


def test_special_values():
    """An infinity beside a ragged edge meets no zero, and a sum that underflows is +0."""
    a, b = normal(5, 13, dtype=BF16), normal(13, 8, dtype=BF16, seed=1)
    a[1, 0], a[2, 12], b[12, 6] = math.inf, math.nan, -math.inf
    a[3], b[:, 3] = -(2.0**-100), 2.0**-100
    for result in ("bf16", "f32"):
        Product(5, 8, 13, "nt", f"bf16 bf16 {result}", **H100).run_on(a, b)


def test_a_short_epilogue_stores_by_tma_and_a_long_one_by_rows():
    linear = "%z: 3x70x200xbf16 = train.linear %x, %w, %b"
    arguments = "%x: 3x70x64xbf16, %w: 200x64xbf16, %b: 200xbf16, %r: 3x70x200xbf16"
    for op, by_tma in [("train.add %z, %r", True), ("train.gelu %z", False)]:
        counts = Program(arguments, linear, f"%y: 3x70x200xbf16 = {op}", **H100).check()
        assert counts.total["launches"] == 1 and counts.total["global_bytes_written"] == 3 * 70 * 200 * 2
        assert ("stmatrix" in lines_that_ran(counts)) == by_tma


@pytest.mark.parametrize(
    ("recipe", "role"), [("current", "input_gradient"), ("block", "forward"), ("block", "weight_gradient")]
)
def test_fp8_is_multiplied_as_it_is(recipe, role):
    counts = Copies(recipe, role, "sm_90a", 130, 200, 1300).check(130, 200, 1300)
    check_instructions(counts, "contract")
    assert re.search(r"wgmma\S*k32\.f32\.e\dm\d\.e4m3", lines_that_ran(counts))


def test_fp8_as_no_lowering_writes_it():
    a, b = exact_factors(20, 30, 200, E5M2, E4M3)
    assert torch.equal(contract("sm_90a", a, b, "tn", "segment 64"), a.float() @ b.float())
    with pytest.raises(Exception, match="sm_90a needs a `multiple` of 16"):
        contract("sm_90a", a, b, sizes=[7, 193])


@pytest.mark.parametrize(("recipe", "role"), [("current", "weight_gradient"), ("block", "forward")])
def test_groups_of_fp8(recipe, role):
    product = Copies(recipe, role, "sm_90a", 1, 1, 1, [1], dynamic=True)
    for sizes in [[1100, 3], [0, 0], []]:
        product.check(9, 20, 150, sizes)
    check_instructions(product.check(9, 20, 150, [45, 0, 130, 1]), "grouped_contract")


def test_groups_end_where_they_are_told():
    program = grouped_linear("bf16", inputs=40, outputs=72, **H100)
    for sizes in [[5, 1030], [], [0, 0], [1, 0, 2] * 100]:
        program.run(*make_groups(BF16, 40, 72, sizes))
    x, *others = make_groups(BF16, 40, 72, [45, 0, 67, 1])
    # The next group's first row must reach no sum of this one, even times zero.
    x[45], others[2][45] = math.inf, math.nan
    counts = program.run(x, *others)
    assert len(counts.kernels) == counts.total["launches"] == 3
    check_instructions(counts, "grouped_contract")
    for sizes in [[3, 3], [9, -2], [2**63 - 1, 2**63 - 1, 9], []]:
        with pytest.raises(Exception, match="group sizes are negative or do not add up"):
            program.simulator(list(make_groups(BF16, 40, 72, sizes, rows=7)), 1)


@pytest.mark.parametrize(
    "attention",
    [
        Attention(length=264, causal=True),
        Attention(length=200, depth=128, width=128, dtype=torch.float16, scale=0.1),
        Attention(length=50, depth=80, width=40, dropout=0.5, causal=True),
        Attention(length=70, depth=5, width=32, gradients="v"),
    ],
    ids=lambda each: f"{each.length}x{each.depth}",
)
def test_attention(attention):
    attention = dataclasses.replace(attention, **H100)
    _, counts = attention.check(attention.operands(attention.length, attention.length, heads=(2, 1)))
    check_instructions(counts, "attention")


def test_attention_copies_no_tile_that_a_mask_hides():
    attention = Attention(mask="1x1x?x?xf32", **H100)
    operands = attention.operands(400, 530)
    masks = random_mask(1, 1, 400, 530), band(400, 530, 20) | band(400, 530, -460, 470)
    dense, sparse = (attention.check(operands, as_bias(mask))[1].total for mask in masks)
    assert sparse["tensor_core_instructions"] < 0.7 * dense["tensor_core_instructions"]
    # A hidden infinity still reaches the sums, by the second launch.
    operands[2][0, 0, 300, 1] = math.inf
    attention.check(operands, as_bias(masks[1]))


def test_attention_reads_shared_and_transposed_heads_in_place():
    def attend(q, k, v):
        return torch.nn.functional.scaled_dot_product_attention(q.mT, k, v.mT, is_causal=True, enable_gqa=True)

    inputs = (
        normal(2, 4, 64, 136, dtype=BF16),
        normal(2, 2, 136, 64, dtype=BF16, seed=1),
        normal(2, 2, 64, 136, dtype=BF16),
    )
    with _simulator.counting() as counts:
        results = both_ways(through_halfulp(attend, executor="simulator", **H100), *inputs)
    assert_identical(results, both_ways(through_halfulp(attend, executor="reference", **H100), *inputs))
    check_instructions(counts, "attention_dq", "attention_dkv")
