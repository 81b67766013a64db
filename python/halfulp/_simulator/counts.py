"""Reads the simulator's counters."""

import contextlib
import ctypes
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from .driver import library

_SECTOR_BYTES = 32


class _Count(ctypes.Structure):
    _fields_ = (
        ("ptx", ctypes.c_void_p),
        ("kernel", ctypes.c_char_p),
        ("line", ctypes.c_uint32),
        ("counter", ctypes.c_char_p),
        ("value", ctypes.c_uint64),
    )


_Visitor = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.POINTER(_Count))


@dataclass
class KernelCounts:
    """The sums over one kernel's launches. `lines` is by line of `ptx`, counted from 1."""

    name: str
    ptx: str = field(repr=False)
    total: Counter[str] = field(default_factory=Counter)
    lines: defaultdict[int, Counter[str]] = field(default_factory=lambda: defaultdict(Counter), repr=False)


@dataclass
class Counts:
    """`total` sums the kernels' counters, and has the driver's own too."""

    total: Counter[str] = field(default_factory=Counter)
    kernels: list[KernelCounts] = field(default_factory=list)


def _read_into(counts: Counts) -> None:
    kernels: dict[tuple[int, bytes], KernelCounts] = {}

    def visit(_: int, pointer: Any) -> None:
        count = pointer.contents
        counter = count.counter.decode()
        counts.total[counter] += count.value
        if count.kernel is None:
            return
        key = count.ptx, count.kernel
        if key not in kernels:
            kernels[key] = KernelCounts(count.kernel.decode(), ctypes.string_at(count.ptx).decode(errors="replace"))
        kernels[key].total[counter] += count.value
        if count.line:
            kernels[key].lines[count.line][counter] += count.value

    library().halfulpSimulatorVisitCounts(_Visitor(visit), None)
    counts.kernels += kernels.values()


@contextlib.contextmanager
def counting(skips_wgmma: bool = False) -> Iterator[Counts]:
    """Gives counts that are filled in on leaving, with all that the process ran meanwhile. These do not nest.

    With `skips_wgmma` the counts are the same and come sooner, but results are wrong.
    """
    counts = Counts()
    library().halfulpSimulatorResetCounts()
    library().halfulpSimulatorSkipGroupProducts(skips_wgmma)
    try:
        yield counts
    finally:
        library().halfulpSimulatorSkipGroupProducts(False)
    _read_into(counts)


def global_bytes(counters: Counter[str]) -> int:
    """What threads asked to read and write."""
    return counters["global_bytes_read"] + counters["global_bytes_written"]


def sector_bytes(counters: Counter[str]) -> int:
    """The same in the whole sectors that each instruction touched."""
    return _SECTOR_BYTES * (counters["global_sectors_read"] + counters["global_sectors_written"])
