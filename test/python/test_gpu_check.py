"""The bundle of `./dev gpu-check`, away from the project and the compiler."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from gpu_check.build import build
from gpu_check.bundle import Bundle
from gpu_check.cases import CASES
from gpu_check.checker import Checker
from gpu_check.library import Runtime
from gpu_check.main import _run_each
from gpu_check.timing import check_agreement, make_peer

NAMES = ["linear-ragged", "misaligned", "embedding"]
QUANTIZED = ["fp8-product", "delayed", "grouped"]


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpu-check")
    build(folder / "built", Path(shutil.which("halfulp-compile")).parent.parent / "lib", NAMES + QUANTIZED, ["sm_89"])
    return Bundle((folder / "built").rename(folder / "moved here"))


def test_it_runs_alone_and_finds_one_wrong_bit(bundle):
    for library in bundle.folder.rglob("*.so"):
        assert not re.search("LLVM|MLIR|not found", subprocess.check_output(["ldd", library], text=True))
    expected = bundle.read_bits("misaligned", "sm_89")
    expected[1][5] ^= 1
    bundle.write_bits("misaligned", "sm_89", expected)

    command = [sys.executable, "-I", bundle.folder, "--target=sm_89", *NAMES]
    sanitizers = {name: os.environ[name] for name in ("LD_PRELOAD", "ASAN_OPTIONS") if name in os.environ}
    done = subprocess.run(
        command, env={"CUDA_VISIBLE_DEVICES": ""} | sanitizers, cwd=os.sep, capture_output=True, text=True
    )
    assert done.returncode == 1, done.stderr
    _, right, wrong, _, _, refused, count = done.stdout.splitlines()
    assert right.endswith("have the reference's bits")
    assert "FAILED: tensor 1 differs in 1 of 6720 elements; element 5 is" in wrong
    assert refused.endswith("the fault is reported")
    assert count == "3 passed, 1 failed"


def test_it_stops_once_a_crash_has_ended_the_context(monkeypatch, capsys):
    def crashed(*_):
        raise torch.AcceleratorError("an illegal memory access")

    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.cuda, "synchronize", crashed)
    with pytest.raises(SystemExit, match="name the other cases"):
        _run_each("title", crashed, NAMES)
    assert capsys.readouterr().out.count("FAILED: an illegal memory access") == 1


def make_checker(bundle):
    return Checker(bundle, Runtime(bundle.folder), torch.device("cpu"), "sm_89")


@pytest.mark.parametrize("name", ["linear-ragged", *QUANTIZED])
def test_the_peer_does_the_same_work(bundle, name):
    case, step = CASES[name], make_checker(bundle).load(name, "compared")
    ours, theirs = step(), make_peer(case, step)()
    *others, last = ours[: len(theirs)]
    check_agreement([*others, last], theirs, case.max_distance)
    with pytest.raises(RuntimeError, match=f"tensor {len(others)} is at a relative distance"):
        check_agreement([*others, last * 1.2], theirs, case.max_distance)


def test_only_ada_is_held_to_the_bits_of_its_fp8_unit(bundle):
    checker = make_checker(bundle)
    assert checker.compare("delayed").endswith("have the reference's bits")
    assert checker.refuse("grouped") == "the fault is reported"
    (expected,) = bundle.read_bits("fp8-product", "sm_89")
    expected[5] ^= 1
    bundle.write_bits("fp8-product", "sm_89", [expected])
    with pytest.raises(RuntimeError, match="differs in 1 of"):
        checker.compare("fp8-product")

    checker.is_newer = True
    assert checker.compare("fp8-product").startswith("within 0.5%")
    bundle.write_bits("fp8-product", "sm_89", [expected + 2])
    with pytest.raises(RuntimeError, match="relative distance"):
        checker.compare("fp8-product")
