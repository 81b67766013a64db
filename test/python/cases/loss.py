"""Losses. test_losses.py has more forms of these."""

import torch.nn.functional as F

FAMILIES = {
    "loss": {
        "cross_entropy": lambda x, labels: F.cross_entropy(x, labels),
        "cross_entropy of images": lambda hyper, cube_labels: F.cross_entropy(hyper, cube_labels, reduction="none"),
        "cross_entropy smoothed": lambda x, labels: F.cross_entropy(x, labels, ignore_index=1, label_smoothing=0.1),
        "mse_loss": lambda x, y: F.mse_loss(x, y),
        "binary_cross_entropy": lambda p, q: F.binary_cross_entropy(p, q, reduction="none"),
        "kl_div": lambda x, p: F.kl_div(x, p, reduction="batchmean"),
    },
}
