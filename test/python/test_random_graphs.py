"""Random chains of ops, which fuse in ways that no one thought to write down, against the reference interpreter."""

import random

import pytest
import torch
import torch.nn.functional as F
from harness import (
    BF16,
    F16,
    F32,
    GPUS,
    assert_identical,
    autocast,
    both_ways,
    chosen_seeds,
    compiled_and_reference,
    normal,
)

STEPS = 24

# Each takes two earlier values and a dimension. One that PyTorch refuses for their shapes is drawn again.
OPS = [
    lambda x, y, dim: x + y,
    lambda x, y, dim: x * y,
    lambda x, y, dim: x - y.mean(dim, keepdim=True),
    lambda x, y, dim: x / (y.abs() + 1),
    lambda x, y, dim: torch.where(x > y, x, y * 0.5),
    lambda x, y, dim: F.gelu(x),
    lambda x, y, dim: x.tanh(),
    lambda x, y, dim: x.bfloat16(),
    lambda x, y, dim: x.half(),
    lambda x, y, dim: x.float(),
    lambda x, y, dim: F.dropout(x, 0.3),
    lambda x, y, dim: x.tril(),
    lambda x, y, dim: x.transpose(dim, -1),
    lambda x, y, dim: x.flatten(dim, dim + 1),
    lambda x, y, dim: x.unflatten(dim, (2, -1)),
    lambda x, y, dim: x.reshape(x.shape[::-1]),
    lambda x, y, dim: x.unsqueeze(dim),
    lambda x, y, dim: x.expand_as(y),
    lambda x, y, dim: x.narrow(dim, 1, x.shape[dim] - 2),
    lambda x, y, dim: x[..., ::2],
    lambda x, y, dim: x.select(dim, -1),
    lambda x, y, dim: x.flip(dim),
    lambda x, y, dim: torch.cat([x.float(), y.float()], dim),
    lambda x, y, dim: F.pad(x, (1, 2)),
    lambda x, y, dim: x.sum(dim),
    lambda x, y, dim: x.amax(dim, keepdim=True),
    lambda x, y, dim: x.cumsum(dim),
    lambda x, y, dim: x.softmax(dim),
    lambda x, y, dim: F.layer_norm(x, x.shape[-1:]),
    lambda x, y, dim: F.rms_norm(x, x.shape[-1:]),
    lambda x, y, dim: F.group_norm(x, 1),
    lambda x, y, dim: F.batch_norm(x, None, None, training=True),
    lambda x, y, dim: x.log_softmax(dim),
    lambda x, y, dim: x.logsumexp(dim),
    lambda x, y, dim: x.var(dim, correction=0),
    lambda x, y, dim: F.conv1d(x, y.unflatten(-1, (-1, 2)), padding=1),
    lambda x, y, dim: F.max_pool1d(x, 3, 2, 1),
    lambda x, y, dim: F.avg_pool2d(x, 2, ceil_mode=True),
    lambda x, y, dim: F.huber_loss(x, y.expand_as(x), reduction="none"),
    lambda x, y, dim: x @ y,
    lambda x, y, dim: x @ y.mT,
    lambda x, y, dim: x.mT @ y,
    lambda x, y, dim: F.linear(x, y, y[:, 0]),
    lambda x, y, dim: F.scaled_dot_product_attention(x, y, y),
]


def random_graph(seed):
    """A function and its inputs."""
    choose = random.Random(seed)
    n, m = choose.sample([4, 7, 16, 18, 33, 70], 2)
    shapes = [(n, m), (m, n), (m,), (2, n, m)]
    inputs = [
        normal(*shape, dtype=choose.choice([F32, F32, BF16, F16]), seed=seed) for seed, shape in enumerate(shapes)
    ]
    values, steps = list(inputs), []
    while len(steps) < STEPS:
        op, first, second = choose.choice(OPS), *(choose.randrange(len(values)) for _ in range(2))
        first = max(first, choose.randrange(len(values)))  # Recent values make long chains.
        dim = choose.randrange(values[first].dim())
        try:
            with autocast():
                value = op(values[first], values[second], dim)
        except (RuntimeError, IndexError, ValueError):
            continue
        if 1 <= value.dim() <= 4 and 0 < value.numel() < 30_000:
            values.append(value)
            steps.append((op, first, second, dim))
    used = {first for _, first, _, _ in steps}

    def function(*values):
        with autocast():
            for op, first, second, dim in steps:
                values += (op(values[first], values[second], dim),)
        return [value.clone() for index, value in enumerate(values) if index not in used]

    return function, inputs


@pytest.mark.parametrize("seed", chosen_seeds(range(6)))
@pytest.mark.parametrize("on_gpu", [False, True], ids=["cpu", "gpu"])
def test_compiled_code_has_the_bits_of_the_reference(seed, on_gpu):
    function, inputs = random_graph(seed)
    results = []
    for run in compiled_and_reference(function, GPUS[seed // 2 % 3] if on_gpu else "cpu", dynamic=seed % 3 == 0):
        torch.set_num_threads(1 + seed % 2)
        torch.manual_seed(seed)
        results.append(both_ways(run, *inputs))
    assert_identical(*results)
