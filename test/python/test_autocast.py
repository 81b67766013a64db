"""N5 and N6. The types are decided before code is generated, so most of these use the reference executor."""

import functools

import pytest
import torch
import torch.nn.functional as F
from harness import BF16, F16, F32, F64, assert_holds, assert_identical, autocast, both_ways, normal, through_halfulp
from torch._subclasses import FakeTensorMode

interpreted = functools.partial(through_halfulp, executor="reference")


def dtypes(tensors):
    return [tensor.dtype for tensor in tensors]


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


def test_the_cuda_policy_gives_the_types_of_pytorch_on_cuda():
    # Fake tensors go through CUDA's autocast without a GPU; torch.autocast would notice that there is none.
    with FakeTensorMode():
        inputs = [torch.empty(4, 4, dtype=dtype, device="cuda") for dtype in (F32, BF16)]
        before = torch.get_autocast_dtype("cuda")
        torch.set_autocast_enabled("cuda", True)
        torch.set_autocast_dtype("cuda", BF16)
        try:
            expected = dtypes(assorted(*inputs))
        finally:
            torch.set_autocast_enabled("cuda", False)
            torch.set_autocast_dtype("cuda", before)
    with autocast():
        inputs = normal(4, 4), normal(4, 4, dtype=BF16)
        assert expected != dtypes(assorted(*inputs))
        assert dtypes(interpreted(assorted, policy="cuda")(*inputs)) == expected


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


def test_recast_outputs_widens_a_rounded_product_and_rounds_its_gradient():
    def layer(x, weight):
        with autocast():
            return F.linear(x, weight) + 0.25

    run = through_halfulp(layer, recast_outputs=True)
    y, _, dweight = both_ways(run, torch.ones(1, 2), torch.tensor([[256.0, 1.0]]), seeds=[257])
    assert_holds(y, 256.25, F32)
    assert_holds(dweight, 256, F32)


def test_recast_outputs_touches_nothing_else():
    def others(x, low, exact):
        with autocast():
            with torch.no_grad():
                frozen = x @ x
            attended = F.scaled_dot_product_attention(x[None, None], x[None, None], x[None, None])
            with autocast(enabled=False):
                disabled = low @ low
            return frozen, attended, disabled, exact @ exact, low * 2

    results = interpreted(others, recast_outputs=True)(
        normal(2, 2).requires_grad_(), *(normal(2, 2, dtype=each) for each in (BF16, F64))
    )
    assert dtypes(results) == [F32, BF16, BF16, F64, BF16]
    assert not results[0].requires_grad


def test_a_decomposition_refuses_types_that_it_cannot_know():
    def function(x):
        with autocast():
            y = x @ x
        return y.log_softmax(0)

    with pytest.raises(Exception, match=r"aten\.log_softmax.*default policy"):
        interpreted(function, recast_outputs=True)(normal(2, 2))
