"""What a graph does to its inputs. Compiled code only reads them, so their new values are copied back."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from .._trace import Call, Tensor, Trace, UnsupportedError
from .views import Views, detaches


@dataclass(frozen=True)
class _Write:
    call: Call
    # Whether autograd records it.
    is_differentiated: bool
    # Whether it counts against a tensor that is saved for backward, which one through `.data` does not.
    is_versioned: bool


def _address(tensor: torch.Tensor) -> int:
    return tensor.untyped_storage().data_ptr()


def _overlap(first: torch.Tensor, second: torch.Tensor) -> bool:
    """Whether each starts before the other ends."""

    def end(tensor: torch.Tensor) -> int:
        last = sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
        return tensor.data_ptr() + (last + 1) * tensor.element_size()

    return first.data_ptr() < end(second) and second.data_ptr() < end(first)


class ChangedInputs:
    def __init__(self, trace: Trace, views: Views) -> None:
        self._inputs = trace.inputs
        self._rebound = trace.rebound
        writes = []
        for call in trace.calls:
            for tensor in call.written:
                path = list(views.path(tensor))
                is_seen = call.writes_operand and call.grad_enabled and not any(map(detaches, path))
                is_versioned = all(view.overload != "data" for view in path)
                writes.append((views.base(tensor), _Write(call, is_seen, is_versioned)))
        writes.sort(key=lambda each: (each[1].is_differentiated, each[1].is_versioned))
        # For each input, the write that autograd takes most note of.
        self.written = {base: write for base, write in writes if base in trace.inputs}
        # What is assigned to an input's `.data`.
        self.assigned = [call.args[0] for _, call in trace.rebound if call.name == "aten.set_data"]
        replaced = (tensor for tensor, call in trace.rebound if call.name == "aten.set_data")
        changed = {*self.written, *replaced, *map(views.base, trace.overwritten)}
        self._unsafe_to_save = [given.position for tensor, given in trace.inputs.items() if tensor in changed]

    def __bool__(self) -> bool:
        return bool(self.written or self._rebound)

    @property
    def needs_protection(self) -> bool:
        return bool(self._unsafe_to_save)

    def protect(self, inputs: Sequence[Any], arguments: list[Any], saved: Iterable[int]) -> None:
        """Copies each of the `saved` arguments that is an input which will be changed."""
        addresses = {_address(inputs[position]) for position in self._unsafe_to_save}
        for index in saved:
            if isinstance(arguments[index], torch.Tensor) and _address(arguments[index]) in addresses:
                arguments[index] = arguments[index].clone()

    def check(self, inputs: Sequence[Any]) -> None:
        """Dynamo does not guard on which inputs share memory."""
        sharing = defaultdict(list)
        for given in self._inputs.values():
            if inputs[given.position].numel():
                sharing[_address(inputs[given.position])].append(given.position)
        for base, write in self.written.items():
            position = self._inputs[base].position
            others = (other for other in sharing[_address(inputs[position])] if other != position)
            if inputs[position].numel() and any(_overlap(inputs[position], inputs[other]) for other in others):
                error = UnsupportedError("it changes an input that shares memory with another")
                raise error.at(write.call.name, write.call.location)

    def copy_back(self, inputs: Sequence[Any], known: dict[Tensor, torch.Tensor]) -> None:
        """`known` has the new values, and is left with the inputs in their place."""
        with torch.no_grad():
            for base, write in self.written.items():
                given = inputs[self._inputs[base].position]
                if write.is_differentiated:
                    with torch.enable_grad():
                        given.copy_(known[base])
                else:
                    (given if write.is_versioned else given.data).copy_(known[base])
                known[base] = given

    def rebind(self, inputs: Sequence[Any], data: Mapping[Tensor, torch.Tensor]) -> None:
        """`data` has the value of each of `assigned`."""
        for tensor, call in self._rebound:
            given = inputs[self._inputs[tensor].position]
            if call.name == "aten.set_data":
                given.data = data[call.args[0]]
            else:
                given.detach_()
