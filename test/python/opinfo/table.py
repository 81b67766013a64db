"""Writes docs/reference/pytorch-ops.md, for `./dev generate`."""

from pathlib import Path

import torch
from halfulp._importer.builder import RULES

from .claims import CLAIM_OF, CLAIMS

PAGE = Path(__file__).parents[3] / "docs/reference/pytorch-ops.md"
_INTRODUCTION = """<!-- Generated from test/python/opinfo/claims.py. Do not edit. -->

# PyTorch's ops

Halfulp compiles these {count} entries of PyTorch's OpInfo database, with their other names and their in-place forms.
`F` is `torch.nn.functional`, and a word after the function's name is a variant. Each entry is
[tested](../testing.md#pytorchs-samples) on PyTorch's own samples, forward and backward. Unless a remark says otherwise,
an op rounds once (N3).
"""
_OTHERS = """
## Others

These are tested without OpInfo's samples.

| family | ops |
|---|---|
| [random tensors](../numerics.md#n12-randomness-is-counted) | `rand`, `randn`, `randint` and their `_like` forms, \
`randperm`, `normal`, `bernoulli`, `multinomial`, `uniform_`, `exponential_`, `cauchy_`, `geometric_`, `log_normal_` |
| dropout | `F.dropout1d` to `F.dropout3d`, `F.alpha_dropout`, `F.feature_alpha_dropout`, `F.rrelu` |
| layers | recurrent cells, `nn.MultiheadAttention`, `nn.TransformerEncoderLayer`, weight norm, `F.grouped_mm` |
| images | `F.fold`, `F.affine_grid`, `F.lp_pool1d`, `F.lp_pool2d`, `convolution`, `convolution_backward` |
| others | `F.gaussian_nll_loss` if `var` is a number; `as_strided` of a contiguous tensor, with no `storage_offset` |
| lists | `torch._foreach_*`, and the two ops of a `GradScaler` |"""
_CORE = """
## Core ATen

Of the {count} ops that PyTorch tags as core, these are not supported.

| ops | why |
|---|---|"""
# The core ops that have no rule, by the reason.
UNSUPPORTED_CORE = {
    "Halfulp derives the backward pass itself, so only code that calls them by name meets them": (
        "_adaptive_avg_pool2d_backward avg_pool2d_backward embedding_dense_backward max_pool2d_with_indices_backward "
        "native_group_norm_backward native_layer_norm_backward"
    ),
    "a size or a Python number would depend on a tensor's values": "nonzero _local_scalar_dense",
    "they need complex numbers": "_fft_c2r _fft_r2c",
    "it changes a tensor's storage": "resize_",
    "they are what `F.embedding_bag` and `F.batch_norm` call, and Halfulp compiles those": (
        "_embedding_bag _native_batch_norm_legit"
    ),
}


def core_ops():
    """Questions about sizes and strides are left out, since tracing answers them."""
    names = (
        each.removeprefix("aten::").partition(".")
        for each in torch._C._dispatch_get_all_op_names()
        if each.startswith("aten::")
    )
    ops = (getattr(getattr(torch.ops.aten, name), overload or "default") for name, _, overload in names)
    return [op for op in ops if torch.Tag.core in op.tags and not op._opname.startswith("sym_")]


def rule_for(name, overload):
    return next((key for key in (f"{name}.{overload}", name) if key in RULES), None)


def _listed(names):
    return ", ".join(f"`{name.replace('nn.functional.', 'F.').removeprefix('torch.ops.')}`" for name in names)


def page():
    lines = [_INTRODUCTION.format(count=len(CLAIM_OF)).rstrip()]
    for family, claims in CLAIMS.items():
        lines += [f"\n## {family}\n", "| entries | limits and remarks |", "|---|---|"]
        for claim in claims:
            remarks = "; ".join([*(limit.text for limit in claim.limits), *claim.notes])
            lines.append(f"| {_listed(claim.names)} | {remarks} |")
    lines.append(_OTHERS)
    lines.append(_CORE.format(count=len({op._opname for op in core_ops()})))
    lines += [f"| {_listed(names.split())} | {reason} |" for reason, names in UNSUPPORTED_CORE.items()]
    return "\n".join([*lines, ""])


if __name__ == "__main__":
    PAGE.write_text(page())
