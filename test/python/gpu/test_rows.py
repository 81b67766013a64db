"""The memory-bound GPU kernels on the simulator: the reference's bits, and little more traffic than the tensors."""

import pytest
import torch
from halfulp._simulator import global_bytes, sector_bytes
from harness import normal
from programs import Program, kinds


def assert_coalesced(counts, slack=1.1):
    """No bank conflict, and nearly all of each sector that an instruction touches is used."""
    assert counts.total["bank_conflicts"] == 0
    assert sector_bytes(counts.total) <= slack * global_bytes(counts.total)


def check_order(program, *sizes, **options):
    """Narrow terms of one scale would add exactly, and so alike in any order."""

    def scatter(tensor):
        scales = (normal(*tensor.shape, seed=5) * 4).exp().clamp(max=1e3)
        return (tensor * scales).to(tensor.dtype) if tensor.is_floating_point() else tensor

    return program.run(*map(scatter, program.make(*sizes, **options)))


def test_flat_elements_have_a_scalar_tail():
    program = Program("%a: ?xbf16, %b: ?xbf16", "%y: ?xbf16 = train.mul %a, %b")
    for size in 0, 1, 7, 8, 2055:
        program.check(size)
    assert_coalesced(program.check(8197))


def test_dynamic_columns_choose_their_width():
    program = Program("%x: ?x?xbf16, %rows: ?x1xf32", "%y: ?x?xbf16 = train.add %x, %rows")
    for sizes in (0, 8), (3, 0), (70, 1), (9, 3), (5, 24), (3, 250), (2, 257):
        program.check(*sizes)
    aligned, odd = program.check(8, 1024), program.check(8, 1021)
    assert aligned.kernels[0].name != odd.kernels[0].name
    assert_coalesced(aligned)
    # A warp's 64 bytes straddle three sectors.
    assert_coalesced(odd, slack=1.5)


def test_a_misaligned_slice_stays_coalesced():
    program = Program("%x: 6x1032xf16", "%y: 6x1024xf16 = train.slice %x along 1 [3, 1024, 1]")
    assert_coalesced(program.check(), slack=1.3)


@pytest.mark.parametrize("element", ["bf16", "f32", "i1"])
def test_transposes(element):
    program = Program(f"%x: ?x?x?x{element}", f"%y: ?x?x?x{element} = train.transpose %x [2, 1, 0]")
    for sizes in (33, 2, 65), (1, 3, 1), (8, 1, 40), (0, 2, 8):
        program.check(*sizes)
    counts = program.check(64, 2, 96)
    assert kinds(counts) == ["transpose"]
    assert_coalesced(counts)


def test_a_transpose_among_other_reads():
    program = Program(
        "%a: 40x40xf32, %b: 40x40xbf16",
        "%s: 40x40xf32 = train.transpose %a [1, 0]",
        "%t: 40x40xbf16 = train.transpose %b [1, 0]",
        "%back: 40x40xf32 = train.transpose %s [1, 0]",
        "%sum: 40x40xf32 = train.add %s, %t",
        "%y: 40x40xbf16 = train.mul %sum, %back",
    )
    assert kinds(program.check()) == ["transpose"]


def test_a_lookup_is_no_transpose():
    counts = Program("%i: 64xi64, %w: 100x256xf32", "%y: 64x256xf32 = train.embedding %i, %w").check()
    assert set(kinds(counts)) == {"elementwise"}
    assert_coalesced(counts)


def softmax(shape):
    """With a wide result, so that no rounding hides a wrong bit."""
    return Program(f"%x: {shape}", f"%y: {shape.rsplit('x', 1)[0]}xf32 = train.softmax %x along 1")


def test_rows_of_any_length():
    program = softmax("?x?xbf16")
    for sizes in (0, 5), (3, 0), (5, 1), (9, 128), (5, 129), (7, 520), (3, 1027), (2, 8192), (2, 8193), (1, 16400):
        program.check(*sizes)


