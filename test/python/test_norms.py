"""Every form of the norms and reductions against PyTorch in f64, their edges (N13), and running statistics."""

import copy
import math

import pytest
import torch
import torch.nn.functional as F
from harness import (
    BF16,
    F32,
    F64,
    as_list,
    assert_holds,
    assert_identical,
    autocast,
    both_ways,
    executor_for,
    gradients,
    leaves,
    never_recompiling,
    normal,
    relative_error,
    through_halfulp,
)  # fmt: skip
from torch import linalg, nn

INF = math.inf
CUBE, NUMBER, EMPTY = normal(2, 4, 3, dtype=F64), normal(dtype=F64), normal(2, 0, 3, dtype=F64)
TIES = torch.tensor([[0, 2, -2, 1], [0, 0, 0, 0], [1e-9, 0, 0, -1e-9]], dtype=F64)
INFINITIES = torch.tensor([[1, -INF, 2], [-INF, -INF, -INF], [INF, 1e3, -INF], [math.nan, 0, 1]], dtype=F64)
INTEGERS = torch.tensor([[3, -1, 0], [2, 2, 7]], dtype=torch.int32)

FORMS = {
    "variances": [
        (CUBE, lambda x: (x.var(), x.var(False), x.var((0, 2), False, True), x.std(-1, correction=1.5))),
        (CUBE, lambda x: (*torch.var_mean(x, 1, keepdim=True), *torch.std_mean(x, (2, 0), correction=-1))),
        (CUBE, lambda x: (*torch.var_mean(x), *torch.std_mean(x, 0, False), x.detach().var(dim=[]))),
        (TIES, lambda x: x.std(1)),
        (NUMBER, lambda x: (x.var(0, correction=0), x.std(correction=0))),
        (CUBE, lambda x: x.detach().var(0, correction=3)),
        (EMPTY, lambda x: (x.var(0), x.std(1))),
    ],
    "vector norms": [
        *((TIES, lambda x, p=p: linalg.vector_norm(x, p, 1)) for p in (0.5, 1, 2, 2.5, INF, -INF)),
        (CUBE, lambda x: (x.norm(-1.5, (0, 1), True), x.norm("fro", (1, 2)), x.norm(0, 2), torch.dist(x, x[0], 3))),
        (CUBE, lambda x: (linalg.norm(x), linalg.norm(x, 1, 1), linalg.norm(x[0], -INF), linalg.norm(x[0], "fro"))),
        (CUBE, lambda x: (linalg.matrix_norm(x), linalg.matrix_norm(x, 1, (2, 0), keepdim=True))),
        (CUBE.float(), lambda x: linalg.vector_norm(x.detach(), dtype=F64)),
        (NUMBER, lambda x: (x.norm(), F.normalize(x, dim=0), F.cosine_similarity(x, x + 1, 0))),
        (EMPTY, lambda x: (x.norm(2, 1), F.normalize(x), F.cosine_similarity(x, x))),
        (TIES, lambda x: F.normalize(x, eps=1e-3)),
        (CUBE, lambda x: (F.normalize(x, 1, (0, 2)), F.cosine_similarity(x[:, :1], x[0], 1))),
        (TIES, lambda x: F.cosine_similarity(x, x[:1] + 1, eps=1e-3)),
    ],
    "log domain": [
        (INFINITIES, lambda x: x.log_softmax(1)),
        (INFINITIES, lambda x: x.logsumexp(1)),
        (CUBE, lambda x: (x.logsumexp((2, 0), True), torch.special.log_softmax(x, 0), torch.special.logsumexp(x, 1))),
        (NUMBER, lambda x: (x.softmax(0), x.log_softmax(-1), x.logsumexp(0))),
        (EMPTY, lambda x: (x.softmax(1), x.log_softmax(1), x.log_softmax(0), x.logsumexp(1))),
        (INTEGERS, lambda i: (i.softmax(0, F64), i.log_softmax(1, F64))),
    ],
    "sums": [
        (NUMBER, lambda x: (x.sum(0), x.mean(-1, True), x.cumsum(0), x.amax(0), *x.max(0), x.argmin(0))),
        (CUBE, lambda x: (x.sum(()), x.mean(None), (x * 90).detach().sum((2, 0), dtype=torch.int16))),
        (INTEGERS, lambda i: ((i * 18).sum(dtype=torch.int8), (i * 18).cumsum(1, dtype=torch.int8))),
        (
            INTEGERS,
            lambda i: (i.mean(dtype=F64), i.sum(0, dtype=torch.bool), (i > 0).cumsum(1, dtype=F64), i.cumsum(0)),
        ),
        (INTEGERS > 0, lambda mask: (mask.sum(1, True), mask.amax(1), mask.mean(0, dtype=F64))),
        (EMPTY, lambda x: (x.sum(1), x.mean(1), x.cumsum(1))),
    ],
    "norms": [
        (CUBE, lambda x: (F.rms_norm(x, (4, 3)), F.rms_norm(x, (3,), x[0, 0]), F.layer_norm(x, x.shape, x, x))),
        (CUBE, lambda x: (F.group_norm(x, 1), F.group_norm(x, 4, x[0, :, 0]), F.group_norm(x[..., 0], 2))),
        (CUBE, lambda x: F.batch_norm(x.mT, None, None, None, x[0, 0], True, eps=0.5)),
        (CUBE, lambda x: F.batch_norm(x.view(2, 2, 3, 1, 2), None, None, x[:, 0, 0], None, True)),
        (CUBE, lambda x: (F.batch_norm(x[..., 0], None, None, training=True), F.instance_norm(x, bias=x[0, :, 0]))),
        (CUBE, lambda x: (F.group_norm(x[:0], 2, x[0, :, 0]), F.batch_norm(x[:0], None, None, x[0, :, 0], None, True))),
        (EMPTY, lambda x: (F.rms_norm(x, (3,)), F.layer_norm(x, (0, 3)))),
    ],
}


