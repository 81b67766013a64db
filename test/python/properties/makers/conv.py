import torch.nn.functional as F
from graphs import Op


def conv(g):
    x = g.pick(2, 3, 4, 4, 4, 5)
    rank = 1 if len(x.shape) == 2 else len(x.shape) - 2
    channels, sizes = x.shape[-rank - 1], x.shape[-rank:]
    groups = g.choose(1, channels, *(each for each in (1, 2, 3) if channels % each == 0))
    features = groups * (g.size(17) if groups < 4 else g.choose(1, 1, 2))
    taps, strides, padding, dilations = (
        g.random.choices(each, k=rank) for each in ([1, 2, 3, 3], [1, 1, 2, 3], [0, 1, 2], [1, 1, 2])
    )
    reaches = [(tap - 1) * dilation + 1 for tap, dilation in zip(taps, dilations, strict=True)]
    options = {"stride": strides, "padding": padding, "dilation": dilations, "groups": groups}
    geometry = f"strides {strides} padding {padding} dilations {dilations} groups {groups}"
    if g.chance(0.3):
        options["output_padding"] = [g.random.randrange(stride) for stride in strides]
        geometry = f"transposed {geometry} output_padding {options['output_padding']}"
        function, shape = getattr(F, f"conv_transpose{rank}d"), [channels, features // groups, *taps]
        room = [
            (size - 1) * stride + reach - 2 * zeros
            for size, stride, reach, zeros in zip(sizes, strides, reaches, padding, strict=True)
        ]
    else:
        function, shape = getattr(F, f"conv{rank}d"), [features, channels // groups, *taps]
        room = [size + 2 * zeros - reach + 1 for size, reach, zeros in zip(sizes, reaches, padding, strict=True)]
    if min(room) < 1 or channels * features > 2000:
        return None

    def convolve(x, weight, *bias):
        y = x.product(weight, lambda x, weight: function(x, weight, **options))
        return y + bias[0].reshape(-1, *[1] * rank) if bias else y

    weight = g.operand(shape, is_static=True) if groups > 1 or g.chance(0.7) else g.operand(shape)
    bias = [g.operand([features])] if g.chance(0.6) else []
    syntax = f"$0, $1{', $2' * len(bias)} {geometry}"
    return Op("conv", syntax, [x, weight, *bias], convolve, ("low", "low"), gives_sum=True, gives_gradient_sums=True)


MAKERS = [conv]