@pytest.mark.parametrize(
    "shape",
    ["1xf32", "3xf32", "64xbf16", "211xbf16", "384xbf16", "768xbf16", "2050xf16", "8192xbf16", "520xf64", "4104xi8"],
)
def test_static_rows(shape):
    total = "i64" if shape.endswith("i8") else "f64" if shape.endswith("f64") else "f32"
    program = Program(
        f"%x: ?x{shape}",
        f"%y0: ?x{total} = train.sum %x over [1]",
        f"%y1: ?x{shape.split('x')[1]} = train.max %x over [1]",
    )
    program.check(1)
    assert check_order(program, 37).total["bank_conflicts"] == 0


@pytest.mark.parametrize("shape", ["768xbf16", "1024xf32", "4096xbf16"])
def test_softmax_is_one_pass(shape):
    counts = Program(f"%x: 16x{shape}", f"%y: 16x{shape} = train.softmax %x along 1").check()
    assert kinds(counts) == ["rows"]
    assert global_bytes(counts.total) == counts.tensor_bytes
    assert_coalesced(counts)


def test_long_rows_are_split_only_if_they_are_few():
    program = Program(
        "%x: ?x8209xbf16, %t: ?xi64", "%y0: ?xf32, %y1: ?xf32, %y2: ?xf32 = train.cross_entropy none %x, %t"
    )
    assert "rows_part" in kinds(program.check(3))
    counts = program.check(128)
    assert "rows" in kinds(counts)
    assert counts.total["bank_conflicts"] == 0


@pytest.mark.parametrize(("columns", "passes"), [(16384, 1), (32768, 2)])
def test_a_long_row_is_read_once_if_it_fits_shared_memory(columns, passes):
    program = Program(
        f"%x: 128x{columns}xbf16",
        "%most: 128xbf16 = train.max %x over [1]",
        "%column: 128x1xbf16 = train.reshape %most",
        f"%below: 128x{columns}xf32 = train.sub %x, %column",
        "%y: 128xf32 = train.sum %below over [1]",
    )
    counts = program.check()
    assert counts.total["global_bytes_read"] == passes * 128 * columns * 2
    assert_coalesced(counts)


def test_neighbours_of_a_dropout_share_their_random_block():
    program = Program(
        "%x: ?x?xbf16, %seed: i64", "%y: ?x?xbf16 = train.dropout %x seed %seed {probability = 0.3, stream = 1 : i32}"
    )
    program.check(3, 6)
    aligned, odd = (program.check(8, columns).total["warp_instructions"] for columns in (1024, 1023))
    assert aligned < 0.4 * odd


def test_a_total_of_more_blocks_than_lanes():
    program = Program("%x: ?xf32", "%y: f32 = train.sum %x over [0]")
    for size in 0, 8193, 3 * 8192:
        program.check(size)
    assert_coalesced(program.check(130 * 8192 + 4))


def test_sums_of_negative_zeros_are_positive():
    for dimension in 0, 1:
        program = Program("%x: 4x4xf32", f"%y: 4xf32 = train.sum %x over [{dimension}]")
        program.run(torch.full((4, 4), -0.0))


def test_reductions_across_rows():
    program = Program("%x: ?x?xbf16", "%y: ?xf32 = train.sum %x over [0]")
    for sizes in (0, 3), (3, 0), (1, 8), (5, 2100), (37, 72), (300, 35), (513, 7), (8193, 3), (2 * 8192 + 130, 8):
        check_order(program, *sizes)
    counts = program.check(4096, 128)
    assert kinds(counts) == ["fold", "reduce_lanes"]
    assert_coalesced(counts, slack=1.2)


@pytest.mark.parametrize(("terms", "op", "element"), [(2, "sum", "f32"), (100, "min", "i64"), (700, "sum", "f64")])
def test_reductions_of_a_middle_dimension(terms, op, element):
    Program(f"%x: ?x{terms}x6x{element}", f"%y: ?x6x{element} = train.{op} %x over [1]").check(5)


