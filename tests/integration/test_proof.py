"""Verdicts against real servers, with and without other traffic."""

from xml.etree import ElementTree

import pytest

from lab import servers, snapshots
from lab.examples import (
    LIBRARIES,
    OTHER_PIN,
    USER_PIN,
    certificate,
    change_pin_behind_cold_workers,
    failure_flags,
    signature_count,
    token,
    web_host,
)
from lab.remote import playbook
from lab.runs import by_modules, by_playbook
from lab.waiting import eventually

KEYS = "/etc/zlinux-crypto/certificates"


def serve(host, port, options, environment=""):
    """A server that the collection knows nothing of."""
    host.sh(
        f"systemd-run --unit lab-{port} -p SupplementaryGroups=pkcs11 {environment} "
        f"openssl s_server -quiet -www -accept {port} {options}"
    )
    servers.wait_for_port(host, port)


def serve_from_token(host, port, kind="soft"):
    key = f"-engine pkcs11 -keyform engine -key 'pkcs11:token=main;object=www;type=private;pin-value={USER_PIN}'"
    serve(host, port, f"-cert {KEYS}/www.crt {key}", f"-E PKCS11_MODULE_PATH={LIBRARIES[kind]}")


def probe(host, port, **options):
    return host.converge("tls_probe", endpoints=[{"port": port}], **options)["endpoints"][0]


def keep_signing(host, port, pause):
    client = f"while :; do openssl s_client -connect localhost:{port} </dev/null >/dev/null 2>&1; sleep {pause}; done"
    host.sh(f"systemd-run --unit lab-noise sh -c '{client}'")


@pytest.fixture
def keys(host):
    host.converge("pkcs11_token", tokens=[token()])
    wanted = [certificate(key="rsa-2048"), certificate(None, name="plain", key="rsa-2048")]
    host.converge("pkcs11_certificate", certificates=wanted)
    return f"-cert {KEYS}/plain.crt -key {KEYS}/plain.key"


def test_each_handshake_is_one_signature_and_sites_of_one_process_share_them(host, tmp_path):
    declared = web_host()
    declared["zlinux_certificates"]["api"] = {**declared["zlinux_certificates"]["www"], "names": ["api.example.com"]}
    declared["zlinux_apache_sites"]["api"] = {"certificate": "api", "expect": "token"}
    first, second = host.site(tmp_path, declared).host()["endpoints"]
    assert (first["verdict"], first["evidence"], first["measurement"]["read_by_tool"]) == ("token", "pkcsstats", [])
    assert [(each["total"], each["rises"]) for each in first["counters"]] == [(first["handshakes"], first["bursts"])]
    assert (second["verdict"], second["measurement"]["shared_with"]) == ("token", first["name"])
    before = signature_count(host)
    endpoints = [{"server_name": each["server_name"]} for each in (first, second)]
    measured = host.converge("tls_probe", endpoints=endpoints, scan=False)["endpoints"][0]["handshakes"]
    # Each site has a first handshake, and a full one for the session that is then resumed.
    assert signature_count(host) == before + measured + 2 * 2


@pytest.mark.parametrize("pause", [0, pytest.param(0.2, marks=pytest.mark.slow)])
def test_key_file_is_never_token_while_another_process_signs(host, tmp_path, keys, pause):
    declared = web_host()
    declared["zlinux_certificates"]["plain"] = {"key": "rsa-2048", "names": ["shop.example.com"]}
    declared["zlinux_apache_sites"] = {"shop": {"certificate": "plain"}}
    serve_from_token(host, 9443)
    keep_signing(host, 9443, pause)
    before = signature_count(host)
    eventually(lambda: signature_count(host) > before)

    way = (
        by_modules if pause == 0 else by_playbook
    )  # a client without a pause takes a core for as long as the run lasts
    assert way(host, tmp_path, "site", declared)["endpoints"][0]["verdict"] == "unproven"
    # Without the declaration only the counters can tell.
    assert [probe(host, 443, scan=False)["verdict"] for _try in range(2)] == ["unproven"] * 2
    eventually(lambda: signature_count(host) > before + 10)
    host.sh("systemctl stop lab-noise")


def test_foreign_server_is_proved_by_counters_or_by_its_key(host, keys):
    serve_from_token(host, 9443)
    found = probe(host, 9443)
    assert (found["verdict"], found["evidence"], found["token"]["label"]) == ("token", "pkcsstats", "main")

    host.sh("systemctl stop lab-9443")
    host.converge("opencryptoki", statistics=False)
    serve_from_token(host, 9444)
    assert probe(host, 9444)["evidence"] == "served key"
    host.sh("rm /var/lib/zlinux-crypto/tokens/*/keys.json")
    assert probe(host, 9444)["verdict"] == "unproven"


