"""The page's list of measured ops, worst first."""

from . import cells
from .facts import Fact
from .findings import Findings, Fold
from .histogram import LIMITS, draw_large, draw_small
from .markup import Content, Markup, tag


def _particulars(fact: Fact) -> Markup:
    measured = fact.measured
    assert measured is not None
    rows = {
        "Types": fact.types,
        "Why": fact.why,
        "Elements": f"{measured.count:,}" + f" in {fact.shape}" * bool(fact.shape),
        "Largest magnitude": f"{measured.largest:.4g}",
        "Worst element": f"{measured.ulps:.3g} ulp",
    }
    counts = {
        "Overflowed": measured.overflowed,
        "Flushed to zero": measured.flushed,
        "Subnormal": measured.subnormal,
        "Zero in f64": measured.zeros,
        "Not finite in f64": measured.non_finite,
    }
    rows |= {name: f"{count:,}" for name, count in counts.items() if count}
    return tag("dl.particulars", ((tag("dt", name), tag("dd", text)) for name, text in rows.items() if text))


def _members(each: Fold) -> Content:
    if len(each.facts) == 1:
        return None
    rows = (tag("li", tag("span.path", fact.module or "(no module)"), cells.figures([fact])) for fact in each.facts)
    return tag("h3", f"All {len(each.facts)}, in the order in which they ran"), tag("ol.members", rows)


def _item(findings: Findings, each: Fold) -> Markup:
    fact = each.worst
    measured, source = fact.measured, findings.source[fact.file, fact.line]
    assert measured is not None
    has_limits = fact.format in LIMITS
    count = tag("span.count", f"worst of {len(each.facts)}") if len(each.facts) > 1 else None
    summary = tag(
        "summary.row",
        tag(
            "span.what",
            tag("span.first", tag("b.name", fact.name), tag("code", fact.format), cells.phase(fact), count),
            tag("span.second", cells.place(findings, fact.file, fact.line), tag("span.path", fact.module)),
        ),
        cells.figures([fact]),
        tag("span.range", draw_small(measured, fact.format) if has_limits else None),
    )
    more = tag(
        "div.more",
        tag("pre.source", source) if source else None,
        tag("div.pair", _particulars(fact), draw_large(measured, fact.format) if has_limits else None),
        _members(each),
    )
    keys = {"error": min(fact.error, 1e300), "overflow": fact.overflow, "flush": fact.flush}
    return tag("details.item", summary, more, **{f"data_{name}": f"{key:.6g}" for name, key in keys.items()})


def worst(findings: Findings) -> Content:
    folds = findings.worst()
    if not folds:
        return None
    zones = {"under": "flushes to zero", "subnormal": "subnormal", "inside": "in range", "over": "overflows"}
    return (
        tag(
            "div.lead",
            tag("p", "The relative error that each op adds, against the same op in f64 on the same operands."),
            tag("p.legend", (tag("span", tag(f"i.{name}"), label) for name, label in zones.items())),
        ),
        tag(
            "div.list",
            cells.heading(
                ("what", "Op, worst first"),
                *cells.FIGURES,
                ("range", "Magnitudes in the format's range"),
                sortable=("what", "error", "overflow", "flush"),
            ),
            (_item(findings, each) for each in folds),
        ),
    )
