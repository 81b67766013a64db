"""Losses. A rule for the overload `functional` takes the arguments of the function in torch.nn.functional."""

from collections.abc import Mapping

from .._trace import Number, Size, UnsupportedError
from .builder import Builder, ResultType, rule, wide_type
from .ir import Value, keyword_slots

# By ATen's number for each.
_REDUCTIONS = ("none", "mean", "sum")


def _reduction(size_average: bool | None, reduce: bool | None, reduction: str) -> str:
    """The two deprecated arguments win, and each counts as true unless it is given."""
    if size_average is None and reduce is None:
        return "mean" if reduction == "elementwise_mean" else reduction
    return "none" if reduce is False else "sum" if size_average is False else "mean"


def _emit(
    b: Builder,
    name: str,
    reduction: str,
    x: Value,
    target: Value,
    attributes: Mapping[str, float | int | str] | None = None,
    results: list[ResultType] | None = None,
    **optional: Value | None,
) -> Value:
    if not b.dtype.is_floating_point:
        raise UnsupportedError("a loss of integers is not supported")
    given = {keyword: each for keyword, each in optional.items() if each is not None}
    head = f"train.{name} {reduction} {{}}, {{}}{keyword_slots(given)}"
    return b.emit(head, [x, target, *given.values()], results or [(b.dtype, b.shape)], attributes)[0]


def _class_loss(
    b: Builder,
    name: str,
    x: Value,
    target: Value,
    weight: Value | None,
    reduction: int,
    attributes: Mapping[str, float | int],
    statistics: int,
) -> Value:
    lines = [x.shape[0], *x.shape[2:]] if x.rank > 1 else []
    # An input that is one line may have its index in a vector.
    if x.rank == 1 and not target.dtype.is_floating_point:
        target = b.reshape(target, [])
    results: list[ResultType] = [(b.dtype, [] if reduction else lines), *[(wide_type(b.dtype), lines)] * statistics]
    return b.reshape(_emit(b, name, _REDUCTIONS[reduction], x, target, attributes, results, weight=weight), b.shape)


@rule("cross_entropy_loss")
def cross_entropy(
    b: Builder, x: Value, target: Value, weight: Value | None, reduction: int, ignored: Size, smoothing: Number
) -> Value:
    attributes = {"ignore_index": int(ignored)} | ({"label_smoothing": float(smoothing)} if smoothing > 0 else {})
    return _class_loss(b, "cross_entropy", x, target, weight, reduction, attributes, statistics=2)


@rule("nll_loss", "nll_loss2d", "nll_loss_nd")
def nll_loss(b: Builder, x: Value, target: Value, weight: Value | None, reduction: int, ignored: Size) -> Value:
    return _class_loss(b, "nll_loss", x, target, weight, reduction, {"ignore_index": int(ignored)}, statistics=0)


def _distance(b: Builder, name: str, x: Value, target: Value, reduction: str, weight: Value | None) -> Value:
    """PyTorch spells the weighted forms as arithmetic and a sum. Autocast widens only CUDA's power and sum."""
    autocast = b.autocast
    if weight is not None and autocast is not None:
        follows = autocast.policy == "cpu" or (name, reduction) == ("l1_loss", "none")
        autocast = autocast.defaulting(name, "follow") if follows else autocast
    with b.under(autocast):
        reduction = "weighted_mean" if reduction == "mean" and weight is not None else reduction
        return _emit(b, name, reduction, x, target, weight=weight)


@rule("mse_loss.functional")
def mse_loss(
    b: Builder, x: Value, target: Value, average: bool | None, reduce: bool | None, reduction: str, weight: Value | None
) -> Value:
    return _distance(b, "mse_loss", x, target, _reduction(average, reduce, reduction), weight)


@rule("l1_loss.functional")
def l1_loss(
    b: Builder, x: Value, target: Value, average: bool | None, reduce: bool | None, reduction: str, weight: Value | None
) -> Value:
    return _distance(b, "l1_loss", x, target, _reduction(average, reduce, reduction), weight)


@rule("smooth_l1_loss.functional")
def smooth_l1_loss(
    b: Builder, x: Value, target: Value, average: bool | None, reduce: bool | None, reduction: str, beta: Number
) -> Value:
    name, attributes = ("smooth_l1_loss", {"beta": float(beta)}) if beta != 0 else ("l1_loss", {})
    return _emit(b, name, _reduction(average, reduce, reduction), x, target, attributes)


@rule("huber_loss.functional")
def huber_loss(b: Builder, x: Value, target: Value, reduction: str, delta: Number, weight: Value | None) -> Value:
    return _emit(b, "huber_loss", _reduction(None, None, reduction), x, target, {"delta": float(delta)}, weight=weight)


@rule("mse_loss", "l1_loss")
def plain_distance(b: Builder, x: Value, target: Value, reduction: int) -> Value:
    return _emit(b, b.name.removeprefix("aten."), _REDUCTIONS[reduction], x, target)


@rule("binary_cross_entropy.functional")
def binary_cross_entropy(
    b: Builder, x: Value, target: Value, weight: Value | None, average: bool | None, reduce: bool | None, reduction: str
) -> Value:
    return _emit(b, "binary_cross_entropy", _reduction(average, reduce, reduction), x, target, weight=weight)


@rule("binary_cross_entropy_with_logits")
def binary_cross_entropy_with_logits(
    b: Builder, x: Value, target: Value, weight: Value | None, positive_weight: Value | None, reduction: int
) -> Value:
    name = "binary_cross_entropy_with_logits"
    return _emit(b, name, _REDUCTIONS[reduction], x, target, weight=weight, positive_weight=positive_weight)


@rule("kl_div.functional")
def functional_kl_div(
    b: Builder, x: Value, target: Value, average: bool | None, reduce: bool | None, reduction: str, log_target: bool
) -> Value:
    chosen = _reduction(average, reduce, reduction)
    if reduction == "batchmean":
        if chosen not in ("batchmean", "sum"):
            raise UnsupportedError("batchmean together with size_average or reduce is not supported")
        chosen = "batch_mean" if x.rank else "sum"
    return _emit(b, "kl_div", chosen, x, target, {"log_target": "unit"} if log_target else {})


@rule("kl_div")
def kl_div(b: Builder, x: Value, target: Value, reduction: int, *, log_target: bool = False) -> Value:
    return functional_kl_div(b, x, target, None, None, _REDUCTIONS[reduction], log_target)
