"""Gives a graph's outputs the sharing of memory that they have in eager PyTorch.

Compiled results never share memory. So where outputs share it, with each other or with an input, only their base is
computed, and PyTorch takes the views of that. An input that the graph changes is computed, and then copied back.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch

from .._symbols import evaluator, expression
from .._trace import Call, FromInputs, Symbolic, Tensor, Trace, UnsupportedError

_PYTHON_TYPES: dict[type, type] = {torch.SymInt: int, torch.SymFloat: float, torch.SymBool: bool}


class Views:
    def __init__(self, trace: Trace) -> None:
        self.made_by = {result: call for call in trace.calls if call.is_view for result in call.results}
        self.of: dict[Tensor, list[Tensor]] = defaultdict(list)
        for view in self.made_by:
            self.of[self.base(view)].append(view)

    def base(self, tensor: Tensor) -> Tensor:
        while tensor in self.made_by:
            tensor = self.made_by[tensor].args[0]
        return tensor


def _in_memory_order(tensor: torch.Tensor, order: Sequence[int]) -> torch.Tensor:
    """Whether a reshape is a view depends on the strides."""
    permuted = tensor.permute(*order) if list(order) != sorted(order) else tensor
    if permuted.is_contiguous():
        return tensor
    return permuted.contiguous().permute(*sorted(range(len(order)), key=order.__getitem__))


class Outputs:
    def __init__(self, trace: Trace, views: Views) -> None:
        self._trace, self._views = trace, views
        writes = [(views.base(tensor), call) for call in trace.calls for tensor in call.written]
        # Each input that is changed, and the last call to do so, preferring one that autograd sees.
        self._written = {
            base: call for base, call in sorted(writes, key=lambda write: write[1].grad_enabled) if base in trace.inputs
        }
        tensors = [output for output in trace.outputs if isinstance(output, Tensor)]
        counts = Counter(base for base in map(views.base, tensors) if base not in trace.inputs)
        self._shared = [base for base, count in counts.items() if count > 1 or trace.is_continued]
        self._alone = [each for each in tensors if counts[views.base(each)] == 1 and not trace.is_continued]
        self._overwritten = set(map(views.base, trace.overwritten))
        # The tensors that compiled code gives, in order.
        self.computed = [*self._alone, *self._shared, *self._written]
        self._check_devices()
        self._getters = [self._getter(output) for output in trace.outputs]

    def _check_devices(self) -> None:
        for call in reversed(self._trace.calls):
            for tensor in call.results:
                if tensor.device != self._trace.device and (
                    tensor in self.computed or (call.writes_operand and self._views.base(tensor) in self._written)
                ):
                    reason = f"the graph runs on {self._trace.device}, but must leave this result on {tensor.device}"
                    raise UnsupportedError(reason).at(call.name, call.location)

    @property
    def writes_inputs(self) -> bool:
        return bool(self._written)

    @property
    def needs_protection(self) -> bool:
        return bool(self._written or self._overwritten)

    def protect(self, inputs: Sequence[Any], arguments: list[Any], saved: Iterable[int]) -> None:
        """Copies each of the `saved` arguments that is an input which will be overwritten."""
        given = self._trace.inputs
        written = {id(inputs[given[base].position]) for base in (*self._written, *self._overwritten) if base in given}
        for index in saved:
            if id(arguments[index]) in written:
                arguments[index] = arguments[index].clone()

    def check_inputs(self, inputs: Sequence[Any]) -> None:
        """Dynamo does not guard on which inputs share memory."""
        tensors = (inputs[given.position] for given in self._trace.inputs.values())
        counts = Counter(tensor.untyped_storage().data_ptr() for tensor in tensors if tensor.numel())
        for base, call in self._written.items():
            if counts[inputs[self._trace.inputs[base].position].untyped_storage().data_ptr()] > 1:
                raise UnsupportedError("it changes an input that shares memory with another").at(
                    call.name, call.location
                )

    def __call__(self, inputs: Sequence[Any], results: Sequence[torch.Tensor]) -> tuple[Any, ...]:
        known: dict[Tensor, torch.Tensor] = dict(zip(self.computed, results, strict=True))
        for base in self._shared:
            with torch.enable_grad():
                ordered = _in_memory_order(known[base], base.memory_order)
                # Backward may have saved the result, where eager PyTorch would not.
                known[base] = ordered.clone() if ordered is known[base] and base in self._overwritten else ordered
        for base, call in self._written.items():
            with torch.set_grad_enabled(call.grad_enabled):
                known[base] = inputs[self._trace.inputs[base].position].copy_(known[base])
        return tuple(getter(inputs, known) for getter in self._getters)

    def _getter(self, output: Any) -> Callable[[Sequence[Any], dict[Tensor, torch.Tensor]], Any]:
        if not isinstance(output, Tensor):
            compute = self._argument(output)
            return lambda inputs, known: compute(inputs)
        if output in self.computed:
            return lambda inputs, known: known[output]
        if output in self._trace.inputs:
            position = self._trace.inputs[output].position
            return lambda inputs, known: inputs[position]
        return self._view_getter(self._views.made_by[output], output)

    def _view_getter(self, call: Call, view: Tensor) -> Callable[[Sequence[Any], dict[Tensor, torch.Tensor]], Any]:
        operand, args = self._getter(call.args[0]), self._argument(call.args[1:])
        kwargs = {name: self._argument(argument) for name, argument in call.kwargs.items()}

        def get(inputs: Sequence[Any], known: dict[Tensor, torch.Tensor]) -> torch.Tensor:
            if view not in known:
                viewed = operand(inputs, known)
                with torch.set_grad_enabled(call.grad_enabled):
                    if call.name == "aten.to":
                        made = viewed.to(view.dtype)
                    elif call.name == "aten.alias":
                        made = viewed
                    else:
                        made = call.op(viewed, *args(inputs), **{name: each(inputs) for name, each in kwargs.items()})
                known.update(zip(call.results, [made] if isinstance(made, torch.Tensor) else made, strict=True))
            return known[view]

        return get

    def _argument(self, argument: Any) -> FromInputs:
        if isinstance(argument, Symbolic):
            return evaluator(expression(argument), _PYTHON_TYPES[type(argument)], self._trace.symbols)
        if isinstance(argument, list | tuple):
            parts = [self._argument(each) for each in argument]
            return lambda inputs: [part(inputs) for part in parts]
        if isinstance(argument, Tensor):  # As in view_as, where only its shape matters.
            shape = self._argument(argument.shape)
            return lambda inputs: torch.empty((), device="cpu").expand(shape(inputs))
        return lambda inputs: argument
