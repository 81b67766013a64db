"""Turns Dynamo's graph into a trace of ATen calls.

The graph runs once on fake tensors, under a dispatch mode. With autograd and autocast switched off above that
mode, it sees each op as the user wrote it: composites whole, and every cast, even one that changes nothing.
The graph's own autocast and grad modes are only tracked, and noted on each call.
"""

import contextlib
import dataclasses
import inspect
import math
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import sympy
import torch
from torch import fx
from torch._dispatch.python import enable_python_dispatcher
from torch._ops import HigherOrderOperator, OpOverload
from torch._subclasses import FakeTensor, FakeTensorMode
from torch.fx.experimental.symbolic_shapes import has_free_unbacked_symbols
from torch.nn import functional
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils._sympy.printers import PythonPrinter

from ._trace import Call, FromInputs, Input, Location, Number, Size, Symbolic, Tensor, Trace, UnsupportedError

_FRAME = re.compile(r'^  File "(.*?)", line (\d+), in ', re.MULTILINE | re.DOTALL)
_LIBRARY_FOLDERS = (Path(torch.__file__).parent, Path(__file__).parent)

_HIGHER_ORDER_NAMES = {
    "autograd_function_apply": "a custom autograd.Function",
    "tag_activation_checkpoint": "torch.utils.checkpoint",
}
# Notes to PyTorch's logging and kernel choice, and facts that Dynamo already guards on.
_WITHOUT_EFFECT = re.compile(r"_log_api_usage_once|_sdpa_kernel|_backend_from_string|_set_sdp_\w+|_check(_is_size)?")
# They change a tensor's place in autograd, and never reach the dispatcher.
_AUTOGRAD_METHODS = {"requires_grad_", "retain_grad", "register_hook", "backward", "grad", "setattr"}
# Questions about a tensor's metadata.
_QUERY = re.compile(r"prim\.\w+|aten\.(sym_\w+|is_\w+|size|stride|dim|numel|result_type|promote_types)")
_FACTORY = re.compile(r"aten\.((zeros|ones|empty|full)(_like)?|arange|eye|scalar_tensor)")
# Where and how a result is stored, which is checked on the result itself.
_STORAGE_ARGUMENTS = {"layout", "device", "pin_memory", "memory_format", "non_blocking", "copy"}
# Python spells these as several ATen ops, each of which would round (N3). They are recorded as one. A
# TorchFunctionMode cannot find them, since l1_loss does not pass its weight on to one.
_WHOLE_FUNCTIONS = (
    functional.binary_cross_entropy,
    functional.embedding_bag,
    functional.huber_loss,
    functional.kl_div,
    functional.l1_loss,
    functional.mse_loss,
    functional.normalize,
    functional.smooth_l1_loss,
)

_DEVICE_TYPES = ("cpu", "cuda")
# For each type of device, whether autocast is on, and its dtype.
_AutocastState: TypeAlias = dict[str, tuple[bool, torch.dtype]]


def _get_autocast() -> _AutocastState:
    return {kind: (torch.is_autocast_enabled(kind), torch.get_autocast_dtype(kind)) for kind in _DEVICE_TYPES}


def _set_autocast(state: _AutocastState) -> None:
    for kind, (enabled, dtype) in state.items():
        torch.set_autocast_enabled(kind, enabled)
        torch.set_autocast_dtype(kind, dtype)


@contextlib.contextmanager
def _autocast(state: _AutocastState) -> Iterator[None]:
    """Sets the state directly, since torch.autocast("cuda") would ask a GPU, also in a graph that uses none."""
    outer = _get_autocast()
    # This is for the cache of casts, which must not keep a fake tensor.
    with torch.autocast("cpu", enabled=False, cache_enabled=False):
        _set_autocast(state)
        try:
            yield
        finally:
            _set_autocast(outer)


def expression(number: Number | Symbolic) -> sympy.Expr:
    """The formula of a number, with the symbols that guards have fixed replaced by their values."""
    return number.node.expr if isinstance(number, Symbolic) else sympy.sympify(number)


