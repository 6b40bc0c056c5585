"""In order: the timer's metrics, three faults and their alerts, giving way to a run, and removal."""

import json
import re
import shlex
from pathlib import Path

import pytest
import yaml

from lab import CHECKOUT
from lab.examples import LIBRARIES, SITE_FILE, SO_PIN, USER_PIN, folder_state, pkcs11_tool
from lab.remote import Host, playbook
from lab.scenario import WORK
from lab.waiting import eventually

FILES = CHECKOUT / "roles/monitor/files"
VARIABLES = yaml.safe_load((CHECKOUT / "molecule/monitor/hosts.yml").read_text())["all"]["vars"]
METRICS = "/var/lib/prometheus/node-exporter/zlinux_crypto.prom"
WEB = Host("monitor-web")
testinfra_hosts = [WEB.name]


def query(expression):
    asked = f"curl --silent --data-urlencode query={shlex.quote(expression)} http://127.0.0.1:9090/api/v1/query"
    answer = json.loads(WEB.sh(asked))
    assert answer["status"] == "success", (expression, answer)
    return answer["data"]["result"]


def firing():
    return {each["metric"]["alertname"] for each in query('ALERTS{alertstate="firing"}')}


def alerts_become(*names):
    WEB.sh("systemctl start zlinux-crypto-monitor")
    eventually(firing, set(names))


def check():
    done = WEB.run("zlinux-crypto check")
    return done.returncode, done.stdout.decode()


def leftovers():
    found = "find /etc /usr/local /var/lib/prometheus -path '*zlinux*monitor*' -o -name zlinux-crypto -type f"
    return WEB.sh(
        f"{found} -o -name '*zlinux_crypto.prom*'; systemctl list-units --all --plain --no-legend '*-monitor.*'"
    )


def test_timer_writes_metrics_that_promtool_accepts_and_prometheus_scrapes():
    eventually(lambda: [each["metric"]["verdict"] for each in query("zlinux_crypto_endpoint_verdict == 1")], ["token"])
    assert WEB.sh(f"promtool check metrics <{METRICS} 2>&1") == ""
    assert [each["value"][1] for each in query("node_textfile_scrape_error")] == ["0"]
    certificates = query("zlinux_crypto_certificate_not_after_timestamp_seconds")
    assert {(each["metric"]["certificate"], each["metric"].get("endpoint")) for each in certificates} == {
        ("www", "shop"),
        ("spare", None),
    }
    assert firing() == set()


def test_it_counts_signatures_and_needs_no_login_pin_or_port():
    def signatures():
        WEB.sh("zlinux-crypto metrics")
        return int(WEB.sh(f"grep '^zlinux_crypto_token_signatures_total.*rsa' {METRICS}").split()[-1])

    def reading(clients):
        before = signatures()
        assert WEB.failed_handshakes(clients, clients=1) == 0
        return signatures() - before

    assert reading(500) >= 500 + 14
    WEB.sh("systemctl stop apache2")
    before = folder_state(WEB, "soft")
    assert (check()[0], folder_state(WEB, "soft")) == (2, before)
    alerts_become("ZlinuxEndpointDown", "ZlinuxErrorFound")
    WEB.sh("systemctl start apache2")
    alerts_become()
    kept = WEB.run(f"cat {METRICS} /etc/zlinux-crypto/monitor.json /usr/local/libexec/zlinux-crypto/monitor.pyz").stdout
    assert (USER_PIN.encode() in kept, SO_PIN.encode() in kept) == (False, False)
    assert WEB.sh("systemctl show --value --property=MainPID zlinux-crypto-monitor") == "0"


def test_check_says_what_verify_says():
    status, said = check()
    verified = WEB.verify(WORK, VARIABLES).host()["findings"]
    assert (status, said) == (0, "ZLINUX-CRYPTO OK - shop: token | errors=0 warnings=0\n")
    listed = re.findall(r"(?m)^(?:error|warning|info) ([\w-]+):", WEB.run("zlinux-crypto check --all").stdout.decode())
    assert sorted(listed) == sorted(each["id"] for each in verified)
    unprivileged = WEB.run("runuser -u admin -- zlinux-crypto check")
    assert (unprivileged.returncode, b"must run as root" in unprivileged.stdout) == (3, True)
    assert WEB.run("zlinux-crypto chekc").returncode == 3


