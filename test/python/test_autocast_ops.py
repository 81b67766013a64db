"""N5 for every case of every op, against the types that PyTorch's own autocast gives.

HALFULP_EXHAUSTIVE=1 tries both policies on both devices, in both narrow types, on every mix of f32, bf16 and
f16, on f64, and with edits in both directions.
"""

import functools
import inspect
import itertools
import os

import autocast_cases
import cases
import pytest
import torch
from halfulp._capture.interpreter import WHOLE_FUNCTIONS
from halfulp._device import Host
from halfulp.backend import compile_graph
from harness import BF16, F16, F32, F64, as_list, assert_identical, autocast, cuda_autocast, gradients, leaves
from torch import fx
from torch._subclasses import FakeTensorMode
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import _get_current_dispatch_mode

FAMILIES = cases.FAMILIES | autocast_cases.FAMILIES
EXHAUSTIVE = "HALFULP_EXHAUSTIVE" in os.environ
# The device of the tensors, the policy, and the region's type.
REGIONS = [("cpu", "cpu", F16), ("cpu", "cuda", BF16)]
# The type of the operands, the class that an edit gives, and the type that results.
EDITS = [(F32, "low", F16)]
# The type that PyTorch traces, and the one that an edit makes of it.
RETYPINGS = [(BF16, F32)]
if EXHAUSTIVE:
    EDITS.append((BF16, "f32", F32))
    RETYPINGS.append((F32, BF16))
    REGIONS = list(itertools.product(["cpu", "cuda"], ["cpu", "cuda"], [BF16, F16]))
# They read `x.dtype`, which is a constant by the time that Halfulp sees them.
NAMES_A_TYPE = {"fill a buffer", "no_grad"}
BANNED_ON_CUDA = {"binary_cross_entropy"}


def inputs_of(case):
    names = inspect.signature(case).parameters
    return [cases.operand(name, 5, 19, F32, seed) for seed, name in enumerate(names)]


def converted(inputs, dtypes):
    dtypes = iter(dtypes)
    return leaves(*(x.to(next(dtypes)) if x.is_floating_point() else x for x in inputs))


def mixes(inputs, low):
    """Types for the floating inputs: all alike, or one of f32 and `low` among the other."""
    count = sum(x.is_floating_point() for x in inputs)
    if EXHAUSTIVE and count <= 3:
        # Where f64 meets another type, fake tensors often disagree with real ones.
        return list(dict.fromkeys([*itertools.product([F32, BF16, F16], repeat=count), (F64,) * count]))
    odd_ones = [
        (usual,) * place + (odd,) + (usual,) * (count - place - 1)
        for usual, odd in [(F32, low), (low, F32)]
        for place in range(count)
    ]
    return list(dict.fromkeys([(F32,) * count, (low,) * count, *odd_ones]))


