"""Where a graph's tensors are, and how compiled code is called there. Every use of `torch.cuda` is in this file."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.utils.dlpack import DLDeviceType

from . import _native
from ._options import Options
from ._trace import UnsupportedError


class Host:
    """CPU tensors. A GPU's code runs on them too, since the runtime copies them there and back."""

    device = torch.device("cpu")

    def settings(self, options: Options) -> dict[str, str]:
        """The options for the compiler."""
        return options.for_compiler()

    def empty(self, shape: Sequence[int], dtype: torch.dtype) -> torch.Tensor:
        return torch.empty(shape, dtype=dtype, device="cpu")

    def run(self, function: _native.Function, arguments: list[Any]) -> list[Any]:
        return function(arguments, torch.get_num_threads())


class Gpu:
    """CUDA tensors. Kernels go to PyTorch's current stream, and all memory comes from its caching allocator."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.dlpack_device: tuple[int, int] = (DLDeviceType.kDLCUDA, device.index)

    def settings(self, options: Options) -> dict[str, str]:
        if options.executor != "native" or options.target == "cpu":
            choice = f"executor {options.executor!r}" if options.executor != "native" else "target 'cpu'"
            raise ValueError(f"the {choice} takes CPU tensors, but this graph's are on {self.device}")
        if torch.version.hip:
            raise UnsupportedError("only NVIDIA's GPUs are supported")
        major, minor = torch.cuda.get_device_capability(self.device)
        target = _native.gpu_target(major, minor)
        if target is None:
            raise UnsupportedError(f"{self.device} has compute capability {major}.{minor}, and 8.0 is the least")
        return {"target": target} | options.for_compiler()

    def empty(self, shape: Sequence[int], dtype: torch.dtype) -> torch.Tensor:
        return torch.empty(shape, dtype=dtype, device=self.device)

    def run(self, function: _native.Function, arguments: list[Any]) -> list[Any]:
        # Without the guard, the allocator would switch devices, and so contexts, in the middle of the call.
        with torch.cuda.device(self.device):
            stream = torch.cuda.current_stream(self.device).cuda_stream
            return function.enqueue(arguments, self.dlpack_device, stream, self._allocate)

    def _allocate(self, shape: list[int], dtype: str, on_host: bool) -> torch.Tensor:
        return (Host() if on_host else self).empty(shape, getattr(torch, dtype))


def device_for(device: torch.device) -> Host | Gpu:
    return Gpu(device) if device.type == "cuda" else Host()


def gpus_in_use() -> range:
    """All of them once PyTorch has started CUDA, and none before. Asking does not start it."""
    return range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)  # type: ignore[no-untyped-call]
