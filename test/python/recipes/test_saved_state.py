"""`state_dict` and `load_state_dict`."""

import copy
import io
import math

import halfulp
import pytest
import torch
from halfulp import Recipe
from harness import assert_identical, autocast, normal
from models import Dense, amaxes, assert_same_state, interpreted, linear, step, two_layers, uses
from torch import nn

BATCHES = [normal(4, 8, seed=seed) * size for seed, size in enumerate([1000, 1, 30, 0.01, 3000])]


def version_1():
    """As the first release wrote it. Every later one must open it."""

    def operand(scale, *history):
        return {"scale": torch.tensor([scale]), "history": torch.tensor([history])}

    def use(x):
        operands = {"dy": operand(57344.0, 1.0, 0.0), "w": operand(448.0, 1.0, 0.0), "x": operand(448 / x, x, 0.0)}
        return {"shape": [1, 1], "sites": ["model.py:41:0"], "operands": operands}

    return {
        "version": 1,
        "delayed": ["dy", "w", "x"],
        "history_length": 2,
        "named": {"weight": [use(896.0)]},
        "unnamed": [use(1792.0)],
    }


def test_version_1_opens():
    recipe, layer, unnamed = Recipe("delayed", history_length=2), nn.Module(), nn.Parameter(torch.ones(1, 1))
    layer.weight = nn.Parameter(torch.ones(1, 1))
    halfulp.name_weights(layer)
    recipe.load_state_dict(version_1())
    run = interpreted(linear, recipe=recipe)
    assert [run(torch.tensor([[4096.0]]), weight).item() for weight in (unnamed, layer.weight)] == [1792, 896]
    assert [amaxes(use, "x") for use in uses(recipe)] == [[896, 4096], [1792, 4096]]


def through_a_file(state):
    torch.save(state, file := io.BytesIO())
    return torch.load(io.BytesIO(file.getvalue()), weights_only=True)


@pytest.mark.parametrize("is_named", [False, True])
def test_a_run_resumes_bit_for_bit(is_named):
    def new_run(recipe):
        model = two_layers()
        if is_named:
            halfulp.name_weights(model)
        return interpreted(model, recipe=recipe)

    def finish(run):
        return [each for x in BATCHES[2:] for each in step(run, x, dy=x[0, 0].item())]

    recipe, fresh = (Recipe("delayed", history_length=3) for _ in range(2))
    run = new_run(recipe)
    for x in BATCHES[:2]:
        step(run, x)
    snapshot = recipe.state_dict()
    saved = through_a_file(snapshot)
    assert (list(saved["named"]), len(saved["unnamed"])) == (
        (["body.weight", "head.weight"], 0) if is_named else ([], 2)
    )
    expected, final = finish(run), recipe.state_dict()

    # A new recipe, the old one with its own model, and the old one with a new model.
    for loading, resumed in [(fresh, new_run(fresh)), (recipe, run), (recipe, new_run(recipe))]:
        loading.load_state_dict(saved)
        assert_identical(finish(resumed), expected)
        assert_same_state(loading.state_dict(), final)
    assert_same_state(saved, snapshot)


def test_names_decide_and_entries_that_are_not_used_yet_are_kept():
    def each_layer(recipe):
        halfulp.name_weights(model := two_layers())
        return model, *(interpreted(layer, recipe=recipe) for layer in model)

    recipe, resumed = Recipe("delayed"), Recipe("delayed")
    _model, body, head = each_layer(recipe)
    step(body, BATCHES[0])
    step(head, BATCHES[1])
    resumed.load_state_dict(recipe.state_dict())
    _other_model, _, resumed_head = each_layer(resumed)
    assert_identical(step(resumed_head, BATCHES[2]), step(head, BATCHES[2]))
    assert_same_state(resumed.state_dict(), recipe.state_dict())


class Twice(Dense):
    def forward(self, x, skips=False):
        with autocast():
            y = x if skips else x @ self.weight
        torch._dynamo.graph_break()
        with autocast():
            return (y * 100) @ self.weight


def train_without_the_first_use(model, average):
    return step(lambda x: model(x, skips=True), BATCHES[2])


def evaluate(model, average):
    with torch.no_grad():
        return [model(BATCHES[2])]


