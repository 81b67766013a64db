"""Which products are linears, which recipe each weight gets, and what is said of one that gets none."""

import copy
import gc
import pickle
import re
import warnings
import weakref

import halfulp
import pytest
import torch
import torch.nn.functional as F
from harness import F64, assert_identical, autocast, never_recompiling, normal
from models import Dense, interpreted, linear, step, two_layers
from torch import nn

X = normal(4, 8)
LINEARS = [
    lambda x, w: F.linear(x, w),
    lambda x, w: x @ w.T,
    lambda x, w: x[None] @ w[:, :4],
    lambda x, w: x @ w[0],
    lambda x, w: x.mm(w.t().contiguous()),
    lambda x, w: x.mm(w.T.reshape(8, 2, 4).flatten(1)),
    lambda x, w: x.mm(w.detach()),
    lambda x, w: torch.addmm(x * 2, x, w),
    lambda x, w: x.view(2, 2, 8).bmm(w.view(2, 8, 4)),
    lambda x, w: torch.baddbmm(x.view(2, 4, 4)[:, :2], x.view(2, 2, 8), w.view(2, 8, 4)),
    lambda x, w: torch.einsum("ri,oi->ro", x * 2, w),
    lambda x, w: halfulp.grouped_linear(x, w.view(2, 4, 8), torch.full((2,), 2)),
]
OTHER_PRODUCTS = [
    lambda x, w: x @ (x @ w).T,
    lambda x, w: x @ (x * w[0]).T,
    lambda x, w: x.mv(w[0]),
    lambda x, w: x[0].dot(w[0]),
    lambda x, w: torch.einsum("i,j->ij", x[0], w[0]),
    lambda x, w: F.conv1d(x.T[None], w[..., None]),
]


@pytest.fixture(autouse=True)
def no_other_warning():
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*Halfulp")
        yield


def test_every_linear_and_nothing_else_gets_the_recipe(tmp_path):
    def function(x, w):
        with autocast():
            return [case(x, w) for case in [*LINEARS, *OTHER_PRODUCTS]]

    interpreted(function, recipe="mxfp8", save_original_input=True, dump_dir=tmp_path)(X, Dense().weight)
    text = (tmp_path / "graph0" / "input.mlir").read_text()
    products = re.findall(r"train\.(?:linear|matmul|grouped_linear|conv) .*", text)
    expected = [True] * (len(LINEARS) + 1) + [False] * len(OTHER_PRODUCTS)  # The first of those has a linear inside.
    assert ["recipe <mxfp8> save_original_input" in each for each in products] == expected


@pytest.mark.parametrize(
    ("case", "enabled", "dtype", "reason"),
    [
        (lambda x, w: F.linear(x, w), False, torch.float32, "outside every autocast region"),
        (lambda x, w: x @ w, True, F64, "float64"),
        (lambda x, w: F.linear(x, w * x[0]), True, torch.float32, "weight is computed"),
        (lambda x, w: x @ (w * 2).T, True, torch.float32, "weight is computed"),
        (lambda x, w: x @ (w * (x[0] > 0)), True, torch.float32, "weight is computed"),
        (lambda x, w: torch.einsum("oi,ri->ro", w, x.relu()), True, torch.float32, "weight is the first factor"),
        (lambda x, w: w @ x.bfloat16().T, True, torch.float32, "weight is computed"),
    ],
)
def test_a_linear_that_is_skipped_gets_one_located_warning(case, enabled, dtype, reason):
    def function(x, w):
        with autocast(enabled=enabled):
            return [case(x, w) for _ in range(2)]

    inputs = X.to(dtype), Dense().to(dtype).weight
    run = interpreted(function, recipe="mxfp8")
    with pytest.warns(
        UserWarning, match=f"test_choosing_recipes.py:{case.__code__.co_firstlineno}: .*{reason}"
    ) as seen:
        results = [run(*inputs) for _ in range(2)]
    assert len(seen) == 1
    assert_identical(results[1], interpreted(function)(*inputs))


def test_a_linear_that_is_given_no_recipe_needs_no_autocast():
    model = nn.Sequential(Dense(), nn.Linear(8, 2, dtype=torch.bfloat16))
    halfulp.name_weights(model)
    assert interpreted(model, recipe="mxfp8", recipe_for={"1.weight": None})(X).shape == (4, 2)


def test_a_graph_that_falls_back_says_that_its_recipe_is_not_applied():
    with pytest.warns(UserWarning, match="lgamma.*eagerly.*recipe is not applied there"):
        interpreted(lambda x, w: linear(x, w).lgamma(), recipe="mxfp8", strict=False)(X, normal(8, 8))


def by_hand(model, *recipes):
    """The step of a model whose layers are compiled one by one, each with a recipe of its own."""
    runs = [interpreted(layer, recipe=recipe) for layer, recipe in zip(model, recipes, strict=True)]
    return step(lambda x: runs[1](runs[0](x)), X)


def test_one_graph_gives_each_weight_its_own_recipe():
    model = two_layers()
    expected = by_hand(model, "mxfp8", None)
    halfulp.name_weights(model)
    for layer in model:
        layer.compile(
            backend="halfulp", options={"executor": "reference", "recipe": "mxfp8", "recipe_for": {"head.*": None}}
        )
    model.body(X.bfloat16().requires_grad_())
    model.head(X.clone().requires_grad_())
    with never_recompiling():
        assert_identical(step(model, X), expected)


