"""Recipe, `backward_override`, `save_original_input`, and linear or grouped: every combination, bit for bit."""

import itertools
import os
from dataclasses import replace

import numpy as np
import oracle
import pytest
from harness import scattered
from layers import OVERRIDES, Layers, assert_same, draw, get_edges
from oracle import RECIPES, Recipe
from quantizers import Quantizer, quantize

EXHAUSTIVE = "HALFULP_EXHAUSTIVE" in os.environ

each_kind = pytest.mark.parametrize("is_grouped", [False, True], ids=["linear", "grouped"])
each_recipe = pytest.mark.parametrize("name", RECIPES)


def get_long(is_grouped, length):
    """Each product in turn has this many terms."""
    shapes = [(length + 9, 20, 9, [9, 0, length]), (10, length, 19, [3, 7]), (10, 19, length, [0, 9, 1])]
    return {f"sizes {shape}": draw(*shape, sizes if is_grouped else None) for *shape, sizes in shapes}


def check_against_oracle(cases, *programs, **rules):
    recipe, modes = programs[0].recipe, programs[0].modes
    for case, given in cases.items():
        expected = {override: oracle.evaluate(recipe, override, given, **rules) for override in dict(modes)}
        for (number, layers), mode in itertools.product(enumerate(programs), modes):
            assert_same(layers.run(given, mode), expected[mode[0]], f"program {number}, {case}, {mode}")


@each_kind
@each_recipe
def test_the_interpreter_and_the_cpu_have_the_oracles_bits(name, is_grouped):
    reference, cpu = (Layers(RECIPES[name], is_grouped, executor=each) for each in ("reference", "native"))
    wide = draw(150, 140, 135, [17, 0, 133] if is_grouped else None)
    check_against_oracle(get_long(is_grouped, 530) | get_edges(is_grouped) | {"two tiles": wide}, reference, cpu)
    assert_same(cpu.run(wide, threads=3, layout=scattered), cpu.run(wide))


def check_gpu(target, recipe, is_grouped, cases, **options):
    reference, gpu = (
        Layers(recipe, is_grouped, target=target, executor=each, **options) for each in ("reference", "simulator")
    )
    for (case, given), mode in itertools.product(cases.items(), gpu.modes):
        assert_same(gpu.run(given, mode), reference.run(given, mode), f"{case}, {mode}")


@each_kind
@each_recipe
def test_sm_89_has_the_interpreters_bits(name, is_grouped):
    given = draw(150, 140, 24, [17, 0, 133] if is_grouped else None)
    check_gpu("sm_89", RECIPES[name], is_grouped, {"static sizes": given}, like=given)


# GPU code for dynamic sizes takes longest to compile.
@pytest.mark.parametrize(
    ("name", "is_grouped"),
    list(itertools.product(RECIPES, (False, True)) if EXHAUSTIVE else zip(RECIPES, itertools.cycle((False, True)))),
)
def test_sm_89_has_them_at_the_edges(name, is_grouped):
    cases = get_long(is_grouped, 150) | get_edges(is_grouped)
    check_gpu("sm_89", RECIPES[name], is_grouped, cases, modes=None if EXHAUSTIVE else [(None, False)])


@pytest.mark.parametrize(
    ("target", "name", "is_grouped"),
    [("sm_80", "block", False), ("sm_80", "nvfp4", True), ("sm_90a", "current", True), ("sm_90a", "mxfp8", False)],
)
def test_other_gpus_have_them_too(target, name, is_grouped):
    # The weight gradient has two segments.
    given = draw(1100, 40, 24, [1060, 0, 40] if is_grouped else None)
    check_gpu(target, RECIPES[name], is_grouped, {"static sizes": given}, modes=[(None, False)], like=given)


@each_kind
@pytest.mark.parametrize("name", [name for name in RECIPES if name != "delayed"])
def test_each_override_gives_other_gradients(name, is_grouped):
    given = draw(40, 50, 30, [25, 15] if is_grouped else None)
    for first, second in itertools.combinations([oracle.evaluate(RECIPES[name], each, given) for each in OVERRIDES], 2):
        differs = {result: (first[result] != second[result]).mean() for result in first}
        assert differs["y"] == differs["db"] == 0
        assert min(differs["dx"], differs["dw"]) > 0.3


# With one scale for the tensor, or square blocks, both copies hold the same numbers.
@pytest.mark.parametrize("name", ["block", "mxfp8", "nvfp4"])
def test_the_inputs_would_show_a_column_copy_in_place_of_a_row_copy(name):
    given, quantizer = draw(150, 140, 135), RECIPES[name].forward[0]
    rows, columns = (quantize(quantizer, x).dequantize(x.shape[1]) for x in (given.x, given.x.T))
    right, wrong = (oracle.evaluate(RECIPES[name], "high_precision", replace(given, x=x)) for x in (rows, columns.T))
    assert (right["dw"] != wrong["dw"]).mean() > 0.1


def _vary(name, *quantizers):
    return Recipe(name, *zip(quantizers[::2], quantizers[1::2], strict=True))


VARIED = {
    "f32 block scales": _vary(
        "block",
        *(Quantizer("e5m2", "current", (1, 128)), Quantizer("e4m3", "current", (128, 128))),
        *(Quantizer("e4m3", "e8m0", (1, 128), stochastic=True), Quantizer("e2m1", "current", (1, 128))),
        *(Quantizer("e5m2", "current", stochastic=True, hadamard=True), Quantizer("e2m1", "current", hadamard=True)),
    ),
    "folded scales": _vary(
        "mxfp8",
        *(Quantizer("e2m1", "e8m0", (1, 32)), Quantizer("e4m3", "e4m3", (32, 32))),
        *(Quantizer("e5m2", "power_of_two"), Quantizer("e5m2", "current")),
        *(Quantizer("e5m2", "e8m0", (1, 64), hadamard=True), Quantizer("e2m1", "e4m3", (1, 64), hadamard=True)),
    ),
}


@pytest.mark.parametrize(("name", "is_grouped"), [("f32 block scales", True), ("folded scales", False)])
def test_varied_recipes(name, is_grouped):
    given = draw(300, 270, 140, [3, 297] if is_grouped else None)
    options = {"modes": [(None, False)], "like": given}
    programs = [Layers(VARIED[name], is_grouped, executor=each, **options) for each in ("reference", "native")]
    check_against_oracle({name: given}, *programs)


@pytest.mark.parametrize(
    ("name", "is_grouped", "override", "options", "rules"),
    [
        ("block", True, None, {"accumulator": "f64", "vector_bits": 128}, {"wide": np.float64}),
        ("current", False, "dequantized", {"narrow": "f16", "fuse": "false"}, {"narrow": np.float16}),
    ],
)
def test_other_options(name, is_grouped, override, options, rules):
    given = draw(290, 270, 20, [20, 270] if is_grouped else None)
    given = replace(given, dy=given.dy.clip(-1e4, 1e4))
    options = options | {"modes": [(override, False)], "like": given}
    programs = [Layers(RECIPES[name], is_grouped, executor=each, **options) for each in ("reference", "native")]
    check_against_oracle({name: given}, *programs, **rules)
