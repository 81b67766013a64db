"""Attention's forward and backward as one program for the simulator, and masks for it."""

import dataclasses
import functools
import math

import torch
from halfulp import _native
from halfulp._simulator import counting
from harness import BF16, F16, F32, assert_identical, normal

NAMES = {BF16: "bf16", F16: "f16", F32: "f32", torch.bool: "i1"}


@dataclasses.dataclass(frozen=True)
class Attention:
    """A program for forward and backward. A size is a number, or "?" if it is dynamic."""

    depth: int | str = 64
    width: int | str = 64
    length: int | str = "?"
    dtype: torch.dtype = BF16
    scale: float = 0.125
    causal: bool = False
    mask: str | None = None
    dropout: float = 0
    gradients: str = "qkv"
    has_wide_gradient: bool = False
    target: str = "sm_80"

    def source(self):
        def tensor(columns, element=NAMES[self.dtype]):
            return f"tensor<?x?x{self.length}x{columns}x{element}>"

        # Results are wide, so that no final rounding hides a wrong bit.
        q, v, lse = tensor(self.depth), tensor(self.width), f"tensor<?x?x{self.length}xf32>"
        dq, dv = tensor(self.depth, "f32"), tensor(self.width, "f32")
        dy = dv if self.has_wide_gradient else v
        extras = {"mask": f"tensor<{self.mask}>"} if self.mask else {}
        extras |= {"seed": "tensor<i64>"} if self.dropout else {}
        types = "".join(f", {each}" for each in extras.values())
        options = "".join(f" {name} %{name}" for name in extras) + " causal" * self.causal
        options += f" {{scale = {self.scale:.9e}, dropout = {self.dropout:e}, stream = 3 : i32}}"
        results = {"%y": dv, "%lse": lse} | {f"%d{name}": dv if name == "v" else dq for name in self.gradients}
        return f"""
          func.func @main(%q: {q}, %k: {q}, %v: {v}, %dy: {dy}{"".join(f", %{n}: {t}" for n, t in extras.items())})
              -> ({", ".join(results.values())}) {{
            %y, %lse = train.attention %q, %k, %v {options} : ({q}, {q}, {v}{types}) -> ({dv}, {lse})
            %dq, %dk, %dv = train.attention_backward %dy, %q, %k, %v, %y, %lse {options}
                : ({dy}, {q}, {q}, {v}, {dv}, {lse}{types}) -> ({dq}, {dq}, {dv})
            return {", ".join(results)} : {", ".join(results.values())}
          }}"""

    def operands(self, queries, keys, heads=(1, 1), depth=None, width=None):
        depth, width = self.depth if depth is None else depth, self.width if width is None else width
        shapes = (queries, depth), (keys, depth), (keys, width), (queries, width)
        dtypes = [self.dtype] * 3 + [F32 if self.has_wide_gradient else self.dtype]
        return [normal(*heads, *shapes[each], dtype=dtypes[each], seed=each) for each in range(4)]

    def check(self, operands, mask=None):
        """Gives the results, and what the simulator counted."""
        arguments = operands + [mask] * bool(self.mask) + [torch.tensor(-(2**40) - 7)] * bool(self.dropout)
        with counting() as counts:
            results = compiled(self, "simulator")(arguments, 1)
        assert_identical(results, compiled(self, "reference")(arguments, 1))
        return results, counts


@functools.cache
def compiled(attention, executor):
    options = {"target": attention.target, "executor": executor}
    return _native.compile(attention.source(), "attention", options, torch.Tensor)["main"]


def random_mask(*shape):
    return normal(*shape, seed=7) > -0.5


def band(queries, keys, behind, ahead=0):
    return torch.ones(1, 1, queries, keys, dtype=torch.bool).tril(ahead).triu(-behind)


def as_bias(mask, dtype=F32):
    return normal(*mask.shape, dtype=dtype, seed=8).masked_fill(~mask, -math.inf)
