import torch
from graphs import Op

F32_ON_CUDA = ("follow", "f32")


def without(shape, axes):
    return [size for axis, size in enumerate(shape) if axis not in axes]


def shift(x, axes):
    return x - x.centre.amax(axes, keepdim=True)


def log_probabilities(x, axis):
    shifted = shift(x, [axis])
    return shifted - shifted.exp().sum([axis], keep=True).log()


def softmax(g):
    x = g.pick()
    axis = g.axis(x)

    def forward(x):
        weights = shift(x, [axis]).exp()
        return weights / weights.sum([axis], keep=True)

    def backward(dy, y, x):
        return [y * (dy - (dy * y).sum([axis], keep=True))]

    return Op("softmax", f"$0 along {axis}", [x], forward, F32_ON_CUDA, backward=backward)


def log_softmax(g):
    x = g.pick()
    axis = g.axis(x)
    statistics = [without(x.shape, [axis])] * 2
    return Op(
        "log_softmax", f"$0 along {axis}", [x], lambda x: log_probabilities(x, axis), F32_ON_CUDA, statistics=statistics
    )


def logsumexp(g):
    x = g.pick()
    axes = g.axes(x)

    def forward(x):
        return shift(x, axes).exp().sum(axes).log() + x.centre.amax(axes)

    return Op("logsumexp", f"$0 over {axes}", [x], forward, F32_ON_CUDA)


def logcumsumexp(g):
    x = g.pick()
    axis = g.axis(x)
    if x.data.numel() * x.shape[axis] > 200_000:
        return None

    def forward(x):
        lines = x.map(lambda t: t.movedim(axis, -1))
        greatest, length = lines.centre.cummax(-1).values, x.shape[axis]
        is_term = torch.ones(length, length, dtype=torch.bool).tril()
        exponents = (lines.map(lambda t: t[..., None, :]) - greatest[..., None]).only(is_term)
        # A term comes down to its result's scale in up to four steps, each with an `exp` and a product.
        terms = exponents.exp().only(is_term).blur(12 * x.epsilon)
        return (terms.sum([-1]).log() + greatest).map(lambda t: t.movedim(-1, axis))

    return Op("logcumsumexp", f"$0 along {axis}", [x], forward)


MAKERS = [softmax, log_softmax, logsumexp, logcumsumexp]
