"""N5. The types are decided before code is generated, so most of these use the reference executor."""

import functools

import pytest
import torch
import torch.nn.functional as F
from harness import BF16, F16, F32, F64, assert_identical, autocast, cuda_autocast, dtypes, normal, through_halfulp
from torch._subclasses import FakeTensorMode

interpreted = functools.partial(through_halfulp, executor="reference")


def test_a_region_is_the_casts_that_it_stands_for():
    def layer(x, weight, bias):
        return F.linear(x, weight, bias).tanh()

    def inside(*inputs):
        with autocast(F16):
            return layer(*inputs)

    inputs = normal(5, 40), normal(3, 40, seed=1), normal(3, seed=2)
    expected = through_halfulp(layer)(*(each.half() for each in inputs))
    with autocast(F16):
        around = through_halfulp(layer)(*inputs)
    assert_identical([around, through_halfulp(inside)(*inputs)], [expected, expected])


def test_one_function_follows_the_region_that_it_is_called_in():
    run, x = interpreted(lambda x: x @ x), normal(3, 3)
    for dtype in (F32, BF16, F16, F32):
        with autocast(BF16 if dtype == F32 else dtype, enabled=dtype != F32):
            assert run(x).dtype == dtype


def test_regions_nest():
    def nested(x, exact):
        results = [x @ x]
        with autocast(enabled=False):
            results.append(x @ x)
            with torch.autocast("cpu", dtype=F16):
                results += [x @ x, exact @ exact]
            results.append(x @ x)
        with torch.autocast("cuda", enabled=False):
            return [*results, x @ x]

    with autocast():
        assert dtypes(interpreted(nested)(normal(2, 2), normal(2, 2, dtype=F64))) == [BF16, F32, F16, F64, F32, BF16]
        assert (torch.is_autocast_enabled("cpu"), torch.get_autocast_dtype("cpu")) == (True, BF16)


def test_a_region_spans_a_graph_break():
    def broken(x):
        with autocast():
            before = x @ x
            torch._dynamo.graph_break()
            after = x @ x
        return before, after, x @ x

    run = torch.compile(broken, backend="halfulp", options={"strict": True, "executor": "reference"})
    assert dtypes(run(normal(2, 2))) == [BF16, BF16, F32]


def assorted(wide, low):
    labels, number = low[:, 0].long() * 0, wide[0, 0]
    return [
        *(F.linear(wide, wide), wide @ low, torch.addmm(low, wide, wide), wide[0] @ wide),
        F.scaled_dot_product_attention(wide[None, None], low[None, None], low[None, None]),
        *(F.layer_norm(low, (4,)), low.softmax(0), low.softmax(0, dtype=BF16), F.cross_entropy(low, labels)),
        *(F.l1_loss(low, low, reduction=each, weight=low) for each in ("none", "sum", "mean")),
        *(low.sum(), low.sum(dtype=BF16), low.mean(), low.cumsum(0), low.amax(0), labels.sum()),
        *(low.exp(), low.log(), low**2, low.square(), low.rsqrt(), low.sqrt(), low.reciprocal(), 2 / low, low / 2),
        *(low.tanh(), low.erf(), low.sigmoid(), F.gelu(low), F.silu(low), low.sin(), F.dropout(low)),
        *(low + wide, low * number, low * labels, torch.cat([low, wide]), torch.where(low > 0, low, number)),
        *(
            low.exp() + low,
            low.exp().to(BF16),
            torch.stack([low.exp(), low]),
            low.exp().clamp(0, 1),
            low.clone().exp_(),
        ),
    ]


def test_the_cpu_policy_gives_pytorchs_types():
    inputs = normal(4, 4), normal(4, 4, dtype=BF16)
    with autocast():
        assert dtypes(interpreted(assorted, policy="cpu")(*inputs)) == dtypes(assorted(*inputs))
        for run in (torch.index_copy, interpreted(lambda *arguments: torch.index_copy(*arguments))):
            assert run(inputs[1], 0, torch.arange(4), inputs[0]).dtype == F32


def test_the_cuda_policy_gives_the_types_of_pytorch_on_cuda():
    with FakeTensorMode(), cuda_autocast(BF16):
        expected = dtypes(assorted(*(torch.empty(4, 4, dtype=dtype, device="cuda") for dtype in (F32, BF16))))
    with autocast():
        inputs = normal(4, 4), normal(4, 4, dtype=BF16)
        assert expected != dtypes(assorted(*inputs))
        assert dtypes(interpreted(assorted, policy="cuda")(*inputs)) == expected


def test_the_cuda_policy_bans_what_pytorch_does():
    def loss(p):
        return F.binary_cross_entropy(p, p)

    with FakeTensorMode(), cuda_autocast(BF16), pytest.raises(RuntimeError, match="unsafe to autocast"):
        loss(torch.empty(2, device="cuda"))
    p = torch.full((2,), 0.5, dtype=BF16)
    with autocast():
        assert interpreted(loss)(p).dtype == F32
        with pytest.raises(Exception, match=r"test_autocast\.py:\d+: .*bans it; use binary_cross_entropy_with_logits"):
            interpreted(loss, policy="cuda")(p)


def test_a_policy_can_be_edited_op_by_op():
    def ops(wide, low):
        return F.linear(wide, wide), wide @ wide, wide.tanh(), low.exp(), low.exp() + 1, low.log()

    with autocast():
        run = interpreted(ops, policy={"linear": "follow", "tanh": "low", "exp": "f32"})
        assert dtypes(run(normal(2, 2), normal(2, 2, dtype=BF16))) == [F32, BF16, BF16, F32, F32, BF16]


def test_a_cast_that_did_nothing_when_traced_rounds_under_another_policy():
    def function(x):
        y = x.exp()
        return y.bfloat16() + 0, y.to("cpu") + 0

    x = normal(9, dtype=BF16)
    with autocast():
        rounded, kept = interpreted(function, policy="cuda")(x)
    exact = interpreted(torch.exp)(x.float())
    assert_identical([rounded, kept], [exact.bfloat16(), exact])


def test_an_edit_reaches_what_takes_its_type_from_the_result():
    def followers(low):
        y = low.exp()
        target = low.clone()
        target += y
        return (-low).type_as(y), torch.full_like(y, 0.1), y.new_zeros(2), y.add(low, alpha=2), target

    with autocast():
        results = interpreted(followers, policy={"exp": "f32"})(normal(2, dtype=BF16))
    assert dtypes(results) == [F32, F32, F32, F32, BF16]
    assert_identical([results[1]], [torch.full((2,), 0.1)])
