"""Ops that are imported by a decomposition, in what PyTorch's samples lack: modules, autocast and changing sizes."""

import copy
import math

import pytest
import torch
import torch.nn.functional as F
from forms import check_against_pytorch, check_rounding_once
from harness import (
    BF16,
    F32,
    F64,
    assert_identical,
    autocast,
    both_ways,
    gradients,
    never_recompiling,
    normal,
    through_halfulp,
)  # fmt: skip
from torch import nn

aten = torch.ops.aten
attend = F.scaled_dot_product_attention


def cell_operands(gates, x, weight):
    """An input, a state, the two weights and the two biases."""
    w_x, w_h = weight[:gates].repeat(2, 1), weight[-gates:, :2].repeat(2, 1)
    return x, x[:, :2].cos(), w_x, w_h, w_x[:, 0], w_h[:, 1]


def lstm_cell(x, weight):
    x, h, *parameters = cell_operands(4, x, weight)
    return torch.cat(torch.lstm_cell(x, (h, -h), *parameters))


# Each is one op.
FORMS = {
    "row_stack": lambda x, row: torch.row_stack([x, row]),
    "adjoint": lambda cube: cube.adjoint(),
    "fill_diagonal_": lambda x: x.clone().fill_diagonal_(2),
    "fill_diagonal_ that wraps": lambda matrix: matrix[:, :2].clone().fill_diagonal_(2, wrap=True),
    "addmm_": lambda x, y, matrix: x[:, :6].clone().addmm_(y, matrix, beta=0.5, alpha=3),
    "linear of one weight row": lambda hyper, vector, scalar: F.linear(hyper, vector, scalar),
    "einsum of three": lambda x, matrix, bias: torch.einsum("nm,mk,k->n", x, matrix, bias),
    "einsum with dots": lambda cube, matrices: torch.einsum("...nm,...mk", cube, matrices),
    "fold": lambda hyper: F.fold(hyper.view(1, 14, 15), (4, 5), (2, 1)),
    "antialiased bicubic": lambda image: F.interpolate(image, (7, 3), mode="bicubic", antialias=True),
    "lp_pool1d": lambda signal: F.lp_pool1d(signal, 2, 3),
    "lp_pool2d": lambda image: F.lp_pool2d(image, 2, 2),
    "_weight_norm": lambda x, column: torch._weight_norm(x, column, 0),
    "__and__ and its kind": lambda i, j: torch.stack(
        [aten.__and__(i, j), aten.__or__(i, j), aten.__xor__(i, j), aten.__lshift__(i, 2), aten.__rshift__(i, 1)]
    ),
    "_convolution_mode": lambda image, filters: torch._convolution_mode(
        image, filters, None, [1, 1], "same", [1, 1], 1
    ),
    "_to_copy": lambda x: aten._to_copy(x),
    "_unsafe_index": lambda x, signed: aten._unsafe_index(x, [None, signed]),
    "_unsafe_index_put": lambda row, distinct, gains: aten._unsafe_index_put(row, [distinct], gains),
    "_unsafe_view": lambda x: aten._unsafe_view(x, [-1]),
    "_weight_norm_interface": lambda x, column: aten._weight_norm_interface(x, column, 0)[0],
    "alias": lambda x: aten.alias(x),
    "as_strided": lambda x: x.as_strided((2, 3), (7, 2)),
    "as_strided_copy": lambda x: torch.as_strided_copy(x, (2, 3), (7, 2)),
    "repeat_interleave": lambda cube, sizes: cube[0, :3].repeat_interleave(sizes, 0, output_size=5).detach(),
    "gaussian_nll_loss": lambda x, y: F.gaussian_nll_loss(x, y, 0.5, full=True),
    "kl_div": lambda x, p: aten.kl_div(x, p, 2),
    "l1_loss": lambda x, y: aten.l1_loss(x, y),
    "mse_loss": lambda x, y: aten.mse_loss(x, y),
    "nll_loss": lambda x, labels: aten.nll_loss(x, labels),
    "nll_loss2d": lambda hyper, cube_labels: aten.nll_loss2d(hyper, cube_labels),
    "_softmax": lambda x: torch._softmax(x, 0, False).detach(),
    "_log_softmax": lambda x: torch._log_softmax(x, 1, False),
    "_adaptive_avg_pool2d": lambda image: torch._adaptive_avg_pool2d(image, (2, 3)),
    "_adaptive_avg_pool3d": lambda volume: torch._adaptive_avg_pool3d(volume, (2, 3, 2)),
    "_cdist_forward": lambda x, y: aten._cdist_forward(x, y, 3.0, None),
    "_pdist_forward": lambda x: aten._pdist_forward(x, 2.0),
    "reflection_pad1d": lambda signal: aten.reflection_pad1d(signal, (1, 2)),
    "reflection_pad2d": lambda image: aten.reflection_pad2d(image, (1, 2, 0, 1)),
    "reflection_pad3d": lambda volume: aten.reflection_pad3d(volume, (1, 2, 0, 1, 1, 1)),
    "replication_pad1d": lambda signal: aten.replication_pad1d(signal, (1, 2)),
    "replication_pad2d": lambda image: aten.replication_pad2d(image, (1, 2, 0, 1)),
    "replication_pad3d": lambda volume: aten.replication_pad3d(volume, (1, 2, 0, 1, 1, 1)),
    "_native_batch_norm_legit_no_training": lambda image, gains, offsets: aten._native_batch_norm_legit_no_training(
        image, gains, offsets, offsets.detach(), gains.detach().abs(), 0.1, 0.01
    )[0],
}
# These take views of their operands, whose gradients round.
WITH_VIEWS = {
    "affine_grid": lambda cube: F.affine_grid(cube[:, :2, :3], (2, 1, 3, 4), align_corners=False),
    "learned mask": lambda query, key, value, vector: attend(query, key, value, vector[None]),
    "learned mask of groups": lambda query, few_heads, vector: attend(
        query, few_heads, few_heads, vector[None], enable_gqa=True, scale=0.3
    ),
    "lstm_cell": lstm_cell,
    "gru_cell": lambda x, weight: torch.gru_cell(*cell_operands(3, x, weight)),
    "rnn_tanh_cell": lambda x, weight: torch.rnn_tanh_cell(*cell_operands(1, x, weight)),
    "rnn_relu_cell": lambda x, weight: torch.rnn_relu_cell(*cell_operands(1, x, weight)),
}


