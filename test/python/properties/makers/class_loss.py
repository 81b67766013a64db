import torch
import torch.nn.functional as F
from graphs import Op

from .softmax import log_probabilities, without

IGNORED = -100


def _class_loss(g, name, surprise, has_probabilities=False, smoothing=0.0):
    """Each line's loss is the sum over classes of `surprise`, the target's share and the weight."""
    x, reduction = g.pick(), g.choose("none", "sum", "mean")
    axis = min(len(x.shape) - 1, 1)
    classes, lines = x.shape[axis], without(x.shape, [axis])
    indices = g.draw_integers(lines, classes).where(g.draw_uniform(lines) < 0.8, IGNORED)
    target = g.argument(g.draw_uniform(x.shape) if has_probabilities else indices)
    weights = [g.argument(0.5 + g.draw_uniform([classes]), is_constant=not has_probabilities)] if g.chance(0.5) else []

    def function(x, target, *weights):
        kept = torch.ones(x.shape, dtype=torch.bool).select(axis, 0) if has_probabilities else target != IGNORED
        chosen = target if has_probabilities else x.constant(F.one_hot(target * kept, classes).movedim(-1, axis))
        weight = weights[0].reshape(-1, *[1] * (len(x.shape) - axis - 1)) if weights else 1
        shares = chosen * (1 - smoothing) + x.constant(smoothing) / classes if smoothing else chosen
        losses = (shares * weight * surprise(x, axis)).sum([axis]).only(kept)
        if reduction != "mean":
            return losses if reduction == "none" else losses.total()
        return losses.total() / (kept.sum() if has_probabilities else (chosen * weight).sum([axis]).only(kept).total())

    syntax = f"{reduction} $0, $1{' weight $2' * len(weights)}" + f" {{label_smoothing = {smoothing}}}" * bool(
        smoothing
    )
    statistics = [lines] * 2 if name == "cross_entropy" else []
    return Op(name, syntax, [x, target, *weights], function, ("f32", "f32"), statistics=statistics)


def cross_entropy(g):
    return _class_loss(
        g, "cross_entropy", lambda x, axis: -log_probabilities(x, axis), g.chance(0.3), g.choose(0.0, 0.0, 0.1)
    )


def nll_loss(g):
    return _class_loss(g, "nll_loss", lambda x, axis: -x)


MAKERS = [cross_entropy, nll_loss]
