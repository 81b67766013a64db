"""Judges results and gradients against PyTorch in f64, by one bound for all ops.

An element may differ from the exact one by half a unit in the last place of its own type (N3), plus the error of
working in f32. That error is `GROWTH` times one f32 rounding of the largest element, and as much again of the
tensor's sensitivity to f32, which is large where terms cancel.
"""

import contextlib
import functools
import itertools

import torch
from harness import BF16, F32, F64, gradients, normal

from .samples import tensors_in

F32_ROUNDING = 2.0**-24
GROWTH = 16
# The bound of an op that rounds inside, in roundings of the tensor's largest element.
INNER_ROUNDINGS = 4


def seeds_for(outputs):
    """Exact in every floating type."""
    return [(normal(*each.shape, seed=index) * 16).round() / 16 for index, each in enumerate(outputs)]


@contextlib.contextmanager
def _default_dtype(dtype):
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(F32)


def _in_type(sample, dtype, change=lambda x: x):
    def convert(x):
        return change(x.detach().to(dtype, copy=True)).requires_grad_(x.requires_grad) if x.is_floating_point() else x

    return sample.mapped(torch.Tensor, convert).mapped(torch.dtype, lambda t: dtype if t.is_floating_point else t)


def _call(sample):
    return tensors_in(sample.function(*sample.args, **sample.kwargs))


def _in_pytorch(sample, dtype=F64, change=lambda x: x, rounded=None):
    """The results and the gradients. Backward reads `rounded` where it would read the results."""
    wide = _in_type(sample, dtype, change)
    with _default_dtype(dtype):
        outputs = _call(wide)
    for output, ours in zip(outputs, rounded or (), strict=False):
        if output.requires_grad and not output._is_view():
            output.data.copy_(ours.detach())
    seeds = [change(each) for each in seeds_for(outputs)]
    return [each.detach().clone() for each in outputs] + gradients(outputs, wide.tensors, seeds)


def eager_types(sample):
    """Those of the results. Where PyTorch has no bf16 kernel, bf16 takes the place of f32."""
    try:
        outputs = _call(sample.mapped(torch.Tensor, lambda x: x.clone()))
        return [(y.dtype, y.shape, y.requires_grad) for y in outputs]
    except NotImplementedError:
        return [(BF16 if y.dtype == F32 else y.dtype, y.shape, y.requires_grad) for y in _call(_in_type(sample, F32))]


def draws_random_numbers(sample):
    before = torch.get_rng_state()
    _call(_in_type(sample, F64))
    return not torch.equal(before, torch.get_rng_state())


def _largest(x):
    return x.abs().nan_to_num(0, 0, 0).max().item() if x.numel() else 0.0


def _sensitivities(sample, exact):
    """What f32 costs each tensor: how far a rounding of each operand moves it, or how far PyTorch's f32 is off."""

    def distances(found):
        return [
            torch.zeros(()) if y is None else (x.double() - y.double()).abs() for x, y in zip(found, exact, strict=True)
        ]

    def moved(frequency, step):
        # By a function of the value, so that ties stay ties.
        return distances(_in_pytorch(sample, F64, lambda x: x * (1 + step * (frequency * x).cos().nan_to_num())))

    # A jump, such as that of floor at an integer, lies on one side only and is no excuse.
    draws = [map(torch.minimum, moved(each, F32_ROUNDING), moved(each, -F32_ROUNDING)) for each in (1009, 7919, 104729)]
    return [max(map(_largest, each)) for each in zip(*draws, distances(_in_pytorch(sample, F32)), strict=True)]


def _half_ulp(x, dtype):
    info = torch.finfo(dtype)
    return x.abs().clamp(info.smallest_normal, info.max).log2().floor().exp2() * info.eps / 2


def _mismatch(actual, exact, slack):
    if actual.is_floating_point():
        rounded = exact.to(actual.dtype)
        is_close = (actual.double() - exact).abs() <= _half_ulp(exact.double(), actual.dtype) + slack
        wrong = ~(is_close | (actual == rounded) | (actual.isnan() & exact.isnan()))
    else:
        wrong = actual != exact
    if not wrong.any():
        return None
    pairs = list(zip(actual[wrong][:3].tolist(), exact[wrong][:3].tolist(), strict=True))
    return f"{wrong.sum()} of {wrong.numel()} elements are wrong: {pairs}"


def faults(sample, outputs, found, rounds_inside=False, cancels=False):
    """What is wrong with a sample's `outputs`, and with the gradients that were `found` for its tensors."""
    exact = _in_pytorch(sample)
    # An op's definition may have backward read its rounded result, as tanh's does (N3).
    from_rounded = functools.cache(lambda: _in_pytorch(sample, rounded=outputs))
    sensitivities = functools.cache(lambda: _sensitivities(sample, exact))
    names = [f"result {index}" for index in range(len(outputs))] + [f"gradient {index}" for index in range(len(found))]
    for place, name, actual, wanted in zip(itertools.count(), names, [*outputs, *found], exact):
        if actual is None and wanted is None:
            continue
        # A gradient of zeros and none at all train alike.
        actual = torch.zeros_like(wanted) if actual is None else actual.detach()
        wanted = torch.zeros_like(actual, dtype=F64) if wanted is None else wanted
        largest = _largest(wanted.double())
        # A norm's input gradient is a difference of terms about as large as the other gradients.
        terms = (
            max(map(_largest, filter(torch.is_tensor, exact[len(outputs) :])))
            if cancels and name == "gradient 0"
            else 0
        )
        slack = F32_ROUNDING * (GROWTH * largest + terms)
        if rounds_inside and actual.is_floating_point():
            slack += INNER_ROUNDINGS * torch.finfo(actual.dtype).eps / 2 * largest
        if not _mismatch(actual, wanted, slack):
            continue
        growth = torch.finfo(sample.dtype).eps / 2 / F32_ROUNDING if rounds_inside and sample.dtype == BF16 else GROWTH
        slack += growth * sensitivities()[place]
        mismatch = _mismatch(actual, wanted, slack)
        if mismatch and (from_rounded()[place] is None or _mismatch(actual, from_rounded()[place], slack)):
            yield f"{name}: {mismatch}"


def faults_among_ties(sample, outputs):
    """PyTorch leaves open which of equal elements it takes. `argsort` is held to the values that it points at."""
    actual, wanted = outputs[0].detach(), _call(_in_type(sample, F64))[0].detach()
    if sample.entry == "argsort":
        dim = sample.kwargs.get("dim", (*sample.args[1:], -1)[0])
        actual, wanted = (sample.args[0].detach().gather(dim, each) for each in (actual, wanted))
    return list(filter(None, [_mismatch(actual, wanted, 0)]))
