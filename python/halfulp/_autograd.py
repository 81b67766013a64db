"""Runs a compiled graph as one node of PyTorch's autograd."""

from collections.abc import Sequence
from typing import Any

import torch

from ._device import Gpu, Host
from ._importer import Module
from ._native import Function


class CompiledGraph:
    """What Dynamo calls in place of its graph."""

    def __init__(
        self, module: Module, device: Host | Gpu, functions: dict[str, Function], final_grad_mode: bool | None
    ) -> None:
        self.module = module
        self.device = device
        self.forward = functions["forward"]
        self.backward = functions["backward"] if module.gradients else None
        self.saved = self.backward.saved_arguments if self.backward else []
        self.final_grad_mode = final_grad_mode

    def __call__(self, *inputs: Any) -> tuple[Any, ...]:
        if self.backward is None:
            results = self.device.run(self.forward, [argument(inputs) for argument in self.module.arguments])
        else:
            # The graph may switch gradients on for itself.
            with torch.enable_grad():
                arguments = [argument(inputs) for argument in self.module.arguments]
                if self.module.outputs.writes_inputs:
                    saved = (index for is_result, index, _ in self.saved if not is_result)
                    self.module.outputs.protect(inputs, arguments, saved)
                results = Halfulp.apply(self, *arguments)  # type: ignore[no-untyped-call]
        outputs = self.module.outputs(inputs, results)
        if self.final_grad_mode is not None:
            torch.set_grad_enabled(self.final_grad_mode)
        return outputs


class Halfulp(torch.autograd.Function):
    """Named for what users see: `grad_fn=<HalfulpBackward>`."""

    @staticmethod
    def forward(ctx: Any, graph: CompiledGraph, *given: Any) -> tuple[torch.Tensor, ...]:
        arguments = list(given)
        results = graph.device.run(graph.forward, arguments)
        saved = [((results if is_result else arguments)[index], scalar) for is_result, index, scalar in graph.saved]
        ctx.save_for_backward(*(value for value, scalar in saved if not scalar))
        ctx.scalars = [value for value, scalar in saved if scalar]
        ctx.graph = graph
        seeds = graph.module.seeds
        ctx.seed_types = [(results[index].shape, results[index].dtype) for index in seeds]
        ctx.set_materialize_grads(False)
        visible = results[: graph.module.result_count]
        ctx.mark_non_differentiable(*(result for index, result in enumerate(visible) if index not in seeds))
        return tuple(visible)

    @staticmethod
    @torch.compiler.disable  # type: ignore[untyped-decorator]  # Dynamo is on if a compiled function calls backward.
    def backward(ctx: Any, *incoming: torch.Tensor | None) -> tuple[torch.Tensor | None, ...]:
        graph: CompiledGraph = ctx.graph
        module = graph.module
        if torch.is_grad_enabled():
            raise RuntimeError(
                f"{module.location}: Halfulp does not support double backward (create_graph=True); "
                "keep the code that is differentiated twice out of torch.compile"
            )
        assert graph.backward is not None
        tensors, scalars = iter(ctx.saved_tensors), iter(ctx.scalars)
        arguments = [next(scalars if scalar else tensors) for _, _, scalar in graph.saved]
        arguments += _fill_in([incoming[index] for index in module.seeds], ctx.seed_types, graph.device)
        computed = graph.device.run(graph.backward, arguments)
        # As in eager PyTorch, an input that only unused results depend on gets no gradient, not a zero one.
        reached = frozenset().union(*(seed for index, seed in module.seeds.items() if incoming[index] is not None))
        gradients: list[torch.Tensor | None] = [None] * len(module.arguments)
        for argument, gradient in zip(module.gradients, computed, strict=True):
            if argument in reached:
                gradients[argument] = gradient
        return None, *gradients


def _fill_in(
    gradients: Sequence[torch.Tensor | None], types: Sequence[tuple[torch.Size, torch.dtype]], device: Host | Gpu
) -> list[torch.Tensor]:
    """Zeros for the results that went unused. DLPack cannot say that a tensor is lazily negated."""
    return [
        device.empty(shape, dtype).zero_() if gradient is None else gradient.to_dense().resolve_neg()
        for gradient, (shape, dtype) in zip(gradients, types, strict=True)
    ]
