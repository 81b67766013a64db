"""Convolutions and pools. test_windows.py has many more geometries."""

import torch.nn.functional as F

FAMILIES = {
    "windows": {
        "conv1d": lambda signal, taps: F.conv1d(signal, taps, padding="same", groups=2),
        "conv2d": lambda image, filters, bias: F.conv2d(image, filters, bias, stride=(1, 2), padding=1),
        "depthwise conv2d": lambda image, stencils: F.conv2d(image, stencils, groups=4),
        "conv_transpose3d": lambda volume, cubes: F.conv_transpose3d(volume, cubes, stride=2),
        "max_pool2d": lambda image: F.max_pool2d(image, 3, 2, 1),
        "avg_pool3d": lambda volume: F.avg_pool3d(volume, 2),
        "adaptive_max_pool1d": lambda signal: F.adaptive_max_pool1d(signal, 3, return_indices=True),
        "adaptive_avg_pool2d": lambda image: F.adaptive_avg_pool2d(image, 1),
        "reflecting pad": lambda image: F.pad(image, (2, 1, 0, 3), "reflect"),
    },
}
