"""`check_finite` names the first op that makes an infinity or a NaN, and its line."""

import inspect
import math

import halfulp
import pytest
import stock
import torch
from harness import BF16, F16, assert_identical, autocast, both_ways, leaves, normal, through_halfulp
from torch.nn import functional

EXECUTORS = pytest.mark.parametrize(
    "options",
    [{"executor": "reference"}, {}, {"executor": "simulator", "target": "sm_80"}],
    ids=["reference", "cpu", "gpu"],
)


def checked(function, **options):
    return through_halfulp(function, check_finite=True, **options)


def fault_at(function, text, message):
    """The error that starts with the line of `function` that holds `text`."""
    lines, first = inspect.getsourcelines(function)
    (line,) = (first + index for index, each in enumerate(lines) if text in each)
    return pytest.raises(RuntimeError, match=rf"^\S*test_check_finite\.py:{line}\b.*{message}")


@EXECUTORS
def test_the_first_fault_is_named_and_the_next_call_is_unharmed(options):
    def step(x, y):
        squares = x * x
        logs = y.log()
        return squares - squares + logs

    run, good = checked(step, **options), torch.ones(3, 70, dtype=F16)
    large, negative = good.clone(), good.clone()
    large[2, 69], negative[0, 0] = 300, -1
    with fault_at(step, "squares = ", "in forward, 'train.mul' makes an infinity in f16 from finite operands"):
        run(large, negative)
    with fault_at(step, "logs = ", "in forward, 'train.log' makes a NaN in f16"):
        run(good, negative)
    assert not run(good, good).any()


@EXECUTORS
def test_a_fault_in_backward_has_the_line_of_its_forward_op(options):
    def step(x):
        shifted = x + 1
        root = shifted.sqrt()
        return root.sum()

    (x,) = leaves(torch.tensor([3.0, -1.0]))
    loss = checked(step, **options)(x)
    with fault_at(step, "root = ", "in backward, .* makes an infinity in f32"):
        loss.backward()
    assert x.grad is None


def test_a_scaled_gradient_overflows_where_it_is_rounded():
    def step(x, w):
        with autocast(F16):
            y = functional.linear(x, w)
        return y.float().sum()

    loss = checked(step)(*leaves(normal(2, 4), normal(3, 4)))
    with pytest.raises(RuntimeError, match=r"test_check_finite\.py:\d+.*in backward, .*an infinity in f16"):
        (loss * 2**16).backward()


def test_autocasts_cast_is_charged_to_the_op_that_asked_for_it():
    def step(x, w):
        with autocast(F16):
            return functional.linear(x, w)

    run, ones = checked(step), torch.ones(2, 4)
    with fault_at(step, "return", "rounding an operand of 'train.linear' makes an infinity in f16"):
        run(ones * 1e5, ones)
    with fault_at(step, "return", "in forward, 'train.linear' makes an infinity in f16"):
        run(ones * 200, ones * 200)


def test_what_comes_in_is_no_fault_but_hides_none_beside_it():
    def step(x):
        doubled = x * 2
        return doubled - doubled

    run = checked(step)
    assert run(torch.tensor([math.nan, 1])).isnan().tolist() == [True, False]
    with fault_at(step, "doubled = ", "an infinity"):
        run(torch.tensor([math.nan, 3e38]))
    with fault_at(step, "return", "a NaN"):
        run(torch.tensor([math.inf, 1]))


@EXECUTORS
def test_a_mask_may_overflow_but_scores_may_not(options):
    def step(scores, mask):
        masked = scores + mask
        return masked.softmax(-1)

    run, least = checked(step, **options), torch.finfo(F16).min
    for hidden in least, -math.inf:
        assert run(*torch.tensor([[1, -99], [0, hidden]], dtype=F16)).tolist() == [1, 0]
    with fault_at(step, "masked = ", "an infinity"):
        run(*torch.tensor([[1, 99], [0, -least]], dtype=F16))
    with fault_at(step, "return", "'train.softmax' makes a NaN"):
        run(*torch.tensor([[1, 2], [-math.inf, -math.inf]], dtype=F16))


def test_steps_that_an_op_hides_from_its_result_are_no_fault():
    def step(x, y):
        return x**y, x.xlogy(y), x.sinc(), x.norm(), x.logaddexp(x.masked_fill(x == 0, -math.inf))

    inputs = torch.zeros(3), torch.full((3,), 2.0)
    assert_identical(both_ways(checked(step), *inputs), both_ways(through_halfulp(step), *inputs))


def test_sizes_may_change_and_be_empty():
    def step(x):
        return (x.exp() * 2).sum(0)

    run = checked(step, dynamic=True)
    for rows in 5, 300, 0:
        assert run(torch.zeros(rows, 3)).tolist() == [2 * rows] * 3
    with fault_at(step, "return", r"'train.exp' makes an infinity.*\(in aten\.exp\)"):
        run(torch.eye(300, 3).flip(0) * 100)


@pytest.mark.parametrize(
    ("make", "dtype", "options"),
    [(stock.llama, F16, {}), (stock.bert, F16, {"recipe": "mxfp8"}), (stock.resnet, BF16, {})],
    ids=["llama", "bert", "resnet"],
)
def test_a_sound_model_keeps_its_bits(make, dtype, options):
    model, batch = stock.build(make)
    plain = stock.step(model, through_halfulp(model, executor="reference", **options), batch, dtype)
    assert_identical(stock.step(model, checked(model, **options), batch, dtype), plain)


def test_a_returned_value_is_neither_a_mask_nor_an_inner_step():
    def routed(x):
        logits = x * 300
        return logits, logits.softmax(-1)

    def inverted(x):
        steps = [x]
        for _ in range(2):
            steps.append(steps[-1].reciprocal())
        return steps

    with fault_at(routed, "logits = ", "an infinity"):
        checked(routed)(torch.tensor([2, -300], dtype=F16))
    with fault_at(inverted, "append", "an infinity"):
        checked(inverted)(torch.zeros(2))


def test_an_op_of_halfulps_own_has_the_users_line():
    def experts(x, weight, sizes):
        return halfulp.grouped_linear(x, weight, sizes)

    large = torch.full((1, 2, 4), 200, dtype=F16)
    with fault_at(experts, "return", "an infinity"):
        checked(experts)(large[0], large, torch.tensor([2]))
