"""The calls that PyTorch's OpInfo database makes of an op."""

import functools
import random
from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from harness import BF16, F32
from torch.utils._pytree import tree_leaves, tree_map_only


@functools.cache
def entries():
    # Importing PyTorch's test suite would forbid all later tests to set the flags of torch.backends.
    with torch.backends.__allow_nonbracketed_mutation():
        from torch.testing._internal.common_methods_invocations import op_db
    return {entry.full_name: entry for entry in op_db}


@dataclass(frozen=True, eq=False)
class Sample:
    entry: str
    dtype: torch.dtype
    label: str
    function: Callable
    args: tuple
    kwargs: dict

    @property
    def tensors(self):
        return tensors_in((self.args, self.kwargs))

    def mapped(self, kind, change):
        """With `change` applied to each argument of this class."""
        args, kwargs = tree_map_only(kind, change, (self.args, self.kwargs))
        return replace(self, args=args, kwargs=kwargs)

    def __str__(self):
        shown = self.mapped(torch.Tensor, lambda x: f"{str(x.dtype).removeprefix('torch.')}{list(x.shape)}")
        return f"{self.entry} {self.label} in {self.dtype}: {shown.args} {shown.kwargs or ''}"


def tensors_in(tree):
    return [each for each in tree_leaves(tree) if isinstance(each, torch.Tensor)]


def dtypes_of(name):
    """bf16 goes with f32, even where PyTorch has no kernel for it on the CPU."""
    supported = entries()[name].supported_dtypes("cpu")
    return [F32, BF16] * (F32 in supported) + [torch.int64] * (torch.int64 in supported)


def _as_leaf(x):
    return x.detach().requires_grad_(x.requires_grad)


def samples_of(name, dtype, function=None):
    """All samples, and then the first again under each other name that the op has."""
    entry = entries()[name]
    needs_gradients = entry.supports_autograd and dtype.is_floating_point
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        random.seed(0)
        # The method sample_inputs would walk the Python stack for each sample.
        given = list(entry.sample_inputs_func(entry, "cpu", dtype, needs_gradients))
    calls = [(f"#{index}", function or entry.op, each) for index, each in enumerate(given)]
    # Not every name has a kernel for integers.
    aliases = entry.aliases if dtype == dtypes_of(name)[0] or dtype.is_floating_point else ()
    calls += [(f"as {alias.name}", alias.op, each) for alias in aliases for each in given[:1]]
    return [
        Sample(name, dtype, label, called, (each.input, *each.args), each.kwargs).mapped(torch.Tensor, _as_leaf)
        for label, called, each in calls
    ]
