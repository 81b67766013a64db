"""Imports a trace call by call, turning its in-place ops into new values."""

import copy
import dataclasses
import functools
import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from .._options import Options
from .._trace import Body, Call, FromInputs, Location, Tensor, Trace, UnsupportedError
from .arguments import UNSIGNED, Arguments
from .builder import RULES, Builder, Rule, wide_type
from .ir import Autocast, Value, element_type, static
from .layers import Layer, Layers
from .origins import with_origins
from .outputs import Outputs
from .policies import region_of
from .printer import print_module
from .unsigned import computes_on_bytes, with_bytes_widened
from .views import Views
from .writes import Writes


@dataclass(frozen=True)
class Module:
    """The text of @forward, and how to call it. Results are counted without those that the compiler appends."""

    text: str
    location: Location
    arguments: list[FromInputs]
    result_count: int
    # The results that @backward takes a gradient for, each with the arguments that its gradient reaches.
    seeds: dict[int, frozenset[int]]
    # The arguments whose gradients @backward gives.
    gradients: list[int]
    outputs: Outputs
    # Found only if the options have a recipe.
    layers: list[Layer]
    # The text again, with a clause such as `recipe <mxfp8>` on the ops with these results.
    print_with: Callable[[Mapping[Value, str]], str]
    has_stochastic_recipe: bool = False


def _find_rule(call: Call) -> Rule:
    name = call.name
    if call.writes_operand:
        name = re.sub(r"__i(\w+__)$", r"__\1", name) if name.endswith("__") else name.removesuffix("_")
    found = RULES.get(f"{name}.{call.overload}") or RULES.get(name)
    if found is None:
        raise UnsupportedError("this op is not supported")
    try:
        inspect.signature(found).bind(None, *call.args, **call.kwargs)
    except TypeError:
        raise UnsupportedError(f"its overload '{call.overload}' is not supported") from None
    return found


def _unrounded_result(call: Call) -> Tensor:
    """What an in-place op computes, before that is converted to its operand's type."""
    target = call.results[0]
    dtypes = (each.dtype for each in call.args if isinstance(each, Tensor) and (each.shape or not target.shape))
    return dataclasses.replace(target, dtype=functools.reduce(torch.promote_types, dtypes))


def _was_widened(call: Call, region: Autocast | None) -> bool:
    """Whether the call may owe its f32 result to the policy of its device, which the user has replaced."""
    if region is None or region.policy == call.results[0].device.type or call.results[0].dtype != torch.float32:
        return False
    return not any(isinstance(each, torch.dtype) for each in (*call.args, *call.kwargs.values()))


