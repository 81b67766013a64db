"""A custom autograd.Function compiles into the graph around it, with the backward that its author wrote."""

import pytest
import torch
import torch.nn.functional as F
from harness import BF16, F16, F32, assert_holds, assert_identical, autocast, both_ways, leaves, normal, through_halfulp
from torch.autograd import Function


class Reverse(Function):
    @staticmethod
    def forward(ctx, x, strength):
        ctx.strength = strength
        return x

    @staticmethod
    def backward(ctx, dy):
        return -ctx.strength * dy, None


class Binarize(Function):
    """In the newer style, and with a backward that works in place."""

    @staticmethod
    def forward(x):
        return torch.where(x > 0, 1.0, -1.0).to(x.dtype)

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(*inputs)

    @staticmethod
    def backward(ctx, dy):
        dx = dy.clone()
        dx[ctx.saved_tensors[0].abs() > 1] = 0
        return dx


class Several(Function):
    """Three outputs, of which one has no gradient, and a gradient that the bias's must be summed from."""

    @staticmethod
    def forward(ctx, x, bias, frozen):
        y, positive = (x + bias).exp(), x > 0
        ctx.save_for_backward(y, frozen)
        ctx.mark_non_differentiable(positive)
        return y, positive, y * frozen

    @staticmethod
    def backward(ctx, dy, _, dz):
        y, frozen = ctx.saved_tensors
        dx = (dy + dz * frozen) * y
        return dx, 3 * dx, None


class Nested(Function):
    @staticmethod
    def forward(ctx, x):
        return Binarize.apply(x) * 2

    @staticmethod
    def backward(ctx, dy):
        return Binarize.apply(dy) * dy.shape[0]


def mixed(x, bias, frozen):
    y, positive, z = Several.apply(Reverse.apply(x, 0.5), bias, frozen)
    first, _, _ = Several.apply(x, bias, frozen)
    return torch.where(positive, y, z) + first * Binarize.apply(x), Nested.apply(x * bias)


@pytest.mark.parametrize("executor", ["native", "reference"])
def test_functions_of_every_form_agree_with_eager(executor):
    compiled = through_halfulp(mixed, dynamic=True, executor=executor)
    for rows in (5, 7):
        inputs = normal(rows, 4), normal(1, 4, seed=1), normal(4, seed=2)
        torch.testing.assert_close(both_ways(compiled, *inputs), both_ways(mixed, *inputs))


def test_without_gradients_only_forward_runs():
    inputs = normal(5, 4), normal(1, 4, seed=1), normal(4, seed=2)
    torch.testing.assert_close(through_halfulp(mixed)(*inputs), mixed(*inputs))


def linear_function(decorate_forward=lambda f: f, decorate_backward=lambda f: f, widen=lambda t: t):
    class Linear(Function):
        @staticmethod
        @decorate_forward
        def forward(ctx, x, w):
            ctx.save_for_backward(x, w)
            return F.linear(x, w)

        @staticmethod
        @decorate_backward
        def backward(ctx, dy):
            x, w = ctx.saved_tensors
            return widen(dy) @ w, widen(dy).T @ x

    return lambda x, w: Linear.apply(x, w)


@pytest.mark.parametrize(
    ("function", "gradient"),
    [
        (linear_function(widen=lambda dy: dy.float()), 257),
        (linear_function(torch.amp.custom_fwd(device_type="cpu"), torch.amp.custom_bwd(device_type="cpu")), 256),
        (linear_function(), 256),
    ],
    ids=["outside autocast", "custom_bwd", "types that fit only under autocast"],
)
def test_backward_has_the_autocast_that_it_has_in_eager(function, gradient):
    x, w = leaves(torch.ones(257, 2), torch.ones(3, 2))
    with autocast():
        y = through_halfulp(function)(x, w)
    y.backward(torch.ones_like(y))
    assert y.dtype == BF16
    assert_holds(w.grad, gradient, F32)


def test_the_incoming_gradient_is_rounded_and_the_outgoing_one_is_summed_wide():
    def function(x):
        y = Reverse.apply(x, -1)
        return y * 256, y * 1, x * 0.75, x * 0.75

    # y's gradient rounds from 257 to 256. x's is 257.5 before it rounds, and would stay 256 in a bf16 sum.
    *_, dx = both_ways(through_halfulp(function), torch.ones(1, dtype=BF16), seeds=[1] * 4)
    assert_holds(dx, 258, BF16)


def test_a_policy_retypes_a_function_and_its_gradient():
    def function(x):
        with autocast(F16):
            return Reverse.apply(x.softmax(-1), -1), x.softmax(-1)

    compiled, x = through_halfulp(function, policy={"softmax": "f32"}), normal(3, 5, dtype=F16)
    seed = normal(3, 5, seed=1)
    through, plain, first = both_ways(compiled, x, seeds=[seed, 0])
    assert through.dtype == F32
    assert_identical([through, first], [plain, both_ways(compiled, x, seeds=[0, seed])[2]])


def test_a_backward_that_changes_a_saved_tensor_is_refused():
    class Counting(Function):
        @staticmethod
        def forward(ctx, x, calls):
            ctx.save_for_backward(calls)
            return x * 2

        @staticmethod
        def backward(ctx, dy):
            ctx.saved_tensors[0][0].add_(1)
            return dy, None

    with pytest.raises(Exception, match=r"test_custom_functions\.py:\d+: .*add_: a custom backward changes a saved"):
        through_halfulp(lambda *args: Counting.apply(*args))(*leaves(normal(2)), torch.zeros(1))