def test_forms_agree_with_pytorch():
    check_against_pytorch(FORMS | WITH_VIEWS)


def test_forms_round_once():
    check_rounding_once(FORMS)


def test_a_low_op_rounds_its_operands_and_its_result_and_no_gradient():
    """Under autocast, beside the same op in f32 on rounded operands (N3, N5, N8)."""

    def scaled(bias, x, weight):
        return torch.addmm(bias, x, weight, beta=0.3, alpha=1.7)

    def in_region(*operands):
        with autocast():
            return scaled(*operands)

    operands = normal(6), normal(5, 7, seed=1), normal(7, 6, seed=2)
    y, *found = both_ways(through_halfulp(scaled, executor="reference"), *(x.to(BF16).to(F32) for x in operands))
    assert_identical(both_ways(through_halfulp(in_region, executor="reference"), *operands), [y.to(BF16), *found])
    recast = through_halfulp(in_region, executor="reference", recast_outputs=True)
    assert_identical(both_ways(recast, *operands), [y.to(BF16).to(F32), *found])


def test_a_learned_mask_may_hide_a_whole_row():
    query, mask = normal(1, 2, 3, 4), normal(3, 3, seed=1)
    mask[1] = -math.inf
    y, *found = both_ways(through_halfulp(lambda q, mask: attend(q, q, q, mask), executor="reference"), query, mask)
    assert not y[:, :, 1].any() and not found[1][1].any()
    assert found[1][0].all() and all(each.isfinite().all() for each in found)