def evaluator(formula: sympy.Expr, kind: type, symbols: dict[str, FromInputs]) -> FromInputs:
    """Computes a formula as Python would, the way Dynamo's guards do."""
    names = [symbol.name for symbol in formula.free_symbols]
    if missing := [name for name in names if name not in symbols]:
        raise UnsupportedError(f"the number {missing[0]} depends on a tensor's values")
    compute = eval(f"lambda {', '.join(names)}: {PythonPrinter().doprint(formula)}", {"math": math, "torch": torch})
    sources = [symbols[name] for name in names]
    return lambda inputs: kind(compute(*(source(inputs) for source in sources)))


def _example(size: Size) -> int | None:
    """The size in the call that is being compiled, without a guard."""
    return size if isinstance(size, int) else size.node.hint


def _describe(result: Any) -> list[tuple[torch.dtype, list[int | None]]]:
    tensors = (leaf for leaf in tree_leaves(result) if isinstance(leaf, torch.Tensor))
    return [(tensor.dtype, list(map(_example, tensor.shape))) for tensor in tensors]


def _size(size: Size) -> Size:
    """Only a static 1 broadcasts in the dialect, so a formula that is 1 in this call is guarded to stay so."""
    return 1 if _example(size) == 1 and size == 1 else size


def _locate(node: fx.Node) -> Location | None:
    """The innermost line outside PyTorch and Halfulp, if there is one."""
    frames = [Location(file, int(line)) for file, line in _FRAME.findall(node.meta.get("stack_trace") or "")]
    users = [frame for frame in frames if not any(map(Path(frame.file).is_relative_to, _LIBRARY_FOLDERS))]
    return (users or frames)[-1] if frames else None


def _target_name(node: fx.Node) -> str:
    return node.target if isinstance(node.target, str) else getattr(node.target, "__name__", str(node.target))


def _same_memory(first: torch.Tensor, second: torch.Tensor) -> bool:
    return first.untyped_storage() is second.untyped_storage()


def _running_statistics(arguments: dict[str, Any]) -> tuple[Tensor, ...]:
    """A norm updates these in training, though its schema does not say so."""
    if not arguments.get("training", arguments.get("use_input_stats")):
        return ()
    return tuple(arguments[name] for name in ("running_mean", "running_var") if arguments.get(name) is not None)


def _foreach_norm(tensors: Sequence[torch.Tensor], ord: Number = 2, dtype: torch.dtype | None = None) -> Any:
    return tuple(torch.linalg.vector_norm(each, ord, dtype=dtype) for each in tensors)


def _foreach_mul(tensors: Sequence[torch.Tensor], other: Any) -> Any:
    factors = other if isinstance(other, Sequence) else [other] * len(tensors)
    return tuple(each.mul_(factor) for each, factor in zip(tensors, factors, strict=True))


# Gradient clipping's ops on lists, as a call for each tensor.
_FOR_EACH: dict[str, Callable[..., Any]] = {"_foreach_norm": _foreach_norm, "_foreach_mul_": _foreach_mul}


