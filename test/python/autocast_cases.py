"""Forms of ops that test/python/cases lacks, and that autocast may treat in a way of their own."""

import torch
import torch.nn.functional as F
from harness import BF16, F16, F32, F64


def told(op):
    return lambda x: [op(x, dtype) for dtype in (BF16, F16, F32, F64)]


def add_in_place(x, y):
    x = x.clone()
    x += y.exp()
    return x


FAMILIES = {
    "told its type": {
        "sum": told(lambda x, dtype: x.sum(0, dtype=dtype)),
        "mean": told(lambda x, dtype: x.mean(dtype=dtype)),
        "cumsum": told(lambda x, dtype: x.cumsum(0, dtype=dtype)),
        "softmax": told(lambda x, dtype: x.softmax(0, dtype=dtype)),
        "log_softmax": told(lambda x, dtype: x.log_softmax(0, dtype=dtype)),
        "zeros_like": told(lambda x, dtype: torch.zeros_like(x.exp(), dtype=dtype)),
        "to": told(lambda x, dtype: x.exp().to(dtype)),
        "vector norm": lambda x: (torch.linalg.vector_norm(x, dtype=F32), x.norm(dtype=F64)),
        "matrix norm": lambda x: torch.linalg.matrix_norm(x, 1, dtype=F32),
    },
    "other names": {
        "special": lambda x: (torch.special.softmax(x, 0), torch.special.log_softmax(x, 0), torch.special.erf(x)),
        "special logsumexp": lambda x: torch.special.logsumexp(x, 0),
        "softmin": lambda x: F.softmin(x, 0),
        "linalg matmul": lambda x, matrix: torch.linalg.matmul(x, matrix),
        "einsum with no sum": lambda row, vector: torch.einsum("m,n->mn", row, vector),
        "einsum of one term": lambda column: torch.einsum("ik,jk->ij", column, column),
        "norm": lambda x: (x.norm(), x.norm(1, 0), torch.ops.aten.norm(x, 3), torch.frobenius_norm(x, [0, 1])),
        "linalg norm": lambda x: [torch.linalg.norm(x, order) for order in (None, "fro", 1)],
        "matrix norm": lambda x: [torch.linalg.matrix_norm(x, order) for order in ("fro", -1)],
        "dist": lambda x, y: x.dist(y),
        "with the mean": lambda x: (*torch.var_mean(x), *torch.std_mean(x, 0)),
        "concat": lambda x, y: (torch.concat([x, y]), torch.concatenate([x, y])),
    },
    "other ranks": {
        "pads": lambda signal, image, volume: [
            F.pad(x, (1, 1) * (x.dim() - 2), mode)
            for x in (signal, image, volume)
            for mode in ("reflect", "replicate", "circular")
        ],
        "pools of 1": lambda signal: (
            F.max_pool1d(signal, 2),
            F.avg_pool1d(signal, 2),
            F.adaptive_avg_pool1d(signal, 2),
        ),
        "pools of 2": lambda image: (F.avg_pool2d(image, 2), F.adaptive_max_pool2d(image, 2)),
        "pools of 3": lambda volume: (
            *(F.max_pool3d(volume, 2), *F.max_pool3d(volume, 2, return_indices=True)),
            *(F.adaptive_avg_pool3d(volume, 2), F.adaptive_max_pool3d(volume, 2)),
        ),
        "conv3d": lambda volume: F.conv3d(volume, volume),
        "transposed": lambda signal, image: (
            F.conv_transpose1d(signal, signal[:4]),
            F.conv_transpose2d(image, image[:4]),
        ),
        "convolution": lambda image: torch.convolution(image, image, None, [1, 1], [0, 0], [1, 1], False, [0, 0], 1),
    },
    "other scatters": {
        # Fake CUDA tensors would accept mixed types here, which the ops do not.
        "index_add": lambda x: x.index_add(0, torch.arange(5), x, alpha=2),
        "index_copy": lambda x: x.index_copy(0, torch.arange(5), -x),
        "index_fill": lambda x, labels, scalar: (x.index_fill(1, labels, 2), x.index_fill(1, labels, scalar)),
        "scatter": lambda x, picks, y: (x.scatter(1, picks, 2), x.scatter(1, picks[:, :1], y)),
        "scatter_reduce": lambda x, picks, y: x.scatter_reduce(1, picks, y, "sum"),
    },
    "other losses": {
        "nll": lambda x, labels, row: (F.nll_loss(x, labels), F.nll_loss(x, labels, row.detach())),
        "nll of images": lambda hyper, cube_labels: F.nll_loss(hyper, cube_labels),
        "with logits": lambda x, p, row: F.binary_cross_entropy_with_logits(x, p, pos_weight=row.detach()),
        "l1": lambda x, y: F.l1_loss(x, y),
        "mse": lambda x, y, p: [F.mse_loss(x, y, reduction=each, weight=p.detach()) for each in ("none", "mean")],
        "huber": lambda x, y, p: (F.huber_loss(x, y), F.huber_loss(x, y, weight=p.detach())),
        "smooth l1": lambda x, y: (F.smooth_l1_loss(x, y), F.smooth_l1_loss(x, y, beta=0.0)),
    },
    "decomposed products": {
        "scaled": lambda x, row: (torch.addmm(x, x[:, :5], x, beta=2), torch.addmv(row, x.T, x[:, 0])),
        "of vectors": lambda row: (torch.addr(row, row, row), row.vdot(row), row.inner(row), row.kron(row)),
        "of matrices": lambda x: (x.inner(x), torch.tensordot(x, x), torch.linalg.vecdot(x, x), x.trace()),
        "of three": lambda x: (torch.linalg.multi_dot([x, x.T, x]), torch.einsum("ij,kj,kl", x, x, x)),
        "without a product": lambda x: (torch.einsum("ij->j", x), torch.cross(x[:, :3], x[:, :3], 1)),
        "of batches": lambda cube: (
            torch.addbmm(cube[0, :, :5], cube, cube.mT),
            F.bilinear(*cube[:, :, :5], cube[..., :5]),
        ),
    },
    "decomposed others": {
        "resized": lambda image: [F.interpolate(image, 3, mode=mode) for mode in ("nearest", "bilinear")],
        "windows": lambda image: (F.unfold(image, 2), F.lp_pool2d(image, 2, 2), F.local_response_norm(image, 2)),
        "sampled": lambda image: F.grid_sample(image, image[..., :2], align_corners=True),
        "distances": lambda x: (torch.cdist(x, x), F.pairwise_distance(x, x), x.renorm(2, 0, 1), x.sum_to_size(1, 19)),
        "losses": lambda x: (F.soft_margin_loss(x, x), F.triplet_margin_loss(x, x, x), F.poisson_nll_loss(x, x)),
        "whole losses": lambda x: (F.multilabel_soft_margin_loss(x, x), F.gaussian_nll_loss(x, x, 0.5)),
        "inner forms": lambda x: (torch._softmax(x, 0, False), torch.native_layer_norm(x, [19], None, None, 0.1)[0]),
        "moved": lambda x, y: (torch.hstack([x.exp(), y]), x.exp().diag(), x.exp().select_scatter(y[0], 0, 1)),
    },
    "after an op that autocast knows": {
        "alpha": lambda x, y: torch.add(x.exp(), y, alpha=2),
        "addcmul": lambda x, y: y.addcmul(x.exp(), y),
        "cat": lambda x, y: torch.cat([x.exp(), y]),
        "stack": lambda x, y: torch.stack([x.exp(), y]),
        "repeat": lambda x: x.exp().repeat(2, 1),
        "type_as": lambda x, y: (-x).type_as(y.exp()),
        "like": lambda x: (torch.ones_like(x.exp()), x.exp().new_full((2,), 3), x.exp().fill_(1)),
        "masked_fill": lambda x, mask, scalar: x.exp().masked_fill(mask, scalar),
        "in place": add_in_place,
    },
}
