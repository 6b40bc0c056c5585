"""A pytest plugin for mutation runs. The tests that caught the last mutants run first: the next one is much alike."""

import os
from pathlib import Path

import pytest

KILLERS = Path(os.environ["LAB_KILLERS"])


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    recency = {test: line for line, test in enumerate(KILLERS.read_text().split("\n"), 1)}
    items.sort(key=lambda item: -recency.get(item.nodeid, 0))


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if report.failed:
        with KILLERS.open("a") as stream:
            stream.write(report.nodeid + "\n")
