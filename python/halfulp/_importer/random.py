"""Random tensors (N12). Each is arithmetic in the wide type on `train.random`, with a stream of its own."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch

from .._trace import Number, Size, UnsupportedError
from .builder import Builder, Operand, rule, wide_type
from .create import fill
from .elementwise import is_number
from .index import look_up, name_errors
from .ir import Value, slots, static
from .sort import sorting_positions


def random_rule(*names: str) -> Callable[[Callable[..., Value]], Callable[..., Value]]:
    """Registers a rule that takes no `generator`. Autocast converts the operands of none of these ops."""

    def register(function: Callable[..., Value]) -> Callable[..., Value]:
        @rule(*names)
        def draw(b: Builder, *args: Any, generator: torch.Generator | None = None, **kwargs: Any) -> Value:
            if generator is not None:
                raise UnsupportedError("a generator of its own is not supported")
            with b.under(None):
                return function(b, *args, **kwargs)

        return function

    return register


def _integers(b: Builder, bound: Size, dtype: torch.dtype, shape: Sequence[Size]) -> Value:
    sizes = [b.arguments.index(size) for size in shape if static(size) is None]
    head = "train.random below {} seed {}" + f" sizes({slots(sizes)})" * bool(sizes)
    attributes = {"stream": b.arguments.next_stream()}
    return b.emit(head, [bound, b.arguments.seed, *sizes], [(dtype, shape)], attributes, "{results}")[0]


def _precision(dtype: torch.dtype) -> int:
    return 1 - round(math.log2(torch.finfo(dtype).eps))


def unit(b: Builder, dtype: torch.dtype, shape: Sequence[Size], is_open: bool = False) -> Value:
    """Uniform from 0 up to 1, in f32 or f64. With `is_open`, it is not 0 either. Every step is exact."""
    count = 2 ** (_precision(dtype) - is_open)
    steps = _integers(b, count, torch.int64 if dtype == torch.float64 else torch.int32, shape)
    if is_open:
        steps = b.elementwise("add", steps, 0.5, dtype=dtype)
    return b.elementwise("mul", steps, 1 / count, dtype=dtype)


def _scaled(b: Builder, x: Value, scale: Operand, shift: Operand) -> Value:
    if isinstance(scale, Value) or not is_number(scale, 1):
        x = b.elementwise("mul", x, scale)
    return x if not isinstance(shift, Value) and is_number(shift, 0) else b.elementwise("add", x, shift)


def _standard_normal(b: Builder) -> Value:
    """By the transform of Box and Muller."""
    radius = b.elementwise("sqrt", b.elementwise("mul", _log_of_unit(b), -2))
    angle = b.elementwise("mul", unit(b, b.dtype, b.shape), math.tau)
    return b.elementwise("mul", radius, b.elementwise("cos", angle))


def _log_of_unit(b: Builder) -> Value:
    return b.elementwise("log", unit(b, b.dtype, b.shape, is_open=True))


def _typed(b: Builder, y: Value, like: Any, dtype: torch.dtype | None = None) -> Value:
    """Rounds to the type that the op was told, or else that of the tensor that it is like."""
    return b.convert_like(y, like) if dtype is None and isinstance(like, Value) else b.convert(y, b.dtype)


def _drawn(b: Builder, draw: Callable[[], Value], like: Any, dtype: torch.dtype | None = None) -> Value:
    """`draw` runs as if the call's result were wide."""
    with b.giving(wide_type(b.dtype) if b.dtype.is_floating_point else torch.float32):
        y = draw()
    return _typed(b, y, like, dtype)


def _uniform(b: Builder, low: Number, high: Number, like: Any, dtype: torch.dtype | None = None) -> Value:
    y = _drawn(b, lambda: _scaled(b, unit(b, b.dtype, b.shape), high - low, low), like, dtype)  # type: ignore[operator]
    # The range leaves out its end, to which a number may have been rounded.
    return b.elementwise("select", b.compare("lt", y, b.full_like(high, y, [])), y, low)


@random_rule("rand", "rand_like")
def rand(b: Builder, like: Any, *, dtype: torch.dtype | None) -> Value:
    return _uniform(b, 0, 1, like, dtype)


@random_rule("uniform")
def uniform(b: Builder, x: Value, low: Number, high: Number) -> Value:
    return fill(b, x, _uniform(b, low, high, x))


@random_rule("randn", "randn_like")
def randn(b: Builder, like: Any, *, dtype: torch.dtype | None) -> Value:
    return _drawn(b, lambda: _standard_normal(b), like, dtype)


@random_rule("normal.Tensor_float", "normal.float_Tensor", "normal.Tensor_Tensor", "normal.float_float")
def normal(b: Builder, mean: Operand, deviation: Operand, *size: Any, dtype: torch.dtype | None = None) -> Value:
    y = b.in_wide_type(lambda mean, deviation: _scaled(b, _standard_normal(b), deviation, mean), mean, deviation)
    # As in eager PyTorch, the parameters' gradients are zeros.
    return fill(b, y, b.stop_gradient(y)) if y.sources else y