def validate_the_average_first(model, average):
    evaluate(average, model)
    return [*step(model, BATCHES[2]), *evaluate(average, model)]


@pytest.mark.parametrize("is_named", [False, True])
def test_a_run_resumes_whichever_use_comes_first(is_named):
    recipe = Recipe("delayed", history_length=3)

    def new_models():
        model = Twice()
        if is_named:
            halfulp.name_weights(model)
        return [interpreted(each, recipe=recipe) for each in (model, copy.deepcopy(model))]

    models = new_models()
    for go_on in (train_without_the_first_use, evaluate, validate_the_average_first):
        step(models[0], BATCHES[0])
        evaluate(*reversed(models))
        saved, expected = recipe.state_dict(), go_on(*models)
        recipe.load_state_dict(Recipe("delayed", history_length=3).state_dict())
        recipe.load_state_dict(saved)
        assert_identical(go_on(*(models := new_models())), expected)


def test_the_state_of_a_new_recipe_starts_a_used_one_afresh():
    recipe = Recipe("delayed")
    run, empty = interpreted(two_layers(), recipe=recipe), recipe.state_dict()
    expected = step(run, BATCHES[0])
    recipe.load_state_dict(empty)
    assert_identical(step(run, BATCHES[0]), expected)
    assert [len(amaxes(use, "x")) for use in uses(recipe)] == [1, 1]


def last(state):
    return state["unnamed"][-1]["operands"]["x"]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda state: state.update(version=2), "version 2, and Halfulp reads 1"),
        (lambda state: state.clear(), "should be a dict with a 'version'"),
        (lambda state: state.pop("named"), "should be a dict with the keys"),
        (lambda state: state.update(Recipe("mxfp8").state_dict()), r"delays \[\], and this delays"),
        (lambda state: state.update(history_length=1024), "history_length 1024, and this recipe has 2"),
        (lambda state: state.update(named=[]), r"\['named'\] should be a dict"),
        (lambda state: state.update(unnamed=None), r"\['unnamed'\] should be a list"),
        (lambda state: state["unnamed"][1].update(shape=[8, 9]), r"for the shape \[8, 9\], not \[8, 8\]"),
        (lambda state: state["unnamed"][1].update(shape="8x8"), "a list of integers"),
        (lambda state: state["unnamed"][1].update(sites=[41]), "a list of text"),
        (lambda state: state["unnamed"][1]["operands"].update(y={}), "a dict of delayed operands"),
        (lambda state: last(state).update(scale=[1.0]), r"\['unnamed'\]\[1\]\['operands'\]\['x'\]\['scale'\] should"),
        (lambda state: last(state).update(scale=torch.ones(1).double()), "float32 tensor"),
        (lambda state: last(state).update(history=torch.ones(1, 3)), r"of the shape \[1, 2\]"),
        (lambda state: last(state)["history"].fill_(math.nan), "finite"),
        (lambda state: last(state)["scale"].neg_(), "not negative"),
    ],
)
def test_a_bad_state_is_refused_whole(trained, spoil, message):
    _model, recipe, earlier = trained
    before, state = recipe.state_dict(), copy.deepcopy(earlier)
    spoil(state)
    with pytest.raises(ValueError, match=message):
        recipe.load_state_dict(state)
    assert_same_state(recipe.state_dict(), before)


@pytest.fixture(scope="module")
def trained():
    """A model, its recipe after two steps, and the state after the first."""
    model, recipe = two_layers(), Recipe("delayed", history_length=2)
    run = interpreted(model, recipe=recipe)
    step(run, BATCHES[0])
    earlier = recipe.state_dict()
    step(run, BATCHES[1])
    return model, recipe, earlier


def test_a_state_that_was_loaded_before_compiling_is_checked_at_first_use():
    recipe = Recipe("delayed", history_length=2)
    recipe.load_state_dict(version_1())
    run = interpreted(linear, recipe=recipe)
    with pytest.raises(ValueError, match=r"unnamed weight.* is for the shape \[1, 1\], not \[8, 8\]"):
        run(BATCHES[0], two_layers().body.weight)
    assert_same_state(recipe.state_dict(), version_1())
    halfulp.name_weights(model := two_layers())
    with pytest.warns(UserWarning, match=r"no entry for 'body\.weight'.*unused one for 'weight'"):
        run(BATCHES[0], model.body.weight)
