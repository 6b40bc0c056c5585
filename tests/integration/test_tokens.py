"""Real openCryptoki and SoftHSM2: setting up, adopting, and never locking a PIN or erasing a key."""

import re

import pytest

from lab.examples import (
    FOLDERS,
    OTHER_PIN,
    PKCSCONF_STEPS,
    SO_PIN,
    USER_PIN,
    certificate,
    failure_flags,
    folder_state,
    pkcs11_tool,
    private_keys,
    soft_token_flags,
    token,
    web_host,
)  # fmt: skip
from lab.remote import playbook

CONFIG = "/etc/opencryptoki/opencryptoki.conf"


def set_up_by_hand(host):
    host.sh("\n".join(PKCSCONF_STEPS))
    pkcs11_tool(host, "soft", "--keypairgen --key-type rsa:2048 --label handmade --id 01")


@pytest.mark.parametrize("steps_done", range(4))
def test_soft_token_resumes_after_each_of_the_papers_steps(host, steps_done):
    host.sh("\n".join(PKCSCONF_STEPS[:steps_done]))
    assert host.converge("pkcs11_token", tokens=[token()])["changed"]

    assert not any("TO_BE_CHANGED" in flag for flag in soft_token_flags(host))
    assert failure_flags(host) == set()
    assert private_keys(host, "soft") == []
    host.sh(f"printf '%s\\n' {SO_PIN} {USER_PIN} {USER_PIN} | pkcsconf -c 3 -u")
    assert not host.converge("pkcs11_token", tokens=[token()])["changed"]


def test_so_pin_changed_before_initialising_is_not_taken_for_the_factory_one(host):
    host.sh(PKCSCONF_STEPS[1])
    assert host.converge("pkcs11_token", tokens=[token()])["tokens"]["main"]["condition"] == "ready"
    assert failure_flags(host) == set()


def test_softhsm_token_without_a_user_pin_is_completed(host):
    host.sh(f"pkcs11-tool --module /usr/lib/softhsm/libsofthsm2.so --init-token --label main --so-pin {SO_PIN}")
    result = host.converge("pkcs11_token", tokens=[token("softhsm")])
    assert "initialise" not in " ".join(result["actions"])
    assert private_keys(host, "softhsm") == []
    assert host.sh(f"find {FOLDERS['softhsm']} -type f ! -perm -060") == ""


def test_handmade_token_is_adopted_with_its_label_and_keys(host):
    set_up_by_hand(host)
    found = host.converge("pkcs11_token", tokens=[{"name": "tls", "type": "soft", "user_pin": USER_PIN}])
    assert (found["tokens"]["tls"]["label"], found["tokens"]["tls"]["slot"]) == ("main", 3)
    by_label = host.converge("pkcs11_token", tokens=[{"name": "tls", "label": "main", "user_pin": USER_PIN}])
    assert (by_label["changed"], by_label["tokens"]["tls"]["type"]) == (False, "soft")

    assert "would erase its keys" in host.refusal("pkcs11_token", tokens=[token(label="other")])
    assert private_keys(host, "soft") == ["handmade"]


def test_token_is_found_in_whatever_slot_it_has(host):
    host.sh(f"sed -i 's/^slot 3/slot 17/' {CONFIG}; systemctl restart pkcsslotd")
    assert host.converge("pkcs11_token", tokens=[token()])["tokens"]["main"]["slot"] == 17


def test_converged_run_and_check_mode_make_no_login(host, kind):
    host.converge("pkcs11_token", tokens=[token(kind)])
    host.converge("pkcs11_certificate", certificates=[certificate(kind)])
    before = folder_state(host, kind)
    assert not host.converge("pkcs11_token", tokens=[token(kind)])["changed"]
    assert not host.converge("pkcs11_certificate", certificates=[certificate(kind)])["changed"]
    assert host.converge("pkcs11_certificate", check=True, certificates=[certificate(kind, name="new")])["changed"]
    host.converge("crypto_facts")
    assert folder_state(host, kind) == before

    private_keys(host, kind)
    assert folder_state(host, kind) != before, "a login has to show, or this test proves nothing"


@pytest.mark.slow
def test_ten_runs_with_a_wrong_pin_cost_one_try(host, tmp_path):
    set_up_by_hand(host)
    declared = {"zlinux_tokens": web_host(user_pin=OTHER_PIN)["zlinux_tokens"]}
    for _run in range(10):
        run = host.site(tmp_path, declared)
        assert run.status != 0
        assert "Set user_pin in the inventory to the PIN that the token has" in run.failure
        assert failure_flags(host) == {"USER_PIN_COUNT_LOW"}

    host.converge("pkcs11_token", tokens=[token()])
    assert failure_flags(host) == set()


