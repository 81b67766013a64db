"""The ops that are imported by PyTorch's own decompositions, and small ones for which it has none that fits."""

import torch

from .._trace import UnsupportedError
from .decompose import F32_ON_CPU, F32_ON_CUDA, IN_F32, decomposed, one_op, spelled

spelled("atleast_1d", "atleast_2d", "atleast_3d", "hstack", "vstack", "row_stack", "dstack", "column_stack")
spelled("tensor_split.indices", "hsplit", "vsplit", "dsplit", "fliplr", "flipud", "rot90", "block_diag")
spelled("diag", "diagflat", "diag_embed", "linalg_diagonal", "matrix_H", "mH", "adjoint")
spelled("pixel_shuffle", "pixel_unshuffle", "channel_shuffle")
spelled("alias_copy", "view_copy", "expand_copy", "squeeze_copy", "unsqueeze_copy", "narrow_copy", "unbind_copy")
spelled("permute_copy", "transpose_copy", "t_copy", "diagonal_copy", "unfold_copy", "split_with_sizes_copy")

decomposed("meshgrid", "cartesian_prod", "take_along_dim", "_weight_norm")
decomposed("_weight_norm_interface", "trapezoid", "trapz", "gradient")
decomposed("sum_to_size", "cumulative_trapezoid", "renorm", "pairwise_distance", classes=F32_ON_CUDA)
decomposed("trace", classes=F32_ON_CPU)

decomposed("margin_ranking_loss", "hinge_embedding_loss", "cosine_embedding_loss", classes=IN_F32)
decomposed("triplet_margin_loss", "poisson_nll_loss", "soft_margin_loss", classes=IN_F32)
decomposed("multilabel_soft_margin_loss.functional", "gaussian_nll_loss.functional", classes=F32_ON_CUDA)


@one_op("_cdist_forward")
@one_op("cdist", classes=IN_F32)
def cdist(x: torch.Tensor, y: torch.Tensor, order: float, _mode: int | None) -> torch.Tensor:
    """PyTorch may expand the square into a matrix product, which cancels for points that are close."""
    distances: torch.Tensor = torch.linalg.vector_norm(x.unsqueeze(-2) - y.unsqueeze(-3), order, -1)
    return distances


@one_op("_pdist_forward")
@one_op("pdist", classes=F32_ON_CUDA)
def pdist(x: torch.Tensor, order: float) -> torch.Tensor:
    count = x.size(0)
    rows, pairs = torch.arange(count), torch.arange(count * (count - 1) // 2)
    # Where each row's pairs with the rows after it start.
    starts = rows * (2 * count - rows - 1) // 2
    first = torch.searchsorted(starts, pairs, right=True) - 1
    distances: torch.Tensor = torch.linalg.vector_norm(x[first] - x[pairs - starts[first] + first + 1], order, -1)
    return distances


@one_op("isin.Tensor_Tensor")
def isin(x: torch.Tensor, members: torch.Tensor, *, assume_unique: bool, invert: bool) -> torch.Tensor:
    return (x.unsqueeze(-1) == members.flatten()).any(-1) != invert


@one_op("masked_scatter")
def masked_scatter(x: torch.Tensor, mask: torch.Tensor, source: torch.Tensor) -> torch.Tensor:
    x, mask = torch.broadcast_tensors(x, mask)  # type: ignore[no-untyped-call]
    # The places that are not set read a zero in front, so the source may be empty.
    taken = torch.where(mask, mask.flatten().cumsum(0).view(mask.shape), 0)
    return torch.where(mask, torch.constant_pad_nd(source.flatten(), [1, 0])[taken.flatten()].view(x.shape), x)


@one_op("take")
def take(x: torch.Tensor, indices: torch.Tensor) -> torch.Tensor:
    return x.flatten()[indices.flatten()].view(indices.shape)


@one_op("multi_margin_loss", classes=IN_F32)
def multi_margin_loss(
    x: torch.Tensor, target: torch.Tensor, power: float, margin: float, weight: torch.Tensor | None, reduction: int
) -> torch.Tensor:
    """PyTorch's decomposition gives a gradient where a margin is just met, and its kernel gives none."""
    scores, labels = torch.atleast_2d(x), target.reshape(-1, 1)  # type: ignore[no-untyped-call]
    shortfalls = (margin - scores.gather(1, labels) + scores).relu() ** power
    losses = shortfalls.masked_fill(torch.arange(scores.size(1)) == labels, 0).mean(1)
    losses = losses if weight is None else losses * weight[labels.flatten()]
    return (losses, losses.mean(), losses.sum())[reduction]  # type: ignore[no-any-return]


@one_op("put")
def put(x: torch.Tensor, indices: torch.Tensor, source: torch.Tensor, accumulate: bool) -> torch.Tensor:
    return x.flatten().index_put((indices.flatten(),), source.flatten(), accumulate).view(x.shape)


@one_op("repeat_interleave.self_Tensor")
def repeat_interleave(
    x: torch.Tensor, counts: torch.Tensor, dim: int | None, *, output_size: int | None
) -> torch.Tensor:
    """Counts that do not add up to `output_size` send an index out of range."""
    if output_size is None:
        raise UnsupportedError("without output_size, its size depends on its values")
    x, dim = (x.flatten(), 0) if dim is None else (x, dim)
    ends = counts.expand(x.size(dim)).cumsum(0)
    passed = torch.zeros(output_size + 1, dtype=torch.int64).index_add(0, ends, torch.ones_like(ends)).cumsum(0)
    return x.index_select(dim, passed[:-1])
