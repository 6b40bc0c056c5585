# SPDX-License-Identifier: GPL-3.0-or-later
"""The report as JUnit XML: a suite for each host, a case for each endpoint and each finding that matters."""

from __future__ import annotations

import re
from xml.etree import ElementTree

from .result import Record

# Characters that XML cannot carry, escaped or not.
UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def render(report: Record) -> str:
    root = ElementTree.Element("testsuites", name="zlinux.crypto")
    for host in report["hosts"]:
        suite = ElementTree.SubElement(root, "testsuite", name=host["name"], timestamp=host["generated"].rstrip("Z"))
        for endpoint in host["endpoints"]:
            _endpoint_case(suite, host, endpoint)
        names = [endpoint["name"] for endpoint in host["endpoints"]]
        _case(suite, host, "host", [finding for finding in host["findings"] if finding["subject"] not in names])
        _count(suite)
    _count(root)
    ElementTree.indent(root)
    text = ElementTree.tostring(root, encoding="unicode")
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + UNWRITABLE.sub("\ufffd", text) + "\n"


def _endpoint_case(suite: ElementTree.Element, host: Record, endpoint: Record) -> None:
    findings = [finding for finding in host["findings"] if finding["subject"] == endpoint["name"]]
    unproved = endpoint["reason"] if endpoint["verdict"] in ("unproven", "down") else None
    _case(
        suite, host, f"endpoint {endpoint['name']}", findings, unproved, f"{endpoint['verdict']}: {endpoint['reason']}"
    )


def _case(
    suite: ElementTree.Element,
    host: Record,
    name: str,
    findings: list[Record],
    skipped: str | None = None,
    note: str = "",
) -> None:
    """What was not proved is skipped, never passed."""
    case = ElementTree.SubElement(suite, "testcase", classname=host["name"], name=name)
    errors = [finding for finding in findings if finding["severity"] == "error"]
    if errors:
        tag = "error" if host["status"] == "unreachable" else "failure"
        ElementTree.SubElement(case, tag, type=errors[0]["id"], message=errors[0]["title"]).text = _lines(errors)
    elif skipped:
        ElementTree.SubElement(case, "skipped", message=skipped)
    output = "\n".join(filter(None, [note, _lines([finding for finding in findings if finding not in errors])]))
    if output:
        ElementTree.SubElement(case, "system-out").text = output


def _lines(findings: list[Record]) -> str:
    return "\n".join(f"{each['severity']} {each['id']}: {each['seen']} Fix: {each['fix']}" for each in findings)


def _count(element: ElementTree.Element) -> None:
    for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        element.set(attribute, str(len(element.findall(f".//{tag}"))))
