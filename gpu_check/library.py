"""Runs a compiled library on PyTorch's tensors through halfulp-c/Runtime.h, whose types these repeat."""

import ctypes
import tempfile
from ctypes import POINTER, byref, c_bool, c_char_p, c_int, c_int32, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any, ClassVar

import torch

_DTYPES = {
    0: torch.bool,
    2: torch.int8,
    3: torch.int16,
    4: torch.int32,
    5: torch.int64,
    6: torch.float8_e4m3fn,
    7: torch.float8_e5m2,
    8: torch.bfloat16,
    9: torch.float16,
    10: torch.float32,
    11: torch.float64,
    12: torch.float8_e8m0fnu,
}


class _Value(ctypes.Structure):
    _fields_: ClassVar = [
        ("name", c_char_p),
        ("element_type", c_int),
        ("is_scalar", c_bool),
        ("rank", c_size_t),
        ("sizes", POINTER(c_int64)),
        ("saved_from", c_int),
        ("saved_index", c_size_t),
    ]


class _Function(ctypes.Structure):
    _fields_: ClassVar = [
        ("name", c_char_p),
        ("argument_count", c_size_t),
        ("arguments", POINTER(POINTER(_Value))),
        ("result_count", c_size_t),
        ("results", POINTER(POINTER(_Value))),
    ]


class _Tensor(ctypes.Structure):
    _fields_: ClassVar = [
        ("data", c_void_p),
        ("element_type", c_int),
        ("rank", c_size_t),
        ("sizes", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
    ]


_AllocateResult = ctypes.CFUNCTYPE(c_void_p, c_void_p, c_size_t, POINTER(c_int64), c_size_t)
_AllocateWorking = ctypes.CFUNCTYPE(c_void_p, c_void_p, c_size_t)
_FreeWorking = ctypes.CFUNCTYPE(None, c_void_p, c_void_p)


class _Options(ctypes.Structure):
    _fields_: ClassVar = [
        ("struct_size", c_size_t),
        ("allocate_result", _AllocateResult),
        ("user_data", c_void_p),
        ("threads", c_int32),
        ("on_device", c_int),
        ("device", c_int32),
        ("stream", c_void_p),
        ("allocate_working", _AllocateWorking),
        ("free_working", _FreeWorking),
    ]


class Runtime:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.api = ctypes.CDLL(str(self.folder / "libhalfulp-runtime.so"))
        for name, result, arguments in [
            ("ErrorGetMessage", c_char_p, [c_void_p]),
            ("ErrorDestroy", None, [c_void_p]),
            ("GetGpuTarget", c_char_p, [c_int, c_int]),
            ("ProgramLoad", c_void_p, [c_char_p, c_int, POINTER(c_void_p)]),
            ("ProgramGetFunction", POINTER(_Function), [c_void_p, c_size_t]),
            ("TakeFailedCheck", c_void_p, []),
            ("ProgramRun", c_void_p, [c_void_p, c_size_t, POINTER(_Tensor), c_size_t, POINTER(_Options)]),
        ]:
            function = getattr(self.api, f"halfulp{name}")
            function.restype, function.argtypes = result, arguments

    def check(self, error: int | None) -> None:
        if error:
            message = self.api.halfulpErrorGetMessage(error).decode(errors="replace")
            self.api.halfulpErrorDestroy(error)
            raise RuntimeError(message)

    def raise_failed_check(self) -> None:
        self.check(self.api.halfulpTakeFailedCheck())

    def allow_simulated_search(self) -> None:
        """The simulator has no times. This gives every kernel the same."""
        ctypes.CDLL(str(self.folder / "libhalfulp-simulator.so")).halfulpSimulatorSetDuration(b"", ctypes.c_float(1))

    def get_target(self, major: int, minor: int) -> str | None:
        target: bytes | None = self.api.halfulpGetGpuTarget(major, minor)
        return target.decode() if target else None


class Library:
    """A `Program` for tensors on `device`. Those on the CPU go to the simulator."""

    def __init__(self, runtime: Runtime, library: bytes, device: torch.device) -> None:
        self.runtime, self.device, self.handle = runtime, device, c_void_p()
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "library.so")).write_bytes(library)
            runtime.check(runtime.api.halfulpProgramLoad(bytes(path), device.type == "cpu", byref(self.handle)))
        self.functions: dict[str, tuple[int, _Function]] = {}
        while function := runtime.api.halfulpProgramGetFunction(self.handle, len(self.functions)):
            self.functions[function.contents.name.decode()] = len(self.functions), function.contents

    def __call__(self, name: str, arguments: list[Any]) -> list[torch.Tensor]:
        number, function = self.functions[name]
        declared = [value.contents for value in function.arguments[: function.argument_count]]
        tensors = [
            torch.as_tensor(argument, dtype=_DTYPES[value.element_type], device=self._place(value))
            for argument, value in zip(arguments, declared, strict=True)
        ]
        views = [_view(tensor, value) for tensor, value in zip(tensors, declared, strict=True)]
        results: dict[int, torch.Tensor] = {}
        working: dict[int, torch.Tensor] = {}

        def allocate_result(_: int, index: int, sizes: Any, _bytes: int) -> int:
            value = function.results[index].contents
            tensor = self._allocate(sizes[: value.rank], _DTYPES[value.element_type], self._place(value))
            if tensor is None:
                return 0
            results[index] = tensor
            return tensor.data_ptr()

        def allocate_working(_: int, size: int) -> int:
            tensor = self._allocate([size], torch.uint8, self.device)
            if tensor is None:
                return 0
            working[tensor.data_ptr()] = tensor
            return tensor.data_ptr()

        def free_working(_: int, memory: int) -> None:
            del working[memory]

        options = _Options(ctypes.sizeof(_Options), _AllocateResult(allocate_result))
        if self.device.type == "cuda":
            options.on_device, options.device = True, self.device.index
            options.stream = torch.cuda.current_stream(self.device).cuda_stream
            options.allocate_working = _AllocateWorking(allocate_working)
            options.free_working = _FreeWorking(free_working)
        given = (_Tensor * len(views))(*views)
        self.runtime.check(self.runtime.api.halfulpProgramRun(self.handle, number, given, len(views), byref(options)))
        # ctypes' callbacks are in reference cycles, which would keep the results until a collection.
        return [results.pop(index) for index in range(function.result_count)]

    def _place(self, value: _Value) -> torch.device:
        return torch.device("cpu") if value.is_scalar else self.device

    @staticmethod
    def _allocate(sizes: list[int], dtype: torch.dtype, device: torch.device) -> torch.Tensor | None:
        """An exception cannot leave a callback."""
        try:
            return torch.empty(sizes, dtype=dtype, device=device)
        except RuntimeError:
            return None


def _view(tensor: torch.Tensor, value: _Value) -> _Tensor:
    array = c_int64 * tensor.dim()
    return _Tensor(tensor.data_ptr(), value.element_type, tensor.dim(), array(*tensor.shape), array(*tensor.stride()))
