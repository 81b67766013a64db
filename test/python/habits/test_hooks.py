"""Hooks on tensors and on modules."""

import pytest
import torch
from harness import F64, both_ways, normal, strictly, through_halfulp
from torch import nn


def test_hooks_inside_a_graph_see_the_whole_gradient_in_their_order():
    def hooked(x, limit):
        y = x * 2
        before = y.sin().view(-1)
        y.register_hook(lambda gradient: gradient.clamp(-limit, limit))
        y.register_hook(lambda gradient: None)
        y.register_hook(lambda gradient: gradient + 1)
        z = y.t() * 3
        unhooked = z + 1
        z += x.t()
        z.register_hook(lambda gradient: -gradient)
        return before, y, unhooked, z * 2

    inputs = normal(2, 3, dtype=F64), torch.tensor(1, dtype=torch.int64)
    torch.testing.assert_close(both_ways(through_halfulp(hooked), *inputs), both_ways(hooked, *inputs))


def test_a_hook_that_would_miss_an_earlier_use_is_refused():
    def hooked(x):
        y = x * 2
        z = y.sin()
        mask = z > 0
        y.register_hook(lambda gradient: gradient * mask)
        return z

    with pytest.raises(Exception, match=r"test_hooks\.py:\d+: .*register_hook: it reads a tensor that is computed"):
        both_ways(through_halfulp(hooked), normal(3))


def test_hooks_on_modules_and_parameters():
    def observe(compile):
        torch.manual_seed(0)
        model, seen = nn.Sequential(nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 2)).double(), []
        model[0].register_forward_hook(lambda module, inputs, output: seen.append(output.detach()))
        model[1].register_forward_pre_hook(lambda module, inputs: inputs[0] * 2)
        model[2].register_full_backward_hook(lambda module, incoming, outgoing: seen.append(incoming[0]))
        model[0].weight.register_hook(lambda gradient: gradient / 2)
        model[0].bias.register_post_accumulate_grad_hook(lambda bias: seen.append(bias.grad.clone()))
        compile(lambda x: model[2](model[1](model[0](x))).square().sum())(normal(5, 3, dtype=F64)).backward()
        return seen, [each.grad for each in model.parameters()]

    torch.testing.assert_close(observe(strictly), observe(lambda function: function))


def test_a_hook_may_change_its_gradient_in_place():
    def clip(gradient):
        gradient.clamp_(-0.1, 0.1)

    def hooked(x):
        y = x * 2
        y.register_hook(clip)
        return y * 3

    torch.testing.assert_close(*(both_ways(each, normal(4)) for each in (through_halfulp(hooked), hooked)))


def test_hooks_whose_effects_would_be_lost_are_refused():
    kept = torch.zeros(2, 2)

    def keep(gradient):
        kept.copy_(gradient)

    def keeping(x):
        y = x * 2
        y.register_hook(keep)
        return y * 3

    def viewed(x):
        y = x * 2
        row = y[0]
        y.add_(1)
        y.register_hook(lambda gradient: gradient * 5)
        return row * 1

    for function, reason in (keeping, "changes a saved tensor"), (viewed, "since a view of it was taken"):
        with pytest.raises(Exception, match=rf"test_hooks\.py:\d+: .*{reason}"):
            both_ways(through_halfulp(function), normal(2, 2))
