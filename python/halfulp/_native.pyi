"""Bindings over the C API."""

from typing import Any

class CompileError(RuntimeError):
    """The compiler refused the program."""

class Function:
    @property
    def saved_arguments(self) -> list[tuple[bool, int, bool]]:
        """A backward function's first arguments, as (is a forward result, position there, is a scalar)."""

    def __call__(self, arguments: list[Any], threads: int, /) -> list[Any]:
        """Runs without the GIL, on tensors, ints and floats. Every result is a new tensor."""

def compile(source: str, name: str, options: dict[str, str], tensor_type: type, /) -> dict[str, Function]:
    """Compiles MLIR text. The functions take and give `tensor_type`, through DLPack's C exchange API."""
