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
from .recipe import Recipe, is_stochastic, spell, state_of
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
        weights = [_weight_of(layer, inputs) for layer in self._layers]
        self._warn_of_obstacles(inputs)
        if self._options.recipe_for:
            self._warn_of_unnamed(weights)
        recipes = tuple(map(self._assignment.recipe_of, weights, (layer.location for layer in self._layers)))
        if (variant := self._variants.get(recipes)) is None:
            chosen = enumerate(zip(self._layers, recipes, strict=True))
            syntax = {layer.result: self._syntax(number, recipe) for number, (layer, recipe) in chosen if recipe}
            draws = any(is_stochastic(recipe) for recipe in recipes if recipe)
            module = dataclasses.replace(
                self._module, text=self._module.print_with(syntax), has_stochastic_recipe=draws
            )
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
        for layer in self._module.layers:
            if layer.obstacle and (
                layer.weight is None or self._assignment.recipe_of(_weight_of(layer, inputs), layer.location)
            ):
                self._warn(layer, f"recipe is not applied to this linear, since {layer.obstacle}. It is not quantized")

    def _warn_of_unnamed(self, weights: Sequence[Weight]) -> None:
        """It may be an activation, so this is no error, as it is for a parameter."""
        for layer, weight in zip(self._layers, weights, strict=True):
            if not weight.names and not weight.is_parameter:
                self._warn(layer, "'recipe_for' cannot match this linear's weight, which has no name. It gets 'recipe'")

    def _warn(self, layer: Layer, text: str) -> None:
        """Once for each line and text."""
        where = layer.location
        if (where, text) not in self._warned:
            self._warned.add((where, text))
            warnings.warn_explicit(f"{where}: Halfulp's {text}.", UserWarning, where.file, where.line)


def _name(number: int) -> str:
    return f"layer{number}"


def _weight_of(layer: Layer, inputs: Sequence[Any]) -> Weight:
    assert layer.weight is not None
    return identify(inputs[layer.weight])