def test_a_series_of_different_wrong_pins_stops_short_of_the_lock(host):
    set_up_by_hand(host)
    messages = [host.refusal("pkcs11_token", tokens=[token(user_pin=f"wrong-{number}")]) for number in range(5)]
    assert all("One more wrong user PIN would lock" in message for message in messages[2:])
    assert failure_flags(host) == {"USER_PIN_FINAL_TRY"}


def test_wrong_so_pin_is_tried_once(host):
    host.sh("\n".join(PKCSCONF_STEPS[:2]))
    for _run in range(4):
        assert "refused this SO PIN" in host.refusal("pkcs11_token", tokens=[token(so_pin=OTHER_PIN)])
    assert failure_flags(host) == {"SO_PIN_COUNT_LOW"}


@pytest.mark.parametrize("which", ["user_pin", "so_pin"])
def test_changed_inventory_pin_stops_the_run_without_a_login(host, kind, which):
    host.converge("pkcs11_token", tokens=[token(kind)])
    before = folder_state(host, kind)
    assert "rotate_pin" in host.refusal("pkcs11_token", tokens=[token(kind, **{which: OTHER_PIN})])
    assert folder_state(host, kind) == before


def test_pin_changed_by_hand_is_taken_over_on_request(host):
    host.converge("pkcs11_token", tokens=[token()])
    host.sh(f"printf '%s\\n' {USER_PIN} {OTHER_PIN} {OTHER_PIN} | pkcsconf -c 3 -p")
    assert host.converge("pkcs11_token", tokens=[token(user_pin=OTHER_PIN, prove_pin=True)])["changed"]
    assert not host.converge("pkcs11_token", tokens=[token(user_pin=OTHER_PIN)])["changed"]


def test_locked_token_is_explained(host):
    host.converge("pkcs11_token", tokens=[token()])
    host.run("for try in 1 2 3; do printf '%s\\n' nope1 nope2 nope2 | pkcsconf -c 3 -p; done")
    assert "keys are intact. Run zlinux.crypto.unlock_pin" in host.refusal("pkcs11_token", tokens=[token()])


@pytest.mark.parametrize(("written", "cause"), [("01234567", "Put it in quotes"), ("'123456789'", "4 to 8 bytes")])
def test_unusable_pin_is_caught_before_any_login(host, tmp_path, written, cause):
    set_up_by_hand(host)
    before = folder_state(host, "soft")
    inventory = f"""
all:
  hosts:
    {host.name}:
      vault_pin: {written}
      zlinux_tokens:
        main: {{type: soft, user_pin: "{{{{ vault_pin }}}}"}}
"""
    run = playbook(tmp_path, inventory)
    assert run.status != 0
    assert cause in run.failure
    assert not re.search("1234567|342391", run.output)
    assert cause in host.refusal("pkcs11_token", tokens=[token(user_pin=342391 if "quotes" in cause else "123456789")])
    assert folder_state(host, "soft") == before


@pytest.mark.parametrize(
    ("kind", "damage"),
    [
        ("soft", "truncate -s 0 NVTOK.DAT"),
        ("soft", "rm NVTOK.DAT"),
        ("soft", "rm NVTOK.DAT; pkcsconf -t"),
        ("softhsm", "truncate -s 0 */token.object"),
    ],
)
def test_damaged_token_is_never_taken_for_a_new_one(host, kind, damage):
    host.converge("pkcs11_token", tokens=[token(kind)])
    host.converge("pkcs11_certificate", certificates=[certificate(kind)])
    host.converge("pkcs11_certificate", certificates=[certificate(kind, name="second")])
    host.sh(f"cd {FOLDERS[kind]}; {damage}")
    before = folder_state(host, kind)

    message = host.refusal("pkcs11_token", tokens=[token(kind)])
    found = host.converge("pkcs11_token_info", tokens=[{"name": "main", "type": kind}])
    assert found["resolved"]["main"]["condition"] == "damaged"
    assert folder_state(host, kind) == before

    folder, backup = re.search(r"token in (\S+) is damaged.* from (\S+) with", message).groups()
    host.sh(f"systemctl stop pkcsslotd; rm -rf {folder}; cp -a {backup} {folder}; systemctl start pkcsslotd")
    assert sorted(private_keys(host, kind)) == ["second", "www"]


def test_two_softhsm_tokens_with_one_label_are_refused(host):
    host.sh(
        f"for copy in 1 2; do softhsm2-util --init-token --free --label main --so-pin {SO_PIN} --pin {USER_PIN}; done"
    )
    assert "2 SoftHSM tokens have the label" in host.refusal("pkcs11_token", tokens=[token("softhsm")])


