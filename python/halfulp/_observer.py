"""How one call of `halfulp.explain` hears what the backend does for it."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import torch

from ._trace import UnsupportedError


class Listener(Protocol):
    def __call__(self, function: str, arguments: Sequence[Any], measurements: torch.Tensor) -> None:
        """One module's "forward" or "backward" has run on these arguments, and measured this."""


class Observer(Protocol):
    def compiled(self, source: str, settings: Mapping[str, str]) -> Listener:
        """This text has been compiled with these options of the C API. The result hears of each call."""

    def fell_back(self, error: UnsupportedError) -> None:
        """What `error` names runs eagerly."""
