"""Gathers, scatters and embeddings: their many forms, and their edges."""

import math

import pytest
import torch
import torch.nn.functional as F
from cases.shape import assign
from forms import check_against_pytorch, check_autocast_types, check_rounding_once
from harness import BF16, F32, assert_holds, assert_identical, autocast, both_ways, executor_for, through_halfulp


def checkered(*shape):
    """A mask that is set at every third element."""
    return torch.tensor([place % 3 == 0 for place in range(math.prod(shape))]).reshape(shape)


def bag(mode, **options):
    return lambda columns, weight, starts: F.embedding_bag(columns, weight, starts, mode=mode, **options)


# With 5 rows and 7 columns. Where values replace elements, no two meet, since PyTorch leaves that open.
FORMS = {
    "gather of fewer rows": lambda x, picks: x.gather(1, picks[:3]),
    "gather down": lambda x, ids: x.gather(0, ids.clamp(max=4)),
    "gather of rank 0": lambda scalar: scalar.gather(0, torch.tensor([0, 0])),
    "index_select by rank 0": lambda x: x.index_select(1, torch.tensor(3)),
    "scatter": lambda x, distinct, four: x.scatter(1, distinct.expand(5, 4), four),
    "scatter of a larger source": lambda x, distinct, y: x.scatter(1, distinct.expand(3, 4), y.detach()),
    "scatter a number": lambda x, picks: x.scatter(1, picks, 1.5),
    "scatter nothing": lambda x, picks, y: x.scatter(1, picks[:, :0], y.detach()),
    "scatter to rank 0": lambda scalar: scalar.scatter_add(0, torch.tensor(0), scalar.detach()),
    "scatter and add a number": lambda x, picks: x.detach().scatter(1, picks, 1.5, reduce="add"),
    "scatter_add in place": lambda x, ids, y: x.clone().scatter_add_(0, ids.clamp(max=4), y),
    "scatter_add of integers": lambda i32, picks: i32.scatter_add(1, picks, i32),
    "scatter_add of masks": lambda mask, picks, other_mask: mask.clone().scatter_add_(1, picks, other_mask),
    "scatter_reduce": lambda x, picks, four: x.scatter_reduce(1, picks, four, "sum", include_self=False),
    "index_add of rows": lambda weight, labels, x: weight.index_add(0, labels.clamp(max=5).int(), x, alpha=-0.7),
    "index_add of integers": lambda i, columns, j: i.clone().index_add_(-1, columns, j, alpha=3),
    "index_copy": lambda x, distinct, four: x.clone().index_copy_(1, distinct, four),
    "index_fill": lambda cube, signed: cube.index_fill(2, signed, -math.inf),
    "index_fill by a tensor": lambda x, distinct, scalar: x.index_fill(1, distinct, scalar),
    "index_fill of integers": lambda i32, signed: i32.clone().index_fill_(1, signed, 2.9),
    "assign columns": lambda x, distinct, four: assign(x, (slice(None), distinct - 7), four),
    "assign apart": lambda cube, halves, distinct, vector: assign(cube, (halves, slice(None), distinct), vector),
    "assign a number": lambda x, signed: assign(x, (Ellipsis, signed), 2),
    "accumulate a row": lambda weight, ids, row: weight.index_put((ids,), row, accumulate=True),
    "accumulate elements": lambda x, halves, signed, scalar: x.index_put((halves, signed), scalar, accumulate=True),
    "mask and a row": lambda x, labels, row: assign(x, labels > 2, row),
    "mask and a tensor of rank 0": lambda x, mask, scalar: x.index_put((mask,), scalar, accumulate=True),
    "mask of integers": lambda i32, mask: assign(i32, mask, torch.tensor(2.5)),
    "mask in the middle": lambda hyper, column: assign(
        hyper, (slice(None), checkered(3, 7)), column.detach()[:2, :, None]
    ),
    "mask and a value for each": lambda hyper, four: assign(hyper, (slice(None), slice(None), checkered(7, 5)),
        four.detach()[:3].reshape(12)),
    "mask and a row for each": lambda cube, weight: cube.index_put((~checkered(2, 5),), weight, accumulate=True),
    "embedding by frequency": lambda ids, weight: F.embedding(ids, weight, 1, scale_grad_by_freq=True),
    "sum of bags": bag("sum"),
    "mean of bags": bag("mean", padding_idx=-3),
    "greatest of bags": bag("max", padding_idx=1),
    "last offset": lambda columns, weight: F.embedding_bag(
        columns.int(), weight, torch.tensor([0, 3, 3, 7]).int(), include_last_offset=True
    ),
    "scaled bags": lambda columns, weight, starts, row: F.embedding_bag(
        columns, weight, starts, mode="sum", per_sample_weights=row, padding_idx=0
    ),
    "mean of rows": lambda ids, weight: F.embedding_bag(ids, weight),
    "greatest of rows": lambda ids, weight: F.embedding_bag(ids, weight, mode="max"),
}  # fmt: skip


@pytest.mark.parametrize("check", [check_against_pytorch, check_rounding_once, check_autocast_types])
def test_every_form(check):
    check(FORMS)


