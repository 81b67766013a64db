"""Products of quantized copies, and of groups, on the simulator: the reference's bits, and what they cost."""

import pytest
import torch
from halfulp import _native
from harness import F32, F64, assert_identical
from programs import DTYPES, kinds
from quantized_products import (
    BLOCKS,
    E4M3,
    E5M2,
    Copies,
    compile_for,
    contract,
    exact_factors,
    grouped_linear,
    integers,
    launch,
    make_groups,
    spell,
)


@pytest.mark.parametrize(
    ("recipe", "role", "target"),
    [
        ("current", "input_gradient", "sm_89"),
        ("current", "input_gradient", "sm_80"),
        ("block", "forward", "sm_89"),
        ("block", "weight_gradient", "sm_90a"),
        ("mxfp8", "weight_gradient", "sm_80"),
        ("nvfp4", "forward", "sm_89"),
    ],
)
def test_copies_of_any_size_are_read_in_place(recipe, role, target):
    product = Copies(recipe, role, target, dynamic=True)
    for sizes in [(1, 1, 1), (65, 131, 300), (3, 5, 4200), (0, 5, 7), (5, 0, 7), (5, 7, 0)]:
        assert all(kind.startswith("contract") for kind in kinds(product.check(*sizes)))


@pytest.mark.parametrize(
    ("recipe", "target", "bytes_a_term"),
    [("current", "sm_89", 1), ("current", "sm_80", 1), ("mxfp8", "sm_89", 1 + 1 / 16), ("nvfp4", "sm_80", 9 / 16)],
)
def test_global_traffic_is_that_of_the_narrow_format(recipe, target, bytes_a_term):
    """One tile, whose threads each load a scale with 16 terms."""
    counts = Copies(recipe, "forward", target, 64, 64, 1024).check(64, 64, 1024)
    (kernel,) = counts.kernels
    assert kernel.total["global_bytes_written"] == 64 * 64 * 4
    # The epilogue reads the tensor scales for each vector.
    assert 0 <= kernel.total["global_bytes_read"] - 128 * 1024 * bytes_a_term <= 64 * 64 * 2
    fp8_unit = (recipe, target) == ("current", "sm_89")
    assert kernel.total["tensor_core_instructions"] == 64 * 64 * 1024 // (16 * 8 * (32 if fp8_unit else 16))


@pytest.mark.parametrize(
    ("recipe", "target"), [("current", "sm_80"), ("current", "sm_89"), ("mxfp8", "sm_90a"), ("nvfp4", "sm_80")]
)
def test_every_byte(recipe, target):
    """Each line has one code and zeros. Those include NaN, infinities and subnormals."""
    product = Copies(recipe, "input_gradient", target, 256, 256, 32)
    lhs, rhs, _, _ = product.make(256, 256, 32)
    for data, *scales in (lhs, rhs):
        data.view(torch.uint8).zero_()[:, 5] = torch.arange(256)
        if BLOCKS[recipe][1]:
            scales[0].view(torch.uint8)[:, 0] = torch.arange(len(scales[0])) * 37 % 256
    product.run(*lhs, *rhs)


def test_a_split_keeps_the_chains_and_their_scales():
    assert "contract_sum" in kinds(Copies("block", "weight_gradient", "sm_89", 9, 20, 2300).check(9, 20, 2300))


@pytest.mark.parametrize(
    ("recipe", "role", "target"),
    [
        ("current", "forward", "sm_89"),
        ("current", "weight_gradient", "sm_89"),
        ("block", "input_gradient", "sm_80"),
        ("block", "weight_gradient", "sm_89"),
        ("mxfp8", "weight_gradient", "sm_90a"),
        ("nvfp4", "forward", "sm_80"),
    ],
)
def test_groups_of_copies(recipe, role, target):
    product = Copies(recipe, role, target, 1, 1, 1, [1], dynamic=True)
    for sizes in [[45, 0, 130, 1], [1100, 3], [0, 0], []]:
        assert product.check(9, 20, 150, sizes).total["launches"] == 1


@pytest.mark.parametrize(("recipe", "target"), [("block", "sm_89"), ("block", "sm_80"), ("nvfp4", "sm_90a")])
def test_large_tiles(recipe, target):
    """Many groups give each multiprocessor a block."""
    sizes = 1, 130, 256, [0] * 40 + [131] + [0] * 9
    product = Copies(recipe, "forward", target, *sizes)
    counts = product.check(*sizes)
    terms = 32 if target == "sm_89" else 16
    assert counts.total["tensor_core_instructions"] == 256 * 256 * 256 // (16 * 8 * terms)


