"""Tensors past 32-bit offsets, and long runs."""

import ctypes
import os

import pytest
import torch
import torch.nn.functional as F
from harness import BF16, autocast, normal, resident_mib, through_halfulp

ROWS, COLUMNS = 2**21 + 3, 2**10


@pytest.mark.skipif(not os.environ.get("HALFULP_EXHAUSTIVE"), reason="it takes 9 GB")
@pytest.mark.parametrize("dynamic", [False, True])
def test_more_than_2_to_the_31_elements(dynamic):
    """The rows past 2^31 differ from those that a wrapped offset would reach."""
    table = torch.zeros(ROWS, COLUMNS, dtype=BF16)
    table[0], table[-3:] = 1, torch.tensor([[2], [4], [8]])

    shifted = through_halfulp(lambda x: x + 1, dynamic)(table)
    assert shifted[-3:].unique(dim=1).tolist() == [[3], [5], [9]] and shifted[1:-3].aminmax() == (1, 1)
    del shifted
    assert through_halfulp(lambda x: x.sum(dtype=torch.float32), dynamic)(table).item() == 15 * COLUMNS

    rows = through_halfulp(F.embedding, dynamic)(
        torch.tensor([ROWS - 1, 0, ROWS - 3, ROWS - 1]), table.requires_grad_()
    )
    assert rows.unique(dim=1).tolist() == [[8], [1], [2], [8]]
    (gradient,) = torch.autograd.grad(rows, table, torch.ones_like(rows))
    assert gradient[[0, -3, -2, -1]].unique(dim=1).tolist() == [[1], [1], [0], [2]]
    assert gradient[1:-3].aminmax() == (0, 0)


def used_mib():
    """ASan holds freed memory back, to catch its use, so under it this is its own count."""
    if count := getattr(ctypes.CDLL(None), "__sanitizer_get_current_allocated_bytes", None):
        count.restype = ctypes.c_size_t
        return count() / 2**20
    return resident_mib()


def test_memory_is_flat_over_2000_steps():
    model = torch.nn.Sequential(torch.nn.Linear(32, 512), torch.nn.GELU(), torch.nn.Linear(512, 8))
    optimizer, x = torch.optim.SGD(model.parameters(), 0.01), normal(200, 32)
    loss = through_halfulp(lambda rows: model(rows).float().square().mean(), dynamic=True)

    def train(steps):
        for step in range(steps):
            optimizer.zero_grad()
            with autocast():
                loss(x[: 100 + step % 100]).backward()
            optimizer.step()
        return used_mib()

    # One leaked gradient of the smaller weight would be 31 MiB.
    warm = train(300)
    assert train(2000) - warm < 2
