"""Bindings over the C API."""

from collections.abc import Callable
from typing import Any

class CompileError(RuntimeError):
    """The compiler refused the program."""

class Function:
    @property
    def argument_names(self) -> list[str]: ...
    @property
    def result_names(self) -> list[str]: ...
    @property
    def saved_arguments(self) -> list[tuple[bool, int, bool]]:
        """A backward function's first arguments, as (is a forward result, position there, is a scalar)."""

    def __call__(self, arguments: list[Any], threads: int, /) -> list[Any]:
        """Runs without the GIL, on tensors, ints and floats. Every result is a new tensor."""

    def enqueue(
        self,
        arguments: list[Any],
        device: tuple[int, int],
        stream: int,
        empty: Callable[[list[int], str, bool], Any],
        /,
    ) -> list[Any]:
        """Enqueues the kernels on a CUDA stream. `device` is where the tensors are, as DLPack numbers it.

        Results and working memory come from `empty(shape, the dtype's name, whether on the host)`.
        """

def compile(source: str, name: str, options: dict[str, str], tensor_type: type, /) -> dict[str, Function]:
    """Compiles MLIR text. The functions take and give `tensor_type`, through DLPack's C exchange API."""

def report(source: str, name: str, options: dict[str, str], /) -> str:
    """The precision report of MLIR text, as JSON."""

def gpu_target(major: int, minor: int, /) -> str | None:
    """The best target for a compute capability, unless it is too old."""

def take_failed_check() -> None:
    """Raises the error of a check that has failed in an enqueued kernel. It does not wait."""

def empty_pool() -> None:
    """Frees the memory of former results, which is kept for later calls."""

def release_cached_memory() -> None:
    """Frees working memory, and unloads the GPU kernels of programs that are gone. No CUDA graph may hold those."""
