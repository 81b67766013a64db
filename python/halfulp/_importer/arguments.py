"""The function's arguments, and the scalars that are computed from them. Each is made when it is first needed."""

import functools
import itertools
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sympy
import torch

from .._device import Gpu, Host, device_for
from .._symbols import evaluator, expression
from .._trace import FromInputs, Location, Number, Size, Tensor, Trace, UnsupportedError
from .ir import Operation, Value, float_literal, tensor_type

UNSIGNED = (torch.uint16, torch.uint32, torch.uint64)
_SCALAR_DTYPES = {"i1": torch.bool, "i64": torch.int64, "index": torch.int64, "f64": torch.float64}


@dataclass(frozen=True)
class Argument:
    value: Value
    name: str
    from_inputs: FromInputs


def draw_seed(device: Host | Gpu, inputs: Sequence[Any]) -> torch.Tensor:
    """On a GPU a kernel draws it, so that no one waits, and each replay of a CUDA graph has a new one."""
    return device.empty((), torch.int64).random_()


def _permute(get: FromInputs, order: Sequence[int], inputs: Sequence[Any]) -> Any:
    return get(inputs).permute(order)


def _as_int8(get: FromInputs, inputs: Sequence[Any]) -> Any:
    return get(inputs).view(torch.int8)


def _move(get: FromInputs, device: Host | Gpu, inputs: Sequence[Any]) -> torch.Tensor:
    """A CPU scalar travels as a kernel's parameter, as in eager PyTorch: a copy would wait for the GPU."""
    tensor = get(inputs)
    moved = device.empty(tensor.shape, tensor.dtype)
    return moved.copy_(tensor) if tensor.dim() else moved.fill_(tensor)


