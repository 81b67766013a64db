"""What is checked: each family of kernels, and a whole step."""

from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from .case import Case
from .inputs import Input
from .quantized import QUANTIZED

BF16, F16, F32, I64 = torch.bfloat16, torch.float16, torch.float32, torch.int64


def _product(x: Tensor, weight: Tensor) -> Tensor:
    return F.linear(x, weight)


def _factors(rows: int, terms: int, columns: int, dtype: torch.dtype = BF16) -> list[Input]:
    return [Input((rows, terms), dtype), Input((columns, terms), dtype)]


def _convolution(stride: int = 1, groups: int = 1) -> Callable[..., Tensor]:
    def convolve(x: Tensor, weight: Tensor) -> Tensor:
        return F.conv2d(x, weight, stride=stride, padding=weight.shape[2] // 2, groups=groups)

    return convolve


def _images(batch: int, channels: int, side: int, *weight: int, dtype: torch.dtype = BF16) -> list[Input]:
    return [Input((batch, channels, side, side), dtype), Input(weight, dtype, 1 / 16)]


def _causal(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    return F.scaled_dot_product_attention(query, key, value, is_causal=True, enable_gqa=key.shape[1] < query.shape[1])


def _masked(query: Tensor, key: Tensor, value: Tensor, lengths: Tensor) -> Tensor:
    mask = torch.arange(key.shape[2], device=key.device) <= lengths
    return F.scaled_dot_product_attention(query, key, value, mask, dropout_p=0.25)


def _heads(*shape: int, dtype: torch.dtype = BF16) -> list[Input]:
    return [Input(shape, dtype, 2)] * 3


def _grouped_heads(batch: int, groups: int, length: int, size: int) -> list[Input]:
    return [_heads(batch, 4 * groups, length, size)[0], *_heads(batch, groups, length, size)[1:]]


def _norm(x: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
    return F.layer_norm(x, scale.shape, scale, shift)


def _rows(rows: int, columns: int, vectors: int = 0, dtype: torch.dtype = BF16) -> list[Input]:
    return [Input((rows, columns), dtype, 4), *[Input((columns,), dtype)] * vectors]


def _maps(batch: int, channels: int, side: int, vectors: int = 0) -> list[Input]:
    return [Input((batch, channels, side, side), BF16, 4), *[Input((channels,))] * vectors]


def _batch_norm(x: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
    return F.batch_norm(x, None, None, scale, shift, training=True)


def _group_norm(x: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
    return F.group_norm(x, 8, scale, shift)


def _picks(rows: int, columns: int, count: int) -> list[Input]:
    return [Input((rows, columns), F32), Input((rows, count), I64, columns)]


def _bags(bags: int, count: int, rows: int, columns: int) -> list[Input]:
    return [Input((bags, count), I64, rows), Input((rows, columns), F32)]


def _weighted_loss(scores: Tensor, targets: Tensor) -> Tensor:
    weight = torch.arange(1, scores.shape[1] + 1, device=scores.device) / scores.shape[1]
    return F.cross_entropy(scores.float(), targets, weight, label_smoothing=0.1)


def _scores(rows: int, classes: int) -> list[Input]:
    return [Input((rows, classes), BF16, 4), Input((rows,), I64, classes)]


def _lookups(count: int, rows: int, columns: int) -> list[Input]:
    return [Input((count,), I64, rows), Input((rows, columns), F32)]


_HEAD_SIZE, _PARAMETERS_PER_BLOCK = 64, 12


def _block(x: Tensor, parameters: Sequence[Tensor]) -> Tensor:
    first_norm, joint, output, second_norm, up, down = zip(parameters[::2], parameters[1::2], strict=True)
    projected = F.linear(_norm(x, *first_norm), *joint)
    heads = [torch.unflatten(part, 2, (-1, _HEAD_SIZE)).transpose(1, 2) for part in projected.chunk(3, 2)]
    x = x + F.linear(_causal(*heads).transpose(1, 2).flatten(2), *output)
    return x + F.linear(F.gelu(F.linear(_norm(x, *second_norm), *up), approximate="tanh"), *down)


def _gpt2(tokens: Tensor, table: Tensor, positions: Tensor, scale: Tensor, shift: Tensor, *blocks: Tensor) -> Tensor:
    with torch.autocast(tokens.device.type, BF16):
        x = F.embedding(tokens[:, :-1], table) + positions
        for first in range(0, len(blocks), _PARAMETERS_PER_BLOCK):
            x = _block(x, blocks[first : first + _PARAMETERS_PER_BLOCK])
        return F.cross_entropy(F.linear(_norm(x, scale, shift), table).flatten(0, 1), tokens[:, 1:].flatten())


def _gpt2_inputs(batch: int, length: int, vocabulary: int, width: int, layers: int) -> list[Input]:
    def weight(*shape: int) -> Input:
        return Input(shape, F32, 1 / 32)

    def linear(inputs: int, outputs: int) -> list[Input]:
        return [weight(outputs * width, inputs * width), weight(outputs * width)]

    norm = [Input((width,), F32), weight(width)]
    block = [*norm, *linear(1, 3), *linear(1, 1), *norm, *linear(1, 4), *linear(4, 1)]
    tokens = Input((batch, length + 1), I64, vocabulary)
    return [tokens, weight(vocabulary, width), weight(length, width), *norm, *block * layers]


CASES = {
    # Its weight gradient has three segments and few tiles, so it is split.
    "linear": Case(_product, _factors(2176, 136, 264), _factors(8192, 4096, 4096), "cuBLAS", aim=0.9),
    # With dynamic sizes, the candidates are the tiles that large products take.
    "linear-tuned": Case(
        _product, _factors(264, 280, 272), _factors(8192, 4096, 3072), "cuBLAS", True, tunes=True, aim=0.9
    ),
    "linear-long": Case(_product, _factors(40, 4200, 72), _factors(32768, 768, 768), "cuBLAS"),
    "linear-ragged": Case(_product, _factors(77, 133, 211, F16), _factors(8192, 768, 50257, F16), "cuBLAS", True),
    "linear-repeated": Case(lambda row, weight: F.linear(row.expand(72, -1), weight), _factors(1, 136, 40)),
    "linear-f32": Case(_product, _factors(200, 264, 136, F32), _factors(4096, 4096, 4096, F32), "cuBLAS"),
    # Each target pads these channels alike, so one's code can be held to another's reference.
    "conv": Case(_convolution(), _images(3, 32, 20, 48, 32, 3, 3), _images(256, 64, 56, 64, 64, 3, 3), "cuDNN"),
    "conv-strided": Case(
        _convolution(stride=2),
        _images(2, 27, 13, 29, 27, 3, 3, dtype=F16),
        _images(256, 256, 28, 256, 256, 3, 3, dtype=F16),
        "cuDNN",
    ),
    "conv-pointwise": Case(
        _convolution(), _images(3, 48, 12, 80, 48, 1, 1), _images(256, 256, 56, 64, 256, 1, 1), "cuDNN"
    ),
    "conv-depthwise": Case(
        _convolution(groups=96), _images(3, 96, 19, 96, 1, 3, 3), _images(256, 96, 56, 96, 1, 3, 3), "cuDNN"
    ),
    "attention": Case(_causal, _heads(1, 2, 333, 64), _heads(8, 12, 1024, 64), "PyTorch's attention"),
    "attention-128": Case(
        _causal, _heads(1, 1, 256, 128, dtype=F16), _heads(4, 16, 2048, 128, dtype=F16), "PyTorch's attention"
    ),
    "attention-grouped": Case(
        _causal, _grouped_heads(2, 2, 200, 64), _grouped_heads(4, 8, 2048, 128), "PyTorch's attention"
    ),
    "attention-masked": Case(_masked, [*_heads(3, 2, 150, 40), Input((3, 1, 1, 1), I64, 150)]),
    "layer-norm": Case(_norm, _rows(300, 768, 2), _rows(16384, 1024, 2)),
    "rms-norm": Case(lambda x, scale: F.rms_norm(x, scale.shape, scale), _rows(130, 520, 1), _rows(16384, 4096, 1)),
    "batch-norm": Case(_batch_norm, _maps(5, 24, 14, 2), _maps(256, 128, 28, 2)),
    "group-norm": Case(_group_norm, _maps(3, 32, 11, 2), _maps(32, 256, 64, 2)),
    "variance": Case(lambda x: x.var(1), _rows(70, 333), _rows(16384, 2048)),
    "max-pool": Case(lambda x: F.max_pool2d(x, 3, 2, 1), _maps(2, 12, 23), _maps(128, 64, 112)),
    "average-pool": Case(lambda x: F.avg_pool2d(x, 3, 2, 1), _maps(2, 12, 23), _maps(128, 64, 112)),
    "softmax": Case(lambda x: x.softmax(1), _rows(70, 333), _rows(16384, 2048)),
    "cross-entropy": Case(F.cross_entropy, _scores(9, 20011), _scores(8192, 50257)),
    "weighted-loss": Case(_weighted_loss, _scores(37, 1000), _scores(8192, 1000)),
    "elementwise": Case(lambda x, bias: F.gelu(x + bias), _rows(200, 520, 1), _rows(8192, 3072, 1)),
    "transpose": Case(lambda x: x.t().contiguous(), _rows(200, 136), _rows(8192, 4096)),
    "sum": Case(lambda x: (x * x).sum(), _rows(50, 1001, dtype=F32), _rows(8192, 4096, dtype=F32)),
    "scan": Case(lambda x: x.cumsum(1), _rows(37, 1100, dtype=F32), _rows(8192, 4096, dtype=F32)),
    "embedding": Case(F.embedding, _lookups(3000, 700, 72), _lookups(8192, 50257, 768)),
    "embedding-bag": Case(F.embedding_bag, _bags(90, 7, 300, 72), _bags(8192, 32, 50257, 256)),
    "gather": Case(lambda x, index: x.gather(1, index), _picks(50, 70, 110), _picks(8192, 1024, 1024)),
    "misaligned": Case(lambda x, y: x * y, [Input((70, 96))] * 2, scattered=True),
    **QUANTIZED,
    "gpt2": Case(_gpt2, _gpt2_inputs(2, 96, 211, 128, 2), _gpt2_inputs(8, 1024, 50257, 768, 12), aim=1.0),
}
