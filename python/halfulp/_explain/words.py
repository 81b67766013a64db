"""Numbers, names and the summary, as the text and the page both put them."""

import math
from collections import Counter
from collections.abc import Iterable

from .facts import Fact
from .findings import Findings

_SEEDS = {
    None: "forward only",
    "loss": "forward, and backward from the loss",
    "noise": "forward, and backward from random gradients, since the result is not a loss",
    "call": "forward, and the call's own backward",
}
_REASONS = {
    "written": "written by the user",
    "result": "results",
    "gradient": "gradients",
    "autocast_low": "by autocast",
    "quantized": "quantized copies",
    "attention": "inside attention",
}


def printable(text: str) -> str:
    """A name or a line of source may hold anything, such as a terminal's commands or bytes that are not UTF-8."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def size(count: int) -> str:
    power = min(max(count.bit_length() - 1, 0) // 10, 3)
    return f"{count / 1024**power:.1f} {'KMG'[power - 1]}iB" if power else f"{count} B"


def error(value: float) -> str:
    return f"{value:.1e}" if value and math.isfinite(value) else f"{value:g}"


def share(value: float) -> str:
    """Never "0%" for a few values among many."""
    if not value:
        return "0"
    return "<0.01%" if value < 1e-4 else f"{value:.{2 if value < 0.01 else 1 if value < 0.1 else 0}%}"


def title(fact: Fact) -> str:
    return f"{fact.name} to {fact.format}" if fact.kind == "rounding" else fact.name


def describe_call(findings: Findings) -> str:
    graphs = len({function["graph"] for function in findings.functions})
    if not graphs:
        return "nothing: no graph was compiled"
    return f"{counted(graphs, 'graph')} for {findings.target}; {_SEEDS[findings.seed]}"


def describe_options(findings: Findings) -> str:
    return ", ".join(f"{name}={value}" for name, value in findings.options.items())


def describe_eager(findings: Findings) -> str:
    return counted(len(findings.eager), "place") if findings.eager else "nothing"


def _tally(words: Iterable[str]) -> str:
    return ", ".join(f"{count:,} {word}" for word, count in Counter(words).most_common()) or "none"


def summarize(findings: Findings) -> dict[str, str]:
    """What the compiler decided, under a few headings."""
    ops = [op for function in findings.functions for op in function["ops"] if op["results"]]
    roundings = [each for function in findings.functions for each in function["roundings"] if not each["exact"]]
    saved = [fact for fact in findings.facts if fact.kind == "saved"]
    own, free = ([fact.bytes or 0 for fact in saved if fact.is_free == is_free] for is_free in (False, True))
    reasons = f" ({_tally(_REASONS.get(each['reason'], 'others') for each in roundings)})" if roundings else ""
    return {
        "sums": _tally(f"in {op['accumulator']}" for op in ops if op["accumulator"]),
        "roundings": _tally(f"to {each['to']}" for each in roundings) + reasons,
        "saved": f"{size(sum(own))} in {counted(len(own), 'value')}, "
        f"and {size(sum(free))} of arguments and results that exist anyway",
        "recomputed": f"{counted(sum(op['recomputed'] and not op['only_moves'] for op in ops), 'op')} "
        f"and {counted(sum(each['recomputed'] for each in roundings), 'rounding')}",
        "emulated": _tally(f"products in {op['emulated_in']}" for op in ops if op["emulated_in"]),
    }
