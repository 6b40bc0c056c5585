"""Changing and unlocking PINs under a running httpd, and backing up and restoring a token."""

import pytest

from lab import servers, snapshots
from lab.examples import (
    FOLDERS,
    LIBRARIES,
    OTHER_PIN,
    OTHER_SO_PIN,
    SO_PIN,
    USER_PIN,
    certificate,
    failure_flags,
    folder_state,
    pkcs11_tool,
    private_keys,
    served,
    token,
    web_host,
)
from lab.remote import playbook
from lab.runs import by_modules, by_playbook

ROTATED = {"user_pin": OTHER_PIN, "so_pin": OTHER_SO_PIN, "previous_so_pin": SO_PIN}
SOFTHSM_IS_SLOW = ["soft", pytest.param("softhsm", marks=pytest.mark.slow)]


@pytest.fixture
def host(shared_host, kind):
    snapshots.converged(shared_host, declared(kind))
    return shared_host


def declared(kind="soft", **changes):
    variables = web_host(kind, "ec-p256")
    variables["zlinux_tokens"]["main"].update(changes)
    return variables


@pytest.mark.parametrize("kind", SOFTHSM_IS_SLOW)
def test_both_pins_change_with_the_service_and_nothing_else_is_tried(host, tmp_path, kind):
    host.write(*servers.ONE_PROCESS)
    host.sh("systemctl restart apache2")
    assert host.failed_handshakes(200) == 0
    before = folder_state(host, kind)
    assert host.converge("pkcs11_pin", check=True, tokens=[token(kind, **ROTATED)])["changed"]
    assert host.converge("pkcs11_pin", allow=[], tokens=[token(kind, **ROTATED)])["pending"]
    for wrong, cause in (
        ({"previous_user_pin": "Wr0ng+Pn"}, "so it was not tried"),
        ({"previous_so_pin": None}, "as previous_so_pin"),
        ({"user_pin": "abc"}, "bytes long"),
        ({"previous_user_pin": 12345678}, "Put it in quotes"),
    ):
        assert cause in host.refusal("pkcs11_pin", tokens=[token(kind, **{**ROTATED, **wrong})])
    servers.hold_library(host, "lab-stranger", LIBRARIES[kind])
    assert "python3 (" in host.refusal("pkcs11_pin", tokens=[token(kind, **ROTATED)])
    host.sh("systemctl stop lab-stranger")
    assert folder_state(host, kind) == before

    host.sh(f"rm {servers.ONE_PROCESS[0]}; systemctl restart apache2")
    assert host.failed_handshakes() == 0
    # sudo has logged the PINs of earlier tests.
    host.sh("journalctl --sync; journalctl --lines=1 --cursor-file=/tmp/lab/cursor")
    run = playbook(tmp_path, {host.name: declared(kind, **ROTATED)}, "zlinux.crypto.rotate_pin", "-vvvv", "--diff")
    assert (run.status, run.host()["outcome"], run.host()["endpoints"][0]["verdict"]) == (0, "changed", "token")
    state = host.sh(
        "find /var/lib/zlinux-crypto -type f | xargs cat | tr -cd '[:print:]'; journalctl --cursor-file=/tmp/lab/cursor"
    )
    assert [
        pin for pin in (USER_PIN, SO_PIN, OTHER_PIN, OTHER_SO_PIN) if pin in run.output + str(run.report) + state
    ] == []
    assert failure_flags(host) == set()
    assert private_keys(host, kind, OTHER_PIN) == ["www"]
    pkcs11_tool(host, kind, f"--session-rw --login --login-type so --so-pin {OTHER_SO_PIN} --list-objects", pin=None)
    assert not host.converge("pkcs11_pin", tokens=[token(kind, **ROTATED)])["changed"]
    assert not host.converge("pkcs11_token", tokens=[token(kind, user_pin=OTHER_PIN, so_pin=OTHER_SO_PIN)])["changed"]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["soft"])
def test_service_that_fails_with_the_new_pin_gets_the_old_one_back_with_the_token(host):
    picky = f"[Service]\nExecStartPre=/bin/grep -qF {USER_PIN} /etc/zlinux-crypto/apache/pin.cnf\n"
    host.write("/etc/systemd/system/apache2.service.d/picky.conf", picky)
    assert "the services run as before" in host.refusal("pkcs11_pin", tokens=[token(**ROTATED)])
    assert host.failed_handshakes() == 0
    assert (private_keys(host, "soft"), failure_flags(host)) == (["www"], set())
    assert not host.converge("pkcs11_token", tokens=[token()])["changed"]


