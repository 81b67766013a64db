"""Asserts, numbers read from tensors, and code that Dynamo does not look into."""

import pytest
import torch
from harness import both_ways, executor_for, normal, through_halfulp


@pytest.mark.parametrize("target", ["cpu", "sm_80"])
def test_an_assert_on_a_tensor_is_checked_at_each_call(target):
    def guarded(x):
        # Dynamo makes this of an assert, but not of one that pytest has rewritten.
        torch._assert_async(x.isfinite().all(), 'not "finite" {0}')
        return x * 2

    run = through_halfulp(guarded, target=target, executor=executor_for(target))
    torch.testing.assert_close(both_ways(run, normal(3)), both_ways(guarded, normal(3)))
    with pytest.raises(RuntimeError, match=r'test_plain_python\.py:\d+: not "finite" \{0\}'):
        both_ways(run, normal(3) / 0)


def test_the_greater_of_two_floats():
    def scaled(x):
        return x / max(x.abs().max().item(), 0.5) + min(2.0, x.sum().item())

    run = through_halfulp(scaled, executor="reference")
    for x in normal(5), normal(5) / 100:
        torch.testing.assert_close(run(x), scaled(x))


@torch.compiler.allow_in_graph
class Reversed(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x * 1

    @staticmethod
    def backward(ctx, gradient):
        return -gradient


@torch.compiler.allow_in_graph
def partly_frozen(x):
    with torch.no_grad():
        frozen = x * 3
    return x + frozen


@pytest.mark.parametrize("function", [lambda x: Reversed.apply(x) * 2, lambda x: partly_frozen(x) * 2])
def test_what_is_allowed_in_the_graph_runs_eagerly(function):
    with pytest.warns(UserWarning, match="allow_in_graph"):
        actual = both_ways(through_halfulp(function, strict=False), normal(3))
    torch.testing.assert_close(actual, both_ways(function, normal(3)))
