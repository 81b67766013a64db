"""Layers under a recipe, written in the train dialect, and inputs for them."""

import dataclasses
import itertools

import numpy as np
import torch
from halfulp import _native
from harness import BF16, F16, F32, assert_identical
from oracle import RECIPES, Inputs

OVERRIDES = [None, "high_precision", "dequantized"]
DTYPES = {"bf16": BF16, "f16": F16, "f32": F32}
OPERANDS = "x", "w", "dy"


def get_modes(recipe):
    """Each `backward_override` and `save_original_input` that it allows."""
    return [(None, False)] if recipe.name == "delayed" else list(itertools.product(OVERRIDES, (False, True)))


def _spell(recipe, override, save_original_input):
    clauses = [recipe.name] + [f"backward_override = {override}"] * bool(override)
    for product in ("forward", "input_gradient", "weight_gradient"):
        if (pair := getattr(recipe, product)) != getattr(RECIPES[recipe.name], product):
            clauses.append(f"{product} = ({pair[0]}, {pair[1]})")
    state = ' state "layer"' * (recipe.name == "delayed")
    return f"recipe <{', '.join(clauses)}>{state}" + " save_original_input" * save_original_input


class Layers:
    """One module with a layer in an autocast region for each mode. Sizes are dynamic, or those of `like`."""

    def __init__(self, recipe, is_grouped, modes=None, like=None, narrow="bf16", **options):
        self.recipe, self.modes, self.narrow = recipe, modes or get_modes(recipe), narrow

        def spell_type(name, rank, element):
            sizes = np.shape(getattr(like, name)) if like else ["?"] * rank
            return f"!{name} = tensor<{'x'.join(map(str, [*sizes, element]))}>"

        types = [spell_type("x", 2, "f32"), spell_type("dy", 2, narrow)]
        types += [spell_type("w", 2 + is_grouped, "f32"), spell_type("b", 1 + is_grouped, "f32")]
        types += [spell_type("sizes", 1, "i64")] if is_grouped else []
        functions = [self._write(number, mode, is_grouped) for number, mode in enumerate(self.modes)]
        options = {name: str(value) for name, value in options.items()}
        self.functions = _native.compile("\n".join(types + functions), "layers", options, torch.Tensor)

    def _write(self, number, mode, is_grouped):
        op = "grouped_linear %x, %w groups %sizes, %b" if is_grouped else "linear %x, %w, %b"
        return f"""
          func.func @forward{number}(%x: !x, %w: !w, %b: !b{", %sizes: !sizes" * is_grouped}) -> !dy {{
            %y = train.autocast to {self.narrow} -> !dy {{
              %0 = train.{op} {_spell(self.recipe, *mode)} : (!x, !w{", !sizes" * is_grouped}, !b) -> !dy
              train.yield %0 : !dy
            }}
            train.backward @backward{number} of(%y : !dy) {{
            ^bb0(%dy: !dy):
              %d:3 = train.gradient of(%y : !dy) seeds(%dy : !dy) for(%x, %w, %b : !x, !w, !b) -> !x, !w, !b
              train.yield %d#0, %d#1, %d#2 : !x, !w, !b
            }}
            return %y : !dy
          }}"""

    def run(self, given, mode=(None, False), threads=1, layout=torch.clone):
        """What `oracle.evaluate` gives."""
        forward, backward = (self.functions[f"{name}{self.modes.index(mode)}"] for name in ("forward", "backward"))
        scales = [torch.tensor(given.get_scale(each)) for each in OPERANDS if self.recipe.name == "delayed"]
        arguments = [layout(torch.tensor(each)) for each in (given.x, given.w, given.b)]
        arguments += [] if given.sizes is None else [torch.tensor(given.sizes, dtype=torch.int64)]
        arguments += scales[:2] + [torch.tensor(given.seed)] * (self.recipe.draws and mode[0] is None)
        results = forward(arguments, threads)
        saved = [(results if is_result else arguments)[at] for is_result, at, _ in backward.saved_arguments]
        gradients = backward([*saved, layout(torch.tensor(given.dy).to(DTYPES[self.narrow])), *scales[2:]], threads)
        found = dict(zip(("y", "dx", "dw", "db"), [results[0], *gradients[:3]], strict=True))
        if scales:
            found |= {"x.amax": results[1], "w.amax": results[2], "dy.amax": gradients[3]}
        return {name: each.float().numpy() for name, each in found.items()}


def assert_same(actual, expected, case=""):
    assert actual.keys() == expected.keys()
    for name in expected:
        try:
            assert_identical([torch.tensor(actual[name])], [torch.tensor(expected[name])])
        except AssertionError as error:
            raise AssertionError(f"{name} of {case}: {error}") from None


def draw(rows, columns, features, sizes=None, seed=0):
    """Rows and columns have sizes of their own, so that no two copies of a tensor agree."""
    random, groups = np.random.default_rng(seed), [] if sizes is None else [len(sizes)]

    def matrix(*shape):
        spread = random.normal(size=(*shape[:-1], 1)) + random.normal(size=(*shape[:-2], 1, shape[-1]))
        return np.float32(random.normal(size=shape) * np.exp(2 * spread) / 16)

    scales = {each: np.float32(random.uniform(0.5, 9, groups)) for each in OPERANDS}
    x, w, dy = matrix(rows, columns), matrix(*groups, features, columns), matrix(rows, features)
    return Inputs(x, w, np.float32(random.normal(size=[*groups, features])), dy, sizes, scales=scales)


def poison(given, operand, number, at=-1):
    """With one element of an operand replaced. `at` counts in row-major order."""
    tensor = getattr(given, operand).copy()
    tensor.flat[at] = number
    return dataclasses.replace(given, **{operand: tensor})


def rescale(given, **factors):
    return dataclasses.replace(given, **{name: getattr(given, name) * np.float32(by) for name, by in factors.items()})


def get_edges(is_grouped):
    """Small inputs at the edges of sizes and of numbers, by name."""

    def make(rows, columns, features, sizes):
        return draw(rows, columns, features, sizes if is_grouped else None)

    plain = make(19, 35, 5, [2, 0, 17])
    return {
        "one element": make(1, 1, 1, [1]),
        "whole blocks": make(32, 128, 16, [0, 16, 16, 0]),
        "no rows": make(0, 3, 2, [0, 0]),
        "no columns": make(3, 0, 2, [1, 2]),
        "no features": make(3, 2, 0, [3]),
        "zeros": rescale(plain, x=0, dy=-0.0),
        "subnormal": rescale(plain, x=1e-40, w=1e30, dy=1e-39),
        "tiny": rescale(plain, x=1e-36, w=1e-6, dy=1e33),
        "huge": poison(poison(rescale(plain, w=1e-20), "x", -3.4e38), "dy", 3.3e38, 0),
        "infinite x": poison(plain, "x", np.inf),
        "infinite dy": poison(plain, "dy", -np.inf, 3),
        "NaN in W": poison(plain, "w", np.nan),
    }
