"""Writes the report for a terminal: a summary, the worst first, and as much of the rest as one can read."""

from collections.abc import Iterator, Sequence

from . import words
from .facts import Fact
from .findings import Findings, Fold, fold, summarize_modules

_MOST_WORST, _MOST_SAVED, _MOST_EAGER, _MOST_REMARKS = 10, 6, 10, 70


def _table(rows: Sequence[Sequence[str]], numeric: int) -> Iterator[str]:
    """The first `numeric` columns align to the right."""
    widths = [max(len(cell) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (f"{cell:{'>' if at < numeric else '<'}{widths[at]}}" for at, cell in enumerate(row))
        yield f"  {'  '.join(cells)}".rstrip()


def _more(total: int, shown: int, noun: str) -> list[str]:
    return [f"  and {words.counted(total - shown, f'more {noun}')}, in to_html() and to_json()"] * (total > shown)


def _where(findings: Findings, fact: Fact, module: str) -> str:
    return findings.place(fact.file, fact.line) + (f" in {module}" if module else "")


def _summary(findings: Findings) -> Iterator[str]:
    measured = [fact for fact in findings.facts if fact.measured]
    overflowing, flushing = sum(fact.overflow > 0 for fact in measured), sum(fact.flush > 0 for fact in measured)
    rows = {"ran": words.describe_call(findings), "options": words.describe_options(findings)}
    if findings.functions:
        rows |= words.summarize(findings)
        rows["measured"] = (
            f"{words.counted(len(measured), 'value')}; {overflowing:,} with overflow, {flushing:,} with flush to zero"
        )
    rows["eager"] = words.describe_eager(findings)
    yield f"Precision report of {findings.name}"
    yield from _table([(f"{name}:", text) for name, text in rows.items() if text], numeric=0)


def _eager(findings: Findings) -> Iterator[str]:
    yield "Ran eagerly, with PyTorch's numerics and no measurements"
    for each in findings.eager[:_MOST_EAGER]:
        yield f"  {findings.place(each.file, each.line)}: {each.what}: {each.why}"
    yield from _more(len(findings.eager), _MOST_EAGER, "place")


def _worst(findings: Findings, folds: list[Fold]) -> Iterator[str]:
    rows = [("error", "overflow", "flush", "op", "format", "pass", "where")]
    for each in folds[:_MOST_WORST]:
        fact = each.worst
        where = _where(findings, fact, fact.module) + f" (worst of {len(each.facts)})" * (len(each.facts) > 1)
        figures = words.error(fact.error), words.share(fact.overflow), words.share(fact.flush)
        rows.append((*figures, fact.name, fact.format, fact.phase, where))
    yield "Worst first: the relative error that each op adds, against f64"
    yield from _table(rows, numeric=3)
    yield from _more(len(folds), _MOST_WORST, "kind")


def _saved(findings: Findings, folds: list[Fold]) -> Iterator[str]:
    rows = [
        (
            words.size(each.bytes),
            f"{len(each.facts)} x {each.worst.types}",
            f"{_where(findings, each.worst, each.module)}: {each.worst.why}",
        )
        for each in folds[:_MOST_SAVED]
    ]
    yield "Saved for backward, largest first"
    yield from _table(rows, numeric=1)
    yield from _more(len(folds), _MOST_SAVED, "kind")


def _remark(each: Fold) -> str:
    fact = each.worst
    if fact.kind == "saved":
        text = f"saves {words.size(each.bytes)} of {fact.format}: {fact.why}"
    else:
        text = f"{fact.name}: {fact.types}" if fact.kind == "op" else f"{fact.name} {fact.types}"
        text += f"; {fact.why}" * bool(fact.why)
    notes = [f"{len(each.facts)} times"] * (len(each.facts) > 1)
    notes += [f"error {words.error(fact.error)}"] * bool(fact.error)
    notes += [f"{words.share(fact.overflow)} overflow"] * bool(fact.overflow)
    notes += [f"{words.share(fact.flush)} flush"] * bool(fact.flush)
    return f"    {fact.phase:<10}  {text}" + f" ({', '.join(notes)})" * bool(notes)


def _lines(findings: Findings) -> Iterator[str]:
    lines = findings.lines()
    folds = {line: fold(facts) for line, facts in lines.items()}
    shown: set[object] = set()
    room = _MOST_REMARKS
    for line in sorted(lines, key=lambda line: max(fact.harm for fact in lines[line]), reverse=True):
        room -= len(folds[line])
        if room < 0 and shown:
            break
        shown.add(line)
    yield "By line" if len(shown) == len(lines) else "The worst lines"
    for line, facts in lines.items():
        if line in shown:
            yield f"  {_where(findings, facts[0], summarize_modules(facts))}"
            yield from [f"    | {findings.source[line]}"] * bool(findings.source[line])
            yield from map(_remark, folds[line][:_MOST_REMARKS])
            yield from (f"  {more}" for more in _more(len(folds[line]), _MOST_REMARKS, "remark"))
    yield from _more(len(lines), len(shown), "line")


def write_text(findings: Findings) -> str:
    worst, saved = findings.worst(), [each for each in findings.saved() if not each.worst.is_free]
    sections = [
        (_summary(findings), True),
        (_eager(findings), bool(findings.eager)),
        (_worst(findings, worst), bool(worst)),
        (_saved(findings, saved), bool(saved)),
        (_lines(findings), bool(findings.facts)),
    ]
    return "\n\n".join("\n".join(map(words.printable, lines)) for lines, is_shown in sections if is_shown)
