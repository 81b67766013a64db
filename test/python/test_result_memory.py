"""Large results on the CPU come from a pool, which keeps their memory for later calls."""

import os

import halfulp
import pytest
import torch
from harness import resident_mib, through_halfulp

MIB = 1 << 20


def filler():
    """Gives so many floats, all of which are written."""
    run = through_halfulp(lambda x, count: x.expand(count) + 1, dynamic=True)
    run(torch.zeros(1), 5)
    return lambda count, value=0.0: run(torch.tensor([value]), count)


def test_memory_is_used_again_only_when_its_last_view_has_gone():
    fill = filler()
    first = fill(MIB, 1)
    address, view = first.data_ptr(), first[5:].view(-1, 1)
    del first
    second = fill(MIB, 2)
    assert second.data_ptr() != address
    assert view.unique().tolist() == [2]
    del view
    third = fill(MIB - 100, 3)
    assert third.data_ptr() == address
    assert (second.unique().tolist(), third.unique().tolist()) == ([3], [4])


@pytest.mark.parametrize("release", [halfulp.release_memory, torch.compiler.reset])
def test_changing_sizes_do_not_pile_up_and_all_can_be_freed(release):
    fill = filler()
    before = resident_mib()
    for mib in range(8, 68, 4):
        fill(mib * MIB // 4)
    assert 56 < resident_mib() - before < 64 * 1.25 + 8
    release()
    assert resident_mib() - before < 8


def test_what_no_call_comes_back_for_is_freed():
    fill = filler()
    before = resident_mib()
    fill(64 * MIB // 4)
    for _ in range(40):
        fill(8 * MIB // 4)
    assert resident_mib() - before < 16


def test_a_result_outlives_a_reset_and_may_be_freed_in_a_child_process():
    result = filler()(MIB)
    torch.compiler.reset()
    if not (child := os.fork()):
        is_right = result[-1].item() == 1
        del result
        os._exit(not is_right)
    assert os.waitpid(child, 0)[1] == 0
    assert result.unique().tolist() == [1]
