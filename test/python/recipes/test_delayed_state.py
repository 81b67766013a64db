"""When delayed scaling's histories change, and whose they are."""

import gc
import math
import weakref

import halfulp
import halfulp.backend
import pytest
import torch
import torch.nn.functional as F
from halfulp import Quantizer, Recipe
from harness import F16, assert_identical, autocast, never_recompiling, normal
from models import Dense, amaxes, assert_same_state, interpreted, linear, scale, step, two_layers, uses
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import checkpoint


def full(value, rows=4):
    return torch.full((rows, 8), float(value))


def quotient(a, b):
    return (torch.tensor(float(a)) / torch.tensor(float(b))).item()


def test_the_scale_follows_the_largest_amax_of_the_history():
    recipe = Recipe("delayed", history_length=2, margin=3)
    run = interpreted(layer := Dense(), recipe=recipe)
    for value, largest in [(3, 3), (-7, 7), (5, 7), (1, 5)]:
        step(run, full(value), dy=2 * value)
        (use,) = uses(recipe)
        assert (scale(use, "x"), scale(use, "dy")) == (quotient(56, largest), quotient(7168, 2 * largest))
    assert (amaxes(use, "x"), amaxes(use, "dy")) == ([5, 1], [10, 2])
    assert scale(use, "w") == quotient(56, layer.weight.abs().max().item())


def test_an_amax_that_is_zero_or_not_finite_changes_nothing():
    recipe = Recipe("delayed", history_length=2)
    run = interpreted(Dense(), recipe=recipe)
    for value in (0, math.nan):
        step(run, full(value), dy=value)
    assert [scale(*uses(recipe), each) for each in ("x", "dy")] == [1, 1]
    for value in (2**-130, math.inf, 0, math.nan):
        step(run, full(value), dy=value)
    for operand in ("x", "dy"):
        assert amaxes(*uses(recipe), operand) == [2**-130]
        assert scale(*uses(recipe), operand) == torch.finfo(torch.float32).max


def test_only_calls_with_gradients_on_count():
    layer, frozen, recipe = Dense(), Dense().requires_grad_(False), Recipe("delayed")
    run = interpreted(layer, recipe=recipe)
    with torch.inference_mode():
        saturated = run(full(896))
    trained = [run(full(896)).detach() for _ in range(2)]
    with torch.no_grad():
        assert_identical([saturated, run(full(896))], trained)
        run(full(5000))
    assert not trained[0].equal(trained[1])

    def partly(x):
        with torch.no_grad():
            y = layer(x)
        return y + frozen(x)

    interpreted(partly, recipe=recipe)(full(3))
    assert [amaxes(use, "x") for use in uses(recipe)] == [[896, 896], [3]]


def test_backward_has_forwards_scales_for_x_and_w_and_the_latest_for_dy():
    def gradients(interleaved):
        layer = Dense(1000)
        run = interpreted(layer, recipe=(recipe := Recipe("delayed")))
        inputs = [(normal(4, 8) * size).requires_grad_() for size in (1000, 1e-3)]
        outputs = map(run, inputs) if interleaved else list(map(run, inputs))
        found = [
            torch.autograd.grad(y, (x, layer.weight), torch.full_like(y, 2**20), retain_graph=True)
            for x, y in zip(inputs, outputs, strict=True)
        ]
        assert amaxes(*uses(recipe), "dy") == [2**20] * 2
        return [*found[0], *found[1]]

    assert_identical(gradients(interleaved=False), gradients(interleaved=True))


def test_a_retained_graph_reads_and_updates_dys_scale_each_time():
    recipe, x = Recipe("delayed"), torch.ones(1, 1, requires_grad=True)
    y = interpreted(linear, recipe=recipe)(x, weight := nn.Parameter(torch.ones(1, 1)))
    gradients = [torch.autograd.grad(y, (x, weight), torch.full_like(y, 114688), retain_graph=True) for _ in range(2)]
    assert [[each.item() for each in pair] for pair in gradients] == [[57344] * 2, [114688] * 2]
    assert [len(amaxes(*uses(recipe), each)) for each in ("x", "w", "dy")] == [1, 1, 2]


def nested(function, x):
    return checkpoint(lambda x: checkpoint(function, x, use_reentrant=False).sin(), x, use_reentrant=False)


def with_hooks_inside(function, x):
    def inner(x):
        with torch.autograd.graph.save_on_cpu():
            y = function(x)
        return y.sin()

    return checkpoint(inner, x, use_reentrant=False)


