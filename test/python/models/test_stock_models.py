"""Whole models compile as one graph, with the settings that their configurations have by default."""

import copy

import pytest
import stock
import torch
from harness import BF16, F64, assert_identical, compiled_and_reference, relative_error, through_halfulp
from stock import build, step

NO_DROPOUT = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}


def exact_step(model, batch):
    exact = copy.deepcopy(model).to(F64)
    exact.set_experts_implementation("eager")  # PyTorch's grouped product has no f64.
    return step(exact, exact, batch)


@pytest.mark.parametrize(
    ("make", "settings"),
    [(stock.llama, {}), (stock.mixtral, {}), (stock.bert, NO_DROPOUT), (stock.vit, {}), (stock.resnet, {})],
    ids=["llama", "mixtral", "bert", "vit", "resnet"],
)
def test_an_f32_step_is_right(make, settings):
    model, batch = build(make, **settings)
    expected, actual = exact_step(model, batch), step(model, through_halfulp(model), batch)
    assert relative_error(actual[:1], expected[:1]) < 1e-5
    assert relative_error(actual[1:], expected[1:]) < 1e-5


@pytest.mark.parametrize("make", [stock.llama, stock.mixtral])
def test_a_model_cast_to_bf16_is_nearer_to_f64_than_in_pytorch(make):
    model, batch = build(make)
    expected = exact_step(model.to(BF16), batch)[1:]
    ours, pytorchs = (step(model, run, batch)[1:] for run in (through_halfulp(model), model))
    assert {each.dtype for each in ours} == {BF16}
    assert relative_error(pytorchs, expected) / 4 < relative_error(ours, expected) < relative_error(pytorchs, expected)


@pytest.mark.parametrize(("make", "target"), [(stock.mixtral, "sm_80"), (stock.bert, "cpu"), (stock.resnet, "sm_89")])
def test_an_autocast_step_has_the_references_bits(make, target):
    model, batch = build(make)
    assert_identical(*(step(model, run, batch, BF16) for run in compiled_and_reference(model, target)))


def test_hugging_faces_checkpointing_changes_no_bit():
    model, batch = build(stock.llama, use_cache=False, attention_dropout=0.1)
    plain = step(model, through_halfulp(model, executor="reference"), batch, BF16)
    model.gradient_checkpointing_enable()
    assert_identical(step(model, torch.compile(model, backend="halfulp", options={"strict": True}), batch, BF16), plain)
