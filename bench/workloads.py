"""Hugging Face's models with random weights, each with a batch, and one training step of them."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
import transformers

Forward = Callable[[], torch.Tensor]


@dataclass(frozen=True)
class Workload:
    name: str
    model: torch.nn.Module
    batch: dict[str, torch.Tensor]

    def loss(self, batch: dict[str, torch.Tensor] | None = None) -> torch.Tensor:
        loss: torch.Tensor = self.model(**batch or self.batch).loss
        return loss

    def compiled(self, batch: dict[str, torch.Tensor] | None = None, **settings: Any) -> Forward:
        """Each has a Dynamo cache of its own."""
        settings |= {"fullgraph": True, "isolate_recompiles": True, "dynamic": None if batch else False}
        run = torch.compile(self.loss, **settings)
        return lambda: run(batch)

    def through_halfulp(self, batch: dict[str, torch.Tensor] | None = None, **options: str) -> Forward:
        return in_bf16(self.compiled(batch, backend="halfulp", options={"strict": True, **options}))

    def time_step(self, forward: Forward) -> float:
        """Forward, loss and backward, in seconds."""
        self.model.zero_grad()
        start = time.perf_counter()
        forward().backward()  # type: ignore[no-untyped-call]
        return time.perf_counter() - start

    def inspect_step(self, forward: Forward) -> tuple[float, int]:
        """The loss, and the bytes kept for backward beyond the parameters."""
        storages: dict[int, int] = {}

        def note(tensor: torch.Tensor) -> torch.Tensor:
            storages[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
            return tensor.detach()

        with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
            loss = forward()
        for parameter in self.model.parameters():
            storages.pop(parameter.untyped_storage().data_ptr(), None)
        return loss.item(), sum(storages.values())

    def start_dynamo(self) -> None:
        """Its start-up is nobody's compile time."""
        self.compiled(backend="eager")()


def in_bf16(forward: Forward) -> Forward:
    def run() -> torch.Tensor:
        with torch.autocast("cpu", torch.bfloat16):
            return forward()

    return run


def _on_text(name: str, model: Any, rows: int, length: int) -> Workload:
    ids = torch.randint(model.config.vocab_size, (rows, length))
    return Workload(f"{name}, {rows} x {length}", model.train(), {"input_ids": ids, "labels": ids})


def gpt2(rows: int, length: int, quick: bool, layers: int = 6) -> Workload:
    """With distilgpt2's sizes, or with 12 `layers` GPT-2's own."""
    torch.manual_seed(0)
    sizes = {"n_layer": 1, "n_embd": 48, "vocab_size": 99} if quick else {"n_layer": layers}
    settings = {"attn_pdrop": 0, "resid_pdrop": 0, "embd_pdrop": 0, "use_cache": False}
    config = transformers.GPT2Config.from_dict(sizes | settings | {"bos_token_id": 0, "eos_token_id": 0})
    model = transformers.GPT2LMHeadModel(config)
    model.loss_type = "ForCausalLM"  # Unset, it logs a warning, which breaks the graph.
    return _on_text("GPT-2", model, rows, length)


def llama(rows: int, length: int, quick: bool, **changes: int) -> Workload:
    """With SmolLM2-135M's sizes, and 12 of its 30 layers."""
    torch.manual_seed(0)
    sizes = {"vocab_size": 49152, "hidden_size": 576, "intermediate_size": 1536, "num_hidden_layers": 12}
    sizes |= {"num_attention_heads": 9, "num_key_value_heads": 3} | changes
    sizes |= {"vocab_size": 99, "intermediate_size": 32, "num_hidden_layers": 1} if quick else {}
    config = transformers.LlamaConfig.from_dict(sizes | {"tie_word_embeddings": True, "use_cache": False})
    return _on_text("Llama", transformers.LlamaForCausalLM(config), rows, length)


def resnet(images: int, quick: bool) -> Workload:
    torch.manual_seed(0)
    widths, side = ([8], 32) if quick else ([64, 128, 256, 512], 224)
    config = transformers.ResNetConfig.from_dict(
        {"hidden_sizes": widths, "depths": [2] * len(widths), "layer_type": "basic", "num_labels": 1000}
    )
    model = transformers.ResNetForImageClassification(config)
    batch = {"pixel_values": torch.randn(images, 3, side, side), "labels": torch.arange(images)}
    return Workload(f"ResNet-18, {images} images", model.train(), batch)
