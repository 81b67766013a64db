"""Joins the compiler's report with the measurements, into one list that each view arranges in its own way."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from .measurements import Measurement
from .recording import Run

Json: TypeAlias = dict[str, Any]
# A value's position in its function, and its number among its op's results.
Key: TypeAlias = tuple[int, int | None]


@dataclass(frozen=True)
class Fact:
    """One result of an op with its own rounding, one other rounding, or one saved tensor."""

    kind: Literal["op", "rounding", "saved"]
    # "forward", "backward" or "recomputed".
    phase: str
    file: str | None
    line: int
    module: str
    name: str
    # The formats on the way to it, in words.
    types: str
    format: str
    why: str
    shape: str = ""
    bytes: int | None = None
    is_free: bool = False
    measured: Measurement | None = None

    @property
    def overflow(self) -> float:
        return self.measured.overflowed / self.measured.count if self.measured and self.measured.count else 0.0

    @property
    def flush(self) -> float:
        return self.measured.flushed / self.measured.count if self.measured and self.measured.count else 0.0

    @property
    def error(self) -> float:
        return self.measured.error if self.measured else 0.0

    @property
    def harm(self) -> tuple[float, float]:
        """The order of "worst first". One overflow can end a run, so any comes before all else."""
        return self.overflow, max(self.error, self.flush)


def resolve(run: Run, function: Json) -> Json:
    """The compiler's report of a function, with whole module paths and the bytes of these calls."""

    def placed(item: Json) -> Json:
        again = {"recomputed": True} if run.is_recomputed and not function["forward"] else {}
        return item | again | {"module": ".".join(filter(None, (run.module, item["module"]))) or None}

    def weighed(saved: Json) -> Json:
        static = saved["bytes"] and saved["bytes"] * len(run.measurements["forward"])
        return placed(saved) | {"bytes": run.bytes.get(saved["argument"], static)}

    return function | {
        "calls": len(run.measurements.get(function["name"], ())),
        "ops": list(map(placed, function["ops"])),
        "roundings": list(map(placed, function["roundings"])),
        "saved": list(map(weighed, function["saved"])),
    }


def _shape(sizes: list[int | None]) -> str:
    return f"[{', '.join('?' if size is None else str(size) for size in sizes)}]"


def _where(function: Json, item: Json) -> Json:
    phase = "recomputed" if item.get("recomputed") else "backward" if function["forward"] else "forward"
    return {"phase": phase, "file": item["file"], "line": item["line"], "module": item["module"] or ""}


def _of_result(function: Json, op: Json, result: Json, rounding: Json | None, measured: Measurement | None) -> Fact:
    format = rounding["to"] if rounding else result["format"]
    types = [f"{' and '.join(op['operands'])} operands"] if op["operands"] else []
    types += [f"{op['accumulator']} accumulator"] if op["accumulator"] else []
    notes = [op["detail"], op["emulated_in"] and f"emulated in {op['emulated_in']}"]
    notes += [rounding["why"]] if rounding and rounding["reason"] == "gradient" else []
    return Fact(
        "op",
        **_where(function, op),
        name=op["name"],
        types=", ".join([*types, f"{format} result"]),
        format=format,
        why="; ".join(filter(None, notes)),
        shape=_shape(result["shape"]),
        measured=measured,
    )


def _of_rounding(function: Json, rounding: Json, measured: Measurement | None) -> Fact:
    name = "widening" if rounding["exact"] else "quantize" if rounding["reason"] == "quantized" else "rounding"
    types, format, why = f"{rounding['from']} to {rounding['to']}", rounding["to"], rounding["why"]
    return Fact(
        "rounding", **_where(function, rounding), name=name, types=types, format=format, why=why, measured=measured
    )


def _of_saved(function: Json, saved: Json) -> Fact:
    where: dict[str, Any] = _where(function, saved) | {"phase": "forward"}
    return Fact(
        "saved",
        **where,
        name="saves",
        types=saved["format"] + _shape(saved["shape"]),
        format=saved["format"],
        why=saved["why"],
        bytes=saved["bytes"],
        is_free=saved["free"],
    )


def _combine(calls: list[list[Measurement]]) -> dict[Key, Measurement]:
    rows: dict[Key, list[Measurement]] = defaultdict(list)
    for call in calls:
        for row in call:
            rows[row.position, row.result].append(row)
    return {key: Measurement.combine(each) for key, each in rows.items()}


def _of_code(function: Json, rows: dict[Key, Measurement]) -> Iterator[tuple[int, Fact]]:
    roundings: dict[Key, Json] = {(each["position"], each["result"]): each for each in function["roundings"]}
    taken: set[Key] = set()
    for op in function["ops"]:
        for result in op["results"]:
            key = op["position"], result["number"]
            measured = rows.get(key)
            position = measured.rounding if measured else result["rounded_at"]
            # A sum of gradients is an op and its rounding in one.
            rounding_key = key if key in roundings or position is None else (position, 0)
            if rounding_key != key and rounding_key in rows:
                continue
            if measured or not op["only_moves"]:
                taken.add(rounding_key)
                yield op["position"], _of_result(function, op, result, roundings.get(rounding_key), measured)
    for rounding in function["roundings"]:
        if (key := (rounding["position"], rounding["result"])) not in taken:
            yield rounding["position"], _of_rounding(function, rounding, rows.get(key))


def facts_of(run: Run, function: Json) -> list[Fact]:
    """In the order of the program. `function` has been resolved."""
    code = _of_code(function, _combine(run.measurements.get(function["name"], [])))
    in_order = [fact for _, fact in sorted(code, key=lambda pair: pair[0])]
    return in_order + [_of_saved(function, each) for each in function["saved"]]


def as_json(fact: Fact) -> Json:
    """A measured fact."""
    measured = fact.measured
    assert measured is not None
    described = ("name", "phase", "file", "line", "module", "types", "format", "why")
    counts = ("count", "overflowed", "flushed", "subnormal", "zeros", "non_finite")
    figures = {name: getattr(measured, name) for name in ("error", "ulps", "largest")}
    return {
        "position": measured.position,
        "result": measured.result,
        **{name: getattr(fact, name) if getattr(fact, name) != "" else None for name in described},
        **{name: value if math.isfinite(value) else None for name, value in figures.items()},
        **{name: getattr(measured, name) for name in counts},
        "histogram": [list(pair) for pair in measured.histogram.items()],
    }