class Arguments:
    def __init__(self, trace: Trace) -> None:
        self.all: list[Argument] = []
        # Scalars depend on arguments alone, so they stand first, outside every region.
        self.prologue: list[Operation] = []
        self.location: Location = trace.location
        self.tensors: dict[Tensor, Value] = {}
        self._stored_tensors: dict[Tensor, Value] = {}
        self._streams = itertools.count()
        self._trace = trace
        self._device = device_for(trace.device)
        self._scalars: dict[tuple[object, str], Value] = {}
        self._dimensions = {
            expression(size): (tensor, tensor.logical_order[axis])
            for tensor in reversed(trace.inputs)
            for axis, size in enumerate(tensor.shape)
            if not isinstance(size, int) and tensor.dtype not in UNSIGNED
        }
        self._is_differentiated = any(call.grad_enabled and not call.is_view for call in trace.calls)

    def _add(self, name: str, type: str, dtype: torch.dtype, from_inputs: FromInputs) -> Value:
        value = Value(f"%arg{len(self.all)}", type, dtype)
        self.all.append(Argument(value, name, from_inputs))
        return value

    def tensor(self, tensor: Tensor) -> Value:
        """An input arrives with its dimensions in the order of its strides, and its gradient leaves so."""
        if tensor not in self.tensors:
            value = stored = self._stored(tensor)
            if tensor.is_permuted:
                type = tensor_type(stored.dtype, tensor.shape)
                head, tail = f"train.transpose {{}} {tensor.logical_order}", f" : {stored.type} to {type}"
                value = Value(f"%s{len(self.prologue)}", type, stored.dtype, tensor.shape, stored.sources)
                self.prologue.append(Operation([value], head, [stored], tail, self.location))
            self.tensors[tensor] = value
        return self.tensors[tensor]

    def _stored(self, tensor: Tensor) -> Value:
        if tensor not in self._stored_tensors:
            given = self._trace.inputs[tensor]
            sources = frozenset([len(self.all)] if given.requires_grad and self._is_differentiated else [])
            dtype = given.true_dtype or tensor.dtype
            shape = tuple(tensor.shape[axis] for axis in tensor.memory_order)
            get: FromInputs = operator.itemgetter(given.position)
            if tensor.is_permuted:
                get = functools.partial(_permute, get, tensor.memory_order)
            if tensor.device != self._trace.device:
                get = functools.partial(_move, get, self._device)
            if dtype == torch.uint8:
                get = functools.partial(_as_int8, get)
            value = self._add(given.name, tensor_type(dtype, shape), dtype, get)
            value.shape, value.sources = shape, sources
            self._stored_tensors[tensor] = value
        return self._stored_tensors[tensor]

    def signed(self, tensor: Tensor) -> Value:
        """An input of unsigned integers, which the dialect lacks, as int64."""
        given, device = self._trace.inputs[tensor], self._device
        value = self._add(
            f"{given.name}.signed{len(self.all)}",
            tensor_type(torch.int64, tensor.shape),
            torch.int64,
            lambda inputs: device.empty(inputs[given.position].shape, torch.int64).copy_(inputs[given.position]),
        )
        value.shape = tensor.shape
        return value

    @functools.cached_property
    def seed(self) -> Value:
        """Drawn from torch's generator for each call (N12)."""
        return self._add("seed", "tensor<i64>", torch.int64, functools.partial(draw_seed, self._device))

    def next_stream(self) -> str:
        """The attribute that keeps an op's random numbers apart from those of others with the same seed."""
        return f"{next(self._streams)} : i32"

    def scalar(self, number: Number) -> Value:
        """A Python number as an operand. It enters wide (N3)."""
        if isinstance(number, bool | torch.SymBool):
            return self._operation("arith.constant", "i1", tail=f" {str(bool(number)).lower()}")
        if isinstance(number, complex):
            raise UnsupportedError("complex numbers are not supported")
        formula = expression(number)
        if isinstance(number, float | torch.SymFloat):
            if formula.free_symbols:
                return self._computed(formula, "f64")
            return self._operation("arith.constant", "f64", tail=f" {float_literal(float(number))} : f64")
        if formula.free_symbols:
            return self._operation("arith.index_cast {}", "i64", self._index(formula), tail=" : index to i64")
        return self._integer(int(formula), "i64")

    def index(self, size: Size) -> Value:
        return self._index(expression(size))

    def _index(self, formula: sympy.Expr) -> Value:
        if formula.is_Integer:
            return self._integer(int(formula), "index")
        if formula in self._dimensions:
            tensor, axis = self._dimensions[formula]
            source = self._stored(tensor)
            return self._operation("tensor.dim {}, {}", "index", source, self.index(axis), tail=f" : {source.type}")
        if formula.is_Pow and formula.exp.is_Integer and formula.exp > 0:
            name, terms = "muli", [formula.base] * int(formula.exp)
        elif (formula.is_Add or formula.is_Mul) and all(term.is_integer for term in formula.args):
            name, terms = "addi" if formula.is_Add else "muli", formula.args
        else:
            return self._computed(formula, "index")
        combine = functools.partial(self._operation, f"arith.{name} {{}}, {{}}", "index", tail=" : index")
        return functools.reduce(combine, map(self._index, terms))

    def _integer(self, value: int, type: str) -> Value:
        if not -(2**63) <= value < 2**63:
            raise UnsupportedError(f"the integer {value} does not fit in 64 bits")
        return self._operation("arith.constant", type, tail=f" {value} : {type}")

    def _computed(self, formula: sympy.Expr, type: str) -> Value:
        """Any other formula is left to Python, whose rules for division and powers are its own."""
        if (formula, type) not in self._scalars:
            compute = evaluator(formula, float if type == "f64" else int, self._trace.symbols)
            self._scalars[formula, type] = self._add(f"scalar{len(self.all)}", type, _SCALAR_DTYPES[type], compute)
        return self._scalars[formula, type]

    def _operation(self, head: str, type: str, *operands: Value, tail: str) -> Value:
        key = (head, operands, tail), type
        if key not in self._scalars:
            value = self._scalars[key] = Value(f"%s{len(self.prologue)}", type, _SCALAR_DTYPES[type])
            self.prologue.append(Operation([value], head, operands, tail, self.location))
        return self._scalars[key]