def test_weaknesses_of_a_foreign_server_become_findings(host, tmp_path, keys):
    suites = "-cipher AES256-SHA:NULL-SHA:ECDHE-RSA-AES128-GCM-SHA256:@SECLEVEL=0 -serverpref"
    host.sh("cd /tmp/lab; openssl req -x509 -newkey rsa:1024 -nodes -days 9 -subj /CN=old -keyout k -out c 2>&1")
    serve(host, 8443, f"-cert /tmp/lab/c -key /tmp/lab/k {suites} -min_protocol TLSv1 -no_tls1_3 -no_cache -no_ticket")
    endpoints = {"old": {"port": 8443, "server_name": "old.example.com"}}
    run = host.verify(tmp_path, {"zlinux_endpoints": endpoints, "zlinux_verify_expiry_days": 30})
    endpoint = run.host()["endpoints"][0]
    old = ["TLS_RSA_WITH_AES_256_CBC_SHA", "TLS_RSA_WITH_NULL_SHA"]
    assert endpoint["suites"] == {
        "TLSv1.2": [*old, "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"],
        "TLSv1.1": old,
        "TLSv1": old,
    }
    assert set(run.findings()) == {
        *("broken-suites", "weak-suites", "old-protocols", "no-resumption", "certificate-weak"),
        *("certificate-expiring", "certificate-self-signed", "certificate-name-mismatch"),
        "not-post-quantum",
        "key-outside-token",
        "no-longer-declared",  # the key that the fixture made
    }
    assert run.status != 0


def test_server_that_demands_a_client_certificate_in_tls_1_2_is_still_proved(host, keys):
    key = f"-engine pkcs11 -keyform engine -key 'pkcs11:token=main;object=www;type=private;pin-value={USER_PIN}'"
    serve(host, 8443, f"-cert {KEYS}/www.crt {key} -tls1_2 -Verify 1", f"-E PKCS11_MODULE_PATH={LIBRARIES['soft']}")
    found = probe(host, 8443)
    assert (found["verdict"], found["failed_handshakes"], found["resumption"]) == ("token", 0, None)

    client = {"client_certificate": f"{KEYS}/plain.crt", "client_key": f"{KEYS}/plain.key"}
    assert host.converge("tls_probe", endpoints=[{"port": 8443, **client}])["endpoints"][0]["resumption"] is True


def test_report_shows_down_and_unreachable_and_the_run_fails(host, tmp_path):
    inventory = {
        host.name: {"zlinux_endpoints": {"closed": {"port": 8443}, "plain-http": {"port": 80}}},
        "never-started": web_host(),
    }
    for words in (["zlinux.crypto.verify"], ["zlinux.crypto.site", "--extra-vars=zlinux_batch_size=1"]):
        run = playbook(tmp_path, inventory, *words)
        assert run.status == 2
        assert [endpoint["verdict"] for endpoint in run.host(host.name)["endpoints"]] == ["down", "down"]
        assert run.host("never-started")["status"] == "unreachable"
        totals = ElementTree.parse(run.report_folder / "junit.xml").getroot().attrib
        assert (totals["failures"], totals["errors"]) == ("2", "1")


@pytest.mark.slow
def test_verdict_short_of_expect_is_an_error(shared_host, tmp_path):
    host, declared = shared_host, web_host()
    snapshots.converged(host, declared)
    declared["zlinux_apache_sites"]["shop"]["expect"] = "hardware"
    run = host.site(tmp_path, declared)
    assert run.status != 0
    assert "Expected hardware, found token. The host has no IBM Z" in run.findings()["below-expectation"]["seen"]


@pytest.mark.slow
def test_probe_stops_before_cold_workers_can_lock_a_stale_pin(start_host, tmp_path):
    host = start_host("cold", slow_logins=True)
    snapshots.converged(host, web_host())
    change_pin_behind_cold_workers(host, may_write=True)
    for _run in range(3):
        run = host.verify(tmp_path, web_host())
        assert {"probe-stopped", "pin-failed"} <= set(run.findings())
        assert probe(host, 443)["stopped_by"]["token"] == "main"
    assert failure_flags(host) == {"USER_PIN_COUNT_LOW"}


@pytest.mark.slow
def test_restricted_workers_with_a_stale_pin_are_down_and_cannot_lock_it(host, tmp_path):
    snapshots.converged(host, web_host())
    change_pin_behind_cold_workers(host, may_write=False)
    assert host.failed_handshakes(40, 8) == 40
    assert "endpoint-down" in host.verify(tmp_path, web_host()).findings()
    declared = web_host(user_pin=OTHER_PIN)
    declared["zlinux_tokens"]["main"]["prove_pin"] = True
    assert by_playbook(host, tmp_path, "site", declared)["status"] == "pass"
    assert failure_flags(host) == set()
