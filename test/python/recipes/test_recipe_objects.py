"""`Recipe` and `Quantizer` as data."""

import copy
import pickle
import subprocess

import pytest
from halfulp import Quantizer, Recipe
from halfulp._recipes.recipe import NAMES, _spell
from harness import assert_identical, normal
from models import Dense, assert_same_state, interpreted, step

E4M3, E5M2 = Quantizer("e4m3", "current"), Quantizer("e5m2", "current")
PRODUCTS = ("forward", "input_gradient", "weight_gradient")


@pytest.mark.parametrize("name", NAMES)
def test_a_built_in_recipe_is_the_compilers(name):
    """The compiler prints only the products in which a recipe differs from its own of that name."""
    recipe = Recipe(name)
    products = ", ".join(f"{each} = ({', '.join(map(_spell, getattr(recipe, each)))})" for each in PRODUCTS)
    source = f"module attributes {{halfulp.checked = #train.recipe<{name}, {products}>}} {{}}"
    printed = subprocess.run(["halfulp-opt"], input=source, capture_output=True, text=True, check=True).stdout
    assert f"#train.recipe<{name}>" in printed


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Quantizer("e3m4", "current"), "'e3m4'.*'e4m3', 'e5m2', 'e2m1'"),
        (lambda: Quantizer("e4m3", "current> } {"), "'delayed', 'current', 'power_of_two'"),
        (lambda: Quantizer("e4m3", "e8m0", 32), r"\(lines, terms\)"),
        (lambda: Quantizer("e4m3", "e8m0", (1, 2**70)), r"\(lines, terms\)"),
        (lambda: Quantizer("e4m3", "e8m0", (1, "32")), r"\(lines, terms\)"),
        (lambda: Quantizer("e4m3", "current", stochastic=1), "'stochastic'.*False, True"),
        (lambda: Quantizer("e4m3", "e8m0"), "unsound: an e8m0 or e4m3 scale needs a block"),
        (lambda: Quantizer("e4m3", "delayed", (1, 128)), "whole tensor"),
        (lambda: Recipe("fp8"), "'fp8'.*'delayed', 'current', 'block', 'mxfp8', 'nvfp4'"),
        (lambda: Recipe("current", forward=E4M3), "'forward' is two halfulp.Quantizer"),
        (lambda: Recipe("current", forward=(E4M3, "e4m3")), "'forward' is two halfulp.Quantizer"),
        (lambda: Recipe("mxfp8", forward=(E4M3, Recipe("mxfp8").forward[1])), "in forward, both operands' blocks"),
        (lambda: Recipe("delayed", forward=(E4M3, E4M3)), "x has one delayed scale"),
        (lambda: Recipe("delayed", history_length=0), "history_length is a positive integer"),
        (lambda: Recipe("delayed", margin=0.5), "margin is an integer"),
        (lambda: Recipe("current", margin=1), "for delayed scales"),
    ],
)
def test_a_bad_choice_is_an_error_at_once(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_a_recipe_is_a_value_unless_it_has_state():
    varied = Recipe("current", forward=[E5M2, E4M3])
    assert varied == eval(repr(varied)) == copy.deepcopy(varied) != Recipe("current")
    assert len({Recipe("mxfp8"), Recipe("mxfp8"), Recipe("delayed"), Recipe("delayed")}) == 3
    with pytest.raises(AttributeError, match="cannot be changed"):
        varied.margin = 1
    with pytest.raises(AttributeError, match="cannot be changed"):
        del varied.margin


def test_a_variation_reaches_only_its_product():
    layer, x = Dense(), normal(4, 8)
    plain, varied = (
        step(interpreted(layer, recipe=recipe), x)
        for recipe in ("current", Recipe("current", input_gradient=(E5M2, E5M2)))
    )
    assert_identical(plain[:1], varied[:1])
    assert not plain[1].equal(varied[1])


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda recipe: pickle.loads(pickle.dumps(recipe))])
def test_a_copy_takes_the_state_along_and_then_has_its_own(duplicate):
    layer, recipe = Dense(), Recipe("delayed", history_length=4, margin=1)
    run = interpreted(layer, recipe=recipe)
    step(run, normal(4, 8))
    copied, before = duplicate(recipe), recipe.state_dict()
    expected = step(run, normal(4, 8) * 1000)
    assert_same_state(copied.state_dict(), before)
    assert_identical(step(interpreted(layer, recipe=copied), normal(4, 8) * 1000), expected)
    assert_same_state(copied.state_dict(), recipe.state_dict())
