"""DDP, FSDP2 and delayed scaling on two gloo processes. The cases are in the files that `ranks.py` names."""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

SECONDS = 900


def test_every_case_passes_on_two_ranks(tmp_path):
    """One test, so that the pair starts once, however many workers pytest has."""
    command = [sys.executable, Path(__file__).with_name("ranks.py"), tmp_path]
    paths = os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        process_group=0,
        env=os.environ | {"PYTHONPATH": paths},
    ) as pair:
        try:
            output, _ = pair.communicate(timeout=SECONDS)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(pair.pid, signal.SIGKILL)
    assert pair.returncode == 0, output
    assert output.count("passed every case") == 2, output
