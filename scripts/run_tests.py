"""Runs the test suites and closes with one count for all of them."""

import argparse
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def suite_commands(build: Path, report: Path) -> dict[str, list[str]]:
    """Each command writes its results to `report`, as JUnit XML."""
    workers = str(min(os.cpu_count() or 1, 8))
    pytest = [sys.executable, "-m", "pytest", "-q", "-n", workers, "--dist=worksteal"]
    return {
        "lit": ["lit", "-sv", f"{build}/test", f"--xunit-xml-output={report}"],
        "unit": [f"{build}/test/unit/halfulp-unit-tests", "--gtest_brief=1", f"--gtest_output=xml:{report}"],
        "python": ["scripts/with_sanitizers.sh", *pytest, "test/python", f"--junitxml={report}"],
    }


def outcome(case: ElementTree.Element) -> str:
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    return "passed" if case.find("skipped") is None else "skipped"


def run_suite(command: list[str], report: Path) -> Counter[str]:
    report.unlink(missing_ok=True)
    status = subprocess.run(command, check=False).returncode
    counts = Counter(map(outcome, ElementTree.parse(report).iter("testcase"))) if report.exists() else Counter()
    if not counts["failed"] and (status or not counts["passed"]):
        counts["failed"] = 1  # The runner died, or found nothing to run.
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("suites", nargs="*")
    args = parser.parse_args()
    report = args.build / "test-results.xml"
    commands = suite_commands(args.build, report)
    if unknown := set(args.suites) - set(commands):
        parser.error(f"unknown suite {unknown.pop()!r}; the suites are {', '.join(commands)}")
    # Each core has a test, so a thread that spins as it waits only takes time from another.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    total: Counter[str] = Counter()
    for name in args.suites or commands:
        print(f"== {name}", flush=True)
        total += run_suite(commands[name], report)
    skipped = f", {total['skipped']} skipped" if total["skipped"] else ""
    print(f"{total['passed']} passed, {total['failed']} failed{skipped}")
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
