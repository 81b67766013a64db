"""Losses: their many forms, and their edges."""

import math

import pytest
import torch
import torch.nn.functional as F
from forms import check_against_pytorch, check_autocast_types, check_rounding_once
from harness import BF16, F16, F32, F64, assert_holds, autocast, both_ways, through_halfulp

pytestmark = pytest.mark.filterwarnings("ignore:Using a target size", "ignore:size_average", "ignore:reduction")

THREE_WEIGHTS = [0.5, 2.0, 1.25]


def weights(like):
    return torch.tensor(THREE_WEIGHTS, dtype=like.dtype)


def forms_with(reduction):
    r = {"reduction": reduction}
    return {
        "weighted images": lambda hyper, cube_labels: F.cross_entropy(
            hyper, cube_labels, weights(hyper), ignore_index=1, **r
        ),
        "smoothed images": lambda hyper, cube_labels: F.cross_entropy(
            hyper, cube_labels, weights(hyper), ignore_index=0, label_smoothing=0.3, **r
        ),
        "probabilities": lambda x, p, row: F.cross_entropy(x, p, row, label_smoothing=0.2, **r),
        "nll_loss": lambda hyper, cube_labels: F.nll_loss(hyper, cube_labels, weights(hyper), ignore_index=2, **r),
        "mse_loss": lambda x, y, positive: F.mse_loss(x, y, weight=positive, **r),
        "l1_loss": lambda ties, row, positive: F.l1_loss(ties, row, weight=positive, **r),
        "smooth_l1_loss": lambda column, row: F.smooth_l1_loss(column, row, beta=0.7, **r),
        "huber_loss": lambda x, y, z: F.huber_loss(x, y, delta=0.7, weight=z, **r),
        "binary_cross_entropy": lambda p, q, row: F.binary_cross_entropy(p, q, row.detach(), **r),
        "with logits": lambda x, p, column, row: F.binary_cross_entropy_with_logits(
            x, p, column.detach(), pos_weight=row.detach(), **r
        ),
        "kl_div": lambda x, row: F.kl_div(x, row, log_target=True, **r),
    }


FORMS = {
    **{f"{name}, {each}": form for each in ("none", "mean") for name, form in forms_with(each).items()},
    "one line": lambda row: F.cross_entropy(row, torch.tensor(2), label_smoothing=1.0),
    "one line of probabilities": lambda row, shift: F.cross_entropy(row, shift),
    "images of probabilities": lambda cube, other_cube: F.cross_entropy(cube, other_cube),
    "all ignored": lambda x, labels: F.cross_entropy(x, labels * 0, ignore_index=0),
    "nll_loss of one line": lambda row: F.nll_loss(row, torch.tensor(2), reduction="none"),
    "nll_loss of rows": lambda x, labels: F.nll_loss(x, labels, reduction="sum"),
    "mse_loss of rank 0": lambda scalar: F.mse_loss(scalar, scalar.detach() * 2),
    "l1_loss at zero": lambda ties, i: F.l1_loss(ties, i, size_average=False),
    "smooth_l1_loss without beta": lambda x, y: F.smooth_l1_loss(x, y, beta=0.0, reduce=False),
    "huber_loss": lambda x, y: torch.nn.HuberLoss(reduction="sum")(x, y),
    "certain probabilities": lambda p, q: F.binary_cross_entropy(p.clamp(0.25, 0.75).detach() * 2 - 0.5, q.detach()),
    "kl_div with zeros": lambda x, y: F.kl_div(x, y.detach().relu(), reduction="batchmean"),
    "kl_div of ATen": lambda x, p: torch.kl_div(x, p),
}


@pytest.mark.parametrize("check", [check_against_pytorch, check_rounding_once, check_autocast_types])
def test_every_form(check):
    check(FORMS)


def test_cudas_policy_widens_a_weighted_l1_loss_only_for_its_sum():
    def losses(x):
        with autocast():
            return [F.l1_loss(x, -x, reduction=each, weight=x) for each in ("none", "mean")]

    found = through_halfulp(losses, executor="reference", policy="cuda")(torch.ones(2, dtype=BF16))
    assert [each.dtype for each in found] == [BF16, F32]


def test_cross_entropy_saves_only_two_numbers_a_line():
    x, target, weight = torch.ones(4, 9, 5, requires_grad=True), torch.zeros(4, 5, dtype=torch.int64), torch.ones(9)
    y = through_halfulp(F.cross_entropy, executor="reference")(x, target, weight, label_smoothing=0.1)
    given = {each.data_ptr() for each in (x, target, weight)}
    assert [each.shape for each in y.grad_fn.saved_tensors if each.data_ptr() not in given] == [(4, 5)] * 2


def test_a_mean_divides_before_it_rounds():
    """Each sum is past the greatest f16."""

    def means(x):
        zeros, ones, first = torch.zeros_like(x), torch.ones_like(x), torch.zeros(len(x), dtype=torch.int64)
        return torch.stack(
            [
                F.l1_loss(x, zeros, weight=ones),
                F.smooth_l1_loss(x + 0.5, zeros),
                F.binary_cross_entropy_with_logits(x, zeros),
                F.kl_div(-x, ones, reduction="batchmean"),
                F.nll_loss(-x, first, ones[0]),
            ]
        )

    assert_holds(through_halfulp(means, executor="reference")(torch.full((100, 1), 1000, dtype=F16)), 1000, F16)


def test_confident_predictions_keep_their_small_losses():
    def losses(logits, probabilities):
        with_logits = F.binary_cross_entropy_with_logits(logits, (logits > 0).float(), reduction="none")
        return with_logits, F.binary_cross_entropy(probabilities, torch.zeros_like(probabilities), reduction="none")

    logits, p = torch.linspace(-80, 80, 640), torch.logspace(-30, -0.01, 640)
    with_logits, plain, dlogits, _ = both_ways(through_halfulp(losses), logits, p, seeds=[1, 1])
    tail = (-logits.to(F64).abs()).exp()
    exact = [tail.log1p(), -(-p.to(F64)).log1p(), -logits.sign() * tail / (1 + tail)]
    four_ulps = 4 * torch.finfo(F32).eps
    torch.testing.assert_close([with_logits, plain, dlogits], exact, rtol=four_ulps, atol=0, check_dtype=False)


def test_an_ignored_line_counts_for_nothing_even_if_it_is_not_finite():
    def loss(x, target, weight):
        return F.cross_entropy(x, target, weight.detach(), label_smoothing=0.5)

    x, target = torch.tensor([[math.nan, math.inf], [0, 0]]), torch.tensor([-100, 1])
    y, dx, *_ = both_ways(through_halfulp(loss, executor="reference"), x, target, torch.ones(2), seeds=[1])
    torch.testing.assert_close(y.item(), math.log(2))
    assert_holds(dx, [[0, 0], [0.25, -0.25]], F32)


@pytest.mark.parametrize("executor", ["native", "reference"])
def test_bad_values_are_errors(executor):
    def losses(x, target, p):
        return F.nll_loss(x, target), F.binary_cross_entropy(p, x)

    run, x, target = through_halfulp(losses, executor=executor), torch.ones(1, 2), torch.tensor([1])
    for index in (-1, 2):
        with pytest.raises(RuntimeError, match=r"nll_loss.*out of range"):
            run(x, torch.tensor([index]), x / 2)
    for bad in (-0.5, 1.5, math.nan):
        with pytest.raises(RuntimeError, match=r"binary_cross_entropy.*from 0 to 1"):
            run(x, target, x * bad)
