"""Contractions on the simulator: the reference's bits with every tiling, layout and placement of the factors."""

import math

import pytest
from harness import BF16, F32, assert_identical, autocast, both_ways, normal, through_halfulp
from matrix_products import VIEWS, Product, products
from programs import Program, kinds


@pytest.mark.parametrize(
    ("layout", "types", "target"),
    [
        ("nn", "bf16 bf16 bf16", "sm_80"),
        ("nt", "f16 f16 f32", "sm_89"),
        ("tn", "bf16 bf16 f32", "sm_90a"),
        ("tt", "f16 f16 f16", "sm_80"),
        ("nt", "f32 f32 f32", "sm_80"),
        ("tn", "bf16 f32 f32", "sm_89"),
        ("nn", "f64 f64 f64", "sm_80"),
    ],
)
def test_any_sizes(layout, types, target):
    product = Product("?", "?", "?", layout, types, target=target)
    for sizes in [(1, 1, 1), (64, 64, 64), (65, 71, 131), (3, 130, 329), (0, 5, 7), (5, 0, 7), (5, 7, 0)]:
        product.multiply(*sizes)


@pytest.mark.parametrize(
    ("m", "n", "k", "layout", "types"),
    [
        (1, 1, 1, "nn", "bf16 bf16 bf16"),
        (7, 200, 40, "nt", "bf16 bf16 bf16"),
        (200, 1, 33, "nn", "f16 f16 f16"),
        (24, 16, 256, "tn", "bf16 bf16 f32"),
        (33, 24, 0, "nn", "bf16 bf16 f32"),
        (32, 64, 128, "tt", "bf16 bf16 bf16"),
        (20, 9, 50, "tt", "f32 f32 f32"),
        (17, 40, 24, "nt", "f16 bf16 f32"),
        (40, 18, 21, "tt", "f64 f64 f64"),
    ],
)
def test_skinny_tiles(m, n, k, layout, types):
    Product(m, n, k, layout, types).multiply(m, n, k)


@pytest.mark.parametrize(
    ("layout", "types", "target", "n"),
    [("nt", "bf16 bf16 bf16", "sm_80", 120), ("tn", "f16 f16 f32", "sm_89", 117), ("nn", "f32 f32 f32", "sm_80", 124)],
)
def test_large_tiles_need_enough_blocks(layout, types, target, n):
    product = Product("?", n, 24, layout, types, batch="?x", target=target)
    few, many = product.multiply(70, n, 24, 2), product.multiply(1100, n, 24, 11)
    assert [kernel.name for kernel in products(few)] != [kernel.name for kernel in products(many)]


def test_dynamic_rows_are_stored_as_vectors_where_they_can_be():
    product = Product("?", "?", "?", "nt", "bf16 bf16 bf16", batch="?x")
    (even,), (odd,) = (products(product.multiply(70, n, 40, 72)) for n in (104, 105))
    assert even.total["warp_instructions"] < 0.8 * odd.total["warp_instructions"]


def test_wide_tiles():
    (kernel,) = products(Product(72, 248, 24, "nt", "bf16 bf16 bf16", batch="216x").multiply(72, 248, 24, 216))
    assert kernel.total["global_bytes_read"] == 216 * (72 + 248) * 24 * 2


@pytest.mark.parametrize("types", ["bf16 bf16 f32", "f32 f32 f32"])
def test_a_split_has_the_bits_of_the_whole(types):
    product = Product(8, 8, "?", "tn", types, batch="?x")
    assert "contract_sum" in kinds(product.multiply(8, 8, 8300, 2))
    assert "contract_sum" not in kinds(product.multiply(8, 8, 4130, 72))


def test_a_split_takes_rounds_and_then_the_fused_ops():
    program = Program(
        "%dy: ?x9xbf16, %x: ?x16xbf16, %w: 9x16xbf16",
        "%dx: ?x16xbf16, %dw: 9x16xbf16 = train.linear_backward %dy, %x, %w",
        "%y: 9x16xbf16 = train.add %dw, %w",
    )
    # An A100 takes 432 segments of one tile in a round.
    for terms, rounds in [(1025, 1), (433 * 1024 - 5, 2)]:
        sums = [kernel for kernel in program.check(terms).kernels if kernel.name.startswith("contract_sum")]
        assert sum(kernel.total["launches"] for kernel in sums) == rounds


@pytest.mark.parametrize("types", ["bf16 bf16 f32", "f32 f32 f32"])
def test_special_values(types):
    """An infinity beside a ragged edge meets no zero, and a sum that underflows is +0."""
    product = Product(5, 7, 13, "nt", types)
    a, b = normal(5, 13, dtype=product.dtypes[0]), normal(13, 7, dtype=product.dtypes[0], seed=1)
    a[1, 0], a[2, 12], b[12, 6] = math.inf, math.nan, -math.inf
    a[3], b[:, 3] = -(2.0**-100), 2.0**-100
    product.run_on(a, b)


def test_fused_ops_move_whole_sectors():
    program = Program(
        "%x: 128x64xbf16, %w: 192x64xbf16, %b: 192xbf16, %r: 128x192xbf16",
        "%y0: 128x192xbf16 = train.linear %x, %w, %b",
        "%g: 128x192xbf16 = train.gelu %y0",
        "%y1: 128x192xbf16 = train.add %g, %r",
    )
    (kernel,) = program.check().kernels
    assert kernel.total["bank_conflicts"] == 0
    assert kernel.total["global_bytes_written"] == 32 * kernel.total["global_sectors_written"] == 2 * 128 * 192 * 2


@pytest.mark.parametrize(
    ("name", "dtype", "options"),
    [
        *((name, BF16, {}) for name in VIEWS),
        ("slices of one projection", BF16, {"fuse": False}),
        ("a tied odd vocabulary", F32, {"dynamic": True}),
    ],
)
def test_factors_that_are_views(name, dtype, options):
    function, shapes = VIEWS[name]
    inputs = [normal(*shape, seed=seed) for seed, shape in enumerate(shapes)]
    results = []
    for executor in ("simulator", "reference"):
        with autocast(enabled=dtype == BF16):
            results.append(both_ways(through_halfulp(function, target="sm_80", executor=executor, **options), *inputs))
    assert_identical(*results)