@pytest.mark.parametrize(("element", "target"), [("bf16", "sm_80"), ("f32", "sm_89")])
def test_groups_of_any_size(element, target):
    program = grouped_linear(element, target=target)
    for inputs, outputs, sizes in [
        (37, 70, [45, 0, 67, 1]),
        (3, 2, [5, 1030]),
        (0, 4, [2, 1]),
        (4, 0, [3]),
        (1, 1, []),
    ]:
        assert program.run(*make_groups(DTYPES[element], inputs, outputs, sizes)).total["main_loop_bank_conflicts"] == 0


@pytest.mark.parametrize("element", ["f16", "f64"])
def test_each_product_is_one_launch_whatever_the_groups(element):
    program = grouped_linear(element, inputs=8, outputs=16)
    for sizes in [[7], integers(0, 4, 300).tolist()]:
        counts = program.run(*make_groups(DTYPES[element], 8, 16, sizes))
        assert kinds(counts) == ["grouped_contract"] * 3
        assert counts.total["launches"] == 3


def test_bad_sizes_are_reported_and_reach_no_memory():
    """The simulator would report an access that is out of bounds instead."""
    program = grouped_linear("bf16", inputs=8, outputs=16)
    for sizes in [[3, 3], [9, 1], [9, -2], [2**63 - 1, 2**63 - 1, 9], [-(2**63), 7], []]:
        with pytest.raises(Exception, match="group sizes are negative or do not add up"):
            program.simulator(list(make_groups(torch.bfloat16, 8, 16, sizes, rows=7)), 1)


@pytest.mark.parametrize(
    ("target", "layout", "lhs", "rhs", "sums"),
    [
        ("sm_89", "nn", E4M3, E5M2, F32),
        ("sm_89", "tt", E5M2, E5M2, F32),
        ("sm_80", "tn", E5M2, E4M3, F32),
        ("sm_89", "nt", E4M3, E4M3, F64),
    ],
)
def test_fp8_in_any_layout(target, layout, lhs, rhs, sums):
    a, b = exact_factors(19, 35, 203, lhs, rhs)
    result = contract(target, a, b, layout, "segment 64", sums=sums)
    assert_identical([result], [(a.double() @ b.double()).to(sums)])


@pytest.mark.parametrize(("order", "kept"), [("segment 1024", 0), ("segment 256", 128), ("segment 256 chained", 256)])
def test_the_fp8_unit_loses_what_a_chain_does_not_promote(order, kept):
    """Beside 2¹⁶, 13 bits leave nothing of a 1."""
    a = torch.ones(1, 384)
    a[0, 0] = 256
    assert contract("sm_89", a.to(E4M3), a.T.to(E4M3), order=order).item() == 2**16 + kept


@pytest.mark.parametrize(("dtype", "sums"), [(torch.bfloat16, F32), (F32, F32), (F32, F64)])
def test_chains_of_other_types_have_scales_too(dtype, sums):
    a, b = exact_factors(40, 70, 300, dtype, dtype)
    scales = integers(1, 5, 40, 3, seed=2).float(), integers(1, 5, 3, 70, seed=3).float()
    chain = torch.arange(300) // 128
    result = contract("sm_80", a, b, "nn", "segment 256 chained", scales, sums=sums)
    assert_identical([result], [((a * scales[0][:, chain]) @ (b * scales[1][chain])).to(sums)])


@pytest.mark.parametrize("dtype", [E4M3, torch.bfloat16])
def test_a_group_may_start_within_a_chunk(dtype):
    a, b = exact_factors(5, 18, 160, dtype, dtype)
    sizes = [3, 0, 141, 16]
    parts = [x @ y for x, y in zip(a.float().split(sizes, 1), b.float().split(sizes), strict=True)]
    assert_identical([contract("sm_89", a, b, sizes=sizes)], [torch.stack(parts) + 0.0])


