"""The path of CUDA tensors, with no GPU.

Dynamo is told that CPU tensors are on cuda:0, `torch.cuda` answers for a simulated A100, and each tensor's memory is
mapped into that GPU for the length of a call. All between those ends is the code that a real GPU meets.
"""

import contextlib
import ctypes
import inspect
from types import SimpleNamespace

import halfulp
import pytest
import torch
from cases import FAMILIES, operand
from halfulp import _device
from halfulp import _simulator as sim
from halfulp._options import Options
from halfulp.backend import compile_graph
from harness import BF16, F16, F32, as_list, assert_identical, autocast, both_ways, leaves, normal, through_halfulp
from torch._subclasses.meta_utils import MetaConverter
from torch.nn import functional

DEVICE_MAP, NON_BLOCKING = 2, 1


def on(device, tensor):
    tensor.believed_device = torch.device(device)
    return tensor


class MappedCall:
    """Stands for a `_native.Function`, and gives it each tensor at its device address."""

    def __init__(self, function, machine):
        self.function, self.machine = function, machine
        self.addresses, self.tensors = {}, {}

    def map(self, tensor):
        if not isinstance(tensor, torch.Tensor) or getattr(tensor, "is_scalar", False) or not tensor.numel():
            return tensor
        storage = tensor.untyped_storage()
        if storage.data_ptr() not in self.addresses:
            sim.call("cuMemHostRegister_v2", storage.data_ptr(), storage.nbytes(), DEVICE_MAP)
            self.addresses[storage.data_ptr()] = sim.create("cuMemHostGetDevicePointer_v2", storage.data_ptr(), 0)
        memory = (ctypes.c_char * storage.nbytes()).from_address(self.addresses[storage.data_ptr()])
        mapped = torch.frombuffer(memory, dtype=tensor.dtype).as_strided(
            tensor.shape, tensor.stride(), tensor.storage_offset()
        )
        self.tensors[mapped] = tensor
        return mapped

    def enqueue(self, arguments, device, stream, empty):
        assert (device, stream, self.machine.guard) == ((2, 0), self.machine.stream, torch.device("cuda:0"))

        def mapped_empty(shape, dtype, on_host):
            tensor = empty(shape, dtype, on_host)
            tensor.is_scalar = on_host
            return self.map(tensor)

        with sim.current_device("sm_80"):
            try:
                results = self.function.enqueue([self.map(each) for each in arguments], (1, 0), stream, mapped_empty)
            finally:
                sim.call("cuStreamSynchronize", stream)
                for host in self.addresses:
                    sim.call("cuMemHostUnregister", host)
        return [self.tensors.get(result, result) for result in results]


@pytest.fixture
def machine(monkeypatch):
    with sim.current_device("sm_80"):
        stream = sim.create("cuStreamCreate", NON_BLOCKING)
    state = SimpleNamespace(stream=stream, capability=(8, 0), guard=None, allocations=[], targets=[], fits=True)

    class SimulatedGpu(_device.Gpu):
        def settings(self, options):
            settings = super().settings(options)
            state.targets.append(settings["target"])
            return settings | {"executor": "simulator"}

        def empty(self, shape, dtype):
            if not state.fits:
                raise torch.OutOfMemoryError("the allocator's own words")
            state.allocations.append((tuple(shape), dtype))
            # At a multiple of 512 bytes, as the caching allocator's memory is.
            size = torch.Size(shape).numel() * dtype.itemsize
            if not size:
                return torch.empty(shape, dtype=dtype)
            memory = ctypes.create_string_buffer(size + 512)
            bytes_ = torch.frombuffer(memory, dtype=torch.uint8, count=size, offset=-ctypes.addressof(memory) % 512)
            return torch.empty(0, dtype=dtype).set_(bytes_.untyped_storage(), 0, tuple(shape))

        def run(self, function, arguments):
            with monkeypatch.context() as patch:
                patch.setattr(torch.cuda, "device", guard)
                patch.setattr(torch.cuda, "current_stream", lambda device: SimpleNamespace(cuda_stream=stream))
                return super().run(MappedCall(function, state), arguments)

    @contextlib.contextmanager
    def guard(device):
        state.guard = device
        yield
        state.guard = None

    make_fake = MetaConverter.__call__

    def make_fake_elsewhere(self, tensor, *args, callback, **kwargs):
        """A fake tensor must be born on its device, or it gets the CPU's dispatch keys, and so the CPU's autocast."""

        def make(meta, device):
            return callback(meta, device=getattr(tensor, "believed_device", device))

        return make_fake(self, tensor, *args, callback=make, **kwargs)

    monkeypatch.setattr(MetaConverter, "__call__", make_fake_elsewhere)
    monkeypatch.setattr(_device, "Gpu", SimulatedGpu)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: state.capability)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda: True)
    monkeypatch.setattr(torch.cuda.amp.common, "amp_definitely_not_available", lambda: False)
    yield state
    with sim.current_device("sm_80"):
        sim.call("cuStreamDestroy_v2", stream)


