"""A linear layer under a recipe, with the CPU's bits: docs/recipes.md and the orders of N10, in NumPy.

It knows nothing of the passes, so it finds a product that is given the wrong copy.
"""

from dataclasses import dataclass, field, replace

import ml_dtypes
import numpy as np
from quantizers import ONE, Draws, Quantizer, amax, quantize, round_to

SEGMENT, CHAIN, LANES, BLOCK = 256, 128, 128, 8192
# Those of the two copies of `dy` in a function of one layer, where `x` and `W` have the four before.
STREAMS = 4, 5


@dataclass(frozen=True)
class Recipe:
    name: str
    # The quantizers of (x, W), (dy, W) and (dy, x).
    forward: tuple[Quantizer, Quantizer]
    input_gradient: tuple[Quantizer, Quantizer]
    weight_gradient: tuple[Quantizer, Quantizer]

    @staticmethod
    def of(name, x, w, dy, hadamard=False):
        return Recipe(name, (x, w), (dy, w), (replace(dy, hadamard=hadamard), replace(x, hadamard=hadamard)))

    @property
    def draws(self):
        return any(each.stochastic for each in self.forward + self.input_gradient + self.weight_gradient)


def _per_tensor(rule):
    return Recipe.of(rule, Quantizer("e4m3", rule), Quantizer("e4m3", rule), Quantizer("e5m2", rule))


_LINE, _MX = Quantizer("e4m3", "power_of_two", (1, 128)), Quantizer("e4m3", "e8m0", (1, 32))
_FP4 = Quantizer("e2m1", "e4m3", (1, 16))
RECIPES = {
    "delayed": _per_tensor("delayed"),
    "current": _per_tensor("current"),
    "block": Recipe.of("block", _LINE, replace(_LINE, block=(128, 128)), _LINE),
    "mxfp8": Recipe.of("mxfp8", _MX, _MX, _MX),
    "nvfp4": Recipe.of("nvfp4", _FP4, replace(_FP4, block=(16, 16)), replace(_FP4, stochastic=True), hadamard=True),
}


@dataclass
class Inputs:
    """All in f32. With `sizes` the layer is grouped, and `w`, `b` and each scale have a leading size for that."""

    x: np.ndarray
    w: np.ndarray
    b: np.ndarray
    dy: np.ndarray
    sizes: list[int] | None = None
    seed: int = 0x123456789ABCDEF
    # Delayed scales, by operand. One that is missing is 1.
    scales: dict = field(default_factory=dict)

    def get_scale(self, operand):
        return np.float32(self.scales.get(operand, ONE if self.sizes is None else np.ones(len(self.sizes))))

    def get_group(self, number):
        rows = slice(sum(self.sizes[:number]), sum(self.sizes[: number + 1]))
        scales = {operand: scale[number] for operand, scale in self.scales.items()}
        return Inputs(self.x[rows], self.w[number], self.b[number], self.dy[rows], None, self.seed, scales)


def _fma(a, b, c):
    """f64 holds the product. Rounding the sum to odd first makes its rounding to f32 the only one."""
    product, c = np.float64(a) * np.float64(b), np.float64(c)
    total = product + c
    part = total - product
    error = (product - (total - part)) + (c - part)
    moves = np.isfinite(total) & (error != 0) & (total.view(np.int64) % 2 == 0)
    return np.float32(np.where(moves, np.nextafter(total, np.copysign(np.inf, error)), total))


def _chain(a, b, wide):
    """Narrow factors have an exact product of 24 bits at most, to which f64 adds without harm."""
    total = np.zeros((len(a), len(b)), wide)
    for left, right in zip(np.float64(a).T, np.float64(b).T, strict=True):
        total = (total + np.outer(left, right)).astype(wide)
    return total


def _contract(a, b, wide, scales=None):
    """Each line of `a` times each line of `b`."""
    total = np.zeros((len(a), len(b)), wide)
    for start in range(0, a.shape[1], SEGMENT):
        if scales is None:
            total += _chain(a[:, start : start + SEGMENT], b[:, start : start + SEGMENT], wide)
            continue
        segment = np.zeros_like(total)
        for at in range(start, min(start + SEGMENT, a.shape[1]), CHAIN):
            chain = _chain(a[:, at : at + CHAIN], b[:, at : at + CHAIN], wide)
            scale = np.outer(scales[0][:, at], scales[1][:, at])
            # In f64 this is fused only where the scales are powers of two.
            segment = _fma(chain, scale, segment) if wide == np.float32 else chain * scale + segment
        total += segment
    return total


