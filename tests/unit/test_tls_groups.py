"""The groups of a policy: as typed, as fitted to a host, as written for each server, and as reported."""

import csv
import re

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._hardware import openssl
from ansible_collections.zlinux.crypto.plugins.module_utils._services.java import jdks, named_groups
from ansible_collections.zlinux.crypto.plugins.plugin_utils._ciphers import policy
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from ansible_collections.zlinux.crypto.plugins.plugin_utils._findings import post_quantum
from ansible_collections.zlinux.crypto.plugins.plugin_utils._report import page, spreadsheet
from lab import fleet_results
from lab.examples import openssl_groups

NEW, OLD = openssl_groups(), openssl_groups(has_hybrids=False)
CLASSICAL_POLICY = ["x25519", "secp256r1", "secp521r1"]
FIPS_LINE = "?SecP256r1MLKEM768:?SecP384r1MLKEM1024/prime256v1:secp384r1"


def groups_of(own=None, name=None):
    return policy.resolve(name, own_groups=own).groups


@pytest.mark.parametrize(
    "typed",
    [
        ["X25519MLKEM768", "X25519", "P-256"],
        "x25519mlkem768, x25519, secp256r1",
        "*X25519MLKEM768 / ?X25519:prime256v1:p256\n",
    ],
)
def test_names_are_taken_as_administrators_type_them(typed):
    assert groups_of(typed).names == ("X25519MLKEM768", "x25519", "secp256r1")


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("X25519MLKEM786:X25519", "Did you mean X25519MLKEM768"),
        (["secp256k1"], "obsolete"),
        ("P-256:-X25519", "'-X25519', which is not the name"),
        ([256], "256, which is not the name"),
        ([], "is empty"),
        ({"x25519": True}, "must be a name or a list"),
        ("X25519MLKEM768", "TLS 1.2 needs one"),
    ],
)
def test_mistake_is_named(typed, said):
    with pytest.raises(InputError, match=f"zlinux_tls_groups.*{said}"):
        groups_of(typed)


@pytest.mark.parametrize(
    ("groups", "host", "line"),
    [
        (groups_of(), NEW, "?X25519MLKEM768/?X25519:prime256v1:secp384r1"),
        (groups_of(), OLD, "X25519:prime256v1:secp384r1"),
        (groups_of(), {**NEW, "fips": True}, FIPS_LINE),
        (groups_of(name="fips"), NEW, FIPS_LINE),
        (groups_of(), {**OLD, "fips": True}, "prime256v1:secp384r1"),
        (groups_of(), {**NEW, "system": CLASSICAL_POLICY}, "?X25519:prime256v1"),
        (groups_of(), {**NEW, "system": ["secp521r1"]}, None),
        (groups_of("X25519MLKEM768:P-384"), {**NEW, "fips": True}, "secp384r1"),
        (groups_of("X25519MLKEM768", "modern"), NEW, "?X25519MLKEM768"),
    ],
)
def test_openssl_gets_what_the_host_allows(groups, host, line):
    assert groups.for_openssl(host) == line


def test_own_list_that_a_host_cannot_serve_is_refused():
    with pytest.raises(InputError, match=r"leave none\. Add a curve from: x25519"):
        groups_of("X25519MLKEM768", "modern").for_openssl(OLD)


@pytest.mark.parametrize(
    ("line", "system"),
    [
        ("Groups = *?X25519MLKEM768:?x25519_mlkem768/*X25519:secp256r1", ["X25519MLKEM768", "x25519", "secp256r1"]),
        ("Curves = DEFAULT:-X25519MLKEM768:-X448:-ffdhe2048:-ffdhe3072:-P-521", ["x25519", "secp256r1", "secp384r1"]),
        ("MinProtocol = TLSv1.2", None),
    ],
)
def test_system_policy_is_read_through_its_include(tmp_path, monkeypatch, line, system):
    (tmp_path / "back-end").write_text(line)
    sections = "openssl_conf = init\n[init]\nssl_conf = ssl\n[ssl]\nsystem_default = policy\n[policy]\n"
    (tmp_path / "openssl.cnf").write_text(f"{sections}.include = {tmp_path}/back-end\n")
    monkeypatch.setattr(openssl, "config_path", lambda: str(tmp_path / "openssl.cnf"))
    found = openssl.describe()["groups"]
    assert (found["system"], "x25519" in found["library"]) == (system, True)