@pytest.mark.filterwarnings("ignore:.*degrees of freedom")
@pytest.mark.parametrize("kind", FORMS)
def test_every_form_agrees_with_pytorch(kind):
    inputs, forms = zip(*FORMS[kind], strict=True)

    def run(*inputs):
        return [y for form, x in zip(forms, inputs, strict=True) for y in as_list(form(x))]

    # Copies, since Dynamo takes a tensor that is passed twice as one input.
    actual = both_ways(through_halfulp(run, executor="reference"), *(x.clone() for x in inputs))
    torch.testing.assert_close(actual, both_ways(run, *inputs), rtol=1e-11, atol=1e-12, equal_nan=True)


def test_logsumexp_of_integers_is_floating():
    assert_holds(through_halfulp(lambda i: i.logsumexp(1), executor="reference")(INTEGERS[:, :1]), [3, 2], F32)


def test_norms_of_singular_values_are_refused():
    with pytest.raises(Exception, match=r"aten\.linalg_matrix_norm.*singular values"):
        through_halfulp(lambda x: linalg.matrix_norm(x, 2))(CUBE)


def test_a_large_mean_costs_no_accuracy():
    """N13. A mean of squares less a squared mean would have no correct digit here."""

    def spreads(x, y):
        norms = F.group_norm(y, 2), F.instance_norm(y), F.batch_norm(y, None, None, training=True)
        return x.var((0, 2)), x.std(2), *norms

    inputs = 1e6 + normal(3, 4, 50), 1e4 + normal(3, 4, 50)
    actual = both_ways(through_halfulp(spreads, executor="reference"), *inputs)
    exact = both_ways(spreads, *(each.double() for each in inputs))
    errors = [relative_error([first], [second]) for first, second in zip(actual, exact, strict=True)]
    # The norms keep their mean in one f32, whose last place is 2^-10 here.
    assert max(errors[:2] + errors[5:6]) < 2**-21
    assert max(errors) < 2**-9


def test_a_constant_has_no_deviation_and_no_gradient():
    y, dx = both_ways(through_halfulp(torch.std, executor="reference"), torch.full((1001,), 0.1))
    assert_holds(y, 0, F32)
    assert not dx.any()


def test_normalize_rounds_once_and_takes_its_epsilon_wide():
    """As PyTorch's three ops in f16, the norm of the first row overflows and the epsilon of the second is 0."""
    x = torch.tensor([[49152.0] * 4, [0.0] * 4], dtype=torch.float16)
    assert_holds(through_halfulp(F.normalize, executor="reference")(x), [[0.5] * 4, [0.0] * 4], torch.float16)


