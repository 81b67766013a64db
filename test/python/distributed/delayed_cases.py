"""The ranks agree on delayed scaling's amaxes."""

import math
from unittest import mock

import halfulp
import pytest
import torch
from blocks import WIDTH, Model, batch, compiled, of_both_ranks, sharded
from data_parallel_cases import SMALL_BUCKETS, small_first_bucket
from harness import BF16, assert_identical, autocast, compiled_nodes
from torch import distributed
from torch.distributed.algorithms._checkpoint.checkpoint_wrapper import checkpoint_wrapper
from torch.distributed.fsdp import MixedPrecisionPolicy
from torch.nn.parallel import DistributedDataParallel as DDP

LINEARS = ["blocks.0.linear.weight", "blocks.1.linear.weight"]


def options_for(recipe):
    return {"executor": "reference", "recipe": recipe, "recipe_for": {"head.*": None}}


def prepared(**settings):
    model, recipe = Model(), halfulp.Recipe("delayed", history_length=4, **settings)
    halfulp.name_weights(model)
    return model, recipe


def step(run, x):
    with autocast():
        y = run(x)
    y.float().square().sum().backward()
    return y


def state(recipe, key):
    """A row for each operand of each linear."""
    saved = recipe.state_dict()
    assert sorted(saved["named"]) == LINEARS and not saved["unnamed"], saved
    uses = [use for name in LINEARS for (use,) in [saved["named"][name]]]
    return torch.cat([use["operands"][operand][key] for use in uses for operand in ("x", "w", "dy")])


def uneven():
    """Rank 0 has the larger gradients, and rank 1 the larger input after a norm."""
    return torch.eye(4, WIDTH) if distributed.get_rank() else batch(0) * 10


def own_amaxes():
    model, recipe = prepared(reduce_amax=False)
    step(compiled(model, **options_for(recipe)), uneven())
    return state(recipe, "history")[:, 0]


def assert_agreed(recipe, steps):
    for key in ("scale", "history"):
        assert_identical(*([each] for each in of_both_ranks(state(recipe, key))))
    assert (state(recipe, "history") > 0).sum(1).tolist() == [steps] * 6


def case_an_amax_is_the_largest_of_the_ranks():
    first, second = of_both_ranks(own_amaxes())
    assert (first < second).any() and (first > second).any()
    model, recipe = prepared()
    run = compiled(model, **options_for(recipe))
    with mock.patch.object(distributed, "all_reduce", wraps=distributed.all_reduce) as all_reduce:
        step(run, uneven())
    assert [len(call.args[0]) for call in all_reduce.call_args_list] == [4, 2]
    largest = first.maximum(second)
    assert_identical([state(recipe, "history")[:, 0]], [largest])
    assert_identical([state(recipe, "scale")], [torch.tensor([448.0, 448, 57344] * 2) / largest])

    # One rank evaluates alone, and then each in turn meets a NaN.
    if distributed.get_rank() == 0:
        for mode in (torch.no_grad, torch.inference_mode):
            with mode(), autocast():
                run(batch(1))
    for rank in range(2):
        step(run, batch(1) * (math.nan if rank == distributed.get_rank() else 1))
    assert (state(recipe, "history") > 0).sum(1).tolist() == [1, 3, 1] * 2


def case_the_user_chooses_the_group():
    groups = [distributed.new_group([rank]) for rank in range(2)]
    model, recipe = prepared(process_group=groups[distributed.get_rank()])
    step(compiled(model, **options_for(recipe)), uneven())
    assert_identical([state(recipe, "history")[:, 0]], [own_amaxes()])
    with pytest.raises(ValueError, match="a group that this rank is in"):
        halfulp.Recipe("delayed", process_group=groups[1 - distributed.get_rank()])
    with pytest.raises(ValueError, match="no use for a process_group"):
        halfulp.Recipe("delayed", process_group=distributed.group.WORLD, reduce_amax=False)


@small_first_bucket
def case_ddp_in_buckets_knows_its_weights():
    model, recipe = prepared()
    run = compiled(DDP(model, **SMALL_BUCKETS), **options_for(recipe))
    for index in range(2):
        assert compiled_nodes(step(run, batch(index))) > 2
    assert_agreed(recipe, steps=2)


def case_fsdp_knows_its_weights_whenever_they_were_named():
    for is_named_first in (True, False):
        model, recipe = Model(), halfulp.Recipe("delayed", history_length=4)
        if is_named_first:
            halfulp.name_weights(model)
        else:
            model.blocks[1] = checkpoint_wrapper(model.blocks[1])
        sharded(model, mp_policy=MixedPrecisionPolicy(param_dtype=BF16))
        if not is_named_first:
            halfulp.name_weights(model)
        torch.compiler.reset()
        run = compiled(model, **options_for(recipe))
        for index in range(3):
            step(run, batch(index))
            if index == 1:
                recipe.load_state_dict(recipe.state_dict())
        assert_agreed(recipe, steps=3)
