"""A captured graph as plain data: what capture gives and the importer takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import torch

# Comparing a symbolic size, or converting it to an int, makes Dynamo guard on the answer.
Size: TypeAlias = int | torch.SymInt
Symbolic: TypeAlias = torch.SymInt | torch.SymFloat | torch.SymBool
Number: TypeAlias = bool | int | float | torch.SymInt | torch.SymFloat
# Computes something from the inputs of one call of the graph.
FromInputs: TypeAlias = Callable[[Sequence[Any]], Any]


@dataclass(frozen=True)
class Location:
    file: str
    line: int
    # What run-time errors add, where the train op's name is not the one that the user wrote.
    op: str | None = None
    # These two are for the precision report: the module's path, and for a cast its reason and the op that it serves.
    module: str = field(default="", compare=False)
    origin: tuple[str, str] | None = field(default=None, compare=False)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class UnsupportedError(Exception):
    """Something that Halfulp cannot compile. Whoever knows the op and its line fills them in."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.subject = "this graph"
        self.location: Location | None = None

    def at(self, subject: str, location: Location) -> "UnsupportedError":
        if self.location is None:
            self.subject, self.location = subject, location
        return self

    def __str__(self) -> str:
        where = f"{self.location}: " if self.location else ""
        return f"{where}Halfulp cannot compile {self.subject}: {self.args[0]}"


@dataclass(frozen=True, eq=False)
class Tensor:
    """One of the program's tensor objects, as PyTorch traced it."""

    dtype: torch.dtype
    shape: tuple[Size, ...]
    memory_order: tuple[int, ...]  # Its dimensions, from the longest stride to the shortest.
    device: torch.device

    @property
    def is_permuted(self) -> bool:
        return list(self.memory_order) != sorted(self.memory_order)

    @property
    def logical_order(self) -> list[int]:
        """The permutation that undoes `memory_order`."""
        return sorted(range(len(self.shape)), key=self.memory_order.__getitem__)


@dataclass(frozen=True, eq=False)
class Call:
    """One call of an ATen op, before autocast, autograd and any decomposition."""

    op: Callable[..., Any]
    name: str  # "aten.add_"
    overload: str  # "Tensor"
    # Every argument of the schema, defaults included.
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    results: tuple[Tensor, ...]
    writes_operand: bool  # It changes its first argument in place.
    updates: tuple[Tensor, ...]  # The arguments that it changes on the side, outside autograd.
    is_view: bool  # Its results share its first argument's memory.
    autocast: torch.dtype | None  # That of its results' device.
    grad_enabled: bool
    location: Location
    is_in_backward: bool = False  # It is part of a custom autograd.Function's backward.

    @property
    def written(self) -> tuple[Tensor, ...]:
        return (self.args[0],) if self.writes_operand else self.updates


@dataclass(frozen=True)
class ReadNumber:
    """An output that is a Python float, which a tensor of rank 0 holds."""

    tensor: Tensor


@dataclass(frozen=True)
class Input:
    position: int
    name: str
    requires_grad: bool
    is_parameter: bool
    # These two are for a value that crosses a cut in the user's graph. It is then no weight, and the user's policy
    # may have given it another type than PyTorch traced.
    is_computed: bool = False
    true_dtype: torch.dtype | None = None


@dataclass(frozen=True)
class Trace:
    # The GPU that any of its tensors is on, else the CPU. All is computed there.
    device: torch.device
    inputs: dict[Tensor, Input]
    # Where each symbol's value is found, by the symbol's name.
    symbols: dict[str, FromInputs]
    calls: list[Call]
    outputs: list[Tensor | ReadNumber | Number | Symbolic | None]
    # Each `x.data = y` and `x.detach_()` on an input, with the call whose result x is from then on.
    rebound: list[tuple[Tensor, Call]]
    # The grad mode that the graph leaves behind, if it changes it.
    final_grad_mode: bool | None
    location: Location
    # If it is cut from the user's graph, the rest counts on eager's strides, and may write to these inputs and outputs.
    is_continued: bool = False
    overwritten: frozenset[Tensor] = frozenset()


@dataclass(frozen=True)
class Body:
    """The calls that a function of tensors makes."""

    arguments: list[Tensor]
    calls: list[Call]
    results: list[Tensor]
