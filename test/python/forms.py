"""Checks many forms of a family's ops in one graph, on the reference interpreter, which compiles nothing."""

import inspect
import itertools

import pytest
import torch
from cases import operand
from harness import BF16, F32, F64, assert_identical, autocast, gradients, leaves, through_halfulp


def evaluate(forms, dtype, compiled, second_uses=False, low=None, n=5, m=7):
    """By form: its result, and the gradients of its operands."""

    def run(inputs):
        with autocast(low or BF16, enabled=low is not None):
            results = [form(*given).clone() for form, given in zip(forms.values(), inputs, strict=True)]
        return results, [x.clone() for given in inputs for x in given if second_uses]

    seeds = itertools.count()
    inputs = [
        leaves(*(operand(name, n, m, dtype, next(seeds)) for name in inspect.signature(form).parameters))
        for form in forms.values()
    ]
    results, uses = (through_halfulp(run, executor="reference") if compiled else run)(inputs)
    found = iter(gradients([*results, *uses], list(itertools.chain(*inputs))))
    return {name: [y, *(next(found) for _ in xs)] for name, xs, y in zip(forms, inputs, results, strict=True)}


def check_each(check, actual, expected):
    failures = []
    for name, tensors in expected.items():
        try:
            check(actual[name], tensors)
        except AssertionError as error:
            failures.append(f"{name}: {error}")
    if failures:
        pytest.fail("\n".join(failures))


def check_against_pytorch(forms):
    def check(actual, expected):
        torch.testing.assert_close(actual, expected, rtol=1e-11, atol=1e-12, equal_nan=True)

    check_each(check, evaluate(forms, F64, compiled=True), evaluate(forms, F64, compiled=False))


def check_rounding_once(forms):
    """N3 and N8: a bf16 op is the f32 op, rounded. Each input has a second use, which shows an early rounding."""

    def check(actual, exact):
        assert_identical(actual, [y if x is None else y.to(x.dtype) for x, y in zip(actual, exact, strict=True)])

    check_each(check, *(evaluate(forms, dtype, compiled=True, second_uses=True) for dtype in (BF16, F32)))


def check_autocast_types(forms):
    def check(actual, expected):
        assert actual[0].dtype == expected[0].dtype

    check_each(check, *(evaluate(forms, BF16, compiled, low=BF16) for compiled in (True, False)))