class _Importer:
    def __init__(self, trace: Trace, options: Options) -> None:
        self.trace = trace
        self.options = options
        self.arguments = Arguments(trace)
        self.builder = Builder(self.arguments, self._import_body)
        self.views = Views(trace)
        self.layers = Layers(trace, self.views) if options.recipes else None
        # What each tensor holds now. A view is dropped when its base is written to, and made again when it is read.
        self.values: dict[Tensor, Value] = {
            tensor: self.builder.written_as(self.arguments.tensor(tensor), tensor.dtype)
            for tensor, given in trace.inputs.items()
            if given.true_dtype not in (None, tensor.dtype)
        }
        self.writes = Writes(self.builder, self.views, self.values, self.read, self.run)

    def read(self, tensor: Tensor) -> Value:
        if tensor in self.trace.inputs and tensor not in self.values:
            return self.arguments.tensor(tensor)
        if tensor not in self.values:
            self.run(self.views.made_by[tensor])
        return self.values[tensor]

    def _import_body(self, body: Body, operands: Sequence[Value]) -> list[Value]:
        inner = copy.copy(self)
        inner.views, inner.layers = Views(dataclasses.replace(self.trace, calls=body.calls)), None
        inner.values = dict(zip(body.arguments, operands, strict=True))
        inner.writes = Writes(self.builder, inner.views, inner.values, inner.read, inner.run)
        for call in body.calls:
            inner.run(call)
        return list(map(inner.read, body.results))

    def _operands(self, argument: Any) -> Any:
        if isinstance(argument, list | tuple):
            return [self._operands(each) for each in argument]
        return self.read(argument) if isinstance(argument, Tensor) else argument

    def _with_signed_sizes(self, call: Call) -> tuple[Any, ...]:
        """Group sizes may be of any integer type."""
        if call.name != "halfulp.grouped_linear":
            return call.args
        x, weight, sizes, bias = call.args
        is_unsigned = sizes.dtype in UNSIGNED and sizes in self.trace.inputs
        return x, weight, self.arguments.signed(sizes) if is_unsigned else sizes, bias

    def _as_traced(self, argument: Any) -> Any:
        """Makes an op seem to follow its operands, as it will unless its new policy converts them."""
        if isinstance(argument, Value) and argument.dtype != wide_type(argument.dtype):
            return self.builder.written_as(argument, torch.float32)
        return argument

    def run(self, call: Call) -> None:
        try:
            self._run(call)
        except UnsupportedError as error:
            error.at(call.name, call.location)
            raise
        except Exception as error:
            # PyTorch has accepted the call, so this is a form that the rule does not foresee.
            reason = f"importing it failed with {type(error).__name__}: {error}"
            raise UnsupportedError(reason).at(call.name, call.location) from error

    def _locate(self, call: Call) -> Location:
        """Probes tell the ops of one line apart by their names."""
        is_probed = self.options.check_finite or self.options.observer is not None
        return dataclasses.replace(call.location, op=call.location.op or call.name) if is_probed else call.location

    def _run(self, call: Call) -> None:
        found = with_bytes_widened(_find_rule(call)) if computes_on_bytes(call) else _find_rule(call)
        for result in call.results:
            element_type(result.dtype)
        args = self._operands(self._with_signed_sizes(call))
        kwargs = {name: self._operands(each) for name, each in call.kwargs.items()}
        builder = self.builder
        self.arguments.location, builder.call = self._locate(call), call
        builder.autocast = region_of(call, self.options)
        if _was_widened(call, builder.autocast):
            args = list(map(self._as_traced, args))
        builder.results = [_unrounded_result(call)] if call.writes_operand else call.results
        first = len(builder.operations)
        made = found(builder, *args, **kwargs)
        if self.layers and not call.is_in_backward:
            self.layers.add(call, builder.operations[first:], builder.decomposed is call)
        values = [made] if isinstance(made, Value) else list(made)
        for tensor in reversed(call.updates):
            self.writes.write(tensor, values.pop(), grad_enabled=False)
        for result, value in zip(call.results, values, strict=True):
            if call.writes_operand:
                value = builder.convert_like(value, args[0])
            if (value.dtype, value.rank) != (result.dtype, len(result.shape)):
                raise UnsupportedError(f"its overload '{call.overload}' is not supported for these operands")
            if value.sources and not call.grad_enabled:
                value = builder.stop_gradient(value)
            if call.writes_operand:
                self.writes.write(result, value, call.grad_enabled)
            else:
                self.values[result] = self.writes.with_history(result, value)
        results = [*values, *map(self.values.get, call.results)]
        builder.operations[first:] = with_origins(builder.operations[first:], call, results)


def _import_calls(trace: Trace, options: Options) -> _Importer:
    """A rule may fix a size by a guard. Then all starts again, so that earlier ops see that size as static too."""
    tensors = [*trace.inputs, *(result for call in trace.calls for result in call.results)]
    while True:
        dynamic = [size for tensor in tensors for size in tensor.shape if static(size) is None]
        importer = _Importer(trace, options)
        for call in trace.calls:
            importer.run(call)
        if all(static(size) is None for size in dynamic):
            return importer


def import_trace(trace: Trace, options: Options) -> Module:
    importer = _import_calls(trace, options)
    outputs = Outputs(trace, importer.views)
    results = outputs.results(importer.builder, importer.read)
    arguments = importer.arguments.all
    seeds = {index: result.sources for index, result in enumerate(results) if result.sources}
    gradients = sorted(frozenset[int]().union(*seeds.values()))

    operations = [*importer.arguments.prologue, *importer.builder.operations]
    print_with = functools.partial(print_module, arguments, operations, results, list(seeds), gradients, trace.location)
    getters = [each.from_inputs for each in arguments]
    layers = importer.layers.found if importer.layers else []
    return Module(print_with({}), trace.location, getters, len(results), seeds, gradients, outputs, layers, print_with)


def region_with(edits: tuple[tuple[str, str], ...]) -> str:
    """The smallest module that holds these edits of a policy."""
    return f"""func.func @forward(%x: tensor<f32>) -> tensor<f32> {{
      %y = train.autocast {Autocast(torch.bfloat16, edits=edits)} -> tensor<f32> {{ train.yield %x : tensor<f32> }}
      return %y : tensor<f32>
    }}"""
