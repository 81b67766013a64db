"""Runs the nodes of Dynamo's graph under the recorder."""

import dataclasses
import re
from collections.abc import Sequence
from typing import Any

import torch
from torch import fx
from torch._ops import HigherOrderOperator
from torch.nn import functional
from torch.utils._pytree import tree_leaves

from .._symbols import example_size
from .._trace import UnsupportedError
from .higher_order import HIGHER_ORDER
from .lists import FOR_EACH
from .locations import locate
from .modes import AutocastState, get_autocast, under_autocast
from .recorder import Recorder

# Notes to PyTorch's logging and kernel choice, and facts that Dynamo already guards on.
_WITHOUT_EFFECT = re.compile(r"_log_api_usage_once|_sdpa_kernel|_backend_from_string|_set_sdp_\w+|_check(_is_size)?")
# They change a tensor's place in autograd, and never reach the dispatcher.
_AUTOGRAD_METHODS = {"requires_grad_", "retain_grad", "register_hook", "backward", "grad", "setattr"}
# Python spells these as several ATen ops, each of which would round (N3). They are recorded as one. A
# TorchFunctionMode cannot find them, since l1_loss does not pass its weight on to one.
WHOLE_FUNCTIONS = (
    functional.binary_cross_entropy,
    functional.embedding_bag,
    functional.huber_loss,
    functional.kl_div,
    functional.l1_loss,
    functional.mse_loss,
    functional.normalize,
    functional.smooth_l1_loss,
)


def _describe(result: Any) -> list[tuple[torch.dtype, list[int | None]]]:
    tensors = (leaf for leaf in tree_leaves(result) if isinstance(leaf, torch.Tensor))
    return [(tensor.dtype, list(map(example_size, tensor.shape))) for tensor in tensors]


def _target_name(node: fx.Node) -> str:
    return node.target if isinstance(node.target, str) else getattr(node.target, "__name__", str(node.target))


class Interpreter(fx.Interpreter):
    """Runs the ops of Dynamo's graph under the recorder, and keeps its changes of mode from taking effect."""

    def __init__(self, graph: fx.GraphModule, recorder: Recorder, as_traced: bool = True) -> None:
        """Unless `as_traced`, the graph runs under another autocast than Dynamo saw, and its types may differ."""
        super().__init__(graph)
        self.as_traced = as_traced
        self.extra_traceback = False
        self.recorder = recorder
        self.outer_autocasts: list[AutocastState] = []

    def run_node(self, node: fx.Node) -> Any:
        if node.op in ("placeholder", "get_attr", "output"):
            return super().run_node(node)
        name = _target_name(node)
        self.recorder.location = locate(node) or self.recorder.location
        try:
            return self._run_call(node, name)
        except UnsupportedError as error:
            raise error.at(HIGHER_ORDER[name][1] if name in HIGHER_ORDER else name, self.recorder.location) from None
        except Exception as error:
            # Dynamo has run the same op, so this is a limit of the recording and not the user's mistake.
            reason = f"tracing it failed with {type(error).__name__}: {error}"
            raise UnsupportedError(reason).at(name, self.recorder.location) from error

    def _run_nested(self, graph: fx.GraphModule, args: Sequence[Any], as_traced: bool = True) -> Any:
        return Interpreter(graph, self.recorder, as_traced and self.as_traced).run(*args)

    def _run_call(self, node: fx.Node, name: str) -> Any:
        recorder = self.recorder
        recorder.calls_before_node = len(recorder.calls)
        args, kwargs = self.fetch_args_kwargs_from_env(node)
        match name:
            case "_enter_autocast":
                self.outer_autocasts.append(recorder.autocast)
                with under_autocast(recorder.autocast), torch.autocast(*args, **kwargs):
                    recorder.autocast = get_autocast()
                return None
            case "_exit_autocast":
                recorder.autocast = self.outer_autocasts.pop()
                return None
            case "_set_grad_enabled":
                recorder.grad_enabled = bool(args[0])
                return None
            case "_get_data_attr":
                return torch.ops.aten.detach(args[0])
            case "truediv" if not isinstance(args[0], torch.Tensor) and isinstance(args[1], torch.Tensor):
                # PyTorch takes the reciprocal and multiplies. That gives the type, but the user wrote one op (N3).
                result = args[1].reciprocal()
                call = recorder.calls[-1]
                recorder.calls[-1] = dataclasses.replace(call, args=(*call.args, args[0]))
                return result
        if name in HIGHER_ORDER:
            return HIGHER_ORDER[name][0](recorder, self._run_nested, *args, **kwargs)
        if name in FOR_EACH:
            # Autocast knows the ops on one tensor, but not those on lists.
            outer = recorder.autocast
            recorder.autocast = {kind: (False, dtype) for kind, (_, dtype) in outer.items()}
            results = FOR_EACH[name](*args, **kwargs)
            recorder.autocast = outer
            return results
        if _WITHOUT_EFFECT.fullmatch(name):
            return None
        # A private or setting function may change PyTorch's state, so it must not even be tried.
        changes_state = re.match(r"_[^_]|set_|autocast_|clear_autocast", name) is not None
        if changes_state or name in _AUTOGRAD_METHODS or isinstance(node.target, HigherOrderOperator):
            raise UnsupportedError("it is not supported")
        if callable(node.target) and node.target in WHOLE_FUNCTIONS:
            return recorder.record_whole(node.target, args, kwargs)
        result = super().run_node(node)
        if result is None and len(recorder.calls) == recorder.calls_before_node:
            raise UnsupportedError("its side effect is not supported")
        if self.as_traced and _describe(result) != _describe(node.meta.get("example_value", result)):
            raise UnsupportedError("its result is traced with another type or shape than Dynamo found")
        return result