@pytest.mark.parametrize(("low_first", "dtype"), [(True, torch.bfloat16), (False, torch.bfloat16), (True, F32)])
def test_a_decoder_is_taken_at_its_word(low_first, dtype):
    """It is E2M1's only with the low nibble first. The other factor is copied, through more stages."""
    data, b = integers(-128, 128, 24, 152).to(torch.int8), integers(-2, 3, 304, 40).to(dtype)
    body = f"""
      %pairs = tensor.empty() : tensor<24x152x2xi8>
      %twice = linalg.broadcast ins(%0 : tensor<24x152xi8>) outs(%pairs : tensor<24x152x2xi8>) dimensions = [2]
      %bytes = tensor.collapse_shape %twice [[0], [1, 2]] : tensor<24x152x2xi8> into tensor<24x304xi8>
      %terms = tensor.empty() : tensor<24x304xbf16>
      %a = linalg.generic {{indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
                           iterator_types = ["parallel", "parallel"]}}
          ins(%bytes : tensor<24x304xi8>) outs(%terms : tensor<24x304xbf16>) {{
      ^bb0(%byte: i8, %unused: bf16):
        %c1 = arith.constant 1 : i8
        %c4 = arith.constant 4 : i8
        %magnitude_bits = arith.constant 0x0E : i8
        %sign_bit = arith.constant 0x80 : i8
        %unit = arith.constant 16384.0 : f32
        %j = linalg.index 1 : index
        %term = arith.index_cast %j : index to i8
        %parity = arith.andi %term, %c1 : i8
        %is_high = arith.cmpi {"eq" if low_first else "ne"}, %parity, %c1 : i8
        %high = arith.shrui %byte, %c4 : i8
        %nibble = arith.select %is_high, %high, %byte : i8
        %by1 = arith.shli %nibble, %c1 : i8
        %by4 = arith.shli %nibble, %c4 : i8
        %magnitude = arith.andi %by1, %magnitude_bits : i8
        %sign = arith.andi %by4, %sign_bit : i8
        %bits = arith.ori %magnitude, %sign : i8
        %code = arith.bitcast %bits : i8 to f8E5M2
        %small = arith.extf %code : f8E5M2 to f32
        %number = arith.mulf %small, %unit : f32
        %factor = arith.truncf %number : f32 to bf16
        linalg.yield %factor : bf16
      }} -> tensor<24x304xbf16>
      %init = tensor.empty() : tensor<24x40xf32>
      %y = ordered.contract segment 1024 ins(%a, %1 : tensor<24x304xbf16>, {spell(b, False)})
          outs(%init : tensor<24x40xf32>)"""
    result, counts = launch(compile_for("sm_80", "simulator", [data, b], "tensor<24x40xf32>", body, False), [data, b])
    nibbles = torch.stack([data, data >> 4][:: 1 if low_first else -1], -1).flatten(1).long() & 15
    numbers = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6])
    assert_identical([result], [torch.cat([numbers, -numbers])[nibbles] @ b.float()])
    assert kinds(counts) == ["contract"]


def test_a_reversed_view_of_a_decoded_factor_is_read_backwards():
    """The decoded numbers are a result too, so they lie in memory, where a plain copy would run forwards."""
    a, b = exact_factors(16, 16, 64, E4M3, torch.bfloat16)
    source = """
      !d = tensor<16x64xbf16>
      !f = tensor<16x32xbf16>
      !y = tensor<16x16xf32>
      func.func @main(%a: tensor<16x64xf8E4M3FN>, %b: tensor<32x16xbf16>) -> (!y, !d) {
        %decoded = arith.extf %a : tensor<16x64xf8E4M3FN> to !d
        %init = tensor.empty() : !f
        %flipped = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, 32 - j)>, affine_map<(i, j) -> (i, j)>],
                                   iterator_types = ["parallel", "parallel"]} ins(%decoded : !d) outs(%init : !f) {
        ^bb0(%element: bf16, %unused: bf16):
          linalg.yield %element : bf16
        } -> !f
        %zeros = arith.constant dense<0.0> : !y
        %y = linalg.matmul ins(%flipped, %b : !f, tensor<32x16xbf16>) outs(%zeros : !y) -> !y
        return %y, %decoded : !y, !d
      }"""
    main = _native.compile(source, "test", {"target": "sm_80", "executor": "simulator"}, torch.Tensor)["main"]
    assert_identical(main([a, b[:32]], 1)[:1], [a.float()[:, 1:33].flip(1) @ b[:32].float() + 0.0])
