"""Compiles the CUDA sources in this folder."""

import functools
import subprocess
import tempfile
from pathlib import Path

from cutlass_peers.packages import nvcc_command


@functools.cache
def compile_cuda(name):
    """The PTX for sm_80."""
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(__file__).with_name(name), Path(folder, "kernels.ptx")
        subprocess.run([*nvcc_command(), "-arch=compute_80", "-ptx", source, "-o", output], check=True)
        return output.read_text()
