"""Strides: results and gradients have those that they have in eager PyTorch."""

import copy

import torch
from harness import F64, assert_identical, both_ways, leaves, normal, scattered, through_halfulp
from torch import nn


def strides(tensors):
    return [[stride for size, stride in zip(x.shape, x.stride(), strict=True) if size > 1] for x in tensors]


def test_a_channels_last_model_stays_channels_last():
    torch.manual_seed(0)
    eager = nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU(inplace=True))
    eager = eager.to(F64, memory_format=torch.channels_last)
    ours = copy.deepcopy(eager)

    def step(model, run):
        (x,) = leaves(normal(2, 3, 6, 5, dtype=F64).contiguous(memory_format=torch.channels_last))
        y = run(x)
        pixels = y.permute(0, 2, 3, 1).view(-1, 4)
        # Unlike backward(), this does not copy a gradient into its parameter's strides.
        return [y, *torch.autograd.grad((pixels * normal(24, 4, dtype=F64)).sum(), [x, *model.parameters()])]

    actual, expected = step(ours, through_halfulp(ours)), step(eager, eager)
    torch.testing.assert_close([actual, ours.state_dict()], [expected, eager.state_dict()])
    assert strides(actual) == strides(expected)
    assert actual[2].stride() == ours[0].weight.stride() != actual[2].contiguous().stride()


def test_results_have_the_strides_of_eager_and_are_no_views():
    def function(x, y):
        moved = (x + y).permute(2, 0, 1)
        return x * 2, y.exp(), moved, moved.contiguous(), y.clone(memory_format=torch.contiguous_format)

    run = through_halfulp(function, dynamic=True)
    for shape in [(2, 3, 4), (5, 4, 3)]:
        inputs = normal(*shape, dtype=F64), normal(*reversed(shape), dtype=F64).permute(2, 1, 0)
        actual, expected = both_ways(run, *inputs), both_ways(function, *inputs)
        torch.testing.assert_close(actual, expected)
        assert strides(actual) == strides([*expected[:5], *inputs])
        assert not actual[1].detach_().requires_grad


def test_inputs_with_gaps_or_repeats_give_the_same_bits():
    def function(x, weight):
        return (x @ weight).softmax(-1)

    x, weight = normal(1, 5).expand(3, 5), normal(5, 4, seed=1)
    expected = both_ways(through_halfulp(function), x.contiguous(), weight)
    assert_identical(both_ways(through_halfulp(function), x, scattered(weight)), expected)


def test_a_transposed_input_is_changed_and_saved():
    def function(x):
        y = x.sin()
        x.data.mul_(2)
        return y

    (x,) = leaves(normal(3, 2, dtype=F64).t())
    before = x.detach().clone()
    through_halfulp(function)(x).sum().backward()
    torch.testing.assert_close([x.detach(), x.grad], [2 * before, before.cos()])
