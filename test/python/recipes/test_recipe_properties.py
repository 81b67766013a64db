"""What recipes promise, on the interpreter. test_recipe_matrix.py holds compiled code to the same bits."""

import functools
from dataclasses import replace

import numpy as np
import oracle
import pytest
import torch
from halfulp import _native
from harness import executor_for
from layers import OVERRIDES, Layers, assert_same, draw, get_modes, poison, rescale
from oracle import RECIPES

each_recipe = pytest.mark.parametrize("name", RECIPES)


@functools.cache
def interpret(name, is_grouped=False, target="cpu"):
    return Layers(RECIPES[name], is_grouped, executor="reference", target=target)


@each_recipe
@pytest.mark.parametrize("is_grouped", [False, True])
def test_overflow_shows_in_every_product_that_reads_it(name, is_grouped):
    given = draw(20, 40, 18, [3, 17] if is_grouped else None)
    for mode in get_modes(RECIPES[name]):
        for operand, readers in {"x": {"y", "dw"}, "w": {"y", "dx"}, "dy": {"dx", "dw", "db"}}.items():
            for number in (np.inf, -np.inf, np.nan):
                found = interpret(name, is_grouped).run(poison(given, operand, number), mode)
                shown = {each for each in ("y", "dx", "dw", "db") if not np.isfinite(found[each]).all()}
                assert shown == readers, (mode, operand, number)


@each_recipe
@pytest.mark.parametrize("size", [0, 1e-44, 1e-38, 1e-30, 1e30])
def test_finite_operands_of_any_size_stay_finite(name, size):
    for mode in get_modes(RECIPES[name]):
        for operand in ("x", "w", "dy"):
            found = interpret(name).run(rescale(draw(20, 40, 18), **{operand: size}), mode)
            assert all(np.isfinite(each).all() for each in found.values()), (mode, operand)


@each_recipe
@pytest.mark.parametrize("target", ["cpu", "sm_89"])
def test_a_group_is_a_linear_of_its_own(name, target):
    # The longest has two segments, or for one recipe two blocks of a reduction.
    sizes = [0, 131, 8300 if name == "current" else 1100, 0, 1, 0]
    given = poison(draw(sum(sizes), 3, 2, sizes), "x", np.inf)
    for mode in get_modes(RECIPES[name])[::2]:
        whole = interpret(name, True, target).run(given, mode)
        for number, size in enumerate(given.sizes):
            rows = slice(sum(given.sizes[:number]), sum(given.sizes[:number]) + size)
            found = {key: each[rows if key in ("y", "dx") else number] for key, each in whole.items()}
            expected = interpret(name, False, target).run(given.get_group(number), mode)
            if RECIPES[name].draws and mode[0] is None and size:
                del found["dx"], found["dw"], expected["dx"], expected["dw"]
            assert_same(found, expected, f"group {number}, {mode}")


@pytest.mark.parametrize("target", ["cpu", "sm_89"])
def test_many_groups_and_long_ones_and_bad_sizes(target):
    layers = Layers(RECIPES["mxfp8"], True, [(None, False)], target=target, executor=executor_for(target))
    for sizes in ([5, 8300, 0, 130], [number % 7 % 4 for number in range(300)]):
        given = draw(sum(sizes), 3, 2, sizes)
        assert_same(layers.run(given), interpret("mxfp8", True, target).run(given))
    for program in (layers, interpret("mxfp8", True, target)):
        for sizes in ([5, -1, 6], [3, 3, 3], [4, 4, 4], [2**63 - 1, 2**63 - 1, 12]):
            with pytest.raises(RuntimeError, match=r"layers:\d+: .*group sizes are negative or do not add up"):
                program.run(draw(10, 3, 2, sizes))


# The others measure a whole tensor, and so mix its rows.
@pytest.mark.parametrize("name", ["delayed", "block", "mxfp8"])
@pytest.mark.parametrize("target", ["cpu", "sm_89"])
def test_a_row_has_the_same_bits_in_any_batch(name, target):
    given, layers = draw(150, 140, 20), interpret(name, False, target)
    for mode in layers.modes[::2]:
        whole = layers.run(given, mode)
        for rows in (slice(149, 150), slice(3, 40)):
            found = layers.run(replace(given, x=given.x[rows], dy=given.dy[rows]), mode)
            assert_same({key: found[key] for key in ("y", "dx")}, {key: whole[key][rows] for key in ("y", "dx")})


