"""Runs a graph under recipes. Dynamo gives one graph many weights, so each call looks at which ones it has."""

import dataclasses
import functools
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from .._autograd import CompiledGraph
from .._importer import Layer, Module
from .._options import Options
from .._trace import Location
from .assignment import Assignment
from .checkpoints import made_once
from .recipe import Recipe, spell, state_of
from .scales import DelayedLayer, Scales
from .weights import Weight, identify


class RecipeGraph:
    """Has a variant of the graph for each way in which its calls have given recipes to its layers."""

    def __init__(self, module: Module, options: Options, compile: Callable[[Module], CompiledGraph]) -> None:
        self._module, self._options, self._compile = module, options, compile
        self._assignment = Assignment(options.recipe, options.recipe_for)
        self._layers = [layer for layer in module.layers if not layer.obstacle]
        self._warned: set[tuple[Location, str]] = set()
        self._variants: dict[tuple[Recipe | None, ...], CompiledGraph] = {}

    def prepare(self, inputs: Sequence[Any]) -> tuple[CompiledGraph, dict[str, DelayedLayer]]:
        """The variant for these inputs, which is compiled if it is new, and its layers that have state, by name."""
        self._warn_of_obstacles(inputs)
        weights = [_weight_of(layer, inputs) for layer in self._layers]
        recipes = tuple(map(self._assignment.recipe_of, weights, (layer.location for layer in self._layers)))
        if (variant := self._variants.get(recipes)) is None:
            chosen = enumerate(zip(self._layers, recipes, strict=True))
            syntax = {layer.result: self._syntax(number, recipe) for number, (layer, recipe) in chosen if recipe}
            module = dataclasses.replace(self._module, text=self._module.print_with(syntax))
            variant = self._variants[recipes] = self._compile(module)
        return variant, {
            _name(number): DelayedLayer(self._layers[number], weights[number], state)
            for number, state in enumerate(map(state_of, recipes))
            if state
        }

    def bind(self, inputs: Sequence[Any]) -> Callable[..., Any]:
        """What to call with these inputs."""
        variant, delayed = self.prepare(inputs)
        if not delayed:
            return variant
        scales, is_recomputed = made_once(lambda: Scales(delayed, inputs, variant.device, variant.scales))
        return functools.partial(variant, scales=scales, is_recomputed=is_recomputed)

    def _syntax(self, number: int, recipe: Recipe) -> str:
        clauses = [f"recipe {spell(recipe, self._options.backward_override)}"]
        clauses += [f'state "{_name(number)}"'] if state_of(recipe) else []
        return " ".join(clauses + ["save_original_input"] * self._options.save_original_input)

    def _warn_of_obstacles(self, inputs: Sequence[Any]) -> None:
        """Once for each line and reason, unless `recipe_for` gives the weight no recipe anyway."""
        for layer in self._module.layers:
            where = layer.location
            if not layer.obstacle or (where, layer.obstacle) in self._warned:
                continue
            if layer.weight is None or self._assignment.recipe_of(_weight_of(layer, inputs), where):
                self._warned.add((where, layer.obstacle))
                message = f"{where}: Halfulp's recipe is not applied to this linear, since {layer.obstacle}."
                warnings.warn_explicit(f"{message} It is not quantized.", UserWarning, where.file, where.line)


def _name(number: int) -> str:
    return f"layer{number}"


def _weight_of(layer: Layer, inputs: Sequence[Any]) -> Weight:
    assert layer.weight is not None
    return identify(inputs[layer.weight])
