"""Changes in place: through any view, behind autograd's back, and to the graph's inputs."""

import pytest
import torch
from harness import F64, assert_identical, both_ways, normal, through_halfulp


def assert_as_in_eager(function, *shapes, dynamic=None):
    """The outputs, the inputs afterwards, and the gradients of both. The inputs are no leaves, so they may change."""

    def observe(run):
        def step(*leaves):
            inputs = [each * 1 for each in leaves]
            return *run(*inputs), *inputs

        return both_ways(step, *(normal(*shape, dtype=F64, seed=seed) for seed, shape in enumerate(shapes)))

    actual, expected = observe(through_halfulp(function, dynamic)), observe(function)
    torch.testing.assert_close(actual, expected)
    requires_grad = [[each is not None and each.requires_grad for each in side] for side in (actual, expected)]
    assert requires_grad[0] == requires_grad[1]


def test_an_input_is_changed():
    def update(hidden, weight):
        y = hidden.clone() * weight
        hidden[0] *= 2
        hidden += y
        return y, hidden[1]

    assert_as_in_eager(update, (3, 2), (2,))


@pytest.mark.parametrize("dynamic", [False, True])
def test_changes_through_views(dynamic):
    def through_views(x, y):
        table = torch.zeros_like(x)
        table[:, 0::2] = y.sin()
        table[:, 1::2] = y.cos()
        row = table[1]
        table.t()[1:].mul_(3)
        table[1:][::2].t()[::3] += 1
        x.view(-1)[::5] -= 2
        x.expand(1, -1, -1)[0, 0].neg_()
        x.narrow(1, 2, 2)[::2] = y[:2, :2]
        return table, row * 2

    assert_as_in_eager(through_views, (4, 6), (4, 3), dynamic=dynamic)


def test_views_in_place():
    def reshaping(x):
        y = x.exp().clone()
        before, same = y * 2, y.contiguous()
        y.t_().unsqueeze_(0)
        y[0, 1] = 5
        y.transpose_(0, 2).squeeze_(2).swapaxes_(0, 1)
        cut = x * 3
        used = cut + 1
        cut.detach_()
        return before, y + 1, same * 2, used, cut * x

    assert_as_in_eager(reshaping, (2, 3))


def test_out_arguments():
    def into(x, y):
        x, y = x.detach(), y.detach()
        table, total = torch.zeros(6, 3, dtype=F64), torch.empty((), dtype=F64)
        torch.mm(x, y.t(), out=table[3:])
        torch.add(x, y, alpha=2, out=y)
        values, places = torch.empty(3, dtype=F64), torch.empty(3, dtype=torch.int64)
        torch.max(y, 1, out=(values, places))
        torch.sum(torch.tensor([2.0**30, 1.0]), 0, out=total)
        return table, values, places, total - 2**30

    assert_as_in_eager(into, (3, 4), (3, 4))


def test_a_change_that_autograd_does_not_see_keeps_the_gradients_way():
    def unseen(x, weight):
        y = x * 2
        with torch.no_grad():
            y.clamp_(-1, 1)
            weight[0].mul_(0.5)
        z = x + 1
        z.detach()[1].zero_()
        z.data[2] += 4
        return y * y, z * weight

    assert_as_in_eager(unseen, (3, 2), (3, 2))


def test_a_detached_view_has_a_history_of_its_own():
    def accumulate(x, y):
        base = x * 2
        detached = base.detach()
        detached += y
        base[0] = 1
        return detached * 3, base * 5

    assert_as_in_eager(accumulate, (3, 2), (3, 2))


def test_a_tensor_may_be_asked_for_a_gradient_that_never_leaves():
    def function(x):
        y = x.detach().requires_grad_()
        return ((y * 2).detach(),)

    assert_as_in_eager(function, (3,))


class Habitual(torch.nn.Module):
    """Clamps its weight, keeps a moving average of it, counts its calls, and stores its bias anew."""

    def __init__(self):
        super().__init__()
        self.weight, self.bias = (torch.nn.Parameter(normal(*shape, dtype=F64)) for shape in [(4, 4), (4,)])
        self.register_buffer("average", torch.zeros(4, 4, dtype=F64))
        self.register_buffer("calls", torch.tensor(0))

    def forward(self, x):
        self.weight.data.clamp_(-0.5, 0.5)
        self.bias.data = self.bias.data.tanh()
        self.calls += 1
        with torch.no_grad():
            self.average.mul_(0.9).add_(self.weight, alpha=0.1)
        return (x @ self.weight + self.bias).tanh()


def test_a_module_changes_its_own_state_and_is_called_twice_before_backward():
    def observe(compile):
        module = Habitual()
        run, first_bias = compile(module), module.bias.data
        y = run(run(normal(2, 4, dtype=F64).requires_grad_()))
        y.sum().backward()
        return y, first_bias, module.state_dict(), module.weight.grad, module.bias.grad

    torch.testing.assert_close(observe(through_halfulp), observe(lambda module: module))


def test_a_parameter_is_updated_under_no_grad():
    @torch.no_grad()
    def descend(parameter, gradient):
        parameter.add_(gradient, alpha=-0.5)

    parameter = torch.nn.Parameter(torch.ones(3))
    stale = parameter.square().sum()
    through_halfulp(descend)(parameter, torch.arange(3.0))
    assert (parameter.tolist(), parameter.is_leaf) == ([1, 0.5, 0], True)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        stale.backward()


def test_data_is_swapped_and_not_copied():
    def swap(first, second):
        first.data, second.data = second.data, first.data
        return first * 2

    first, second = torch.zeros(3), torch.ones(3)
    addresses = first.data_ptr(), second.data_ptr()
    assert through_halfulp(swap)(first, second).tolist() == [2, 2, 2]
    assert (second.data_ptr(), first.data_ptr()) == addresses


def test_changed_inputs_may_be_parts_of_one_buffer():
    def function(x, y):
        x += y
        y *= 2

    def observe(run):
        memory = torch.arange(6.0)
        run(memory[:3], memory[3:])
        return [memory]

    assert_identical(observe(through_halfulp(function)), observe(function))


def test_a_change_through_a_view_of_a_later_argument_is_not_lost():
    def jittered(x):
        y = x * 1
        torch.einsum("ii->i", y).add_(10)
        rows, _ = torch.meshgrid(y[0], y[1], indexing="ij")
        y += 1
        return y * rows

    with pytest.warns(UserWarning, match="a view of memory that later changes"):
        actual = through_halfulp(jittered, strict=False)(normal(3, 3))
    torch.testing.assert_close(actual, jittered(normal(3, 3)))


@pytest.mark.filterwarnings("ignore:indexing with dtype torch.uint8")
def test_an_index_of_bytes_is_a_mask():
    def assigned(x, mask):
        y = x * 1
        y[mask] = x[0]
        return y

    inputs = normal(3, 2), torch.tensor([0, 2, 1], dtype=torch.uint8)
    torch.testing.assert_close(through_halfulp(assigned)(*inputs), assigned(*inputs))
