"""Gives a graph's outputs the strides and the sharing of memory that they have in eager PyTorch.

Compiled results are row-major and never share memory. So each is computed with its dimensions in the order of its
strides. Where outputs share memory, with each other or with an input, only their base is computed, and PyTorch takes
the views of that.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import torch

from .._symbols import evaluator, expression
from .._trace import Call, FromInputs, ReadNumber, Symbolic, Tensor, Trace, UnsupportedError
from .builder import Builder
from .changed_inputs import ChangedInputs
from .ir import Value
from .views import Views, detaches

_PYTHON_TYPES: dict[type, type] = {torch.SymInt: int, torch.SymFloat: float, torch.SymBool: bool}
# Finds an output from the inputs and from the tensors that are known, to which it may add.
_Getter: TypeAlias = Callable[[Sequence[Any], dict[Tensor, torch.Tensor]], Any]


class Outputs:
    def __init__(self, trace: Trace, views: Views) -> None:
        self._trace, self._views = trace, views
        self.changed = ChangedInputs(trace, views)
        # An input that is rebound is still the same object.
        same = {call.results[0]: tensor for tensor, call in trace.rebound}
        outputs = [same.get(output, output) if isinstance(output, Tensor) else output for output in trace.outputs]
        holders = [output.tensor for output in outputs if isinstance(output, ReadNumber)]
        self._tensors = [each for each in (*outputs, *holders, *self.changed.assigned) if isinstance(each, Tensor)]
        counts = Counter(base for base in map(views.base, self._tensors) if base not in trace.inputs)
        shared = [base for base, count in counts.items() if count > 1 or trace.is_continued]
        alone = [each for each in self._tensors if counts[views.base(each)] == 1 and not trace.is_continued]
        overwritten = set(map(views.base, trace.overwritten))
        self._overwritten = [base for base in shared if base in overwritten]
        # The tensors that compiled code gives, in order.
        self.computed = [*alone, *shared, *self.changed.written]
        self._permuted = {index: each for index, each in enumerate(self.computed) if each.is_permuted}
        self._bytes = [index for index, each in enumerate(self.computed) if each.dtype == torch.uint8]
        self._check_devices()
        self._getters = [self._getter(output) for output in outputs]
        self._assigned = {tensor: self._getter(tensor) for tensor in self.changed.assigned}

    def _check_devices(self) -> None:
        for call in reversed(self._trace.calls):
            for tensor in call.results:
                if tensor.device != self._trace.device and (
                    tensor in self.computed
                    or (call.writes_operand and self._views.base(tensor) in self.changed.written)
                ):
                    reason = f"the graph runs on {self._trace.device}, but must leave this result on {tensor.device}"
                    raise UnsupportedError(reason).at(call.name, call.location)

    def results(self, b: Builder, read: Callable[[Tensor], Value]) -> list[Value]:
        """What the function returns."""
        for tensor in self._tensors:
            detached = next(filter(detaches, self._views.path(tensor)), None)
            if detached and tensor not in self.computed and read(tensor).sources:
                reason = "its result gets a gradient later, and leaves the graph beside the tensor whose memory it has"
                raise UnsupportedError(reason).at(detached.name, detached.location)
        values = [read(tensor) for tensor in self.computed]
        with b.under(None):
            for index, tensor in enumerate(self.computed):
                write = self.changed.written.get(tensor)
                if write and not write.is_differentiated and values[index].sources:
                    values[index] = b.stop_gradient(values[index])
                values[index] = b.transpose(values[index], tensor.memory_order)
        return values

    def strided(self, results: Sequence[torch.Tensor]) -> list[torch.Tensor]:
        """The function's results with their dimensions back in order. Detached, they do not count as views."""
        tensors = list(results)
        for index, tensor in self._permuted.items():
            tensors[index] = tensors[index].permute(tensor.logical_order).detach()
        for index in self._bytes:
            tensors[index] = tensors[index].view(torch.uint8)
        return tensors

    def seed(self, index: int, gradient: torch.Tensor) -> torch.Tensor:
        """The gradient of one of the `strided` tensors, as that of the function's result."""
        return gradient.permute(self._permuted[index].memory_order) if index in self._permuted else gradient

    def __call__(self, inputs: Sequence[Any], strided: Sequence[torch.Tensor]) -> tuple[Any, ...]:
        known = dict(zip(self.computed, strided, strict=True))
        for base in self._overwritten:
            # Backward may have saved the result, where eager PyTorch would not.
            with torch.enable_grad():
                known[base] = known[base].clone()
        if not self.changed:
            return tuple(getter(inputs, known) for getter in self._getters)
        self.changed.copy_back(inputs, known)
        outputs = tuple(getter(inputs, known) for getter in self._getters)
        self.changed.rebind(inputs, {tensor: getter(inputs, known).data for tensor, getter in self._assigned.items()})
        return outputs

    def _getter(self, output: Any) -> _Getter:
        if isinstance(output, ReadNumber):
            get = self._getter(output.tensor)
            return lambda inputs, known: get(inputs, known).item()
        if not isinstance(output, Tensor):
            compute = self._argument(output)
            return lambda inputs, known: compute(inputs)
        if output in self.computed:
            return lambda inputs, known: known[output]
        if output in self._trace.inputs:
            position = self._trace.inputs[output].position
            return lambda inputs, known: inputs[position]
        return self._view_getter(self._views.made_by[output], output)

    def _view_getter(self, call: Call, view: Tensor) -> _Getter:
        operand, args = self._getter(call.args[0]), self._argument(call.args[1:])
        kwargs = {name: self._argument(argument) for name, argument in call.kwargs.items()}

        def get(inputs: Sequence[Any], known: dict[Tensor, torch.Tensor]) -> torch.Tensor:
            if view not in known:
                viewed = operand(inputs, known)
                with torch.set_grad_enabled(call.grad_enabled):
                    if call.name == "aten.to":
                        made = viewed.to(view.dtype)
                    elif call.overload == "data":
                        made = viewed.data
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
