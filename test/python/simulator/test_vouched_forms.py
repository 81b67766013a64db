"""A kernel may rely on a subtle instruction only once outside PTX has vouched for the simulator's reading of it."""

import subprocess
from pathlib import Path

import pytest
from vouched_forms import VOUCHED, subtle_forms

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize(
    ("source", "target", "least"),
    [
        ("examples/transformer.mlir", "sm_80", 10),
        ("test/Codegen/NVVM/quantize.mlir", "sm_89", 5),
        ("test/Codegen/NVVM/quantized-contract.mlir", "sm_89", 5),
    ],
)
def test_kernels_use_only_forms_that_are_vouched_for(source, target, least):
    command = ["halfulp-compile", ROOT / source, f"--target={target}", "--emit=ptx", "-o", "-"]
    used = subtle_forms(subprocess.check_output(command, text=True))
    assert len(used) >= least and used - set().union(*VOUCHED.values()) == set()
