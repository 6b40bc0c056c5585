"""How `site` goes through several hosts: validation, the canary, hooks, tags and drift."""

import pytest
import yaml

from lab import brownfield, hosts, snapshots
from lab.examples import SITE_FILE, managed_files, web_host
from lab.remote import playbook

KEY_FILE = {"zlinux_certificates": {"www": {"key": "ec-p256", "names": ["shop.example.com"]}}}
SITE = {**KEY_FILE, "zlinux_apache_sites": {"shop": {"certificate": "www"}}}


def outcomes(run):
    return {each["name"]: each["outcome"] for each in run.report["hosts"]}


def in_order(**declared):
    return yaml.safe_dump({"all": {"hosts": declared}}, sort_keys=False)


def hooks(work, before=()):
    for moment, more in (("before", before), ("after", ())):
        line = f"echo {moment} {{{{ inventory_hostname }}}} {{{{ zlinux_result.outcome | default }}}} >>{work}/hooks"
        task = {"ansible.builtin.shell": line, "delegate_to": "localhost"}
        (work / f"{moment}.yml").write_text(yaml.safe_dump([task, *more]))
    return {"zlinux_before_host": "before.yml", "zlinux_after_host": "after.yml"}


@pytest.fixture(scope="module")
def second_host(start_host):
    return start_host("other")


@pytest.fixture
def other(second_host):
    second_host.reset()
    return second_host


def test_one_hosts_bad_variables_keep_every_host_untouched(host, tmp_path):
    before = managed_files(host)
    mistakes = {
        "typo": ({"zlinux_apache_site": {}}, "Did you mean zlinux_apache_sites?"),
        "reference": ({**KEY_FILE, "zlinux_apache_sites": {"shop": {"certificate": "wwww"}}}, "Did you mean www?"),
        "ports": ({**SITE, "zlinux_ihs_sites": {"old": {"certificate": "www"}}}, "both want port 443"),
        "type": ({"zlinux_verify_handshakes": "many"}, "zlinux_verify_handshakes"),
        "hook": ({"zlinux_before_host": "drain.yml"}, "no file drain.yml"),
        "batch": ({"zlinux_batch_size": "half"}, "a percentage"),
    }
    own = {"zlinux_ticket": "CHG1", "zlinux_report_note": "{{ zlinux_ticket }}"}
    run = playbook(
        tmp_path, in_order(**{host.name: {**SITE, **own}}, **{name: each[0] for name, each in mistakes.items()})
    )
    assert (run.status, outcomes(run)) == (2, {host.name: "untouched", **dict.fromkeys(mistakes, "failed")})
    for name, (_variables, cause) in mistakes.items():
        assert cause in run.findings(name)["run-failed"]["seen"]
    assert managed_files(host) == before


def test_canary_that_fails_verification_is_put_back_and_the_rest_are_left(host, tmp_path):
    brownfield.install(host, "apache")  # it has to serve TLS to count as restored
    before, falls_short = managed_files(host), web_host(key="ec-p256", **hooks(tmp_path))
    falls_short["zlinux_apache_sites"]["shop"].update(expect="hardware", port=9443)
    run = playbook(tmp_path, in_order(gone=SITE, **{host.name: falls_short}, later=SITE))
    assert (run.status, outcomes(run)) == (2, {"gone": "unreachable", host.name: "restored", "later": "untouched"})
    assert f"remove {SITE_FILE}" in run.host(host.name)["undone"]
    assert host.name in run.findings("later")["rollout-stopped"]["seen"]
    assert managed_files(host) == before
    assert (tmp_path / "hooks").read_text().splitlines() == [f"before {host.name}", f"after {host.name} restored"]
    assert host.sh("ls /run/zlinux-crypto") == "lock"


@pytest.mark.slow
def test_tolerated_failure_stays_as_it_is_on_request_and_stays_drained(host, other, tmp_path):
    dead_end = {"zlinux_endpoints": {"db": {"port": 1}}, "zlinux_restore_on_failure": False}
    common = {**SITE, **hooks(tmp_path), "zlinux_max_failures": 1}
    run = playbook(tmp_path, in_order(**{host.name: {**common, **dead_end}, other.name: common}))
    assert (run.status, outcomes(run)) == (2, {host.name: "failed", other.name: "changed"})
    assert host.failed_handshakes(2, 1) == 0
    assert (tmp_path / "hooks").read_text().splitlines() == [
        f"before {host.name}",
        f"before {other.name}",
        f"after {other.name} changed",
    ]