def _multiply(copies, wide):
    factors, scales = [], []
    for copy in copies:
        folds = copy.quantizer.folds
        factors.append(round_to(copy.values * copy.scales, ml_dtypes.bfloat16) if folds else copy.values)
        scales.append(np.ones_like(copy.values) if folds else copy.scales)
    is_chained = any(copy.quantizer.block and not copy.quantizer.folds for copy in copies)
    return _contract(*factors, wide, scales if is_chained else None) * (copies[0].sum_scale * copies[1].sum_scale)


def _sum_rows(terms):
    def lane_sum(rows):
        lanes = np.zeros((LANES, terms.shape[1]), terms.dtype)
        for start in range(0, len(rows), LANES):
            lanes[: len(rows) - start] += rows[start : start + LANES]
        while len(lanes) > 1:
            lanes = lanes[: len(lanes) // 2] + lanes[len(lanes) // 2 :]
        return lanes[0]

    return lane_sum(np.array([lane_sum(terms[start : start + BLOCK]) for start in range(0, len(terms), BLOCK)]))


def _round_once(x, dtype):
    """From f64, ml_dtypes would round to f32 on the way."""
    near = np.float32(x)
    moves = np.isfinite(near) & (near != x) & (near.view(np.int32) % 2 == 0)
    return round_to(np.where(moves, np.nextafter(near, np.float32(np.copysign(np.inf, x - near))), near), dtype)


@np.errstate(all="ignore")
def _linear(recipe, override, given, draws, narrow, wide):
    def copy(quantizer, operand, matrix):
        return quantize(quantizer, matrix, given.get_scale(operand), draws[matrix is not dy])

    x, w, dy = given.x, given.w, round_to(given.dy, narrow)
    row_x, row_w = copy(recipe.forward[0], "x", x), copy(recipe.forward[1], "w", w)
    y = _round_once(_multiply([row_x, row_w], wide) + round_to(given.b, narrow), narrow)
    if override is None:
        dx = _multiply([copy(recipe.input_gradient[0], "dy", dy), copy(recipe.input_gradient[1], "w", w.T)], wide)
        dw = _multiply([copy(recipe.weight_gradient[0], "dy", dy.T), copy(recipe.weight_gradient[1], "x", x.T)], wide)
    else:
        if override == "dequantized":
            x, w = row_x.dequantize(x.shape[1]), row_w.dequantize(w.shape[1])
        dx, dw = _contract(dy, round_to(w, narrow).T, wide), _contract(dy.T, round_to(x, narrow).T, wide)
    found = {"y": y, "dx": dx, "dw": dw, "db": _sum_rows(dy.astype(wide))}
    if recipe.name == "delayed":
        found |= {"x.amax": amax(x), "w.amax": amax(w), "dy.amax": amax(dy)}
    return {name: np.float32(each) for name, each in found.items()}


def evaluate(recipe, override, given, narrow=ml_dtypes.bfloat16, wide=np.float32):
    """`y`, the gradients and any amaxes, by name. Only `dy` may round stochastically."""
    if given.sizes is None:
        return _linear(recipe, override, given, [Draws(given.seed, each) for each in STREAMS], narrow, wide)

    rows, columns = recipe.input_gradient[0], recipe.weight_gradient[0]
    terms = (len(given.x) + len(given.sizes) * (columns.multiple - 1)) // columns.multiple * columns.multiple
    groups = []
    for number in range(len(given.sizes)):
        before = given.sizes[:number]
        draws = [
            Draws(given.seed, STREAMS[0], sum(before) * rows.pad(given.dy.shape[1])),
            Draws(given.seed, STREAMS[1], sum(map(columns.pad, before)), terms),
        ]
        groups.append(_linear(recipe, override, given.get_group(number), draws, narrow, wide))
    return {
        name: (np.concatenate if name in ("y", "dx") else np.stack)([group[name] for group in groups])
        for name in groups[0]
    }
