"""docs/finding-a-nan.md does what it shows."""

import doctest
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_finding_a_nan(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    page = ROOT / "docs/finding-a-nan.md"
    outcome = doctest.testfile(str(page), module_relative=False, optionflags=doctest.ELLIPSIS, encoding="utf-8")
    assert outcome.attempted and not outcome.failed
