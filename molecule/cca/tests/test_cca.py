"""In order: set-up, the daily playbooks, a master-key change by the manual, and changes that nobody coordinated."""

import json
import re
from pathlib import Path

import pytest
import yaml

from lab.authority import key_pem, new_key
from lab.card.master_keys import pattern
from lab.card.officer import Officer
from lab.examples import OTHER_PIN, served
from lab.remote import Host, playbook
from lab.scenario import WORK, merged_report

PINNED, ANY = HOSTS = Host("cca-pinned"), Host("cca-any")
PORTS = (443, 8443)
# The tests change it as an administrator would, and each goes on from the last.
INVENTORY = yaml.safe_load((Path(__file__).parents[1] / "hosts.yml").read_text())
# What the vendor's tools need in order to reach the cards that the services use.
CHOICE = "set -a; . /etc/zlinux-crypto/environment;"
testinfra_hosts = [PINNED.name]


def declared_token(host):
    return INVENTORY["all"]["hosts"][host.name]["zlinux_tokens"]["main"]


def run(book, *hosts, **variables):
    limit = "--limit=" + ",".join(host.name for host in hosts or HOSTS)
    inventory = yaml.safe_dump(INVENTORY, sort_keys=False)
    return playbook(WORK, inventory, f"zlinux.crypto.{book}", limit, f"-e{json.dumps(variables)}")


def verdicts(report):
    return {endpoint["verdict"] for host in report["hosts"] for endpoint in host["endpoints"]}


def about_master_keys(done, host):
    return {name: each["seen"] for name, each in done.findings(host.name).items() if name.startswith("master-key")}


def public_keys(host):
    return [served(host, port).public_key() for port in PORTS]


def failed_handshakes(host):
    return sum(host.failed_handshakes(10, 5, port) for port in PORTS)


def requests(host, card):
    return int(host.sh(f"cat /sys/bus/ap/devices/card{card}/request_count"))


def wrapping_patterns(host):
    """Of the private keys, as openCryptoki's own tool reads them."""
    table = host.sh(
        f"{CHOICE} PKCS11_USER_PIN={declared_token(host)['user_pin']} p11sak list-key private -s 2 --hsm-mkvp"
    )
    return {f"0x{digits.lower()}" for digits in re.findall(r"([0-9A-F]{16}) +\| CCA APKA", table)}


def back_up(host):
    assert run("backup_token", host).status == 0
    return {"main": max(each["name"] for each in host.converge("journal_info")["backups"] if each["on_request"])}


def test_cards_sign_for_both_keys_through_the_engine_and_the_provider():
    report = merged_report()
    assert (verdicts(report), [host["status"] for host in report["hosts"]]) == ({"hardware"}, ["pass", "pass"])
    for host in HOSTS:
        assert (wrapping_patterns(host), failed_handshakes(host)) == ({pattern("apka")}, 0)
        assert host.run("grep -rl 'PRIVATE KEY' /etc/zlinux-crypto /var/lib/zlinux-crypto").returncode == 1


def test_httpd_uses_the_declared_cards_and_no_other():
    for host, expected in ((PINNED, [False, True]), (ANY, [True, True])):
        before = {card: requests(host, card) for card in ("0a", "0b")}
        assert host.failed_handshakes(100, 5) == 0
        assert [requests(host, card) > count for card, count in before.items()] == expected


def test_token_is_the_same_one_when_a_card_fails():
    """Its serial number is that of whichever card answers."""
    ANY.sh("echo 0 >/sys/bus/ap/devices/card0a/online; systemctl restart apache2")
    done = run("verify", ANY)
    ANY.sh("echo 1 >/sys/bus/ap/devices/card0a/online")
    assert verdicts(done.report) == {"hardware"}
    assert run("site", ANY).host()["outcome"] == "unchanged"


def test_renewal_with_new_and_imported_keys_and_then_a_new_pin():
    before, imported = public_keys(PINNED), {"rsa": new_key("rsa-2048"), "ec": new_key("ec-p256")}
    certificates = INVENTORY["all"]["hosts"][ANY.name]["zlinux_certificates"] = {}
    for name, key in imported.items():
        (WORK / f"{name}.key").write_text(key_pem(key))
        certificates[name] = {**INVENTORY["all"]["vars"]["zlinux_certificates"][name], "import_key": f"{name}.key"}
    renewed = run("renew_certificate", zlinux_renew_within_days=1000, zlinux_renew_new_key=True)
    assert (renewed.status, verdicts(renewed.report)) == (0, {"hardware"})
    assert not [key for key in public_keys(PINNED) if key in before]
    assert public_keys(ANY) == [key.public_key() for key in imported.values()]

    for host in HOSTS:
        declared_token(host)["user_pin"] = OTHER_PIN
    rotated = run("rotate_pin")
    assert (rotated.status, verdicts(rotated.report)) == (0, {"hardware"})
    assert [wrapping_patterns(host) for host in HOSTS] == [{pattern("apka")}] * 2


