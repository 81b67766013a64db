"""One thing to check. It runs forward, and backward to all its floating inputs, unless it is given as IR."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from .inputs import Input

Peer = Literal["cuBLAS", "cuBLAS in bf16", "cuDNN", "PyTorch's attention", "torch._scaled_mm", "Inductor"]


@dataclass(frozen=True)
class Case:
    # What the peer runs, and what Halfulp compiles unless there is `traced` or `text`.
    function: Callable[..., Any]
    # Compared with the reference interpreter's bits, so small enough for it and for the simulator.
    compared: Sequence[Input]
    timed: Sequence[Input] = ()
    peer: Peer = "Inductor"
    dynamic: bool = False
    # Whether the inputs are given misaligned and strided, in turn.
    scattered: bool = False
    traced: Callable[..., Any] | None = None
    # Gives the IR of a function `forward` for these inputs.
    text: Callable[..., str] | None = None
    recipe: str | None = None
    # Whether sm_89 and sm_90a multiply it on their matrix units for FP8.
    has_fp8_factors: bool = False
    # Whether it is compiled with `tune`. On sm_90a each candidate is then compared.
    tunes: bool = False
    # The least share of the peer's speed that sm_90a's code is meant to have.
    aim: float | None = None
    # From the peer's results. The default is for two 16-bit steps that round at different places. It shows that both
    # do the same work, and no more.
    max_distance: float = 0.05
