"""What holds for a whole run of `site`: check mode, cost, and secrets."""

import base64
import json
import re

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.serialization import pkcs12

from lab import servers, snapshots
from lab.authority import Authority, key_pem, new_key
from lab.examples import SO_PIN, USER_PIN, folder_state, signature_count, web_host
from lab.remote import playbook

ALL_FILES = (
    "find /etc /usr /var/lib /var/cache /opt -xdev ! -path '/var/lib/systemd*' ! -path '/var/lib/wtmpdb*' "
    "! -name generation -printf '%p %s %T@ %m\\n' | sort"
)


@pytest.mark.parametrize("image", ["debian13", "debian13-stack"])
def test_check_mode_finishes_on_a_fresh_host_and_writes_nothing(start_host, tmp_path, image):
    host = start_host(image, image)
    before = host.sh(ALL_FILES)
    run = host.site(tmp_path, web_host(), "--check", "--diff")
    assert run.status == 0
    assert '+    SSLCertificateKeyFile "pkcs11:token=main;type=private;id=(not-known-yet)"' in run.output
    assert "+  set the user PIN" in run.output
    assert USER_PIN not in run.output
    assert host.sh(ALL_FILES) == before
    assert host.run("test -e /run/zlinux-crypto").returncode == 1
    assert (run.host()["outcome"], "set the user PIN" in " ".join(run.host()["drift"])) == ("drifted", True)


def test_check_mode_fails_on_a_bad_inventory(host, tmp_path):
    run = host.site(tmp_path, web_host(zlinux_cipher_policy="moddern"), "--check")
    assert run.status != 0
    assert "Did you mean modern?" in run.output


@pytest.mark.parametrize("kind", ["soft", pytest.param("softhsm", marks=pytest.mark.slow)])
def test_second_run_is_cheap_changes_nothing_and_makes_no_login(host, tmp_path, kind):
    declared = web_host(kind, zlinux_cipher_policy="intermediate")
    host.write(*servers.ONE_PROCESS)
    assert host.site(tmp_path, declared).status == 0
    before = folder_state(host, kind), host.sh(ALL_FILES)

    run = host.site(tmp_path, declared, "-vvv")
    assert re.search(r"changed=0 +unreachable=0 +failed=0", run.output)
    assert (folder_state(host, kind), host.sh(ALL_FILES)) == before

    results = len(re.findall(r"^(ok|changed|skipping|included): ", run.output, re.MULTILINE))
    # One to connect, one to read, and one to compare and verify.
    assert (run.output.count("SSH: EXEC ssh"), run.output.count("Using module file"), results <= 13) == (3, 2, True)

    assert len(host.site(tmp_path, declared).output.splitlines()) <= 40

    signed = signature_count(host)
    third = host.site(tmp_path, declared, "-vvv", "--skip-tags=cipher_suites")
    assert third.output.count("Using module file") == 2
    (endpoint,) = third.host()["endpoints"]
    assert (endpoint["verdict"], endpoint["handshakes"] >= 20) == ("token", True)
    if kind == "soft":  # SoftHSM2 counts nothing
        assert signature_count(host) - signed >= endpoint["handshakes"]
    assert host.run("grep -rFf - /run/zlinux-crypto", stdin=USER_PIN.encode()).returncode == 1


@pytest.mark.slow
def test_check_mode_finds_every_way_in_which_httpd_differs(shared_host, tmp_path):
    host, declared, config = shared_host, web_host(), "/etc/apache2/sites-enabled/zlinux-crypto.conf"

    def drift(variables):
        return " ".join(host.site(tmp_path, variables, "--check").host()["drift"])

    snapshots.converged(host, declared)
    assert config in drift({**declared, "zlinux_apache_session_timeout": 77})
    pin_file = "/etc/zlinux-crypto/apache/pin.cnf"
    for path, edit in ((config, "echo '#' >>"), (config, "chmod 600"), (pin_file, "echo >>")):
        host.sh(f"cp -a {path} /tmp/lab/kept; {edit} {path}")
        assert path in drift(declared), edit
        host.sh(f"cp -a /tmp/lab/kept {path}")
    assert drift(declared) == ""
    host.sh("systemctl stop apache2")
    assert "start apache2" in drift(declared)