def test_autocast_promotes_index_copy():
    def copy(x, source):
        with autocast():
            return x.index_copy(0, torch.tensor([1]), source)

    y = through_halfulp(copy, executor="reference")(torch.zeros(2, dtype=BF16), torch.tensor([257.0]))
    assert_holds(y, [0, 257], F32)


@pytest.mark.parametrize("target", ["cpu", "sm_80"])
def test_the_last_value_wins_and_other_elements_keep_their_bits(target):
    def update(x, indices, values):
        return x.index_copy(0, indices, values), x.detach().index_add(0, indices, values.detach())

    x, values = torch.tensor([-0.0, 256, -0.0, 5], dtype=BF16), torch.tensor([1, -0.0, 2, 1], dtype=BF16)
    run = through_halfulp(update, target=target, executor=executor_for(target))
    seeds = [torch.tensor([1, 2, 3, 4]), 0]
    put, added, dx, _, dvalues = both_ways(run, x, torch.tensor([1, 2, 1, 1]), values, seeds=seeds)
    assert_holds(put, [-0.0, 1, -0.0, 5], BF16)
    assert_holds(added, [-0.0, 260, 0.0, 5], BF16)
    assert_holds(dx, [1, 0, 0, 4], BF16)
    assert_holds(dvalues, [0, 3, 0, 2], BF16)


def test_a_bag_scales_each_row_by_its_own_frequency():
    def bags(indices, weight):
        return F.embedding_bag(indices, weight, mode="sum", scale_grad_by_freq=True)

    run = through_halfulp(bags, executor="reference")
    *_, dweight = both_ways(run, torch.tensor([[2, 0], [2, 2]]), torch.ones(3, 1), seeds=[[[3], [6]]])
    assert_holds(dweight, [[3], [0], [5]], F32)


OUT_OF_RANGE = {
    "gather": lambda x, indices: x.gather(0, indices),
    "scatter": lambda x, indices: x.scatter(0, indices, 1.0),
    "scatter_add": lambda x, indices: x.scatter_add(0, indices, x),
    "index_add": lambda x, indices: x.index_add(0, indices, x[:2]),
    "index_copy": lambda x, indices: x.index_copy(0, indices, x[:2]),
    "index_fill": lambda x, indices: x.index_fill(0, indices - 3, 1.0) + x.index_fill(0, indices, 1.0),
    "embedding_bag": lambda x, indices: F.embedding_bag(indices[None], x[:, None]),
}


@pytest.mark.parametrize(
    "options", [{}, {"executor": "reference"}, {"target": "sm_80", "executor": "simulator"}], ids=str
)
def test_an_index_out_of_range_names_the_op(options):
    def every_op(x, indices):
        return [op(x, each) for op, each in zip(OUT_OF_RANGE.values(), indices, strict=True)]

    run, x = through_halfulp(every_op, **options), torch.ones(3)
    for name in OUT_OF_RANGE:
        for index in (3, -1, 2**40):
            indices = [torch.tensor([0, index if each == name else 1]) for each in OUT_OF_RANGE]
            with pytest.raises(RuntimeError, match=rf"test_lookups.py:\d+: (?=.*out of range).*\.{name}\b"):
                run(x, indices)
    indices = [torch.tensor([0, 1]) for _ in OUT_OF_RANGE]
    assert_identical(run(x, indices), every_op(x, indices))


@pytest.mark.parametrize("executor", ["native", "reference"])
def test_bad_offsets_are_an_error(executor):
    run = through_halfulp(F.embedding_bag, executor=executor)
    for offsets in ([1, 1, 2], [0, 2, 1], [0, 1, 4], [0, -1, 2], [0, 2**62, 2**62]):
        with pytest.raises(RuntimeError, match=r"embedding_bag.*needs offsets that start at 0"):
            run(torch.tensor([0, 1, 1]), torch.ones(2, 2), torch.tensor(offsets))
    assert_holds(run(torch.tensor([0, 1, 1]), torch.ones(2, 2), torch.tensor([0, 3, 3])), [[1], [0], [0]], F32)


def test_a_mask_must_pick_as_many_places_as_there_are_values():
    run = through_halfulp(assign, executor="reference")
    for mask in ([True, False, False], [True, True, True]):
        with pytest.raises(RuntimeError, match="as many places as there are values"):
            run(torch.zeros(3), torch.tensor(mask), torch.ones(2))


@pytest.mark.parametrize(
    ("op", "reason"),
    [
        (lambda ids, w: F.embedding(ids, w, sparse=True), "sparse gradients"),
        (lambda ids, w: F.embedding(ids, w, max_norm=1.0), "max_norm"),
        (lambda ids, w: F.embedding_bag(ids, w, sparse=True), "sparse gradients"),
        (lambda ids, w: F.embedding_bag(ids, w, max_norm=1.0), "max_norm"),
        (lambda ids, w: w.index_put((ids[0] > 0, ids[0, :1]), w[0, 0]), "a mask beside another"),
    ],
)
def test_what_is_not_supported_is_refused(op, reason):
    with pytest.raises(Exception, match=f"Halfulp cannot compile .*{reason}"):
        through_halfulp(op)(torch.tensor([[0, 1]]), torch.ones(2, 2, requires_grad=True))
