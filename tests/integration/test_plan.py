# SPDX-License-Identifier: GPL-3.0-or-later
"""What people read: the plan of a check run beside the real run, the terminal, and a report that keeps other hosts."""

import json
import re

import pytest

from lab import controller, snapshots
from lab.authority import Authority, key_pem, new_key, pem
from lab.examples import SO_PIN, USER_PIN, nginx_host, web_host
from lab.remote import playbook

UNKNOWN = "(not-known-yet)"
OWN_SITE = """<VirtualHost *:443>
  ServerName shop.example.com
  SSLEngine on
  SSLCertificateFile /etc/ssl/own.crt
  SSLCertificateKeyFile /etc/ssl/own.key
</VirtualHost>
"""


def planned_and_done(host, work, declared):
    """Returns the plan, once the real run has written what it showed and disturbed the same services."""
    check = host.site(work, declared, "--check")
    plan = (check.report_folder / f"plans/{host.name}.txt").read_text()
    assert (check.status, check.host()["plan"], USER_PIN in plan, SO_PIN in plan) == (0, plan, False, False)
    print(plan)
    assert "PRIVATE KEY" not in plan
    real = host.site(work, declared)
    assert real.status == 0
    shown = dict(re.findall(r"(?m)^\+\+\+ (/.*)\n((?:.+\n)+)", plan))
    changes = " ".join(real.host()["changes"])
    written = {each for each in re.findall(r"write (/[^\s,]+)", changes) if not each.startswith("/var/lib/zlinux")}
    assert written - set(shown) == set()
    for path, diff in shown.items():
        there = host.run(f"stat -c '%U:%G %04a' {path}; cat {path}").stdout.decode(errors="replace")
        for line in re.findall(r"(?m)^\+(?!\((?:line|new|mode|link) )(.*)", diff):
            assert re.search(".+".join(map(re.escape, re.split(r"\(not.(?:known-yet|shown)\)", line))), there), (
                path,
                line,
            )
    disturbed = set(re.findall(r"\b(reload|restart|start) (\S+\.service):", changes))
    assert set(re.findall(r"A real run (reload|restart|start)s (\S+\.service)", plan)) == disturbed
    return plan


def section(plan, title):
    return re.search(rf"\n{title}\n((?:  - .*\n)+)", plan).group(1)


def test_plan_of_an_adoption_and_of_a_new_certificate_is_what_the_run_does(host, tmp_path):
    key, authority = new_key(), Authority()
    first, second = (authority.issue(key.public_key(), days=days) for days in (90, 200))
    host.write("/etc/ssl/own.crt", pem(first))
    host.write("/etc/ssl/own.key", key_pem(key))
    host.write("/etc/apache2/sites-enabled/own.conf", OWN_SITE)
    host.sh("a2enmod -q ssl; systemctl restart apache2")
    imported = {"import_key": "/etc/ssl/own.key", "certificate": "/etc/ssl/own.crt", "remote_src": True}
    declared = web_host(
        zlinux_certificates={"www": {"token": "main", **imported}},
        zlinux_apache_sites={"shop": {"adopt": True, "server_name": "shop.example.com", "certificate": "www"}},
    )
    plan = planned_and_done(host, tmp_path, declared)
    assert re.search("Import the key 'www' .* from /etc/ssl/own.key", section(plan, "Keys and certificates"))
    assert "restarts apache2.service" in section(plan, "Reloads and restarts")
    assert re.findall("keeps its (\\w+)", section(plan, "What clients will see")) == ["certificate", "protocols"]
    assert "The key 'www'" in section(plan, "What cannot be undone")
    assert plan.count("+" + pem(first).splitlines()[1]) == 2  # as installed, and in the server's copy

    host.write("/etc/ssl/own.crt", pem(second))
    declared["zlinux_apache_sites"]["shop"]["adopt_ciphers"] = True
    plan = planned_and_done(host, tmp_path, declared)
    assert "reloads apache2.service" in section(plan, "Reloads and restarts")
    seen = section(plan, "What clients will see")
    assert (f"{second.not_valid_after_utc:%Y-%m-%d}" in seen, "gets the protocols" in seen) == (True, True)

    (endpoint,) = playbook(
        tmp_path, {host.name: declared}, "zlinux.crypto.rollback", "--extra-vars=zlinux_rollback_to=first"
    ).host()["endpoints"]
    assert (endpoint["name"], "token" in endpoint["refuted"]) == ("shop", True)
    host.sh("rm /etc/apache2/sites-enabled/own.conf")


