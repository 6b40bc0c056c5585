"""The playbook check_assumptions, against the real tools."""

import json
import zipfile

import pytest

from lab import card
from lab.examples import SO_PIN, USER_PIN, token
from lab.remote import playbook

ALL_FILES = "find /etc /var/lib/opencryptoki /var/lib/zlinux-crypto -type f -printf '%p %s %T@\\n' 2>&1 | sort || true"


def check(host, folder):
    run = playbook(folder, {host.name: {}}, "zlinux.crypto.check_assumptions")
    with zipfile.ZipFile(folder / "zlinux-assumptions" / f"{host.name}.zip") as archive:
        files = {name: archive.read(name).decode() for name in archive.namelist()}
    return run, {each["name"]: each["status"] for each in json.loads(files["summary.json"])["checks"]}, files


def test_bundle_names_no_secret_and_the_host_is_left_as_it_was(host, tmp_path):
    host.converge("pkcs11_token", tokens=[token(label="payroll")])
    before = host.sh(ALL_FILES)
    run, statuses, files = check(host, tmp_path)
    assert (run.status, host.sh(ALL_FILES)) == (0, before)
    assert {name for name, status in statuses.items() if status == "ok"} >= {
        *("read pkcsconf -t", "read pkcsstats --all", "read pkcsstats --all --json", "tokens: PKCS#11 and pkcsconf"),
        *("read opencryptoki.conf", "read openssl.cnf", "read httpd's configuration", "package, path and unit names"),
    }
    assert statuses["cards: sysfs and lszcrypt"] == statuses["master keys: the format of mkvps"] == "skipped"
    assert {statuses[name] for name in ("units", "packages", "httpd's build", "counters", "pkcsstats")} == {"noted"}
    assert "pkcsstats: read directly" in files["checks.txt"]
    assert "Label: aaaaaaa " in files["outputs/pkcsconf.txt"]
    assert [word for word in (USER_PIN, SO_PIN, "payroll", host.name) if word in "".join(files.values())] == []


@pytest.mark.slow
def test_unknown_layout_fails_the_run_and_is_in_the_bundle(host, tmp_path):
    host.sh("install /dev/stdin /usr/local/bin/lszcrypt", b"#!/bin/sh\necho 'ADAPTER KIND'\n")
    before = host.sh(ALL_FILES)
    run, statuses, files = check(host, tmp_path)
    host.sh("rm /usr/local/bin/lszcrypt")
    assert (run.status, statuses["read lszcrypt"], files["outputs/lszcrypt.txt"]) == (2, "differs", "ADAPTER KIND\n")
    assert "Line 1 is not lszcrypt output" in run.output
    assert (statuses["read pkcsconf -t"], host.sh(ALL_FILES)) == ("skipped", before)


@pytest.mark.slow
def test_sysfs_agrees_with_ibms_tools_on_emulated_s390x(start_host, tmp_path):
    host = start_host("z", "forky-s390x+mixed")
    run, statuses, files = check(host, tmp_path)
    assert run.status == 0
    assert {name for name, status in statuses.items() if status == "ok"} >= {
        *(
            "the probe sends no request to a card",
            "whether OpenSSL uses the cards by itself",
            "master keys: the format of mkvps",
        ),
        *("cards for RSA: sysfs and icainfo", "icastats counts key exchanges", "the kernel's attributes"),
    }
    assert "1 for reading mkvps of card" in files["checks.txt"]
    assert "APKA CUR: valid 0x0000000000000000\n" in files["outputs/mkvps.txt"]
    assert {statuses[f"{part}: sysfs and lszcrypt"] for part in ("cards", "bus", "domains")} == {"ok"}
    assert {statuses[name] for name in ("read icainfo", "read icastats --json", "read icastats --all")} == {"ok"}

    troubled = {"0a": {"type": "CEX7C", "online": False}, "0b": {"type": "CEX8C", "config": False}}
    card.power_on(host.name, cards={"00": {"type": "CEX8A"}, "01": {"type": "CEX8A"}, **troubled}, apmask=[1])
    checks = {each["name"]: each for each in host.converge("assumptions_info")["checks"]}
    assert checks["cards: sysfs and lszcrypt"] == {"name": "cards: sysfs and lszcrypt", "status": "ok", "details": []}
