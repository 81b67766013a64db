"""Calls into the stand-in CUDA driver: the same copy of it that `executor="simulator"` uses."""

import contextlib
import ctypes
import functools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

_ORDINALS = {"sm_80": 0, "sm_89": 1, "sm_90a": 2}


class DriverError(RuntimeError):
    """A call failed. `name` is its `CUresult`, such as "CUDA_ERROR_INVALID_VALUE"."""

    def __init__(self, name: str, message: str) -> None:
        super().__init__(f"{name}: {message}")
        self.name = name


@functools.cache
def library() -> ctypes.CDLL:
    # This file is reached through a link in the build folder, which is why the path is not resolved.
    loaded = ctypes.CDLL(str(Path(__file__).parents[1] / "lib" / "libhalfulp-simulator.so"))
    loaded.halfulpSimulatorGetLastError.restype = ctypes.c_char_p
    return loaded


def call(function: str, *arguments: Any) -> None:
    """Calls a function that returns a `CUresult`. An int serves for any integer, handle or address."""
    # Every such parameter travels in a 64-bit register or stack slot, whatever its own width.
    status = getattr(library(), function)(*(ctypes.c_uint64(a) if isinstance(a, int) else a for a in arguments))
    if status:
        message, name = library().halfulpSimulatorGetLastError().decode(errors="replace"), ctypes.c_char_p()
        library().cuGetErrorName(status, ctypes.byref(name))
        raise DriverError((name.value or b"").decode(), message)


def create(function: str, *arguments: Any) -> int:
    """Calls a function that answers through its first parameter, and gives the answer."""
    answer = ctypes.c_uint64()
    call(function, ctypes.byref(answer), *arguments)
    return answer.value


@functools.cache
def _primary_context(target: str) -> int:
    if target not in _ORDINALS:
        raise ValueError(f"unknown target {target!r}; the known ones are {', '.join(_ORDINALS)}")
    call("cuInit", 0)
    return create("cuDevicePrimaryCtxRetain", _ORDINALS[target])


@contextlib.contextmanager
def current_device(target: str) -> Iterator[None]:
    """Makes the primary context of the simulated GPU for `target` current."""
    call("cuCtxPushCurrent_v2", _primary_context(target))
    try:
        yield
    finally:
        create("cuCtxPopCurrent_v2")


def set_seed(seed: int) -> None:
    """Chooses the order in which later launches run their warps."""
    library().halfulpSimulatorSetSeed(ctypes.c_uint64(seed))


@contextlib.contextmanager
def making_up_times(milliseconds: Mapping[str, float]) -> Iterator[None]:
    """Has events say that launches take these times, by the longest start of their kernels' names."""
    for start, time in milliseconds.items():
        library().halfulpSimulatorSetDuration(start.encode(), ctypes.c_float(time))
    try:
        yield
    finally:
        library().halfulpSimulatorSetDuration(None, ctypes.c_float())
