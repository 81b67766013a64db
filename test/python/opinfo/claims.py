"""The entries of PyTorch's OpInfo database that Halfulp supports. docs/reference/pytorch-ops.md is made from this."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F

# How a claim's samples are judged, where that is not by one rounding.
RANDOM = "where it draws random numbers, only types and shapes are compared"
UNINITIALIZED = "gives zeros; only types and shapes are compared"
ROUNDS_INSIDE = "rounds inside"
CANCELS = "over two elements its gradient cancels, and errs as its terms do"
TIES = "of equal elements it takes the first (N10), so where there are any, only values are compared"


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


def _has_a_mask(sample):
    return any(x.dtype == torch.bool for x in sample.tensors)


def _is_of_integers(sample):
    return not sample.dtype.is_floating_point


def _has_a_singular_order(sample):
    order = (*sample.args, sample.kwargs.get("ord"))[1]
    return order in ("nuc", 2, -2)


NO_INTEGERS = Limit("no integers", "of integers are not supported", _is_of_integers)
NO_VOLUMES = Limit("no volumes", "aten.grid_sampler_3d", lambda sample: sample.args[0].dim() == 5)
POSITIONS_IN_A_TENSOR = Limit("no positions in a tensor", "cannot compile", lambda sample: len(sample.tensors) > 1)
READING_BY_MASK = Limit("no mask, since the result's size would depend on its values", "cannot compile", _has_a_mask)
SINGULAR_VALUES = Limit("no matrix norm of order 2, -2 or `nuc`", "singular values", _has_a_singular_order)
COUNTS_IN_A_TENSOR = Limit("counts in a tensor need `output_size`", "output_size", lambda s: len(s.tensors) > 1)
UNKNOWN_CLASSES = Limit("needs `num_classes`", "data-dependent", lambda sample: sample.kwargs["num_classes"] < 0)
SPARSE = Limit("no `sparse`", "sparse gradients", lambda sample: sample.kwargs.get("sparse"))
MAX_NORM = Limit("no `max_norm`", "max_norm", lambda sample: sample.kwargs.get("max_norm"))

CLAIMS = {
    "Arithmetic": [
        Claim("add sub rsub mul div.no_rounding_mode true_divide neg abs square reciprocal pow addcmul addcdiv"),
        Claim("__radd__ __rsub__ __rmul__ __rpow__"),
        Claim("__rdiv__", ROUNDS_INSIDE),
        Claim("positive float_power lerp ldexp deg2rad rad2deg copysign heaviside nan_to_num"),
        Claim("maximum minimum max.binary min.binary fmax fmin clamp clamp_min clamp_max"),
    ],
    "Whole numbers": [
        Claim("floor ceil trunc frac round round.decimals_0 round.decimals_3 round.decimals_neg_3 sign sgn signbit"),
        Claim("div.trunc_rounding div.floor_rounding floor_divide fmod remainder __rmod__"),
        Claim("bitwise_left_shift bitwise_right_shift"),
    ],
    "Functions": [
        Claim("exp exp2 expm1 log log2 log10 log1p logaddexp logaddexp2 xlogy special.xlog1py sqrt rsqrt hypot"),
        Claim("sin cos tan asin acos atan atan2 sinc sinh cosh tanh asinh acosh atanh"),
        Claim("erf erfc erfinv special.ndtr sigmoid logit"),
    ],
    "Activations": [
        Claim("F.relu F.relu6 F.leaky_relu F.prelu F.hardtanh F.threshold F.hardshrink F.softshrink F.tanhshrink"),
        Claim("F.gelu F.silu F.mish F.elu F.selu F.celu F.glu F.softplus F.softsign F.logsigmoid"),
        Claim("F.hardsigmoid F.hardswish"),
    ],
    "Logic": [
        Claim("eq ne lt le gt ge isclose isnan isinf isposinf isneginf isfinite where masked_fill tril triu"),
        Claim("logical_and logical_or logical_xor logical_not"),
        Claim("bitwise_and bitwise_or bitwise_xor bitwise_not __rand__ __ror__ __rxor__"),
    ],
    "Casts and creation": [
        Claim("to bfloat16 half float double bool byte char short int long clone contiguous"),
        Claim("zeros ones full zeros_like ones_like full_like new_zeros new_ones new_full scalar_tensor"),
        Claim("arange eye fill zero_ linspace linspace.tensor_overload logspace logspace.tensor_overload"),
        Claim("empty empty_like new_empty new_empty_strided", UNINITIALIZED),
        Claim("empty_strided", UNINITIALIZED, function=torch.empty_strided),
    ],
    "Shapes": [
        Claim("view view_as reshape reshape_as ravel flatten unflatten squeeze squeeze.multiple unsqueeze"),
        Claim("atleast_1d atleast_2d atleast_3d expand expand_as broadcast_to broadcast_tensors repeat tile"),
        Claim("repeat_interleave", COUNTS_IN_A_TENSOR),
        Claim("meshgrid.variadic_tensors meshgrid.list_of_tensors cartesian_prod"),
        Claim("permute transpose t T mT H mH movedim flip fliplr flipud rot90 roll"),
        Claim("constant_pad_nd F.pad.constant F.pad.reflect F.pad.replicate F.pad.replicate_negative F.pad.circular"),
        Claim("alias_copy view_copy expand_copy squeeze_copy unsqueeze_copy permute_copy transpose_copy t_copy"),
    ],
    "Pieces": [
        Claim("slice select split split.list_args split_with_sizes chunk unbind hsplit vsplit dsplit unfold"),
        Claim("narrow tensor_split", POSITIONS_IN_A_TENSOR),
        Claim("unsafe_split unsafe_chunk narrow_copy unbind_copy split_with_sizes_copy unfold_copy diagonal_copy"),
        Claim("cat stack hstack vstack dstack column_stack block_diag"),
        Claim("diagonal linalg.diagonal diag diagflat diag_embed slice_scatter select_scatter diagonal_scatter"),
    ],
    "Lookups and scatters": [
        Claim("__getitem__", READING_BY_MASK),
        Claim("index_select gather take take_along_dim isin"),
        Claim("F.embedding F.embedding_bag", SPARSE, MAX_NORM),
        Claim("index_put index_add index_copy index_fill put masked_scatter scatter scatter_add scatter_reduce.sum"),
        Claim("scatter_reduce.mean scatter_reduce.prod scatter_reduce.amax scatter_reduce.amin"),
        Claim("index_reduce.mean index_reduce.prod index_reduce.amax index_reduce.amin"),
    ],
    "Reductions": [
        Claim("sum sum_to_size mean amax amin argmax argmin any all logsumexp trace"),
        Claim("max.reduction_with_dim max.reduction_no_dim min.reduction_with_dim min.reduction_no_dim"),
        Claim("prod aminmax nansum nanmean count_nonzero cumprod cummax cummin logcumsumexp"),
        Claim("cumsum diff gradient trapezoid trapz cumulative_trapezoid"),
    ],
    "Sorting and counting": [
        Claim("sort argsort msort topk kthvalue median nanmedian mode", TIES),
        Claim("searchsorted bucketize histc"),
        Claim("F.one_hot", UNKNOWN_CLASSES),
    ],
    "Statistics and distances": [
        Claim("var var.unbiased std std.unbiased var_mean var_mean.unbiased std_mean std_mean.unbiased"),
        Claim("norm.fro norm.inf linalg.vector_norm norm renorm"),
        Claim("linalg.norm linalg.matrix_norm", SINGULAR_VALUES),
        Claim("dist cdist F.pdist F.pairwise_distance F.cosine_similarity"),
    ],
    "Products": [
        Claim("F.linear F.bilinear matmul __rmatmul__ mm bmm mv dot vdot inner outer linalg.vecdot linalg.multi_dot"),
        Claim("addmm addmm.decomposed baddbmm addbmm addmv addr einsum tensordot kron cross linalg.cross"),
        Claim("F.scaled_dot_product_attention", ROUNDS_INSIDE, RANDOM, function=F.scaled_dot_product_attention),
    ],
    "Convolutions and pools": [
        Claim("F.conv1d F.conv2d F.conv3d F.conv_transpose1d F.conv_transpose2d F.conv_transpose3d", NO_INTEGERS),
        Claim("F.max_pool1d F.max_pool2d F.max_pool3d F.avg_pool1d F.avg_pool2d F.avg_pool3d", NO_INTEGERS),
        Claim("F.adaptive_max_pool1d F.adaptive_max_pool2d F.adaptive_max_pool3d"),
        Claim("F.adaptive_avg_pool1d F.adaptive_avg_pool2d F.adaptive_avg_pool3d"),
        Claim("F.max_unpool1d.grad F.max_unpool2d.grad F.max_unpool3d.grad"),
    ],
    "Images": [
        Claim("F.interpolate.nearest F.interpolate.nearest-exact F.interpolate.area F.interpolate.linear"),
        Claim("F.interpolate.bilinear F.interpolate.trilinear F.interpolate.bicubic _upsample_bilinear2d_aa"),
        Claim("F.upsample_nearest F.upsample_bilinear F.unfold F.pixel_shuffle F.pixel_unshuffle F.channel_shuffle"),
        Claim("F.grid_sample grid_sampler_2d", NO_VOLUMES),
    ],
    "Norms": [
        Claim("softmax softmax.with_dtype log_softmax log_softmax.with_dtype F.softmin F.softmin.with_dtype"),
        Claim("F.layer_norm F.rms_norm F.group_norm F.instance_norm F.normalize"),
        Claim("F.batch_norm", CANCELS),
        Claim("F.local_response_norm", NO_INTEGERS),
        Claim("native_layer_norm native_group_norm torch.ops.aten._safe_softmax.default"),
        Claim("F.dropout", RANDOM, function=F.dropout),
    ],
    "Losses": [
        Claim("F.cross_entropy F.nll_loss F.mse_loss F.l1_loss F.smooth_l1_loss F.huber_loss F.kl_div"),
        Claim("F.binary_cross_entropy F.binary_cross_entropy_with_logits F.poisson_nll_loss"),
        Claim("F.margin_ranking_loss F.hinge_embedding_loss F.cosine_embedding_loss F.triplet_margin_loss"),
        Claim("F.soft_margin_loss F.multi_margin_loss F.multilabel_soft_margin_loss"),
    ],
}
CLAIM_OF = {name: claim for claims in CLAIMS.values() for claim in claims for name in claim.names}
