"""Runs a compiled graph as one node of PyTorch's autograd."""

from collections.abc import Sequence
from typing import Any

import torch

from ._device import Gpu, Host
from ._importer import Module, draw_seed
from ._native import Function
from ._observer import Listener
from ._recipes.scales import Scales

_ROUNDING_SEED = "rounding_seed"


class CompiledGraph:
    """What Dynamo calls in place of its graph."""

    def __init__(
        self,
        module: Module,
        device: Host | Gpu,
        functions: dict[str, Function],
        final_grad_mode: bool | None,
        listener: Listener | None,
    ) -> None:
        """There is a `listener` if the functions measure themselves."""
        self.module = module
        self.device = device
        self.forward = functions["forward"]
        self.backward = functions["backward"] if module.gradients else None
        self.saved = self.backward.saved_arguments if self.backward else []
        self.final_grad_mode = final_grad_mode
        self.listener = listener
        # Recipes add delayed scales and a seed to the arguments, and amaxes to the results.
        self.added = self.forward.argument_names[len(module.arguments) :]
        self.scales = [name for name in self.added if name != _ROUNDING_SEED]
        self.amaxes = _find_amaxes(self.forward)
        taken = len(self.saved) + len(module.seeds)
        self.backward_scales = self.backward.argument_names[taken:] if self.backward else []
        self.backward_amaxes = _find_amaxes(self.backward) if self.backward else {}

    def _arguments(self, inputs: Sequence[Any], scales: Scales | None) -> list[Any]:
        arguments = [argument(inputs) for argument in self.module.arguments]
        added = dict(scales.forward) if scales else {}
        # Also where nothing takes it, so that neither an override nor the grad mode changes later random numbers.
        if self.module.has_stochastic_recipe:
            added[_ROUNDING_SEED] = draw_seed(self.device, inputs)
        return arguments + [added[name] for name in self.added]

    def _run(self, name: str, function: Function, arguments: list[Any]) -> list[Any]:
        results = self.device.run(function, arguments)
        if self.listener:
            self.listener(name, arguments, results.pop())
        return results

    def run_forward(self, arguments: list[Any], to_update: Scales | None) -> list[Any]:
        results = self._run("forward", self.forward, arguments)
        if to_update:
            to_update.end_forward({name: results[index] for name, index in self.amaxes.items()}, bool(self.backward))
        return results

    def run_backward(self, arguments: list[Any], scales: Scales | None) -> list[Any]:
        assert self.backward is not None
        if scales is None:
            return self._run("backward", self.backward, arguments)
        results = self._run("backward", self.backward, [*arguments, *scales.read(self.backward_scales)])
        scales.end_backward({name: results[index] for name, index in self.backward_amaxes.items()})
        return results[: len(self.module.gradients)]

    def __call__(self, *inputs: Any, scales: Scales | None = None, is_recomputed: bool = False) -> tuple[Any, ...]:
        to_update = None if is_recomputed else scales
        if self.backward is None:
            results = self.run_forward(self._arguments(inputs, scales), to_update)
            results = self.module.outputs.strided(results[: self.module.result_count])
        else:
            # The graph may switch gradients on for itself.
            with torch.enable_grad():
                arguments = self._arguments(inputs, scales)
                if self.module.outputs.changed.needs_protection:
                    saved = (index for is_result, index, _ in self.saved if not is_result)
                    self.module.outputs.changed.protect(inputs, arguments, saved)
                results = Halfulp.apply(self, scales, to_update, *arguments)  # type: ignore[no-untyped-call]
        outputs = self.module.outputs(inputs, results)
        if self.final_grad_mode is not None:
            torch.set_grad_enabled(self.final_grad_mode)
        return outputs


def _find_amaxes(function: Function) -> dict[str, int]:
    return {name: index for index, name in enumerate(function.result_names) if name.endswith(".amax")}


class Halfulp(torch.autograd.Function):
    """Named for what users see: `grad_fn=<HalfulpBackward>`."""

    @staticmethod
    def forward(
        ctx: Any, graph: CompiledGraph, scales: Scales | None, to_update: Scales | None, *given: Any
    ) -> tuple[torch.Tensor, ...]:
        arguments = list(given)
        results = graph.run_forward(arguments, to_update)
        saved = [((results if is_result else arguments)[index], scalar) for is_result, index, scalar in graph.saved]
        ctx.save_for_backward(*(value for value, scalar in saved if not scalar))
        ctx.scalars = [value for value, scalar in saved if scalar]
        ctx.graph, ctx.scales = graph, scales
        seeds = graph.module.seeds
        ctx.seed_types = [(results[index].shape, results[index].dtype) for index in seeds]
        ctx.set_materialize_grads(False)
        visible = graph.module.outputs.strided(results[: graph.module.result_count])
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
        tensors, scalars = iter(ctx.saved_tensors), iter(ctx.scalars)
        arguments = [next(scalars if scalar else tensors) for _, _, scalar in graph.saved]
        for index, (shape, dtype) in zip(module.seeds, ctx.seed_types, strict=True):
            if (seed := incoming[index]) is None:
                arguments.append(graph.device.empty(shape, dtype).zero_())
            else:
                # DLPack cannot say that a tensor is lazily negated.
                arguments.append(module.outputs.seed(index, seed.to_dense().resolve_neg()))
        computed = graph.run_backward(arguments, ctx.scales)
        # As in eager PyTorch, an input that only unused results depend on gets no gradient, not a zero one.
        reached = frozenset().union(*(seed for index, seed in module.seeds.items() if incoming[index] is not None))
        gradients: list[torch.Tensor | None] = [None] * (len(module.arguments) + len(graph.added))
        for argument, gradient in zip(module.gradients, computed, strict=True):
            if argument in reached:
                gradients[argument] = gradient
        return None, None, None, *gradients
