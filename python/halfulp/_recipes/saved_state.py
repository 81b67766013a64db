"""The form in which delayed scaling's state is saved. docs/recipes.md describes it, and later versions must open it."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import torch

from .history import History
from .state import State, Use, nobody

_VERSION = 1


def _copy(tensor: torch.Tensor) -> torch.Tensor:
    with torch.inference_mode(False):
        return tensor.detach().to("cpu", copy=True, memory_format=torch.contiguous_format)


def _by_name(uses: list[Use]) -> dict[str | None, list[Use]]:
    named = defaultdict(list)
    for use in uses:
        named[use.current_name()].append(use)
    return named


def save(state: State) -> dict[str, Any]:
    def entry(use: Use) -> dict[str, Any]:
        operands = {
            operand: {"scale": _copy(history.scale), "history": _copy(history.amaxes)}
            for operand, history in sorted(use.histories.items())
        }
        shape = None if use.shape is None else list(use.shape)
        return {"shape": shape, "sites": sorted(use.sites), "operands": operands}

    entries = {name: list(map(entry, uses)) for name, uses in _by_name(state.uses).items()}
    return {
        "version": _VERSION,
        "delayed": sorted(state.limits),
        "history_length": state.history_length,
        "unnamed": entries.pop(None, []),
        "named": entries,
    }


def _require(holds: bool, where: str, wanted: str) -> None:
    if not holds:
        raise ValueError(f"this is not a recipe's state: {where} should be {wanted}")


def _fields(value: Any, where: str, *keys: str) -> list[Any]:
    _require(isinstance(value, Mapping) and set(value) == set(keys), where, f"a dict with the keys {', '.join(keys)}")
    return [value[key] for key in keys]


def _read_history(entry: Any, where: str, length: int) -> History:
    scale, amaxes = _fields(entry, where, "scale", "history")
    for key, tensor, rank in (("scale", scale, 1), ("history", amaxes, 2)):
        is_dense = isinstance(tensor, torch.Tensor) and tensor.layout == torch.strided and not tensor.is_meta
        fits = is_dense and (tensor.dtype, tensor.dim()) == (torch.float32, rank)
        _require(fits, f"{where}[{key!r}]", f"a float32 tensor of rank {rank}")
        _require(bool(((tensor >= 0) & (tensor < math.inf)).all()), f"{where}[{key!r}]", "finite and not negative")
    _require(amaxes.shape == (len(scale), length), f"{where}['history']", f"of the shape {[len(scale), length]}")
    return History(_copy(scale), _copy(amaxes))


def _read_use(entry: Any, where: str, name: str | None, state: State) -> Use:
    shape, sites, operands = _fields(entry, where, "shape", "sites", "operands")
    is_shape = isinstance(shape, list) and all(type(size) is int for size in shape)
    _require(is_shape or shape is None, f"{where}['shape']", "a list of integers, or None")
    _require(
        isinstance(sites, list) and all(type(each) is str for each in sites), f"{where}['sites']", "a list of text"
    )
    where += "['operands']"
    _require(isinstance(operands, Mapping) and set(operands) <= set(state.limits), where, "a dict of delayed operands")
    histories = {key: _read_history(each, f"{where}[{key!r}]", state.history_length) for key, each in operands.items()}
    was_trained = any(each.amaxes.any() for each in histories.values())
    return Use(name, tuple(shape) if is_shape else None, set(sites), histories, is_loaded=True, was_trained=was_trained)


def _read(saved: Any, state: State) -> list[Use]:
    _require(isinstance(saved, Mapping) and "version" in saved, "it", "a dict with a 'version'")
    if type(saved["version"]) is not int or saved["version"] != _VERSION:
        raise ValueError(f"this recipe's state has the version {saved['version']!r}, and Halfulp reads {_VERSION}")
    _, delayed, length, named, unnamed = _fields(
        saved, "it", "version", "delayed", "history_length", "named", "unnamed"
    )
    if not isinstance(delayed, list) or delayed != sorted(state.limits):
        raise ValueError(f"the state is of a recipe that delays {delayed!r}, and this delays {sorted(state.limits)}")
    if type(length) is not int or length != state.history_length:
        raise ValueError(f"the state has the history_length {length!r}, and this recipe has {state.history_length}")
    _require(isinstance(named, Mapping) and all(isinstance(key, str) for key in named), "['named']", "a dict by name")
    uses = []
    for name, entries in [*named.items(), (None, unnamed)]:
        where = "['unnamed']" if name is None else f"['named'][{name!r}]"
        _require(isinstance(entries, list), where, "a list")
        uses += [_read_use(entry, f"{where}[{index}]", name, state) for index, entry in enumerate(entries)]
    return uses


def load(state: State, saved: Any) -> None:
    """A use that the recipe already knows takes the entry in its place, or else starts afresh.

    It is changed and not replaced, since a call that awaits its backward may hold it.
    """
    loaded, known = _read(saved, state), _by_name(state.uses)
    places = {}
    for name, entries in _by_name(loaded).items():
        for entry, use in zip(entries, known.get(name, []), strict=False):
            if weight := use.weight():
                entry.check_shape(weight.shape)
            places[entry] = use

    # Nothing fails from here on.
    for use in set(state.uses).difference(places.values()):
        use.histories, use.weight = {}, nobody
    for entry, use in places.items():
        use.name, use.shape, use.sites, use.histories = entry.name, entry.shape, entry.sites, entry.histories
        use.is_loaded, use.was_trained, use.turn = True, entry.was_trained, 0
    state.restart([places.get(entry, entry) for entry in loaded])
