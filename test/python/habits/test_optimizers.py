"""A compiled optimizer step, and the ops on lists that it is made of."""

import gc
import weakref

import pytest
import torch
from harness import BF16, F16, F64, assert_identical, never_recompiling, normal, strictly, through_halfulp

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


@pytest.mark.parametrize(
    ("name", "foreach"), [*((name, True) for name in OPTIMIZERS), *((name, False) for name in list(OPTIMIZERS)[:5])]
)
def test_a_step_under_a_schedule(name, foreach):
    actual, expected = (optimize(name, each, foreach=foreach) for each in (strictly, lambda step: step))
    # Compiled, PyTorch corrects the bias from the count of steps in f32.
    torch.testing.assert_close(actual, expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(("name", "foreach"), [("SGD", True), ("SGD", False), ("AdamW", False)])
def test_a_rate_that_is_a_tensor(name, foreach):
    # SGD's first step makes its state.
    actual = optimize(name, strictly, torch.tensor(0.1), settle=1 + (name == "SGD"), foreach=foreach)
    torch.testing.assert_close(actual, optimize(name, lambda step: step), rtol=1e-4, atol=1e-5)


def test_a_compiled_step_does_not_keep_its_optimizer_alive():
    parameter = torch.nn.Parameter(torch.ones(2))
    parameter.grad = torch.ones(2)
    optimizer = torch.optim.Adagrad([parameter])
    strictly(optimizer.step)()
    state = weakref.ref(optimizer.state[parameter]["sum"])
    del optimizer
    gc.collect()
    assert state() is None


def with_factors(x, y, z, rate):
    """Dynamo splits each of these, or PyTorch reads its factor into Python."""
    results = [x.clone() for _ in range(8)]
    results[0].addcmul_(y, z, value=0.3)
    results[1].addcdiv_(y, z, value=0.3)
    results[2].add_(y, alpha=rate)
    results[3].sub_(y, alpha=rate)
    torch._foreach_lerp_(results[4:5], [y], 0.1)
    torch._foreach_lerp_(results[5:6], [y], 0.7)
    torch._foreach_addcmul_(results[6:7], [y], [z], 0.3)
    torch._foreach_add_(results[7:], [y], alpha=rate)
    return *results, torch.addcdiv(x, y, z, value=0.3), torch.addcmul(x, y, z, value=rate)


@pytest.mark.parametrize("dtype", [BF16, F16])
def test_an_op_with_a_factor_rounds_once(dtype):
    inputs = [(normal(200, seed=seed) * 150).to(dtype) for seed in range(3)]
    rate, run = torch.tensor(0.3), through_halfulp(with_factors)
    wide = run(*(each.float() for each in inputs), rate)
    assert_identical(run(*inputs, rate), [each.to(dtype) for each in wide])
    torch.testing.assert_close(wide, with_factors(*(each.float() for each in inputs), rate), rtol=1e-5, atol=1e-3)


def test_ops_on_lists_in_each_of_their_forms():
    def function(x, y, z):
        first, second, changed = [x, y], [y * 2, z], [x.clone(), y.clone()]
        torch._foreach_maximum_(changed, second)
        torch._foreach_div_(changed, [2.0, 4.0])
        torch._foreach_minimum_(changed, 0.25)
        torch._foreach_neg_(changed)
        copied = torch._foreach_clone(second)
        torch._foreach_copy_(copied[:1], [z])
        torch._foreach_zero_(copied[1:])
        return (
            *changed, *copied, *torch._foreach_exp(first), *torch._foreach_sub(first, second, alpha=3),
            *torch._foreach_mul(first, z.sum()), *torch._foreach_pow(2.0, first), *torch._foreach_pow(first, [2, 3]),
            *torch._foreach_maximum(first, second), *torch._foreach_minimum(first, [0, 1]),
            *torch._foreach_addcdiv(first, second, first, [0.5, 2]),
            *torch._foreach_addcmul(first, tensor2=first, tensor1=second, value=2),
            *torch._foreach_lerp(first, second, [0.25, 0.75]), *torch._foreach_norm(first, 1),
        )  # fmt: skip

    inputs = [normal(5, dtype=F64, seed=seed) for seed in range(3)]
    torch.testing.assert_close(through_halfulp(function, executor="reference")(*inputs), function(*inputs))


def test_the_ops_of_a_grad_scaler():
    def update(gradients, scale, steps):
        found = torch.zeros(())
        torch._amp_foreach_non_finite_check_and_unscale_(gradients, found, scale.reciprocal())
        torch._amp_update_scale_(scale, steps, found, 2.0, 0.5, 2)
        return found

    def observe(run):
        scale, steps = torch.tensor(2.0**126), torch.tensor(0, dtype=torch.int32)
        for value in (1, 1, 1, 1, 1, torch.inf, 1, torch.nan):
            gradients = [torch.full((2,), 2.0**120), torch.tensor([0, value * 1.0])]
            yield from (run(gradients, scale, steps), *gradients, scale.clone(), steps.clone())

    assert_identical(list(observe(through_halfulp(update))), list(observe(update)))