def _overwrite(distribution: Callable[..., Value], b: Builder, x: Value, *parameters: Operand) -> Value:
    return fill(b, x, _drawn(b, lambda: distribution(b, *parameters), x))


def _normal(b: Builder, mean: Number, deviation: Number) -> Value:
    return _scaled(b, _standard_normal(b), deviation, mean)


def _log_normal(b: Builder, mean: Number, deviation: Number) -> Value:
    return b.elementwise("exp", _normal(b, mean, deviation))


def _exponential(b: Builder, rate: Number) -> Value:
    return b.elementwise("div", _log_of_unit(b), -rate)  # type: ignore[operator]


def _cauchy(b: Builder, median: Number, scale: Number) -> Value:
    angle = b.elementwise("mul", b.elementwise("sub", unit(b, b.dtype, b.shape, is_open=True), 0.5), math.pi)
    return _scaled(b, b.elementwise("div", b.elementwise("sin", angle), b.elementwise("cos", angle)), scale, median)


def _geometric(b: Builder, probability: Number) -> Value:
    rate = -math.log1p(-float(probability)) if probability < 1 else math.inf
    return b.elementwise("add", b.cast(_exponential(b, rate), torch.int64), 1, dtype=torch.int64)


def _bernoulli(b: Builder, probability: Operand) -> Value:
    return b.compare("lt", unit(b, b.dtype, b.shape), probability)


for _name, _distribution in {
    "normal.default": _normal,
    "log_normal": _log_normal,
    "exponential": _exponential,
    "cauchy": _cauchy,
    "geometric": _geometric,
    "bernoulli": _bernoulli,
}.items():
    random_rule(_name)(functools.partial(_overwrite, _distribution))  # type: ignore[arg-type]


@random_rule("bernoulli.default")
def bernoulli(b: Builder, probability: Value) -> Value:
    return _overwrite(_bernoulli, b, probability, probability)


def _between(b: Builder, low: Size, high: Size) -> Value:
    # The bound is unsigned, and the sum wraps.
    count = high - low
    bound = count - 2**64 if isinstance(count, int) and count >= 2**63 else count
    return b.elementwise("add", _integers(b, bound, torch.int64, b.shape), low, dtype=torch.int64)


@random_rule("randint")
def randint(b: Builder, *bounds_and_size: Any, dtype: torch.dtype | None) -> Value:
    *_, low, high, _ = 0, *bounds_and_size
    return b.convert(_between(b, low, high), b.dtype)


@random_rule("randint_like")
def randint_like(b: Builder, x: Value, *bounds: Size, dtype: torch.dtype | None) -> Value:
    *_, low, high = 0, *bounds
    if isinstance(high, Value):
        raise UnsupportedError("a tensor as the bound is not supported")
    return _typed(b, _between(b, low, high), x, dtype)


@random_rule("random")
def random(b: Builder, x: Value, *bounds: Size | None) -> Value:
    """With no upper bound, it goes as far as the type holds every integer."""
    if x.dtype.is_floating_point:
        largest = 2 ** _precision(x.dtype)
    else:
        largest = 1 if x.dtype == torch.bool else torch.iinfo(x.dtype).max
    *_, low, high = 0, None, *bounds
    return fill(b, x, _between(b, low or 0, largest + 1 if high is None else high))


@random_rule("randperm")
def randperm(b: Builder, count: Size, *, dtype: torch.dtype | None) -> Value:
    return b.convert(sorting_positions(b, _integers(b, 0, torch.int64, b.shape), 0), b.dtype)


@random_rule("multinomial")
def multinomial(b: Builder, weights: Value, count: Size, with_replacement: bool) -> Value:
    name_errors(b, ", whose weights must be finite, not negative and not all zero")
    axis, classes = weights.rank - 1, weights.shape[-1]
    weights = b.cast(weights, torch.float64)
    running = b.op("cumsum", [weights], (torch.float64, weights.shape), f"{{}} along {axis}")
    total = b.slice(running, axis, classes - 1, 1)
    with b.giving(torch.float64):
        if with_replacement:
            targets = b.elementwise("mul", unit(b, torch.float64, b.shape), total)
            picks = b.op("search_sorted", [targets, running], (torch.int64, b.shape), "{} in {} right")
        else:
            # Each class waits for an exponential time, with its weight as the rate.
            logarithms = b.elementwise("log", unit(b, torch.float64, weights.shape, is_open=True))
            picks = b.slice(sorting_positions(b, b.elementwise("div", weights, logarithms), axis), axis, 0, count)
    least = b.reduce("min", weights, [axis], torch.float64, keep=True)
    # A pick that is out of range makes the lookup an error.
    for is_valid in (b.compare("ge", least, 0), b.compare("gt", total, 0), b.compare("lt", total, math.inf)):
        picks = b.elementwise("select", is_valid, picks, classes)
    return look_up(b, b.iota(classes), [picks])
