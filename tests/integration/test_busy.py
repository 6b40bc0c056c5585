"""Proof and refutation on real web servers that other clients keep busy."""

import pytest

from lab import busy
from lab.busy import IMPORTED, NO_HURRY, PLAIN, other_clients, probes
from lab.examples import SITE_FILE, signature_count
from lab.runs import by_modules
from lab.servers import wait_for_port
from lab.under_load import IMAGES

slow, soak = pytest.mark.slow, pytest.mark.soak
TRAFFIC = ("0", "60", "150", "bursts")


@pytest.fixture(scope="module")
def servers(start_host, tmp_path_factory):
    started = {}

    def server(service):
        if service not in started:
            host, work = start_host(service, IMAGES[service]), tmp_path_factory.mktemp(service)
            started[service] = host, work, busy.two_sites(work, service)
            by_modules(host, work, "site", started[service][2])
        return started[service]

    return server


def count(results, verdict, refuted):
    return sum((each["verdict"], "token" in each["refuted"]) == (verdict, refuted) for each in results)


def require_proved_and_refuted(imported, plain, made, misses):
    print(made, *(sorted(each["handshakes"] for each in results) for results in (imported, plain)))
    assert count(imported, "token", False) >= len(imported) - misses
    assert count(plain, "unproven", True) >= len(plain) - misses
    assert [each for each in imported if "token" in each["refuted"]] == []
    assert {each["verdict"] for each in plain} == {"unproven"}
    assert (made["failed"], sum(each["failed_handshakes"] for each in imported + plain)) == (0, 0)


@pytest.mark.parametrize("traffic", TRAFFIC)
@pytest.mark.parametrize("service", ["apache", pytest.param("nginx", marks=slow)])
def test_imported_key_is_proved_and_the_key_file_beside_it_is_refuted(servers, service, traffic):
    host, pairs = servers(service)[0], []
    with other_clients(host, f"{traffic} paced") as made:
        enough = 0 if traffic == "0" else busy.requests(host) + 50
        while len(pairs) < 3 or busy.requests(host) < enough:
            pairs.append([found for (found,) in probes(host, 1, IMPORTED, PLAIN, seconds=NO_HURRY)])
    require_proved_and_refuted(*zip(*pairs, strict=True), made, misses=0)


@soak
@pytest.mark.parametrize("traffic", TRAFFIC)
@pytest.mark.parametrize("service", IMAGES)
def test_49_of_50_probes_decide_within_the_default_limits(servers, service, traffic):
    """It needs an idle machine, to reach these rates."""
    host = servers(service)[0]
    with other_clients(host, traffic) as made:
        imported, plain = probes(host, 50, IMPORTED, PLAIN)
    require_proved_and_refuted(imported, plain, made, misses=1)
    assert made["per_second"] >= 0.8 * (int(traffic) if traffic.isdigit() else 20), "the server was not that busy"


@slow
@pytest.mark.parametrize("times", [1, pytest.param(3, marks=soak)])
@pytest.mark.parametrize("service", IMAGES)
def test_saturated_server_is_never_refuted_and_lends_a_key_file_no_proof(servers, service, times):
    host = servers(service)[0]
    with other_clients(host, "saturating") as made:
        imported, plain = probes(host, times, IMPORTED, PLAIN)
    assert [each["refuted"] for each in imported] == [["hardware"]] * times
    assert ({each["verdict"] for each in plain}, made["failed"]) == ({"unproven"}, 0)


def test_probe_is_bounded_and_an_expectation_that_stays_open_is_no_error(servers):
    host, work, declared = servers("apache")
    with other_clients(host, "saturating"):
        (found,) = host.converge("tls_probe", endpoints=[IMPORTED], handshakes=2000, seconds=1)["endpoints"]
    assert found["handshakes"] < 2000
    sites = {"imported": {**declared["zlinux_apache_sites"]["imported"], "expect": "token"}}
    # The running workers go on counting in the segment, where nobody can read any more.
    host.sh("rm /dev/shm/var.lib.opencryptoki_stats_*")
    run = host.verify(work, {**declared, "zlinux_apache_sites": sites})
    host.sh("systemctl restart apache2")
    assert (run.status, run.findings()["unproven"]["severity"]) == (0, "warning")


@pytest.mark.parametrize("key", ["/etc/zlinux-crypto/certificates/plain", "/root/imported"], ids=["own", "same"])
def test_proxy_with_a_key_file_before_the_token_is_refuted(servers, key):
    host, work, _declared = servers("apache")
    for name in ("imported.key", "imported.crt"):
        host.write(f"/root/{name}", (work / name).read_text())
    pid = host.sh(f"{host.tool('proxy.py')} 8443 443 {key} >/dev/null 2>&1 </dev/null & echo $!")
    wait_for_port(host, 8443)
    before = signature_count(host)
    try:
        (results,) = probes(host, 3, {"port": 8443}, seconds=NO_HURRY)
    finally:
        host.sh(f"kill {pid}")
    assert count(results, "unproven", True) == 3
    # The token signed for each call to the backend. Whether that falls into one of the probe's windows is chance.
    assert signature_count(host) - before >= sum(each["handshakes"] for each in results) > 0


def test_site_that_was_switched_to_a_copy_of_its_key_fails_although_it_expects_nothing(servers):
    host, work, declared = servers("apache")
    host.write("/root/imported.key", (work / "imported.key").read_text())
    switch = "sed -i 's|SSLCertificateKeyFile .*pkcs11:.*|SSLCertificateKeyFile /root/imported.key|'"
    host.sh(f"cp {SITE_FILE} /root/site; {switch} {SITE_FILE}; systemctl restart apache2")
    try:
        with other_clients(host, "20 paced"):
            run = host.verify(work, {**declared, "zlinux_verify_seconds": NO_HURRY})
    finally:
        host.sh(f"cp /root/site {SITE_FILE}; systemctl restart apache2")
    assert (run.status, run.findings()["token-bypassed"]["subject"]) == (2, "imported")
    assert [step["state"] for step in run.host()["endpoints"][0]["path"] if step["layer"] == "Key"] == ["broken"]