def test_new_sizes_compile_nothing(monkeypatch):
    # Where that package is installed, PyTorch's `einsum` fixes the sizes itself, to plan for them.
    monkeypatch.setattr(torch.backends.opt_einsum, "enabled", False)

    def resized(image, bias):
        rows = image.flatten(2).unsqueeze(1).mT
        return (
            F.interpolate(image, scale_factor=2.0),
            F.interpolate(image, (4, 9), mode="bilinear"),
            F.unfold(image, 2),
            F.pixel_shuffle(image, 2),
            image.diagonal(1, 2, 3) * 2,
            image.unfold(3, 3, 2) * 2,
            torch.einsum("nchw,nchv,c->nwv", image, image, bias),
            attend(rows, rows, rows, rows[..., :1].mT),
        )

    def check(*sizes):
        operands = normal(*sizes, dtype=F64), normal(4, dtype=F64, seed=1)
        torch.testing.assert_close(both_ways(run, *operands), both_ways(resized, *operands))

    run = through_halfulp(resized, dynamic=True, executor="reference")
    check(2, 4, 5, 7)
    with never_recompiling():
        check(3, 4, 6, 11)


@pytest.mark.parametrize("training", [True, False], ids=["training", "fast path"])
def test_transformer_layers(training):
    class Layers(nn.Module):
        def __init__(self):
            super().__init__()
            self.attention = nn.MultiheadAttention(8, 2, batch_first=True)
            self.first = nn.TransformerEncoderLayer(8, 2, 12, 0.0, batch_first=True)
            self.second = nn.TransformerEncoderLayer(8, 2, 12, 0.0, "gelu", batch_first=True, norm_first=True)

        def forward(self, x, padding, future):
            y, weights = self.attention(x, x, x, padding)
            return self.second(self.first(y, future, padding)), weights

    def step(run, model):
        with torch.set_grad_enabled(training):
            outputs = run(
                normal(2, 5, 8, dtype=F64), torch.arange(5) > torch.tensor([[4], [2]]), torch.ones(5, 5).triu(1) > 0
            )
        return [*outputs, *gradients(outputs, list(model.parameters()))]

    torch.manual_seed(0)
    model = Layers().double().train(training)
    eager = copy.deepcopy(model)
    torch.testing.assert_close(step(through_halfulp(model, executor="reference"), model), step(eager, eager))


def test_bytes_are_unsigned_and_wrap():
    def function(x, y, z):
        z.add_(x[0])
        made = (x.float() / 2).byte(), torch.tensor([1, 200], dtype=torch.uint8), torch.full_like(x, 250)
        return x / 256, x + y, x * y, -x, ~x, x > y, x.amax(0), x.sum(), x.any(1), x.mT.flip(0), x + y.char(), *made

    x, y = torch.arange(256, dtype=torch.uint8).view(16, 16), torch.arange(0, 256, 16, dtype=torch.uint8) + 3
    ours, theirs = y.clone(), y.clone()
    assert_identical([*through_halfulp(function)(x, y, ours), ours], [*function(x, y, theirs), theirs])


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda x: x.mT.as_strided((2, 2), (1, 1)) * 2, "must be contiguous"),
        (lambda x: x[:1].as_strided((2, 4), (4, 1)) * 2, "beyond the operand"),
        (lambda x: F.grid_sample(x[None, None, None], x[None, None, None, :, :3], align_corners=True), "grid_sampler"),
    ],
)
def test_a_refusal_names_the_op_that_the_user_wrote(function, reason):
    with pytest.raises(Exception, match=rf"test_composites.py:\d+: Halfulp cannot compile aten.*{reason}"):
        through_halfulp(function)(normal(3, 4))