def test_slot_is_added_and_the_rest_of_the_file_kept(host):
    host.sh(f"sed -i 's/^slot 3$/slot 3 # ours, do not touch/' {CONFIG}")
    original = host.sh(f"cat {CONFIG}")
    options = {"slots": [{"number": 30, "type": "soft", "tokname": "second", "description": "Batch #2 {x}"}]}
    assert host.converge("opencryptoki", **options)["changed"]
    assert not host.converge("opencryptoki", **options)["changed"]
    assert host.sh(f"cat {CONFIG}").startswith(original)
    assert "Batch #2 {x}" in host.sh("pkcsconf -s -c 30")

    assert "Say which one is meant with `slot`" in host.refusal("pkcs11_token", tokens=[token()])
    assert host.converge("pkcs11_token", tokens=[token(slot=30)])["tokens"]["main"]["slot"] == 30
    assert "cut off its keys" in host.refusal("opencryptoki", slots=[{"number": 30, "state": "absent"}])


def test_permissions_group_and_daemon_are_mended(host):
    host.sh("chmod 644 /etc/opencryptoki/strength.conf; usermod -aG adm admin")
    assert "root:pkcs11 with mode 0640" in host.converge("opencryptoki_info")["opencryptoki"]["problem"]
    host.sh("systemctl disable --now pkcsslotd")
    assert "pkcsslotd is not running" in host.refusal("pkcs11_token", tokens=[token()])

    host.converge("opencryptoki", members=["admin"])
    assert host.sh("stat -c '%U:%G %a' /etc/opencryptoki/strength.conf") == "root:pkcs11 640"
    assert host.sh("systemctl is-enabled pkcsslotd; systemctl is-active pkcsslotd").split() == ["enabled", "active"]
    assert {"adm", "pkcs11"} <= set(host.sh("id -Gn admin").split())
    assert "no user nobody-here" in host.refusal("opencryptoki", members=["nobody-here"])


def test_slot_without_a_token_is_explained(host):
    problems = {slot["type"]: slot["problem"] for slot in host.converge("opencryptoki_info")["opencryptoki"]["slots"]}
    assert problems["soft"] is None
    assert "only on IBM Z" in problems["ica"]
    vanished = host.refusal("pkcs11_token", tokens=[token("cca")])
    assert ("CCA host library" in vanished, "Error loading library: 'libcsulcca.so'" in vanished) == (True, True)
    assert "only on IBM Z" in host.refusal("packages", components=["opencryptoki", "ica_token"])

    host.sh(f"sed -i 's/libpkcs11_tpm.so/libpkcs11_gone.so/' {CONFIG}")
    assert "libpkcs11_gone.so" in host.converge("opencryptoki_info")["opencryptoki"]["slots"][0]["problem"]


def test_usergroup_is_refused_by_a_release_without_it(host):
    slot = {"number": 30, "type": "soft", "tokname": "second", "usergroup": "web"}
    assert "needs openCryptoki 3.24" in host.refusal("opencryptoki", slots=[slot])


@pytest.mark.slow
def test_slot_with_a_usergroup_is_set_up_and_serves(start_host, tmp_path):
    host = start_host("grouped", "forky-stack")
    slot = {"number": 30, "type": "soft", "tokname": "second", "usergroup": "web"}
    declared = {**web_host(), "zlinux_opencryptoki_slots": [slot], "zlinux_tokens": {"main": token(slot=30)}}
    del declared["zlinux_tokens"]["main"]["name"]
    host.sh("groupadd web; gpasswd --add admin web")
    assert "Add admin to zlinux_opencryptoki_members" in host.site(tmp_path, declared).failure

    host.sh("gpasswd --delete admin web")
    assert host.site(tmp_path, declared).host()["endpoints"][0]["verdict"] == "token"
    assert {"pkcs11", "web"} <= set(host.sh("id -Gn www-data").split())
    assert host.sh("stat -c '%G %a' /var/lib/opencryptoki/second{,/TOK_OBJ}").splitlines() == ["web 770"] * 2
    assert host.site(tmp_path, declared).host()["outcome"] == "unchanged"
    assert "pkcstok_admin chown" in host.refusal("opencryptoki", slots=[{**slot, "usergroup": "other"}])


def test_configuration_that_the_daemon_rejects_is_put_back(host):
    original = host.sh(f"cat {CONFIG}")
    message = host.refusal("opencryptoki", slots=[{"number": 3, "description": "too long " * 9}])
    assert "it runs as before" in message
    assert host.sh(f"cat {CONFIG}") == original
    assert "LOGIN_REQUIRED" in soft_token_flags(host)


def test_token_is_not_called_damaged_while_a_login_rewrites_its_file(host):
    host.converge("pkcs11_token", tokens=[token("soft")])
    data, lock = "/var/lib/opencryptoki/swtok/NVTOK.DAT", "/var/lock/opencryptoki/swtok/LCK..swtok"
    rewriting = f"cp {data} /tmp/lab/data; : >{data}; sleep 3; cat /tmp/lab/data >{data}"
    host.sh(f"systemd-run --unit=lab-login --collect flock {lock} sh -c '{rewriting}'")
    host.sh(f"while [ -s {data} ] && systemctl is-active -q lab-login; do sleep 0.01; done")
    assert not host.converge("pkcs11_token", tokens=[token("soft")])["changed"]