def test_the_f64_accumulator_covers_whole_ops():
    def measures(x):
        return x.var(1), x.norm(3, 1), x.logsumexp(1), x.log_softmax(1), F.batch_norm(x, None, None, training=True)

    x = normal(7, 90) + 100
    actual = through_halfulp(measures, accumulator="f64")(x)
    assert_identical(actual, [each.float() for each in measures(x.double())])


def test_gradients_are_clipped_in_one_graph():
    def clip(parameters):
        return nn.utils.clip_grad_norm_(parameters, 0.5)

    results = []
    for run in (through_halfulp(clip, executor="reference"), clip):
        parameters = leaves(CUBE, TIES)
        for parameter in parameters:
            parameter.grad = parameter.detach().clone()
        results.append([run(parameters), *(parameter.grad for parameter in parameters)])
    torch.testing.assert_close(*results, rtol=1e-14, atol=0)


def train_and_evaluate(run, module, batches):
    """Each step's result and gradients, and then the buffers. The last step is in evaluation."""
    seen = []
    for x in batches:
        module.train(x is not batches[-1])
        (x,) = leaves(x)
        y = run(x)
        seen += [y, *gradients([y], [x, *module.parameters()])]
    return [*seen, *module.buffers()]


def twice(norm):
    return nn.Sequential(norm, nn.Tanh(), norm)


@pytest.mark.parametrize(
    ("module", "shape"),
    [
        (twice(nn.BatchNorm1d(3, momentum=0.3)), (5, 3)),
        (nn.BatchNorm2d(3), (2, 3, 4, 5)),
        (nn.BatchNorm3d(3, affine=False), (2, 3, 2, 1, 3)),
        (nn.InstanceNorm1d(3, affine=True, track_running_stats=True), (2, 3, 5)),
        (nn.InstanceNorm2d(3, track_running_stats=True), (3, 2, 4)),
    ],
    ids=["1d twice", "2d", "3d", "instance", "unbatched instance"],
)
def test_running_statistics_follow_pytorchs(module, shape):
    batches = [normal(*shape, dtype=F64, seed=seed) * 3 + 1 for seed in range(3)]
    own, eager = copy.deepcopy(module).double(), copy.deepcopy(module).double()
    actual = train_and_evaluate(through_halfulp(own, executor="reference"), own, batches)
    torch.testing.assert_close(actual, train_and_evaluate(eager, eager, batches), rtol=1e-11, atol=1e-12)


@pytest.mark.parametrize("target", ["cpu", "sm_80"])
def test_batch_norm_keeps_f32_statistics_beside_bf16_images(target):
    module = nn.BatchNorm2d(2, momentum=0.5, eps=2**-30)
    run = through_halfulp(module, dynamic=True, target=target, executor=executor_for(target))

    def step(*sizes):
        x = torch.tensor([256.0, 258.0], dtype=BF16).view(2, 1, 1, 1).repeat(sizes[0] // 2, 2, *sizes[1:])
        with autocast():
            y = run(x.contiguous(memory_format=torch.channels_last))
        assert_identical([y], [(x.float() - 257).to(BF16)])
        for gradient in torch.autograd.grad(y, [module.weight, module.bias], x - 256):
            assert_holds(gradient, math.prod(sizes), F32)

    step(6, 7, 9)
    assert_holds(module.running_mean, 128.5, F32)
    with never_recompiling():
        step(4, 8, 16)
    assert_holds(module.running_mean, 192.75, F32)
    assert module.num_batches_tracked == 2


def test_backward_keeps_the_running_statistics_that_forward_saw():
    def evaluate_then_train(x, weight, mean, variance):
        return F.batch_norm(x, mean, variance, weight) * mean, F.batch_norm(x, mean, variance, training=True)

    x, weight = leaves(torch.tensor([[1.0], [5.0]]), torch.ones(1))
    mean, variance = torch.full((1,), 2.0), torch.full((1,), 1 - 1e-5)
    y, _ = through_halfulp(evaluate_then_train, executor="reference")(x, weight, mean, variance)
    assert mean.item() == pytest.approx(2.1)
    assert torch.autograd.grad(y.sum(), weight)[0].item() == pytest.approx(4)
