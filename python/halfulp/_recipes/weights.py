"""Knows a weight again from call to call, and by what names. Nothing here keeps a tensor or a model alive."""

import weakref
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn
from torch.utils.weak import WeakIdKeyDictionary


@dataclass(eq=False)
class Weight:
    """Stands for a parameter, or for the memory of any other tensor, and lives as long as that does.

    A named model's buffers count as parameters.
    """

    is_parameter: bool
    # None for what may be an activation, whose sizes can change.
    shape: tuple[int, ...] | None
    # Shared by a parameter and the views of it.
    names: list[str]
    # Where a parameter's memory was last seen.
    address: int = 0


# torch.compile and PyTorch's checkpoint_wrapper hold a module under these names.
_WRAPPERS = ("_orig_mod", "_checkpoint_wrapped_module")
# Each parameter or storage has a weight for each offset into it.
_weights: Any = WeakIdKeyDictionary()
# The same for the parameters in a storage, held weakly. It finds them again after detach().
_parameters_in: Any = WeakIdKeyDictionary()
# Each named model's weights, by name.
_models: Any = WeakIdKeyDictionary()


def name_weights(model: nn.Module) -> None:
    """Records every name of each of the model's parameters and buffers, for `recipe_for` and `Recipe.state_dict`.

    The names are those of `named_parameters`, tied ones too. They also hold for a deep copy of the model, and for
    parameters that replace today's.
    """
    if not isinstance(model, nn.Module):
        raise TypeError(f"name_weights takes a torch.nn.Module, not a {type(model).__name__}")
    model = getattr(model, "_orig_mod", model)
    vars(model)["_halfulp_named"] = _Named(model)
    _record_names(model)


class _Named:
    """An attribute of a named model, through which its deep copies become named too. A pickled copy does not."""

    def __init__(self, model: nn.Module) -> None:
        self.model = weakref.ref(model)
        _models.setdefault(model, {})

    def __deepcopy__(self, memo: dict[int, Any]) -> "_Named | None":
        copy = memo.get(id(self.model()))
        return _Named(copy) if isinstance(copy, nn.Module) else None

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, ()


def _of_parameter(parameter: torch.Tensor) -> Weight:
    if parameter not in _weights:
        _weights[parameter] = {0: Weight(True, None, [])}
    weight: Weight = _weights[parameter][0]
    if _is_plain(parameter):
        weight.shape, weight.address = tuple(parameter.shape), parameter.data_ptr()
        parts = _parameters_in.setdefault(parameter.untyped_storage(), weakref.WeakValueDictionary())
        parts[parameter.storage_offset()] = weight
    return weight


def _is_plain(tensor: torch.Tensor) -> bool:
    """Others, such as a lazy module's, may have no sizes or no memory to ask for, and no graph here takes them."""
    return type(tensor) in (nn.Parameter, torch.Tensor) and tensor.layout == torch.strided and not tensor.is_nested


def _record_names(model: nn.Module) -> None:
    paths = [*model.named_parameters(remove_duplicate=False), *model.named_buffers(remove_duplicate=False)]
    tensors = {".".join(part for part in path.split(".") if part not in _WRAPPERS): each for path, each in paths}
    before: dict[str, Weight] = _models[model]
    replaced = set(before.values()) - {_weights[each][0] for each in tensors.values() if each in _weights}
    for name, tensor in tensors.items():
        # A new tensor in an old one's place is the same weight, as after load_state_dict(assign=True).
        old = before.get(name)
        if old in replaced and tensor not in _weights and _is_plain(tensor) and old.shape == tensor.shape:
            replaced.remove(old)
            old.names.clear()
            _weights[tensor] = {0: old}
        before[name] = weight = _of_parameter(tensor)
        if name not in weight.names:
            weight.names.append(name)


def _record_new_names() -> None:
    for model in list(_models):
        _record_names(model)


def known_names() -> set[str]:
    _record_new_names()
    return {name for parts in list(_weights.values()) for weight in parts.values() for name in weight.names}


def _is_held(tensor: torch.Tensor) -> bool:
    return isinstance(tensor, nn.Parameter) or tensor in _weights


def identify(tensor: torch.Tensor) -> Weight:
    """A parameter stays itself when `.to()` gives it other memory. Any other tensor is known by its memory."""
    base = tensor if _is_held(tensor) else tensor._base
    if base is None or not _is_held(base):
        base = tensor if base is None else base
        storage, offset = tensor.untyped_storage(), tensor.storage_offset()
        shape = tuple(base.shape) if base.is_leaf and base.requires_grad else None
        weight: Weight | None = _parameters_in.get(storage, {}).get(offset)
        return weight or _weights.setdefault(storage, {}).setdefault(offset, Weight(False, shape, []))
    parts: dict[int, Weight] = _weights.get(base, {})
    if not parts or parts[0].address != base.data_ptr():
        if not parts:
            _record_new_names()
        _of_parameter(base)
        parts = _weights[base]
    offset = int(tensor.storage_offset() - base.storage_offset())
    if offset not in parts:
        parts[offset] = Weight(True, parts[0].shape, parts[0].names)
    return parts[offset]
