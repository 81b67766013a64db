"""Quantizing in NumPy, with the roundings of ml_dtypes. It shares nothing with Halfulp."""

from dataclasses import dataclass

import ml_dtypes
import numpy as np

FORMATS = {"e4m3": ml_dtypes.float8_e4m3fn, "e5m2": ml_dtypes.float8_e5m2, "e2m1": ml_dtypes.float4_e2m1fn}
ONE, NAN, LARGEST = np.float32(1), np.float32("nan"), np.finfo(np.float32).max
SIGNS = np.float32([1 if sign == "+" else -1 for sign in "+++-+------+-+--"])


@dataclass(frozen=True)
class Quantizer:
    format: str
    rule: str
    # Lines and terms.
    block: tuple[int, int] | None = None
    stochastic: bool = False
    hadamard: bool = False

    def __str__(self):
        clauses = [self.format, f"scale = {self.rule}"]
        clauses += [f"block = {self.block[0]}x{self.block[1]}"] if self.block else []
        return f"<{', '.join(clauses + ['stochastic'] * self.stochastic + ['hadamard'] * self.hadamard)}>"

    @property
    def largest(self):
        return np.float32(ml_dtypes.finfo(FORMATS[self.format]).max)

    @property
    def multiple(self):
        return self.block[1] if self.block else 16

    @property
    def folds(self):
        return self.rule in ("e8m0", "e4m3")

    def pad(self, terms):
        return -(-terms // self.multiple) * self.multiple


@dataclass
class Copy:
    quantizer: Quantizer
    # Of `[lines, padded terms]`.
    values: np.ndarray
    # As they are stored. A copy may lack either.
    block_scales: np.ndarray | None
    tensor_scale: np.float32 | None

    @property
    def scales(self):
        """That of each value's block."""
        if self.block_scales is None:
            return np.ones_like(self.values)
        return _spread(self.block_scales, self.quantizer.block, len(self.values))

    @property
    def sum_scale(self):
        if self.quantizer.rule == "e4m3":
            return self.tensor_scale * self._unit
        return ONE if self.tensor_scale is None else self.tensor_scale

    def dequantize(self, terms):
        if self.quantizer.rule == "e4m3":
            return (self.values * (self.scales * self.tensor_scale * self._unit))[:, :terms]
        return (self.values * (self.scales if self.quantizer.block else self.tensor_scale))[:, :terms]

    @property
    def _unit(self):
        return 1 / (448 * self.quantizer.largest)


@dataclass
class Draws:
    """The random numbers of a copy's terms (N12). A group starts at the position `first` of the whole copy."""

    seed: int
    stream: int
    first: int = 0
    line_stride: int | None = None

    def take(self, lines, terms):
        at = np.uint64(self.first + np.arange(lines)[:, None] * (self.line_stride or terms) + np.arange(terms))
        low = np.uint64(0xFFFFFFFF)
        a, b, c, d = at // 8 & low, at // 8 >> 32, np.full_like(at, self.stream), np.zeros_like(at)
        for step in range(10):
            keys = [np.uint64((self.seed + step * 0x9E3779B9) % 2**32)]
            keys += [np.uint64(((self.seed >> 32) + step * 0xBB67AE85) % 2**32)]
            left, right = a * np.uint64(0xD2511F53), c * np.uint64(0xCD9E8D57)
            a, b, c, d = right >> 32 ^ b ^ keys[0], right & low, left >> 32 ^ d ^ keys[1], left & low
        return np.choose(np.int64(at // 2 % 4), [a, b, c, d]) >> at % 2 * 16 & 0xFFFF


def round_to(x, dtype):
    return x.astype(dtype).astype(np.float32)


def amax(x):
    return np.abs(x).max(initial=np.float32(0))


def hadamard(x):
    y = x.reshape(-1, 16) * SIGNS
    for distance in (1, 2, 4, 8):
        pairs = y.reshape(-1, 2, distance)
        y = np.stack([pairs[:, 0] + pairs[:, 1], pairs[:, 0] - pairs[:, 1]], 1)
    return round_to(y.reshape(x.shape) / 4, ml_dtypes.bfloat16)


def _spread(scales, block, lines):
    return scales.repeat(block[0], 0).repeat(block[1], 1)[:lines]


def _block_amax(x, block):
    (height, width), down, across = block, -(-x.shape[0] // block[0]), x.shape[1] // block[1]
    whole = np.pad(np.abs(x), [(0, down * height - len(x)), (0, 0)])
    return whole.reshape(down, height, across, width).max((1, 3))


def _round(x, format, draws=None):
    limits = ml_dtypes.finfo(FORMATS[format])
    x = x.clip(np.float32(limits.min), np.float32(limits.max))
    if draws is not None:
        size = np.abs(np.float64(x))
        spacing = np.exp2(np.maximum(np.frexp(size)[1] - 1, limits.minexp) - limits.nmant)
        fraction, steps = np.modf(size / spacing)
        x = np.float32(np.copysign((steps + (draws < fraction * 2**16)) * spacing, x))
    # E2M1 has no NaN.
    return round_to(np.where(np.isnan(x) & (format == "e2m1"), np.float32(0), x), FORMATS[format])


def _scale(quantizer, block, whole, delayed):
    """The multiplier and what is stored, for finite amaxes."""
    largest = quantizer.largest
    if quantizer.rule == "e8m0":
        exponent = np.ceil(np.log2(np.float64(block * (1 / largest)))).clip(-127, 127)
        return np.float32(2**-exponent), np.float32(2**exponent)
    if quantizer.rule == "e4m3":
        outer = min(448 * largest / whole, LARGEST) if 0 < whole < np.inf else ONE
        stored = _round(block * (outer * (1 / largest)), "e4m3")
        return np.minimum(1 / (stored * (1 / outer)), LARGEST), stored
    s = delayed if quantizer.rule == "delayed" else np.where(block == 0, ONE, np.minimum(largest / block, LARGEST))
    if quantizer.rule == "power_of_two":
        s = (s.view(np.int32) & 0x7F800000).view(np.float32)
    return s, 1 / s


@np.errstate(all="ignore")
def quantize(quantizer, x, delayed=ONE, draws=None):
    """The copy whose lines are the rows of `x`."""
    x = np.pad(np.float32(x), [(0, 0), (0, quantizer.pad(x.shape[1]) - x.shape[1])])
    x = hadamard(x) if quantizer.hadamard else x
    whole = amax(x)
    block = _block_amax(x, quantizer.block) if quantizer.block else whole
    s, stored = _scale(quantizer, block, whole, delayed)
    s = np.where(np.isfinite(block) | (quantizer.rule == "delayed"), s, ONE)
    stored = np.where(np.isfinite(block), stored, NAN)
    scaled = x * (_spread(s, quantizer.block, len(x)) if quantizer.block else s)
    values = _round(scaled, quantizer.format, draws.take(*x.shape) if quantizer.stochastic else None)
    if not quantizer.block:
        return Copy(quantizer, values, None, stored[()])
    return Copy(quantizer, values, stored, (whole if np.isfinite(whole) else NAN) if quantizer.rule == "e4m3" else None)
