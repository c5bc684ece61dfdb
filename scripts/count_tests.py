"""Adds up JUnit reports from CTest and pytest, and fails unless every test passed or skipped.

To CTest a whole GoogleTest program is one test, so its cases are counted from its output.
"""

import argparse
import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

_VERDICT = re.compile(r"\[ +(OK|FAILED|SKIPPED) +\] \S.* \(\d+ ms\)$", re.MULTILINE)
_OUTCOMES = {"OK": "passed", "FAILED": "failed", "SKIPPED": "skipped"}


def count_program(output: str, succeeded: bool) -> Counter[str]:
    """The cases in GoogleTest's output. A crash or a sanitizer's report is one more failure."""
    counts = Counter(_OUTCOMES[verdict] for verdict in _VERDICT.findall(output))
    if not succeeded and not counts["failed"]:
        counts["failed"] += 1
    return counts


def _count_case(case: ElementTree.Element) -> Counter[str]:
    skip = case.find("skipped")
    # CTest also calls it a skip when it cannot start the program.
    not_started = skip is not None and skip.get("message", "").startswith("Unable to find")
    failed = not_started or case.find("failure") is not None or case.find("error") is not None
    output = case.findtext("system-out", "")
    if "[==========]" in output:
        return count_program(output, not failed)
    return Counter(["failed" if failed else "passed" if skip is None else "skipped"])


def count_report(path: Path) -> Counter[str]:
    """A report that is missing or cut short is a failure: its run did not finish."""
    try:
        cases = ElementTree.parse(path).iter("testcase")
    except (OSError, ElementTree.ParseError) as error:
        print(f"{path}: {error}", file=sys.stderr)
        return Counter(["failed"])
    return sum(map(_count_case, cases), Counter())


def summary(counts: Counter[str]) -> str:
    return ", ".join(f"{counts[outcome]} {outcome}" for outcome in _OUTCOMES.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", type=Path)
    total: Counter[str] = Counter()
    for path in parser.parse_args().reports:
        counts = count_report(path)
        print(f"{path.stem}: {summary(counts)}")
        total += counts
    print(f"total: {summary(total)}")
    return 1 if total["failed"] or not total["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
