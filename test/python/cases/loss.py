"""Losses. test_losses.py has more forms of these."""

import torch.nn.functional as F

FAMILIES = {
    "loss": {
        "cross_entropy": lambda x, labels: F.cross_entropy(x, labels),
        "cross_entropy of images": lambda hyper, cube_labels: F.cross_entropy(hyper, cube_labels, reduction="none"),
        "cross_entropy smoothed": lambda x, labels, row: F.cross_entropy(
            x, labels, row.detach().abs(), ignore_index=1, label_smoothing=0.1
        ),
        "nll_loss": lambda x, labels: F.nll_loss(x, labels, reduction="sum", ignore_index=1),
        "mse_loss": lambda x, row: F.mse_loss(x, row),
        "binary_cross_entropy": lambda p, q: F.binary_cross_entropy(p, q, reduction="none"),
        "with logits": lambda x, p: F.binary_cross_entropy_with_logits(x, p),
        "kl_div": lambda x, p: F.kl_div(x, p, reduction="batchmean"),
    },
}
