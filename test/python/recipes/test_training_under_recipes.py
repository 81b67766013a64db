"""What a layer saves under each row of the table, and a small GPT-2 under each recipe."""

import re
import runpy
import sys
from pathlib import Path

import halfulp
import pytest
import torch
from gpt2 import batch_of, small_gpt2
from harness import BF16, autocast, normal, through_halfulp
from models import linear

ROWS, TERMS = 256, 128
# The bytes of one copy of x, with its scales.
COPY = {
    "delayed": ROWS * TERMS,
    "current": ROWS * TERMS,
    "block": ROWS * TERMS * (128 + 4) // 128,
    "mxfp8": ROWS * TERMS * (32 + 1) // 32,
    "nvfp4": ROWS * TERMS * (8 + 1) // 16,
}
# Tensor scales, amaxes and the seed.
SCALARS = 32


def saved_beside(function, x, weight, *rest):
    saved = []
    with torch.autograd.graph.saved_tensors_hooks(lambda each: saved.append(each) or each, lambda each: each):
        function(x, weight, *rest)
    free = {each.untyped_storage() for each in (weight, *rest)}
    return {each.untyped_storage() for each in saved} - free


@pytest.mark.parametrize(
    ("recipe", "override", "save_original_input", "saves_x"),
    [
        *((recipe, None, False, False) for recipe in COPY),
        ("current", None, True, True),
        ("block", "high_precision", False, True),
        ("mxfp8", "high_precision", True, True),
        ("nvfp4", "dequantized", False, False),
        ("mxfp8", "dequantized", True, False),
    ],
)
def test_the_table_decides_the_saved_bytes(recipe, override, save_original_input, saves_x):
    options = {"recipe": recipe, "backward_override": override, "save_original_input": save_original_input}
    run = through_halfulp(linear, executor="reference", **options)
    x, weight = normal(ROWS, TERMS, dtype=BF16).requires_grad_(), normal(2, TERMS).requires_grad_()
    saved = saved_beside(run, x, weight)
    assert (x.untyped_storage() in saved) == saves_x
    assert 0 <= sum(each.nbytes() for each in saved) - (x.nbytes if saves_x else COPY[recipe]) <= SCALARS
    assert sum(each.nbytes() for each in saved_beside(run, x, weight.detach())) <= SCALARS


@pytest.mark.parametrize("recipe", COPY)
def test_gpt2_learns_with_every_linear_of_its_blocks_quantized(recipe, tmp_path):
    model, batch = small_gpt2(use_cache=False), batch_of(2, 12)
    halfulp.name_weights(model)
    run = through_halfulp(model, recipe=recipe, recipe_for={"*lm_head*": None}, dump_dir=tmp_path)
    optimizer, losses = torch.optim.Adam(model.parameters(), lr=0.01), []
    for _ in range(25):
        with autocast():
            losses.append(run(**batch).loss)
        optimizer.zero_grad()
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < losses[0] / 10

    (graph,) = tmp_path.iterdir()
    legal = (graph / "legal.mlir").read_text()
    roles = re.findall(rf"train\.quantized_matmul (\w+).*recipe <{recipe}>", legal)
    assert sorted(roles) == sorted(["forward", "input_gradient", "weight_gradient"] * 4 * model.config.n_layer)
    assert re.findall(r"train\.(linear|matmul) ", legal) == ["linear"]


def test_the_example_plots_and_prints_its_table(tmp_path, monkeypatch, capsys):
    example = Path(__file__).parents[3] / "examples" / "compare_recipes.py"
    monkeypatch.setattr(sys, "argv", [example.name, "--steps=2", "--recipes=delayed", f"--plot={tmp_path}/losses.svg"])
    assert runpy.run_path(str(example))["main"]() == 0
    assert "delayed" in (tmp_path / "losses.svg").read_text()
    rows = re.findall(r"\| `(\w+)` \| ([\d.]+) \| ([\d,]+) \|", capsys.readouterr().out)
    (_, loss, saved), (_, delayed_loss, delayed_saved) = rows
    assert float(delayed_loss) == pytest.approx(float(loss), rel=0.01)
    assert delayed_saved != saved
