"""Compiled code among PyTorch's own: autograd, views, in-place changes, and numbers that vary."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import torch.nn.functional as F
from harness import F64, assert_identical, both_ways, leaves, never_recompiling, normal, through_halfulp


def test_a_graph_is_one_node():
    x, y = leaves(normal(3), normal(3))
    total, product = through_halfulp(lambda x, y: ((x + y).exp().sum(), x * y))(x, y)
    assert total.grad_fn is product.grad_fn
    assert total.grad_fn.name() == "HalfulpBackward"
    assert {id(node.variable) for node, _ in total.grad_fn.next_functions} == {id(x), id(y)}


def test_only_what_depends_on_a_gradient_needs_one():
    def outputs(x, fixed):
        return x * 2, fixed * 2, x.detach() * 2, x.argmax(), (x > 0).float(), torch.ones_like(x)

    run, x = through_halfulp(outputs), normal(3).requires_grad_()
    assert [each.requires_grad for each in run(x, normal(3))] == [True] + [False] * 5
    for mode in (torch.no_grad, torch.inference_mode):
        with mode():
            assert not any(each.requires_grad for each in run(x, normal(3)))


def test_an_input_that_only_unused_outputs_depend_on_gets_no_gradient():
    x, y, unused = leaves(normal(3), normal(3), normal(3))
    first, _ = through_halfulp(lambda x, y, unused: (x * 2, x * y + unused.detach()))(x, y, unused)
    first.sum().backward()
    assert (x.grad.tolist(), y.grad, unused.grad) == ([2, 2, 2], None, None)


def test_a_graph_may_switch_gradients_on_and_off():
    def switching(x):
        with torch.enable_grad():
            y = x * 3
        return y, x * 3

    def leaving_them_off(x):
        y = x * 3
        torch.set_grad_enabled(False)
        return y

    x = normal(2).requires_grad_()
    with torch.no_grad():
        assert [each.requires_grad for each in through_halfulp(switching)(x)] == [True, False]
    with torch.enable_grad():
        assert through_halfulp(leaving_them_off)(x).requires_grad
        assert not torch.is_grad_enabled()


def test_saved_tensors_are_pytorchs_to_keep_check_and_free():
    run, x = through_halfulp(lambda x: (x * x).sum()), normal(4).requires_grad_()
    hidden = x + 1
    alive = weakref.ref(hidden.untyped_storage())
    y = run(hidden)
    del hidden
    y.backward(retain_graph=True)
    assert alive() is not None
    y.backward()
    gc.collect()
    assert alive() is None
    assert_identical([x.grad], [4 * (x + 1)])
    with pytest.raises(RuntimeError, match="second time"):
        y.backward()

    hidden = x + 1
    y = run(hidden)
    hidden += 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.backward()


def test_checkpointing_around_compiled_code_repeats_its_dropout():
    run = through_halfulp(lambda x: F.dropout(x.sin(), 0.5).exp())
    results = []
    for function in (run, lambda x: torch.utils.checkpoint.checkpoint(run, x, use_reentrant=False)):
        torch.manual_seed(0)
        results.append(both_ways(function, normal(50)))
    assert_identical(*results)


def test_double_backward_is_refused():
    x = normal(3).requires_grad_()
    with pytest.raises(RuntimeError, match=r"test_autograd\.py:\d+: .*double backward"):
        torch.autograd.grad(through_halfulp(lambda x: (x**3).sum())(x), x, create_graph=True)


@pytest.mark.parametrize(
    "after",
    [
        lambda y: y.sum(),
        lambda y: y.t()[::2].square().sum(),
        lambda y: torch.complex(y.detach(), y).conj().imag.sum(),
        lambda y: F.embedding(torch.tensor([1]), y, sparse=True).sum(),
    ],
    ids=["expanded", "strided", "negated", "sparse"],
)
def test_a_gradient_may_arrive_in_any_layout(after):
    run = through_halfulp(lambda x: x * 3)
    _, actual = both_ways(lambda x: after(run(x)), normal(3, 4))
    _, expected = both_ways(lambda x: after(x * 3), normal(3, 4))
    torch.testing.assert_close(actual, expected.to_dense())


def test_outputs_share_memory_as_in_pytorch():
    def views(x, like):
        y = x.t() * 2
        return x[1:], x.detach(), x.view_as(like), x.float(), y, y.t().view(-1), *y.split(2), (x + 1)[0]

    def observe(function):
        x = normal(3, 4)
        outputs = function(x, torch.empty(2, 6))
        x += 1
        outputs[4].mul_(10)
        return outputs

    run = through_halfulp(views, dynamic=True)
    assert_identical(observe(run), observe(views))
    inputs = normal(3, 4), torch.empty(2, 6)
    torch.testing.assert_close(both_ways(run, *inputs), both_ways(views, *inputs))


def test_outputs_that_are_equal_do_not_share_memory():
    x = torch.arange(3)
    first, second = through_halfulp(lambda x: (x.clone(), x.clone()))(x)
    first += 1
    assert x.tolist() == second.tolist() == [0, 1, 2]


def test_a_graph_of_views_alone():
    x = normal(2, 3)
    assert through_halfulp(lambda x: x.t()[1])(x).data_ptr() == x[0, 1].data_ptr()


def test_numbers_that_change_compile_nothing():
    def scaled(x, rate, count):
        size = x.shape[0]
        return (x * rate + count // 2) / size**0.5 + x[size // 2], size * 3 - count, rate * 2

    run = through_halfulp(scaled, dynamic=True)
    run(normal(6, dtype=F64), 0.25, 5)
    with never_recompiling():
        for inputs in [(normal(9, dtype=F64), 0.1, 7), (normal(4, dtype=F64), -3.5, -3)]:
            torch.testing.assert_close(run(*inputs), scaled(*inputs))


def test_a_float_that_is_read_from_a_tensor_stays_in_the_graph():
    def function(x, counts):
        largest = x.max().item()
        x = x * 1
        x.sub_(counts, alpha=largest / 8)
        return x / (largest + 1), counts * largest, x.sum() * largest, 2 / largest

    run = through_halfulp(function)
    for seed in range(2):
        inputs = normal(3, seed=seed).requires_grad_(), torch.arange(3)
        actual, expected = run(*inputs), function(*inputs)
        torch.testing.assert_close(actual[:3], expected[:3])
        torch.testing.assert_close(*(torch.autograd.grad(each[2], inputs[0]) for each in (actual, expected)))
        assert (type(actual[3]), actual[3]) == (float, expected[3])


def test_a_number_that_is_part_of_an_op_compiles_again_when_it_changes():
    def normalize(x, epsilon):
        return F.layer_norm(x, (5,), eps=epsilon)

    run = through_halfulp(normalize, dynamic=True)
    for epsilon in (0.5, 2.0, 0.5):
        torch.testing.assert_close(run(normal(3, 5), epsilon), normalize(normal(3, 5), epsilon))


def test_a_formula_of_sizes_broadcasts_when_it_is_one():
    def function(x, y):
        return x[: x.shape[0] // 4] + y

    run = through_halfulp(function, dynamic=True)
    for sizes in [(5, 3), (7, 6), (12, 3)]:
        inputs = [normal(size) for size in sizes]
        torch.testing.assert_close(both_ways(run, *inputs), both_ways(function, *inputs))


def test_threads_may_share_a_compiled_function():
    run = through_halfulp(lambda x: (x @ x).tanh())
    inputs = [normal(64, 64, seed=seed) for seed in range(16)]
    expected = [both_ways(run, x) for x in inputs]
    with ThreadPoolExecutor(4) as pool:
        for actual, wanted in zip(pool.map(lambda x: both_ways(run, x), inputs), expected, strict=True):
            assert_identical(actual, wanted)
