"""What `explain` takes, and what it finds in a call."""

import dataclasses
import json

import halfulp
import pytest
import torch
from explained import REFERENCE, Stack, data_of, line_of, listed, only, report_of
from harness import BF16, autocast, normal
from torch import nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint


def test_each_rounding_has_its_reason():
    def step(x, w):
        with autocast():
            y = functional.linear(x, w)
        z = y.to(torch.float16)
        return torch.add(z, z, alpha=3).sum()

    data = data_of(step, normal(2, 4), normal(3, 4).requires_grad_(), options={"recast_outputs": True})
    assert [(each["reason"], each["op"], each["to"]) for each in listed(data, "roundings", "forward")] == [
        ("autocast_low", "linear", "bf16"),
        ("autocast_low", "linear", "bf16"),
        ("result", "linear", "bf16"),
        ("recast_output", "linear", "f32"),
        ("written", None, "f16"),
        ("result", "aten.add", "f16"),
        ("result", "sum", "f16"),
    ]
    assert {each["reason"] for each in listed(data, "roundings", "backward") if not each["recomputed"]} == {"gradient"}
    linear = only(listed(data, "ops"), name="linear")
    assert (linear["operands"], linear["accumulator"], linear["results"][0]["format"]) == (["bf16"], "f32", "bf16")


@pytest.mark.parametrize("breaks", [False, True])
def test_each_layer_has_its_path_and_its_own_figures(breaks):
    model = Stack(3, breaks)
    with torch.no_grad():
        model.layers[1].mlp.weight[0, 0] = 1e-9
    data = data_of(model, normal(2, 4))
    for name in ("linear", "linear_backward"):
        assert {op["module"] for op in listed(data, "ops") if op["name"] == name} == {f"layers.{n}.mlp" for n in "012"}
    assert {op["module"] for op in listed(data, "ops") if op["name"] == "tanh"} == {f"layers.{n}" for n in "012"}
    assert {row["module"] for row in data["measurements"] if row["flushed"]} == {"layers.1.mlp"}
    eager = {each["kind"]: each["line"] for each in data["eager"]}
    expected = {
        "graph_break": line_of(type(model.layers[0]), "graph_break"),
        "skipped_function": Stack.forward.__code__.co_firstlineno,
    }
    assert eager == (expected if breaks else {})
    # Dynamo compiles nothing the second time, and so tells of nothing.
    assert data_of(model, normal(2, 4)) == data


def test_paths_change_no_kernel_and_no_message(tmp_path):
    def count_kernels(layers):
        torch.compiler.reset()
        options = {"target": "sm_80", "executor": "reference", "dump_dir": tmp_path / str(layers)}
        with torch.no_grad():
            torch.compile(Stack(layers), backend="halfulp", options=options)(normal(2, 4))
        assert "layers.1.mlp" in (tmp_path / f"{layers}/graph0/legal.mlir").read_text()
        return (tmp_path / f"{layers}/graph0/kernels.ptx").read_text().count(".entry")

    assert count_kernels(3) == count_kernels(4)

    class Lookup(nn.Module):
        def forward(self, x, rows):
            return x.index_select(0, rows)

    with pytest.raises(Exception, match=rf"test_calls.py:{line_of(Lookup, 'return')}: .*\(in aten.index") as raised:
        table = nn.ModuleDict({"inner": Lookup()})
        torch.compile(lambda *args: table["inner"](*args), backend="halfulp", options=REFERENCE)(
            normal(2), torch.tensor([5])
        )
    assert "inner" not in str(raised.value)


def test_what_fell_back(recwarn):
    def step(x):
        y = torch.fft.rfft(x.sin()).abs()
        return y.exp().sum()

    report = report_of(step, normal(8).requires_grad_())
    data = json.loads(report.to_json())
    fallback = data["eager"][0]
    assert (fallback["kind"], fallback["line"]) == ("fallback", line_of(step, "rfft"))
    assert "fft_rfft" in fallback["what"]
    assert fallback["what"] in str(report) and fallback["why"] in str(report)
    assert {"sin", "exp", "cos"} <= {row["name"] for row in data["measurements"]}
    assert not [each for each in recwarn if "eagerly" in str(each.message)]


