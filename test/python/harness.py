"""What the tests of the PyTorch backend share."""

import contextlib
import os
import re
from pathlib import Path

import torch

BF16, F16, F32, F64 = torch.bfloat16, torch.float16, torch.float32, torch.float64
GPUS = ["sm_80", "sm_89", "sm_90a"]


def chosen_seeds(default):
    """The seeds of a random test. `HALFULP_SEEDS=1000:1200` takes the place of its own."""
    chosen = os.environ.get("HALFULP_SEEDS")
    return range(*map(int, chosen.split(":"))) if chosen else default


def through_halfulp(function, dynamic=None, **options):
    """Strict, and in one graph, so that no part of `function` can quietly run in PyTorch."""
    torch.compiler.reset()
    return torch.compile(
        function, backend="halfulp", fullgraph=True, dynamic=dynamic, options={"strict": True} | options
    )


def strictly(function, **settings):
    """For code in which Dynamo breaks the graph itself, as it does at `backward()` and in an optimizer."""
    return torch.compile(function, backend="halfulp", options={"strict": True}, **settings)


def executor_for(target):
    """What runs compiled code for `target` on this machine."""
    return "native" if target == "cpu" else "simulator"


def compiled_and_reference(function, target, dynamic=None):
    """Two forms of `function` that must give the same bits (N11). Making the second discards the first."""
    yield through_halfulp(function, dynamic, target=target, executor=executor_for(target))
    yield through_halfulp(function, target=target, executor="reference")


def never_recompiling():
    return torch.compiler.set_stance("fail_on_recompile")


def autocast(dtype=BF16, enabled=True):
    return torch.autocast("cpu", dtype=dtype, enabled=enabled)


@contextlib.contextmanager
def cuda_autocast(dtype):
    """Fake tensors go through CUDA's autocast without a GPU; torch.autocast would notice that there is none."""
    before = torch.get_autocast_dtype("cuda")
    torch.set_autocast_enabled("cuda", True)
    torch.set_autocast_dtype("cuda", dtype)
    try:
        yield
    finally:
        torch.set_autocast_enabled("cuda", False)
        torch.set_autocast_dtype("cuda", before)


def normal(*shape, dtype=F32, seed=0):
    return torch.randn(shape, dtype=F64, generator=torch.Generator().manual_seed(seed)).to(dtype)


def scattered(tensor):
    """The same values, with the dimensions reversed in memory and a gap between elements."""
    order = list(reversed(range(tensor.dim())))
    return tensor.new_empty([*reversed(tensor.shape), 2])[..., 1].permute(order).copy_(tensor)


def shifted(tensor):
    """The same values, dense, at an address that only their element divides."""
    return tensor.new_empty(tensor.numel() + 3)[3:].view(tensor.shape).copy_(tensor)


def leaves(*tensors):
    return [tensor.detach().requires_grad_(tensor.is_floating_point()) for tensor in tensors]


def gradients(outputs, inputs, seeds=None):
    """The gradient of each input, or None. The default seeds are random, and exact in every floating type."""
    if seeds is None:
        seeds = [(normal(*each.shape, seed=99 + index) * 16).round() / 16 for index, each in enumerate(outputs)]
    pairs = [
        (y, torch.as_tensor(dy).to(y.dtype).expand_as(y))
        for y, dy in zip(outputs, seeds, strict=True)
        if y.requires_grad
    ]
    wanted = [each for each in inputs if each.requires_grad]
    if not pairs or not wanted:
        return [None] * len(inputs)
    ys, dys = zip(*pairs, strict=True)
    found = iter(torch.autograd.grad(ys, wanted, dys, allow_unused=True))
    return [next(found) if each.requires_grad else None for each in inputs]


def as_list(outputs):
    return [outputs] if isinstance(outputs, torch.Tensor) else list(outputs)


def both_ways(function, *inputs, seeds=None):
    """The outputs of `function`, and then the gradient of each input."""
    inputs = leaves(*inputs)
    outputs = as_list(function(*inputs))
    return [*outputs, *gradients(outputs, inputs, seeds)]


def compiled_nodes(*outputs):
    """How many compiled graphs backward passes through."""
    seen, todo = set(), [each.grad_fn for each in outputs]
    while todo:
        if (node := todo.pop()) and node not in seen:
            seen.add(node)
            todo += [each for each, _ in node.next_functions]
    return sum(node.name() == "HalfulpBackward" for node in seen)


def dtypes(tensors):
    return [tensor.dtype for tensor in tensors]


def bits(tensor):
    """All NaNs count as one (N1), but for FP8, whose NaN `train.quantize` fixes."""
    if not tensor.is_floating_point():
        return tensor
    if tensor.element_size() == 1:
        return tensor.view(torch.uint8)
    integer = {2: torch.int16, 4: torch.int32, 8: torch.int64}[tensor.element_size()]
    return tensor.detach().masked_fill(tensor.isnan(), torch.nan).view(integer)


def assert_identical(actual, expected):
    """Two lists of tensors, or Nones, with the same types and bits."""
    for index, (first, second) in enumerate(zip(actual, expected, strict=True)):
        assert (first is None) == (second is None), f"tensor {index}"
        if first is not None:
            assert (first.dtype, first.shape) == (second.dtype, second.shape), f"tensor {index}"
            differs = bits(first) != bits(second)
            if differs.any():
                pairs = list(zip(first[differs][:3].tolist(), second[differs][:3].tolist(), strict=True))
                raise AssertionError(f"tensor {index} differs in {differs.sum()} of {first.numel()} elements: {pairs}")


def assert_holds(tensor, values, dtype):
    """Exactly these values, or this one value everywhere."""
    assert_identical([tensor], [torch.tensor(values, dtype=F64).to(dtype).expand_as(tensor)])
    assert (tensor.double() == torch.tensor(values, dtype=F64)).all(), f"{dtype} cannot hold {values}"


def relative_error(actual, exact):
    """Of two lists of tensors, each taken as one vector."""
    difference = sum((first.double() - second).square().sum() for first, second in zip(actual, exact, strict=True))
    return (difference / sum(each.square().sum() for each in exact)).sqrt().item()


def resident_mib():
    return int(re.findall(r"VmRSS:\s*(\d+) kB", Path("/proc/self/status").read_text())[0]) / 1024
