"""Elementwise ops at their edges: signed zeros, infinities, NaN, ties, kinks, and the limits of each type."""

import math

import mpmath
import pytest
import torch
import torch.nn.functional as F
from forms import check_each
from harness import F32, F64, assert_identical, executor_for, gradients, leaves, through_halfulp


def safe_divisor(i, j):
    return j.where((j != 0) & ((j != -1) | (i != torch.iinfo(i.dtype).min)), 7)


UNARY = {
    **{name: getattr(torch, name) for name in ("exp2", "expm1", "log2", "log10", "log1p", "erfc", "logit")},
    **{name: getattr(torch, name) for name in ("tan", "asin", "acos", "atan", "sinh", "cosh", "asinh", "acosh")},
    **{
        name: getattr(torch, name)
        for name in ("atanh", "erfinv", "floor", "ceil", "round", "trunc", "frac", "sign", "sgn")
    },
    **{name: getattr(torch, name) for name in ("isposinf", "isneginf", "nan_to_num", "deg2rad", "rad2deg")},
    **{name: getattr(F, name) for name in ("softplus", "elu", "selu", "mish", "logsigmoid", "hardswish")},
    **{name: getattr(F, name) for name in ("hardsigmoid", "hardshrink", "softshrink", "softsign", "tanhshrink")},
    "signbit": lambda x: x.signbit() & ~x.isnan(),
    "round to tenths": lambda x: x.round(decimals=1),
    "round to tens": lambda x: x.round(decimals=-1),
    "logit with eps": lambda x: x.logit(0.25),
    "logit with bounds that cross": lambda x: x.logit(0.75),
    "nan_to_num with numbers": lambda x: x.nan_to_num(1, 2, -3),
    "sharp softplus": lambda x: F.softplus(x, beta=-2, threshold=1),
    "celu": lambda x: F.celu(x, 2.0),
    "threshold": lambda x: F.threshold(x, 0.5, -7),
    "clamp": lambda x: x.clamp(-1, 0.5),
}
BINARY = {
    **{name: getattr(torch, name) for name in ("atan2", "hypot", "xlogy", "copysign", "fmod", "remainder")},
    **{name: getattr(torch, name) for name in ("fmax", "fmin", "logaddexp", "logaddexp2", "isclose")},
    "xlog1py": torch.special.xlog1py,
    "floor": lambda x, y: x.div(y, rounding_mode="floor"),
    "trunc": lambda x, y: x.div(y, rounding_mode="trunc"),
    "heaviside": lambda x, y: x.detach().heaviside(y.detach()),
    "clamp": lambda x, y: x.clamp(y, torch.ones_like(y)),
    "clamp from above": lambda x, y: x.clamp(torch.ones_like(y), y),
    "prelu": lambda x, y: F.prelu(x[None], y)[0],
}
INTEGER = {
    "floor_divide": lambda i, j: i // safe_divisor(i, j),
    "trunc": lambda i, j: i.div(safe_divisor(i, j), rounding_mode="trunc"),
    "remainder": lambda i, j: i % j.where(j != 0, 7),
    "fmod": lambda i, j: i.fmod(j.where(j != 0, 7)),
    "by numbers": lambda i, j: i // 3 + i % -5 + 100 // j.where(j != 0, 7),
    "shift left": lambda i, j: i << j,
    "shift right": lambda i, j: i >> j,
    "pow": lambda i, j: i**j,
    "pow of numbers": lambda i, j: i**0 + i**11 + 3**j,
    "signs": lambda i, j: i.sign() + 4 * j.signbit() + 8 * i.heaviside(j),
    "whole already": lambda i, j: i.floor() + i.round() + j.nan_to_num() + i.fmin(j),
}
# PyTorch's scalar and vector kernels disagree on their gradient at NaN, or on the sign of a zero.
UNSETTLED = {"hardshrink", "softshrink", "fmax", "fmin", "clamp", "clamp from above"}
MAGNITUDES = [0, 0.25, 0.5, 1, 1.5, 2.5, 3, 20, 25, 1000, math.inf]
EDGES = [math.nan, *(sign * float(each) for each in MAGNITUDES for sign in (1, -1))]


def evaluate(cases, prepare, *operands):
    """By case: its result, and then its operands' gradients."""
    inputs = [leaves(*(x.clone() for x in operands)) for _ in cases]
    functions = list(cases.values())
    outputs = prepare(lambda inputs: [case(*given) for case, given in zip(functions, inputs, strict=True)])(inputs)
    found = iter(gradients(outputs, [x for given in inputs for x in given], [1.0] * len(cases)))
    return {name: [y, *(next(found) for _ in operands)] for name, y in zip(cases, outputs, strict=True)}


def eagerly(function):
    return function


def on(target, executor=None):
    return lambda function: through_halfulp(function, target=target, executor=executor or executor_for(target))


def pairs(numbers, dtype):
    numbers = torch.tensor(numbers, dtype=dtype)
    return torch.cartesian_prod(numbers, numbers).T.contiguous()


def edges_for(cases, dtype):
    return [torch.tensor(EDGES, dtype=dtype)] if cases is UNARY else list(pairs(EDGES, dtype))


