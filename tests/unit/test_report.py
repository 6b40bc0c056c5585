"""Findings, a host's result, and the merged report."""

import base64
import csv
import gzip
import json
import re
import zlib
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._rules import host as host_rules
from ansible_collections.zlinux.crypto.plugins.module_utils._rules.catalogue import BY_TOPIC, KINDS, finding
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from ansible_collections.zlinux.crypto.plugins.plugin_utils._findings import fixes
from ansible_collections.zlinux.crypto.plugins.plugin_utils._report import (
    artifacts,
    evaluation,
    junit,
    page,
    result,
    store,
    table,
)
from ansible_collections.zlinux.crypto.plugins.plugin_utils._results import change_plan
from lab import findings_page, fleet_results
from lab.examples import with_days_left

HOSTILE = '<script>alert(1)</script><img src="x" onerror=1>]]>&\x1b[2J'
TOKEN = {
    "type": "soft",
    "label": "main",
    "model": "Soft",
    "slot": 3,
    "library": "/l",
    "condition": "ready",
    "flags": [],
    "keys": {},
    "wrong_permissions": [],
}
CERTIFICATE = {
    **{"subject": "CN=a", "issuer": "CN=CA", "self_signed": False, "serial": "1", "names": ["a"], "key": "rsa-3072"},
    **{"digest": "sha256", "fingerprint": "f", **with_days_left(300)},
}
ENDPOINT = {
    **dict.fromkeys((*result.ENDPOINT_FIELDS, "chain")),
    **{"name": "www", "host": "localhost", "port": 443, "server_name": "a", "verdict": "token", "reason": "Because."},
    **{"handshakes": 20, "failed_handshakes": 0, "counters": [], "certificate": CERTIFICATE, "token": TOKEN},
    **{"expected_certificate": "f", "key_location": "pkcs11:", "awaiting_certificate": False, "stopped_by": None},
    **{"refuted": [], "refutations": {}},
}
SIGNED_IN_TOKEN = [{"place": "token", "outcome": "tracked"}]


def refuting(*places, **more):
    return {"endpoint": {"refuted": list(places), "refutations": dict.fromkeys(places, "It stood still."), **more}}


def judged(endpoint=(), token=(), name="web1", legacy=False):
    facts = {
        "machine": {"distribution": "Debian"},
        "hardware": {"architecture": "x86_64", "ibm_z": False, "cards": []},
        "pkcs11": {"tokens": [{**TOKEN, **dict(token)}], "problems": [], "interrupted_change": False},
    }
    declared = [{"name": "main", "type": "soft", "label": None, "slot": None}]
    return evaluation.evaluate(
        name, facts, [{**ENDPOINT, **dict(endpoint)}], evaluation.Expectations(declared, 30, legacy), []
    )


def merged(tmp_path, *results):
    for each in results:
        store.save_result(tmp_path, each)
    return store.merge([tmp_path])


