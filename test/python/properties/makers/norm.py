from graphs import Op

EPSILON = 1e-3


def _normalize(x, axes, centres=True):
    centred = x - x.mean(axes, keep=True) if centres else x
    return centred * (1 / ((centred * centred).mean(axes, keep=True) + EPSILON).sqrt())


def _norm(name, x, parameters, clause, normalize, statistics, cuda="f32", ones=0, constants=()):
    """The parameters lack `ones` trailing dimensions of the input. `clause` names the `constants` as `{}`."""

    def function(x, *operands):
        y = normalize(x, *operands[len(parameters) :])
        for kind, operand in zip(parameters, operands, strict=False):
            spread = operand.reshape(*operand.shape, *[1] * ones)
            y = y * spread if kind == "weight" else y + spread
        return y

    operands = [x, *parameters.values(), *constants]
    clauses = [f"{kind} ${position}" for position, kind in enumerate(parameters, 1)]
    clauses.append(clause.format(*(f"${position}" for position in range(1 + len(parameters), len(operands)))))
    syntax = f"$0 {' '.join(clauses)} {{epsilon = {EPSILON}}}"
    return Op(
        name, syntax, operands, function, ("follow", cuda), deciding=1, state=len(constants), statistics=statistics
    )


def layer_norm(g):
    x = g.pick()
    axis = g.axis(x)
    parameters, axes = g.parameters(x.shape[axis:], x.shape[axis:]), list(range(axis, len(x.shape)))
    return _norm("layer_norm", x, parameters, f"from {axis}", lambda x: _normalize(x, axes), [x.shape[:axis]] * 2)


def rms_norm(g):
    x = g.pick()
    axis = g.axis(x)
    parameters, axes = g.parameters(x.shape[axis:]), list(range(axis, len(x.shape)))
    return _norm("rms_norm", x, parameters, f"from {axis}", lambda x: _normalize(x, axes, False), [x.shape[:axis]])


def group_norm(g):
    x = g.pick(2, 3, 4)
    batch, channels, *rest = x.shape
    groups = g.choose(*(each for each in (1, 2, 3, 4, channels) if channels % each == 0))

    def normalize(x):
        return _normalize(x.reshape(x.shape[0], groups, -1), [2]).reshape(x.shape)

    parameters = g.parameters([channels], [channels])
    return _norm("group_norm", x, parameters, f"groups {groups}", normalize, [[batch, groups]] * 2, ones=len(rest))


def _running_norm(g, name, x, kept):
    channels, ones = [x.shape[1]], len(x.shape) - 2
    parameters = g.parameters(channels, channels)
    if g.chance(0.7):
        axes = [axis for axis in range(len(x.shape)) if axis not in kept]
        statistics = [[x.shape[axis] for axis in kept]] * 2
        return _norm(name, x, parameters, "", lambda x: _normalize(x, axes), statistics, "follow", ones)

    def frozen(x, mean, variance):
        return (x - mean.reshape(-1, *[1] * ones)) * (1 / (variance.reshape(-1, *[1] * ones) + EPSILON).sqrt())

    running = [g.argument(each, is_constant=True) for each in (g.draw(channels), 0.5 + g.draw_uniform(channels))]
    return _norm(name, x, parameters, "running {}, {} frozen", frozen, [channels] * 2, "follow", ones, running)


def batch_norm(g):
    return _running_norm(g, "batch_norm", g.pick(2, 3, 4), kept=[1])


def instance_norm(g):
    return _running_norm(g, "instance_norm", g.pick(3, 4), kept=[0, 1])


MAKERS = [layer_norm, rms_norm, group_norm, batch_norm, instance_norm]