@pytest.mark.parametrize("cases", [UNARY, BINARY], ids=["unary", "binary"])
def test_edges_agree_with_pytorch(cases):
    operands = edges_for(cases, F64)
    actual = evaluate(cases, on("cpu", "reference"), *operands)
    for name, expected in evaluate(cases, eagerly, *operands).items():
        settled = ~sum(each.isnan() for each in operands).bool() | (name not in UNSETTLED)
        (ours, *our_slopes), (theirs, *their_slopes) = actual[name], expected
        named = f"{name}: {{}}".format
        # PyTorch's logaddexp2(-1, -1) is not quite 0.
        atol = 1e-16 if name == "logaddexp2" else 0
        torch.testing.assert_close(ours, theirs, rtol=1e-14, atol=atol, equal_nan=True, msg=named)
        if name not in UNSETTLED:
            assert torch.equal(ours[theirs == 0].signbit(), theirs[theirs == 0].signbit()), name
        slopes = [[None if each is None else each[settled] for each in both] for both in (our_slopes, their_slopes)]
        torch.testing.assert_close(*slopes, equal_nan=True, msg=named)


@pytest.mark.parametrize("cases", [UNARY, BINARY], ids=["unary", "binary"])
def test_edges_have_the_same_bits_on_every_target(cases):
    operands = edges_for(cases, F32)
    expected = evaluate(cases, on("cpu", "reference"), *operands)
    for target in ("cpu", "sm_80"):
        check_each(assert_identical, evaluate(cases, on(target), *operands), expected)


def test_activations_are_finite_at_the_largest_inputs():
    names = ("elu", "mish", "logsigmoid", "hardswish", "hardsigmoid", "softsign", "tanhshrink", "softplus")
    cases = {name: UNARY[name] for name in names} | {"late threshold": lambda x: F.softplus(x, threshold=math.inf)}
    x = torch.tensor([100, 1e20, torch.finfo(F32).max])
    for name, tensors in evaluate(cases, on("cpu", "reference"), torch.cat([x, -x])).items():
        assert all(each.isfinite().all() for each in tensors), name


@pytest.mark.parametrize("dtype", [F32, F64], ids=str)
def test_no_step_overflows_or_vanishes_before_the_result_does(dtype):
    limits = torch.finfo(dtype)
    scales = torch.tensor(
        [limits.tiny * limits.eps, limits.tiny, 1, 2.0 ** (math.frexp(limits.max)[1] - 4)], dtype=dtype
    )
    mantissas, exponents = scales.frexp()

    def function(scales, exponents):
        return (5 * scales).hypot(12 * scales), scales.ldexp(-exponents)

    assert_identical(on("cpu")(function)(scales, exponents), [13 * scales, mantissas])


@pytest.mark.parametrize(
    ("dtype", "target", "executor"),
    [(torch.int8, "cpu", "reference"), (torch.int8, "cpu", "native"), (torch.int64, "sm_80", "simulator")],
    ids=str,
)
def test_integers_agree_with_pytorch(dtype, target, executor):
    limits = torch.iinfo(dtype)
    small = [0, 1, 2, 3, 7, limits.bits - 1, limits.bits, limits.max]
    operands = pairs([*small, *(-each for each in small), limits.min], dtype)
    check_each(
        assert_identical, evaluate(INTEGER, on(target, executor), *operands), evaluate(INTEGER, eagerly, *operands)
    )


@pytest.mark.parametrize(("target", "executor"), [("cpu", "reference"), ("cpu", "native"), ("sm_80", "simulator")])
def test_a_division_of_integers_that_has_no_result_is_a_located_error(target, executor):
    def divide(i, j, k):
        return i // j + i % k

    run, place = on(target, executor)(divide), f"test_pointwise.py:{divide.__code__.co_firstlineno + 1}"
    # The rest of a vector is zeros, which divide nothing.
    i = torch.tensor([7, -7, -(2**63)])
    for j, k, message in [
        ([1, 0, 1], [1, 1, 1], "floor_div.* divides an integer by zero"),
        ([1, 1, 1], [0, 1, 1], "remainder.* divides an integer by zero"),
        ([1, 1, -1], [1, 1, 1], "floor_div.* divides the least integer by -1"),
    ]:
        with pytest.raises(RuntimeError, match=f"{place}.*{message}"):
            run(i, torch.tensor(j), torch.tensor(k))
    assert run(i, torch.tensor([2, 2, 1]), torch.tensor([-2, 2, -1])).tolist() == [2, -3, -(2**63)]


def test_a_number_that_varies_gives_the_bits_of_a_constant():
    def function(x, y, number):
        return x.lerp(y, number), x.clamp(min=number), x % number

    x, y = pairs(EDGES, F32)
    numbers = [0.1, 0.3, 0.9]
    expected = [on("cpu", "reference")(function)(x, y, number) for number in numbers]
    run = through_halfulp(function, dynamic=True, executor="reference")
    for number, tensors in zip(numbers, expected, strict=True):
        assert_identical(run(x, y, number), tensors)


@pytest.mark.parametrize("dtype", [F32, F64], ids=str)
def test_erfinv_is_within_three_ulps_from_the_least_number_to_the_last_below_one(dtype):
    limits = torch.finfo(dtype)
    small, rest = (torch.logspace(math.log2(least), -1, 300, 2, dtype=F64) for least in (limits.tiny, limits.eps / 2))
    x = torch.cat([small, 1 - rest, torch.linspace(0.01, 0.99, 400, dtype=F64)]).to(dtype)
    y = through_halfulp(torch.erfinv)(x)
    ulps = y.nextafter(2 * y).double() - y.double()
    with mpmath.workprec(100):
        errors = [abs(mpmath.erfinv(a) - b) / c for a, b, c in zip(x.tolist(), y.tolist(), ulps.tolist(), strict=True)]
    assert all(error < 3 for error in errors)
