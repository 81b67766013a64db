"""Traces a function of tensors, such as one of PyTorch's decompositions, for the importer to put in a call's place."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._decomp import decomposition_table
from torch._ops import OpOverload
from torch._subclasses import FakeTensorMode

from .._trace import Body, Location, Size, Symbolic, UnsupportedError
from .modes import get_autocast, switched_off, under_autocast
from .recorder import Recorder


def decomposition_of(op: Callable[..., Any]) -> Callable[..., Any]:
    """How PyTorch spells `op` in other ops: by its composite kernel, which eager runs too, or else by torch._decomp."""
    if not isinstance(op, OpOverload):
        return op  # A function of torch.nn.functional.
    if op._schema.is_mutable:
        op = getattr(getattr(torch.ops.aten, op._opname.removesuffix("_")), op._overloadname)
    if torch._C._dispatch_has_kernel_for_dispatch_key(op.name(), "CompositeImplicitAutograd"):
        return op.decompose
    if op not in decomposition_table:
        raise UnsupportedError(f"its overload '{op._overloadname}' is not supported")
    return decomposition_table[op]


def trace_function(
    function: Callable[..., Sequence[torch.Tensor]],
    operands: Sequence[tuple[torch.dtype, Sequence[Size]]],
    numbers: Sequence[Any],
    location: Location,
) -> Body:
    """Calls `function` on tensors of these types. It may use symbolic `numbers`, and guard on them.

    The tensors are dense and on the CPU, so that neither strides nor the device choose among spellings (N10, N11).
    """
    sizes = (size for _, shape in operands for size in shape)
    symbols = next((each.node.shape_env for each in (*sizes, *numbers) if isinstance(each, Symbolic)), None)
    with under_autocast(switched_off(get_autocast())), FakeTensorMode(shape_env=symbols):
        with torch.inference_mode(False), torch.enable_grad():
            fakes = [torch.empty(shape, dtype=dtype, device="cpu") for dtype, shape in operands]
            recorder = Recorder(location)
        inputs = [recorder.define(fake) for fake in fakes]
        with torch.inference_mode(), recorder:
            outputs = function(*fakes)
    return Body(inputs, recorder.calls, [recorder.find(each) for each in outputs])
