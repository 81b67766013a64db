"""Hugging Face's Trainer, and generation."""

import pytest
import torch
import transformers
from halfulp.backend import compile_graph
from harness import relative_error


def tiny_llama():
    torch.manual_seed(0)
    config = transformers.LlamaConfig(
        vocab_size=32, hidden_size=16, intermediate_size=16, num_hidden_layers=1, num_attention_heads=2
    )
    return transformers.LlamaForCausalLM(config)


def test_trainer_trains_evaluates_and_saves(tmp_path):
    texts = (torch.arange(16)[:, None] + torch.arange(6)) % 32
    data = [{"input_ids": ids, "labels": ids} for ids in texts]

    def train(model, folder):
        arguments = transformers.TrainingArguments(
            folder, use_cpu=True, bf16=True, per_device_train_batch_size=4, per_device_eval_batch_size=4,
            gradient_accumulation_steps=2, max_steps=4, learning_rate=0.02, eval_strategy="steps", eval_steps=2,
            save_steps=4, logging_steps=1, report_to=[], disable_tqdm=True,
        )  # fmt: skip
        trainer = transformers.Trainer(model, arguments, train_dataset=data, eval_dataset=data[:4])
        trainer.train()
        return [entry[key] for entry in trainer.state.log_history for key in ("loss", "eval_loss") if key in entry]

    graphs, model = [], tiny_llama()

    def backend(graph, inputs):
        graphs.append(torch.is_grad_enabled())
        return compile_graph(graph, inputs, options={"strict": True})

    model.compile(backend=backend)
    ours, eager = train(model, tmp_path / "ours"), train(tiny_llama(), tmp_path / "eager")
    assert (len(ours), set(graphs)) == (6, {True, False})
    assert ours == pytest.approx(eager, rel=5e-3)
    assert ours[-1] < 0.95 * ours[0]
    saved = transformers.LlamaForCausalLM.from_pretrained(tmp_path / "ours" / "checkpoint-4")
    torch.testing.assert_close(saved.state_dict(), model.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("cache", ["dynamic", "static"])
def test_generation_with_a_cache(cache):
    def generate(model):
        return model.generate(
            torch.tensor([[3, 9, 4], [7, 5, 8]]), max_new_tokens=5, do_sample=False, pad_token_id=0,
            cache_implementation=cache, output_logits=True, return_dict_in_generate=True,
        )  # fmt: skip

    model = tiny_llama().eval()
    expected = generate(model)
    model.forward = torch.compile(model.forward, backend="halfulp", options={"strict": True, "executor": "reference"})
    actual = generate(model)
    assert actual.sequences.tolist() == expected.sequences.tolist()
    assert relative_error(actual.logits, expected.logits) < 1e-5