@pytest.mark.slow
@pytest.mark.parametrize("interface", ["engine", "provider"])
def test_plan_of_a_new_site_marks_what_is_not_known_yet(start_host, tmp_path, interface):
    host, own = start_host("nginx", "debian13-nginx"), {"directives": "auth_basic S3cret;"}
    plan = planned_and_done(host, tmp_path, nginx_host(site=own, zlinux_nginx_interface=interface))
    assert ("S3cret" in plan, "auth_basic (not shown)" in plan) == (False, True)
    assert (UNKNOWN in plan.partition("--- ")[2], "a new certificate" in plan) == (True, True)


def test_site_that_will_wait_for_a_ca_is_not_in_the_plan(host, tmp_path):
    declared = web_host(key="ec-p256")
    declared["zlinux_certificates"]["www"]["issuer"] = "ca"
    plan = planned_and_done(host, tmp_path, declared)
    assert ("Make a request for shop.example.com" in plan, "SSLCertificateKeyFile" in plan) == (True, False)


def test_rollback_proves_what_it_has_restored(host, tmp_path):
    snapshots.converged(host, web_host())
    assert host.site(tmp_path, web_host(zlinux_cipher_policy="modern")).status == 0
    to_first = ["zlinux.crypto.rollback", "--check", "--extra-vars=zlinux_rollback_to=first"]
    assert (
        "(shop.example.com:443) is no longer served"
        in playbook(tmp_path, {host.name: web_host()}, *to_first).host()["plan"]
    )
    check = playbook(tmp_path, {host.name: web_host()}, "zlinux.crypto.rollback", "--check")
    assert "This goes back to before the run 2" in section(check.host()["plan"], "Warnings")
    done = playbook(tmp_path, {host.name: web_host()}, "zlinux.crypto.rollback")
    (endpoint,) = done.host()["endpoints"]
    assert (done.status, endpoint["verdict"], "TLSv1.2" in endpoint["protocols"]) == (0, "token", True)


def test_failure_is_printed_last_and_stays_in_the_report_of_a_limited_run(host, tmp_path):
    snapshots.converged(host, web_host())
    inventory = tmp_path / "hosts.json"

    def run(hosts, *words):
        inventory.write_text(json.dumps({"all": {"hosts": hosts}}))
        status, output = controller.run_playbook(["zlinux.crypto.site", *words], tmp_path, inventory, {})
        found = json.loads((tmp_path / "zlinux-report/report.json").read_text())["hosts"]
        return status, output, {each["name"]: (each["status"], each.get("earlier", False)) for each in found}

    both = {host.name: web_host(), "wrong": web_host(zlinux_cipher_policy="moddern")}
    status, output, _results = run(both)
    cause, fix, task = output.partition("PLAY RECAP")[0].strip().splitlines()[-3:]
    assert (status, "Did you mean modern?" in cause, fix[:7], task[:4]) == (2, True, "  Fix: ", "ok: ")

    status, output, results = run(both, "--limit", host.name)
    assert (status, results) == (0, {host.name: ("pass", False), "wrong": ("fail", True)})
    assert ("wrong" in (tmp_path / "zlinux-report/junit.xml").read_text(), "moddern" in output) == (False, False)
    assert list(run({host.name: web_host()})[2]) == [host.name]
