"""Reads the matrix that a function gives under the compiler's option `measure`. docs/probes.md has its layout."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import torch

_LEAST_EXPONENT = -150


@dataclass(frozen=True)
class Measurement:
    """One value against its *exact* form: what the same op gives in f64 from the same operands."""

    # Of the op, among those of its function in the legal module.
    position: int
    # For a quantization, that of the copy's data.
    result: int
    # The position of the op that rounds this result and is measured with it.
    rounding: int | None
    # These three are over the elements that are finite both here and in f64.
    squared_error: float
    squared_norm: float
    ulps: float
    # Of the exact values. It takes in those that overflow here.
    largest: float
    # Finite in f64 and not here. For a quantizer, also those that saturate.
    overflowed: int
    # Zero here and not in f64.
    flushed: int
    subnormal: int
    # The last three sort all the exact values. A mask's -inf is among the non-finite ones.
    zeros: int
    non_finite: int
    # How many magnitudes are in [2**e, 2**(e + 1)), for each e that has any. -150 and 128 take in all beyond them.
    # A quantizer's are counted after scaling, so that they compare with its format's range.
    histogram: dict[int, int]

    @property
    def count(self) -> int:
        return self.zeros + self.non_finite + sum(self.histogram.values())

    @property
    def error(self) -> float:
        """The relative error in the L2 norm. It is infinite if only the exact values are all zeros."""
        if not self.squared_error:
            return 0.0
        return math.sqrt(self.squared_error / self.squared_norm) if self.squared_norm else math.inf

    @classmethod
    def combine(cls, measurements: Iterable[Self]) -> Self:
        """Those of several calls or layers, as if they were one tensor. The positions are the first one's."""
        parts = list(measurements)
        histogram: dict[int, int] = {}
        for part in parts:
            for exponent, count in part.histogram.items():
                histogram[exponent] = histogram.get(exponent, 0) + count
        return cls(
            position=parts[0].position,
            result=parts[0].result,
            rounding=parts[0].rounding,
            squared_error=sum(part.squared_error for part in parts),
            squared_norm=sum(part.squared_norm for part in parts),
            ulps=max(part.ulps for part in parts),
            largest=max(part.largest for part in parts),
            overflowed=sum(part.overflowed for part in parts),
            flushed=sum(part.flushed for part in parts),
            subnormal=sum(part.subnormal for part in parts),
            zeros=sum(part.zeros for part in parts),
            non_finite=sum(part.non_finite for part in parts),
            histogram=dict(sorted(histogram.items())),
        )


def _read_row(row: list[float]) -> Measurement:
    position, result, rounding = map(int, row[:3])
    squared_error, squared_norm, ulps, largest = row[3:7]
    overflowed, flushed, subnormal, zeros, non_finite, *bins = map(int, row[7:])
    return Measurement(
        position=position,
        result=result,
        rounding=None if rounding < 0 else rounding,
        squared_error=squared_error,
        squared_norm=squared_norm,
        ulps=ulps,
        largest=largest,
        overflowed=overflowed,
        flushed=flushed,
        subnormal=subnormal,
        zeros=zeros,
        non_finite=non_finite,
        histogram={exponent: count for exponent, count in enumerate(bins, _LEAST_EXPONENT) if count},
    )


def read_measurements(matrix: torch.Tensor) -> list[Measurement]:
    """In the order of the ops."""
    return [_read_row(row) for row in matrix.tolist()]
