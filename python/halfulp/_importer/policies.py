"""What the importer must know of PyTorch's autocast (N5). For an op of the dialect, the compiler knows."""

import dataclasses
from collections.abc import Mapping

from .._options import Options
from .._trace import Call, UnsupportedError
from .ir import Autocast

# Of the ATen ops that are imported as several ops, those that each policy runs in f32.
_IN_F32 = {"cpu": (), "cuda": ("dist", "linalg_matrix_norm", "linalg_norm")}


def region_of(call: Call, options: Options) -> Autocast | None:
    if call.autocast is None:
        return None
    edits = tuple(sorted(options.policy.items())) if isinstance(options.policy, Mapping) else ()
    traced = call.results[0].device.type
    policy = options.policy if isinstance(options.policy, str) else traced
    if policy == "cuda" and call.name == "aten.binary_cross_entropy":
        raise UnsupportedError("CUDA's autocast bans it; use binary_cross_entropy_with_logits, or turn autocast off")
    is_pytorchs = policy == traced and not edits and not options.recast_outputs
    return Autocast(call.autocast, policy, edits, options.recast_outputs, is_pytorchs)


def runs_in_f32(name: str, region: Autocast | None) -> bool:
    return region is not None and name.removeprefix("aten.") in _IN_F32[region.policy]


def left_alone(name: str, region: Autocast | None) -> Autocast | None:
    """Where the op `name` stands for an ATen op that the policy does not know, though the traced one may have."""
    if region is None or region.is_pytorchs:
        return None
    return dataclasses.replace(region.edited(name, "follow"), recast_outputs=False)
