"""Fine-tunes the pretrained distilgpt2 in bf16 through Halfulp, beside an f32 copy in eager PyTorch.

Both see the same batches with dropout off. The exit status is 1 if their losses ever differ by more than 2%.
Run it with: ./dev python examples/finetune_distilgpt2.py
"""

import argparse
import copy
import sys
from collections.abc import Callable
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL = "distilbert/distilgpt2"
TOLERANCE = 0.02
ROWS, LENGTH = 4, 64

TEXT = """\
The keeper of the tide tables lived at the end of the harbour wall, in a house with one window on the sea and one on
the town. Every morning she measured the water against a brass rod, and every evening she added the day's figure to a
sum that her predecessors had begun. The rod was marked in quarters of an inch. The sea, which had not been consulted,
usually stood somewhere between two marks, and so the keeper had to choose.

The first keeper had always chosen the lower mark, because he was a cautious man. After forty years his book showed
that the sea was draining away, and the council voted money to deepen the harbour. The second keeper always chose the
higher mark, because she had seen a flood as a child. After thirty years her book showed that the sea was rising, and
the council voted money to raise the wall. The fishermen, who looked at the water and not at the book, said nothing.

The third keeper chose the nearer mark. When the water stood exactly halfway, she chose the mark with the even number,
so that her doubts would fall on one side as often as on the other. She also noticed that the column of the old ledger
was only three digits wide. Once the sum had grown large, a small tide no longer changed it at all, and whole summers
of calm weather had vanished without a trace. She bought a wider ledger, kept the running sum to seven places, and
rounded it only once, at the end of the year, when the council asked for its report.

Her report said that the sea was where it had always been. The council found this disappointing, since there was
nothing to vote on, and asked whether she could be sure. She answered that each reading was wrong by at most half a
mark, that she knew where every one of those errors had entered the book, and that she had added none of her own.
Then she went back along the wall, because the tide was turning, and it does not wait for anyone to finish a sum.
"""


def train_step(run: Callable[..., Any], optimizer: torch.optim.Optimizer, ids: torch.Tensor, bf16: bool) -> float:
    with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
        loss = run(input_ids=ids, labels=ids).loss
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return float(loss.item())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--steps", type=int, default=20)
    steps = parser.parse_args().steps
    if steps < 1:
        parser.error("--steps must be at least 1")

    windows = torch.tensor(AutoTokenizer.from_pretrained(MODEL)(TEXT).input_ids).unfold(0, LENGTH, 1)
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32, attn_pdrop=0, embd_pdrop=0, resid_pdrop=0)
    model.train()
    eager = copy.deepcopy(model)
    compiled = torch.compile(model, backend="halfulp", options={"strict": True})
    optimizer, eager_optimizer = (torch.optim.AdamW(each.parameters(), lr=2e-5) for each in (model, eager))

    generator = torch.Generator().manual_seed(0)
    worst = 0.0
    print("step  Halfulp bf16  eager f32  difference")
    for step in range(1, steps + 1):
        ids = windows[torch.randint(len(windows), (ROWS,), generator=generator)]
        loss = train_step(compiled, optimizer, ids, bf16=True)
        eager_loss = train_step(eager, eager_optimizer, ids, bf16=False)
        difference = abs(loss / eager_loss - 1)
        print(f"{step:4}  {loss:12.4f}  {eager_loss:9.4f}  {difference:10.2%}", flush=True)
        if not difference <= TOLERANCE:  # A NaN fails too.
            print(f"the losses differ by more than {TOLERANCE:.0%}", file=sys.stderr)
            return 1
        worst = max(worst, difference)
    print(f"largest difference: {worst:.2%}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