def on_gpu(function, devices=None, **options):
    """Compiles `function`, for inputs that are all on cuda:0 or else on `devices`."""
    compiled = through_halfulp(function, **options)
    return lambda *inputs: compiled(*map(on, devices or ["cuda:0"] * len(inputs), inputs))


def on_reference(function, **options):
    return through_halfulp(function, target="sm_80", executor="reference", **options)


def test_a_step_takes_the_target_stream_and_memory_of_pytorch(machine):
    def step(x, weight):
        y = functional.linear(x, weight)
        return functional.dropout(y.softmax(-1), 0.25) * y.shape[0], y.sum(0)

    # One has gaps, and the other starts two bytes into its storage.
    inputs = normal(5, 48)[:, ::2], normal(1 + 16 * 24, dtype=BF16)[1:].view(16, 24)
    torch.manual_seed(1)
    with torch.autocast("cuda", BF16):
        actual = both_ways(on_gpu(step, dynamic=True), *inputs)
    torch.manual_seed(1)
    with autocast():
        assert_identical(actual, both_ways(on_reference(step, dynamic=True, policy="cuda"), *inputs))
    assert machine.targets == ["sm_80"]
    dense_copies = [((5 * 24 * 4,), torch.uint8), ((16 * 24 * 2,), torch.uint8)]
    seed, result = ((), torch.int64), ((5, 16), F32)
    assert {*dense_copies, seed, result} <= set(machine.allocations)


def test_each_op_follows_the_autocast_of_its_own_device(machine):
    def function(x):
        with torch.autocast("cuda", F16):
            host = torch.ones(4, 4) @ torch.eye(4)
            low = x @ torch.eye(4, device="cuda")
            return low, low.sum(), host.cuda(), (1 / low).log_softmax(0), low[0].dot(x[0])

    x = normal(4, 4)
    with autocast(BF16):
        low, total, host, *wide = on_gpu(function)(*leaves(x))
    assert_identical([low, host], [x.half(), torch.ones(4, 4, dtype=BF16)])
    assert [each.dtype for each in (total, *wide)] == [F32] * 3


@pytest.mark.parametrize(
    ("family", "dtype"), [("unary", BF16), ("binary", BF16), ("reduction", BF16), ("norm", BF16), ("product", F32)]
)
def test_ops_have_the_types_of_pytorchs_cuda_autocast(machine, monkeypatch, family, dtype):
    """Dynamo's types come from PyTorch's own autocast. The reference interpreter stands in for the GPU."""
    monkeypatch.setattr(_device, "Gpu", lambda device: _device.Host())
    cases, traced = FAMILIES[family], []

    def backend(graph, examples):
        traced.extend(node.meta["example_value"].dtype for node in graph.graph.output_node().args[0])
        return compile_graph(graph, examples, options={"strict": True, "executor": "reference"})

    def function(inputs):
        pairs = zip(cases.items(), inputs, strict=True)
        return [(name, y.clone()) for (name, case), given in pairs for y in as_list(case(*given))]

    inputs = [
        [on("cuda:0", *leaves(operand(name, 5, 19, dtype, 0))) for name in inspect.signature(case).parameters]
        for case in cases.values()
    ]
    torch.compiler.reset()
    with torch.autocast("cuda", BF16):
        results = torch.compile(function, backend=backend, fullgraph=True)(inputs)
    assert not [(name, y.dtype) for (name, y), wanted in zip(results, traced, strict=True) if y.dtype != wanted]


