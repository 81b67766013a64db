"""Teaches a pretrained ResNet to count a polygon's corners, in bf16 through Halfulp and in f32 in eager PyTorch.

Both see the same images, which are drawn here. The exit status is 1 if their losses ever differ by more than 5% of
the first. Run it with: ./dev python examples/finetune_resnet.py
"""

import argparse
import math

import torch
from side_by_side import train
from transformers import AutoModelForImageClassification

IMAGES, SIDE = 32, 64
CORNERS = torch.tensor([3, 4, 5, 8])


def draw(count: int) -> dict[str, torch.Tensor]:
    """Regular polygons of any size, place, turn and colour, on a noisy ground."""
    labels = torch.randint(len(CORNERS), (count,))
    left, top, size, turn = torch.rand(4, count, 1, 1)
    axis = torch.linspace(-1, 1, SIDE)
    x, y = axis + 0.4 * (left - 0.5), axis[:, None] + 0.4 * (top - 0.5)
    sector = 2 * math.pi / CORNERS[labels].view(-1, 1, 1)
    from_middle_of_side = (torch.atan2(y, x) + turn * sector) % sector - sector / 2
    inside = torch.hypot(x, y) * from_middle_of_side.cos() < (0.5 + 0.3 * size) * (sector / 2).cos()
    colour = 0.5 + 1.5 * torch.rand(count, 3, 1, 1)
    return {"pixel_values": inside[:, None] * colour - 1 + 0.1 * torch.randn(count, 3, SIDE, SIDE), "labels": labels}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="microsoft/resnet-18", help="a name on the Hub, or a folder")
    parser.add_argument("--steps", type=int, default=30)
    arguments = parser.parse_args()
    if arguments.steps < 1:
        parser.error("--steps must be at least 1")

    torch.manual_seed(0)
    model = AutoModelForImageClassification.from_pretrained(
        arguments.model, num_labels=len(CORNERS), ignore_mismatched_sizes=True
    )
    train(model, (draw(IMAGES) for _ in range(arguments.steps)), learning_rate=1e-4, tolerance=0.05)

    unseen = draw(256)
    compiled = torch.compile(model.eval(), backend="halfulp", options={"strict": True})
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
        guesses = compiled(pixel_values=unseen["pixel_values"]).logits.argmax(-1)
    print(f"right on {(guesses == unseen['labels']).float().mean():.0%} of {len(guesses)} new images")


if __name__ == "__main__":
    main()
