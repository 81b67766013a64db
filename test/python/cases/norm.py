"""Norms and softmax."""

import torch.nn.functional as F


def layer_norm(x, weight=None, bias=None, **options):
    return F.layer_norm(x, x.shape[-1:], weight, bias, **options)


FAMILIES = {
    "norm": {
        "layer_norm": lambda cube, row, shift: layer_norm(cube, row, shift),
        "layer_norm alone": lambda x: layer_norm(x, eps=0.5),
        "layer_norm with a bias": lambda x, row: layer_norm(x, None, row),
        "layer_norm over two": lambda matrices, matrix: F.layer_norm(matrices, matrix.shape, matrix),
        "rms_norm": lambda x, row: F.rms_norm(x, row.shape, row, 1e-6),
        "group_norm": lambda query, gains, offsets: F.group_norm(query, 2, gains, offsets),
        "instance_norm": lambda query, gains: F.instance_norm(query, weight=gains),
        "batch_norm": lambda query, gains, offsets: F.batch_norm(query, None, None, gains, offsets, training=True),
        "batch_norm in evaluation": lambda x, row: F.batch_norm(x, row.detach(), row.detach().abs(), row),
        "softmax": lambda cube: cube.softmax(-1),
        "softmax of columns": lambda weight: F.softmax(weight, 0),
        "log_softmax": lambda x: x.log_softmax(1),
        "logsumexp": lambda cube: cube.logsumexp((0, 2)),
        "dropout in evaluation": lambda x: F.dropout(x, 0.5, training=False),
    },
}
