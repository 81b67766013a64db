"""Hugging Face's models, unmodified, at a small size."""

import torch
import transformers
from harness import BF16, autocast, normal

VOCABULARY = 101
SIZES = {"hidden_size": 32, "intermediate_size": 40, "num_hidden_layers": 1, "num_attention_heads": 4}
DECODER = SIZES | {"vocab_size": VOCABULARY, "num_key_value_heads": 2}


def text(rows=3, length=13):
    """Each row has two more padding tokens than the one before."""
    ids = torch.randint(3, VOCABULARY, (rows, length), generator=torch.Generator().manual_seed(length))
    mask = torch.arange(length) < length - 2 * torch.arange(rows)[:, None]
    return {"input_ids": ids, "attention_mask": mask.long(), "labels": ids.where(mask, -100)}


def images():
    return {"pixel_values": normal(3, 3, 24, 24), "labels": torch.tensor([1, 0, 1])}


def llama(**settings):
    return transformers.LlamaForCausalLM(transformers.LlamaConfig(**DECODER | settings)), text()


def mixtral(**settings):
    return transformers.MixtralForCausalLM(transformers.MixtralConfig(**DECODER | settings)), text()


def bert(**settings):
    return transformers.BertForMaskedLM(transformers.BertConfig(**SIZES | settings, vocab_size=VOCABULARY)), text()


def vit():
    config = transformers.ViTConfig(**SIZES, image_size=24, patch_size=8)
    return transformers.ViTForImageClassification(config), images()


def resnet():
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16], depths=[1], downsample_in_first_stage=True)
    return transformers.ResNetForImageClassification(config), images()


def build(make, **settings):
    torch.manual_seed(0)
    model, batch = make(**settings)
    return model.train(), batch


def step(model, run, batch, dtype=None):
    """The logits, then each parameter's gradient. Images are given in the model's type."""
    batch = {name: each.to(model.dtype) if each.is_floating_point() else each for name, each in batch.items()}
    torch.manual_seed(1)
    with autocast(dtype or BF16, enabled=dtype is not None):
        output = run(**batch)
    return [output.logits, *torch.autograd.grad(output.loss, list(model.parameters()))]
