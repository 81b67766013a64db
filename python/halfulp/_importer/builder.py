"""Emits ops of the train dialect for the call that is being imported."""

import contextlib
import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeAlias, TypeVar

import torch

from .._trace import Body, Call, Number, Size, Tensor, UnsupportedError
from .arguments import Arguments
from .ir import Autocast, Operation, Shape, Value, float_literal, same, slots, static, tensor_type, types
from .policies import runs_in_f32

Operand: TypeAlias = Value | Number
ResultType: TypeAlias = tuple[torch.dtype, Sequence[Size]]
Rule: TypeAlias = Callable[..., Value | Sequence[Value]]
AnyRule = TypeVar("AnyRule", bound=Rule)

RULES: dict[str, Rule] = {}


def rule(*names: str, namespace: str = "aten") -> Callable[[AnyRule], AnyRule]:
    """Registers how to import ATen ops, and their in-place forms. A name with an overload wins over one without.

    A rule takes the builder and then the op's arguments in the order of its schema, with a Value for each tensor.
    It gives the op's results, and then the next value of each tensor that the call updates.
    """

    def register(function: AnyRule) -> AnyRule:
        RULES.update((f"{namespace}.{name}", function) for name in names)
        return function

    return register


def axis_of(x: Value | Tensor, dim: Size) -> int:
    if not x.shape:
        raise UnsupportedError("a dimension of a tensor of rank 0 is not supported")
    return int(dim) % len(x.shape)


def wide_type(dtype: torch.dtype) -> torch.dtype:
    """The type that an op with this result computes in (N3)."""
    return torch.float32 if dtype in (torch.bfloat16, torch.float16) else dtype


def promoted_type(values: Sequence[Value]) -> torch.dtype:
    """Floating tensors decide before others, and then those that have dimensions."""
    floating = [each for each in values if each.dtype.is_floating_point] or values
    deciding = [each for each in floating if each.rank] or floating
    return functools.reduce(torch.promote_types, (each.dtype for each in deciding))


def broadcast_shape(*shapes: Sequence[Size]) -> Shape:
    columns = itertools.zip_longest(*map(reversed, shapes), fillvalue=1)
    # Of sizes that must be equal, a static one says most.
    candidates = ([size for size in column if static(size) != 1] or [1] for column in columns)
    return tuple(reversed([min(sizes, key=lambda size: static(size) is None) for sizes in candidates]))


def reduced_shape(x: Value, axes: Sequence[int]) -> list[Size]:
    return [size for axis, size in enumerate(x.shape) if axis not in axes]


def _attribute(value: float | int | str) -> str:
    return f"{float_literal(value)} : f64" if isinstance(value, float) else str(value)


