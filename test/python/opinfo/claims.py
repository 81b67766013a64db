"""The entries of PyTorch's OpInfo database that Halfulp supports. docs/reference/pytorch-ops.md is made from this."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F

# How a claim's samples are judged, where that is not by one rounding.
RANDOM = "where it draws random numbers, only types and shapes are compared"
UNINITIALIZED = "gives zeros; only types and shapes are compared"
ROUNDS_INSIDE = "rounds inside"


@dataclass(frozen=True)
class Limit:
    """The samples to which it `applies` may be refused, with `refusal` in the message."""

    text: str
    refusal: str
    applies: Callable


class Claim:
    def __init__(self, names, *remarks, function=None):
        """`F.` stands for `nn.functional.`. `function` replaces a wrapper of the entry's that Dynamo cannot trace."""
        self.names = names.replace("F.", "nn.functional.").split()
        self.limits = [each for each in remarks if isinstance(each, Limit)]
        self.notes = [each for each in remarks if isinstance(each, str)]
        self.function = function


CLAIMS = {
    "Arithmetic": [
        Claim("add sub rsub mul div.no_rounding_mode true_divide neg abs square reciprocal pow addcmul addcdiv"),
        Claim("__radd__ __rsub__ __rmul__ __rpow__"),
        Claim("__rdiv__", ROUNDS_INSIDE),
        Claim("maximum minimum max.binary min.binary clamp clamp_min clamp_max"),
    ],
    "Functions": [
        Claim("exp log sqrt rsqrt sin cos tanh erf sigmoid"),
    ],
    "Activations": [
        Claim("F.relu F.relu6 F.leaky_relu F.hardtanh F.gelu F.silu"),
    ],
    "Logic": [
        Claim("eq ne lt le gt ge isnan isinf isfinite where masked_fill tril triu"),
        Claim("logical_and logical_or logical_xor logical_not"),
        Claim("bitwise_and bitwise_or bitwise_xor bitwise_not __rand__ __ror__ __rxor__"),
    ],
    "Casts and creation": [
        Claim("to bfloat16 half float double bool char short int long clone contiguous"),
        Claim("zeros ones full zeros_like ones_like full_like new_zeros new_ones new_full scalar_tensor"),
        Claim("arange eye fill zero_"),
        Claim("empty empty_like new_empty", UNINITIALIZED),
    ],
    "Shapes": [
        Claim("view view_as reshape reshape_as ravel flatten unflatten squeeze squeeze.multiple unsqueeze"),
        Claim("expand expand_as broadcast_to broadcast_tensors repeat tile repeat_interleave"),
        Claim("permute transpose t T mT movedim flip roll"),
        Claim("slice select narrow split split.list_args split_with_sizes chunk unbind cat stack"),
        Claim("constant_pad_nd F.pad.constant F.pad.reflect F.pad.replicate F.pad.replicate_negative F.pad.circular"),
    ],
    "Lookups and scatters": [
        Claim("__getitem__ index_select gather F.embedding F.embedding_bag"),
        Claim("index_put index_add index_copy index_fill scatter scatter_add scatter_reduce.sum"),
    ],
    "Reductions": [
        Claim("sum mean amax amin argmax argmin any all cumsum diff logsumexp"),
        Claim("max.reduction_with_dim max.reduction_no_dim min.reduction_with_dim min.reduction_no_dim"),
        Claim("var var.unbiased std std.unbiased var_mean var_mean.unbiased std_mean std_mean.unbiased"),
        Claim("norm norm.fro norm.inf linalg.vector_norm linalg.norm linalg.matrix_norm dist"),
    ],
    "Products": [
        Claim("F.linear matmul __rmatmul__ mm bmm mv dot outer addmm addmm.decomposed baddbmm einsum"),
        Claim("F.scaled_dot_product_attention", ROUNDS_INSIDE, RANDOM, function=F.scaled_dot_product_attention),
    ],
    "Convolutions and pools": [
        Claim("F.conv1d F.conv2d F.conv3d F.conv_transpose1d F.conv_transpose2d F.conv_transpose3d"),
        Claim("F.max_pool1d F.max_pool2d F.max_pool3d F.avg_pool1d F.avg_pool2d F.avg_pool3d"),
        Claim("F.adaptive_max_pool1d F.adaptive_max_pool2d F.adaptive_max_pool3d"),
        Claim("F.adaptive_avg_pool1d F.adaptive_avg_pool2d F.adaptive_avg_pool3d"),
    ],
    "Norms": [
        Claim("softmax softmax.with_dtype log_softmax log_softmax.with_dtype F.softmin F.softmin.with_dtype"),
        Claim("F.layer_norm F.rms_norm F.group_norm F.instance_norm F.batch_norm F.normalize F.cosine_similarity"),
        Claim("F.dropout", RANDOM, function=F.dropout),
    ],
    "Losses": [
        Claim("F.cross_entropy F.nll_loss F.mse_loss F.l1_loss F.smooth_l1_loss F.huber_loss F.kl_div"),
        Claim("F.binary_cross_entropy F.binary_cross_entropy_with_logits"),
    ],
}
CLAIM_OF = {name: claim for claims in CLAIMS.values() for claim in claims for name in claim.names}
