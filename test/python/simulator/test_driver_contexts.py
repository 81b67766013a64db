"""The stand-in driver's symbols, devices and contexts."""

import ctypes
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from cutlass_peers.packages import installed
from driver_calls import (
    A100,
    H100,
    INCREMENT,
    L40S,
    allocate,
    function_of,
    launch,
    load,
    new_context,
    new_stream,
    on_another_thread,
    pinned,
    read,
    refused,
)
from halfulp._simulator import call, create, driver
from small_kernels import line_of, ptx_of

pytestmark = pytest.mark.usefixtures("context")


@pytest.fixture(scope="module")
def cuda_h():
    return installed("nvidia-cuda-runtime", "nvidia/cu13/include/cuda.h").read_text()


def test_error_codes_are_those_of_cuda_h(cuda_h):
    real = {int(code): name for name, code in re.findall(r"\b(CUDA_SUCCESS|CUDA_ERROR_\w+)\s*= (\d+)", cuda_h)}
    name, ours = ctypes.c_char_p(), {}
    for code in range(1000):
        if driver.library().cuGetErrorName(code, ctypes.byref(name)) == 0:
            ours[code] = name.value.decode()
    assert len(ours) > 30 and ours.items() <= real.items()


def test_only_the_drivers_symbols_are_exported(cuda_h):
    listing = subprocess.check_output(["llvm-nm", "-Dj", "--defined-only", driver.library()._name], text=True)
    symbols = {name for name in listing.split() if not name.startswith("halfulpSimulator")}
    assert symbols <= set(re.findall(r"\bcu\w+", cuda_h))
    # A program that is compiled against the header finds the version that it asks for.
    renamed = dict(re.findall(r"^\s*#define (cu\w+)\s+(?:__CUDA_API_PT\w\w\()?(cu\w+)", cuda_h, re.MULTILINE))
    assert {renamed.get(re.sub(r"_v\d$", "", name), name) for name in symbols} <= symbols


