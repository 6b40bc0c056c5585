"""Kills, rival runs and full disks."""

import itertools
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab import campaign_table
from lab.authority import key_pem, new_key
from lab.examples import (
    FOLDERS,
    certificate,
    failure_flags,
    folder_state,
    forget_tokens,
    killing_write,
    private_keys,
    token,
    web_host,
)
from lab.remote import playbook
from lab.sweeps import EVERY_STEP, Part, SweptHost, sweep

SAMPLE, REST = Part(3), Part(3, rest=True)
KINDS_AND_PARTS = [
    ("softhsm", SAMPLE),
    *(pytest.param(*each, marks=pytest.mark.slow) for each in [("softhsm", REST), ("soft", EVERY_STEP)]),
]
SITE = "/etc/apache2/sites-enabled/test.conf"


@pytest.fixture(scope="module")
def shared_host(shared_host):
    return SweptHost(shared_host)


@pytest.mark.parametrize("kind", ["softhsm", pytest.param("soft", marks=pytest.mark.slow)])
def test_token_setup_killed_between_steps(host, kind):
    def attempt(step):
        forget_tokens(host)
        killed = host.module("pkcs11_token", kill_at=step, tokens=[token(kind)]).get("killed")
        flags = host.converge("pkcs11_token", tokens=[token(kind)])["tokens"]["main"]["flags"]
        assert not [flag for flag in flags if "_PIN_" in flag and flag != "USER_PIN_INITIALIZED"], step
        ready = [each for each in host.converge("pkcs11_token_info")["tokens"] if each["condition"] != "new"]
        assert [(each["label"], each["condition"]) for each in ready] == [("main", "ready")], step
        assert not any("COUNT_LOW" in flag or "TO_BE" in flag for flag in ready[0]["flags"]), step
        assert private_keys(host, kind) == []
        return killed

    kills = sweep(attempt) - 1
    assert kills >= 20
    host.converge("pkcs11_certificate", certificates=[certificate(kind)])
    campaign_table.require("Kill in an initialisation", kind, kills)


@pytest.mark.parametrize("imported", [False, True], ids=["generated", "imported"])
@pytest.mark.parametrize(("kind", "part"), KINDS_AND_PARTS, ids=str)
def test_certificate_killed_between_steps(host, kind, imported, part):
    host.converge("pkcs11_token", tokens=[token(kind)])
    labels = []

    def attempt(step):
        labels.append(f"key{step}")
        wanted = [certificate(kind, name=labels[-1], import_pem=key_pem(new_key()) if imported else None)]
        killed = host.module("pkcs11_certificate", kill_at=step, certificates=wanted).get("killed")
        held = host.converge("pkcs11_certificate", certificates=wanted)["certificates"][labels[-1]]
        assert held["state"] == "installed", step
        return killed

    assert sweep(attempt, part) >= 15
    assert sorted(private_keys(host, kind)) == sorted(labels)


@pytest.mark.parametrize("file", ["NVTOK.DAT", "MK_SO", "MK_USER"])
def test_token_setup_killed_inside_the_librarys_write(host, file):
    host.sh("pkcsconf -t")
    for number in (1, 2):
        result = host.module("pkcs11_token", under=killing_write(f"{FOLDERS['soft']}/{file}", number), tokens=[token()])
        assert number > 1 or "signal 9" in result["msg"]
    host.converge("pkcs11_token", tokens=[token()])
    assert failure_flags(host) == set()
    host.converge("pkcs11_certificate", certificates=[certificate()])


def test_login_killed_inside_the_librarys_write_loses_no_key(host, kind):
    host.converge("pkcs11_token", tokens=[token(kind)])
    host.converge("pkcs11_certificate", certificates=[certificate(kind)])
    token_file = host.sh(f"find {FOLDERS[kind]} -name NVTOK.DAT -o -name token.object")
    second = [certificate(kind, name="second")]
    assert "signal 9" in host.refusal("pkcs11_certificate", under=killing_write(token_file, 1), certificates=second)
    assert host.sh(f"stat -c %s {token_file}") == "0"

    host.converge("pkcs11_token", tokens=[token(kind)])
    host.converge("pkcs11_certificate", certificates=second)
    assert sorted(private_keys(host, kind)) == ["second", "www"]


def service(port, certificate_file="/etc/zlinux-crypto/certificates/www.crt"):
    content = f"""
LoadModule ssl_module /usr/lib/apache2/modules/mod_ssl.so
Listen {port}
<VirtualHost *:{port}>
    SSLEngine on
    SSLCertificateFile {certificate_file}
    SSLCertificateKeyFile /etc/zlinux-crypto/certificates/www.key
</VirtualHost>
"""
    return {
        "unit": "apache2",
        "files": [{"path": SITE, "content": content}],
        "endpoints": [{"name": "t", "port": port}],
    }