def test_cpu_inputs_are_moved_and_get_their_gradients(machine):
    def function(x, scale, shift):
        return x * scale + shift.cuda() + torch.arange(3, device="cuda"), x + 1

    def plain(x, scale, shift):
        return x * scale + shift + torch.arange(3), x + 1

    def run(compiled):
        inputs = leaves(normal(2, 3), torch.tensor(1.5), normal(3))
        y, _ = compiled(*inputs)
        return [y, *torch.autograd.grad(y.sum(), inputs)]

    assert_identical(run(on_gpu(function, ["cuda:0", "cpu", "cpu"])), run(on_reference(plain)))
    assert {((), F32), ((3,), F32)} <= set(machine.allocations)


def test_delayed_scales_live_on_the_gpu(machine):
    def function(x, weight, sizes):
        return halfulp.grouped_linear(x, weight, sizes)

    def two_steps(run):
        inputs = normal(6, 16) * 1000, normal(2, 8, 16), torch.tensor([2, 4], dtype=torch.uint8)
        return [each for _ in range(2) for each in both_ways(run, *inputs)]

    with torch.autocast("cuda", BF16):
        actual = two_steps(on_gpu(function, ["cuda:0", "cuda:0", "cpu"], recipe=halfulp.Recipe("delayed")))
    with autocast():
        assert_identical(actual, two_steps(on_reference(function, recipe=halfulp.Recipe("delayed"))))
    assert machine.allocations.count(((2, 1024), F32)) == 3


def test_a_failed_check_is_raised_by_the_next_call_or_on_request(machine):
    lookup, table = on_gpu(functional.embedding), normal(4, 8)
    good, bad = torch.tensor([3, 0]), torch.tensor([4, 0])
    lookup(bad, table)
    with pytest.raises(RuntimeError, match=r"(?s)embedding.*an earlier call"):
        lookup(good, table)
    assert_identical([lookup(good, table)], [table[good]])
    halfulp.raise_failed_check()
    lookup(bad, table)
    with pytest.raises(RuntimeError, match="embedding"):
        halfulp.raise_failed_check()

    machine.fits = False
    with pytest.raises(torch.OutOfMemoryError, match="the allocator's own words"):
        lookup(good, table)


@pytest.mark.parametrize(
    ("capability", "target"),
    [
        ((8, 6), "sm_80"),
        ((8, 7), "sm_80"),
        ((8, 9), "sm_89"),
        ((9, 0), "sm_90a"),
        ((10, 0), "sm_89"),
        ((12, 1), "sm_89"),
    ],
)
def test_a_gpu_gets_the_nearest_ptx_that_it_can_run(machine, capability, target):
    machine.capability = capability
    gpu = _device.device_for(torch.device("cuda:0"))
    assert gpu.settings(Options())["target"] == target
    assert gpu.settings(Options(target="sm_80"))["target"] == "sm_80"


def test_what_cannot_run_on_the_gpu_is_refused(machine):
    def refused(message, function, devices, **options):
        with pytest.raises(Exception, match=message):
            on_gpu(function, devices, **options)(*(normal(3) for _ in devices))

    refused("must leave this result on cpu", lambda x: (x + 1).cpu(), ["cuda:0"])
    refused("must leave this result on cpu", lambda x, count: (count[1:].add_(1), x + 1)[1], ["cuda:0", "cpu"])
    refused("one GPU, but this uses cuda:0 and cuda:1", lambda x, y: (x + 1, y + 1), ["cuda:0", "cuda:1"])
    refused("the executor 'reference' takes CPU tensors", torch.neg, ["cuda:0"], executor="reference")
    refused("the target 'cpu' takes CPU tensors", torch.neg, ["cuda:0"], target="cpu")
    machine.capability = 7, 5
    refused("compute capability 7.5", torch.neg, ["cuda:0"])


def test_dump_dir_gets_the_ptx_cached_or_not(tmp_path):
    for dump_dir in (None, tmp_path):
        negate = through_halfulp(lambda x: -x, target="sm_89", executor="simulator", dump_dir=dump_dir)
        assert_identical([negate(normal(3))], [-normal(3)])
    assert ".target sm_89" in (tmp_path / "graph0" / "kernels.ptx").read_text()
