"""N6, clause by clause. bf16 holds 256 and 258, but not 257."""

import functools

import pytest
import torch
import torch.nn.functional as F
from harness import (
    BF16,
    F16,
    F32,
    F64,
    assert_holds,
    autocast,
    both_ways,
    dtypes,
    executor_for,
    normal,
    through_halfulp,
)

recasting = functools.partial(through_halfulp, executor="reference", recast_outputs=True)


@pytest.mark.parametrize("low", [BF16, F16], ids=str)
def test_every_form_of_linear_and_matmul_is_widened(low):
    def products(x):
        row, batch = x[0], x[None]
        return (
            *(F.linear(x, x), F.linear(x, x, row), F.linear(row, x), F.linear(x, row)),
            *(x @ x, row @ x, x @ row, batch @ x, x.mm(x), batch.bmm(batch)),
            *(row.addmm(x, x), row.baddbmm(batch, batch), torch.einsum("ij,jk->ki", x, x)),
        )

    with autocast(low):
        assert set(dtypes(products(normal(2, 2)))) == {low}
        assert set(dtypes(recasting(products)(normal(2, 2, dtype=low).requires_grad_()))) == {F32}


@pytest.mark.parametrize("target", ["cpu", "sm_80"])
def test_the_value_and_its_gradient_are_rounded(target):
    def layer(x, weight):
        with autocast():
            return F.linear(x, weight) + 0.25

    run = recasting(layer, target=target, executor=executor_for(target))
    y, _, dweight = both_ways(run, torch.ones(1, 2), torch.tensor([[256.0, 1.0]]), seeds=[257])
    assert_holds(y, 256.25, F32)
    assert_holds(dweight, 256, F32)


def test_backward_saves_the_value_from_before_the_recast():
    def layer(x, weight):
        with autocast():
            return F.linear(x, weight).sin().sum()

    saved = []
    with torch.autograd.graph.saved_tensors_hooks(lambda tensor: saved.append(tensor) or tensor, lambda tensor: tensor):
        recasting(layer)(normal(5, 3), normal(7, 3).requires_grad_())
    assert dtypes(tensor for tensor in saved if tensor.shape == (5, 7)) == [BF16]


def test_a_result_with_no_gradient_gets_none():
    def products(x):
        with autocast():
            with torch.no_grad():
                frozen = x @ x
            return frozen, (x @ x).detach(), x @ x

    results = recasting(products)(normal(2, 2).requires_grad_())
    assert [(y.dtype, y.requires_grad) for y in results] == [(F32, False), (F32, False), (F32, True)]


def test_other_ops_and_types_are_untouched():
    def others(x, low, exact):
        heads = x[None, None]
        attended = F.scaled_dot_product_attention(heads, heads, heads)
        return attended, F.conv2d(heads, heads), low[0].outer(low[1]), exact @ exact

    with autocast():
        results = recasting(others)(*(normal(2, 2, dtype=each) for each in (F32, BF16, F64)))
        assert dtypes(results) == [BF16, BF16, BF16, F64]
        assert recasting(lambda x: x @ x, policy={"matmul": "follow"})(normal(2, 2, dtype=F16)).dtype == F16


def test_absent_results_stay_absent():
    def layer(x, weight, bias):
        with autocast():
            F.linear(x, weight, bias)
            return None, F.linear(x, weight)

    x, weight, bias = (normal(*shape).requires_grad_() for shape in [(2, 2), (2, 2), (2,)])
    nothing, y = recasting(layer)(x, weight, bias)
    y.sum().backward()
    assert (nothing, y.dtype, weight.grad.dtype, bias.grad) == (None, F32, F32, None)


def test_disabled_regions_are_untouched():
    def products(low):
        with autocast():
            with autocast(enabled=False):
                disabled = low @ low
            enabled = low @ low
        return disabled, enabled, low @ low

    assert dtypes(recasting(products)(normal(2, 2, dtype=BF16))) == [BF16, F32, BF16]
