"""NVIDIA's compiler and headers, from the project's Python environment."""

import importlib.metadata
from pathlib import Path


def installed(package: str, path: str) -> Path:
    return Path(str(importlib.metadata.distribution(package).locate_file(path)))


def nvcc_command() -> list[str]:
    nvcc = installed("nvidia-cuda-nvcc", "nvidia/cu13/bin/nvcc")
    cutlass = installed("nvidia-cutlass", "cutlass_library/source/include")
    # nvcc's tools do not run under a preloaded sanitizer.
    return ["env", "--unset=LD_PRELOAD", str(nvcc), "-std=c++17", "--expt-relaxed-constexpr", f"-I{cutlass}"]