@pytest.mark.parametrize("part", [SAMPLE, pytest.param(REST, marks=pytest.mark.slow)], ids=str)
def test_service_change_killed_between_steps(host, part):
    host.converge("pkcs11_certificate", certificates=[certificate(None)])

    def attempt(step):
        killed = host.module("service_config", kill_at=step, **service(8000 + step)).get("killed")
        host.converge("service_config", **service(8000 + step))
        assert host.failed_handshakes(2, 1, port=8000 + step) == 0, step
        assert not host.converge("service_config", **service(8000 + step))["changed"]
        return killed

    assert sweep(attempt, part) >= 10


def test_interrupted_bad_change_goes_back_to_the_last_proved_state(host):
    host.converge("pkcs11_certificate", certificates=[certificate(None), certificate(None, name="other")])
    host.converge("service_config", **service(8443))
    mismatched = service(8443, "/etc/zlinux-crypto/certificates/other.crt")
    for step in itertools.count(1):
        assert host.module("service_config", kill_at=step, resumed=False, **mismatched).get("killed")
        if "other.crt" in host.sh(f"cat {SITE}"):
            break
    facts = host.converge("crypto_facts", gather_subset=["services"])["ansible_facts"]["zlinux_crypto"]
    assert facts["services"]["interrupted"] == ["apache2.service"]

    assert "it runs as before" in host.refusal("service_config", **mismatched)
    assert "other.crt" not in host.sh(f"cat {SITE}")
    assert host.failed_handshakes(2, 1, port=8443) == 0


@pytest.mark.parametrize("kind", ["soft", pytest.param("softhsm", marks=pytest.mark.slow)])
def test_two_runs_at_once_give_one_token(host, kind, tmp_path):
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _run: host.site(tmp_path, web_host(kind, "ec-p256")), range(2)))
    assert [run.status for run in runs] == [0, 0]
    assert len([each for each in host.converge("pkcs11_token_info")["tokens"] if each["label"] == "main"]) == 1
    assert private_keys(host, kind) == ["www"]
    assert sorted(bool(run.host()["changes"]) for run in runs) == [False, True], "the runs interleaved"


def test_module_calls_at_once_give_one_token(host, kind):
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _run: host.converge("pkcs11_token", tokens=[token(kind)]), range(4)))
    assert sum(result["changed"] for result in results) == 1


@pytest.mark.slow
def test_lease_of_another_controller_holds_until_it_expires(host, tmp_path):
    rival = {"id": "rival", "controller": "elsewhere", "pid": 1}
    host.converge("opencryptoki", members=["admin"], run={**rival, "lease_seconds": 3600})
    declared = {"zlinux_tokens": web_host()["zlinux_tokens"]}
    assert "from elsewhere is changing this host" in host.site(tmp_path, {**declared, "zlinux_lease_wait": 0}).failure

    host.converge("opencryptoki", run={**rival, "lease_seconds": 6})
    assert host.site(tmp_path, declared).status == 0
    assert host.sh("ls /run/zlinux-crypto") == "lock"


@pytest.mark.slow
def test_lease_of_a_run_that_ended_here_is_taken_over_at_once(host, tmp_path):
    (tmp_path / "alone.yml").write_text(
        json.dumps([{"hosts": "all", "gather_facts": False, "become": True, "roles": ["zlinux.crypto.pkcs11_token"]}])
    )
    for kind in ("soft", "softhsm"):
        declared = {"zlinux_tokens": web_host(kind)["zlinux_tokens"], "zlinux_lease_wait": 0}
        assert playbook(tmp_path, {host.name: declared}, "alone.yml").status == 0
        assert "lease.json" in host.sh("ls /run/zlinux-crypto")


def test_full_disk_loses_no_key(start_host, kind):
    host = start_host(f"small-{kind}", options=["--tmpfs=/small:size=2m"])
    host.sh(f"mv {FOLDERS[kind]} /small/tokens; ln -s /small/tokens {FOLDERS[kind]}; systemctl restart pkcsslotd")
    host.converge("pkcs11_token", tokens=[token(kind)])
    host.converge("pkcs11_certificate", certificates=[certificate(kind)])
    host.run("cat /dev/zero >/small/ballast")
    before = folder_state(host, kind)

    second = [certificate(kind, name="second", key="rsa-2048")]
    assert "Free some space" in host.refusal("pkcs11_certificate", certificates=second)
    assert folder_state(host, kind) == before

    host.sh("rm /small/ballast")
    host.converge("pkcs11_certificate", certificates=second)
    assert sorted(private_keys(host, kind)) == ["second", "www"]
