"""DDP and FSDP2 train as they do in eager PyTorch."""

import contextlib
import copy
from unittest import mock

import pytest
import torch
from blocks import WIDTH, Model, batch, compiled, of_both_ranks, sharded
from harness import BF16, F32, assert_identical, autocast, compiled_nodes, relative_error
from torch import distributed, nn
from torch.distributed import _functional_collectives as collectives
from torch.distributed.fsdp import MixedPrecisionPolicy
from torch.distributed.tensor import DTensor
from torch.nn.parallel import DistributedDataParallel as DDP

# A bucket for each few parameters, so that Dynamo's DDPOptimizer cuts the graph.
SMALL_BUCKETS = {"bucket_cap_mb": 256 / 2**20}
small_first_bucket = mock.patch.object(distributed, "_DEFAULT_FIRST_BUCKET_BYTES", 64)


def whole(tensor):
    return tensor.full_tensor() if isinstance(tensor, DTensor) else tensor.detach().clone()


def train(model, run, graphs, without_sync=contextlib.nullcontext):
    """The gradients of two steps, each of two batches. Only the second batch's backward communicates."""
    optimizer, gradients = torch.optim.SGD(model.parameters(), lr=0.1), []
    for step in range(2):
        optimizer.zero_grad()
        for part, context in enumerate((without_sync, contextlib.nullcontext)):
            with context():
                y = run(batch(2 * step + part))
                assert compiled_nodes(y) == graphs, compiled_nodes(y)
                y.float().square().mean().backward()
        gradients += [whole(each.grad) for each in model.parameters() if each.grad is not None]
        optimizer.step()
    for gradient in gradients:
        assert_identical(*([each] for each in of_both_ranks(gradient)))
    return gradients


def train_ddp(make, graphs, **settings):
    expected, actual = DDP(make(), **settings), DDP(make(), **settings)
    torch.testing.assert_close(
        train(actual, compiled(actual), graphs, actual.no_sync), train(expected, expected, 0, expected.no_sync)
    )


def case_ddp():
    train_ddp(Model, graphs=1)


@small_first_bucket
def case_ddp_around_a_compiled_model_in_buckets():
    expected, actual = DDP(Model(), **SMALL_BUCKETS), DDP(compiled(Model()), **SMALL_BUCKETS)
    torch.testing.assert_close(train(actual, actual, 4, actual.no_sync), train(expected, expected, 0, expected.no_sync))


class Branching(Model):
    """Each rank leaves out another block, and none uses the spare."""

    def __init__(self):
        super().__init__()
        self.spare, self.chosen = nn.Linear(2, 2), distributed.get_rank()

    def forward(self, x):
        return self.head(self.blocks[self.chosen](x))


def case_ddp_with_unused_parameters():
    train_ddp(Branching, graphs=1, find_unused_parameters=True)


class Crossing(Model):
    """Over the buckets' borders go an autocast region, a size, a view, a value whose type the policy sets, and
    an activation that a recipe must not take for a weight.
    """

    def forward(self, x):
        size = x.size()
        with autocast():
            keys = self.blocks[0].linear(x).softmax(-1).t() * 2
            y = self.blocks[1](self.blocks[0](x))
            return self.head(y.view(size) @ (keys @ y)), keys.t().view(size[0] * WIDTH) * 2


@small_first_bucket
def case_buckets_change_no_result():
    model = Crossing()
    options = {"policy": "cuda", "recipe": "current", "executor": "reference"}
    alone, cut = compiled(copy.deepcopy(model).forward, **options), compiled(DDP(model, **SMALL_BUCKETS), **options)
    inputs = [batch(0), batch(1)[:3]]
    expected = [alone(x) for x in inputs]
    torch.compiler.reset()
    for x, wanted in zip(inputs, expected, strict=True):
        actual = cut(x)
        assert compiled_nodes(actual[0]) > 1 and actual[1].dtype == F32
        assert_identical(actual, wanted)
        actual[0].sum().backward()


def in_blocks(model):
    for block in model.blocks:
        block.compile(backend="halfulp", options={"strict": True})
    return model


def case_fsdp_compiled_by_block():
    expected, actual = sharded(Model()), sharded(in_blocks(Model()))
    torch.testing.assert_close(train(actual, actual, graphs=2), train(expected, expected, 0))


def case_fsdp_compiled_whole():
    expected, actual = sharded(Model()), sharded(Model())
    torch.testing.assert_close(train(actual, compiled(actual), graphs=3), train(expected, expected, 0))


def case_fsdp_with_bf16_parameters():
    policy = MixedPrecisionPolicy(param_dtype=BF16, reduce_dtype=F32)
    exact, eager = sharded(Model()), sharded(Model(), mp_policy=policy)
    actual = sharded(in_blocks(Model()), mp_policy=policy)
    exact, eager, actual = train(exact, exact, 0), train(eager, eager, 0), train(actual, actual, graphs=2)
    assert 0 < relative_error(actual, exact) < 1.25 * relative_error(eager, exact) < 0.02


def case_fsdp_frees_a_blocks_weights_until_backward():
    model, saved = sharded(in_blocks(Model())), []
    with autocast(), torch.autograd.graph.saved_tensors_hooks(lambda t: saved.append(t) or t, lambda t: t):
        y = model(batch(0).requires_grad_())
    weights = [each for each in saved if each.shape == (WIDTH, WIDTH)]
    assert [each.untyped_storage().nbytes() for each in weights] == [0, 0]
    y.sum().backward()


def case_ops_on_a_dtensor_run_eagerly():
    def function(weight, x):
        return (weight * 2).neg(), x * 2

    weight = sharded(Model()).blocks[0].linear.weight
    with pytest.warns(UserWarning, match="Halfulp cannot compile .*DTensor") as caught:
        doubled, y = compiled(function, strict=False, executor="reference")(weight, batch(0).requires_grad_())
    assert_identical([whole(doubled)], [whole(weight) * -2])
    assert len(caught) == 1 and compiled_nodes(y) == 1


def case_a_collective_runs_eagerly_between_compiled_pieces():
    def function(x):
        return collectives.all_reduce(x * 2, "sum", distributed.group.WORLD) * 3

    with pytest.warns(UserWarning, match="Halfulp cannot compile .*all_reduce") as caught:
        y = compiled(function, strict=False, executor="reference")(batch(0).requires_grad_())
    assert_identical([y], [(batch(0, 0) * 2 + batch(0, 1) * 2) * 3])
    assert len(caught) == 1 and compiled_nodes(y) == 2
