"""The dispatch mode that notes each ATen call."""

import dataclasses
import inspect
import re
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._dispatch.python import enable_python_dispatcher
from torch._ops import OpOverload
from torch._subclasses import FakeTensor
from torch.fx.experimental.symbolic_shapes import has_free_unbacked_symbols
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from .._symbols import example_size, expression
from .._trace import Call, FromInputs, Input, Location, Number, Size, Tensor, UnsupportedError
from .modes import DEVICE_TYPES, get_autocast, under_autocast

# Questions about a tensor's metadata.
_QUERY = re.compile(r"prim\.\w+|aten\.(sym_\w+|is_\w+|size|stride|dim|numel|result_type|promote_types)")
_FACTORY = re.compile(
    r"aten\.((zeros|ones|empty|full|rand|randn|randint)(_like)?|arange|eye|scalar_tensor|linspace|logspace|normal|randperm)"
)
# Where and how a result is stored, which is checked on the result itself.
_STORAGE_ARGUMENTS = {"layout", "device", "pin_memory", "memory_format", "non_blocking", "copy"}


def _size(size: Size) -> Size:
    """Only a static 1 broadcasts in the dialect, so a formula that is 1 in this call is guarded to stay so."""
    return 1 if example_size(size) == 1 and size == 1 else size


def _memory_order(fake: torch.Tensor) -> tuple[int, ...]:
    """A dimension of one element, or an expanded one, has no place in memory, and keeps the one that it has."""
    strides = [example_size(stride) for stride in fake.stride()]
    placed = {axis: stride for axis, stride in enumerate(strides) if stride and example_size(fake.shape[axis]) != 1}
    longest_first = iter(sorted(placed, key=lambda axis: -placed[axis]))
    return tuple(next(longest_first) if axis in placed else axis for axis in range(fake.dim()))


def _same_memory(first: torch.Tensor, second: torch.Tensor) -> bool:
    return first.untyped_storage() is second.untyped_storage()


def _running_statistics(arguments: dict[str, Any]) -> tuple[Tensor, ...]:
    """A norm updates these in training, though its schema does not say so."""
    if not arguments.get("training", arguments.get("use_input_stats")):
        return ()
    return tuple(arguments[name] for name in ("running_mean", "running_var") if arguments.get(name) is not None)