@pytest.mark.slow
def test_hosts_with_different_roles_each_get_their_own_order(host, start_host, tmp_path):
    other = start_host("other")
    other.sh("systemctl stop pkcsslotd")
    run = playbook(
        tmp_path,
        {host.name: web_host("softhsm", "ec-p256"), other.name: web_host("soft", "ec-p256")},
        "zlinux.crypto.site",
        "--forks=1",
    )
    assert [each["status"] for each in run.report["hosts"]] == ["pass", "pass"]


def test_no_secret_in_output_processes_facts_reports_or_logs(start_host, tmp_path):
    host = start_host("watched", options=["--cap-add=SYS_PTRACE"])  # or sudo would not work under strace
    host.reset()
    key, password = new_key("rsa-2048"), "p12-Passw0rd"
    encryption = serialization.BestAvailableEncryption(password.encode())
    leaf = Authority().issue(key.public_key(), "old.example.com")
    (tmp_path / "old.p12").write_bytes(pkcs12.serialize_key_and_certificates(b"old", key, leaf, None, encryption))
    declared = web_host()
    declared["zlinux_tokens"]["spare"] = {"type": "softhsm", "user_pin": "a'b\"c\\ü-Fragment9", "so_pin": SO_PIN}
    declared["zlinux_certificates"]["old"] = {"token": "spare", "import_key": "old.p12", "import_password": password}

    # Every program that sshd or systemd starts, with its whole command line and environment.
    watch = "strace -f -qq -v -s 100000 -e trace=execve -o /tmp/lab/started -p 1 -p $(systemctl show -P MainPID ssh)"
    host.sh(
        f"systemd-run --unit lab-watch {watch}; until grep -qP 'TracerPid:\\t[1-9]' /proc/1/status; do sleep 0.1; done"
    )
    settings = {
        "ANSIBLE_SSH_ARGS": "-o ControlMaster=no",  # so that the watched sshd starts every command
        "ANSIBLE_CACHE_PLUGIN": "jsonfile",
        "ANSIBLE_CACHE_PLUGIN_CONNECTION": str(tmp_path / "facts"),
    }
    runs = [playbook(tmp_path, {host.name: declared}, "zlinux.crypto.site", "-vvvv", "--diff", **settings)]
    declared["zlinux_tokens"]["main"]["user_pin"] = "Wr0ng+Pn"
    runs.append(playbook(tmp_path, {host.name: declared}, "zlinux.crypto.site", "-vvvv", "--diff", **settings))
    host.sh("systemctl stop lab-watch")
    assert [run.status for run in runs] == [0, 2]

    started = host.sh("cat /tmp/lab/started")
    assert "pin-guard.pyz" in started
    assert '"pkcsstats"' in started.replace("/usr/sbin/", "")
    files = [*(tmp_path / "facts").iterdir(), *(path for run in runs for path in run.report_folder.rglob("*.*"))]
    assert "zlinux_crypto" in files[0].read_text()
    places = {
        "output": "".join(run.output for run in runs),
        "processes": started,
        "logs": host.sh("journalctl --no-pager; cat /var/log/apache2/*.log; systemctl show apache2"),
        "state": host.sh("find /var/lib/zlinux-crypto -type f -exec cat {} + | tr -cd '[:print:]'"),
        "info": json.dumps([host.converge(name) for name in ("pkcs11_token_info", "apache_info", "crypto_facts")]),
        **{str(path): path.read_text() for path in files},
    }
    plain = [USER_PIN, SO_PIN, "Wr0ng+Pn", password, "Fragment9", key_pem(key).splitlines()[12]]
    secrets = [*plain, *(base64.b64encode(secret.encode()).decode()[:10] for secret in plain[:4])]
    assert [(place, secret) for place, text in places.items() for secret in secrets if secret in text] == []
    search = "grep -rlFf - /etc /var /usr/local /run /home /root | xargs stat -c '%n %U %a' || true"
    readable = host.sh(search, stdin=USER_PIN.encode())  # sudo logs its command line
    assert readable == "/etc/zlinux-crypto/apache/pin.cnf root 600"