@pytest.mark.slow
@pytest.mark.parametrize(("moment", "outcome"), [("before", "failed"), ("after", "changed")])
def test_hook_that_fails_stops_the_rollout(host, tmp_path, moment, outcome):
    (tmp_path / "hook.yml").write_text("- ansible.builtin.fail: {msg: The pool is empty}")
    run = playbook(tmp_path, in_order(**{host.name: {**KEY_FILE, f"zlinux_{moment}_host": "hook.yml"}}, later={}))
    assert (run.status, outcomes(run)) == (2, {host.name: outcome, "later": "untouched"})
    assert "The pool is empty" in run.findings(host.name)["run-failed"]["seen"]
    assert (host.run("test -e /etc/zlinux-crypto").returncode == 0) == (moment == "after")


def test_limit_tags_and_drift(host, tmp_path):
    def site(*words):
        run = playbook(
            tmp_path,
            in_order(gone={"zlinux_typo": 1}, **{host.name: SITE}),
            "zlinux.crypto.site",
            f"-l{host.name}",
            *words,
        )
        assert (run.status, list(outcomes(run))) == (0, [host.name])
        return run.host()

    made = site("--skip-tags=apache,verify")
    assert (made["outcome"], made["machine"], host.run(f"test -e {SITE_FILE}").returncode) == ("changed", None, 1)
    assert site("--tags=apache")["endpoints"][0]["handshakes"] >= 20

    host.sh(f"sed -i 's/Tickets off/Tickets on/' {SITE_FILE}")
    assert site("--check", "--tags=pkcs11_certificate")["outcome"] == "in-sync"
    drifted = site("--check")
    assert (drifted["outcome"], drifted["status"], drifted["changes"]) == ("drifted", "warn", [])
    assert drifted["drift"] == [f"reload apache2.service: write {SITE_FILE}"]
    assert "Tickets on" in host.sh(f"cat {SITE_FILE}")


@pytest.mark.slow
def test_tag_of_something_else_runs_nothing_and_the_importers_tag_runs_all(host, tmp_path):
    (tmp_path / "all.yml").write_text("- {ansible.builtin.import_playbook: zlinux.crypto.site, tags: [crypto]}")
    assert not playbook(tmp_path, {host.name: SITE}, "all.yml", "--tags=backup").report_folder.exists()
    assert playbook(tmp_path, {host.name: SITE}, "all.yml", "--tags=crypto").host()["endpoints"]


@pytest.mark.slow
def test_last_run_is_the_fleets_and_not_each_hosts_own(host, other, tmp_path):
    fleet = {host.name: SITE, other.name: SITE}
    assert playbook(tmp_path, fleet).status == 0
    fleet[host.name] = {**KEY_FILE, "zlinux_apache_sites": {"shop": {"certificate": "www", "port": 8443}}}
    assert playbook(tmp_path, fleet).status == 0
    run = playbook(tmp_path, fleet, "zlinux.crypto.rollback")
    assert outcomes(run) == {host.name: "changed", other.name: "unchanged"}
    assert [each.failed_handshakes(2, 1) for each in (host, other)] == [0, 0]


@pytest.mark.slow
def test_converged_host_is_verified_after_the_changes_of_its_batch(host, other, tmp_path):
    watched = {"zlinux_endpoints": {"neighbour": {"host": hosts.address_of(other.name), "port": 443}}}
    together = {"zlinux_canary_size": 0}
    snapshots.converged(host, SITE)
    assert host.site(tmp_path, SITE, "--skip-tags=verify").status == 0  # leaves its calls on the host
    run = playbook(tmp_path, in_order(**{host.name: SITE | watched | together, other.name: SITE | together}))
    assert (run.status, outcomes(run)) == (0, {host.name: "unchanged", other.name: "changed"})
    seen = next(each for each in run.host(host.name)["endpoints"] if each["name"] == "neighbour")
    assert seen["certificate"]["fingerprint"] == run.host(other.name)["endpoints"][0]["certificate"]["fingerprint"]
