"""Finds a graph's linear layers: the products that a recipe quantizes, and those that only seem to be such."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import torch

from .._symbols import evaluator, expression
from .._trace import Call, FromInputs, Location, Tensor, Trace
from .ir import Operation, Value, same, static
from .views import Views

_PRODUCTS = ("train.linear ", "train.matmul ", "train.grouped_linear ")
# Their second factor is meant as a weight, wherever it comes from.
_WITH_A_WEIGHT = ("aten.linear", "halfulp.grouped_linear", "aten._grouped_mm", "transformers.grouped_mm_fallback")
# They are no layers, although a matmul computes them.
_OF_VECTORS = ("aten.mv", "aten.dot", "aten.vdot")
# Of the ops that may hold a product among others in the wide type, those that still look like a layer.
_LAYERS_AMONG_OTHERS = ("aten.addmm", "aten.baddbmm", "aten.einsum")
# They hold several layers, all in the wide type.
_MODULES = re.compile(r"aten\.(\w+_cell|_native_multi_head_attention|_transformer_encoder_layer_fwd)")
_IN_A_LARGER_OP = "it is part of a larger op, which works in the wide type"
# Whether these are views depends on strides, and bits must not (N10).
_VIEWS_OR_COPIES = ("aten.contiguous", "aten.reshape", "aten.reshape_as", "aten.flatten", "aten.ravel")
_COPIES = (*_VIEWS_OR_COPIES, "aten.to", "aten.type_as", "aten.clone")


@dataclass(frozen=True)
class Layer:
    result: Value
    location: Location
    # The place among the graph's inputs of its weight, or of what that is a view of.
    weight: int | None
    # Why no recipe can be applied to it.
    obstacle: str | None
    # How many scales each operand has, if there is one for each group or each matrix of a batch.
    groups: FromInputs | None
    grad_enabled: bool


def _tensors(call: Call) -> list[Tensor]:
    nested = (each if isinstance(each, list | tuple) else [each] for each in call.args)
    return [each for part in nested for each in part if isinstance(each, Tensor)]


class Layers:
    def __init__(self, trace: Trace, views: Views) -> None:
        self.found: list[Layer] = []
        self._trace, self._views = trace, views
        self._given = {tensor: given for tensor, given in trace.inputs.items() if not given.is_computed}
        self._makers = {result: call for call in trace.calls if not call.writes_operand for result in call.results}
        # What is computed from parameters alone, or from one element by element, as by a mask.
        self._like_weights = {tensor for tensor, given in trace.inputs.items() if given.is_parameter}
        of_data = set(trace.inputs) - self._like_weights
        for call in trace.calls:
            operands = _tensors(call)
            weights = [each for each in operands if each in self._like_weights]
            is_pointwise = torch.Tag.pointwise in getattr(call.op, "tags", ())
            keeps_shape = is_pointwise and any(same(each.shape, call.results[0].shape) for each in weights)
            if not keeps_shape and not of_data.isdisjoint(operands):
                of_data.update(call.results, map(views.base, call.results))
            elif weights:
                self._like_weights.update(call.results)
        self._like_weights -= of_data

    def add(self, call: Call, made: Sequence[Operation], is_decomposed: bool) -> None:
        """`made` is what the call was imported as."""
        product = next((each for each in made if each.head.startswith(_PRODUCTS)), None)
        if product is None or call.name in _OF_VECTORS:
            return
        if _MODULES.fullmatch(call.name):
            self.found.append(Layer(product.results[0], call.location, None, _IN_A_LARGER_OP, None, call.grad_enabled))
        if is_decomposed and (call.name not in _LAYERS_AMONG_OTHERS or len(_tensors(call)) < 2):
            return
        if call.name == "aten.einsum" and static(product.operands[0].shape[-1]) == 1:
            return  # PyTorch multiplies elementwise.
        first, factor = _tensors(call)[:2] if call.name in _WITH_A_WEIGHT else _tensors(call)[-2:]
        given = self._given.get(self._source(factor, _VIEWS_OR_COPIES))
        obstacle = None
        if given is None and (call.name in _WITH_A_WEIGHT or self._seems_a_weight(factor)):
            obstacle = "its weight is computed, and is not a parameter, an input of the graph or a view of one"
        elif given is None:
            if first not in self._like_weights:
                return
            given = self._given.get(self._source(first, _VIEWS_OR_COPIES))
            obstacle = "its weight is the first factor, and not the second"
        elif call.autocast is None:
            obstacle = "it is outside every autocast region"
        elif is_decomposed:
            obstacle = _IN_A_LARGER_OP
        elif product.results[0].dtype == torch.float64:
            obstacle = "it is in float64, which is never narrowed"
        weight = given.position if given else None
        self.found.append(
            Layer(product.results[0], call.location, weight, obstacle, self._groups(product), call.grad_enabled)
        )

    def _source(self, tensor: Tensor, through: Sequence[str]) -> Tensor:
        while (call := self._makers.get(tensor)) and (call.is_view or call.name in through):
            tensor = call.args[0]
        return tensor

    def _seems_a_weight(self, factor: Tensor) -> bool:
        return factor in self._like_weights or self._source(factor, _COPIES) in self._given

    def _groups(self, product: Operation) -> FromInputs | None:
        weight = product.operands[1]
        if weight.rank == 2:
            return None
        sizes = product.results[0].shape[:-2] or weight.shape[:1]
        return evaluator(expression(math.prod(sizes)), int, self._trace.symbols)
