"""A tensor map, as an argument of `Module.launch`."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .driver import call
from .module import Locate

_BYTES, _ALIGNMENT = 128, 64
# The unsigned `CUtensorMapDataType` of each size, and each span's `CUtensorMapSwizzle`.
_TYPES, _SWIZZLES = {1: 0, 2: 1, 4: 2, 8: 4}, {None: 0, 32: 1, 64: 2, 128: 3}


@dataclass(frozen=True)
class TensorMap:
    """Dimensions are in NumPy's order, and strides count elements. `swizzle` is a span in bytes."""

    array: Any
    sizes: Sequence[int]
    strides: Sequence[int]
    box: Sequence[int]
    swizzle: int | None = None

    def __call__(self, locate: Locate) -> bytes:
        rank, element = len(self.sizes), self.array.itemsize
        wide, narrow = ctypes.c_uint64 * rank, ctypes.c_uint32 * rank
        strides = [stride * element for stride in self.strides[-2::-1]]
        layout = wide(*self.sizes[::-1]), wide(*strides), narrow(*self.box[::-1]), narrow(*[1] * rank)
        memory = ctypes.create_string_buffer(_BYTES + _ALIGNMENT)
        start = ctypes.addressof(memory) + -ctypes.addressof(memory) % _ALIGNMENT
        tensor = _TYPES[element], rank, locate(self.array)
        call("cuTensorMapEncodeTiled", start, *tensor, *layout, 0, _SWIZZLES[self.swizzle], 0, 0)
        return ctypes.string_at(start, _BYTES)
