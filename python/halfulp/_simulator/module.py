"""Runs the kernels of a PTX text on arrays of the host."""

import contextlib
import ctypes
import struct
from collections.abc import Callable, Sequence
from typing import Any

from .driver import DriverError, call, create, current_device

_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8

Extent = int | Sequence[int]
# Gives an array's address on the device.
Locate = Callable[[Any], int]


def _host_memory(array: Any) -> tuple[int, int]:
    """The address and size of a NumPy array or a CPU tensor."""
    is_tensor = hasattr(array, "data_ptr")
    if not (array.is_cpu and array.is_contiguous() if is_tensor else array.flags.c_contiguous):
        raise ValueError("an array must be contiguous and on the CPU")
    return array.data_ptr() if is_tensor else array.ctypes.data, array.nbytes


def _parameter_sizes(function: int) -> list[int]:
    sizes: list[int] = []
    offset, size = ctypes.c_size_t(), ctypes.c_size_t()
    # The driver tells how many there are only by refusing the next.
    with contextlib.suppress(DriverError):
        while True:
            call("cuFuncGetParamInfo", function, len(sizes), ctypes.byref(offset), ctypes.byref(size))
            sizes.append(size.value)
    return sizes


def _pack(value: Any, size: int, locate: Locate) -> bytes:
    if callable(value):
        return bytes(value(locate)).ljust(size, b"\0")
    if isinstance(value, float):
        return struct.pack({4: "<f", 8: "<d"}[size], value)
    number = value if isinstance(value, int) else locate(value)
    return number.to_bytes(size, "little", signed=number < 0)


def _three(extent: Extent) -> list[int]:
    sizes = [extent] if isinstance(extent, int) else list(extent)
    return sizes + [1] * (3 - len(sizes))


class Module:
    """PTX, loaded for good on the simulated GPU for `target`."""

    def __init__(self, ptx: str, target: str = "sm_80") -> None:
        self.target = target
        with current_device(target):
            self._handle = create("cuModuleLoadData", ptx.encode())

    def launch(self, kernel: str, grid: Extent, block: Extent, *arguments: Any, shared: int = 0) -> None:
        """Runs a kernel, with `shared` bytes of dynamic shared memory, and waits for it.

        An argument is an int, a float, an array, or a function that makes a parameter's bytes with a `Locate`. An array
        is copied to a buffer of exactly its size, and back afterwards. A kernel's fault raises a `DriverError`,
        and leaves the GPU fit for the next launch.
        """
        with current_device(self.target), contextlib.ExitStack() as cleanup:
            function = create("cuModuleGetFunction", self._handle, kernel.encode())
            sizes = _parameter_sizes(function)
            if len(arguments) != len(sizes):
                raise TypeError(f"{kernel} takes {len(sizes)} arguments, not {len(arguments)}")
            buffers: dict[tuple[int, int], int] = {}

            def locate(array: Any) -> int:
                host, length = memory = _host_memory(array)
                if length and memory not in buffers:
                    buffers[memory] = create("cuMemAlloc_v2", length)
                    cleanup.callback(call, "cuMemFree_v2", buffers[memory])
                    # After an error, no work may be left that needs the buffer.
                    cleanup.callback(call, "cuCtxSynchronize")
                    call("cuMemcpyHtoD_v2", buffers[memory], host, length)
                return buffers.get(memory, 0)

            parameters = [_pack(argument, size, locate) for argument, size in zip(arguments, sizes, strict=True)]
            call("cuFuncSetAttribute", function, _MAX_DYNAMIC_SHARED_SIZE_BYTES, shared)
            cleanup.callback(call, "halfulpSimulatorRecover")
            pointers = (ctypes.c_char_p * len(parameters))(*parameters)
            call("cuLaunchKernel", function, *_three(grid), *_three(block), shared, 0, pointers, 0)
            for (host, length), device in buffers.items():
                call("cuMemcpyDtoH_v2", host, device, length)
            call("cuCtxSynchronize")
