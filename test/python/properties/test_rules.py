"""Random graphs on the reference interpreter, against the f64 evaluator: N2, N3 and N5 to N9."""

import re

import pytest
import torch
from evaluator import COUNTED, Step, check
from halfulp import _native
from harness import GPUS
from makers import ALL, LINEAR
from trials import Program, assert_same, draw, first_seeds, seeds


def on_reference(graph, seed, **options):
    target = "cpu" if graph.accumulator == "f64" or seed % 2 else GPUS[seed // 2 % len(GPUS)]
    return Program(graph, executor="reference", target=target, **options)


def accumulator_for(seed):
    return "f64" if seed % 5 == 4 else "default"


def draw_exact(seed):
    return draw(seed, LINEAR, accumulator=accumulator_for(seed), exact=True, accepts=is_exact)


def is_exact(op):
    return not Step(op, [each.data for each in op.operands]).result.ball.radius.any()


def evaluate(graph, seed):
    program = on_reference(graph, seed, dynamic=seed % 3 == 0)
    run = program.run()
    with program.explained():
        return run, check(graph, *run)


@pytest.mark.parametrize("seed", seeds(LINEAR, rounds=5))
def test_exactly_summable_graphs_round_where_the_rules_say(seed):
    evaluate(draw_exact(seed), seed)


@pytest.mark.parametrize("seed", seeds(ALL, rounds=4))
def test_other_graphs_stay_within_their_bounds(seed):
    evaluate(draw(seed, ALL, accumulator=accumulator_for(seed)), seed)


@pytest.mark.parametrize("seed", seeds(ALL, rounds=2))
def test_saving_recomputing_and_asking_for_less_change_no_bit(seed):
    graph = draw(seed, ALL, accumulator=accumulator_for(seed))
    apart = on_reference(graph, seed, sparse=True, apart=True, dynamic=seed % 3 == 1)
    with apart.explained():
        assert_same(apart.run(), on_reference(graph, seed).run())


@pytest.mark.parametrize("seed", seeds(ALL, rounds=1))
def test_legalizing_twice_changes_nothing(seed, tmp_path):
    graph = draw(seed, ALL, accumulator=accumulator_for(seed))
    program = on_reference(graph, seed, sparse=True, apart=seed % 2 == 0, dump_dir=tmp_path)
    once = (tmp_path / "legal.mlir").read_text()
    with program.explained():
        _native.compile(once, "legal", program.options, torch.Tensor)
        assert (tmp_path / "legal.mlir").read_text() == once


def test_the_first_seeds_reach_every_op_that_sums(tmp_path):
    """The tests of compiled code have only these seeds."""
    reached = set()
    for seed in first_seeds(ALL):
        Program(draw(seed, ALL), sparse=True, executor="reference", dump_dir=tmp_path)
        reached.update(re.findall(r"= train\.(\w+)", (tmp_path / "legal.mlir").read_text()))
    # No bound survives a rounding to FP8, so test/python/recipes has an exact oracle for that product.
    assert COUNTED - reached == {"quantized_matmul"}


def share(expected, holds):
    """The mean over tensors of the share of elements for which something holds."""
    return torch.stack([holds(each).double().mean() for each in expected]).mean()


def test_the_bounds_leave_little_room():
    exact = [each for seed in range(6) for each in evaluate(draw_exact(seed), seed)[1]]
    assert share(exact, lambda each: each.ball.radius == 0) > 0.9
    bounded = [each for seed in range(6) for each in evaluate(draw(seed, ALL), seed)[1]]
    narrow = [each for each in bounded if each.rounded.itemsize == 2]
    assert share(narrow, lambda each: torch.eq(*each.limits())) > 0.8
    assert share(bounded, lambda each: each.ball.size.isfinite()) > 0.95
