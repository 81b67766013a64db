"""The page's views by line and by module, and its lists of what is saved and what ran eagerly."""

from . import cells, words
from .facts import Fact
from .findings import Findings, Fold, fold, group, summarize_modules
from .markup import Content, Markup, tag


def _remark(each: Fold, where: Content = None) -> Markup:
    fact = each.worst
    types = f"{words.size(each.bytes)} of {fact.format}" if fact.kind == "saved" else fact.types
    count = tag("span.count", f"{len(each.facts)} times") if len(each.facts) > 1 else None
    return tag(
        "div.row.remark",
        cells.phase(fact),
        tag("span.what", tag("b.name", fact.name), f" {types} ", count, tag("span.why", where, fact.why)),
        cells.figures(each.facts),
    )


def _lead(text: str) -> Markup:
    return tag("div.lead", tag("p", text))


def _line(findings: Findings, facts: list[Fact]) -> Markup:
    file, line = facts[0].file, facts[0].line
    what = tag(
        "span.what",
        tag("code.source", findings.source[file, line] or "(no source)"),
        tag("span.second", cells.place(findings, file, line), tag("span.path", summarize_modules(facts))),
    )
    measured = {name: max(getattr(fact, name) for fact in facts) for name in ("error", "overflow", "flush")}
    return tag(
        "details.item",
        tag("summary.row", what, cells.figures(facts)),
        tag("div.remarks", map(_remark, fold(facts))),
        **{f"data_{name}": f"{min(value, 1e300):.6g}" for name, value in measured.items()},
    )


def by_line(findings: Findings) -> Content:
    if not findings.facts:
        return None
    heading = cells.heading(("what", "Line"), *cells.FIGURES, sortable=("what", "error", "overflow", "flush"))
    lines = (_line(findings, facts) for facts in findings.lines().values())
    return _lead("Each line with its worst figures. Open one for its ops, roundings and saved values."), tag(
        "div.list", heading, lines
    )


def _module(findings: Findings, steps: list[str], facts: list[Fact], depth: int) -> Markup:
    """`facts` are those of the module whose path is `steps`, and of all below it."""
    below = group(facts, lambda fact: ".".join(fact.module.split(".")[len(steps) : len(steps) + 1]))
    own = below.pop("", [])
    remarks = (_remark(each, cells.place(findings, each.worst.file, each.worst.line)) for each in fold(own))
    saved = sum(fact.bytes or 0 for fact in facts if not fact.is_free)
    label = tag("b.name", steps[-1] if steps else findings.name, title=".".join(steps) or None)
    ops = words.counted(sum(fact.kind == "op" for fact in facts), "op")
    summary = tag(
        "summary.row",
        tag("span.what", label, " ", tag("span.count", ops)),
        tag("span.number.bytes", words.size(saved) if saved else None),
        cells.figures(facts),
    )
    children = (_module(findings, [*steps, step], each, depth + (len(below) > 1)) for step, each in below.items())
    return tag(
        "details.item.module",
        summary,
        children,
        tag("div.remarks", remarks) if own else None,
        # Down to the first choice.
        open="" if not depth and below else None,
        style=f"--depth:{len(steps)}",
        data_path=".".join(steps),
    )


def by_module(findings: Findings) -> Content:
    if not any(fact.module for fact in findings.facts):
        return None
    heading = cells.heading(("what", "Module"), ("number.bytes", "Saved"), *cells.FIGURES)
    lead = _lead("Each module with the worst figures of all that is in it.")
    return lead, tag("div.list", heading, _module(findings, [], findings.facts, 0))


def _saved(findings: Findings, each: Fold, most: int) -> Markup:
    fact = each.worst
    count = tag("span.count", f"{len(each.facts)} times") if len(each.facts) > 1 else None
    meter = tag("i.meter", style=f"--filled:{each.bytes / most:.0%}") if most and not fact.is_free else None
    row = tag(
        "div.row",
        tag(
            "span.what",
            tag("span.first", tag("code", fact.types), tag("span", fact.why), count),
            tag("span.second", cells.place(findings, fact.file, fact.line), tag("span.path", each.module)),
        ),
        tag(f"span.number.bytes{'.none' * fact.is_free}", words.size(each.bytes), meter),
    )
    return tag("div.item", row)


def saved(findings: Findings) -> Content:
    folds = findings.saved()
    if not folds:
        return None
    most = max((each.bytes for each in folds if not each.worst.is_free), default=0)
    heading = cells.heading(("what", "Value"), ("number.bytes", "Bytes"))
    lead = _lead("What forward keeps for backward, largest first. Arguments and results come last: they exist anyway.")
    return lead, tag("div.list", heading, (_saved(findings, each, most) for each in folds))


def eager(findings: Findings) -> Content:
    def item(what: str, why: str, file: str | None, line: int) -> Markup:
        first = tag("span.first", tag("b.name", what), tag("span", why))
        second = tag("span.second", cells.place(findings, file, line), tag("span.path", findings.source[file, line]))
        return tag("div.item", tag("div.row", tag("span.what", first, second)))

    if not findings.eager:
        return None
    items = (item(each.what, each.why, each.file, each.line) for each in findings.eager)
    return _lead("These ran with PyTorch's own numerics, and are not measured."), tag("div.list", items)
