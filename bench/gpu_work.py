"""The work that the GPU part of the benchmark counts, as Halfulp and, for most, Triton do it, all in bf16."""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
import torch.nn.functional as F
from halfulp import _native
from triton_peers import attention, matmul, rows

TARGET = "sm_80"
MULTIPROCESSORS = 108
# The larger ones of those among which Triton's matmul tutorial tunes.
TILINGS = (matmul.Tiling(128, 256, 64, 8, 3), matmul.Tiling(128, 128, 32, 4, 4), matmul.Tiling(128, 64, 32, 4, 4))

Results = Sequence[torch.Tensor]


@dataclass
class Work:
    """Backward work follows its forward work, and uses what that has kept."""

    name: str
    halfulp: Callable[[], Results]
    triton: Callable[[], Results] | None
    expected: Results
    target: str = TARGET


def normal(*sizes: int) -> torch.Tensor:
    return torch.randn(sizes).bfloat16()


def through_halfulp(function: Callable[..., torch.Tensor]) -> Callable[..., torch.Tensor]:
    torch.compiler.reset()
    options: dict[str, Any] = {"strict": True, "target": TARGET, "executor": "simulator"}
    return torch.compile(function, backend="halfulp", fullgraph=True, dynamic=False, options=options)


def run_text(text: str, target: str, *arguments: torch.Tensor) -> Results:
    """Runs the function `main` of some IR on the simulator."""
    functions = _native.compile(text, "bench", {"target": target, "executor": "simulator"}, torch.Tensor)
    return functions["main"](list(arguments), torch.get_num_threads())


def choose_tiling(m: int, n: int) -> matmul.Tiling:
    """With no times to tune by: the largest tile that gives every multiprocessor a block."""
    filling = (each for each in TILINGS if math.ceil(m / each.rows) * math.ceil(n / each.columns) >= MULTIPROCESSORS)
    return next(filling, TILINGS[-1])


def product(role: str, a: torch.Tensor, b: torch.Tensor, layout: str) -> Work:
    def factors(a: torch.Tensor, b: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return a.T if layout[0] == "T" else a, b.T if layout[1] == "T" else b

    lhs, rhs = factors(a, b)
    (m, k), n = lhs.shape, rhs.shape[1]
    return Work(
        f"linear, {role}, {m} x {n} x {k}",
        lambda: [through_halfulp(lambda a, b: torch.mm(*factors(a, b)))(a, b)],
        lambda: [matmul.matmul(lhs, rhs, torch.bfloat16, choose_tiling(m, n), TARGET)],
        [lhs.float() @ rhs.float()],
    )


def linear_layer(quick: bool) -> Iterator[Work]:
    tokens, inputs, outputs = (256, 128, 256) if quick else (4096, 768, 3072)
    x, weight, dy = normal(tokens, inputs), normal(outputs, inputs), normal(tokens, outputs)
    yield product("y", x, weight, "NT")
    yield product("dx", dy, weight, "NN")
    yield product("dW", dy, x, "TN")


def both_ways(
    name: str, function: Callable[..., torch.Tensor], *inputs: torch.Tensor
) -> tuple[Work, Work, torch.Tensor]:
    """Halfulp's forward and backward, and the gradient that backward starts from."""
    leaves, wide = (
        [each.to(dtype, copy=True).requires_grad_() for each in inputs] for dtype in (torch.bfloat16, torch.float)
    )
    y, ours = function(*wide), functools.cache(lambda: [through_halfulp(function)(*leaves)])
    dy = normal(*y.shape)
    expected = torch.autograd.grad(y, wide, dy.float())
    backward = Work(f"{name}, backward", lambda: torch.autograd.grad(ours(), leaves, dy), None, expected)
    return Work(f"{name}, forward", ours, None, [y]), backward, dy


def beside_triton(
    name: str,
    function: Callable[..., torch.Tensor],
    inputs: Results,
    triton_forward: Callable[[], Results],
    triton_backward: Callable[..., Results],
) -> Iterator[Work]:
    """`triton_backward` takes the gradient, and then all that `triton_forward` gave."""
    (forward, backward, dy), theirs = both_ways(name, function, *inputs), functools.cache(triton_forward)
    yield replace(forward, name=f"{forward.name}, {' x '.join(map(str, dy.shape))}", triton=lambda: theirs()[:1])
    yield replace(backward, triton=lambda: triton_backward(dy, *theirs()))


def layer_norm(quick: bool) -> Iterator[Work]:
    height, width = (256, 768) if quick else (8192, 768)
    x, weight, bias = normal(height, width), normal(width), normal(width)
    return beside_triton(
        "layer norm",
        lambda x, weight, bias: F.layer_norm(x, [width], weight, bias),
        [x, weight, bias],
        lambda: rows.layer_norm(x, weight, bias, TARGET),
        lambda dy, y, means, scales: rows.layer_norm_backward(dy, x, weight, means, scales, TARGET),
    )


def causal_attention(quick: bool) -> Iterator[Work]:
    inputs = [normal(1, 2, 256, 64) if quick else normal(2, 12, 1024, 64) for _ in range(3)]
    q, k, v = (each.flatten(0, 1) for each in inputs)
    return beside_triton(
        "causal attention",
        lambda q, k, v: F.scaled_dot_product_attention(q, k, v, is_causal=True),
        inputs,
        lambda: attention.attention(q, k, v, TARGET),
        lambda dy, o, lse: attention.attention_backward(dy.flatten(0, 1), q, k, v, o, lse, TARGET),
    )


def convolutions(quick: bool) -> Iterator[Work]:
    """Layers of ResNet-50, each beside the linear layer with the same products. Then one of MobileNetV2."""
    batch = 1 if quick else 32
    # Channels, filters, the image's side, the kernel's, the stride and the groups.
    layers = [(64, 64, 56, 3, 1, 1), (256, 256, 14, 3, 1, 1), (128, 128, 56, 3, 2, 1), (256, 64, 56, 1, 1, 1)]
    layers = [(16, 16, 8, 3, 1, 1)] if quick else [*layers, (192, 192, 28, 3, 1, 192)]
    for channels, filters, side, kernel, stride, groups in layers:
        name = f"{kernel}x{kernel}/{stride}, {batch} x {channels} x {side} x {side}"
        yield from both_ways(
            f"{name}, depthwise" if groups > 1 else f"{name} to {filters}",
            functools.partial(F.conv2d, stride=stride, padding=kernel // 2, groups=groups),
            normal(batch, channels, side, side),
            normal(filters, channels // groups, kernel, kernel),
        )[:2]
        if groups == 1:
            rows, terms = batch * (side // stride) ** 2, kernel**2 * channels
            name = f"linear, {rows} x {filters} x {terms}"
            yield from both_ways(name, lambda x, w: F.linear(x, w), normal(rows, terms), normal(filters, terms))[:2]


FAMILIES = {"gemm": linear_layer, "norm": layer_norm, "attention": causal_attention, "convolution": convolutions}
