"""Compiles a Triton kernel with no GPU present, and launches its PTX on the simulator."""

import functools
import tempfile
from collections.abc import Sequence
from typing import Any

import torch
import triton
from halfulp import _simulator
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.tools.tensor_descriptor import TensorDescriptor

_CAPABILITIES = {"sm_80": 80, "sm_89": 89, "sm_90a": 90}
_POINTER_TYPES = {
    torch.bfloat16: "*bf16",
    torch.float16: "*fp16",
    torch.float32: "*fp32",
    torch.float8_e4m3fn: "*fp8e4nv",
    torch.float8_e5m2: "*fp8e5",
    torch.int32: "*i32",
    torch.uint8: "*u8",
}

Pairs = tuple[tuple[str, Any], ...]


@functools.cache
def _compile(
    kernel: Any, target: str, signature: Pairs, constants: Pairs, aligned: tuple[int, ...], warps: int, stages: int
) -> tuple[_simulator.Module, Any]:
    hints = {(index,): [["tt.divisibility", 16]] for index in aligned}
    source = ASTSource(kernel, dict(signature), dict(constants), hints)
    with tempfile.TemporaryDirectory() as folder, triton.knobs.cache.scope():
        triton.knobs.cache.dir = folder
        compiled = triton.compile(
            source, GPUTarget("cuda", _CAPABILITIES[target], 32), {"num_warps": warps, "num_stages": stages}
        )
        return _simulator.Module(compiled.asm["ptx"], target), compiled.metadata


def _describe(tensor: Any, layout: dict[str, Any]) -> list[Any]:
    """The parameters that a descriptor becomes. The compiler has chosen its box and its swizzle."""
    swizzle = (None, 32, 64, 128)[layout["swizzle"]]
    tensor_map = _simulator.TensorMap(tensor.base, tensor.shape, tensor.strides, layout["block_size"], swizzle)
    return [tensor_map, *tensor.shape, *tensor.strides]


def launch(
    kernel: Any, target: str, grid: Sequence[int], *arguments: Any, warps: int = 4, stages: int = 3, **constants: Any
) -> None:
    """Specializes as Triton's own launcher does: on integers that are 1, and on multiples of 16."""
    signature, aligned, passed = dict.fromkeys(kernel.arg_names, "constexpr"), [], []
    for index, (name, value) in enumerate(zip(kernel.arg_names, arguments, strict=False)):
        if isinstance(value, float):
            signature[name] = "fp32"
        elif isinstance(value, TensorDescriptor):
            signature[name] = f"tensordesc<{_POINTER_TYPES[value.base.dtype][1:]}{list(value.block_shape)}>"
        elif isinstance(value, int) and value == 1:
            constants[name] = 1
            continue
        else:
            signature[name] = "i32" if isinstance(value, int) else _POINTER_TYPES[value.dtype]
            if not isinstance(value, int) or value % 16 == 0:
                aligned.append(index)
        passed.append(value)
    module, metadata = _compile(
        kernel, target, tuple(signature.items()), tuple(constants.items()), tuple(aligned), warps, stages
    )
    layouts = iter(metadata.tensordesc_meta or ())
    passed = [
        part
        for value in passed
        for part in (_describe(value, next(layouts)) if isinstance(value, TensorDescriptor) else [value])
    ]
    # Triton adds two pointers to scratch memory, which these kernels do not use.
    module.launch(kernel.__name__, grid, 32 * warps, *passed, 0, 0, shared=metadata.shared)


def unwritten(*sizes: int, dtype: torch.dtype) -> torch.Tensor:
    """A result's memory, in which an element that no kernel writes shows."""
    return torch.full(sizes, torch.nan, dtype=dtype)
