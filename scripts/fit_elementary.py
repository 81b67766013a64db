"""Prints the constants of include/halfulp/Numerics/Elementary.h, WideElementary.h, Derived.h and CoarseExp.h.

Each polynomial minimizes the largest error of the function that it is part of, on a
Chebyshev grid, by Lawson's reweighted least squares. Coefficients are rounded one at a
time from the lowest degree, and the rest are fitted again to absorb each rounding.

    ./dev python scripts/fit_elementary.py
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mpmath as mp  # type: ignore[import-untyped]
import numpy as np

mp.mp.prec = 400
GRID_POINTS = 600
ITERATIONS = 300

Function = Callable[[Any], Any]


@dataclass
class Fit:
    """`terms` coefficients for `target` on [low, high], where an error counts `weight` times."""

    name: str
    terms: int
    low: float
    high: float
    target: Function
    weight: Function
    single: bool = True


def in_root(function: Function) -> Function:
    """For a polynomial in the square of the function's argument."""
    return lambda square: function(mp.sqrt(square))


FITS = [
    Fit("exp", 5, -0.3467, 0.3467, lambda r: (mp.exp(r) - 1 - r) / r**2, lambda r: r**2 / mp.exp(r)),
    Fit("log", 8, -1 / 3, 1 / 3, lambda f: (mp.log1p(f) - f) / f**2, lambda f: f**2 / abs(mp.log1p(f))),
    Fit(
        "tanh, small", 5, 0, 0.625**2,
        in_root(lambda x: (mp.tanh(x) - x) / x**3), in_root(lambda x: x**3 / mp.tanh(x)),
    ),
    Fit("erf, small", 7, 0, 1, in_root(lambda x: mp.erf(x) / x - 1), in_root(lambda x: x / mp.erf(x))),
    Fit("erf, large", 7, 0, 3, lambda t: mp.log(mp.erfc(t + 1)), lambda t: mp.erfc(t + 1)),
    Fit("sin", 6, 0, 0.51**2, in_root(lambda r: mp.sinpi(r) / r), in_root(lambda r: r / mp.sinpi(r)), False),
    Fit("pow, log2", 5, 0, 0.1716**2, in_root(lambda s: 2 * mp.atanh(s) / s / mp.ln2), lambda _: 1, False),
    Fit("pow, exp2", 8, -0.5, 0.5, lambda r: (2**r - 1) / r, lambda r: abs(r) / 2**r, False),
]  # fmt: skip


def minimax(basis: Any, values: Any) -> Any:
    emphasis = np.ones(len(values))
    for _ in range(ITERATIONS):
        root = np.sqrt(emphasis)
        solution = np.linalg.lstsq(basis * root[:, None], values * root, rcond=None)[0]
        emphasis *= np.abs(basis @ solution - values) + 1e-30
        emphasis /= emphasis.sum()
    return solution


def literal(number: float, single: bool) -> str:
    fraction, exponent = number.hex().split("p")
    return f"{fraction.rstrip('0').rstrip('.')}p{int(exponent)}{'F' if single else ''}"


def print_polynomial(fit: Fit) -> None:
    nodes = np.cos(np.pi * (np.arange(GRID_POINTS) + 0.5) / GRID_POINTS)
    grid = fit.low + (fit.high - fit.low) * (nodes + 1) / 2
    weights = np.array([float(fit.weight(mp.mpf(x))) for x in grid])
    remainder = np.array([float(fit.target(mp.mpf(x))) for x in grid]) * weights
    basis = np.vander(grid, fit.terms, increasing=True) * weights[:, None]
    literals = []
    for degree in range(fit.terms):
        exact = minimax(basis[:, degree:], remainder)[0]
        coefficient = float(np.float32(exact) if fit.single else exact)
        remainder -= coefficient * basis[:, degree]
        literals.append(literal(coefficient, fit.single))
    print(f"{fit.name} (error {np.abs(remainder).max():.1e}): {', '.join(literals)}")


def print_coarse_exp() -> None:
    """e^r as u^4 + a u^2 + b u + c in u = stretch * r + shift, exact at r = 0."""
    single = np.float32
    grid = 0.3467 * np.cos(np.pi * (np.arange(GRID_POINTS) + 0.5) / GRID_POINTS)
    weights = np.exp(-grid)
    *_, cubic, quartic = minimax(np.vander(grid, 5, increasing=True)[:, 1:] * weights[:, None], 1 - weights)
    wanted = cubic / (4 * quartic**0.75)

    # The shift is what is left of `start` after a product near 2^22, so the step's last bits choose it.
    rounder = 1.5 * 2**23 + 127
    step = single(quartic**0.25 * np.log(2))
    while (
        abs((shift := float(start := single(rounder * float(step) + wanted)) - rounder * float(step)) - wanted) > 1e-3
    ):
        step = np.nextafter(step, single(1))
    stretch = single(float(step) / np.log(2))

    u = float(stretch) * grid + shift
    basis = np.stack([u**2 - shift**2, u - shift], axis=1) * weights[:, None]
    a, b = map(single, minimax(basis, 1 - (1 + u**4 - shift**4) * weights))
    c = single(1 - float(single(float(single(shift**2 + float(a))) * shift + float(b))) * shift)
    constants = {"step": step, "start": start, "stretch": stretch, "a": a, "b": b, "c": c}
    print("coarse exp:", ", ".join(f"{name} {literal(float(value), True)}" for name, value in constants.items()))


def print_windows() -> None:
    """1/pi without the bits that give an even product with every f32 from 2^start up."""
    for start in (0, 46, 68, 90, 112):
        window = mp.fmod(1 / mp.pi, mp.ldexp(1, 24 - start))
        high = float(window)
        print(f"1/pi from 2^{start}: {literal(high, False)}, {literal(float(window - high), False)}")


def print_wide() -> None:
    """The f64 functions' constants that are no Taylor coefficients."""

    def scaled_complement(t: Any) -> Any:
        x = 3 * (1 + t) / (1 - t)
        return mp.erfc(x) * mp.exp(x * x)

    fitted = mp.chebyfit(scaled_complement, [-0.5, mp.mpf(1) / 3], 16)
    print("wide erf:", ", ".join(literal(float(each), False) for each in reversed(fitted)))

    def complement_series(t: Any) -> Any:
        u = (t + 1) / 2
        x = 4 * u / (1 - u)
        return (mp.erfc(x) * mp.exp(x * x) * (1 + 2 * x) - 1) / u

    fitted = mp.chebyfit(complement_series, [-1, 0.75], 23)
    print("erfc:", ", ".join(literal(float(each), False) for each in reversed(fitted)))
    for name, value in {"log2(e)": 1 / mp.ln2, "log10(e)": 1 / mp.ln10, "pi/4": mp.pi / 4}.items():
        print(f"tail of {name}: {literal(float(value - float(value)), False)}")
    words = (int(mp.ldexp(2 / mp.pi, 64 * index)) % 2**64 for index in range(20))
    print("2/pi:", ", ".join(f"0x{word:016X}" for word in words))


if __name__ == "__main__":
    for each in FITS:
        print_polynomial(each)
    print_coarse_exp()
    print_windows()
    with mp.workprec(1300):
        print_wide()
