"""Batches and sequences whose sizes change."""

import torch
import transformers
from halfulp import _native
from halfulp.backend import compile_graph
from harness import relative_error

# On both sides of a vector, of attention's block of keys, and of a product's tiles and segments.
LENGTHS = [7, 9, 2, 3, 8, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 257, 5]


def padded_batch(rows, length):
    ids = torch.randint(3, 50, (rows, length), generator=torch.Generator().manual_seed(length))
    mask = torch.arange(length) < torch.tensor([length - length // 3, *[length] * (rows - 1)])[:, None]
    return {"input_ids": ids, "attention_mask": mask.long(), "labels": ids.masked_fill(~mask, -100)}


class Counted:
    """A backend that notes the guards on sizes as it leaves them, at each of its calls."""

    def __init__(self, backend):
        self.backend, self.guards = backend, []

    def __call__(self, graph, inputs):
        run = self.backend(graph, inputs)
        shapes = torch._guards.TracingContext.get().fake_mode.shape_env
        self.guards.append({str(guard.expr) for guard in shapes.guards})
        return run


def test_twenty_lengths_compile_as_often_as_under_the_eager_backend(monkeypatch):
    compilations, native_compile = [], _native.compile
    monkeypatch.setattr(_native, "compile", lambda *args: compilations.append(args) or native_compile(*args))
    torch.manual_seed(0)
    config = transformers.LlamaConfig(
        vocab_size=50, hidden_size=16, intermediate_size=24, num_hidden_layers=1, num_attention_heads=2,
        num_key_value_heads=1, use_cache=False,
    )  # fmt: skip
    model = transformers.LlamaForCausalLM(config)
    ours = Counted(lambda graph, inputs: compile_graph(graph, inputs, options={"strict": True}))
    eager = Counted(lambda graph, inputs: graph.forward)

    def steps(backend):
        torch.compiler.reset()
        run = torch.compile(model, backend=backend, fullgraph=True)
        for index, length in enumerate(LENGTHS):
            outputs = run(**padded_batch(2 + (index > 0) + index % 3, length))
            yield [outputs.loss, *torch.autograd.grad(outputs.loss, model.parameters())]

    for actual, expected in zip(list(steps(ours)), list(steps(eager)), strict=True):
        assert relative_error(actual, expected) < 1e-5
    assert ours.guards == eager.guards
    assert len(compilations) == len(eager.guards) == 2