@pytest.mark.parametrize("kind", ["soft"])
def test_locked_pin_is_unlocked_and_its_count_cleared(host, tmp_path):
    for _try in range(3):
        host.run(f"pkcs11-tool --module {LIBRARIES['soft']} --token-label main --login --pin wrong-pn -O")
    assert "USER_PIN_LOCKED" in failure_flags(host)
    assert "unlock_pin" in host.refusal("pkcs11_pin", tokens=[token(user_pin=OTHER_PIN)])
    assert playbook(tmp_path, {host.name: declared()}, "zlinux.crypto.unlock_pin").host()["status"] == "pass"
    assert (private_keys(host, "soft"), failure_flags(host)) == (["www"], set())
    assert not host.converge("pkcs11_pin", unlock=True, tokens=[token()])["changed"]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["soft"])
def test_locked_so_pin_is_cleared_by_a_backup_with_the_same_keys(host, tmp_path):
    assert playbook(tmp_path, {host.name: declared()}, "zlinux.crypto.backup_token").status == 0
    for _try in range(3):
        host.run("printf '%s\\n' wrong-pn 12345678 12345678 | pkcsconf -c 3 -u")
    assert "SO_PIN_LOCKED" in failure_flags(host)
    restoring = {**declared(), "zlinux_restore_backups": {"main": "latest"}}
    assert playbook(tmp_path, {host.name: restoring}, "zlinux.crypto.restore_token").status == 0
    assert (private_keys(host, "soft"), failure_flags(host)) == (["www"], set())


@pytest.mark.slow
@pytest.mark.parametrize("loss", ["emptied", "deleted"])
def test_lost_token_comes_back_from_a_backup_older_than_its_pins(host, tmp_path, kind, loss):
    key = served(host).public_key()
    way = by_playbook if (kind, loss) == ("soft", "emptied") else by_modules
    if way is by_playbook:
        way(host, tmp_path, "backup_token", declared(kind))
    else:
        host.converge("pkcs11_token_backup", tokens=[token(kind)])
    (name,) = [each["name"] for each in host.converge("journal_info")["backups"] if each["on_request"]]
    host.converge("pkcs11_pin", tokens=[token(kind, **ROTATED)])
    harm = (
        "-type f -exec truncate -s 0 {} +"
        if loss == "emptied"
        else "-mindepth 1 -delete"
        if kind == "softhsm"
        else "-type f -delete"
    )
    host.sh(f"find {FOLDERS[kind]} {harm}")

    wishes = {"tokens": [token(kind, **ROTATED)], "backups": {"main": name}}
    assert "previous_user_pin" in host.refusal("pkcs11_token_restore", **wishes)
    variables = {**declared(kind, **ROTATED, previous_user_pin=USER_PIN), "zlinux_restore_backups": {"main": name}}
    way(host, tmp_path, "restore_token", variables)
    assert served(host).public_key() == key
    assert (private_keys(host, kind, OTHER_PIN), failure_flags(host)) == (["www"], set())


@pytest.mark.parametrize("kind", SOFTHSM_IS_SLOW)
def test_restore_drops_newer_keys_only_when_told_to_and_keeps_them_in_a_backup(shared_host, kind):
    host = shared_host
    host.reset()
    host.converge("pkcs11_token", tokens=[token(kind)])
    host.converge("pkcs11_certificate", certificates=[certificate(kind)])
    assert host.converge("journal_info")["backups"][0]["objects"] == 3, "a new key is in a backup at once"
    wishes = {"tokens": [token(kind)], "backups": host.converge("pkcs11_token_backup", tokens=[token(kind)])["backups"]}
    assert not host.converge("pkcs11_token_restore", **wishes)["changed"]
    host.converge("pkcs11_certificate", certificates=[certificate(kind, name="newer")])
    assert "that the backup of" in host.refusal("pkcs11_token_restore", **wishes)
    assert "no backup 'nope'" in host.refusal("pkcs11_token_restore", **{**wishes, "backups": {"main": "nope"}})

    host.converge("pkcs11_token_restore", discard_newer=True, **wishes)
    assert private_keys(host, kind) == ["www"]
    fullest = max(host.converge("journal_info")["backups"], key=lambda each: each["objects"])
    assert (fullest["objects"], fullest["on_request"]) == (6, True)
    host.converge("pkcs11_token_restore", **{**wishes, "backups": {"main": fullest["name"]}})
    assert sorted(private_keys(host, kind)) == ["newer", "www"]
