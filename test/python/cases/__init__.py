"""A use of every op that the importer knows, by family. A parameter's name says what it is given (see `operand`)."""

import importlib
import pkgutil

from .operands import operand

__all__ = ["FAMILIES", "operand"]

FAMILIES = {
    name: cases
    for module in pkgutil.iter_modules(__path__)
    for name, cases in getattr(importlib.import_module(f"{__name__}.{module.name}"), "FAMILIES", {}).items()
}
