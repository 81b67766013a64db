"""`explain` leaves a training run as it found it."""

import copy
import gc
import weakref

import halfulp
import pytest
import torch
from explained import REFERENCE, Stack, data_of, only, report_of
from harness import autocast, never_recompiling, normal
from torch import nn
from torch._dynamo.eval_frame import _get_total_cache_entry_count
from torch.nn import functional
from torch.utils.checkpoint import checkpoint


class Stateful(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear, self.norm = nn.Linear(4, 4), nn.BatchNorm1d(4)
        self.register_buffer("seen", torch.zeros(()))
        self.calls = 0

    def forward(self, x):
        self.calls += 1
        self.seen = self.seen + 1
        return functional.dropout(self.norm(self.linear(x.mul_(2))), 0.5).square().sum()


def state_of(model, optimizer, x):
    gradients = [each.grad for each in model.parameters()]
    return copy.deepcopy([model.state_dict(), optimizer.state_dict()["state"], gradients, x, torch.get_rng_state()])


def test_a_whole_step_is_undone():
    model, x = Stateful(), normal(3, 4)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)

    def step(x):
        model(x).backward()
        optimizer.step()

    step(x)
    model.linear.bias.grad = None
    pending = (model.linear.weight * model.linear.weight).sum()
    before = state_of(model, optimizer, x)
    assert data_of(step, x)["backward_from"] == "call"
    torch.testing.assert_close(state_of(model, optimizer, x), before, rtol=0, atol=0)
    assert model.calls == 1
    pending.backward()


def test_state_is_put_back_after_an_error():
    def failing(x, rows):
        x.add_(1)
        torch._dynamo.graph_break()
        return x[rows]

    x = torch.zeros(2)
    with pytest.raises(Exception, match="out of range"):
        report_of(failing, x, torch.tensor([2]))
    assert x.tolist() == [0, 0]


@pytest.mark.parametrize("is_reentrant", [False, True])
def test_backward_leaves_the_callers_graph_alone(is_reentrant):
    leaf, w = normal(4).requires_grad_(), normal(4, seed=1).requires_grad_()
    x = leaf.exp()
    inner = torch.compile(lambda x: (x * w).sin(), backend="halfulp", options=REFERENCE)

    @torch.compiler.disable
    def outside_any_graph(x):
        return checkpoint(inner, x, use_reentrant=is_reentrant)

    rows = data_of(lambda x: outside_any_graph(x).sum(), x)["measurements"]
    assert only(rows, name="sin", phase="recomputed") and only(rows, name="cos", phase="backward")
    assert leaf.grad is None and w.grad is None
    x.sum().backward()
    assert torch.equal(leaf.grad, x)


@pytest.mark.parametrize("recipe", ["delayed", halfulp.Recipe("delayed")], ids=["named", "object"])
def test_delayed_scales_are_used_and_not_updated(recipe):
    def layer(x, w):
        with autocast():
            return functional.linear(x, w)

    x, w = torch.ones(2, 16), nn.Parameter(torch.ones(16, 16))
    compiled = torch.compile(layer, backend="halfulp", options=REFERENCE | {"recipe": recipe})
    compiled(x, w).sum().backward()
    # The scale takes 1 to the largest number, so 4 saturates for as long as no call has recorded it.
    for _ in range(2):
        assert (
            only(data_of(compiled, 4 * x, w)["measurements"], name="quantize", phase="forward", count=32, result=0)[
                "overflowed"
            ]
            == 32
        )
    assert compiled(4 * x, w).unique().tolist() == [16]
    assert compiled(4 * x, w).unique().tolist() == [64]


def test_a_model_that_cannot_be_copied_leaves_its_recipe_in_use(monkeypatch):
    def out_of_memory(tensor):
        raise torch.OutOfMemoryError

    layer, x, recipe = nn.Linear(16, 16), torch.ones(2, 16), halfulp.Recipe("delayed")
    compiled = torch.compile(layer, backend="halfulp", options=REFERENCE | {"recipe": recipe})
    with monkeypatch.context() as patch, pytest.raises(torch.OutOfMemoryError) as raised:
        patch.setattr(torch.Tensor, "clone", out_of_memory)
        report_of(compiled, x)
    with autocast():
        compiled(x)
    # A notebook keeps its last error for a while, and with it all that was under way.
    del raised
    gc.collect()
    assert len(recipe.state_dict()["unnamed"]) == 1


def test_dynamo_sees_no_difference():
    sizes = []

    def backend(graph, inputs):
        sizes.append(any(isinstance(each, torch.SymInt) for each in inputs))
        return graph.forward

    def function(x):
        y = x.sin()
        torch._dynamo.graph_break()
        return y.cos()

    compiled = torch.compile(function, backend=backend)
    with torch._dynamo.config.patch(recompile_limit=1, fail_on_recompile_limit_hit=True):
        for size in (2, 3):
            assert {row["name"] for row in data_of(compiled, normal(size))["measurements"]} == {"sin", "cos"}
        compiled(normal(4))
        assert sizes == [False, False]
        entries = _get_total_cache_entry_count(function.__code__)
        with never_recompiling():
            report_of(compiled, normal(5))
            compiled(normal(4))
        assert _get_total_cache_entry_count(function.__code__) == entries


def test_the_model_is_not_kept_alive():
    model = Stack(1)
    report, weight = report_of(model, normal(2, 4)), weakref.ref(model.layers[0].mlp.weight)
    del model
    gc.collect()
    assert weight() is None
    assert "layers.0.mlp" in str(report)


def test_data_that_was_replaced_is_put_back():
    def step(layer, x):
        layer.weight.data = layer.weight.data.clamp(-0.01, 0.01)
        return layer(x).sum()

    layer = torch.nn.Linear(4, 4)
    before = layer.weight.detach().clone()
    report_of(step, layer, normal(2, 4))
    assert torch.equal(layer.weight, before)
