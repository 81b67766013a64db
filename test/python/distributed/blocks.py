"""The model that the ranks train, and their data."""

import torch
from harness import normal
from torch import distributed, nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard

WIDTH = 8


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.linear = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH)

    def forward(self, x):
        return x + self.linear(self.norm(x)).tanh()


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.blocks, self.head = nn.Sequential(Block(), Block()), nn.Linear(WIDTH, 3)

    def forward(self, x):
        return self.head(self.blocks(x))


def compiled(function, **options):
    return torch.compile(function, backend="halfulp", options={"strict": True} | options)


def sharded(model, **settings):
    mesh = init_device_mesh("cpu", (2,))
    for module in (*model.blocks, model):
        fully_shard(module, mesh=mesh, **settings)
    return model


def batch(step, rank=None, width=WIDTH):
    rank = distributed.get_rank() if rank is None else rank
    return normal(4, width, seed=2 * step + rank)


def of_both_ranks(tensor):
    gathered = [torch.empty_like(tensor) for _ in range(2)]
    distributed.all_gather(gathered, tensor.contiguous())
    return gathered
