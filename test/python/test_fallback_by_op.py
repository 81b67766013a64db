"""Without `strict`, only the op that cannot be compiled runs eagerly."""

import contextlib
import gc
import re
import warnings
import weakref

import halfulp
import pytest
import torch
import torch.nn.functional as F
from halfulp._importer.builder import RULES
from harness import BF16, assert_identical, autocast, both_ways, compiled_nodes, leaves, normal, through_halfulp
from torch import nn
from torch.testing._internal.two_tensor import TwoTensor
from torch.utils.checkpoint import checkpoint


@torch.library.custom_op("fallback_tests::twice", mutates_args=())
def twice(x: torch.Tensor) -> torch.Tensor:
    """It knows nothing of autocast, and Halfulp can know nothing of it."""
    return x * 2


@torch.library.custom_op("fallback_tests::extremes", mutates_args=())
def extremes(x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    return x.amin(0), x.amax(0)


@torch.library.custom_op("fallback_tests::increment", mutates_args=["x"])
def increment(x: torch.Tensor) -> None:
    x += 1


@torch.library.custom_op("fallback_tests::modes", mutates_args=())
def autocast_bits(x: torch.Tensor) -> torch.Tensor:
    is_bf16 = torch.get_autocast_dtype("cpu") == BF16
    return torch.full_like(x, (8 if is_bf16 else 11) if torch.is_autocast_enabled("cpu") else 24)


@torch.library.custom_op("fallback_tests::added", mutates_args=())
def added(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    assert x.dtype == y.dtype
    return x + y


added.register_fake(lambda x, y: torch.empty_like(x))
twice.register_fake(torch.empty_like)
twice.register_autograd(lambda ctx, dy: dy * 2)
extremes.register_fake(lambda x: (x.new_empty(x.shape[1:]), x.new_empty(x.shape[1:])))
autocast_bits.register_fake(torch.empty_like)


def lenient(function, dynamic=None, **options):
    return through_halfulp(function, dynamic, **{"strict": False, "executor": "reference"} | options)


@contextlib.contextmanager
def warned_of(*ops):
    """Halfulp warns of just these, once each."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.filterwarnings("always", ".*Halfulp")
        yield caught
    messages = [str(each.message) for each in caught]
    assert len(messages) == len(ops), messages
    for op, message in zip(ops, messages, strict=True):
        assert re.search(rf"test_fallback_by_op\.py:\d+: Halfulp cannot compile [^:]*{op}", message), message


def small_integers(*shape, seed=0):
    """Nothing here rounds them, so compiled and eager code must give the same bits."""
    return (normal(*shape, seed=seed) * 2).round()


def assert_equal(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


def count_to_512(like):
    """Eager PyTorch adds in bf16 here, and gets stuck at 256 (N2)."""
    ones = torch.ones(512, dtype=BF16) + 0 * like.sum().to(BF16)
    return ones.new_zeros(1).index_add(0, torch.zeros(512, dtype=torch.int64), ones)


def test_the_neighbours_of_an_eager_op_are_compiled(tmp_path):
    def function(x):
        before = count_to_512(x)
        return before, count_to_512(torch.fft.rfft(x * before).abs())

    x = normal(8)
    assert [each.item() for each in function(x)] == [256, 256]
    with warned_of("fft_rfft"):
        assert [each.item() for each in lenient(function, executor="native", dump_dir=tmp_path)(x)] == [512, 512]
    assert sorted(each.parent.name for each in tmp_path.glob("*/input.mlir")) == ["graph0", "graph1"]


def test_an_op_is_named_once_for_all_layers_calls_and_compilations():
    def function(x):
        for _ in range(3):
            x = twice(x * 0.5) + 1
        return twice(x)

    run = lenient(function)
    with warned_of("twice", "twice") as caught:
        for size in (2, 2, 3):
            x = small_integers(size)
            assert_equal(both_ways(run, x), both_ways(function, x))
    assert [each.lineno - function.__code__.co_firstlineno for each in caught] == [2, 3]


def views_and_writes(x):
    y = x * 2
    row, column = y[0], y[:, 1]
    z = twice(row)
    column += z
    return y * 3, row, z + column


def written_after_it_was_saved(x):
    """PyTorch saves neither y nor z, and Halfulp may."""
    y, z = x + 1, twice(x)
    product = (y + 2) * (y + 3) * (z + 1) * (z + 2)
    increment(y.detach())
    z.mul_(2)
    return product, y * 1, z


def strides_cross(x):
    y = x.t() * 2
    z = twice(x)
    return y.t().view(-1) + z.view(-1), y[1:].as_strided((2, 2), (1, 4)).clone()


def reshaped_in_place(x):
    y, z = x[1:] * 2, x[:, 1:] * 3
    first = y + 1
    y.t_()
    z.unsqueeze_(0)
    return twice(y) + z, first


def gradients_are_watched(x):
    y, leaf = x * 2, x.detach().clone().requires_grad_()
    (first,) = torch.autograd.grad((y * y).sum(), y)
    (second,) = torch.autograd.grad((leaf * leaf).sum(), leaf)
    return twice(first * x * x) * 2, second.detach()


def tuples_cross(x):
    first, second = (x * 2).chunk(2)
    low, high = extremes(first.detach())
    largest = second.max(0)
    return twice(largest.values) + low * high, largest.indices * 1.0


def modes_cross(x):
    x = x * 1  # PyTorch keeps one cast of a leaf for all types.
    with autocast():
        outer = autocast_bits(x.detach())
        with autocast(torch.float16), torch.no_grad():
            inner = twice(x @ x) + autocast_bits(x)
        with autocast(enabled=False):
            off = autocast_bits(x.detach()) @ x
        y = twice(x @ x) @ x
    return outer, inner, off, y, x @ x


def sizes_cross(x):
    rows, size = x.shape[0] * 2 - 1, x.size()
    y = twice(x.view(-1) + 1)
    return y.view(size)[: rows // 2] * rows + x.new_ones(size).sum(), y[: size[1]]


def sizes_of_data(x):
    chosen = (x * 2).masked_select(x > 0)
    places = x.nonzero() + 1
    count = (x < 0).sum().item()
    return chosen * count + chosen.shape[0], (chosen * chosen).sum(), places.sum(0) * 1.0, x * places.shape[0]


CUTS = {
    views_and_writes: ["twice"],
    written_after_it_was_saved: ["twice", "increment"],
    strides_cross: None,
    reshaped_in_place: ["twice"],
    gradients_are_watched: ["grad", "grad", "twice"],
    tuples_cross: ["extremes", "twice"],
    modes_cross: ["modes", "twice", "modes", "modes", "twice"],
    sizes_cross: ["twice"],
    sizes_of_data: ["masked_select", "nonzero", "item"],
}


@pytest.mark.parametrize("function", CUTS)
@pytest.mark.filterwarnings("ignore:.*Halfulp")
@torch._dynamo.config.patch(trace_autograd_ops=True)
def test_what_crosses_a_cut_is_as_in_eager(function):
    is_dynamic = function in (sizes_cross, sizes_of_data)
    run = lenient(function, is_dynamic)
    inputs = [small_integers(4, 4), *[small_integers(3, 3, seed=1), torch.zeros(5, 5)] * is_dynamic]
    with warned_of(*CUTS[function]) if CUTS[function] else contextlib.nullcontext():
        for x in inputs:
            actual, expected = both_ways(run, x), both_ways(function, x)
            assert [each.requires_grad for each in actual] == [each.requires_grad for each in expected]
            assert_equal(actual[:-1], expected[:-1])
            # Under autocast eager PyTorch rounds gradients that Halfulp does not (N8).
            assert (actual[-1] - expected[-1]).norm() <= expected[-1].norm() * 2**-7 * (function is modes_cross)
            assert compiled_nodes(*actual) >= 2
    assert torch.is_grad_enabled() and not torch.is_autocast_enabled("cpu")


def test_an_input_is_changed_in_order_and_the_last_grad_mode_stays():
    def function(x, scale):
        x *= scale
        increment(x)
        torch.set_grad_enabled(False)
        return x.mul_(scale) + 1

    run = lenient(function, dynamic=True)
    with warned_of("increment"):
        for scale in (2.0, 3.0):
            with torch.enable_grad():
                x = torch.ones(2)
                assert [run(x, scale).tolist(), x.tolist()] == [[scale**2 + scale + 1] * 2, [scale**2 + scale] * 2]
                assert not torch.is_grad_enabled()


def test_an_error_in_an_eager_op_leaves_no_mode_behind():
    def function(x):
        with autocast(), torch.no_grad():
            return torch.linalg.cholesky(x * 2)

    with warned_of("cholesky"), pytest.raises(torch.linalg.LinAlgError):
        lenient(function)(-torch.eye(2))
    assert torch.is_grad_enabled() and not torch.is_autocast_enabled("cpu")


@pytest.mark.parametrize("options", [{"policy": "cuda"}, {"recast_outputs": True}, {"policy": {"mul": "low"}}], ids=str)
def test_a_value_keeps_the_type_of_its_policy_across_a_cut(options):
    def function(x, cut):
        with autocast():
            product = x @ x
            weights, scaled = product.softmax(0), x * 1.1
            cut(x.detach())
            return weights + product, scaled * weights, weights.exp()

    x = normal(4, 4)
    with warned_of("twice"):
        actual = lenient(lambda x: function(x, twice), dynamic=True, **options)(x)
    expected = through_halfulp(lambda x: function(x, torch.neg), executor="reference", **options)(x)
    assert_identical(actual, expected)
    assert [each.dtype for each in actual] != [each.dtype for each in function(x, torch.neg)]


def test_an_eager_op_gets_operands_that_go_together_under_any_policy():
    def function(x):
        with autocast():
            product, narrowed = x @ x, x * 3
        return added(product, x.bfloat16()), torch.fft.rfft(narrowed)

    x = small_integers(3, 3)
    with warned_of("added", "fft_rfft"):
        actual = lenient(function, recast_outputs=True, policy={"mul": "low"})(x)
    assert_equal(actual, (added(x @ x, x), torch.fft.rfft(x * 3)))


def test_a_cut_graph_keeps_no_tensor_alive():
    run, x = lenient(lambda x: twice(x) * 2 + x), normal(3)
    with warned_of("twice"):
        run(x)
    alive = weakref.ref(x)
    del x
    gc.collect()
    assert alive() is None


def test_random_ops_on_both_sides_repeat_and_differ():
    def function(x):
        first = F.dropout(x)
        return first, torch.poisson(x), F.dropout(x)

    run, results = lenient(function), []
    with warned_of("poisson"):
        for seed in (0, 0, 1):
            torch.manual_seed(seed)
            results.append(torch.stack(run(torch.ones(64))))
    assert results[0].equal(results[1])
    assert (results[0] != results[2]).any(1).all() and not results[0][0].equal(results[0][2])


def test_the_compilers_own_error_is_traced_to_its_op_in_one_attempt(monkeypatch, tmp_path):
    def function(x, counts):
        for _ in range(3):
            x, counts = x * 2, -counts + 1
        return x * counts

    # The importer accepts this, and the verifier does not.
    monkeypatch.setitem(RULES, "aten.neg", lambda builder, x: builder.elementwise("exp", x))
    inputs = small_integers(3), torch.arange(3)
    with pytest.raises(Exception, match=rf"by_op\.py:{function.__code__.co_firstlineno + 2}: Halfulp .*'train.exp'"):
        through_halfulp(function)(*inputs)
    with warned_of("exp"):
        actual = both_ways(lenient(function, dump_dir=tmp_path), *inputs)
    assert_equal(actual, both_ways(function, *inputs))
    assert compiled_nodes(actual[0]) == 4
    assert len(list(tmp_path.iterdir())) == 1 + 4


class Tagged(torch.Tensor):
    pass


@pytest.mark.parametrize(
    "wrap", [lambda x: x.as_subclass(Tagged), lambda x: TwoTensor(x, x + 1)], ids=["tag", "wrapper"]
)
def test_ops_on_a_subclass_run_eagerly_and_others_do_not(wrap):
    def function(special, x):
        return (special * 2 + x).neg(), count_to_512(x)

    x = small_integers(3)
    with warned_of("the input"):
        actual, count = lenient(function)(wrap(x), x)
    expected, _ = function(wrap(x), x)
    assert type(actual) is type(expected) and str(actual) == str(expected) and count.item() == 512


def test_a_checkpoint_with_an_eager_op_is_still_compiled_and_still_recomputed():
    def block(x, w):
        return F.dropout(twice(F.linear(x, w).tanh())).sin()

    def run(function):
        saved, (x, w) = [], leaves(normal(16, 8), normal(8, 8))
        torch.manual_seed(0)
        with autocast(), torch.autograd.graph.saved_tensors_hooks(lambda t: saved.append(t) or t, lambda t: t):
            y = lenient(function)(x, w)
        assert compiled_nodes(y) == 2
        return [y, *torch.autograd.grad(y.sum(), (x, w))], {each.data_ptr() for each in saved if each.numel()}

    with warned_of("twice", "twice"):
        plain, kept = run(block)
        actual, few = run(lambda x, w: checkpoint(block, x, w, use_reentrant=False))
    assert_identical(actual, plain)
    assert len(few) == 2 < len(kept)


def test_a_custom_function_with_an_eager_op_runs_as_one():
    class Reversed(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            return twice(x)

        @staticmethod
        def backward(ctx, dy):
            return -dy

    with warned_of(""):
        y, gradient = both_ways(lenient(lambda x: Reversed.apply(x * 3) * 5), torch.ones(1), seeds=[1])
    assert [y.item(), gradient.item(), compiled_nodes(y)] == [30, -15, 2]


class Attending(nn.Module):
    def __init__(self, cut):
        super().__init__()
        self.first, self.second, self.head = (nn.Parameter(normal(8, 8, seed=seed)) for seed in range(3))
        self.cut = cut

    def forward(self, x):
        with autocast():
            keys, turned = F.linear(x, self.first), self.second.t()
            self.cut(x.detach())
            return F.linear((x @ keys.t()) @ turned, self.head)


def test_recipes_apply_to_the_same_layers_with_the_same_state_in_pieces():
    def train(cut, strict):
        model, recipe = Attending(cut), halfulp.Recipe("delayed")
        halfulp.name_weights(model)
        run = lenient(model, strict=strict, recipe=recipe, recipe_for={"head": None})
        results = []
        for step in range(2):
            results.append(run(normal(8, 8, seed=step) * 100))
            results[-1].sum().backward()
        state = recipe.state_dict()
        assert list(state["named"]) == ["first", "second"] and not state["unnamed"]
        operands = [use["operands"][name] for (use,) in state["named"].values() for name in ("x", "w", "dy")]
        return [*results, *(each.grad for each in model.parameters()), *(each["history"] for each in operands)]

    with warned_of("twice"):
        assert_identical(train(twice, strict=False), train(torch.neg, strict=True))
