"""What `explain` gives."""

import dataclasses
import json

from .facts import as_json
from .findings import Findings
from .page import write_page
from .text import write_text

_VERSION = 1


class Report:
    """The precision report of one call. `str()` gives it as text. It holds no tensor and no model."""

    __module__ = "halfulp"

    def __init__(self, findings: Findings, /) -> None:
        """Not public: only `halfulp.explain` makes a report."""
        self._findings = findings

    def __str__(self) -> str:
        return write_text(self._findings)

    __repr__ = __str__

    def to_json(self) -> str:
        """All of the report, in the format that docs/report.md describes."""
        findings = self._findings
        measured = [
            (index, fact) for index, facts in enumerate(findings.facts_by_function) for fact in facts if fact.measured
        ]
        measured.sort(key=lambda pair: pair[1].harm, reverse=True)
        document = {
            "version": _VERSION,
            "name": findings.name,
            "target": findings.target,
            "options": findings.options,
            "backward_from": findings.seed,
            "eager": list(map(dataclasses.asdict, findings.eager)),
            "measurements": [{"function": index, **as_json(fact)} for index, fact in measured],
            "functions": findings.functions,
        }
        return json.dumps(document, allow_nan=False)

    def to_html(self) -> str:
        """One page that needs no other file. It is ASCII, so it can be written in any encoding."""
        return write_page(self._findings)
