"""Tells the user what runs eagerly."""

import warnings

from .._options import Options
from .._trace import Location, UnsupportedError

# Python's own record of warnings is lost whenever a filter changes, as one does in each compilation.
_given: set[tuple[str, str, int, bool]] = set()


def forget_warnings() -> None:
    _given.clear()


def refuse_if_strict(error: UnsupportedError, options: Options) -> None:
    if options.strict:
        advice = "Keep it out of the graph with torch.compiler.disable, or set strict=False to run it eagerly"
        raise NotImplementedError(f"{error}. {advice}.") from error.__cause__


def announce(error: UnsupportedError, options: Options, is_consequence: bool = False, extent: str = "It") -> None:
    """Warns once for each op and line, but not of what only follows from another op's running eagerly."""
    where = error.location or Location(__file__, 0)
    key = error.subject, where.file, where.line, bool(options.recipes)
    if options.observer:
        options.observer.fell_back(error)
    elif not is_consequence and key not in _given:
        message = f"{error}. {extent} runs eagerly, with PyTorch's own numerics."
        message += " The recipe is not applied there." * bool(options.recipes)
        warnings.warn_explicit(message, UserWarning, where.file, where.line)
        _given.add(key)
