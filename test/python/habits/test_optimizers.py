"""A compiled optimizer step, and the ops on lists that it is made of."""

import pytest
import torch
from harness import BF16, F16, F64, assert_identical, both_ways, never_recompiling, normal, through_halfulp

OPTIMIZERS = {
    "SGD": {"momentum": 0.9, "nesterov": True, "weight_decay": 0.1},
    "Adam": {"amsgrad": True, "weight_decay": 0.1},
    "AdamW": {},
    "RMSprop": {"momentum": 0.5, "centered": True},
    "Adagrad": {"lr_decay": 0.1},
    "Adadelta": {},
    "Adamax": {},
    "NAdam": {},
    "RAdam": {},
    "Rprop": {},
    "ASGD": {},
}


def strictly(function):
    """An optimizer's step has breaks of its own."""
    return torch.compile(function, backend="halfulp", options={"strict": True})


def optimize(name, compile, rate=0.1, settle=2, **settings):
    parameters = [torch.nn.Parameter(each) for each in (normal(4, 3, dtype=F64).t(), normal(dtype=F64))]
    optimizer = getattr(torch.optim, name)(parameters, lr=rate, **OPTIMIZERS[name], **settings)
    schedule = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.8)
    step = compile(optimizer.step)
    for count in range(7):
        for each in parameters:
            each.grad = torch.empty_like(each).copy_(normal(*each.shape, seed=count + 1))
        with never_recompiling() if count >= settle else torch.compiler.set_stance("default"):
            step()
        schedule.step()
    assert all(each.is_leaf for each in parameters)
    return parameters, list(optimizer.state.values())


@pytest.mark.parametrize("foreach", [False, True])
@pytest.mark.parametrize("name", OPTIMIZERS)
def test_a_step_under_a_schedule(name, foreach):
    actual, expected = (optimize(name, each, foreach=foreach) for each in (strictly, lambda step: step))
    # Compiled, PyTorch corrects the bias from the count of steps in f32.
    torch.testing.assert_close(actual, expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("foreach", [False, True])
@pytest.mark.parametrize("name", ["SGD", "AdamW"])
def test_a_rate_that_is_a_tensor(name, foreach):
    # SGD's first step makes its state.
    actual = optimize(name, strictly, torch.tensor(0.1), settle=1 + (name == "SGD"), foreach=foreach and name == "SGD")
    torch.testing.assert_close(actual, optimize(name, lambda step: step), rtol=1e-4, atol=1e-5)