def test_lost_token_comes_back_from_its_backup():
    before, backups = public_keys(PINNED), back_up(PINNED)
    PINNED.sh("find /var/lib/opencryptoki/ccatok -type f -delete")
    restored = run("restore_token", PINNED, zlinux_restore_backups=backups)
    assert (restored.status, verdicts(restored.report), public_keys(PINNED)) == (0, {"hardware"}, before)


def test_half_loaded_key_and_cards_that_disagree_are_found():
    Officer(PINNED.name, ["0b.0005"], ["APKA"]).load_part("second")
    Officer(ANY.name, ["0b.0005"], ["AES"]).change_to("stray")
    done = run("verify")
    Officer(PINNED.name).clear_new()
    Officer(ANY.name, ["0b.0005"], ["AES"]).change_to("first")
    assert "partial" in about_master_keys(done, PINNED)["master-key-partial"]
    assert f"{pattern('aes', 'stray')} on 0b.0005" in about_master_keys(done, ANY)["master-keys-differ"]


def test_master_key_changes_by_the_manual_while_httpd_serves():
    before, backups = public_keys(PINNED), back_up(PINNED)
    officer, new = Officer(PINNED.name, kinds=["APKA"]), pattern("apka", "second")

    def change(words, consent=""):
        done = PINNED.run(f"{CHOICE} pkcshsm_mk_change {words} 2>&1", f"{consent}{OTHER_PIN}\n".encode())
        print(done.stdout.decode())  # pytest shows it if the test fails
        assert failed_handshakes(PINNED) == 0
        return done.returncode, done.stdout.decode()

    officer.load("second")
    # Built for x86-64, the token calls its one queue 0.0. The tool asks about the slots that have no token.
    status, said = change(f"reencipher --apqns 0.0 --cca-apka-mkvp {new}", consent="y\n")
    assert status == 0
    operation = re.search(r"operation '(\w+)' created", said)[1]
    assert "register must be empty" in change(f"finalize --id {operation}")[1], "the new key is not active yet"

    officer.activate()
    declared_token(PINNED)["master_keys"]["apka"] = new
    done = run("site", PINNED)
    assert (done.status, list(about_master_keys(done, PINNED))) == (0, ["master-key-change-open"])
    assert change(f"finalize --id {operation}")[0] == 0
    assert wrapping_patterns(PINNED) == {new}

    done = run("site", PINNED)
    assert (done.status, about_master_keys(done, PINNED), public_keys(PINNED)) == (0, {}, before)
    refused = run("restore_token", PINNED, zlinux_restore_backups=backups)
    assert re.search(f"taken under the APKA master key {pattern('apka')}.* have {new}", refused.failure)
    assert (wrapping_patterns(PINNED), failed_handshakes(PINNED)) == ({new}, 0)


def test_hosts_that_should_share_a_master_key_and_do_not_are_found():
    done = run("verify")
    for host in HOSTS:
        seen = about_master_keys(done, host)["master-key-not-shared"]
        assert (pattern("apka") in seen, pattern("apka", "second") in seen) == (True, True)


@pytest.mark.parametrize(("key", "verdict"), [("second", "hardware"), ("third", "down")])
def test_keys_that_were_not_reenciphered_are_found_before_the_next_change_loses_them(key, verdict):
    Officer(ANY.name, kinds=["APKA"]).change_to(key)
    run("site", ANY)
    done = run("verify", ANY)
    seen = about_master_keys(done, ANY)["master-key-changed"]
    assert (verdicts(done.report), pattern("apka") in seen, pattern("apka", key) in seen) == ({verdict}, True, True)


def test_lost_keys_are_replaced_by_a_renewal():
    del INVENTORY["all"]["hosts"][ANY.name]["zlinux_certificates"]
    renewed = run("renew_certificate", ANY, zlinux_renew_within_days=1000, zlinux_renew_new_key=True)
    assert (renewed.status, verdicts(renewed.report), about_master_keys(renewed, ANY)) == (0, {"hardware"}, {})


def test_token_that_vanishes_is_explained_with_the_logs_line():
    officer = Officer(PINNED.name, kinds=["APKA"])
    officer.change_to("third")
    assert "APKA master key on adapter" in run("site", PINNED).failure

    # sysfs does not show this key, so only the log can tell.
    officer.change_to("second")
    Officer(PINNED.name, kinds=["SYM"]).zeroize()
    assert "CCA SYM master key is not yet loaded" in run("site", PINNED).failure

    Officer(PINNED.name, kinds=["APKA"]).zeroize()
    assert "no valid APKA master key" in about_master_keys(run("verify", PINNED), PINNED)["master-key-missing"]
