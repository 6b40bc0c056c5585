"""What became of each test, read from pytest's JUnit files."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple
from xml.etree import ElementTree


class Case(NamedTuple):
    outcome: Literal["passed", "failed", "skipped"]
    stage: str
    module: str = ""
    reason: str = ""


def read(junit: Path) -> list[Case]:
    """The file is named after its stage. A linter writes none."""
    return [_case(each, junit.stem) for each in ElementTree.parse(junit).iter("testcase")] if junit.exists() else []


def read_finished(junit: Path) -> list[Case]:
    """Of a stage that was stopped, which may have cut the file short."""
    try:
        return [case for case in read(junit) if case.module]
    except ElementTree.ParseError:
        return []


def _case(element: ElementTree.Element, stage: str) -> Case:
    name, skipped = element.get("name"), element.find("skipped")
    if not name:
        return Case("failed", stage, reason="A test was interrupted.")
    # A module that skips itself at its import has no class name.
    module = (element.get("classname") or name).rpartition(".")[2]
    if element.find("failure") is not None or element.find("error") is not None:
        return Case("failed", stage, module)
    if skipped is None:
        return Case("passed", stage, module)
    if skipped.get("type") == "pytest.xfail":
        return Case("failed", stage, module, f"{name} is an expected failure. Fix it, and remove the xfail.")
    # That module's message is always "collection skipped", and its reason is in the text.
    reason = skipped.get("message") if element.get("classname") else (skipped.text or "").partition("Skipped: ")[2][:-2]
    return Case("skipped", stage, module, " ".join((reason or "no reason given").split()))


def count(cases: Iterable[Case], outcome: str) -> int:
    return sum(case.outcome == outcome for case in cases)


def summary(cases: list[Case]) -> list[str]:
    """One line for each reason to skip, and then the totals."""
    by_reason = defaultdict(list)
    for case in cases:
        if case.outcome == "skipped":
            by_reason[case.reason].append(case)
    skips = [f"{len(group)} skipped in {_places(group)}: {reason}" for reason, group in by_reason.items()]
    return [*skips, ", ".join(f"{count(cases, outcome)} {outcome}" for outcome in ("passed", "failed", "skipped"))]


def _places(cases: list[Case]) -> str:
    modules = defaultdict(set)
    for case in cases:
        modules[case.stage].add(case.module)
    return ", ".join(f"{stage} ({', '.join(sorted(names))})" for stage, names in modules.items())