class Recorder(TorchDispatchMode):
    def __init__(self, location: Location) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.location = location
        self.device = torch.device("cpu")
        self.autocast = get_autocast()
        self.grad_enabled = torch.is_grad_enabled()
        self.inputs: dict[Tensor, Input] = {}
        self.symbols: dict[str, FromInputs] = {}
        self.calls: list[Call] = []
        self.calls_before_node = 0
        self.rebound: list[tuple[Tensor, Call]] = []
        # By id. Each fake tensor is kept, so that its id stays its own.
        self._tensors: dict[int, tuple[torch.Tensor, Tensor]] = {}
        # By id: the fake tensors that are one object in eager PyTorch, where `x.contiguous()` may be x.
        self._twins: dict[int, list[torch.Tensor]] = {}
        # By id: the input that a fake tensor was, before it was rebound.
        self._first: dict[int, Tensor] = {}
        # The views that are imported as copies, since their base is not the op's first argument: each with its call.
        self._copied_views: list[tuple[torch.Tensor, Call]] = []

    def define(self, fake: torch.Tensor) -> Tensor:
        if not isinstance(fake, FakeTensor):
            raise UnsupportedError(f"tensors of the class {type(fake).__name__} are not supported")
        device = fake.fake_device
        if device.type not in DEVICE_TYPES:
            raise UnsupportedError(f"a tensor is on {device}, and only CPU and CUDA tensors are supported")
        if device.type == "cuda":
            if self.device.type == "cuda" and device != self.device:
                raise UnsupportedError(f"a graph runs on one GPU, but this uses {self.device} and {device}")
            self.device = device
        if fake.layout != torch.strided or fake.is_nested or fake.is_neg():
            raise UnsupportedError("only dense tensors are supported")
        tensor = Tensor(fake.dtype, tuple(map(_size, fake.shape)), _memory_order(fake), device)
        self._tensors[id(fake)] = fake, tensor
        return tensor

    def redefine(self, fake: torch.Tensor, tensor: Tensor) -> None:
        self._tensors[id(fake)] = fake, tensor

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
        if name == "aten.detach_" and self._is_unseen(args[0]):
            self.calls[-1] = dataclasses.replace(self.calls[-1], grad_enabled=False)
            return args[0]
        if torch.Tag.inplace_view in op.tags:
            return self._view_in_place(op, args, kwargs)
        # The op takes its usual way from here, so that types and sizes are those that Dynamo saw.
        with torch.inference_mode(False), torch.no_grad(), enable_python_dispatcher(), under_autocast(self.autocast):
            result = op(*args, **kwargs)
        if name in ("aten.item", "aten._local_scalar_dense"):
            self._read_number(self.find(args[0]), result)
            return result
        # torch.zeros(), torch.tensor() and their like end in a detach, which is none of the user's.
        if name == "aten.detach" and self._is_unseen(args[0]) and _FACTORY.fullmatch(self.calls[-1].name):
            self.redefine(result, self.find(args[0]))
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
        views_before = len(self._copied_views)
        result = function(*args, **kwargs)
        if len(self.calls) == self.calls_before_node:
            return result  # It handed back an operand.
        # An op inside may have handed back an operand, and so defined it anew.
        self._tensors.update((id(fake), (fake, tensor)) for fake, tensor in operands)
        del self._copied_views[views_before:]
        last, name = self.calls[-1], f"aten.{function.__name__}"
        self.calls[self.calls_before_node :] = [
            dataclasses.replace(
                last, op=function, name=name, overload="functional", args=given, kwargs={}, results=(self.find(result),)
            )
        ]
        return result

    def data_of(self, fake: torch.Tensor) -> Any:
        """`fake.data`: a detached view, whose overload is named "data"."""
        view = torch.ops.aten.detach(fake)
        self.calls[-1] = dataclasses.replace(self.calls[-1], overload="data")
        return view

    def set_data(self, fake: torch.Tensor, data: torch.Tensor) -> None:
        """`fake.data = data`: from here on it is a view of `data`, whose gradient goes where it went before."""
        if not any(map(self._input_behind, self._twins_of(fake))) or fake.shape != data.shape:
            raise UnsupportedError("only an input's data can be replaced, and only by a tensor of its shape")
        for twin in self._twins_of(fake):
            view = self.data_of(data)
            args = self.find(data), self.find(twin)
            self.calls[-1] = dataclasses.replace(self.calls[-1], name="aten.set_data", args=args, grad_enabled=True)
            self._rebind(twin, view)

    def _view_in_place(self, op: OpOverload, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        """Records `x.t_()` as `x = x.t()`."""
        name = op.overloadpacket.__name__.removesuffix("_")
        twins = self._twins_of(args[0])
        if name in ("set", "resize", "resize_as") or (name != "detach" and any(map(self._input_behind, twins))):
            raise UnsupportedError("it changes a tensor's storage, or an input's shape")
        view_op = getattr(getattr(torch.ops.aten, name), "int" if name == "transpose" else op._overloadname)
        for twin in twins:
            with torch.inference_mode(False), torch.no_grad(), enable_python_dispatcher():
                view = self._record(
                    view_op, f"aten.{name}", (twin, *args[1:]), kwargs, view_op(twin, *args[1:], **kwargs)
                )
                if name != "detach":
                    op(twin, *args[1:], **kwargs)
            self.calls[-1] = dataclasses.replace(self.calls[-1], grad_enabled=True)
            self._rebind(twin, view)
        return args[0]

    def _twins_of(self, fake: torch.Tensor) -> list[torch.Tensor]:
        return self._twins.setdefault(id(fake), [fake])

    def _input_behind(self, fake: torch.Tensor) -> Tensor | None:
        first = self._first.get(id(fake)) or self.find(fake)
        return first if first in self.inputs else None

    def _rebind(self, fake: torch.Tensor, view: torch.Tensor) -> None:
        """From here on `fake` stands for `view`, which the last call made."""
        if given := self._input_behind(fake):
            self._first[id(fake)] = given
            self.rebound.append((given, self.calls[-1]))
        self.redefine(fake, self.find(view))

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
        if written not in ([], [0]):
            raise UnsupportedError("it changes another argument than its first")
        if name.startswith("aten.as_strided") and not args[0].is_contiguous():
            raise UnsupportedError("its operand must be contiguous")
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
            twins, result = self._twins_of(result), torch.ops.aten.alias(result)
            twins.append(result)
            self._twins[id(result)] = twins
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
        if written:
            self._refuse_copied_views_of(args[0])
        elif not self.calls[-1].is_view:
            operands = [each for each in tree_leaves(args) if isinstance(each, FakeTensor)]
            self._copied_views += [(y, self.calls[-1]) for y in fakes if any(_same_memory(x, y) for x in operands)]
        return result

    def _refuse_copied_views_of(self, changed: torch.Tensor) -> None:
        for view, call in self._copied_views:
            if _same_memory(view, changed):
                raise UnsupportedError("it gives a view of memory that later changes in place").at(
                    call.name, call.location
                )
