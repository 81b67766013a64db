"""Turns a change in place into new values of the tensor's base."""

import dataclasses
import math
from collections.abc import Callable
from dataclasses import dataclass, field

import torch

from .._trace import Call, Tensor, UnsupportedError
from .builder import Builder, rule
from .ir import Value
from .views import Views, detaches


@rule("set_data")
def with_history_of(b: Builder, new: Value, old: Value) -> Value:
    """What `old` becomes if autograd does not see the change: it holds `new`, and passes its gradient on as before."""
    if not old.sources:
        return b.stop_gradient(new) if new.sources else new
    types = f"of({{}} : {new.type}) for({{}} : {old.type})"
    body = f"{{{{ ^bb0(%dy: {new.type}): train.yield %dy : {new.type} }}}}"
    with b.under(None):
        (y,) = b.emit(f"train.custom_gradient {types} -> {new.type} {body}", [new, old], [(new.dtype, new.shape)])
    b.operations[-1] = dataclasses.replace(b.operations[-1], tail="")
    y.sources, y.viewed = old.sources, (new, lambda newer: newer)
    return y


@dataclass
class Writes:
    builder: Builder
    views: Views
    # The importer's values, and its ways to find one and to import a call.
    values: dict[Tensor, Value]
    read: Callable[[Tensor], Value]
    run: Callable[[Call], None]
    # Each detached view that a change has given a gradient, with the value that this gradient goes to.
    histories: dict[Tensor, Value] = field(default_factory=dict)

    def write(self, tensor: Tensor, new: Value, grad_enabled: bool) -> None:
        histories = {}
        for call in self.views.path(tensor):
            if detaches(call) and grad_enabled:
                histories[tensor], grad_enabled = new, False
            new, tensor = self._put_back(call, tensor, new), call.args[0]
        if not grad_enabled:
            new = with_history_of(self.builder, new, self.read(tensor))
        for view in self.views.of[tensor]:
            self.values.pop(view, None)
        self.values[tensor] = new
        self.histories |= histories

    def with_history(self, tensor: Tensor, value: Value) -> Value:
        """`value` is that of a view which has been taken again from its changed base."""
        return with_history_of(self.builder, value, self.histories[tensor]) if tensor in self.histories else value

    def _put_back(self, call: Call, view: Tensor, new: Value) -> Value:
        """What the operand of `call` becomes once its `view` holds `new`."""
        step, viewed = self.read(view), self.read(call.args[0])
        inverses = []
        while step is not viewed:
            if step.viewed is None:
                return self._scatter(call, view, new)
            step, inverse = step.viewed
            inverses.append(inverse)
        for inverse in inverses:
            new = inverse(new)
        return new

    def _scatter(self, call: Call, view: Tensor, new: Value) -> Value:
        """Undoes any view, as one with a step or a diagonal: the same view of the positions says where each goes."""
        b, viewed = self.builder, self.read(call.args[0])
        if view.dtype != viewed.dtype:
            raise UnsupportedError("it writes through a view of another dtype")
        count = math.prod(viewed.shape)
        given, *taken = (dataclasses.replace(each, dtype=torch.int64) for each in (call.args[0], *call.results))
        self.values[given] = b.reshape(b.iota(count), viewed.shape)
        writer = b.arguments.location
        self.run(dataclasses.replace(call, args=(given, *call.args[1:]), results=tuple(taken), autocast=None))
        b.arguments.location = writer
        positions = self.values[taken[call.results.index(view)]]
        flat = b.op("index_put", [b.reshape(viewed, [count]), positions, new], (viewed.dtype, [count]), "{}[{}], {}")
        return b.reshape(flat, viewed.shape)
