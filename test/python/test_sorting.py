"""Sorts, searches, products and scatters of extremes: their other forms, their edges, and long rows."""

import math

import pytest
import torch
import torch.nn.functional as F
from forms import check_against_pytorch, check_autocast_types, check_rounding_once
from harness import (
    BF16,
    F16,
    F32,
    F64,
    assert_identical,
    both_ways,
    executor_for,
    never_recompiling,
    normal,
    through_halfulp,
)


def untied(x):
    """PyTorch leaves open which of equal elements these ops choose."""
    return x.detach().double() + torch.arange(x.numel()).view(x.shape) / 2**20


FORMS = {
    "msort": lambda i: i.msort(),
    "sort of a scalar": lambda scalar: scalar.sort().values,
    "sort in the middle": lambda cube: cube.sort(dim=1, stable=True).values,
    "argsort of booleans": lambda mask: mask.argsort(stable=True, descending=True),
    "topk": lambda x: untied(x).topk(3).indices,
    "least": lambda x: untied(x).topk(2, 0, largest=False).indices,
    "no topk": lambda x: x.topk(0).values,
    "kthvalue": lambda x: untied(x).kthvalue(2, 0, keepdim=True).indices,
    "median": lambda ties: ties.median(),
    "median along": lambda ties: ties.median(1).values,
    "median of NaN": lambda special: special.median(0).indices,
    "nanmedian": lambda special: special.detach().nanmedian(1).values + 0,
    "median of integers": lambda i: i[:, 1:].median(),
    "mode": lambda i: (i.abs() & 3).mode(1).values,
    "cummin": lambda ties: ties.cummin(0).values,
    "cummax of NaN": lambda special: special.cummax(1).indices,
    "searchsorted": lambda ties, i: torch.searchsorted(ties.sort().values, i, side="right", out_int32=True),
    "sorter": lambda x, y: torch.searchsorted(x, y, sorter=x.argsort()),
    "search for NaN": lambda special, row: torch.bucketize(special, row.msort(), right=True),
    "search for a number": lambda i: torch.bucketize(2.5, i[0].msort()),
    "histc of its own range": lambda ties: ties.detach().histc(4),
    "histc of one number": lambda scalar: scalar.detach().histc(3),
    "histc of NaN": lambda special: special.detach().histc(2, 0, 1.5),
    "prod": lambda column: column.prod(),
    "prod of integers": lambda i32: i32.prod(0, keepdim=True),
    "prod of booleans": lambda mask: mask.prod(0, dtype=torch.bool),
    "prod of nothing": lambda x: x[:0].prod(0),
    "cumprod of integers": lambda i32: i32.cumprod(1, dtype=torch.int8),
    "aminmax": lambda ties: torch.stack(ties.detach().aminmax(dim=1)),
    "nansum": lambda special: special.nansum(0),
    "nanmean": lambda special: special.nanmean(1, keepdim=True),
    "count_nonzero": lambda ties: ties.count_nonzero((0,)),
    "scatter of products": lambda i, picks: i.scatter(1, picks, 2, reduce="multiply"),
    "mean of integers": lambda i, picks, j: i.scatter_reduce(1, picks, j, "mean"),
    "least integers": lambda i32, picks: i32.scatter_reduce(1, picks, -i32, "amin", include_self=False),
    "linspace": lambda scalar: torch.linspace(-1, 2.5, 6, dtype=F64),
    "linspace of one": lambda scalar: torch.linspace(3, 9, 1),
    "linspace of integers": lambda scalar: torch.linspace(-2.5, 9.5, 5, dtype=torch.int32),
    "logspace": lambda scalar: torch.logspace(-2, 3, 7, base=3, dtype=F64),
}


def reductions(how):
    return {
        f"scatter_reduce {how}": lambda ties, picks, four: ties.scatter_reduce(1, picks, four, how),
        f"index_reduce {how}": lambda p, halves, ties: p.index_reduce(0, halves, ties[:4], how, include_self=False),
    }


FORMS |= reductions("mean") | reductions("prod") | reductions("amax") | reductions("amin")


@pytest.mark.filterwarnings("ignore:index_reduce", "ignore:The reduce argument")
@pytest.mark.parametrize("check", [check_against_pytorch, check_rounding_once, check_autocast_types])
def test_other_forms(check):
    check(FORMS)