@pytest.mark.parametrize(
    ("changes", "status", "ids"),
    [
        ({}, "pass", []),
        ({"endpoint": {"expect": "software"}}, "pass", []),
        (refuting("hardware", expect="hardware"), "fail", ["below-expectation"]),
        (refuting(expect="hardware"), "warn", ["unproven"]),
        (refuting("hardware", "token", expect="token", verdict="software"), "fail", ["below-expectation"]),
        (refuting("token", expect="token", verdict="unproven"), "fail", ["below-expectation"]),
        (refuting("token", verdict="unproven"), "fail", ["token-bypassed", "unproven"]),
        (refuting("token", "software", verdict="hardware", expect="token"), "fail", ["token-bypassed"]),
        (
            refuting("hardware", expect="token", verdict="software", counters=SIGNED_IN_TOKEN),
            "warn",
            ["signing-in-software"],
        ),
        ({"endpoint": {"verdict": "software"}}, "warn", ["signing-in-software"]),
        ({"endpoint": {"expect": "hardware", "verdict": "unproven"}}, "warn", ["unproven"]),
        ({"endpoint": {"verdict": "unproven", "token": None}}, "pass", ["unproven", "key-in-file"]),
        ({"endpoint": {"verdict": "down", "certificate": None, "failed_handshakes": 3}}, "fail", ["endpoint-down"]),
        ({"endpoint": {"failed_handshakes": 1, "error": "reset"}}, "fail", ["handshakes-failing"]),
        ({"endpoint": {"expected_certificate": "other"}}, "fail", ["wrong-certificate"]),
        ({"endpoint": {"certificate": {**CERTIFICATE, **with_days_left(-1)}}}, "fail", ["certificate-expired"]),
        ({"endpoint": {"certificate": {**CERTIFICATE, **with_days_left(29)}}}, "warn", ["certificate-expiring"]),
        ({"endpoint": {"suites": {"TLSv1.2": ["TLS_RSA_WITH_RC4_128_SHA"]}}}, "fail", ["broken-suites"]),
        (
            {"endpoint": {"suites": {"TLSv1.2": ["TLS_RSA_WITH_RC4_128_SHA"]}}, "legacy": True},
            "warn",
            ["broken-suites"],
        ),
        ({"token": {"flags": ["USER_PIN_FINAL_TRY"]}}, "fail", ["pin-final-try"]),
        ({"token": {"flags": ["USER_PIN_LOCKED"], "condition": "locked"}}, "fail", ["pin-locked"]),
        (
            {"token": {"flags": ["SO_PIN_TO_BE_CHANGED"], "condition": "partial"}},
            "fail",
            ["token-missing", "factory-so-pin"],
        ),
        ({"token": {"keys": {"www": {"extractable": True}}}}, "warn", ["key-extractable"]),
    ],
)
def test_findings_decide_the_status(changes, status, ids):
    host = judged(**changes)
    assert (host["status"], [finding["id"] for finding in host["findings"]]) == (status, ids)
    assert all(finding["seen"] and finding["why"] and finding["fix"] for finding in host["findings"])


def test_host_text_stays_text_in_every_format(tmp_path):
    served = {**CERTIFICATE, "subject": HOSTILE, "names": [HOSTILE]}
    hostile = judged({"certificate": served, "reason": HOSTILE}, {"label": HOSTILE}, name="../" + HOSTILE)
    report = merged(tmp_path, hostile, result.failed("web2", HOSTILE, False, [HOSTILE]))

    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(page.render({**report, "note": HOSTILE}))
    assert [tag for tag, _attributes in tags if tag in ("script", "img", "link", "iframe")] == ["script"]
    assert all(attributes.get("href", "#").startswith("#") for _tag, attributes in tags)
    assert "<script>alert(1)" in ElementTree.fromstring(junit.render(report)).find(".//failure").text
    assert "\x1b" not in table.render(report, Path("r"))
    assert [path.name for path in tmp_path.iterdir()] == ["hosts"]


def test_junit_never_passes_what_was_not_proved(tmp_path):
    report = merged(
        tmp_path, judged(), judged({"verdict": "unproven"}, name="web2"), result.failed("web3", "No route", True, [])
    )
    totals = ElementTree.fromstring(junit.render(report)).attrib
    assert [totals[name] for name in ("tests", "failures", "errors", "skipped")] == ["5", "0", "1", "1"]
    assert report["summary"] == {"pass": 2, "warn": 0, "fail": 0, "unreachable": 1}