@pytest.mark.parametrize(
    ("vendor", "fips", "system", "value"),
    [
        ("openjdk", False, "", "X25519MLKEM768,x25519,secp256r1,secp384r1"),
        ("ibm", False, "", "x25519,secp256r1,secp384r1"),
        ("openjdk", True, "", "SecP256r1MLKEM768,SecP384r1MLKEM1024,secp256r1,secp384r1"),
        ("openjdk", False, "jdk.tls.namedGroups=secp384r1, secp521r1", "secp384r1"),
    ],
)
def test_java_gets_what_the_host_allows(tmp_path, monkeypatch, vendor, fips, system, value):
    (tmp_path / "policy").write_text(system)
    monkeypatch.setattr(named_groups, "SYSTEM_POLICIES", [str(tmp_path / "policy")])
    monkeypatch.setattr(openssl, "fips_mode", lambda: fips)
    jdk, wanted = jdks.Jdk("/jdk", vendor, "25", ""), vars(groups_of())
    assert named_groups.option(wanted, jdk, None) == [f"-Djdk.tls.namedGroups={value}"]
    if fips:
        with pytest.raises(HostError, match="leave none"):
            named_groups.option(vars(groups_of("X25519")), jdk, None)


@pytest.mark.parametrize(
    ("library", "host", "own", "seen", "causes"),
    [
        ("OpenSSL", NEW, None, {"hybrid": "preferred"}, []),
        ("OpenSSL", NEW, None, {"hybrid": None}, None),
        ("OpenSSL", OLD, None, {"protocols": ["TLSv1.2"]}, ["no-tls13", "library"]),
        ("OpenSSL", {**OLD, "ranks": True, "fips": True}, None, {}, ["fips"]),
        ("OpenSSL", {**NEW, "system": CLASSICAL_POLICY}, None, {}, ["system-policy"]),
        ("OpenSSL", NEW, "X25519:X25519MLKEM768", {"hybrid": "offered"}, ["zlinux_tls_groups"]),
        ("OpenSSL", NEW, None, {}, ["configuration"]),
        ("OpenSSL", NEW, None, {"port": 1}, ["unmanaged"]),
        ("GSKit", NEW, None, {}, ["gskit"]),
        ("JSSE", NEW, None, {}, ["library"]),
        ("JSSE", NEW, None, {"hybrid": "offered"}, ["jsse"]),
    ],
)
def test_what_holds_an_endpoint_back(library, host, own, seen, causes):
    endpoint = {"name": "shop", "port": 443, "protocols": ["TLSv1.3"], "hybrid": "none"}
    service = {"endpoints": [endpoint], "traits": {"role": "any", "library": library}}
    facts = {"services": {"services": [service]}, "openssl": {"groups": host}}
    assert post_quantum.obstacles({**endpoint, **seen}, facts, groups_of(own)) == causes


def report_of(count, **fields):
    host = fleet_results.host(1)
    endpoints = [{**host["endpoints"][0], **fields}, {**host["endpoints"][1], "hybrid": "preferred", "groups": []}]
    hosts = [{**host, "name": f"web{number}", "endpoints": endpoints} for number in range(count)]
    return {"generated": "2030-01-01T00:00", "summary": {}, "hosts": hosts}


def test_report_counts_the_endpoints_and_lists_those_that_are_not_ready():
    report = report_of(60, hybrid="none", groups=["x25519"], held_back_by=["fips", "<new>"])
    section = page.render(report).partition('id="post-quantum"')[2].partition("</section>")[0]
    assert re.findall(r'data-hybrid="(\w+)">(\d+) endpoints', section) == [("preferred", "60"), ("none", "60")]
    assert (section.count(">port 443<"), "<new>" in section) == (50, False)  # the first page
    row = next(csv.DictReader(spreadsheet.endpoints(report)))
    assert (row["groups"], row["hybrid"], row["held_back_by"]) == ("x25519", "none", "fips | <new>")


def test_result_of_an_earlier_release_opens_and_claims_nothing():
    report = report_of(1)
    for endpoint in report["hosts"][0]["endpoints"]:
        del endpoint["groups"], endpoint["hybrid"], endpoint["held_back_by"]
    assert re.findall(r'data-hybrid="([^"]+)"', page.render(report)) == ["not scanned"]
    assert next(csv.DictReader(spreadsheet.endpoints(report)))["hybrid"] == ""
