"""What Halfulp cannot compile is an error with `strict`, and otherwise runs eagerly after one warning."""

import inspect
import re
import warnings

import pytest
import torch
import torch.nn.functional as F
from harness import assert_identical, both_ways, normal, through_halfulp

LABELS = torch.tensor([0, 3, 1, 2])
UNSUPPORTED = {
    "aten.lgamma": lambda x: x.lgamma(),
    "max_norm": lambda x: F.embedding(LABELS, x * 1, max_norm=1.0),
    "torch.uint16": lambda x: x * x.abs().to(torch.uint16).float(),
    "torch.complex64": lambda x: (x * 1j).imag,
    "overload 'dtype'": lambda x: x * x.detach().view(torch.int32),
}


def line_of(function):
    lines, first = inspect.getsourcelines(function)
    return first + next((index for index, line in enumerate(lines) if "# Here." in line), 0)


def warnings_of_halfulp(caught):
    return [warning for warning in caught if "Halfulp" in str(warning.message)]


@pytest.mark.parametrize("named", UNSUPPORTED)
def test_what_is_unsupported_is_named_and_located(named):
    function, x = UNSUPPORTED[named], normal(4, 4)
    pattern = rf"test_fallback\.py:{line_of(function)}: Halfulp cannot compile .*{re.escape(named)}"
    with pytest.raises(Exception, match=f"{pattern}.*strict=False"):
        both_ways(through_halfulp(function), x)

    run = through_halfulp(function, strict=False)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(2):
            assert_identical(both_ways(run, x), both_ways(function, x))
    (warning,) = warnings_of_halfulp(caught)
    assert re.search(f"{pattern}.*eagerly", str(warning.message))


def test_a_function_transform_falls_back_and_leaves_no_state_behind():
    def function(x):
        return torch.vmap(torch.sin)(x) + torch.func.grad(lambda x: x.square().sum())(x)

    x = normal(3, 2)
    with pytest.warns(UserWarning, match="Halfulp cannot compile"):
        assert_identical([through_halfulp(function, strict=False)(x)], [function(x)])
    assert_identical(both_ways(through_halfulp(torch.neg), x), both_ways(torch.neg, x))


def test_strict_is_off_by_default_and_other_graphs_still_compile():
    def function(x):
        y = x.lgamma()
        torch._dynamo.graph_break()
        return y * 2

    with pytest.warns(UserWarning, match="lgamma"):
        y = torch.compile(function, backend="halfulp")(normal(3).requires_grad_())
    assert [y.grad_fn.name(), y.grad_fn.next_functions[0][0].name()] == ["HalfulpBackward", "LgammaBackward0"]


def test_the_line_is_the_users_even_inside_a_module_of_pytorch():
    layer = torch.nn.MultiLabelMarginLoss()
    function = lambda x: layer(x, x.long())  # noqa: E731
    with pytest.raises(Exception, match=rf"test_fallback\.py:{line_of(function)}: .*multilabel_margin"):
        through_halfulp(function)(normal(3))


def test_a_tensor_that_is_not_on_the_cpu_is_named():
    with pytest.raises(Exception, match="on meta"):
        through_halfulp(lambda x: x * 2)(torch.empty(3, device="meta"))


def test_a_changed_input_that_overlaps_another_is_noticed_at_each_call():
    def function(x, y):
        x += 1
        return y * 2

    def overlapping(run):
        memory = torch.zeros(4)
        return [run(memory[:3], memory[1:]), memory]

    for strict in (True, False):
        run = through_halfulp(function, strict=strict)
        assert run(torch.zeros(3), torch.ones(3)).tolist() == [2, 2, 2]
        with (
            pytest.raises(NotImplementedError, match="shares memory") if strict else pytest.warns(match="shares memory")
        ):
            assert_identical(overlapping(run), overlapping(function))