def keys(rows, length):
    """Floats with ties and every special value, integers over all of i64, and a few experts."""
    generator = torch.Generator().manual_seed(length)
    special = torch.tensor([math.nan, -math.nan, math.inf, -math.inf, 0.0, -0.0, 1e-40, -1e-40])
    x = normal(rows, length)
    x = torch.where(x > 1, special[torch.randint(8, x.shape, generator=generator)], x)
    limits = torch.iinfo(torch.int64)
    wide = torch.randint(limits.min, limits.max, x.shape, generator=generator)
    wide = wide.masked_fill(x.isnan(), limits.max).masked_fill(x == 0, limits.min)
    return x, x.to(BF16), wide, torch.randint(-1, 8, x.shape, generator=generator)


def sorts(x, narrow, wide, experts):
    return (
        x.argsort(stable=True),
        narrow.argsort(stable=True, descending=True),
        wide.argsort(stable=True),
        *experts.sort(stable=True),
    )


@pytest.mark.parametrize(("target", "longest"), [("cpu", 100_000), ("sm_80", 2100)])
def test_one_program_sorts_rows_of_any_length(target, longest):
    run = through_halfulp(sorts, dynamic=True, target=target, executor=executor_for(target))
    torch.set_num_threads(3)
    run(*keys(3, 5))
    for rows, length in [(700, 8), (2, 48), (3, 49), (5, 257), (2, longest)]:
        inputs = keys(rows, length)
        with never_recompiling():
            assert_identical(run(*inputs), sorts(*inputs))


@pytest.mark.parametrize("target", ["cpu", "sm_80"])
def test_long_products_and_running_extremes_have_the_references_bits(target):
    def function(rows, columns):
        return rows.prod(1), rows.cumprod(1), columns.prod(0), *rows.cummin(1), columns.logcumsumexp(0)

    inputs = (normal(2, 8300) / 100).exp(), -(normal(1100, 2, seed=1) / 10).exp()
    found = both_ways(through_halfulp(function, target=target, executor=executor_for(target)), *inputs)
    assert_identical(found, both_ways(through_halfulp(function, target=target, executor="reference"), *inputs))
    exact = both_ways(function, *(each.double() for each in inputs))
    for actual, wanted in zip(found, exact, strict=True):
        assert (actual - wanted).abs().max() <= 1e-4 * wanted.abs().max()


def test_logcumsumexp_keeps_terms_of_any_range():
    x = torch.cat([torch.linspace(-30_000, 30_000, 70), torch.tensor([-math.inf, 30_001])])
    run = through_halfulp(lambda x: x.logcumsumexp(0), executor="reference")
    y, dx = both_ways(run, x, seeds=[1.0])
    wanted_y, wanted_dx = both_ways(lambda x: x.logcumsumexp(0), x.double(), seeds=[1.0])
    torch.testing.assert_close([y, dx], [wanted_y.to(F32), wanted_dx.to(F32)])
    edges = torch.tensor([-math.inf, -math.inf, 1, math.inf, math.inf, math.nan, 0], dtype=F16)
    assert_identical([run(edges)], [edges.logcumsumexp(0)])


def test_bincount_compiles_where_the_graph_fixes_its_size():
    def count(ids, weights, load):
        return load + ids.bincount(minlength=4), load + torch.bincount(ids, weights, 4)

    inputs = torch.tensor([2, 0, 2, 1], dtype=torch.int32), torch.tensor([0.5, 3, 4, -1]), torch.ones(4)
    assert_identical(through_halfulp(count, executor="reference")(*inputs), count(*inputs))
    with pytest.raises(torch._dynamo.exc.BackendCompilerFailed, match="bincount: its size depends on its values"):
        through_halfulp(lambda ids: ids.bincount(minlength=4))(inputs[0])


@pytest.mark.parametrize(
    ("function", "x", "message"),
    [
        (lambda x: F.one_hot(x, 3), [0, 3], "one_hot"),
        (lambda x: F.one_hot(x, 3), [-1, 2], "one_hot"),
        (lambda x: x.bincount(minlength=2) + x, [0, 2], "out of range"),
        (lambda x: x.histc(3), [0, math.inf], "histc, whose range must be finite"),
    ],
)
def test_bad_values_are_errors_that_name_the_op(function, x, message):
    with pytest.raises((IndexError, RuntimeError), match=message):
        through_halfulp(function)(torch.tensor(x))