@pytest.mark.parametrize(
    "around",
    [lambda function, x: checkpoint(function, x, use_reentrant=False).sin(), nested, with_hooks_inside],
    ids=["plain", "nested", "hooks"],
)
def test_a_recomputation_has_the_first_calls_scales_and_changes_none(around):
    def train(around):
        model, recipe = two_layers(), Recipe("delayed", history_length=8)
        model.body.requires_grad_(False)
        body, head = (interpreted(layer, recipe=recipe) for layer in model)

        def region(x):
            return head(head(body(x.detach()) + x.bfloat16()))

        inputs = [(normal(4, 8) * size).requires_grad_() for size in (1, 30)]
        sum(around(region, x).sum() for x in inputs).backward()
        return [*(x.grad for x in inputs), model.head.weight.grad], recipe.state_dict()

    (actual, state), (expected, expected_state) = train(around), train(lambda function, x: function(x).sin())
    assert_identical(actual, expected)
    assert_same_state(state, expected_state)


def test_a_reentrant_checkpoint_counts_once():
    layer, recipes = Dense(), [Recipe("delayed", history_length=4) for _ in range(2)]
    plain, inner = (interpreted(layer, recipe=recipe) for recipe in recipes)
    for size in (1000, 10):
        x = normal(4, 8) * size
        assert_identical(step(lambda x: checkpoint(inner, x, use_reentrant=True), x), step(plain, x))
    assert_same_state(*(recipe.state_dict() for recipe in recipes))


def test_reentrant_checkpoints_recompute_with_the_scales_of_their_first_calls():
    recipe, weight, seen = Recipe("delayed"), Dense().weight, []
    runs = interpreted(linear, recipe=recipe), autocast()(interpreted(lambda x, w: x @ w, recipe=recipe))

    def region(x, run):
        seen.append(run(x, weight))
        return seen[-1].sin()

    calls = zip([1000, 1, 30], [runs[0], runs[0], runs[1]], strict=True)
    sum(checkpoint(region, full(x).requires_grad_(), run, use_reentrant=True).sum() for x, run in calls).backward()
    assert_identical(seen[:3], seen[:2:-1])
    assert sorted(sorted(amaxes(use, "x")) for use in uses(recipe)) == [[1, 1000], [30]]


def test_weights_that_share_a_graph_have_their_own_state():
    recipe, layers = Recipe("delayed"), [Dense(), Dense()]
    runs = [interpreted(layer, recipe=recipe) for layer in layers]
    step(runs[0], full(1))
    with never_recompiling():
        for index, value in [(1, 2), (0, 3), (1, 4)]:
            step(runs[index], full(value))
    assert [amaxes(use, "x") for use in uses(recipe)] == [[1, 3], [2, 4]]


@pytest.mark.parametrize(("has_break", "is_frozen"), [(False, False), (True, False), (True, True)])
def test_each_use_of_a_weight_has_its_own_state(has_break, is_frozen):
    recipe, weight = Recipe("delayed"), Dense().weight.requires_grad_(not is_frozen)

    def function(x):
        y = F.linear(x, weight)
        if has_break:
            torch._dynamo.graph_break()
        return y + F.linear(x * 2, weight)

    run = autocast()(interpreted(function, recipe=recipe))
    for value, rows in [(1, 4), (3, 5)]:
        run(full(value, rows)) if is_frozen else step(run, full(value, rows))
    assert [amaxes(use, "x") for use in uses(recipe)] == [[1, 3], [2, 6]]


def test_state_follows_a_weight_into_other_functions_and_other_memory():
    recipe, layer = Recipe("delayed"), nn.Linear(8, 8)
    with autocast():
        step(interpreted(lambda x: layer(x), recipe=recipe), full(1))
        layer.double().float()
        step(interpreted(lambda x: layer(x) * 2, recipe=recipe), full(2))
        step(lambda x: interpreted(linear, recipe=recipe)(x, layer.weight.detach()), full(3))
    assert [amaxes(use, "x") for use in uses(recipe)] == [[1, 2, 3]]


def test_a_parameter_that_replaces_a_named_one_takes_over_its_state():
    recipe, layer = Recipe("delayed"), Dense()
    halfulp.name_weights(layer)
    run, old = interpreted(layer, recipe=recipe), layer.weight
    step(run, full(1))
    layer.load_state_dict({"weight": old.detach().clone()}, assign=True)
    step(run, full(2))
    assert [amaxes(use, "x") for use in uses(recipe)] == [[1, 2]]


def test_evaluating_in_the_middle_of_a_step_has_the_trained_scales():
    recipe, weight, x = Recipe("delayed"), nn.Parameter(torch.ones(1, 1)), torch.tensor([[896.0]])
    trained = interpreted(linear, recipe=recipe)(x, weight)
    with torch.no_grad(), autocast():
        evaluated = interpreted(lambda x: x @ weight, recipe=recipe)(x)
    assert (trained.item(), evaluated.item(), len(uses(recipe))) == (448, 896, 1)


def test_slices_of_a_parameter_are_weights_of_their_own():
    recipe, experts = Recipe("delayed"), nn.Parameter(torch.stack([full(2, 8), full(3, 8)]))
    run = interpreted(linear, recipe=recipe)
    for index in (1, 0, 1):
        run(full(1), experts[index]).sum().backward()
    assert [amaxes(use, "w") for use in uses(recipe)] == [[3, 3], [2]]


