"""GFLOP/s of convolutions at ResNet's sizes, forward and both gradients, beside Halfulp's own matrix products."""

import math
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from table import print_table
from timing import in_turns, seconds_of

BATCH = 16
ROUNDS = 5
# The product that sets the rate: the first of the MLP in distilgpt2's step.
GEMM = (512, 3072, 768)
DTYPES = {"bf16": torch.bfloat16, "f32": torch.float32}
Call = Callable[[], torch.Tensor]


@dataclass(frozen=True)
class Layer:
    name: str
    inputs: int
    outputs: int
    image: tuple[int, ...]
    kernel: int
    stride: int = 1
    dilation: int = 1
    groups: int = 1
    transposed: bool = False
    # A network's first layer reads the data, which needs no gradient.
    first: bool = False

    def apply(self, x: torch.Tensor, w: torch.Tensor) -> torch.Tensor:
        rank, extra = len(self.image), self.stride - 1 if self.transposed else 0
        stride, padding, dilation, output_padding = (
            [number] * rank for number in (self.stride, self.kernel // 2 * self.dilation, self.dilation, extra)
        )
        return torch.convolution(x, w, None, stride, padding, dilation, self.transposed, output_padding, self.groups)

    def operands(self, batch: int) -> tuple[torch.Tensor, torch.Tensor]:
        whole, grouped = (self.inputs, self.outputs) if self.transposed else (self.outputs, self.inputs)
        taps = [self.kernel] * len(self.image)
        return torch.randn(batch, self.inputs, *self.image), torch.randn(whole, grouped // self.groups, *taps)


LAYERS = (
    Layer("stem, 7x7/2", 3, 64, (224, 224), 7, stride=2, first=True),
    Layer("3x3", 64, 64, (56, 56), 3),
    Layer("3x3", 128, 128, (28, 28), 3),
    Layer("3x3", 256, 256, (14, 14), 3),
    Layer("3x3", 512, 512, (7, 7), 3),
    Layer("3x3/2", 64, 128, (56, 56), 3, stride=2),
    Layer("3x3/2", 256, 512, (14, 14), 3, stride=2),
    Layer("1x1", 64, 256, (56, 56), 1),
    Layer("1x1", 1024, 256, (14, 14), 1),
    Layer("1x1", 512, 2048, (7, 7), 1),
    Layer("1x1/2", 64, 128, (56, 56), 1, stride=2),
    Layer("1x1/2", 512, 1024, (28, 28), 1, stride=2),
    Layer("3x3, dilation 2", 256, 256, (14, 14), 3, dilation=2),
    Layer("3x3, 4 groups", 256, 256, (14, 14), 3, groups=4),
    Layer("3x3/2, transposed", 128, 64, (28, 28), 3, stride=2, transposed=True),
    Layer("3, 1-D", 128, 128, (784,), 3),
    Layer("3x3x3", 64, 64, (4, 14, 14), 3),
)


def through_halfulp(function: Callable[..., torch.Tensor]) -> Callable[..., torch.Tensor]:
    torch.compiler.reset()
    return torch.compile(function, backend="halfulp", dynamic=False, options={"strict": True})


def calls(layer: Layer, prepare: Callable[[Any], Any], x: torch.Tensor, w: torch.Tensor) -> dict[str, Call]:
    """Each of the layer's products alone: backward computes only what requires a gradient."""

    def gradient(of: int) -> Call:
        leaves = [tensor.detach().requires_grad_(index == of) for index, tensor in enumerate((x, w))]
        y = run(*leaves)
        dy = torch.randn(y.shape, generator=torch.Generator().manual_seed(0)).to(y.dtype)
        return lambda: torch.autograd.grad(y, leaves[of], dy, retain_graph=True)[0]

    run = prepare(layer.apply)
    return {"y": partial(run, x, w), **({} if layer.first else {"dx": gradient(0)}), "dW": gradient(1)}


def best_times(contenders: list[Call], rounds: int) -> list[float]:
    timers = {str(number): partial(seconds_of, call) for number, call in enumerate(contenders)}
    return list(map(min, in_turns(timers, rounds).values()))


def measure(layer: Layer, dtype: torch.dtype, quick: bool) -> Iterator[tuple[str, float, float, float]]:
    """For each product, the rates of Halfulp, of its matrix product, and of PyTorch in f32."""
    x, w = (tensor.to(dtype) for tensor in layer.operands(1 if quick else BATCH))
    ours, peers = calls(layer, through_halfulp, x, w), calls(layer, lambda eager: eager, x.float(), w.float())
    m, n, k = (16, 48, 32) if quick else GEMM
    multiply = torch.compile(torch.mm, backend="halfulp", dynamic=False, options={"strict": True})
    gemm = partial(multiply, torch.randn(m, k).to(dtype), torch.randn(k, n).to(dtype))
    flops = 2 * math.prod(w.shape[1:]) * (x if layer.transposed else peers["y"]()).numel()
    for role, call in ours.items():
        expected = peers[role]()
        if not (error := (call().float() - expected).norm() / expected.norm()) < 0.01:
            raise SystemExit(f"Halfulp is off by {error:.1%} on {role} of {layer}")
        own, of_gemm, of_peer = best_times([call, gemm, peers[role]], 2 if quick else ROUNDS)
        yield role, flops / own / 1e9, 2 * m * n * k / of_gemm / 1e9, flops / of_peer / 1e9


def report(quick: bool) -> None:
    torch.manual_seed(0)
    layers = (Layer("3x3/2", 8, 8, (8, 8), 3, stride=2),) if quick else LAYERS
    roles = ("y", "dx", "dW")
    rows, gemm_rates = [], []
    for name, dtype in DTYPES.items():
        for layer in layers:
            rates = {role: numbers for role, *numbers in measure(layer, dtype, quick)}
            gemm_rates += [gemm for _, gemm, _ in rates.values()]
            shares = [f"{rates[role][0] / rates[role][1]:.2f}" if role in rates else "-" for role in roles]
            ours, peers = (sum(1 / numbers[index] for numbers in rates.values()) for index in (0, 2))
            sizes = [f"{layer.inputs} to {layer.outputs}", "x".join(map(str, layer.image))]
            rows.append([layer.name, *sizes, name, *shares, f"{len(rates) / ours:.0f}", f"{peers / ours:.2f}"])
    print(
        f"Convolutions, as shares of the rate of Halfulp's {' x '.join(map(str, GEMM))} product "
        f"(median {statistics.median(gemm_rates):.0f} GFLOP/s).\n"
    )
    print_table(["layer", "channels", "input", "type", *roles, "GFLOP/s of all", "over PyTorch's f32"], rows)
