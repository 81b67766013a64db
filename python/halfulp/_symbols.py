"""Sizes and numbers that Dynamo has made symbolic."""

import math

import sympy
import torch
from torch.utils._sympy.printers import PythonPrinter

from ._trace import FromInputs, Number, Size, Symbolic, UnsupportedError


def expression(number: Number | Symbolic) -> sympy.Expr:
    """The formula of a number, with the symbols that guards have fixed replaced by their values."""
    return number.node.expr if isinstance(number, Symbolic) else sympy.sympify(number)


def evaluator(formula: sympy.Expr, kind: type, symbols: dict[str, FromInputs]) -> FromInputs:
    """Computes a formula as Python would, the way Dynamo's guards do."""
    names = [symbol.name for symbol in formula.free_symbols]
    if missing := [name for name in names if name not in symbols]:
        raise UnsupportedError(f"the number {missing[0]} depends on a tensor's values")
    compute = eval(f"lambda {', '.join(names)}: {PythonPrinter().doprint(formula)}", {"math": math, "torch": torch})
    sources = [symbols[name] for name in names]
    return lambda inputs: kind(compute(*(source(inputs) for source in sources)))


def example_size(size: Size) -> int | None:
    """The size in the call that is being compiled, without a guard."""
    return size if isinstance(size, int) else size.node.hint
