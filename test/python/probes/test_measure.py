"""Compiled code measures what the interpreter does. test/python/explain/ holds the figures to known values."""

import json

import halfulp
import pytest
import stock
import torch
from harness import F16, autocast, executor_for, leaves, normal


def measurements(function, *args, options, **kwargs):
    torch.manual_seed(0)
    report = halfulp.explain(function, *args, options={"strict": True} | options, **kwargs)
    return json.loads(report.to_json())["measurements"]


def assert_as_interpreted(function, *args, options, **kwargs):
    compiled, reference = (
        measurements(function, *args, options=options | {"executor": executor}, **kwargs)
        for executor in (executor_for(options.get("target", "cpu")), "reference")
    )
    assert {row["phase"] for row in compiled} >= {"forward", "backward"}
    assert compiled == reference
    return compiled


@pytest.mark.parametrize("make", [stock.llama, stock.resnet])
def test_a_model(make):
    model, batch = stock.build(make)
    with autocast(F16):
        rows = assert_as_interpreted(model, options={}, **batch)
    assert not any(row["overflowed"] for row in rows)
    assert 2**-13 < max(row["error"] for row in rows if row["phase"] == "forward") < 2**-9


@pytest.mark.parametrize(("recipe", "target"), [("block", "cpu"), ("nvfp4", "cpu"), ("mxfp8", "sm_89")])
def test_quantized_copies_with_padding_and_groups(recipe, target):
    def layers(x, weight, experts, sizes):
        with autocast():
            return halfulp.grouped_linear(torch.nn.functional.linear(x, weight), experts, sizes)

    inputs = leaves(normal(37, 20), normal(24, 20, seed=1), normal(3, 5, 24, seed=2), torch.tensor([30, 0, 7]))
    rows = assert_as_interpreted(layers, *inputs, options={"recipe": recipe, "target": target})
    copies = [row for row in rows if row["name"] == "quantize"]
    assert len(copies) >= 12
    assert all(0.005 < row["error"] < 0.25 for row in copies)


@pytest.mark.parametrize("override", ["high_precision", "dequantized"])
@pytest.mark.parametrize("recipe", ["current", "mxfp8"])
def test_a_backward_product_under_an_override(recipe, override):
    def layer(x, weight):
        with autocast():
            return torch.nn.functional.linear(x, weight)

    options = {"recipe": recipe, "backward_override": override, "executor": "reference"}
    rows = measurements(layer, *leaves(normal(8, 32), normal(4, 32, seed=1)), options=options)
    errors = [row["error"] for row in rows if row["name"] == "linear_backward"]
    assert len(errors) == 2 and max(errors) < 1e-6
