"""Every op, forward and backward. A family's cases share one compiled graph, but each has its own inputs."""

import inspect
import itertools
import os

import pytest
import torch
from cases import FAMILIES, operand
from forms import check_each
from harness import (
    BF16,
    F16,
    F32,
    F64,
    as_list,
    assert_identical,
    autocast,
    compiled_and_reference,
    executor_for,
    gradients,
    leaves,
    never_recompiling,
    through_halfulp,
)  # fmt: skip

each_family = pytest.mark.parametrize("family", FAMILIES)

# Their backward reads their rounded result, so it is not the wide one rounded.
READS_ITS_RESULT = {
    "exp",
    "sqrt",
    "rsqrt",
    "tanh",
    "sigmoid",
    "pow",
    "pow of a number",
    "softmax",
    "softmax of columns",
}
# These are several ops, each of which rounds.
SEVERAL_OPS = {"through views", "minimum", "clamp by tensors", "assign a slice"}


def in_turn(settings):
    """Each family with one of `settings`, or under HALFULP_EXHAUSTIVE with all of them."""
    if "HALFULP_EXHAUSTIVE" in os.environ:
        return [(family, *setting) for family in FAMILIES for setting in settings]
    return [(family, *setting) for family, setting in zip(FAMILIES, itertools.cycle(settings))]


def as_one_function(family):
    cases = list(FAMILIES[family].values())

    def run(inputs):
        # Cloned, because PyTorch itself would take an output that is only a view of an input.
        return [[y.clone() for y in as_list(case(*given))] for case, given in zip(cases, inputs, strict=True)]

    return run


def evaluate(family, run, dtype, n=5, m=19):
    """By case: its outputs, and its inputs' gradients."""
    seeds = itertools.count()
    inputs = [
        leaves(*(operand(name, n, m, dtype, next(seeds)) for name in inspect.signature(case).parameters))
        for case in FAMILIES[family].values()
    ]
    outputs = run(inputs)
    found = iter(gradients(list(itertools.chain(*outputs)), list(itertools.chain(*inputs))))
    return {
        name: (ys, [next(found) for _ in xs]) for name, xs, ys in zip(FAMILIES[family], inputs, outputs, strict=True)
    }


def check_cases(check, actual, expected):
    """A case whose gradients are not expected has only its outputs checked."""
    wanted = {name: [*outputs, *found] for name, (outputs, found) in expected.items()}
    check_each(check, {name: [*itertools.chain(*actual[name])][: len(wanted[name])] for name in wanted}, wanted)


def assert_as_in_pytorch(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=1e-11, atol=1e-12, equal_nan=True)
    assert [each is not None and each.requires_grad for each in actual] == [
        each is not None and each.requires_grad for each in expected
    ]


@each_family
def test_f64_agrees_with_pytorch(family):
    function = as_one_function(family)
    check_cases(assert_as_in_pytorch, evaluate(family, through_halfulp(function), F64), evaluate(family, function, F64))


@pytest.mark.parametrize(
    ("family", "target", "dtype", "n", "m"),
    [
        *in_turn([("cpu", F32, 5, 19)]),
        *in_turn([("cpu", F16, 1, 70), ("cpu", BF16, 0, 7)]),
        *in_turn([("sm_80", F32, 5, 19), ("sm_90a", BF16, 16, 24)]),
        *in_turn([("sm_80", F64, 3, 10), ("sm_89", F16, 1, 70), ("sm_89", BF16, 0, 7)]),
    ],
    ids=str,
)
def test_compiled_code_has_the_bits_of_the_reference(family, target, dtype, n, m):
    runs = compiled_and_reference(as_one_function(family), target)
    check_cases(assert_identical, *(evaluate(family, run, dtype, n, m) for run in runs))


@pytest.mark.parametrize(("family", "target"), in_turn([("cpu",), ("sm_80",)]))
def test_one_dynamic_program_has_the_bits_of_static_ones(family, target):
    function = as_one_function(family)
    run = through_halfulp(function, dynamic=True, target=target, executor=executor_for(target))
    results = {(7, 11): evaluate(family, run, BF16, 7, 11)}
    with never_recompiling():
        # Rows of 40 take a GPU's aligned variants.
        for sizes in [(18, 37), (18, 40)]:
            results[sizes] = evaluate(family, run, BF16, *sizes)
    for sizes, native in results.items():
        reference = evaluate(family, through_halfulp(function, target=target, executor="reference"), BF16, *sizes)
        check_cases(assert_identical, native, reference)


@each_family
def test_an_op_rounds_once_forward_and_backward(family):
    """N3 and N8: a bf16 op is the f32 op, rounded. Each input has a second use, which shows an early rounding."""
    if family == "attention":
        pytest.skip("attention alone rounds inside")
    function = as_one_function(family)

    def with_second_uses(inputs):
        return [[*ys, *(x.clone() for x in xs)] for ys, xs in zip(function(inputs), inputs, strict=True)]

    narrow, wide = (
        evaluate(family, through_halfulp(with_second_uses, executor="reference"), each) for each in (BF16, F32)
    )

    def assert_rounded(actual, exact):
        assert_identical(actual, [y if x is None else y.to(x.dtype) for x, y in zip(actual, exact, strict=True)])

    expected = {
        name: (outputs, [] if name in READS_ITS_RESULT else found)
        for name, (outputs, found) in wide.items()
        if name not in SEVERAL_OPS
    }
    check_cases(assert_rounded, narrow, expected)


@each_family
@pytest.mark.parametrize(("given", "low"), [(F32, BF16), (F16, F16)], ids=["f32-bf16", "f16-f16"])
def test_autocast_gives_pytorchs_types(family, given, low):
    """N5, with the policy of the CPU."""
    function = as_one_function(family)

    def in_region(inputs):
        with autocast(low):
            return function(inputs)

    def assert_types(actual, expected):
        assert [each is None or each.dtype for each in actual] == [each is None or each.dtype for each in expected]

    actual = evaluate(family, through_halfulp(in_region, executor="reference"), given)
    check_cases(assert_types, actual, evaluate(family, in_region, given))