def test_a_weight_that_is_made_anew_at_each_step_keeps_one_state():
    recipe, weight = Recipe("delayed"), nn.Parameter(full(1, 8))
    run = interpreted(linear, recipe=recipe)
    for _ in range(3):
        step(lambda x: run(x, weight * 2) + run(x, weight * 3), full(1))
    assert [amaxes(use, "w") for use in uses(recipe)] == [[2] * 3, [3] * 3]


def test_each_group_has_its_own_state():
    recipe, weight = Recipe("delayed"), nn.Parameter(normal(3, 2, 8))
    run = autocast()(interpreted(halfulp.grouped_linear, recipe=recipe))
    x = torch.arange(1.0, 5.0)[:, None] * full(1)
    for sizes in ([1, 0, 3], [2, 2, 0]):
        run(x, weight, torch.tensor(sizes)).sum().backward()
    (use,) = uses(recipe)
    assert [amaxes(use, "x", group) for group in range(3)] == [[1, 2], [4], [4]]
    assert [amaxes(use, "dy", group) for group in range(3)] == [[1, 1], [1], [1]]


def test_a_batch_that_broadcasts_the_weight_may_grow_and_shrink():
    recipe, weight = Recipe("delayed"), nn.Parameter(normal(2, 8, 3))
    run = autocast()(interpreted(lambda x: x @ weight, recipe=recipe))
    for batch in (2, 3, 2, 0):
        step(run, full(batch).expand(batch, 1, 4, 8))
    assert [amaxes(*uses(recipe), "x", group) for group in range(6)] == [[2, 3, 2]] * 4 + [[3]] * 2


def test_only_delayed_operands_have_state():
    delayed, current = Quantizer("e5m2", "delayed"), Quantizer("e4m3", "current")
    recipe = Recipe("current", input_gradient=(delayed, current), weight_gradient=(delayed, current))
    step(interpreted(Dense(), recipe=recipe), full(1), dy=4)
    assert list(uses(recipe)[0]["operands"]) == ["dy"]
    assert scale(*uses(recipe), "dy") == 57344 / 4


def test_a_recipe_that_is_given_by_name_survives_recompilation():
    weight = nn.Parameter(torch.ones(1, 1))

    def first_result(run, rows):
        return run(torch.full((rows, 1), 896.0), weight)[0].item()

    run = interpreted(linear, recipe="delayed")
    assert [first_result(run, 2), first_result(run, 3)] == [448, 896]
    torch.compiler.reset()
    assert [first_result(run, 4), first_result(interpreted(lambda *given: linear(*given), recipe="delayed"), 4)] == [
        896,
        448,
    ]


def test_a_recipe_keeps_no_weight_alive():
    recipe, weight = Recipe("delayed"), Dense().weight
    run = interpreted(linear, recipe=recipe)
    run(full(1), weight).sum().backward()
    reference = weakref.ref(weight)
    del weight
    gc.collect()
    assert reference() is None
    assert len(uses(recipe)) == 1


def test_the_ops_of_an_update_do_not_grow_with_the_layers_and_read_nothing_back():
    class Counting(TorchDispatchMode):
        def __torch_dispatch__(self, op, types, args=(), kwargs=None):
            if not op.is_view and op is not torch.ops.aten.empty.memory_format:
                ops[-1].append(str(op))
            return op(*args, **kwargs or {})

    ops = []
    for depth in (2, 5):
        model, graphs = nn.Sequential(*(Dense() for _ in range(depth))), []

        def backend(graph, examples, graphs=graphs):
            options = {"executor": "reference", "recipe": Recipe("delayed")}
            graphs.append((halfulp.backend.compile_graph(graph, examples, options=options), examples))
            return graphs[0][0]

        step(torch.compile(model, backend=backend), full(1))
        ((run, inputs),) = graphs
        ops.append([])
        with Counting():
            (y,) = run(*inputs)
            torch.autograd.grad(y, list(model.parameters()), y.detach())
    assert ops[0] == ops[1]
    assert "aten.amax.default" in ops[0]
    assert not [each for each in ops[0] if "scalar_dense" in each or "nonzero" in each]


@pytest.mark.parametrize("name", ["delayed", "current", "block", "mxfp8", "nvfp4"])
def test_a_grad_scaler_skips_a_step_that_overflows(name):
    layer = nn.Linear(8, 8, bias=False)
    run, before = autocast(F16)(interpreted(layer, recipe=name)), layer.weight.detach().clone()
    optimizer, scaler = torch.optim.SGD(layer.parameters(), lr=0.1), torch.amp.GradScaler("cpu", init_scale=2**16)
    for is_skipped in (True, False):
        optimizer.zero_grad()
        scaler.scale(run(normal(4, 8)).float().sum()).backward()
        scaler.step(optimizer)
        scaler.update()
        assert layer.weight.equal(before) == is_skipped
    assert scaler.get_scale() == 2**15
    assert layer.weight.isfinite().all()