def test_folders_merge_and_the_newer_result_counts(tmp_path):
    store.save_result(tmp_path / "north", {**judged(), "generated": "2031-01-01T00:00:00Z"})
    store.save_result(tmp_path / "south", result.failed("web1", "older", False, []))
    store.save_result(tmp_path / "south", judged(name="web2"))
    folders = [tmp_path / "north", tmp_path / "south"]
    assert [(host["name"], host["status"]) for host in store.merge(folders)["hosts"]] == [
        ("web1", "pass"),
        ("web2", "pass"),
    ]
    assert [host["name"] for host in store.merge(folders, only=["web2"])["hosts"]] == ["web2"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not a host result"),
        ("[" * 100_000, "not a host result"),
        ('{"schema": 1}', "no valid name"),
        ('{"schema": "1"}', "not a whole number"),
        (json.dumps({"schema": 2}), "Upgrade"),
        (json.dumps({**judged(), "status": "fine"}), "no valid status"),
        (json.dumps({**judged(), "findings": ["weak"]}), "no valid findings"),
        (json.dumps({**judged(), "drift": "one sentence"}), "no valid drift"),
    ],
    ids=range(8),
)
def test_unreadable_result_is_named(tmp_path, text, cause):
    store.write(tmp_path / "hosts" / "bad.json", text)
    with pytest.raises(InputError, match=f"bad.json.*{cause}"):
        store.merge([tmp_path])


def test_manual_lists_every_finding():
    assert findings_page.PAGE.read_text() == findings_page.render(), "Run python -m lab.findings_page"


def test_no_finding_is_defined_twice_or_malformed():
    assert [name for kinds in BY_TOPIC.values() for name in kinds] == list(KINDS)
    assert all(isinstance(part, str) and part for kind in KINDS.values() for part in kind[:4])


def test_library_that_crashes_is_an_error_and_not_a_host_without_tokens():
    facts = {"pkcs11": {"tokens": [], "problems": ["It ended with signal 11."], "interrupted_change": False}}
    found = host_rules.check(host_rules.readable(facts), [{"name": "main", "type": "ica", "label": None, "slot": None}])
    assert [(each["id"], each["severity"]) for each in found] == [("token-unreadable", "error")]


def saved(folder, report):
    """The text of each file."""
    files = store.save_report(folder, report)
    return {kind: Path(location).read_text(encoding="utf-8-sig") for kind, location in files.items()}


def rows(text, **dialect):
    return list(csv.DictReader(text.splitlines(), **dialect))


def test_every_format_shows_what_the_run_did(tmp_path):
    report = merged(tmp_path, *map(fleet_results.host, range(1, 7)))
    texts = saved(tmp_path, report)
    counts = {word: number for word, number in json.loads(texts["json"])["outcomes"].items() if number}
    assert counts == dict.fromkeys(("changed", "unchanged", "unreachable", "restored", "untouched", "drifted"), 1)
    assert "Outcomes: 1 restored, 1 unreachable, 1 drifted, 1 untouched, 1 changed" in table.render(report, Path("r"))
    by_host = {row["host"]: row for row in rows(texts["csv"])}
    assert [by_host["web4"][key] for key in ("outcome", "not_undone", "errors", "run")] == [
        *("restored", "install openssl", "run-failed", fleet_results.RUN)
    ]
    assert by_host["web6"]["drift"] == fleet_results.CHANGES[0]
    assert by_host["web1"]["certificate_subject"] == "CN=api.web1.example.com"
    suite = ElementTree.fromstring(texts["junit"]).find("testsuite[@name='web6']")
    assert suite.find("properties/property[@name='outcome']").get("value") == "drifted"
    assert suite.find("testcase/failure").get("type") == "drifted"
    assert f"A real run would: {fleet_results.CHANGES[0]}" in suite.findtext("testcase/system-out")
    assert all(words in texts["html"] for words in ("A real run would", "Not restored", "install openssl"))


@pytest.mark.parametrize("outcome", ["in-sync", "untouched"])
def test_host_that_was_not_examined_is_shown_as_no_pass(tmp_path, outcome):
    report = merged(tmp_path, {**fleet_results.host(5), "outcome": outcome})
    texts = saved(tmp_path, report)
    assert [(row["status"], row["verdict"]) for row in rows(texts["csv"])] == [("unverified", "not probed")]
    assert "pass" not in table.render(report, Path("r"))
    assert ElementTree.fromstring(texts["junit"]).get("skipped") == "1"
    assert ('"badge pass"' in texts["html"], "no proof" in texts["html"]) == (False, True)


