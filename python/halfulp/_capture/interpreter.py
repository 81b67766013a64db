"""Runs the nodes of Dynamo's graph under the recorder."""

import contextlib
import dataclasses
import re
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import fx
from torch._dynamo.trace_rules import is_callable_allowed
from torch._ops import HigherOrderOperator
from torch.fx.experimental.symbolic_shapes import has_free_unbacked_symbols
from torch.nn import functional
from torch.utils._pytree import tree_leaves

from .._symbols import example_size
from .._trace import UnsupportedError
from .counts import bincount
from .factors import find_pieces, is_fma, scaled, takes_a_tensor_factor, widened
from .higher_order import HIGHER_ORDER
from .hooks import Hooks
from .lists import FOR_EACH
from .locations import locate, name_of
from .modes import AutocastState, get_autocast, switched_off, under_autocast
from .numbers import as_if_by_number, held, is_float
from .recorder import Recorder

# Notes to PyTorch's logging and kernel choice, and facts that Dynamo already guards on.
_WITHOUT_EFFECT = re.compile(
    r"_log_api_usage_once|_sdpa_kernel|_backend_from_string|_set_sdp_\w+|_check(_is_size)?"
    r"|set_inplace_requires_grad_allowed"
)
# They change a tensor's place in autograd, and never reach the dispatcher.
_AUTOGRAD_METHODS = {"retain_grad", "register_hook", "backward", "grad", "setattr"}
_VIEWS_IN_PLACE = ("squeeze_", "swapaxes_", "swapdims_", "t_", "transpose_", "unsqueeze_")
# Python spells these as several ATen ops, each of which would round (N3). They are recorded as one. A
# TorchFunctionMode cannot find them, since l1_loss does not pass its weight on to one.
WHOLE_FUNCTIONS = (
    functional.binary_cross_entropy,
    functional.embedding_bag,
    functional.gaussian_nll_loss,
    functional.huber_loss,
    functional.kl_div,
    functional.l1_loss,
    functional.local_response_norm,
    functional.lp_pool1d,
    functional.lp_pool2d,
    functional.mse_loss,
    functional.multilabel_soft_margin_loss,
    functional.normalize,
    functional.smooth_l1_loss,
    functional.softsign,
    functional.tanhshrink,
)


def _describe(result: Any) -> list[tuple[torch.dtype, list[int | None]]]:
    tensors = (leaf for leaf in tree_leaves(result) if isinstance(leaf, torch.Tensor))
    return [(tensor.dtype, list(map(example_size, tensor.shape))) for tensor in tensors]


def _is_opaque(target: Any) -> bool:
    """Whether `allow_in_graph` put it there. It may hold a custom gradient or a change of mode, which no node shows."""
    if getattr(target, "__name__", "") == "trampoline_autograd_apply":
        return True
    package = (getattr(target, "__module__", None) or "").partition(".")[0]
    return is_callable_allowed(target) and package not in ("torch", "einops")


def _takes_its_type_from_out(name: str) -> bool:
    """As `sum` and `arange` do, and whatever else has a `dtype` argument, except for a norm."""
    packet = getattr(torch.ops.aten, name, None)
    schemas = [getattr(packet, overload)._schema for overload in packet.overloads()] if packet else []
    return "norm" not in name and any(formal.name == "dtype" for schema in schemas for formal in schema.arguments)


