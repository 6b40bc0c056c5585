"""Which secrets a host receives, and what a run may do to a host that only answers its challenges."""

import json

import pytest

from lab import snapshots
from lab.examples import OTHER_PIN, OTHER_SO_PIN, SO_PIN, USER_PIN, web_host
from lab.remote import playbook

SECRETS = {
    "user": USER_PIN,
    "so": SO_PIN,
    "previous user": OTHER_PIN,
    "previous so": OTHER_SO_PIN,
    "backup": "b4ckup-Phrase",
    "eab": "RUFCLWtleS1vZi10aGUtQ0E",
}
# Stands in for Python on the host, and keeps each module that arrives, with its options.
RECORDER = '#!/bin/bash\ntee -a /tmp/lab/received | /usr/bin/python3 "$@"\n'
ANSWER = {"name": "shop.example.com", "token": "t0ken", "text": "t0ken.thumb"}
LEASE = "/run/zlinux-crypto/lease.json"


@pytest.mark.slow
def test_each_playbook_sends_only_the_secrets_that_it_uses(host, tmp_path):
    host.sh("install -D /dev/stdin /tmp/lab/python3", RECORDER.encode())
    declared = web_host(key="ec-p256", ansible_python_interpreter="/tmp/lab/python3", zlinux_canary_size=0)
    declared.update(zlinux_backup_password=SECRETS["backup"], zlinux_acme_eab_key=SECRETS["eab"])
    declared["zlinux_tokens"]["main"].update(previous_user_pin=OTHER_PIN, previous_so_pin=OTHER_SO_PIN)

    def received(book, **more):
        host.sh(": >/tmp/lab/received")
        assert playbook(tmp_path, {host.name: {**declared, **more}}, f"zlinux.crypto.{book}").status == 0
        text = host.sh("grep -a ANSIBLE_MODULE_ARGS /tmp/lab/received")
        return {name for name, secret in SECRETS.items() if secret in text}

    assert received("site") == {"user", "so"}
    assert received("site", zlinux_certificates={}, zlinux_tokens={}, zlinux_apache_sites=None) == set()
    assert received("backup_token") == set()
    archive = str(next((tmp_path / "zlinux-backups").iterdir()))
    assert received("restore_token", zlinux_restore_backups={"main": archive}) == set(SECRETS) - {"backup", "eab"}
    assert received("rollback") == {"user"}


@pytest.mark.slow
def test_challenge_follows_the_variables_of_the_host_that_answers(shared_host, tmp_path):
    host = shared_host
    snapshots.converged(host, web_host(key="ec-p256"))
    runs = host.converge("journal_info")["runs"]
    fetch = f"curl -s -H 'Host: {ANSWER['name']}' http://localhost:8080/.well-known/acme-challenge/{ANSWER['token']}"
    tasks = [
        {"zlinux.crypto.http_challenge": {"answers": [ANSWER]}},
        {"ansible.builtin.shell": f"{fetch} >/tmp/answer; true"},
        {"zlinux.crypto.http_challenge": None},
    ]
    play = {"hosts": "asker", "gather_facts": False, "become": True}
    (tmp_path / "play.yml").write_text(json.dumps([{**play, "tasks": [{"block": tasks, "delegate_to": host.name}]}]))

    def answer(**theirs):
        asker = {"zlinux_acme_directory": "https://ca.example.com/", "zlinux_acme_accept_terms": True}
        variables = {"own_port": 8080, "zlinux_acme_http_port": "{{ own_port }}", **theirs}
        done = playbook(tmp_path, {"asker": asker, host.name: variables}, "play.yml")
        assert (done.status, host.run(f"test -e {LEASE}").returncode) == (0, 1)
        return host.sh("cat /tmp/answer"), "does not have restart_services" in " ".join(done.output.split())

    assert answer(zlinux_allow=[]) == ("", True)
    assert host.sh("ls /var/lib/zlinux-crypto/journal | wc -l") == "2"
    pending = {"format": 1, "subject": "apache2.service", "change": "restart", "waits_for": "change_mpm"}
    host.write("/var/lib/zlinux-crypto/pending/apache2.service.json", json.dumps(pending))
    assert answer() == (ANSWER["text"], False)
    assert host.sh("ls /var/lib/zlinux-crypto/pending") == "apache2.service.json"
    assert host.converge("journal_info")["runs"] == runs
    challenge = host.sh("ls -d /var/lib/zlinux-crypto/journal/2* | tail -n 1").rpartition("/")[2]
    assert not host.converge("rollback", to=challenge, tokens=[], certificates=[])["changed"]
    assert host.converge("rollback", check=True, tokens=[], certificates=[])["runs"][0] == runs[-1]["run"]