def test_result_of_an_earlier_release_opens_in_every_format(tmp_path):
    earlier = {key: value for key, value in judged().items() if key not in ("run", "playbook", "outcome")}
    report = merged(tmp_path, earlier)
    assert all("web1" in text for kind, text in saved(tmp_path, report).items() if kind != "findings_csv")
    assert not any(report["outcomes"].values())
    assert "OUTCOME" not in table.render(report, Path("r"))


@pytest.mark.parametrize(
    "formula", ["=1+1", "+1", "-1+1", "@SUM(A1)", " \t=1+1", "\r=1+1", "x;=1+1", 'x;"=1+1', "x\n=1+1", "\uff1d1+1"]
)
@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_no_cell_is_a_formula_whichever_separator_a_spreadsheet_assumes(tmp_path, formula, delimiter):
    texts = saved(tmp_path, merged(tmp_path, result.failed(formula, formula, False, [formula])))
    lines = [*texts["csv"].splitlines(), *texts["findings_csv"].splitlines()]
    cells = [cell.strip(' "') for row in csv.reader(lines, delimiter=delimiter) for cell in row]
    assert [cell for cell in cells if cell.startswith(("=", "+", "-", "@", "\uff1d"))] == []
    assert rows(texts["findings_csv"])[0]["seen"].endswith(formula[-2:])


def test_control_characters_reach_no_file(tmp_path):
    text = "a\x1b[2J\x9b\x00\u202e\udc80z"
    report = merged(tmp_path, {**result.failed("web1", text, False, [text]), "outcome": text})
    for written in (*saved(tmp_path, report).values(), table.render(report, Path("r"))):
        assert set(written).isdisjoint("\x1b\x9b\x00\u202e")


def test_damaged_result_is_named_and_the_last_report_is_kept(tmp_path):
    before = saved(tmp_path, merged(tmp_path, judged()))
    damaged = judged(name="web2")
    damaged["endpoints"][0]["certificate"] = {"key": "rsa-2048"}
    with pytest.raises(InputError, match="'web2' is damaged"):
        saved(tmp_path, merged(tmp_path, damaged))
    assert (tmp_path / "report.html").read_text() == before["html"]


def test_slices_merge_through_artifacts_as_through_folders(tmp_path):
    passed_on = {}
    for part, mtus in (("north", {"a": 8192, "b": 1500}), ("south", {"c": 8192})):
        links = {name: [{"network": "n", "machine": "1", "mtu": mtu}] for name, mtu in mtus.items()}
        hosts = [{**judged({"reason": "{{ 7 * 7 }}"}, name=name), "hipersockets": links[name]} for name in links]
        passed_on.update(artifacts.of(merged(tmp_path / part, *hosts), with_results=True))
    assert "7 * 7" not in json.dumps(passed_on)
    assert passed_on.pop(artifacts.SUMMARY)["hosts"] == 1
    unpacked = [host for name, packed in passed_on.items() for host in artifacts.unpack(name, packed)]
    assert store.merge([], more=unpacked)["hosts"] == store.merge(store.folders_matching(f"{tmp_path}/*"))["hosts"]


@pytest.mark.parametrize(
    ("packed", "cause"),
    [
        ("not base 64", "does not hold"),
        (base64.b64encode(zlib.compress(b"{}\n" * 9)[:-6]).decode(), "truncated"),
        (base64.b64encode(zlib.compress(b" " * 2000)).decode(), "over the limit"),
        (base64.b64encode(zlib.compress(b"{}\n")).decode(), "not a host result"),
    ],
)
def test_bad_artifact_is_named(monkeypatch, packed, cause):
    monkeypatch.setattr(artifacts, "LARGEST_UNPACKED", 1000)
    with pytest.raises(InputError, match=f"slice_1.*{cause}"):
        list(artifacts.unpack("slice_1", packed))


def test_host_of_a_lost_slice_is_an_error(tmp_path):
    store.save_result(tmp_path, judged())
    hosts = store.merge([tmp_path], expected=["web1", "web2"])["hosts"]
    assert [each["id"] for each in hosts[1]["findings"]] == ["result-missing"]
    assert table.conclusion(hosts) == {"status": "fail", "msg": "The report has errors on web2."}


