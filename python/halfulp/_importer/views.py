"""Which of a trace's tensors share memory."""

from collections import defaultdict
from collections.abc import Iterator

from .._trace import Call, Tensor, Trace


def detaches(view: Call) -> bool:
    """Whether the view shares its operand's memory, but has a place of its own in autograd."""
    return view.name in ("aten.detach", "aten.set_data")


class Views:
    def __init__(self, trace: Trace) -> None:
        self.made_by = {result: call for call in trace.calls if call.is_view for result in call.results}
        self.of: dict[Tensor, list[Tensor]] = defaultdict(list)
        for view in self.made_by:
            self.of[self.base(view)].append(view)

    def path(self, tensor: Tensor) -> Iterator[Call]:
        """The calls that lead from its base to `tensor`, last first."""
        while call := self.made_by.get(tensor):
            yield call
            tensor = call.args[0]

    def base(self, tensor: Tensor) -> Tensor:
        while tensor in self.made_by:
            tensor = self.made_by[tensor].args[0]
        return tensor
