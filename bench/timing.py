"""Times things in turns, so that a drift of the machine's speed falls on all alike."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

# Without bf16 instructions PyTorch's own autocast can take minutes a step; so slow a peer sits out further rounds.
PATIENCE_SECONDS = 30


def seconds_of(run: Callable[[], Any]) -> float:
    """Freeing the result is not timed."""
    start = time.perf_counter()
    _ = run()
    return time.perf_counter() - start


def in_turns(runs: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, list[float]]:
    """Each of `runs` gives the seconds that it took."""
    seconds: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(rounds):
        for name, run in runs.items():
            if sum(seconds[name]) < PATIENCE_SECONDS:
                seconds[name].append(run())
    return seconds


def ratio(own: Sequence[float], *peers: Sequence[float]) -> float:
    """The median over the rounds of the fastest peer's time over one's own."""
    return float(statistics.median(min(others) / first for first, *others in zip(own, *peers, strict=False)))
