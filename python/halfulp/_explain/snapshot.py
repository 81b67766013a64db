"""Puts back what a call changed, so that `explain` can stand anywhere in a training script."""

import contextlib
import functools
import inspect
import random
from collections.abc import Iterable, Mapping, MutableMapping, Sequence
from typing import Any, Self

import torch
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils._python_dispatch import is_traceable_wrapper_subclass

from .._device import gpus_in_use
from .._recipes.recipe import Recipe, state_of

_STATEFUL = (torch.Tensor, nn.Module, torch.optim.Optimizer, torch.Generator)
_PLAIN = (torch.Tensor, bool, int, float, type(None))


def _parts(value: Any) -> list[Any]:
    """What a container holds, or what a callable is bound to or names."""
    if isinstance(value, Mapping | list | tuple):
        return list(value.values() if isinstance(value, Mapping) else value)
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if inspect.ismethod(value):
        owner = value.__self__
        return [
            owner,
            value.__func__,
            *([] if isinstance(owner, _STATEFUL) else getattr(owner, "__dict__", {}).values()),
        ]
    if not inspect.isfunction(value):
        return []
    if hasattr(value, "__wrapped__"):
        return [value.__wrapped__]
    parts = [value.__globals__.get(name) for name in value.__code__.co_names]
    for cell in value.__closure__ or ():
        with contextlib.suppress(ValueError):  # It is empty.
            parts.append(cell.cell_contents)
    # Other files' functions would lead through whole libraries.
    return [
        each for each in parts if not inspect.isfunction(each) or inspect.unwrap(each).__module__ == value.__module__
    ]


def find_state(*roots: Any) -> list[Any]:
    """The tensors, modules, optimizers and generators that a function and its arguments lead to."""
    found, seen, pending = [], {}, list(reversed(roots))
    while pending:
        value = pending.pop()
        if id(value) not in seen:
            seen[id(value)] = value
            found += [value] if isinstance(value, _STATEFUL) else []
            pending += reversed(_parts(value))
    return found


def _as_bytes(storage: torch.UntypedStorage) -> torch.Tensor:
    return torch.empty(0, dtype=torch.uint8, device=storage.device).set_(storage)


def _restore_bytes(storage: torch.UntypedStorage, old: torch.Tensor) -> None:
    # What has not changed may be read-only. FSDP frees and refills the storage of what it gathers.
    if storage.nbytes() == len(old) and not torch.equal(now := _as_bytes(storage), old):
        now.copy_(old)


def _restore_data(tensor: torch.Tensor, old: torch.Tensor) -> None:
    """Undoes `tensor.data = new`."""
    if not tensor.is_set_to(old):
        tensor.data = old


def _restore_items(items: MutableMapping[Any, Any], old: Mapping[Any, Any]) -> None:
    items.clear()
    items.update(old)


class Snapshot(contextlib.ExitStack):
    def __init__(self, state: Sequence[Any], recipes: Sequence[Recipe]) -> None:
        super().__init__()
        self._state, self._recipes = state, recipes
        # By id. Each is kept, so that its id stays its own.
        self._kept: dict[int, object] = {}

    def __enter__(self) -> Self:
        try:
            self._take()
        except BaseException:
            # Copies may not fit in memory, and `with` leaves nothing that it has failed to enter.
            self.close()
            raise
        return self

    def _take(self) -> None:
        self.enter_context(torch.random.fork_rng(gpus_in_use()))
        self.callback(random.setstate, random.getstate())
        for state in filter(None, map(state_of, self._recipes)):
            self.enter_context(state.on_trial())
        for each in self._state:
            self._keep(each)

    def add(self, values: Iterable[Any]) -> None:
        """For state that only shows when a graph takes it. What the call itself has computed needs no keeping."""
        for value in values:
            if isinstance(value, torch.Tensor) and value.is_leaf:
                self._keep(value)

    def _keep(self, value: Any) -> None:
        if id(value) in self._kept:
            return
        self._kept[id(value)] = value
        if isinstance(value, torch.UntypedStorage):
            self.callback(_restore_bytes, value, _as_bytes(value).clone())
        elif isinstance(value, torch.Tensor) and not nn.parameter.is_lazy(value):
            self._keep_tensor(value)
        elif isinstance(value, nn.Module):
            self._keep_module(value)
        elif isinstance(value, torch.optim.Optimizer):
            for items in (value.state, *value.state.values(), *value.param_groups):
                self.callback(_restore_items, items, dict(items))
                for each in find_state(items):
                    self._keep(each)
        elif isinstance(value, torch.Generator):
            self.callback(value.set_state, value.get_state())

    def _keep_tensor(self, tensor: torch.Tensor) -> None:
        if is_traceable_wrapper_subclass(tensor):
            for name in tensor.__tensor_flatten__()[0]:
                self._keep(getattr(tensor, name))
        elif tensor.layout == torch.strided and not tensor.is_meta:
            self._keep(tensor.untyped_storage())
            self.callback(_restore_data, tensor, tensor.data)
        if not tensor.is_inference():
            # A backward pass that is yet to come refuses a tensor that has been written to.
            self.callback(torch._C._autograd._unsafe_set_version_counter, (tensor,), (tensor._version,))
        if tensor.requires_grad and tensor.is_leaf:
            self.callback(setattr, tensor, "grad", tensor.grad)
            self._keep(tensor.grad)

    def _keep_module(self, module: nn.Module) -> None:
        if isinstance(module, DistributedDataParallel):
            self.enter_context(module.no_sync())
        elif not any(map(nn.parameter.is_lazy, (*module.parameters(False), *module.buffers(False)))):
            plain = {name: each for name, each in vars(module).items() if isinstance(each, _PLAIN)}
            self.callback(vars(module).update, plain)
            self.callback(_restore_items, module._buffers, dict(module._buffers))
            for each in (*plain.values(), *module.parameters(False), *module.buffers(False)):
                self._keep(each)
        for child in module.children():
            self._keep(child)
