"""However ops are fused and vectorized, they give the interpreter's bits (N4, N10, N11)."""

import pytest
import torch
from halfulp import _native
from harness import GPUS, assert_identical, chosen_seeds, executor_for
from random_programs import EmptyProgram, Program

OPTIONS = [{}, {"vector_bits": "0"}, {"vector_bits": "128"}, {"vector_bits": "256"}, {"fuse": "false"}]


def run(program, **settings):
    return _native.compile(program.text, "random.mlir", settings, torch.Tensor)["main"](program.arguments, 2)


@pytest.mark.parametrize("seed", chosen_seeds(range(60)))
def test_a_random_program_matches_the_interpreter(seed):
    options = OPTIONS[seed % len(OPTIONS)]
    program = Program(seed, steps=24, dynamic=seed % 2 == 1)
    assert_identical(run(program, **options), run(program, executor="reference"))


@pytest.mark.parametrize("seed", chosen_seeds(range(20)))
def test_a_random_program_of_empty_tensors_matches_it(seed):
    program = EmptyProgram(seed, steps=12, dynamic=seed % 5 != 0)
    target = "sm_80" if seed % 4 == 3 else "cpu"
    compiled = run(program, target=target, executor=executor_for(target))
    assert_identical(compiled, run(program, target=target, executor="reference"))


@pytest.mark.parametrize("seed", chosen_seeds(range(20)))
def test_a_random_program_matches_it_on_the_simulator(seed):
    target = GPUS[seed % len(GPUS)]
    program = Program(seed, steps=24, dynamic=seed % 2 == 1)
    simulated = run(program, target=target, executor="simulator", fuse="false" if seed % 5 == 4 else "true")
    assert_identical(simulated, run(program, target=target, executor="reference"))
