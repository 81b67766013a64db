"""Hugging Face's GPT-2 at a small size, and batches for it."""

import torch
import transformers

VOCABULARY = 157


def small_gpt2(dropout=0.0, **settings):
    torch.manual_seed(0)
    sizes = {"vocab_size": VOCABULARY, "n_embd": 48, "n_head": 3, "n_layer": 2, "n_positions": 96}
    dropouts = dict.fromkeys(["attn_pdrop", "embd_pdrop", "resid_pdrop"], dropout)
    config = transformers.GPT2Config(**sizes | dropouts | settings, bos_token_id=1, eos_token_id=1)
    model = transformers.GPT2LMHeadModel(config).train()
    model.loss_type = "ForCausalLM"  # Unset, it logs a warning, which breaks the graph.
    return model


def batch_of(rows, length, padded=False):
    ids = torch.randint(VOCABULARY, (rows, length), generator=torch.Generator().manual_seed(length))
    if not padded:
        return {"input_ids": ids, "labels": ids}
    mask = torch.arange(length) < length - 3 * torch.arange(rows)[:, None]
    return {"input_ids": ids, "attention_mask": mask.long(), "labels": ids.where(mask, -100)}
