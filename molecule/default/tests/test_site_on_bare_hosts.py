import json

import pytest

from lab.scenario import WORK, merged_report

testinfra_hosts = ["soft-ec", "softhsm-rsa", "old-soft-rsa"]

EVIDENCE = {"soft-ec": "pkcsstats", "softhsm-rsa": "served key", "old-soft-rsa": "served key"}


@pytest.fixture
def result(host):
    name = host.check_output("hostname")
    return next(each for each in merged_report()["hosts"] if each["name"] == name)


def test_report_proves_the_token_and_names_the_evidence(result):
    (endpoint,) = result["endpoints"]
    assert (result["status"], endpoint["verdict"], endpoint["handshakes"] >= 20) == ("pass", "token", True)
    assert endpoint["evidence"] == EVIDENCE[result["name"]]
    assert f"Evidence: {endpoint['evidence']}." in (WORK / "report/report.html").read_text()
    assert (endpoint["protocols"], endpoint["resumption"]) == (["TLSv1.3", "TLSv1.2"], True)
    assert [len(suites) for suites in endpoint["suites"].values()] == [3, 3]


@pytest.mark.parametrize("protocol", ["-tls1_2", "-tls1_3"])
def test_a_client_that_checks_the_certificate_connects(host, protocol):
    trust = "-CAfile /etc/zlinux-crypto/certificates/www.crt -verify_return_error -verify_hostname shop.example.com"
    assert host.run(f"openssl s_client -connect localhost:443 {protocol} {trust} </dev/null").succeeded


def test_no_private_key_lies_in_a_file_of_ours(host):
    assert host.run("grep -rl 'PRIVATE KEY' /etc/zlinux-crypto /var/lib/zlinux-crypto").rc == 1


def test_httpd_is_enabled_and_only_root_reads_its_pin(host):
    assert host.service("apache2").is_enabled
    pin = host.file("/etc/zlinux-crypto/apache/pin.cnf")
    assert (pin.user, pin.mode) == ("root", 0o600)
    assert host.file("/var/lib/zlinux-crypto").mode == 0o700


def test_system_openssl_configuration_is_untouched(host):
    assert "openssl.cnf" not in host.check_output("dpkg --verify openssl")


def test_journal_holds_typed_entries(host):
    run = json.loads(host.check_output("sh -c 'cat /var/lib/zlinux-crypto/journal/*/entries.json'"))
    assert run["format"] == 1
    assert {"packages", "token", "file", "group_member"} <= {entry["type"] for entry in run["entries"]}