def norm_backward(rows, columns, element):
    matrix, vector, wide = f"{rows}x{columns}x{element}", f"{columns}x{element}", "f64" if element == "f64" else "f32"
    return Program(
        f"%dy: {matrix}, %x: {matrix}, %mean: {rows}x{wide}, %rstd: {rows}x{wide}, %w: {vector}",
        f"%y0: {matrix}, %y1: {columns}x{wide}, %y2: {columns}x{wide} = "
        f"train.layer_norm_backward %dy, %x, %mean, %rstd weight %w bias %w from {rows.count('x') + 1}",
    )


def test_a_norms_gradients_share_a_kernel():
    program = norm_backward("?x?", 12, "f32")
    for sizes in (0, 4), (1, 1), (3, 43), (2, 4200):
        program.check(*sizes)
    for rows, columns, element in ("300", 211, "f16"), ("256", 1100, "f64"):
        assert kinds(norm_backward(rows, columns, element).check()) == ["fold", "rows"]


def test_sums_of_several_types_take_turns_in_shared_memory():
    program = Program(
        "%x: ?x5000xf64, %n: ?x5000xi8",
        "%wide: ?x5000xf64 = train.add %x, %n",
        "%y0: ?xf64 = train.sum %wide over [1]",
        "%least: ?xf64 = train.min %wide over [1]",
        "%count: ?xi64 = train.sum %n over [1]",
        "%both: ?xf64 = train.add %least, %count",
        "%y1: ?xf64 = train.mul %both, %y0",
        "%y2: 5000xf64 = train.sum %wide over [0]",
    )
    assert kinds(program.check(131)) == ["fold", "rows"]


def test_stages_may_differ_in_length():
    program = Program(
        "%a: 3x?xf32, %b: 3x300xf32",
        "%total: 3xf32 = train.sum %a over [1]",
        "%column: 3x1xf32 = train.reshape %total",
        "%y0: 3x300xf32 = train.mul %b, %column",
        "%y1: 3xf32 = train.sum %y0 over [1]",
    )
    for length in 0, 5, 1000, 9000:
        program.check(length)


def test_a_norms_gradients_read_their_operands_once():
    counts = norm_backward("1024", 768, "bf16").check()
    # Both sums' lanes are written and read. Reading even one operand again would add a third.
    lanes = 2 * 128 * 768 * 4
    assert global_bytes(counts.total) <= 1.15 * counts.tensor_bytes + 2 * lanes
    assert_coalesced(counts)


@pytest.mark.parametrize("reverse", ["", "reverse"])
def test_scans_along_rows(reverse):
    program = Program("%x: ?x?xbf16", f"%y: ?x?xf32 = train.cumsum %x along 1 {reverse}")
    for sizes in (0, 4), (2, 0), (130, 1), (70, 33), (5, 100), (2, 4097), (1, 8300):
        check_order(program, *sizes)
    assert_coalesced(program.check(8, 1024))


def test_scans_across_rows_and_of_integers():
    program = Program("%x: ?x?xf32", "%y: ?x?xf32 = train.cumsum %x along 0 reverse")
    for sizes in (0, 4), (70, 8), (33, 5):
        program.check(*sizes)
    Program("%x: 3x200xi1", "%y: 3x200xi64 = train.cumsum %x along 1").check()


def embedding_backward(table, columns):
    return Program(
        f"%i: ?xi64, %w: {table}x{columns}xf32, %dy: ?x{columns}xbf16",
        f"%y: {table}x{columns}xf32 = train.embedding_backward %i, %w, %dy",
    )


def test_scatters_add_by_ascending_position():
    program = embedding_backward(300, 12)
    for count, below in (0, 1), (1, 300), (256, 3), (257, 300), (2049, 1), (2500, 7), (16500, 300):
        check_order(program, count, below=below)
    for columns in 1, 7:
        check_order(embedding_backward(5, columns), 300, below=5)


def test_a_scatters_work_is_not_indices_times_rows():
    few, many = (embedding_backward(rows, 8).check(4096, below=rows) for rows in (64, 4096))
    assert many.total["warp_instructions"] < 1.5 * few.total["warp_instructions"]
