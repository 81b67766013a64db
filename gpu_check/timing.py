"""Times a step beside its peer on a GPU. Each runs as a CUDA graph, so that neither pays for Python."""

import statistics
from collections.abc import Callable, Sequence

import torch

from .case import Case
from .inputs import get_bits
from .step import Step

Run = Callable[[], list[torch.Tensor]]

_ROUNDS, _REPLAYS, _WARM_UP = 15, 5, 3


def make_peer(case: Case, step: Step) -> Run:
    """PyTorch's kernels for the work of `step`, which has run."""
    function = torch.compile(case.function, fullgraph=True, dynamic=False) if case.peer == "Inductor" else case.function

    def run() -> list[torch.Tensor]:
        if not step.wiring.gradients:
            return list(function(*step.inputs))
        leaves = [each.detach().requires_grad_(each.is_floating_point()) for each in step.inputs]
        result = function(*leaves)
        wanted = [leaves[index] for index in step.wiring.gradients]
        return [result.detach(), *torch.autograd.grad(result, wanted, step.seed)]

    return run


def _widen(tensor: torch.Tensor) -> torch.Tensor:
    """Inductor has no E8M0, and gives its bytes."""
    return (tensor.view(torch.uint8) if tensor.dtype == torch.float8_e8m0fnu else tensor).float()


def check_agreement(ours: Sequence[torch.Tensor], theirs: Sequence[torch.Tensor], max_distance: float) -> None:
    for index, (first, second) in enumerate(zip(ours, theirs, strict=True)):
        distance = ((_widen(first) - _widen(second)).norm() / _widen(second).norm()).item()
        if not distance < max_distance:
            raise RuntimeError(f"tensor {index} is at a relative distance of {distance:.3g} from the expected one")


def _capture(run: Run) -> tuple[torch.cuda.CUDAGraph, list[torch.Tensor]]:
    stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(_WARM_UP):
            run()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        results = run()
    graph.replay()
    return graph, results


def _time(graph: torch.cuda.CUDAGraph) -> float:
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))  # type: ignore[no-untyped-call]
    start.record()
    for _ in range(_REPLAYS):
        graph.replay()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / _REPLAYS


def time_beside_peer(case: Case, step: Step) -> tuple[float, float]:
    """Halfulp's and the peer's milliseconds: the medians of alternating rounds."""
    direct = step()
    (ours, replayed), (theirs, expected) = _capture(step), _capture(make_peer(case, step))
    if not all(map(torch.equal, map(get_bits, direct), map(get_bits, replayed))):
        raise RuntimeError("the step gives other values in a CUDA graph")
    check_agreement(replayed[: len(expected)], expected, case.max_distance)
    first, second = zip(*((_time(ours), _time(theirs)) for _ in range(_ROUNDS)), strict=True)
    return statistics.median(first), statistics.median(second)
