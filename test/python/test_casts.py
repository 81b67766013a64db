"""`train.cast` between every two types, on every executor, against exact arithmetic (N1).

A type of up to 16 bits gives all its numbers. A wider one gives those on and next to each boundary of the result.
"""

import functools
import itertools

import numpy as np
import pytest
import torch
from halfulp import _native
from harness import BF16, F16, F32, F64, assert_identical

TYPES = {"i1": torch.bool, "i8": torch.int8, "i16": torch.int16, "i32": torch.int32, "i64": torch.int64}
TYPES |= {"bf16": BF16, "f16": F16, "f32": F32, "f64": F64}
PAIRS = list(itertools.permutations(TYPES, 2))
# With a significand of 64 bits or more, it holds every number of every type.
EXACT = np.longdouble

pytestmark = pytest.mark.skipif(np.finfo(EXACT).nmant < 63, reason="long double cannot hold an i64")


def widen(tensor):
    return (tensor.double() if tensor.is_floating_point() else tensor.long()).numpy().astype(EXACT)


def cast_exactly(numbers, dtype):
    if dtype == torch.bool:
        return torch.from_numpy(numbers != 0)
    if not dtype.is_floating_point:
        limits = torch.iinfo(dtype)
        whole = np.clip(np.trunc(np.where(np.isnan(numbers), 0, numbers)), EXACT(limits.min), EXACT(limits.max))
        return torch.from_numpy(whole.astype(np.int64)).to(dtype)
    limits = torch.finfo(dtype)
    spacing = np.maximum(np.ldexp(EXACT(0.5), np.frexp(numbers)[1]), limits.tiny) * limits.eps
    return torch.from_numpy((np.rint(numbers / spacing) * spacing).astype(np.float64)).to(dtype)


def every_number(dtype):
    if dtype == torch.bool:
        return torch.tensor([False, True])
    integer = torch.int8 if dtype.itemsize == 1 else torch.int16
    return torch.arange(256**dtype.itemsize).to(integer).view(dtype)


def boundaries(dtype):
    """Where the result changes: every tie of a 16-bit type, and a few in each binade of a wider one."""
    if not dtype.is_floating_point:
        return np.concatenate([np.arange(0, 300, 0.5), np.ldexp(EXACT(1), np.arange(66))])
    limits = torch.finfo(dtype)
    steps = round(1 / limits.eps)
    within = np.arange(steps) if dtype.itemsize == 2 else np.array([0, 1, 2, steps // 3, steps - 2, steps - 1])
    fractions = (within.astype(EXACT) + 0.5) / steps
    powers = np.ldexp(EXACT(1), np.arange(np.frexp(limits.tiny)[1] - 1, np.frexp(limits.max)[1]))
    return np.concatenate([fractions * limits.tiny, np.outer(powers, 1 + fractions).ravel(), powers])


def inputs_for(source, result):
    if source.itemsize <= 2:
        return every_number(source)
    edges = np.concatenate([boundaries(result), [0, np.inf, np.nan]])
    centres = cast_exactly(np.concatenate([edges, -edges]), source)
    # The neighbours of zeros and infinities are NaNs, subnormals and the largest numbers.
    bits = centres.view(torch.int32 if source.itemsize == 4 else torch.int64).unique()
    return torch.cat([bits - 1, bits, bits + 1]).view(source)


@functools.cache
@np.errstate(over="ignore", invalid="ignore")
def case(source, result):
    inputs, dtype = inputs_for(TYPES[source], TYPES[result]), TYPES[result]
    wraps = not inputs.is_floating_point() and not dtype.is_floating_point
    return inputs, inputs.to(dtype) if wraps else cast_exactly(widen(inputs), dtype)


@pytest.mark.parametrize(
    "options",
    [
        {"executor": "reference"},
        {},
        {"vector_bits": "0"},
        {"executor": "simulator", "target": "sm_80"},
        {"executor": "simulator", "target": "sm_90a"},
    ],
    ids=lambda options: "-".join(options.values()) or "native",
)
def test_every_cast_is_exact_at_every_boundary(options):
    # A function for each, since what else a kernel casts decides which instructions it takes.
    text = "".join(
        f"""func.func @{source}_to_{result}(%x: tensor<?x{source}>) -> tensor<?x{result}> {{
              %y = train.cast %x : tensor<?x{source}> to tensor<?x{result}>
              return %y : tensor<?x{result}>
            }}\n"""
        for source, result in PAIRS
    )
    functions = _native.compile(text, "casts", options, torch.Tensor)
    for source, result in PAIRS:
        inputs, expected = case(source, result)
        try:
            assert_identical(functions[f"{source}_to_{result}"]([inputs], 1), [expected])
        except AssertionError as error:
            raise AssertionError(f"{source} to {result}: {error}") from None