@pytest.mark.parametrize("order", [1, -1])
def test_a_glob_yields_to_one_that_it_matches(order):
    model = two_layers()
    halfulp.name_weights(model)
    globs = dict([("*", "current"), ("*head*", halfulp.Recipe("block"))][::order])
    assert_identical(step(interpreted(model, recipe_for=globs), X), by_hand(model, "current", "block"))


def test_a_tied_weight_answers_to_each_of_its_names():
    model = two_layers()
    model.head.weight = model.body.weight
    halfulp.name_weights(model)
    run = interpreted(model, recipe="mxfp8", recipe_for={"head.weight": None})
    assert_identical(step(run, X), by_hand(model, None, None))
    with pytest.raises(Exception, match=r"'body\.\*' and 'head\.\*'.*contradict.*body.weight = head.weight"):
        interpreted(model, recipe_for={"body.*": "mxfp8", "head.*": None}, strict=False)(X)


def replaced(model):
    model.load_state_dict({name: each.clone() for name, each in model.state_dict().items()}, assign=True)
    return model


@pytest.mark.parametrize(
    ("change", "detach"),
    [
        (copy.deepcopy, False),
        (lambda model: model.double().float(), False),
        (replaced, False),
        (lambda same: same, True),
    ],
    ids=["copied", "converted", "replaced", "detached"],
)
def test_names_outlast_a_change_of_the_models_tensors(change, detach):
    model = two_layers()
    expected = by_hand(model, "mxfp8", None)
    halfulp.name_weights(torch.compile(model, backend="eager"))
    run = interpreted(linear, recipe="mxfp8", recipe_for={"head.weight": None})
    changed = change(model)
    body, head = changed.state_dict(keep_vars=not detach).values()
    assert_identical(step(lambda x: run(run(x, body), head), X), expected)


def test_a_buffer_has_a_name_and_a_copy_of_a_weight_gets_a_warning():
    model = nn.Module()
    model.frozen = nn.Buffer(normal(2, 8, 8))
    halfulp.name_weights(model)
    run = interpreted(linear, recipe_for={"frozen": "mxfp8"})
    assert_identical([run(X, model.frozen[1])], [interpreted(linear, recipe="mxfp8")(X, model.frozen[1])])
    with pytest.warns(UserWarning, match=r"models\.py:\d+: .*'recipe_for' cannot match") as seen:
        for _ in range(2):
            run(X, model.frozen[1].clone())
    assert len(seen) == 1


def test_names_keep_nothing_alive_and_are_not_pickled():
    model = two_layers()
    halfulp.name_weights(model)
    assert b"halfulp._" not in pickle.dumps(model)
    references = [weakref.ref(model), weakref.ref(model.head.weight)]
    del model
    assert [each() for each in references] == [None, None]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"recipe": "delayed", "backward_override": "high_precision"}, "delayed scaling refuses backward_override"),
        ({"recipe": "delayed", "save_original_input": True}, "delayed scaling refuses save_original_input"),
        ({"recipe_for": {"head*": "delayed"}, "backward_override": "dequantized"}, "refuses backward_override"),
        ({"recipe_for": {"head": None}}, "'head' in 'recipe_for' matches no named weight"),
    ],
    ids=str,
)
def test_a_bad_choice_is_an_error_even_in_a_graph_that_would_fall_back(options, message):
    model = two_layers()
    halfulp.name_weights(model)
    with pytest.raises(Exception, match=f"ValueError: .*{message}"):
        interpreted(lambda x: model(x).lgamma(), strict=False, **options)(X)


def test_globs_need_names():
    gc.collect()
    with pytest.raises(Exception, match=r"ValueError: .*halfulp\.name_weights"):
        interpreted(two_layers(), recipe_for={"head.*": None}, strict=False)(X)
    named = two_layers()
    halfulp.name_weights(named)
    run = interpreted(linear, recipe="mxfp8", recipe_for={"head.*": None}, strict=False)
    run(X, named.head.weight)
    with pytest.raises(ValueError, match=r"models\.py:\d+: this weight has no name.*name_weights"):
        run(X, Dense().weight)
    with pytest.raises(TypeError, match=r"takes a torch\.nn\.Module"):
        halfulp.name_weights(run)


def test_stochastic_rounding_draws_from_pytorchs_generator():
    run = interpreted(Dense(), recipe="nvfp4")

    def gradient(seed):
        torch.manual_seed(seed)
        x = X.clone().requires_grad_()
        return torch.autograd.grad(run(x), x, X.bfloat16())[0]

    assert gradient(1).equal(gradient(1))
    assert not gradient(1).equal(gradient(2))


def test_neither_an_override_nor_the_grad_mode_changes_later_random_numbers():
    layer, later = Dense(), []
    for override, has_gradients in [(None, True), (None, False), ("dequantized", True)]:
        torch.manual_seed(0)
        with torch.set_grad_enabled(has_gradients):
            interpreted(layer, recipe="nvfp4", backward_override=override)(X)
        later.append(torch.rand(()).item())
    assert len(set(later)) == 1