class WholeFunctions(TorchFunctionMode):
    """Capture records these as one call where they are nodes of the graph, and here they are inside one."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function not in WHOLE_FUNCTIONS:
            return function(*args, **kwargs or {})
        recorder = _get_current_dispatch_mode()
        recorder.calls_before_node = len(recorder.calls)
        return recorder.record_whole(function, args, kwargs or {})


def run_uses(uses, prepare=None, device="cpu", **options):
    """The outputs of each (case, inputs), from one graph. It is built here, since Dynamo would take far longer.

    `prepare(graph, node)` may put nodes between a floating input and its case.
    """
    graph, mode, counts = fx.Graph(), FakeTensorMode(), []
    flat = [x for _, inputs in uses for x in inputs]
    nodes = [graph.placeholder(f"input{index}") for index in range(len(flat))]
    for node, x in zip(nodes, flat, strict=True):
        with mode:
            node.meta["example_value"] = torch.empty(x.shape, dtype=x.dtype, device=device)

    def run_cases(*given):
        given = iter(given)
        with torch.device(device), WholeFunctions():
            outputs = [as_list(case(*itertools.islice(given, len(inputs)))) for case, inputs in uses]
        counts.extend(map(len, outputs))
        # Cloned, because PyTorch itself would take an output that is only a view of an input.
        return [y.clone() for y in itertools.chain(*outputs)]

    if prepare:
        nodes = [prepare(graph, node) if x.is_floating_point() else node for node, x in zip(nodes, flat, strict=True)]
    graph.output(graph.call_function(run_cases, tuple(nodes)))
    options |= {"strict": True, "executor": "reference"}
    outputs = iter(compile_graph(fx.GraphModule({}, graph), flat, options=options)(*flat))
    return [list(itertools.islice(outputs, count)) for count in counts]


def region(device, low):
    return autocast(low) if device == "cpu" else cuda_autocast(low)


def types_in_pytorch(case, inputs, device, low):
    """None if PyTorch refuses these operands, as it does many mixes."""
    try:
        with torch.no_grad(), region(device, low):
            if device == "cpu":
                return [y.dtype for y in as_list(case(*(x.clone() for x in inputs)))]
            with FakeTensorMode(), torch.device(device):
                return [y.dtype for y in as_list(case(*(torch.empty(x.shape, dtype=x.dtype) for x in inputs)))]
    except RuntimeError:
        return None


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("device", "policy", "low"), REGIONS, ids=str)
def test_a_policy_gives_pytorchs_types(family, device, policy, low, monkeypatch):
    # What was traced on fake CUDA tensors runs on real CPU ones.
    monkeypatch.setattr("halfulp.backend.device_for", lambda _: Host())
    uses, expected = [], {}
    for name, case in FAMILIES[family].items():
        drawn = inputs_of(case)
        for mix in mixes(drawn, low):
            inputs = converted(drawn, mix)
            types = {each: types_in_pytorch(case, inputs, each, low) for each in {device, policy}}
            if all(types.values()):
                uses.append((case, inputs))
                expected[name, mix] = types[policy]
    refused = set(FAMILIES[family]) - {name for name, _ in expected}
    assert refused <= (BANNED_ON_CUDA if "cuda" in (device, policy) else set()), "PyTorch refuses every mix"
    with region(device, low):
        found = [[y.dtype for y in outputs] for outputs in run_uses(uses, device=device, policy=policy)]
    pairs = zip(found, expected.items(), strict=True)
    failures = [f"{use}: {ours}, but in PyTorch {theirs}" for ours, (use, theirs) in pairs if ours != theirs]
    assert not failures, "\n".join(failures)


@functools.cache
def editable_ops():
    with pytest.raises(ValueError, match="the ops are") as error:
        run_uses([], policy={"unknown": "low"})
    return str(error.value).rpartition("the ops are ")[2].split(", ")


@pytest.mark.parametrize("family", cases.FAMILIES)
@pytest.mark.parametrize(("given", "edit", "wanted"), EDITS, ids=str)
def test_every_op_can_be_edited(family, given, edit, wanted):
    """All cases must compile, and one that is named after an op must have the type that the edit asks for."""
    uses = [(case, converted(inputs_of(case), itertools.repeat(given))) for case in FAMILIES[family].values()]
    with autocast(F16 if given == F32 else given):
        outputs = run_uses(uses, policy=dict.fromkeys(editable_ops(), edit))
    found = {name: ys[0].dtype for name, ys in zip(FAMILIES[family], outputs, strict=True) if name in editable_ops()}
    assert {name: dtype for name, dtype in found.items() if dtype.is_floating_point and dtype != wanted} == {}


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("traced", "true"), RETYPINGS, ids=str)
def test_an_op_works_in_the_type_that_an_edit_gave_its_operands(family, traced, true):
    """PyTorch traces one type, and an edit to an op upstream makes it another. That is as good as a cast."""

    def by_an_edit(graph, x):
        region = graph.call_function(torch.amp._enter_autocast, ("cpu", BF16))
        y = graph.call_method("neg", (graph.call_method("neg", (x,)),))
        graph.call_function(torch.amp._exit_autocast, (region,))
        return y

    def by_a_cast(graph, x):
        return graph.call_method("to", (x, true))

    chosen = {name: case for name, case in FAMILIES[family].items() if name not in NAMES_A_TYPE}
    results = []
    for prepare in (by_an_edit, by_a_cast):
        uses = [(case, converted(inputs_of(case), itertools.repeat(traced))) for case in chosen.values()]
        outputs = run_uses(uses, prepare, policy={"neg": "f32" if true == F32 else "low"})
        found = iter(gradients(list(itertools.chain(*outputs)), [x for _, inputs in uses for x in inputs]))
        results.append([[*ys, *itertools.islice(found, len(xs))] for ys, (_, xs) in zip(outputs, uses, strict=True)])
    failures = []
    for name, actual, expected in zip(chosen, *results, strict=True):
        try:
            assert_identical(actual, expected)
        except AssertionError as error:
            failures.append(f"{name}: {error}")
    assert not failures, "\n".join(failures)
