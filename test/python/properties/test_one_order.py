"""Random graphs in compiled code: the reference's bits (N11), whatever N10 says that they do not depend on."""

import random

import pytest
import torch
from evaluator import Step
from harness import F32, GPUS, executor_for, scattered, shifted
from makers import ALL, BY_ROW, PLAIN_SUMS
from trials import Program, assert_same, draw, first_seeds, seeds

# No other size is this one, so a graph can be run with another in its place.
ROWS = 37


def assert_no_sum_is_negative_zero(graph, values, gradients):
    sums = {op.result.name: values[op.result] for op in graph.ops if op.gives_sum and op.result in values}
    summed = {operand for op in graph.ops if op.gives_gradient_sums for operand in op.operands}
    sums |= {f"the gradient of {value.name}": gradients[value] for value in summed if value in gradients}
    assert [name for name, tensor in sums.items() if (tensor.signbit() & (tensor == 0)).any()] == []


def negative_zeros(seed):
    """Makes the seeds and half the arguments -0, and the others positive."""

    def given(value):
        if not value.is_floating:
            return value.data
        is_zero = value.name.startswith("%seed") or random.Random(f"{seed}{value.name}").random() < 0.5
        return torch.full_like(value.data, -0.0) if is_zero else value.data.abs()

    return given


def check_against_reference(graph, seed, target, *variants):
    reference = Program(graph, executor="reference", target=target)
    expected, of_zeros = reference.run(), reference.run(negative_zeros(seed))
    with reference.explained():
        assert_no_sum_is_negative_zero(graph, *of_zeros)
    for options in variants:
        program = Program(graph, target=target, executor=executor_for(target), **options)
        for layout, threads in ((torch.clone, 1), (shifted, 2), (scattered, 5)):
            with program.explained(f"{layout.__name__}, {threads} threads"):
                assert_same(program.run(lambda value, layout=layout: layout(value.data), threads), expected)
        with program.explained("negative zeros"):
            assert_same(program.run(negative_zeros(seed)), of_zeros)


@pytest.mark.parametrize("seed", seeds(ALL, rounds=1))
def test_cpu_code_has_the_references_bits_however_it_is_made_and_run(seed):
    graph = draw(seed, ALL, accumulator="f64" if seed % 5 == 4 else "default")
    fused = {"sparse": True, "dynamic": seed % 2 == 0}
    other = {
        "fuse": ("true", "false")[seed % 3 > 0],
        "dynamic": seed % 2 == 1,
        "vector_bits": (0, 128, 256)[seed // 2 % 3],
    }
    check_against_reference(graph, seed, "cpu", fused, other)


@pytest.mark.parametrize("seed", seeds(ALL, rounds=1))
def test_gpu_code_has_the_references_bits_however_it_is_made_and_run(seed):
    options = {"sparse": True, "dynamic": seed % 4 == 1, "fuse": ("true", "false")[seed % 4 == 2]}
    check_against_reference(draw(seed, ALL), seed, GPUS[seed % 3], options)


def resize(tensor, change):
    """Applies `change` to each dimension that has `ROWS`."""
    for axis in (axis for axis, size in enumerate(tensor.shape) if size == ROWS):
        tensor = change(tensor.movedim(axis, 0)).movedim(0, axis)
    return tensor.contiguous()


def commutes(op, change):
    """Whether in f64 it is all one to resize the operands or the result."""
    try:
        found = Step(op, [resize(each.data, change) for each in op.operands]).result.ball.centre
    except (RuntimeError, IndexError):
        return False
    wanted = resize(Step(op, [each.data for each in op.operands]).result.ball.centre, change)
    return found.shape == wanted.shape and torch.allclose(found, wanted, rtol=1e-11, atol=1e-13)


def keeps_rows_apart(op):
    tensors = [op.result, *op.operands]
    return (
        op.result.shape[:1] == [ROWS]
        and all(ROWS not in each.shape[1:] for each in tensors)
        and commutes(op, lambda t: t[5:16])
    )


def with_zeros(count):
    return lambda tensor: torch.cat([tensor, tensor.new_zeros(count - ROWS, *tensor.shape[1:])])


def sums_over_rows(op):
    return ROWS not in op.result.shape and commutes(op, with_zeros(ROWS + 3))


# A rounding to 16 bits would hide most changes of order. Autocast still gives these graphs narrow factors.
def draw_by_row(seed):
    return draw(seed, BY_ROW, types=[F32], rows=ROWS, accepts=keeps_rows_apart)


def draw_plain_sums(seed):
    return draw(seed, PLAIN_SUMS, glue=[], types=[F32], rows=ROWS, accepts=sums_over_rows)


@pytest.mark.parametrize(("draw_graph", "makers"), [(draw_by_row, BY_ROW), (draw_plain_sums, PLAIN_SUMS)])
def test_no_op_is_always_refused(draw_graph, makers):
    drawn = {op.name for seed in first_seeds(makers) for op in draw_graph(seed).ops}
    assert {make.__name__ for make in makers} - drawn == set()


def compile_for_any_rows(graph, target, seed):
    chip = "cpu" if target == "cpu" else GPUS[seed % 3]
    return Program(graph, dynamic=True, target=chip, executor=executor_for(chip))


@pytest.mark.parametrize("seed", seeds(BY_ROW, rounds=1))
def test_a_row_has_the_same_bits_in_any_batch_and_rows_without_gradient_add_nothing(seed):
    graph = draw_by_row(seed)
    # GPU code for dynamic sizes takes longest to compile.
    program = compile_for_any_rows(graph, "cpu" if seed % 4 else "gpu", seed)
    whole = program.run()
    for rows in (slice(36, 37), slice(3, 21)):
        values, gradients = program.run(
            lambda value, rows=rows: resize(value.data, lambda t: t[rows]), sizes={ROWS: rows.stop - rows.start}
        )
        by_row = {value: tensor for value, tensor in gradients.items() if ROWS in value.shape}
        with program.explained(f"rows {rows}"):
            assert_same((values, by_row), whole, lambda tensor, rows=rows: resize(tensor, lambda t: t[rows]))

    # The parameters' gradients get zero terms after their last.
    def longer(value):
        is_seed = value in graph.seeds.values()
        return resize(value.data, with_zeros(4 * ROWS) if is_seed else lambda t: torch.cat([t] * 4))

    found = program.run(longer, sizes={ROWS: 4 * ROWS})
    with program.explained("more rows"):
        assert_same([{v: t[:ROWS] if ROWS in v.shape else t for v, t in each.items()} for each in found], whole)


@pytest.mark.parametrize("target", ["cpu", "gpu"])
@pytest.mark.parametrize("seed", seeds(PLAIN_SUMS, rounds=1))
def test_appending_zero_terms_changes_no_sum(seed, target):
    graph = draw_plain_sums(seed)
    program = compile_for_any_rows(graph, target, seed)
    expected, _ = program.run()
    for count in (ROWS + 1, 300, 4200):
        values, _ = program.run(lambda value, count=count: resize(value.data, with_zeros(count)), sizes={ROWS: count})
        with program.explained(f"{count} terms"):
            assert_same([{output: values[output] for output in graph.seeds}, {}], [expected, {}])
