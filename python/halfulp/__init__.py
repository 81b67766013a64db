"""Halfulp for PyTorch: `torch.compile(model, backend="halfulp")`."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._explain import Report, explain
    from ._grouped_linear import grouped_linear
    from ._recipes.recipe import Quantizer, Recipe
    from ._recipes.weights import name_weights

__all__ = [
    "Quantizer",
    "Recipe",
    "Report",
    "explain",
    "grouped_linear",
    "name_weights",
    "raise_failed_check",
    "release_memory",
]

# These need PyTorch, and the package's simulator and bindings do not, so each is imported when it is first asked for.
_HOMES = {
    "Quantizer": "._recipes.recipe",
    "Recipe": "._recipes.recipe",
    "Report": "._explain",
    "explain": "._explain",
    "grouped_linear": "._grouped_linear",
    "name_weights": "._recipes.weights",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return globals().setdefault(name, getattr(importlib.import_module(_HOMES[name], __name__), name))


def __dir__() -> list[str]:
    """Without what this file imports for itself."""
    return sorted({*__all__, *(name for name in globals() if name.startswith("_"))})


def raise_failed_check() -> None:
    """Raises the error of a check that has failed on a GPU, such as an index out of range, as the next call would.

    It does not wait for the GPU. To learn about the latest call or replay, use `torch.cuda.synchronize()` first.
    """
    # Only now, so that importing the package loads no OpenMP library ahead of PyTorch's own.
    from . import _native

    _native.take_failed_check()


def release_memory() -> None:
    """Gives the memory of former results on the CPU back to the system. Halfulp keeps it to spare the next step."""
    from . import _native

    _native.empty_pool()
