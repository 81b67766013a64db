"""Runs the GEMMs of `hopper.cu`. Their host code makes its tensor maps with the simulator's driver."""

import ctypes
import functools
import hashlib
import shutil
import subprocess
import tempfile
from pathlib import Path

import torch
from halfulp import _simulator
from halfulp._simulator import driver

from .packages import installed, nvcc_command

SOURCE = Path(__file__).with_name("hopper.cu")
THREADS = 384


class _Problem(ctypes.Structure):
    _fields_ = (("pointers", ctypes.c_uint64 * 3), ("sizes", ctypes.c_int * 4))


class _Launch(ctypes.Structure):
    _fields_ = (
        ("grid", ctypes.c_uint * 3),
        ("shared_bytes", ctypes.c_uint),
        ("parameter_bytes", ctypes.c_uint),
        ("parameter", ctypes.c_ubyte * 4096),
    )


def _build() -> Path:
    """It takes minutes, so the folder stays beside the simulator until the source or the packages change."""
    simulator = Path(driver.library()._name).resolve()
    command = [*nvcc_command(), "-DNDEBUG", "-DCUTLASS_ENABLE_DIRECT_CUDA_DRIVER_CALL=1", "-shared", "-Xcompiler=-fPIC"]
    command += ["-gencode=arch=compute_90a,code=compute_90a", f"-L{installed('nvidia-cuda-nvcc', 'nvidia/cu13/lib')}"]
    command += [f"-L{simulator.parent}", "-lhalfulp-simulator", "--keep", str(SOURCE), "-o", "host.so"]
    pins = [Path(__file__).parents[2] / name for name in ("requirements.txt", "requirements-headers.txt")]
    key = hashlib.sha256(b"".join(path.read_bytes() for path in (SOURCE, *pins))).hexdigest()[:16]
    folder = simulator.parent.parent / "cutlass-peers" / key
    if not (folder / "hopper.ptx").exists():
        with tempfile.TemporaryDirectory() as work:
            subprocess.run(command, cwd=work, check=True)
            folder.mkdir(parents=True, exist_ok=True)
            for name in ("host.so", "hopper.ptx"):
                shutil.copy(Path(work, name), folder)
    return folder


@functools.cache
def _load() -> tuple[_simulator.Module, ctypes.CDLL]:
    folder = _build()
    return _simulator.Module((folder / "hopper.ptx").read_text(), "sm_90a"), ctypes.CDLL(str(folder / "host.so"))


def linear(a: torch.Tensor, b: torch.Tensor, multiprocessors: int = 132) -> torch.Tensor:
    """`a @ b.T`: of bf16 in bf16, on tiles of 128 x 256; or of E4M3 in f32, on 128 x 128. Pairs of blocks share `b`."""
    module, host = _load()
    is_fp8 = a.dtype == torch.float8_e4m3fn
    d = torch.full((len(a), len(b)), torch.nan, dtype=torch.float32 if is_fp8 else torch.bfloat16)

    def prepare(locate: _simulator.Locate) -> _Launch:
        problem, launch = _Problem(tuple(map(locate, (a, b, d))), (*d.shape, a.shape[1], multiprocessors)), _Launch()
        host.prepare(is_fp8, ctypes.byref(problem), ctypes.byref(launch))
        return launch

    # The grid does not depend on the addresses.
    with _simulator.current_device("sm_90a"):
        plan = prepare(lambda _: 256)
    parameter = lambda locate: bytes(prepare(locate).parameter)[: plan.parameter_bytes]  # noqa: E731
    module.launch("e4m3" if is_fp8 else "bf16", list(plan.grid), THREADS, parameter, shared=plan.shared_bytes)
    return d
