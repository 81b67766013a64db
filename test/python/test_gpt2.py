"""Hugging Face's GPT-2, unmodified, at a small size."""

import copy
import subprocess

import pytest
import torch
from gpt2 import batch_of, small_gpt2
from harness import (
    BF16,
    F16,
    F64,
    assert_identical,
    autocast,
    compiled_and_reference,
    never_recompiling,
    relative_error,
    through_halfulp,
)
from stock import step


@pytest.mark.parametrize(("use_cache", "padded"), [(True, False), (False, True)])
def test_an_f32_step_is_right(use_cache, padded):
    model, batch = small_gpt2(use_cache=use_cache), batch_of(3, 70, padded)
    exact = copy.deepcopy(model).to(F64)
    for actual, expected in zip(step(model, through_halfulp(model), batch), step(exact, exact, batch), strict=True):
        assert relative_error([actual], [expected]) < 1e-5


@pytest.mark.parametrize("dtype", [BF16, F16], ids=str)
def test_autocast_gradients_are_nearer_to_f64_than_pytorchs(dtype):
    model, batch = small_gpt2(use_cache=False), batch_of(3, 21)
    exact = copy.deepcopy(model).to(F64)
    expected = step(exact, exact, batch)[1:]
    ours, pytorchs = (
        relative_error(step(model, run, batch, dtype)[1:], expected) for run in (through_halfulp(model), model)
    )
    # The lower bound shows that the roundings that autocast asks for are there.
    assert pytorchs / 4 < ours < pytorchs


@pytest.mark.parametrize("target", ["cpu", "sm_89"])
def test_new_sizes_compile_nothing_and_keep_the_references_bits(target):
    model = small_gpt2(dropout=0.1, n_layer=1, use_cache=False)
    batches = [batch_of(2, 9), batch_of(3, 11), batch_of(5, 67), batch_of(4, 4)]
    results = []
    for run in compiled_and_reference(model, target):
        results.append([step(model, run, batch, BF16) for batch in batches[:2]])
        with never_recompiling():
            results[-1] += [step(model, run, batch, BF16) for batch in batches[2:]]
    for native, reference in zip(*results, strict=True):
        assert_identical(native, reference)


def test_it_learns_across_a_graph_break():
    model, batch = small_gpt2(dropout=0.1, n_layer=1), batch_of(2, 12)
    model.loss_type = None
    model.compile(backend="halfulp", options={"strict": True})
    optimizer, losses = torch.optim.Adam(model.parameters(), lr=0.01), []
    for _ in range(25):
        with autocast():
            losses.append(model(**batch).loss)
        optimizer.zero_grad()
        losses[-1].backward()
        optimizer.step()
    assert losses[-1].grad_fn.name() == "HalfulpBackward"
    assert losses[-1] < losses[0] / 10


def test_decoding_with_a_cache_gives_the_logits_of_one_pass():
    model, ids = small_gpt2(n_layer=1).eval(), batch_of(2, 8)["input_ids"]
    run = through_halfulp(model)
    with torch.no_grad():
        first = run(input_ids=ids[:, :7])
        second = run(input_ids=ids[:, 7:], past_key_values=first.past_key_values)
        torch.testing.assert_close(torch.cat([first.logits, second.logits], 1), model(input_ids=ids).logits)


@pytest.fixture(scope="module")
def dumped_step(tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("dump"), small_gpt2(dropout=0.1, n_layer=1, use_cache=False)
    step(model, through_halfulp(model, dump_dir=folder), batch_of(2, 70, padded=True), BF16)
    return folder / "graph0"


@pytest.mark.parametrize("function", ["forward", "backward"])
@pytest.mark.parametrize("target", ["sm_80", "sm_89", "sm_90a"])
def test_the_dumped_step_assembles_for_tensor_cores(dumped_step, tmp_path, target, function):
    ptx = tmp_path / "kernels.ptx"
    source = dumped_step / f"{function}.mlir"
    subprocess.run(["halfulp-compile", source, f"--target={target}", "--emit=ptx", "-o", ptx], check=True)
    assert ("wgmma" if target == "sm_90a" else "mma.sync") in ptx.read_text()
    subprocess.run(["ptxas", f"-arch={target}", ptx, "-o", tmp_path / "kernels.cubin"], check=True)
