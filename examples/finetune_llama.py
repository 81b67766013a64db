"""Fine-tunes a pretrained language model on a short story, in bf16 through Halfulp and in f32 in eager PyTorch.

Both see the same batches. The exit status is 1 if their losses ever differ by more than 2% of the first.
Run it with: ./dev python examples/finetune_llama.py
"""

import argparse
from pathlib import Path

import torch
from side_by_side import train
from transformers import AutoModelForCausalLM, AutoTokenizer

ROWS, LENGTH = 4, 64


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a name on the Hub, or a folder")
    parser.add_argument("--steps", type=int, default=20)
    arguments = parser.parse_args()
    if arguments.steps < 1:
        parser.error("--steps must be at least 1")

    text = Path(__file__).with_name("tide_tables.txt").read_text(encoding="utf-8")
    windows = torch.tensor(AutoTokenizer.from_pretrained(arguments.model)(text).input_ids).unfold(0, LENGTH, 1)
    model = AutoModelForCausalLM.from_pretrained(arguments.model, dtype=torch.float32)
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0  # The two would draw different masks.

    starts = torch.randint(len(windows), (arguments.steps, ROWS), generator=torch.Generator().manual_seed(0))
    # These weights were stored in bf16. Much smaller steps would at first vanish when autocast rounds them again.
    train(model, ({"input_ids": ids, "labels": ids} for ids in windows[starts]), learning_rate=3e-4, tolerance=0.02)


if __name__ == "__main__":
    main()