def test_bytes_are_those_of_the_call():
    def step(x, w):
        return (x @ w).sin().sum()

    compiled = torch.compile(step, backend="halfulp", dynamic=True, options=REFERENCE)
    w = normal(4, 6, dtype=BF16).requires_grad_()
    for rows in (3, 7):
        saved = listed(json.loads(halfulp.explain(compiled, normal(rows, 4, dtype=BF16), w).to_json()), "saved")
        product = only(saved, format="bf16", free=False)
        assert None in product["shape"]
        assert product["bytes"] == rows * 6 * 2
        assert product["why"] == "a rounded copy of matmul, which is costly to recompute"


@pytest.mark.parametrize("form", ["wrapped", "in place", "by layer"])
def test_a_compiled_model_keeps_its_options(form):
    model, options = Stack(1), REFERENCE | {"accumulator": "f64", "recast_outputs": True}
    if form == "wrapped":
        model = torch.compile(model, backend="halfulp", options=options)
    else:
        (model if form == "in place" else model.layers[0]).compile(backend="halfulp", options=options)
    data = json.loads(halfulp.explain(model, normal(2, 4), options={"recast_outputs": False}).to_json())
    assert (data["name"], data["options"]) == ("Stack", options | {"recast_outputs": False})
    linear = only(listed(data, "ops"), name="linear")
    assert (linear["accumulator"], linear["module"]) == ("f64", "layers.0.mlp")
    assert "recast_output" not in {each["reason"] for each in listed(data, "roundings")}


@dataclasses.dataclass
class Output:
    logits: torch.Tensor
    loss: torch.Tensor | None


def with_own_backward(x):
    loss = x.sin().sum()
    loss.backward()
    return loss


@pytest.mark.parametrize(
    ("function", "start"),
    [
        (lambda x: Output(x.exp(), x.sin().sum()), "loss"),
        (lambda x: {"logits": x.exp(), "loss": x.sin().sum()}, "loss"),
        (lambda x: (x.sin().sum(), x.exp()), "loss"),
        (lambda x: [Output(x.sin(), None), x.argmax(), 3], "noise"),
        (with_own_backward, "call"),
        (lambda x: x.sin().detach(), None),
    ],
)
def test_backward_starts_from_what_the_call_gives(function, start):
    x = normal(5).requires_grad_()
    data = data_of(function, x)
    assert data["backward_from"] == start
    assert x.grad is None
    backward = [row for row in data["measurements"] if row["phase"] == "backward"]
    assert any(row["name"] == "cos" for row in backward) == bool(start)
    # Only the loss has a gradient, so exp's is zeros.
    assert sum(row["name"] == "mul" and not row["zeros"] for row in backward) == bool(start)


def test_what_backward_runs_again():
    def step(x, w):
        return checkpoint(lambda x: (x @ w).sin(), x, use_reentrant=False).sum()

    data = data_of(step, normal(2, 4), normal(4, 4).requires_grad_())
    assert only(listed(data, "ops", "backward"), name="matmul")["recomputed"]
    assert all(saved["free"] for saved in listed(data, "saved"))
    first, again = (only(data["measurements"], name="matmul", phase=phase) for phase in ("forward", "recomputed"))
    assert first["error"] == again["error"] > 0


def test_a_call_with_nothing_to_compile():
    report = halfulp.explain(lambda n, fn: n + fn, 1, fn=2)
    assert "no graph was compiled" in str(report)
    assert "no graph was compiled" in report.to_html()
    assert json.loads(report.to_json())["functions"] == []


def test_bad_arguments():
    with pytest.raises(TypeError, match="takes a function or a module, and then its arguments, not a Tensor"):
        halfulp.explain(normal(2))
    with pytest.raises(TypeError, match="options of explain are a dict, not a str"):
        halfulp.explain(torch.sin, normal(2), options="strict")
    with pytest.raises(ValueError, match="unknown option 'observer'"):
        halfulp.explain(torch.sin, normal(2), options={"observer": None})
