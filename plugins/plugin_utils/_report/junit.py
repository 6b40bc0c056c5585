# SPDX-License-Identifier: GPL-3.0-or-later
"""The report as JUnit XML: a suite for each host, a case for each endpoint, each check of an audit and the rest."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from ...module_utils._base.shapes import Record
from . import overview

PROPERTIES = ("status", "outcome", "playbook", "run")


def render(report: Record) -> str:
    root = Element("testsuites", name="zlinux.crypto")
    for host in overview.of_this_run(report["hosts"]):
        suite = SubElement(root, "testsuite", name=host["name"], timestamp=host["generated"].rstrip("Z"))
        properties = SubElement(suite, "properties")
        for name in filter(host.get, PROPERTIES):
            SubElement(properties, "property", name=name, value=str(host[name]))
        for endpoint in host["endpoints"]:
            _endpoint_case(suite, host, endpoint)
        for check in overview.checks(host):
            _check_case(suite, host, check)
        _host_case(suite, host)
        _count(suite)
    _count(root)
    ElementTree.indent(root)
    text = ElementTree.tostring(root, encoding="unicode")
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + overview.printable(text) + "\n"


def _host_case(suite: Element, host: Record) -> None:
    names = [endpoint["name"] for endpoint in host["endpoints"]]
    findings = [each for each in host["findings"] if each["subject"] not in names and "check" not in each]
    outcome = host.get("outcome") or ""
    meaning = overview.OUTCOMES.get(outcome, "")
    steps = [f"{title}: {step}" for key, title in overview.STEPS.items() for step in host.get(key) or []]
    unproved = None if overview.was_examined(host) else f"{meaning} No endpoint was probed.".strip()
    if host.get("audit"):
        unproved = "An audit does not probe endpoints."
    # A bad outcome fails the case unless an error already does.
    if outcome in ("drifted", "restored", "failed") and host["status"] not in ("fail", "unreachable"):
        failure = {
            "id": outcome,
            "severity": "error",
            "title": meaning,
            "seen": meaning,
            "fix": "See the report.",
        }
        findings.insert(0, failure)
    _case(suite, host, "host", findings, unproved, "\n".join([meaning, *steps]).strip())


def _check_case(suite: Element, host: Record, check: Record) -> None:
    findings = [each for each in host["findings"] if each.get("check") == check["name"]]
    said = f"{check['state']}: {check['detail']}"
    _case(suite, host, f"check {check['name']}", findings, None if check["state"] == "checked" else said, said)


def _endpoint_case(suite: Element, host: Record, endpoint: Record) -> None:
    findings = [finding for finding in host["findings"] if finding["subject"] == endpoint["name"]]
    unproved = endpoint["reason"] if endpoint["verdict"] in ("unproven", "down") else None
    note = f"{overview.verdict(endpoint)}: {endpoint['reason']}"
    _case(suite, host, f"endpoint {endpoint['name']}", findings, unproved, note)


def _case(suite: Element, host: Record, name: str, findings: list[Record], skipped: str | None, note: str) -> None:
    """What was not proved is skipped, never passed."""
    case = SubElement(suite, "testcase", classname=host["name"], name=name)
    errors = [finding for finding in findings if finding["severity"] == "error"]
    if errors:
        tag = "error" if host["status"] == "unreachable" else "failure"
        SubElement(case, tag, type=errors[0]["id"], message=errors[0]["title"]).text = _lines(errors)
    elif skipped:
        SubElement(case, "skipped", message=skipped)
    output = "\n".join(filter(None, [note, _lines([finding for finding in findings if finding not in errors])]))
    if output:
        SubElement(case, "system-out").text = output


def _lines(findings: list[Record]) -> str:
    return "\n".join(f"{each['severity']} {each['id']}: {each['seen']} Fix: {each['fix']}" for each in findings)


def _count(element: Element) -> None:
    for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        element.set(attribute, str(len(element.findall(f".//{tag}"))))