def test_offline_card_fires_its_alert():
    WEB.sh("echo 0 >/sys/devices/ap/card00/online")
    alerts_become("ZlinuxCardOffline")
    status, said = check()
    assert (status, f"check\n{said}```" in (CHECKOUT / "docs/monitoring.md").read_text()) == (1, True), said
    WEB.sh("echo 1 >/sys/devices/ap/card00/online")
    alerts_become()


def test_site_moved_to_a_key_file_fires_its_alert():
    WEB.sh(f"cp {SITE_FILE} /root/site.conf")
    spare = "/etc/zlinux-crypto/certificates/spare"
    edits = rf"s#(SSLCertificateFile) .*#\1 {spare}.crt#; s#(SSLCertificateKeyFile) .*#\1 {spare}.key#"
    WEB.sh(f"sed -Ei '{edits}' {SITE_FILE}; systemctl restart apache2")
    alerts_become("ZlinuxKeyLeftToken", "ZlinuxErrorFound")
    assert check()[0] == 2
    WEB.sh(f"cp /root/site.conf {SITE_FILE}; systemctl restart apache2")
    alerts_become()


def test_failed_login_fires_its_alert_and_stops_the_probe():
    WEB.run(f"pkcs11-tool --module {LIBRARIES['soft']} --token-label main --login --pin wrong-pn -O")
    WEB.sh("systemctl start zlinux-crypto-monitor")
    eventually(lambda: "ZlinuxFailedLogin" in firing(), True)
    assert "probe-stopped" in check()[1]
    assert firing() <= {"ZlinuxFailedLogin", "ZlinuxErrorFound"}
    pkcs11_tool(WEB, "soft", "-O")
    alerts_become()


def test_promtool_passes_the_rules_tests():
    WEB.write("/etc/prometheus/alerts_test.yml", (Path(__file__).parent.parent / "files/alerts_test.yml").read_text())
    assert "SUCCESS" in WEB.sh(
        "cd /etc/prometheus; promtool check rules --lint-fatal alerts.yml; promtool test rules alerts_test.yml"
    )


@pytest.mark.parametrize(
    "panel", json.loads((FILES / "dashboard.json").read_text())["panels"], ids=lambda it: it["title"]
)
def test_every_query_of_the_dashboard_runs(panel):
    (target,) = panel["targets"]
    expression = target["expr"].replace("$instance", ".*").replace("$window", "15m")
    found = query(expression) or query(f"last_over_time(({expression})[15m:1s])")
    assert bool(found) == (not re.search("libica|master_key", target["expr"])), "only what this host lacks is empty"


def test_run_does_not_wait_for_a_reading_and_restarts_pkcsslotd_under_it():
    # A stopped server keeps the probe waiting for its answer.
    WEB.sh("systemctl kill --signal=STOP apache2; systemctl start --no-block zlinux-crypto-monitor")
    eventually(lambda: "ESTAB" in WEB.sh("ss -tn 'dport = :443'"), True)
    written = WEB.sh(f"stat -c %y {METRICS}")
    WEB.converge("monitor_info")
    assert (WEB.sh("ss -Htn state established 'dport = :443'"), WEB.sh(f"stat -c %y {METRICS}")) == ("", written)
    assert WEB.sh("systemctl show --value --property=ActiveState zlinux-crypto-monitor") == "activating"
    WEB.sh("systemctl kill --signal=CONT apache2")
    assert not WEB.converge("opencryptoki", slots=[{"number": 30, "type": "soft", "tokname": "second"}])["pending"]
    held = WEB.run("flock /run/zlinux-crypto/lock zlinux-crypto check")
    assert (held.returncode, b"A playbook is running on this host" in held.stdout) == (3, True)
    alerts_become()


def test_false_removes_it_and_rollback_brings_it_back_and_removes_it_all():
    assert WEB.site(WORK, {**VARIABLES, "zlinux_monitor": False}).status == 0
    assert leftovers() == ""
    eventually(firing, {"ZlinuxMonitorGone"})
    assert playbook(WORK, {WEB.name: VARIABLES}, "zlinux.crypto.rollback").status == 0
    eventually(lambda: WEB.converge("monitor_info")["monitor"]["active"], True)
    eventually(firing, set())
    playbook(WORK, {WEB.name: VARIABLES}, "zlinux.crypto.rollback", "-e", "zlinux_rollback_to=first")
    assert leftovers() == ""
