"""Ops with a factor, such as `add` with `alpha`, which optimizers are made of. Each rounds once (N3).

PyTorch reads a factor that is a tensor into Python. To avoid that, Dynamo splits some of these ops into several, even
if the factor is a number. Their pieces are found here, so that they can run in the wide type.
"""

import operator
from collections.abc import Iterator
from typing import Any

import torch
from torch import fx
from torch._prims_common import ELEMENTWISE_TYPE_PROMOTION_KIND, elementwise_dtypes
from torch.utils._pytree import tree_map

_NARROW = (torch.bfloat16, torch.float16)
_FACTORS = {"add": "alpha", "sub": "alpha", "addcmul": "value", "addcdiv": "value"}


def widened(arguments: Any) -> Any:
    """With f32 in place of each narrow tensor and dtype."""

    def widen(each: Any) -> Any:
        if isinstance(each, torch.Tensor):
            return each.float() if each.dtype in _NARROW else each
        return torch.float32 if isinstance(each, torch.dtype) and each in _NARROW else each

    return tree_map(widen, arguments)


def takes_a_tensor_factor(name: str, kwargs: dict[str, Any]) -> bool:
    key = _FACTORS.get(name.removesuffix("_"), "")
    return kwargs.keys() == {key} and isinstance(kwargs[key], torch.Tensor)


def scaled(name: str, x: torch.Tensor, *operands: Any, **factor: Any) -> Any:
    """The method `name` of `x`, which is add, sub, addcmul, addcdiv or an in-place form. Its factor may be a tensor."""
    if not any(isinstance(each, torch.Tensor) for each in factor.values()):
        return getattr(x, name)(*operands, **factor)
    base = name.removesuffix("_")
    (term, *divisor_or_factor), (by,) = widened((operands, list(factor.values())))
    term = term * by.reshape(())
    for each in divisor_or_factor:
        term = term / each if base == "addcdiv" else term * each
    result = widened(x) - term if base == "sub" else widened(x) + term
    if name != base:
        return x.copy_(result)
    # A factor has no say in the result's type.
    return result.to(elementwise_dtypes(x, *operands, type_promotion_kind=ELEMENTWISE_TYPE_PROMOTION_KIND.DEFAULT)[1])


def is_fma(node: fx.Node) -> bool:
    """Dynamo ends its forms of `add_`, `addcmul_` and `addcdiv_` with this op and a `copy_`."""
    return str(node.target) == "prims.fma.default"


def _piece_before(node: fx.Node, place: int, *targets: Any) -> fx.Node | None:
    """The operand at `place`, if Dynamo made it from the same call, whose columns the stack trace marks."""
    operand = node.args[place] if place < len(node.args) else None
    if not isinstance(operand, fx.Node) or operand.target not in targets or len(operand.users) > 1:
        return None
    return operand if node.stack_trace and operand.stack_trace == node.stack_trace else None


def find_pieces(graph: fx.Graph) -> dict[fx.Node, bool]:
    """The nodes that compute a piece of an op, each with whether it is the one to round."""
    pieces: dict[fx.Node, bool] = {}
    for node in graph.nodes:
        if is_fma(node):
            pieces |= dict.fromkeys(filter(None, [node, _piece_before(node, 0, torch.mul, torch.div)]), False)
        elif node.target is torch.add and (product := _piece_before(node, 1, torch.mul)):
            if quotient := _piece_before(product, 0, torch.div):
                pieces |= {quotient: False, product: False, node: True}
        elif node.target is torch._foreach_addcmul_:
            pieces |= dict.fromkeys(_steps_of_lerp(node), False)
    return pieces


def _steps_of_lerp(last: fx.Node) -> Iterator[fx.Node]:
    """`_foreach_lerp_` starts with a `_foreach_sub`, and ends with a `_foreach_addcmul_` of those differences."""
    factors = last.args[2] if len(last.args) > 2 else None
    item = factors[0] if isinstance(factors, list | tuple) and factors else None
    step = item.args[0] if isinstance(item, fx.Node) and item.target is operator.getitem else None
    if isinstance(step, fx.Node) and step.target is torch._foreach_sub and step.stack_trace == last.stack_trace:
        while step is not last:
            if step.op.startswith("call") and str(step.target) != "copy_":
                yield step
            step = step.next
