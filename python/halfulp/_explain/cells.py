"""The small parts that the page's views share."""

import math

from . import words
from .facts import Fact
from .findings import Findings
from .markup import Content, Markup, tag


def error_cell(value: float | None) -> Markup:
    """With a bar that runs from f32's precision to an error of 1."""
    if value is None:
        return tag("span.number.error")
    filled = min(max(1 + math.log10(value) / 8, 0.02), 1) if value else 0
    return tag("span.number.error", words.error(value), tag("i.meter", style=f"--filled:{filled:.0%}"))


def share_cell(name: str, value: float | None) -> Markup:
    if not value:
        return tag(f"span.number.{name}.none", None if value is None else "0")
    return tag(f"span.number.{name}", tag("b", words.share(value)))


def figures(facts: list[Fact]) -> Content:
    """The worst error, overflow and flush among them."""
    measured = [fact for fact in facts if fact.measured]
    return (
        error_cell(max((fact.error for fact in measured), default=None)),
        share_cell("overflow", max((fact.overflow for fact in measured), default=None)),
        share_cell("flush", max((fact.flush for fact in measured), default=None)),
    )


def phase(fact: Fact) -> Markup:
    return tag(f"span.phase.{fact.phase}", fact.phase)


def place(findings: Findings, file: str | None, line: int) -> Markup:
    return tag("span.place", findings.place(file, line), title=file)


def heading(*columns: tuple[str, str], sortable: tuple[str, ...] = ()) -> Markup:
    """Each column is its classes and its label. An item's `data-KEY` sorts it, where KEY is the last class."""

    def cell(classes: str, label: str) -> Markup:
        key = classes.rpartition(".")[2]
        return tag(f"span.{classes}", tag("button", label, type="button", data_sort=key) if key in sortable else label)

    return tag("div.row.heading", (cell(*column) for column in columns))


FIGURES = (("number.error", "Error"), ("number.overflow", "Overflow"), ("number.flush", "Flush"))