def test_source_that_matches_no_folder_is_named(tmp_path):
    with pytest.raises(InputError, match=r"slice-\*.*no such folder"):
        store.folders_matching(f"{tmp_path}/slice-*")


def test_fix_for_a_server_that_is_unmanaged_names_no_variable_of_ours():
    (found,) = judged({"suites": {"TLSv1.2": ["TLS_RSA_WITH_AES_128_CBC_SHA"]}})["findings"]
    assert (found["id"], "zlinux_" in KINDS["weak-suites"].fix, "zlinux_" in found["fix"]) == (
        "weak-suites",
        True,
        False,
    )


def test_page_takes_under_2_kb_for_each_further_host_and_loses_none():
    hosts = [fleet_results.host(number) for number in range(1, 601)]
    smaller, larger = (page.render({"generated": "2030", "hosts": hosts[:count]}) for count in (400, 600))
    # Both first pages hold the same kinds of host, nearly.
    assert 500 < (len(larger) - len(smaller)) / 200 < 2000
    blocks = re.findall(r'<template data-first="\d+">([^<]*)', larger)
    text = larger + "".join(gzip.decompress(base64.b64decode(block)).decode() for block in blocks)
    serials = [each["certificate"]["serial"] for host in hosts for each in host["endpoints"]]
    assert sorted(re.findall("<code>([0-9a-f]{32})<", text)) == sorted(set(serials))
    assert len(re.findall('href="#key=|unnamed private object', text)) == sum(
        len(host["key_inventory"]["keys"]) + 1 for host in hosts if host["endpoints"]
    )


def test_finding_is_listed_once_across_hosts_with_each_fix():
    hosts = [result.failed(name, "It stopped.", False, []) for name in ("web1", "web2")]
    for host in hosts:
        host["findings"][0]["fix"] = f"Start {host['name']}."
    section = (
        page.render({"generated": "2030", "hosts": hosts}).partition('id="findings"')[2].partition("</section>")[0]
    )
    assert section.count(hosts[0]["findings"][0]["title"]) == 1
    assert re.findall(r"Start web\d|\d hosts?", section) == ["2 hosts", "Start web1", "Start web2"]


def test_secret_is_never_readable_by_others_and_a_failed_write_leaves_nothing(tmp_path):
    def pieces():
        assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [0o600]
        yield "secret"
        raise OSError(28, "No space left on device")

    with pytest.raises(InputError, match="No space left"):
        store.write(tmp_path / "backup", pieces(), 0o600)
    assert list(tmp_path.iterdir()) == []


def test_earlier_results_count_for_the_findings_across_hosts(tmp_path):
    for name, mtu in (("a", 8192), ("b", 1492)):
        store.save_result(
            tmp_path,
            {**fleet_results.host(1), "name": name, "hipersockets": [{"network": "net", "machine": "1", "mtu": mtu}]},
        )
    (tmp_path / "hosts/c.json").write_text("{")
    whole = store.with_earlier_results(store.merge([tmp_path], ["a"]), tmp_path, ["a", "b", "c", "d"])
    seen = {it["name"]: (it.get("earlier"), "qeth-mtu-mismatch" in str(it["findings"])) for it in whole["hosts"]}
    assert seen == {"a": (None, True), "b": (True, True)}


@pytest.mark.parametrize(
    "line", ["+  ssl_certificate_key k; proxy_set_header X S3cret;", "-\tRequestHeader set X S3cret"]
)
def test_plan_leaves_out_what_a_directive_hands_on(line):
    assert re.fullmatch(r"[^3]*[Hh]eader \(not shown\);?", change_plan._without_secrets(line, set()))


def test_error_of_an_endpoint_that_left_the_hardware_has_the_fix_of_its_cause():
    found = [
        finding("below-expectation", "a", "Expected hardware, found software."),
        finding("service-left-cards", "u", ""),
    ]
    assert fixes.with_fixes_of_causes(found)[0]["fix"].endswith(found[1]["fix"])
