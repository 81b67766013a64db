"""The PTX simulator, for Halfulp's own tests and benchmarks. It is no part of the public API."""

from .counts import Counts, KernelCounts, counting, global_bytes, sector_bytes
from .driver import DriverError, call, create, current_device, making_up_times, set_seed
from .module import Locate, Module
from .tensor_map import TensorMap

__all__ = [
    "Counts",
    "DriverError",
    "KernelCounts",
    "Locate",
    "Module",
    "TensorMap",
    "call",
    "counting",
    "create",
    "current_device",
    "global_bytes",
    "making_up_times",
    "sector_bytes",
    "set_seed",
]
