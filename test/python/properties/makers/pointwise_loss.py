from graphs import Op

from .glue import repeating

THRESHOLD = 0.75


def _loss(g, name, x, target, loss, attributes="", **options):
    weights = [g.argument(0.5 + g.draw_uniform(repeating(g, x.shape)))] if g.chance(0.4) else []
    reduction = g.choose("none", "sum", "sum", "mean", "batch_mean", *["weighted_mean"] * len(weights))

    def function(x, target, *weights):
        terms = loss(x, target) * weights[0] if weights else loss(x, target)
        if reduction == "none":
            return terms
        if reduction == "weighted_mean":
            return terms.total() / weights[0].total()
        return terms.total() / {"sum": 1, "mean": terms.centre.numel(), "batch_mean": x.shape[0]}[reduction]

    syntax = f"{reduction} $0, $1{' weight $2' * len(weights)} {attributes}"
    return Op(name, syntax, [x, target, *weights], function, ("f32", "f32"), gives_sum=reduction != "none", **options)


def _distance(g, name, loss, attributes=""):
    x = g.pick()
    return _loss(g, name, x, g.operand(repeating(g, x.shape)), lambda x, target: loss(x - target), attributes)


def mse_loss(g):
    return _distance(g, "mse_loss", lambda d: d * d)


def l1_loss(g):
    return _distance(g, "l1_loss", lambda d: d.abs())


def _huber(d):
    is_near = d.centre.abs() < THRESHOLD
    return (0.5 * d * d).only(is_near) + (THRESHOLD * (d.abs() - 0.5 * THRESHOLD)).only(~is_near)


def smooth_l1_loss(g):
    return _distance(g, "smooth_l1_loss", lambda d: _huber(d) / THRESHOLD, f"{{beta = {THRESHOLD}}}")


def huber_loss(g):
    return _distance(g, "huber_loss", _huber, f"{{delta = {THRESHOLD}}}")


def _probabilities(g, shape):
    return g.argument(0.02 + 0.96 * g.draw_uniform(shape))


def binary_cross_entropy(g):
    shape = g.pick().shape

    def loss(x, target):
        return (target - 1) * (1 - x).log() - target * x.log()

    return _loss(g, "binary_cross_entropy", _probabilities(g, shape), _probabilities(g, shape), loss, deciding=2)


def _softplus(x):
    largest = x.constant(x.centre.clamp(min=0))
    return ((x - largest).exp() + (-largest).exp()).log() + largest


def binary_cross_entropy_with_logits(g):
    x = g.pick()

    def loss(x, target):
        return (1 - target) * _softplus(x) + target * _softplus(-x)

    return _loss(g, "binary_cross_entropy_with_logits", x, _probabilities(g, x.shape), loss, deciding=2)


def kl_div(g):
    x = g.pick()
    if g.chance(0.5):
        return _loss(g, "kl_div", x, _probabilities(g, x.shape), lambda x, target: target * (target.log() - x))
    return _loss(g, "kl_div", x, g.operand(x.shape), lambda x, target: target.exp() * (target - x), "{log_target}")


MAKERS = [mse_loss, l1_loss, smooth_l1_loss, huber_loss, binary_cross_entropy, binary_cross_entropy_with_logits, kl_div]