def test_nothing_works_before_init():
    script = (
        "import ctypes, sys; cuda = ctypes.CDLL(sys.argv[1]); count = ctypes.byref(ctypes.c_int());"
        "print(cuda.cuDeviceGetCount(count), cuda.cuInit(1), cuda.cuInit(0), cuda.cuDeviceGetCount(count))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, driver.library()._name], text=True) == "3 1 0 0\n"


@pytest.mark.parametrize(
    ("device", "expected"), [(A100, [8, 0, 108, 166912]), (L40S, [8, 9, 142, 101376]), (H100, [9, 0, 132, 232448])]
)
def test_devices(cuda_h, device, expected):
    def attribute(name):
        number = re.search(rf"CU_DEVICE_ATTRIBUTE_{name} = (\d+)", cuda_h)[1]
        return create("cuDeviceGetAttribute", int(number), device)

    names = "COMPUTE_CAPABILITY_MAJOR COMPUTE_CAPABILITY_MINOR MULTIPROCESSOR_COUNT MAX_SHARED_MEMORY_PER_BLOCK_OPTIN"
    assert [attribute(name) for name in names.split()] == expected
    assert [attribute(f"MAX_GRID_DIM_{axis}") for axis in "XYZ"] == [2**31 - 1, 65535, 65535]
    assert [attribute(f"MAX_BLOCK_DIM_{axis}") for axis in "XYZ"] == [1024, 1024, 64]


def test_a_device_that_is_not_there():
    assert create("cuDeviceGet", create("cuDeviceGetCount") - 1) == H100
    for function in ("cuDeviceGet", "cuDevicePrimaryCtxRetain"):
        with refused("INVALID_DEVICE"):
            create(function, 3)


@pytest.mark.parametrize("action", [allocate, load, new_stream, lambda: call("cuStreamSynchronize", 0)])
def test_each_thread_needs_a_current_context(context, action):
    with refused("INVALID_CONTEXT", "no context is current"):
        on_another_thread(action)
    on_another_thread(action, context)


def test_contexts_stack(context):
    with new_context(L40S) as inner:
        assert (create("cuCtxGetCurrent"), create("cuCtxGetDevice")) == (inner, L40S)
        assert create("cuCtxPopCurrent_v2") == inner
        assert (create("cuCtxGetCurrent"), create("cuCtxGetDevice")) == (context, A100)
    with refused("INVALID_CONTEXT"):
        call("cuCtxPushCurrent_v2", inner)
    with refused("INVALID_CONTEXT"):
        on_another_thread(lambda: create("cuCtxPopCurrent_v2"))


def test_a_context_takes_its_objects_with_it():
    doomed = create("cuCtxCreate_v2", 0, A100)
    function, stream, memory = function_of(), new_stream(), allocate()
    on_another_thread(lambda: call("cuCtxDestroy_v2", doomed))
    with refused("CONTEXT_IS_DESTROYED"):
        allocate()
    create("cuCtxPopCurrent_v2")
    with refused("INVALID_HANDLE"):
        launch(function)
    with refused("INVALID_HANDLE"):
        call("cuStreamSynchronize", stream)
    with refused("INVALID_VALUE", "in no allocation"):
        read(memory)


def test_the_last_release_resets_a_primary_context():
    # In a process of its own, since others hold this one's primary contexts.
    script = """
import ctypes, sys
cuda, context, ids = ctypes.CDLL(sys.argv[1]), ctypes.c_void_p(), []
cuda.cuInit(0)
for retains in (2, 1):
    for _ in range(retains):
        assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
        ids.append(ctypes.c_uint64())
        assert cuda.cuCtxGetId(context, ctypes.byref(ids[-1])) == 0
    assert cuda.cuCtxDestroy_v2(context) == 201
    for _ in range(retains):
        assert cuda.cuDevicePrimaryCtxRelease_v2(0) == 0
    assert cuda.cuDevicePrimaryCtxRelease_v2(0) == 201
assert ids[0].value == ids[1].value != ids[2].value
"""
    subprocess.run([sys.executable, "-c", script, driver.library()._name], check=True)


def test_objects_of_another_context():
    module, function, stream, memory = load(), function_of(), new_stream(), allocate(value=7)
    with new_context():
        with refused("INVALID_HANDLE", "another context"):
            create("cuModuleGetFunction", module, b"main")
        with refused("INVALID_HANDLE", "another context"):
            launch(function)
        with refused("INVALID_HANDLE", "another context"):
            launch(function_of(), stream=stream)
        with refused("INVALID_HANDLE", "another context"):
            call("cuEventRecord", create("cuEventCreate", 0), stream)
        for action in (read, lambda memory: call("cuMemFree_v2", memory)):
            with refused("INVALID_VALUE", "another context"):
                action(memory)
        launch(function_of(INCREMENT), memory, allocate())
        with refused("ILLEGAL_ADDRESS", "first belongs to another context"):
            call("cuCtxSynchronize")
    launch(function, stream=stream)
    launch(function_of(INCREMENT), memory, memory)
    assert read(memory) == [8]


def test_a_fault_is_sticky_until_recovery():
    increment, memory, (later, later_address) = function_of(INCREMENT), allocate(value=1), pinned()
    launch(increment, 0, memory)
    launch(increment, memory, later_address)
    for action in (lambda: read(memory), lambda: call("cuCtxSynchronize"), allocate, lambda: launch(increment)):
        with refused("ILLEGAL_ADDRESS", rf"\b{line_of(ptx_of(INCREMENT), 'ld.global')}\b"):
            action()
    with new_context():
        assert read(allocate(value=3)) == [3]

    call("halfulpSimulatorRecover")
    launch(increment, memory, memory)
    assert read(memory) == [2] and later[0] == 0


def test_threads_share_a_context(context):
    increment = function_of(INCREMENT)

    def count_from(start):
        call("cuCtxSetCurrent", context)
        stream, memory = new_stream(), allocate(value=start)
        for _ in range(50):
            scratch = create("cuMemAllocAsync", 4, stream)
            launch(increment, memory, scratch, stream)
            launch(increment, scratch, memory, stream)
            call("cuMemFreeAsync", scratch, stream)
            call("cuStreamSynchronize", stream)
        return read(memory)[0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(count_from, range(8))) == list(range(100, 108))