@pytest.mark.parametrize("name", [name for name in RECIPES if name != "delayed"])
@pytest.mark.parametrize("override", OVERRIDES)
def test_the_products_are_near_the_unquantized_ones(name, override):
    """The oracle could share a misreading, such as a transform that does not cancel."""
    random = np.random.default_rng(0)
    x, w, dy = (np.float32(random.normal(size=shape)) for shape in [(70, 150), (40, 150), (70, 40)])
    found = interpret(name).run(oracle.Inputs(x, w, np.zeros(40, np.float32), dy), (override, False))
    for key, exact in {"y": x @ w.T, "dx": dy @ w, "dw": dy.T @ x}.items():
        bound = 0.004 if override == "high_precision" and key != "y" else 0.2 if name == "nvfp4" else 0.07
        assert bound / 8 < np.linalg.norm(found[key] - exact) / np.linalg.norm(exact) < bound, key


def correlate(first, second):
    return abs(np.corrcoef(first.flatten(), second.flatten())[0, 1])


# Five standard deviations of a correlation of 128 · 128 independent pairs.
CHANCE = 5 / 128


@pytest.mark.parametrize(("format", "element", "low", "high"), [("e4m3", "f8E4M3FN", 16, 18), ("e2m1", "i8", -4, -6)])
def test_stochastic_rounding_is_unbiased_and_the_copies_are_independent(format, element, low, high):
    quantizer = f"<{format}, scale = delayed, stochastic>"
    source = f"""
      !x = tensor<128x128xf32>
      !data = tensor<128x{64 if format == "e2m1" else 128}x{element}>
      !scale = tensor<f32>
      func.func @main(%x: !x, %scale: !scale, %seed: tensor<i64>) -> (!x, !x) {{
        %q:5 = train.quantize %x rows {quantizer} columns {quantizer} scale %scale seed %seed
            : (!x, !scale, tensor<i64>) -> (!data, !scale, !data, !scale, !scale)
        %rows = train.dequantize (%q#0, %q#1) {quantizer} : (!data, !scale) -> !x
        %columns = train.dequantize (%q#2, %q#3) {quantizer} : (!data, !scale) -> !x
        return %rows, %columns : !x, !x
      }}"""
    function = _native.compile(source, "draws", {"executor": "reference"}, torch.Tensor)["main"]

    def shares(fraction, seed=1):
        x = torch.full((128, 128), low + fraction * (high - low))
        return [(each.numpy() - low) / (high - low) for each in function([x, torch.tensor(1.0), torch.tensor(seed)], 1)]

    for fraction in (0.0, 0.02, 0.3, 0.5, 0.9):
        for copy in shares(fraction):
            assert set(copy.flat) <= {0, 1}
            assert abs(copy.mean() - fraction) <= CHANCE * (fraction * (1 - fraction)) ** 0.5
    rows, columns = shares(0.5)
    for other in (columns, columns.T, np.roll(rows, 1), shares(0.5, seed=2)[0], shares(0.5, seed=1 + 2**32)[0]):
        assert correlate(rows, other) < CHANCE


def test_two_layers_round_independently():
    source = """
      !t = tensor<128x128xf32>
      func.func @main(%x: !t, %w: !t, %z: !t, %v: !t, %dy: !t) -> (!t, !t, !t, !t) {
        %first = train.linear %x, %w recipe <nvfp4> : (!t, !t) -> !t
        %second = train.linear %z, %v recipe <nvfp4> : (!t, !t) -> !t
        %d:4 = train.gradient of(%first, %second : !t, !t) seeds(%dy, %dy : !t, !t)
            for(%x, %w, %z, %v : !t, !t, !t, !t) -> !t, !t, !t, !t
        return %d#0, %d#1, %d#2, %d#3 : !t, !t, !t, !t
      }"""
    function = _native.compile(source, "layers", {"executor": "reference"}, torch.Tensor)["main"]
    eye, dy = torch.eye(128), torch.randn(128, 128, generator=torch.Generator().manual_seed(0))
    # The difference between two seeds is noise alone.
    runs = [function([eye, eye, eye, eye, dy, torch.tensor(seed)], 1) for seed in (1, 2)]
    dx, dw, dz, dv = ((first - second).numpy() for first, second in zip(*runs, strict=True))
    assert max(correlate(dx, dz), correlate(dw, dv), correlate(dx, dv.T), correlate(dw.T, dz)) < 2 * CHANCE
