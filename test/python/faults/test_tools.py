"""The tools under signals, failing disks, and each other."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from stalls import Stall

STEP = Path(__file__).parents[2] / "Stored/Inputs/step-1.mlir"
LOSS = "2.5268023"


def start(*command, **environment):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, env=os.environ | {key: str(value) for key, value in environment.items()}, **pipes)


def finish(process):
    output, errors = process.communicate(timeout=300)
    return process.returncode, output, errors


def interrupt(number, folder, *flags):
    """Signals a compilation whose temporary files go to `folder`."""
    stall = Stall(folder / "dump")
    process = start("halfulp-compile", STEP, f"--dump-dir={stall.folder}", *flags, TMPDIR=folder)
    stall.await_start()
    process.send_signal(number)
    return finish(process)


@pytest.fixture(scope="module")
def failing_disk(tmp_path_factory):
    """A value for LD_PRELOAD. The sanitizers' runtime may be there, and has to stay first."""
    library = tmp_path_factory.mktemp("disk") / "disk.so"
    subprocess.run(["clang", "-shared", "-fPIC", Path(__file__).with_name("FailingDisk.c"), "-o", library], check=True)
    return f"{os.environ.get('LD_PRELOAD', '')} {library}"


def test_a_crash_leaves_a_reproducer_whose_command_runs(tmp_path):
    folder = tmp_path / "it's $(a) `folder`"
    folder.mkdir()
    status, _, errors = interrupt(signal.SIGABRT, folder, "--target=sm_80", "--fuse=false", "--emit=linalg")
    (command,) = re.findall("^internal compiler error; to repeat it, run: (.*)\n$", errors)
    (reproducer,) = folder.glob("*.mlir")
    assert status == -signal.SIGABRT and command.endswith("--target=sm_80 --fuse=false --emit=linalg -o /dev/null")
    assert reproducer.read_text() == STEP.read_text() and reproducer.stat().st_mode & 0o77 == 0
    assert finish(start("sh", "-c", command)) == (0, "", "")


def test_ctrl_c_while_compiling_is_no_crash_and_keeps_the_old_output(tmp_path, ctrl_c):
    (output := tmp_path / "step.so").write_text("old")
    assert interrupt(signal.SIGINT, tmp_path, "-o", output) == (-signal.SIGINT, "", "")
    assert output.read_text() == "old" and sorted(os.listdir(tmp_path)) == ["dump", "step.so"]


@pytest.mark.parametrize("disk", ["full", "read-only"])
def test_a_failing_cache_costs_only_time(disk, failing_disk, tmp_path):
    cache = tmp_path / disk
    status, output, errors = finish(start("halfulp-run", STEP, HALFULP_CACHE_DIR=cache, LD_PRELOAD=failing_disk))
    assert (status, errors) == (0, "") and LOSS in output
    assert not os.listdir(cache)


@pytest.mark.parametrize("tool", ["halfulp-compile", "halfulp-opt"])
def test_a_full_disk_keeps_the_old_output(tool, failing_disk, tmp_path):
    (folder := tmp_path / "full").mkdir()
    (output := folder / "output").write_text("old")
    status, _, errors = finish(start(tool, STEP, "-o", output, LD_PRELOAD=failing_disk))
    assert status == 1 and f"cannot write '{output}': No space left on device" in errors
    assert output.read_text() == "old" and os.listdir(folder) == ["output"]


def test_a_temporary_folder_that_fills_up_is_no_fault_of_the_compiler(tmp_path):
    """The objects are smaller than this limit, and the library larger."""
    (source := tmp_path / "empty.mlir").write_text("func.func @main() { return }")
    command = f"trap '' XFSZ; ulimit -f 2; halfulp-compile {source} -o /dev/null"
    status, _, errors = finish(start("bash", "-c", command, TMPDIR=tmp_path))
    assert status == 1 and "set TMPDIR" in errors and os.listdir(tmp_path) == ["empty.mlir"]


def test_processes_share_a_cache(tmp_path):
    processes = [start("halfulp-run", STEP, HALFULP_CACHE_DIR=tmp_path / "new") for _ in range(6)]
    outcomes = {finish(process) for process in processes}
    (entry,) = (tmp_path / "new").glob("llvmcache-*")
    file = entry.stat().st_ino
    assert outcomes == {finish(start("halfulp-run", STEP, HALFULP_CACHE_DIR=tmp_path / "new"))}
    assert LOSS in outcomes.pop()[1] and entry.stat().st_ino == file
    assert not list((tmp_path / "new").glob(".*"))
