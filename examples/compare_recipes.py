"""Trains a small GPT-2 in bf16 and under each FP8 and FP4 recipe, plots the losses, and prints what each saves.

Every run has the same first weights and the same batches. The linears of the blocks are quantized, and the head is
not. The text is the part of the Python Language Reference that comes with Python for `help()`, by the Python Software
Foundation, read as bytes.

Run it with: ./dev python examples/compare_recipes.py
"""

import argparse
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from pydoc_data.topics import topics

import halfulp
import torch
from matplotlib.figure import Figure
from transformers import GPT2Config, GPT2LMHeadModel

BASELINE = "bf16"
RECIPES = ("delayed", "current", "block", "mxfp8", "nvfp4")
OVERRIDES = (None, "high_precision", "dequantized")
ROWS, LENGTH, WIDTH, LAYERS = 16, 64, 128, 2
LEARNING_RATE = 2e-3


def new_model() -> torch.nn.Module:
    torch.manual_seed(0)
    sizes = {"vocab_size": 256, "n_positions": LENGTH, "n_embd": WIDTH, "n_head": 4, "n_layer": LAYERS}
    dropouts = {"attn_pdrop": 0.0, "embd_pdrop": 0.0, "resid_pdrop": 0.0}
    model = GPT2LMHeadModel(GPT2Config(**sizes, **dropouts, use_cache=False, bos_token_id=0, eos_token_id=0))
    model.loss_type = "ForCausalLM"  # Unset, it logs a warning, which breaks the graph.
    trained: torch.nn.Module = model.train()
    return trained


def compile_loss(model: torch.nn.Module, recipe: str, override: str | None = None) -> Callable[..., torch.Tensor]:
    def loss(ids: torch.Tensor) -> torch.Tensor:
        with torch.autocast("cpu", torch.bfloat16):
            result: torch.Tensor = model(input_ids=ids, labels=ids).loss
        return result

    options: dict[str, object] = {"strict": True}
    if recipe != BASELINE:
        halfulp.name_weights(model)
        options |= {"recipe": recipe, "recipe_for": {"*lm_head*": None}, "backward_override": override}
    torch.compiler.reset()  # Dynamo keeps only eight graphs of one function.
    return torch.compile(loss, backend="halfulp", fullgraph=True, options=options)  # type: ignore[arg-type]


def train(recipe: str, batches: torch.Tensor) -> torch.Tensor:
    """The loss at each step, as the learning rate rises for a tenth of them and then falls to zero."""
    model, steps, losses = new_model(), len(batches), []
    compute_loss = compile_loss(model, recipe)
    optimizer = torch.optim.AdamW(model.parameters(), LEARNING_RATE, betas=(0.9, 0.95), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min(10 * (step + 1), steps - step) / steps)
    for ids in batches:
        loss = compute_loss(ids)
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
    return torch.tensor(losses)


def saved_bytes(recipe: str, override: str | None, ids: torch.Tensor) -> int:
    """What one step keeps for backward, without the parameters, which exist anyway."""
    model, saved = new_model(), []

    def keep(tensor: torch.Tensor) -> torch.Tensor:
        saved.append(tensor.untyped_storage())
        return tensor.detach()

    with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        compile_loss(model, recipe, override)(ids.clone())
    return sum(each.nbytes() for each in set(saved) - {each.untyped_storage() for each in model.parameters()})


def plot(losses: Mapping[str, torch.Tensor], window: int, path: Path) -> None:
    """A column for each recipe: its loss beside bf16's, and below that their difference."""
    means = {name: each.unfold(0, window, 1).mean(1) for name, each in losses.items()}
    baseline = means.pop(BASELINE)
    steps = range(window, window + len(baseline))
    figure = Figure(figsize=(2.1 * len(means) + 0.7, 4.4), layout="constrained")
    axes = figure.subplots(2, len(means), sharex=True, sharey="row", squeeze=False, height_ratios=[3, 2])
    for (name, mean), (above, below) in zip(means.items(), axes.T, strict=True):
        above.plot(steps, baseline, color="0.7", linewidth=3.5, label=BASELINE)
        above.plot(steps, mean, color="C0", linewidth=1.2, label=name)
        above.legend(frameon=False)
        below.axhline(0, color="0.7", linewidth=1.5)
        below.plot(steps, mean - baseline, color="C0", linewidth=1.2)
        below.set_xlabel("step")
    for each in axes.flat:
        each.spines[["top", "right"]].set_visible(False)
    axes[0, 0].set_ylabel("loss, nats a byte")
    axes[1, 0].set_ylabel(f"loss minus {BASELINE}'s")
    figure.suptitle(f"GPT-2 with {LAYERS} blocks of width {WIDTH}: training loss, as a mean of {window} steps")
    figure.savefig(path, dpi=110)


def print_table(losses: Mapping[str, torch.Tensor], window: int, ids: torch.Tensor) -> None:
    print(f"| recipe | loss of the last {window} steps | saved bytes | with `high_precision` | with `dequantized` |")
    print("|---|--:|--:|--:|--:|")
    for name, each in losses.items():
        # Delayed scaling refuses the overrides, and without a recipe they do nothing.
        overrides = OVERRIDES[:1] if name in (BASELINE, "delayed") else OVERRIDES
        saved = [f"{saved_bytes(name, override, ids):,}" if override in overrides else "" for override in OVERRIDES]
        print(f"| `{name}` | {each[-window:].mean():.4f} | {' | '.join(saved)} |", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--steps", type=int, default=600)
    parser.add_argument("--recipes", nargs="+", choices=RECIPES, default=RECIPES)
    parser.add_argument("--plot", type=Path, default="recipes.png", help="a .png, .svg or .pdf file to write")
    args = parser.parse_args()
    if args.steps < 1:
        parser.error("--steps must be at least 1")
    if args.plot.suffix not in (".png", ".svg", ".pdf") or not args.plot.parent.is_dir():
        parser.error("--plot must be a .png, .svg or .pdf file in a folder that exists")

    text = torch.tensor(list("\n".join(topics.values()).encode()))
    starts = torch.randint(len(text) - LENGTH, (args.steps, ROWS, 1), generator=torch.Generator().manual_seed(0))
    batches = text[starts + torch.arange(LENGTH)]
    losses = {}
    for name in dict.fromkeys([BASELINE, *args.recipes]):
        print(f"training under {name}", file=sys.stderr, flush=True)
        losses[name] = train(name, batches)
    window = max(args.steps // 20, 1)
    plot(losses, window, args.plot)
    print_table(losses, window, batches[0])
    return 0 if all(each.isfinite().all() for each in losses.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