class Builder:
    # The call that is being imported.
    call: Call

    def __init__(self, arguments: Arguments, import_body: Callable[[Body, Sequence[Value]], list[Value]]) -> None:
        self.arguments = arguments
        self.import_body = import_body
        self.operations: list[Operation] = []
        # The call's region and results, which a rule may change for a while.
        self.autocast: Autocast | None = None
        self.results: Sequence[Tensor] = ()
        # The last call that was imported as the calls of a function.
        self.decomposed: Call | None = None
        self._numbers = itertools.count()

    @property
    def name(self) -> str:
        return self.call.name

    @property
    def dtype(self) -> torch.dtype:
        return self.results[0].dtype

    @property
    def shape(self) -> Shape:
        return self.results[0].shape

    @contextlib.contextmanager
    def under(self, autocast: Autocast | None) -> Iterator[None]:
        outer, self.autocast = self.autocast, autocast
        try:
            yield
        finally:
            self.autocast = outer

    @contextlib.contextmanager
    def giving(self, dtype: torch.dtype) -> Iterator[None]:
        """As if the call's first result had this type."""
        outer, self.results = self.results, [dataclasses.replace(self.results[0], dtype=dtype)]
        try:
            yield
        finally:
            self.results = outer

    def emit(
        self,
        head: str,
        operands: Sequence[Operand],
        results: Sequence[ResultType],
        attributes: Mapping[str, float | int | str] | None = None,
        signature: str = "({operands}) -> ({results})",
    ) -> list[Value]:
        """`head` is the op's custom form up to its attributes, with a {} for each operand."""
        values = [each if isinstance(each, Value) else self.arguments.scalar(each) for each in operands]
        sources = frozenset[int]().union(*(value.sources for value in values))
        retyped = any(value.may_be_retyped for value in values) or not self._is_as_traced()
        made = [
            Value(f"%{next(self._numbers)}", tensor_type(dtype, shape), dtype, tuple(shape)) for dtype, shape in results
        ]
        for value in made:
            if value.dtype.is_floating_point:
                value.sources, value.may_be_retyped = sources, retyped and value.dtype != torch.float64
        listed = ", ".join(f"{name} = {_attribute(value)}" for name, value in (attributes or {}).items())
        if len(made) == 1:
            signature = signature.replace("({results})", "{results}")
        typed = signature.format(*(value.type for value in values), operands=types(values), results=types(made))
        tail = f"{f' {{{listed}}}' if listed else ''} : {typed}"
        self.operations.append(Operation(made, head, values, tail, self.arguments.location, self.autocast))
        return made

    def op(self, name: str, operands: Sequence[Operand], result: ResultType, syntax: str = "") -> Value:
        """An op with one result and the usual signature. By default its operands are simply listed."""
        syntax = syntax or slots(operands)
        return self.emit(f"train.{name} {syntax}", operands, [result])[0]

    def elementwise(self, name: str, *operands: Operand, dtype: torch.dtype | None = None, syntax: str = "") -> Value:
        """By default, with the type of the call's result."""
        shape = broadcast_shape(*(operand.shape for operand in operands if isinstance(operand, Value)))
        return self.op(name, operands, (dtype or self.dtype, shape), syntax)

    def compare(self, predicate: str, lhs: Operand, rhs: Operand) -> Value:
        return self.elementwise("compare", lhs, rhs, dtype=torch.bool, syntax=f"{predicate} {{}}, {{}}")

    def reduce(self, name: str, x: Value, axes: Sequence[int], dtype: torch.dtype, keep: bool = False) -> Value:
        y = self.op(name, [x], (dtype, reduced_shape(x, axes)), f"{{}} over {sorted(axes)}")
        return self.reshape(y, [1 if axis in axes else size for axis, size in enumerate(x.shape)]) if keep else y

    # Types.

    def cast(self, x: Value, dtype: torch.dtype) -> Value:
        """A value of its own (N8), even if the type seems to be the same: autocast may yet change x's."""
        (y,) = self.emit("train.cast {}", [x], [(dtype, x.shape)], signature="{0} to {results}")
        y.may_be_retyped = False
        if dtype == x.dtype:
            y.viewed = x, lambda new: new
        return y

    def convert(self, x: Value, dtype: torch.dtype) -> Value:
        return x if x.dtype == dtype and not x.may_be_retyped else self.cast(x, dtype)

    def cast_like(self, x: Value, models: Sequence[Value], traced: torch.dtype, as_operand: bool = False) -> Value:
        """To the type that `models` will promote to, which under PyTorch's own policy is `traced`."""
        floating = [each for each in models if each.dtype.is_floating_point]
        head = f"train.cast_like {slots([x, *floating])}" + " as_operand" * as_operand
        (y,) = self.emit(head, [x, *floating], [(traced, x.shape)])
        y.sources = x.sources
        y.may_be_retyped = traced != promoted_type(models) or any(each.may_be_retyped for each in models)
        if traced == x.dtype:
            y.viewed = x, lambda new: new
        return y

    def written_as(self, x: Value, traced: torch.dtype) -> Value:
        """An operand that PyTorch's autocast converted to `traced`. Its true type is left to the policy."""
        return x if x.dtype == traced else self.cast_like(x, [x], traced, as_operand=True)

    def convert_like(self, x: Value, *models: Value) -> Value:
        """To the type of `models`, whatever the user's policy makes that."""
        dtype = promoted_type(models)
        is_open = any(each.may_be_retyped for each in models)
        return self.cast_like(x, models, dtype) if is_open else self.convert(x, dtype)

    def stop_gradient(self, x: Value) -> Value:
        (y,) = self.emit("train.stop_gradient {}", [x], [(x.dtype, x.shape)], signature="{0}")
        y.sources, y.viewed = frozenset(), (x, lambda new: new)
        return y

    def in_wide_type(self, compute: Callable[..., Value], *operands: Operand | None) -> Value:
        """Makes one op of several (N3): widens the tensors, computes, and rounds once to the call's result type.

        The gradients inside are wide too, so backward also rounds only where the one op would.
        """
        dtype = wide_type(self.dtype)
        with self.under(None), self.giving(dtype):
            y = compute(*(self.convert(each, dtype) if isinstance(each, Value) else each for each in operands))
        if runs_in_f32(self.name, self.autocast):
            return y if y.dtype == self.dtype else self.cast_like(y, [y], self.dtype)
        models = [each for each in operands if isinstance(each, Value)]
        if models and promoted_type(models) != self.dtype:
            models = [each for each in models if each.dtype == self.dtype]
        return self.convert_like(y, *models) if models else self.convert(y, self.dtype)

    def rearranged(self, x: Value, move: Callable[[Value], Value]) -> Value:
        """An operand whose elements `move` on their way into an op, with no rounding of its gradient on the way back.

        They move wide, and are narrowed as autocast does. Both casts are exact, and the second passes a gradient
        unrounded (N8).
        """
        with self.under(None):
            if not x.sources or (x.dtype == wide_type(x.dtype) and not x.may_be_retyped):
                return move(x)
            wide = self.cast(x, torch.float32)
            moved = move(wide)
            if moved is wide:
                self.operations.pop()
                return x
            return self.cast_like(moved, [x], x.dtype, as_operand=True)

    def _is_as_traced(self) -> bool:
        return self.autocast is None or self.autocast.is_pytorchs

    # Shapes.

    def _sized(self, head: str, operands: Sequence[Operand], result: ResultType) -> Value:
        sizes = [self.arguments.index(size) for size in result[1] if static(size) is None]
        head += f" sizes({slots(sizes)})" if sizes else ""
        signature = "{0} to {results}" if operands else "{results}"
        return self.emit(head, [*operands, *sizes], [result], signature=signature)[0]

    def mixed(self, sizes: Sequence[Size]) -> tuple[str, list[Value]]:
        """A list of constants and values: its syntax, and the values."""
        entries = ("{}" if size is None else str(size) for size in map(static, sizes))
        return f"[{', '.join(entries)}]", [self.arguments.index(size) for size in sizes if static(size) is None]

    def full(self, value: Number, dtype: torch.dtype, shape: Sequence[Size]) -> Value:
        y = self._sized("train.full {}", [value], (dtype, shape))
        y.may_be_retyped = False
        return y

    def full_like(self, value: Number, model: Value, shape: Sequence[Size]) -> Value:
        if not model.may_be_retyped:
            return self.full(value, model.dtype, shape)
        return self.convert_like(self.full(value, torch.float32, shape), model)

    def iota(self, size: Size, axis: int = 0, rank: int = 1) -> Value:
        """The positions along one axis of a tensor of that rank, ready to broadcast."""
        return self.reshape(self._sized("train.iota", [], (torch.int64, [size])), [size, *[1] * (rank - axis - 1)])

    def reshape(self, x: Value, shape: Sequence[Size], distinct: bool = False) -> Value:
        """With `distinct` the result is a value of its own, so that where gradients round hangs on no size (N10)."""
        if same(x.shape, shape) and not (distinct and x.sources):
            return x
        y = self._sized("train.reshape {}", [x], (x.dtype, shape))
        y.viewed = x, lambda new: self.reshape(new, x.shape)
        return y

    def broadcast(self, x: Value, shape: Sequence[Size]) -> Value:
        return x if same(x.shape, shape) else self._sized("train.broadcast {}", [x], (x.dtype, shape))

    def transpose(self, x: Value, order: Sequence[int]) -> Value:
        if list(order) == sorted(order):
            return x
        result = x.dtype, [x.shape[axis] for axis in order]
        (y,) = self.emit(f"train.transpose {{}} {list(order)}", [x], [result], signature="{0} to {results}")
        y.viewed = x, lambda new: self.transpose(new, sorted(range(x.rank), key=order.__getitem__))
        return y

    def slice(self, x: Value, axis: int, offset: Size, size: Size, step: int = 1) -> Value:
        if same([offset, size], [0, x.shape[axis]]):
            return x
        syntax, values = self.mixed([offset, size, step])
        result = x.dtype, [*x.shape[:axis], size, *x.shape[axis + 1 :]]
        (y,) = self.emit(
            f"train.slice {{}} along {axis} {syntax}", [x, *values], [result], signature="{0} to {results}"
        )

        def put_back(new: Value) -> Value:
            after = self.slice(x, axis, offset + size, x.shape[axis] - offset - size)
            return self.concat([self.slice(x, axis, 0, offset), new, after], axis, x.shape)

        if step == 1:
            y.viewed = x, put_back
        return y

    def concat(self, pieces: Sequence[Value], axis: int, shape: Sequence[Size]) -> Value:
        pieces = [piece for piece in pieces if piece.sources or static(piece.shape[axis]) != 0] or pieces[:1]
        syntax = f"{slots(pieces)} along {axis}"
        return self.op("concat", pieces, (pieces[0].dtype, shape), syntax)