class Interpreter(fx.Interpreter):
    """Runs the ops of Dynamo's graph under the recorder, and keeps its changes of mode from taking effect."""

    def __init__(self, graph: fx.GraphModule, recorder: Recorder, as_traced: bool = True) -> None:
        """Unless `as_traced`, the graph runs under another autocast than Dynamo saw, and its types may differ."""
        super().__init__(graph)
        self.as_traced = as_traced
        self.extra_traceback = False
        self.recorder = recorder
        self.outer_autocasts: list[AutocastState] = []
        self._outer_grad_modes: list[bool] = []
        self._hooks = Hooks(recorder, self._run_nested)
        self._pieces = find_pieces(graph.graph)
        # By id. Dynamo has kept only the last shape of these examples.
        self._reshaped = {
            id(node.meta.get("example_value")) for node in graph.graph.nodes if name_of(node) in _VIEWS_IN_PLACE
        }

    def run_node(self, node: fx.Node) -> Any:
        if node.op in ("placeholder", "get_attr", "output"):
            return super().run_node(node)
        name = name_of(node)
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
                return recorder.data_of(args[0])
            case "set_" | "shallow_copy_data_" if len(args) == 2:  # `x.data = y`, in older and newer PyTorch.
                recorder.set_data(*args)
                return args[0]
            case "_lower_version_count_by_1":
                return args[0]
            case "requires_grad_":
                # Dynamo breaks the graph before it lets such a leaf, or anything that it reaches, be seen outside.
                return args[0]
            case "register_hook" if isinstance(node.target, HigherOrderOperator):
                return self._hooks.register(node, *args)
            case "item" if is_float(node) and has_free_unbacked_symbols(node.meta["example_value"]):
                return held(args[0])
            case "scalar_tensor" if isinstance(args[0], torch.Tensor):
                return args[0].to(node.meta["example_value"].dtype, copy=True)
            case "bincount":
                return bincount(node.meta["example_value"], *args, **kwargs)
            case "_assert_scalar.default" if args[0] is True:
                return None
            case "_enter_inference_mode":
                self._outer_grad_modes.append(recorder.grad_enabled)
                recorder.grad_enabled = not args[0]
                return None
            case "_exit_inference_mode":
                recorder.grad_enabled = self._outer_grad_modes.pop()
                return None
            case "truediv" if not isinstance(args[0], torch.Tensor) and isinstance(args[1], torch.Tensor):
                # PyTorch takes the reciprocal and multiplies. That gives the type, but the user wrote one op (N3).
                result = args[1].reciprocal()
                call = recorder.calls[-1]
                recorder.calls[-1] = dataclasses.replace(call, args=(*call.args, args[0]))
                return result
            case "sym_max" | "sym_min" if any(isinstance(each, torch.Tensor) for each in args):
                first, second = (x if torch.is_tensor(x) else torch.full((), x, dtype=torch.float64) for x in args)
                return torch.where(second > first if name == "sym_max" else second < first, second, first)
        if _is_opaque(node.target):
            raise UnsupportedError("it is marked allow_in_graph, which hides what it does to autograd and autocast")
        if name in HIGHER_ORDER:
            return HIGHER_ORDER[name][0](recorder, self._run_nested, *args, **kwargs)
        if name in FOR_EACH:
            with self._without_autocast():
                return FOR_EACH[name](*(widened(args) if node in self._pieces else args), **kwargs)
        if node in self._pieces:
            return self._run_piece(node, *widened((args, kwargs)))
        if takes_a_tensor_factor(name, kwargs):
            return scaled(name, *args, **kwargs)
        if _WITHOUT_EFFECT.fullmatch(name):
            return None
        # A private or setting function may change PyTorch's state, so it must not even be tried.
        changes_state = re.match(r"_[^_]|set_|autocast_|clear_autocast", name) is not None
        changes_state &= not name.startswith("_") or not hasattr(torch.ops.aten, name.partition(".")[0])
        if changes_state or name in _AUTOGRAD_METHODS or isinstance(node.target, HigherOrderOperator):
            raise UnsupportedError("it is not supported")
        if kwargs.get("out") is not None:
            return self._run_into(node, args, **kwargs)
        result = self._call(node, args, kwargs)
        if result is None and len(recorder.calls) == recorder.calls_before_node:
            raise UnsupportedError("its side effect is not supported")
        example = node.meta.get("example_value", result)
        if any(is_float(each) and isinstance(self.env[each], torch.Tensor) for each in node.all_input_nodes):
            if is_float(node):
                return result
            result = as_if_by_number(result, example)
        if self.as_traced and id(example) not in self._reshaped and _describe(result) != _describe(example):
            raise UnsupportedError("its result is traced with another type or shape than Dynamo found")
        return result

    def _call(self, node: fx.Node, args: Any, kwargs: Any) -> Any:
        if callable(node.target) and node.target in WHOLE_FUNCTIONS:
            return self.recorder.record_whole(node.target, args, kwargs)
        return getattr(self, node.op)(node.target, args, kwargs)

    @contextlib.contextmanager
    def _without_autocast(self) -> Iterator[None]:
        """For what autocast leaves alone, but is recorded as ops that it knows."""
        outer = self.recorder.autocast
        self.recorder.autocast = switched_off(outer)
        try:
            yield
        finally:
            self.recorder.autocast = outer

    def _run_piece(self, node: fx.Node, args: Any, kwargs: Any) -> Any:
        with self._without_autocast():
            result = args[0] * args[1] + args[2] if is_fma(node) else self._call(node, args, kwargs)
        return result.to(node.meta["example_value"].dtype) if self._pieces[node] else result

    def _run_into(self, node: fx.Node, args: Any, *, out: Any, **kwargs: Any) -> Any:
        """An op with `out=` is the op without it, and a copy."""
        if isinstance(out, torch.Tensor) and _takes_its_type_from_out(name_of(node)):
            kwargs["dtype"] = out.dtype
        with self._without_autocast():
            result = self._call(node, args, kwargs)
        for target, value in zip(tree_leaves(out), tree_leaves(result), strict=True):
            if target.shape != value.shape:
                raise UnsupportedError("it resizes its out= argument")
            target.copy_(value)
        return out