class _Recorder(TorchDispatchMode):
    def __init__(self, location: Location) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.location = location
        self.device = torch.device("cpu")
        self.autocast = _get_autocast()
        self.grad_enabled = torch.is_grad_enabled()
        self.inputs: dict[Tensor, Input] = {}
        self.symbols: dict[str, FromInputs] = {}
        self.calls: list[Call] = []
        self.calls_before_node = 0
        # By id. Each fake tensor is kept, so that its id stays its own.
        self._tensors: dict[int, tuple[torch.Tensor, Tensor]] = {}

    def define(self, fake: torch.Tensor) -> Tensor:
        if not isinstance(fake, FakeTensor):
            raise UnsupportedError(f"tensors of the class {type(fake).__name__} are not supported")
        device = fake.fake_device
        if device.type not in _DEVICE_TYPES:
            raise UnsupportedError(f"a tensor is on {device}, and only CPU and CUDA tensors are supported")
        if device.type == "cuda":
            if self.device.type == "cuda" and device != self.device:
                raise UnsupportedError(f"a graph runs on one GPU, but this uses {self.device} and {device}")
            self.device = device
        if fake.layout != torch.strided or fake.is_nested or fake.is_neg():
            raise UnsupportedError("only dense tensors are supported")
        strides = [_example(stride) or 0 for stride in fake.stride()]
        order = sorted(range(fake.dim()), key=lambda axis: -strides[axis])
        tensor = Tensor(fake.dtype, tuple(map(_size, fake.shape)), tuple(order), device)
        self._tensors[id(fake)] = fake, tensor
        return tensor

    def find(self, fake: torch.Tensor) -> Tensor:
        if id(fake) not in self._tensors:
            raise UnsupportedError("it uses a tensor that no ATen op made")
        return self._tensors[id(fake)][1]

    def __torch_dispatch__(
        self, op: OpOverload, types: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        name, kwargs = str(op.overloadpacket), kwargs or {}
        if _QUERY.fullmatch(name):
            return op(*args, **kwargs)
        # The op takes its usual way from here, so that types and sizes are those that Dynamo saw.
        with torch.inference_mode(False), torch.no_grad(), enable_python_dispatcher(), _autocast(self.autocast):
            result = op(*args, **kwargs)
        if name in ("aten.item", "aten._local_scalar_dense"):
            self._read_number(self.find(args[0]), result)
            return result
        # torch.zeros(), torch.tensor() and their like end in a detach, which is none of the user's.
        if name == "aten.detach" and self._is_unseen(args[0]) and _FACTORY.fullmatch(self.calls[-1].name):
            self._tensors[id(result)] = result, self.find(args[0])
            return result
        if name == "aten.detach_" and self._is_unseen(args[0]):
            self.calls[-1] = dataclasses.replace(self.calls[-1], grad_enabled=False)
            return result
        try:
            return self._record(op, name, args, kwargs, result)
        except UnsupportedError as error:
            raise error.at(name, self.location) from None

    def record_whole(self, function: Callable[..., torch.Tensor], args: Any, kwargs: Any) -> torch.Tensor:
        """Calls `function`, and records that as one call, whose overload is named "functional"."""
        bound = inspect.signature(function).bind(*args, **kwargs)
        bound.apply_defaults()
        operands = [self._tensors[id(each)] for each in bound.args if isinstance(each, torch.Tensor)]
        given = tree_map_only(torch.Tensor, self.find, bound.args)
        result = function(*args, **kwargs)
        # An op inside may have handed back an operand, and so defined it anew.
        self._tensors.update((id(fake), (fake, tensor)) for fake, tensor in operands)
        last, name = self.calls[-1], f"aten.{function.__name__}"
        self.calls[self.calls_before_node :] = [
            dataclasses.replace(
                last, op=function, name=name, overload="functional", args=given, kwargs={}, results=(self.find(result),)
            )
        ]
        return result

    def _is_unseen(self, fake: torch.Tensor) -> bool:
        """Whether the last call made this tensor, and the user's code has yet to get it."""
        made = self.calls[self.calls_before_node :]
        return bool(made) and made[-1].results == (self.find(fake),) and not made[-1].writes_operand

    def _read_number(self, tensor: Tensor, number: Number) -> None:
        """Dynamo passes a Python float that may change as an f64 tensor, and reads it back."""
        if tensor not in self.inputs or tensor.dtype != torch.float64 or has_free_unbacked_symbols(number):
            raise UnsupportedError("reading a tensor's value into Python is not supported")
        position = self.inputs[tensor].position
        self.symbols[str(expression(number))] = lambda inputs: inputs[position].item()

    def _record(self, op: OpOverload, name: str, args: Sequence[Any], kwargs: dict[str, Any], result: Any) -> Any:
        schema = op._schema.arguments
        written = [place for place, formal in enumerate(schema) if formal.alias_info and formal.alias_info.is_write]
        if written not in ([], [0]) or torch.Tag.inplace_view in op.tags:
            raise UnsupportedError("it writes to an out= argument, or changes a tensor's shape or flags in place")
        given = dict(zip((formal.name for formal in schema), args, strict=False)) | kwargs
        if name != "aten.lift_fresh":  # Its argument is a real tensor: the data of torch.tensor().
            given = tree_map_only(torch.Tensor, self.find, given)
        formals = [formal for formal in schema if formal.name not in _STORAGE_ARGUMENTS]
        values = {formal.name: given.get(formal.name, formal.default_value) for formal in formals}
        positional = tuple(values[formal.name] for formal in formals if not formal.kwarg_only)
        named = {formal.name: values[formal.name] for formal in formals if formal.kwarg_only}

        operand = args[0] if args and isinstance(args[0], FakeTensor) and name != "aten.lift_fresh" else None
        # An op that hands back its operand does nothing, even under no_grad, unless it is a cast that the user wrote.
        # Python calls the overload dtype_layout for a move to a device.
        is_identity = operand is not None and result is operand and not written
        if is_identity:
            result = torch.ops.aten.alias(result)
            is_cast = name in ("aten.to", "aten.type_as") and op._overloadname != "dtype_layout"
            like = positional[1] if is_cast and isinstance(positional[1], Tensor) else result.dtype
            name, positional = ("aten.to", (positional[0], like)) if is_cast else ("aten.alias", positional[:1])
            named = {}
        fakes = [leaf for leaf in tree_leaves(result) if isinstance(leaf, torch.Tensor)]
        results = tuple(map(self.find if written else self.define, fakes))
        enabled, dtype = self.autocast[results[0].device.type] if results else (False, None)
        self.calls.append(
            Call(
                op=op,
                name=name,
                overload=op._overloadname,
                args=positional,
                kwargs=named,
                results=results,
                writes_operand=bool(written),
                updates=_running_statistics(values),
                is_view=not written and operand is not None and any(_same_memory(operand, fake) for fake in fakes),
                # Autocast leaves in-place ops alone.
                autocast=dtype if enabled and not written else None,
                grad_enabled=self.grad_enabled or is_identity,
                location=self.location,
            )
        )
        return result


class _Interpreter(fx.Interpreter):
    """Runs the ops of Dynamo's graph under the recorder, and keeps its changes of mode from taking effect."""

    def __init__(self, graph: fx.GraphModule, recorder: _Recorder) -> None:
        super().__init__(graph)
        self.extra_traceback = False
        self.recorder = recorder
        self.outer_autocasts: list[_AutocastState] = []

    def run_node(self, node: fx.Node) -> Any:
        if node.op in ("placeholder", "get_attr", "output"):
            return super().run_node(node)
        name = _target_name(node)
        self.recorder.location = _locate(node) or self.recorder.location
        try:
            return self._run_call(node, name)
        except UnsupportedError as error:
            raise error.at(_HIGHER_ORDER_NAMES.get(name, name), self.recorder.location) from None
        except Exception as error:
            # Dynamo has run the same op, so this is a limit of the recording and not the user's mistake.
            reason = f"tracing it failed with {type(error).__name__}: {error}"
            raise UnsupportedError(reason).at(name, self.recorder.location) from error

    def _run_call(self, node: fx.Node, name: str) -> Any:
        recorder = self.recorder
        recorder.calls_before_node = len(recorder.calls)
        args, kwargs = self.fetch_args_kwargs_from_env(node)
        match name:
            case "_enter_autocast":
                self.outer_autocasts.append(recorder.autocast)
                with _autocast(recorder.autocast), torch.autocast(*args, **kwargs):
                    recorder.autocast = _get_autocast()
                return None
            case "_exit_autocast":
                recorder.autocast = self.outer_autocasts.pop()
                return None
            case "_set_grad_enabled":
                recorder.grad_enabled = bool(args[0])
                return None
            case "_get_data_attr":
                return torch.ops.aten.detach(args[0])
            case "truediv" if not isinstance(args[0], torch.Tensor) and isinstance(args[1], torch.Tensor):
                # PyTorch takes the reciprocal and multiplies. That gives the type, but the user wrote one op (N3).
                result = args[1].reciprocal()
                call = recorder.calls[-1]
                recorder.calls[-1] = dataclasses.replace(call, args=(*call.args, args[0]))
                return result
        if name in _FOR_EACH:
            # Autocast knows the ops on one tensor, but not those on lists.
            outer = recorder.autocast
            recorder.autocast = {kind: (False, dtype) for kind, (_, dtype) in outer.items()}
            results = _FOR_EACH[name](*args, **kwargs)
            recorder.autocast = outer
            return results
        if _WITHOUT_EFFECT.fullmatch(name):
            return None
        # A private or setting function may change PyTorch's state, so it must not even be tried.
        changes_state = re.match(r"_[^_]|set_|autocast_|clear_autocast", name) is not None
        if changes_state or name in _AUTOGRAD_METHODS or isinstance(node.target, HigherOrderOperator):
            raise UnsupportedError("it is not supported")
        if callable(node.target) and node.target in _WHOLE_FUNCTIONS:
            return recorder.record_whole(node.target, args, kwargs)
        result = super().run_node(node)
        if result is None and len(recorder.calls) == recorder.calls_before_node:
            raise UnsupportedError("its side effect is not supported")
        if "example_value" in node.meta and _describe(result) != _describe(node.meta["example_value"]):
            raise UnsupportedError("its result is traced with another type or shape than Dynamo found")
        return result


def capture(graph: fx.GraphModule, example_inputs: Sequence[Any]) -> Trace:
    """Must be called in the autocast and grad modes that the graph starts in, as Dynamo calls a backend."""
    placeholders = graph.graph.find_nodes(op="placeholder")
    fakes = [node.meta.get("example_value") for node in placeholders]
    calls = (node for node in graph.graph.nodes if node.op.startswith("call"))
    start = next(filter(None, map(_locate, calls)), Location("<unknown>", 0))
    recorder = _Recorder(start)
    grad_enabled = recorder.grad_enabled
    for position, (node, fake, example) in enumerate(zip(placeholders, fakes, example_inputs, strict=True)):
        if isinstance(fake, Symbolic):
            recorder.symbols[str(expression(fake))] = operator.itemgetter(position)
        elif isinstance(fake, torch.Tensor):
            try:
                if type(example) not in (torch.Tensor, torch.nn.Parameter):
                    raise UnsupportedError(f"tensors of the class {type(example).__name__} are not supported")
                is_parameter = isinstance(example, torch.nn.Parameter)
                recorder.inputs[recorder.define(fake)] = Input(position, node.name, example.requires_grad, is_parameter)
            except UnsupportedError as error:
                user = next(filter(None, map(_locate, node.users)), start)
                raise error.at(f"the input {node.name}", user) from None

    values = (node.meta.get("example_value") for node in graph.graph.nodes)
    fake_mode = next((value.fake_mode for value in values if isinstance(value, FakeTensor)), None) or FakeTensorMode()
    interpreter = _Interpreter(graph, recorder)
    switched_off = {kind: (False, dtype) for kind, (_, dtype) in recorder.autocast.items()}
    with torch.inference_mode(), _autocast(switched_off), fake_mode, recorder:
        outputs = interpreter.run(*fakes)
    if interpreter.outer_autocasts:
        raise UnsupportedError("it is entered and never left").at("torch.autocast", recorder.location)
    return Trace(
        device=recorder.device,
        inputs=recorder.inputs,
        symbols=recorder.symbols,
        calls=recorder.calls,
        outputs=list(tree_map_only(torch.Tensor, recorder.find, outputs)),
        final_grad_mode=None if recorder.grad_enabled == grad_enabled else recorder.grad_enabled,
        location=start,
    )
