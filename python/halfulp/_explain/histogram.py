"""Draws where a value's magnitudes lie in the range of its format."""

import math
from dataclasses import dataclass, replace

from .markup import Markup, tag
from .measurements import Measurement

_HEIGHT = 100


@dataclass(frozen=True)
class Limits:
    """Of a format's magnitudes. All but `largest_number` are exponents of 2."""

    least: int
    least_normal: int
    largest_number: float

    @property
    def largest(self) -> float:
        return math.log2(self.largest_number)


LIMITS = {
    "e2m1": Limits(-1, 0, 6),
    "e4m3": Limits(-9, -6, 448),
    "e5m2": Limits(-16, -14, 57344),
    "f16": Limits(-24, -14, 65504),
    "bf16": Limits(-133, -126, (2 - 2**-7) * 2**127),
    "f32": Limits(-149, -126, (2 - 2**-23) * 2**127),
    "f64": Limits(-1074, -1022, (2 - 2**-52) * 2.0**1023),
}


@dataclass(frozen=True)
class _Axis:
    low: int
    high: int

    def percent(self, exponent: float) -> str:
        return f"{100 * (exponent - self.low) / (self.high - self.low):.2f}%"


def _bars(name: str, bins: dict[int, int], tallest: int) -> Markup | None:
    """A few values can matter among millions, so heights are logarithmic."""
    heights = {
        exponent: round(12 + 88 * math.log(count) / math.log(max(tallest, 2))) for exponent, count in bins.items()
    }
    path = "".join(f"M{exponent} {_HEIGHT}v-{height}h1v{height}z" for exponent, height in heights.items())
    return tag(f"path.{name}", d=path) if bins else None


def _plot(measured: Measurement, limits: Limits, axis: _Axis, label: str) -> Markup:
    bins = measured.histogram
    # A quantizer's largest value is scaled to the very limit, so a bin that holds the limit tells of no overflow.
    over = {exponent: count for exponent, count in bins.items() if exponent >= limits.largest}
    under = {exponent: count for exponent, count in bins.items() if exponent < limits.least - 1}
    inside = {exponent: count for exponent, count in bins.items() if exponent not in over and exponent not in under}
    zones = [
        ("under", axis.low, limits.least),
        ("subnormal", limits.least, limits.least_normal),
        ("over", limits.largest, axis.high),
    ]
    clipped = ((name, max(start, axis.low), min(end, axis.high)) for name, start, end in zones)
    tallest = max(bins.values(), default=1)
    return tag(
        "svg.histogram",
        (
            tag(f"rect.{name}", x=f"{start:.2f}", width=f"{end - start:.2f}", height=_HEIGHT)
            for name, start, end in clipped
            if start < end
        ),
        (_bars(name, each, tallest) for name, each in (("inside", inside), ("under", under), ("over", over))),
        viewBox=f"{axis.low} 0 {axis.high - axis.low} {_HEIGHT}",
        preserveAspectRatio="none",
        role="img",
        aria_label=label,
    )


def _whole_axis(measured: Measurement, limits: Limits) -> _Axis:
    """f64's range is cut to that of the bins."""
    least, largest = max(limits.least, -150), min(math.ceil(limits.largest), 129)
    margin = max(2, (largest - least) // 12)
    exponents = measured.histogram or [0]
    # A far outlier must not squeeze the format's range to nothing.
    low = max(min(least - margin, min(exponents) - 1), least - 6 * margin)
    return _Axis(low, min(max(largest + margin, max(exponents) + 2), largest + 6 * margin))


def _within(measured: Measurement, axis: _Axis) -> Measurement:
    """What lies beyond the axis is counted at its ends."""
    bins: dict[int, int] = {}
    for exponent, count in measured.histogram.items():
        at = min(max(exponent, axis.low), axis.high - 1)
        bins[at] = bins.get(at, 0) + count
    return replace(measured, histogram=bins)


def draw_small(measured: Measurement, format: str) -> Markup:
    """Against the format's whole range."""
    axis = _whole_axis(measured, LIMITS[format])
    return _plot(_within(measured, axis), LIMITS[format], axis, f"Magnitudes within the range of {format}")


def draw_large(measured: Measurement, format: str) -> Markup:
    """Around the values, with an axis, and with the limits that are near."""
    limits, exponents = LIMITS[format], measured.histogram or [0]
    low, high = min(exponents), max(exponents) + 1
    low = min(low, limits.least) if low - limits.least < 32 else low
    high = max(high, math.ceil(limits.largest)) if limits.largest - high < 32 else high
    margin = max(2, (high - low) // 12, (16 - high + low) // 2)
    axis = _Axis(low - margin, high + margin)
    step = 2 ** math.ceil(math.log2((axis.high - axis.low) / 8))
    ticks = [each for each in range(axis.low + 1, axis.high) if each % step == 0]
    return tag(
        "figure",
        _plot(measured, limits, axis, f"Magnitudes from 2^{min(exponents)} to 2^{max(exponents) + 1}"),
        tag(
            "div.axis", (tag("span", "2", tag("sup", str(each)), style=f"left:{axis.percent(each)}") for each in ticks)
        ),
        tag(
            "figcaption",
            f"{format} holds magnitudes from 2",
            tag("sup", str(limits.least)),
            ", with all its digits from 2",
            tag("sup", str(limits.least_normal)),
            f", up to {limits.largest_number:.5g}.",
        ),
    )
