"""One training step of a GPT-2 with distilgpt2's sizes: forward, loss and backward."""

import statistics
import time
from collections.abc import Callable

import torch
import transformers
from table import print_table

Forward = Callable[[], torch.Tensor]
ROUNDS = 7
# Without bf16 instructions PyTorch's own autocast can take minutes a step; so slow a peer sits out further rounds.
PATIENCE_SECONDS = 30


def in_bf16(forward: Forward) -> Forward:
    def run() -> torch.Tensor:
        with torch.autocast("cpu", torch.bfloat16):
            return forward()

    return run


def time_step(model: torch.nn.Module, forward: Forward) -> tuple[float, float, int]:
    """Seconds, the loss, and the bytes kept for backward beyond the parameters."""
    storages: dict[int, int] = {}

    def note(tensor: torch.Tensor) -> torch.Tensor:
        storages[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor.detach()

    model.zero_grad()
    start = time.perf_counter()
    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        loss = forward()
    loss.backward()  # type: ignore[no-untyped-call]
    seconds = time.perf_counter() - start
    for parameter in model.parameters():
        storages.pop(parameter.untyped_storage().data_ptr(), None)
    return seconds, loss.item(), sum(storages.values())


def make_model(quick: bool) -> tuple[torch.nn.Module, Forward, str]:
    """The model, the forward pass that gives its loss, and its sizes in words."""
    torch.manual_seed(0)
    sizes = {"n_layer": 1, "n_embd": 48, "vocab_size": 99} if quick else {"n_layer": 6}
    rows, length = (2, 8) if quick else (4, 128)
    settings = {"attn_pdrop": 0, "resid_pdrop": 0, "embd_pdrop": 0, "use_cache": False}
    config = transformers.GPT2Config.from_dict(sizes | settings | {"bos_token_id": 0, "eos_token_id": 0})
    model = transformers.GPT2LMHeadModel(config)
    model.loss_type = "ForCausalLM"  # Unset, it logs a warning, which breaks the graph.
    ids = torch.randint(config.vocab_size, (rows, length))

    def eager() -> torch.Tensor:
        loss: torch.Tensor = model(input_ids=ids, labels=ids).loss
        return loss

    torch.compile(lambda: eager(), backend="eager")()  # Dynamo's start-up is nobody's compile time.
    return model, eager, f"{config.n_layer} layers of width {config.n_embd}, {rows} x {length} tokens"


def report(threads: int, quick: bool) -> None:
    torch.set_num_threads(threads)
    model, eager, sizes = make_model(quick)
    # A function each, so that each has a Dynamo cache of its own.
    forwards = {
        "Halfulp, bf16": in_bf16(torch.compile(lambda: eager(), backend="halfulp", options={"strict": True})),
        "Inductor, f32": torch.compile(lambda: eager()),
        "eager, f32": eager,
        "eager, bf16": in_bf16(eager),
    }
    first = {name: time_step(model, forward) for name, forward in forwards.items()}
    exact = first["eager, f32"][1]
    for name, (_, loss, _) in first.items():
        if not abs(loss / exact - 1) < 0.01:
            raise SystemExit(f"{name} gives the loss {loss}, but f32 gives {exact}")
    # Alternating, so that a drift of the machine's speed falls on all alike. All share one OpenMP pool.
    seconds: dict[str, list[float]] = {name: [] for name in forwards}
    for _ in range(1 if quick else ROUNDS):
        for name, forward in forwards.items():
            if sum(seconds[name]) < PATIENCE_SECONDS:
                seconds[name].append(time_step(model, forward)[0])

    medians = {name: statistics.median(times) for name, times in seconds.items()}
    print(f"Training step: {sizes}\n")
    print_table(
        ["", "median step, s", "steps timed", "times Halfulp's", "cold first step, s", "saved, MiB", "loss"],
        [
            [
                name,
                f"{medians[name]:.3f}",
                str(len(seconds[name])),
                f"{medians[name] / medians['Halfulp, bf16']:.2f}",
                f"{cold:.1f}",
                f"{saved / 2**20:.0f}",
                f"{loss:.4f}",
            ]
            for name, (cold, loss, saved) in first.items()
        ],
    )
