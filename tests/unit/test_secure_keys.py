"""Master keys and the CCA and EP11 tokens' settings, on simulated cards."""

import json

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._base.parsers import token_conf
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import (
    configured_slot,
    empty_slots,
    key_records,
    objects,
    opencryptoki,
    secure_keys,
)
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import constants as ck
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import records
from ansible_collections.zlinux.crypto.plugins.module_utils._rules import master_keys as rules
from ansible_collections.zlinux.crypto.plugins.module_utils._rules.catalogue import BY_TOPIC
from ansible_collections.zlinux.crypto.plugins.module_utils._stack import token_settings
from ansible_collections.zlinux.crypto.plugins.module_utils._system import commands
from ansible_collections.zlinux.crypto.plugins.plugin_utils._audit import fleet
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from ansible_collections.zlinux.crypto.plugins.plugin_utils._findings.fleet import master_key_summary
from ansible_collections.zlinux.crypto.plugins.plugin_utils._inventory.resolver import Inventory
from ansible_collections.zlinux.crypto.plugins.plugin_utils._report import page, result, store
from lab import saved_output as saved
from lab.card.master_keys import pattern

C, P = {"type": "CEX8C", "domains": [5]}, {"type": "CEX8P", "domains": [5]}
OTHER = {"master_key": "other"}
CHANGE = [[["load_part", "second"]], [["complete_key"]], [["activate"]]]
SLOTS = "slot 2 { stdll = libpkcs11_cca.so confname = ccatok.conf }\nslot 4 { stdll = libpkcs11_ep11.so }\n"
EP11_FILE = "# APQN_ALLOWLIST would list them\nFORCE_SENSITIVE\nAPQN_ANY # all\nPKEY_MODE DEFAULT\n"


@pytest.fixture(autouse=True)
def etc(tmp_path, monkeypatch):
    monkeypatch.setattr(opencryptoki, "CONFIG", str(tmp_path / "opencryptoki.conf"))
    monkeypatch.setattr(configured_slot, "CONFIG_FOLDER", str(tmp_path))
    monkeypatch.setattr(opencryptoki, "TOKEN_ROOT", str(tmp_path))
    monkeypatch.setattr(commands, "ENVIRONMENT_FILE", str(tmp_path / "environment"))
    monkeypatch.setattr(records, "ROOT", str(tmp_path / "state"))
    for name, text in {"opencryptoki.conf": SLOTS, "ccatok.conf": "version cca-0\n", "ep11tok.conf": EP11_FILE}.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def declared(kind):
    return [{"name": "main", "type": kind, "label": None, "slot": None}] if kind else []


def judged(kind):
    found = list(rules.check({"master_keys": secure_keys.describe()}, declared(kind)))
    return ", ".join(f"{each['severity']} {each['id']}" for each in found), " ".join(each["seen"] for each in found)


def applied(kind, **settings):
    """The texts of the files that the settings change, by name."""
    planned = token_settings.plan([{"type": kind, "slot": None, **settings}], secure_keys.slots())
    files = {**planned.choices, **planned.patterns}
    for path, state in files.items():
        with open(path, "wb") as stream:
            stream.write(state.content)
    return {path.rpartition("/")[2]: state.content.decode() for path, state in files.items()}


def cca_token():
    return opencryptoki.token_of(secure_keys.slots()[0])


CASES = [
    ({"02": C, "03": C}, [], "cca", "", ""),
    ({"02": {**C, "master_key": None}}, [], "cca", "error master-key-missing", "no valid APKA master key"),
    ({"02": {**C, "master_key": None}}, [], None, "info master-key-missing", "No token is known to use it"),
    ({"02": {**P, "master_key": None}}, [], "ep11", "error master-key-missing", "no valid wrapping key"),
    ({"02": P}, [], "cca", "error master-key-missing", "None of the queues that the CCA token may use"),
    (
        {"02": C},
        [[["load_part", "second"], [], ["APKA"]]],
        "cca",
        "warning master-key-partial",
        "APKA master key is partial",
    ),
    ({"02": P}, CHANGE[:1], "ep11", "warning master-key-partial", "uncommitted"),
    ({"02": P}, CHANGE[:2], "ep11", "", ""),
    ({"02": {**C, "answers": False}}, [], "cca", "warning master-key-unknown", "no answer"),
    (
        {"02": P, "03": {**P, **OTHER}},
        [],
        "ep11",
        "error master-keys-differ",
        pattern("wk", "other")[:34] + " on 03.0005",
    ),
    # By default the CCA token uses the first card alone.
    ({"02": C, "03": {**C, **OTHER}}, [], "cca", "warning master-keys-differ", "on 03.0005"),
    ({"02": C, "03": {**C, **OTHER, "domains": [6]}}, [], "cca", "", ""),
    ({"02": C, "03": {**P, **OTHER}}, [], "cca", "", ""),
]


@pytest.mark.parametrize(("cards", "officer", "kind", "found", "words"), CASES)
def test_rules_judge_the_registers(plug, cards, officer, kind, found, words):
    plug(cards, {"ap_domain": 5}, officer)
    assert judged(kind)[0] == found
    assert words in judged(kind)[1]


def test_changed_master_key_is_found_with_a_pinned_pattern_and_by_the_keys_records(plug):
    plug({"02": C}, {"ap_domain": 5})
    applied("cca", master_keys={"apka": pattern("apka")})
    for label in ("www", "www~0123"):
        key_records.save(cca_token(), label, {"master_key": secure_keys.current(cca_token())})
    assert judged("cca")[0] == ""

    plug({"02": C}, {"ap_domain": 5}, CHANGE)
    found, seen = judged("cca")
    assert found == "error master-key-unexpected, error master-key-changed"
    assert f"is {pattern('apka', 'second')}. It was {pattern('apka')} for 'www'." in seen
    assert secure_keys.possible_patterns(cca_token()) == sorted([pattern("apka"), pattern("apka", "second")])
    assert secure_keys.wrapping(cca_token(), b"key" + bytes.fromhex(pattern("apka")[2:])) == pattern("apka")
    with pytest.raises(HostError, match=f"taken under the APKA master key {pattern('apka')}, and the cards"):
        secure_keys.require_usable(cca_token(), [pattern("apka")], "today")

    applied("cca", master_keys={"apka": pattern("apka", "second")})
    key_records.note_reenciphered(cca_token(), pattern("apka"), pattern("apka", "second"))
    assert judged("cca")[0] == ""


def test_open_change_holds_back_comparisons_and_restores(plug, etc):
    plug({"02": C}, {"ap_domain": 5}, CHANGE)
    key_records.save(cca_token(), "www", {"master_key": pattern("apka")})
    for note in ("aB3xYz", "aB3xYz-2"):
        saved.write(etc / "HSM_MK_CHANGE" / note, "")
    assert (judged("cca")[0], secure_keys.current(cca_token())) == ("warning master-key-change-open", None)
    with pytest.raises(HostError, match="cancel the master-key change aB3xYz before"):
        secure_keys.require_usable(cca_token(), [], "today")


def test_every_finding_has_a_case():
    provoked = {each.split()[1] for case in CASES for each in case[3].split(", ") if each}
    assert set(BY_TOPIC["Master keys"]) - provoked == {
        "master-key-unexpected",
        "master-key-changed",
        "master-key-not-shared",
        "master-key-change-open",
    }


def test_hosts_of_a_group_are_compared_and_shown_side_by_side(plug):
    def host(name, group, card):
        plug({"02": card, "03": {**P, "master_key": name}}, {"ap_domain": 5})
        return result.new(
            name, [], master_keys=master_key_summary({"master_keys": secure_keys.describe()}, declared("cca"), group)
        )

    odd = {**C, **OTHER}
    hosts = [host("a", "<prod>", C), host("b", "<prod>", C), host("c", "<prod>", odd), host("d", None, odd)]
    report = store.merge([], more=json.loads(json.dumps([*hosts, host("e", "test", C), host("f", "test", odd)])))
    assert [each["name"] for each in report["hosts"] if each["status"] == "fail"] == ["c", "e", "f"]
    seen = [each["seen"] for each in report["hosts"][2]["findings"] if each["id"] == "master-key-not-shared"]
    assert seen[1] == f"This host has {pattern('apka', 'other')}, and a has {pattern('apka')}."
    html = page.render(report)
    assert (pattern("apka") in html, "&lt;prod&gt;" in html, "<prod>" in html, "differs</span>" in html) == (
        True,
        True,
        False,
        True,
    )


@pytest.mark.parametrize("layout", ["dbginfo", "copy", "grep", "cat"])
def test_audit_reads_the_registers(plug, tmp_path, layout):
    text = (plug({"00": P}, officer=CHANGE[:1]) / "devices/ap/card00/00.0005/mkvps").read_text()
    cards = saved.CARD_HEADER + saved.CARD_ROWS.format("00").replace("CEX8A Accelerator", "CEX8P EP11-Coproc")
    files = {
        "grep": {"mkvps": "".join(f"/sys/bus/ap/devices/00.0005/mkvps:{line}" for line in text.splitlines(True))},
        "cat": {"mkvps": text},
    }.get(layout, {"sys/devices/ap/card00/00.0005/mkvps": text})
    write = saved.dbginfo if layout == "dbginfo" else saved.loose
    (host,) = fleet.audit_all(
        write(tmp_path / "web1", {**saved.HEALTHY, "lszcrypt -VV": cards, **files}), tmp_path / "out"
    )
    assert {each["id"]: each["subject"] for each in host["findings"]} == {
        "only-ep11-cards": None,
        "master-key-partial": "queue 00.0005",
    }
    assert pattern("wk")[:34] in page.render(store.merge([], more=[host]))


def test_ep11_file_is_edited_in_place(plug):
    plug({"08": {**P, "domains": [5, 17]}, "0a": {**P, **OTHER}})
    wishes = {"apqns": ["08.0011", "08.0005"], "master_keys": {"wk": pattern("wk").upper()}}
    listed = "APQN_ALLOWLIST\n0x08 0x05\n0x08 0x11\nEND"
    pinned = f'\nEXPECTED_WKVP "{pattern("wk")[2:34]}"\n'
    assert applied("ep11", **wishes) == {"ep11tok.conf": EP11_FILE.replace("APQN_ANY", listed) + pinned}
    assert (applied("ep11", **wishes), judged("ep11")[0]) == ({}, "warning master-keys-differ")
    with pytest.raises(HostError, match=f"current one is {pattern('wk', 'other')[:34]} on 0a.0005"):
        applied("ep11", apqns=["any"])
    assert applied("ep11", apqns=["any"], master_keys={})["ep11tok.conf"].rstrip() == EP11_FILE.rstrip()
    with pytest.raises(HostError, match="None of the apqns"):
        applied("ep11", apqns=["09.0005"])


def test_files_are_read_by_their_grammar():
    found = token_conf.parse(
        "f", f'APQN_WHITELIST # old\r\n 8 13\n010 0x11\nEND\nEXPECTED_WKVP "0x{"Ab" * 32}"\nNEXT_YEAR 1'
    )
    assert (found.apqns, found.pinned) == (["08.000d", "08.0011"], {"wk": "0x" + "ab" * 16})
    assert "APQN_WHITELIST\n0x01 0x02\nEND" in token_conf.with_apqns(found, ["01.0002"]).text
    found = token_conf.parse("f", f'version cca-0\n# EXPECTED_MKVPS\nexpected_mkvps {{ sym = "{"1" * 16}" }}')
    assert found.pinned == {"sym": "0x" + "1" * 16}
    with pytest.raises(HostError, match=r"f, line 3: expected a domain, found 'END'"):
        token_conf.parse("f", "APQN_ALLOWLIST\n8\nEND")


@pytest.mark.parametrize(
    ("apqns", "adapter", "domain"),
    [
        (["07.0011"], "CRP02", "17"),
        (["03.0005", "07.0005"], "DEV-ANY", "5"),
        (["03.0005", "03.0011"], "CRP01", "DOM-ANY"),
        (["any"], "DEV-ANY", "DOM-ANY"),
    ],
)
def test_cca_queues_are_chosen_by_the_environment(plug, apqns, adapter, domain):
    plug({"01": P, "03": {**C, "domains": [5, 17]}, "07": {**C, "domains": [5, 17]}})
    applied("cca", apqns=apqns)
    shown = commands.run(["printenv", "CSU_DEFAULT_ADAPTER", "CSU_DEFAULT_DOMAIN"]).stdout.split()
    assert shown == [adapter, domain]
    everything = ["03.0005", "03.0011", "07.0005", "07.0011"]
    assert secure_keys.describe()["tokens"][0]["apqns"] == (everything if apqns == ["any"] else apqns)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"apqns": ["03.0005", "07.0005"]}, "would also use 08.0005"),
        ({"apqns": ["01.0005"]}, "no CCA queue of this host, which has: 03.0005"),
        ({"master_keys": {"aes": pattern("aes", "next")}}, "Pin a new master key once it is active"),
    ],
)
def test_cca_settings_that_cannot_work_are_refused(plug, settings, words):
    plug({"01": P, "03": C, "07": C, "08": C}, {"ap_domain": 5})
    with pytest.raises(HostError, match=words):
        applied("cca", **settings)


@pytest.mark.parametrize(
    ("token", "words"),
    [
        ({"apqns": [2.0011]}, "YAML read one as 2.0011"),
        ({"apqns": ["2.17"]}, "as lszcrypt does"),
        ({"apqns": ["any", "02.0011"]}, "or only `any`"),
        ({"apqns": []}, "1 to 256"),
        ({"master_keys": {"apka": 0x1234567812345678}}, "Put it in quotes"),
        ({"master_keys": {"apka": '1234"\nFORCE'}}, "16 hexadecimal digits"),
        ({"master_keys": {"wk": "0" * 32}}, "The CCA token has: sym, aes, apka"),
        ({"type": "ica", "apqns": ["any"]}, "for the types cca and ep11"),
    ],
)
def test_mistyped_settings_are_refused_on_the_controller(token, words):
    variables = {"zlinux_tokens": {"main": {"type": "cca", "user_pin": "1234abcd", **token}}}
    with pytest.raises(InputError, match=f"zlinux_tokens.main.*{words}"):
        Inventory(variables.get, lambda _path: None).check()


@pytest.mark.parametrize(("policy", "decrypts"), [("intermediate", False), ("legacy", True)])
def test_secure_key_decrypts_only_under_a_legacy_policy_and_never_unwraps(policy, decrypts):
    variables = {
        "zlinux_tokens": {"main": {"type": "ep11", "user_pin": "1234abcd"}},
        "zlinux_certificates": {"www": {"token": "main", "names": ["shop.example.com"]}},
        "zlinux_cipher_policy": policy,
    }
    (certificate,) = Inventory(variables.get, lambda _path: None).certificates()
    uses = objects.uses_of("ep11", "rsa-3072", certificate.get("key_transport", False))
    assert uses == {ck.CKA_SIGN: True, ck.CKA_DECRYPT: decrypts, ck.CKA_UNWRAP: False}
    assert objects.uses_of("ica", "rsa-3072") == {ck.CKA_SIGN: True, ck.CKA_DECRYPT: True, ck.CKA_UNWRAP: True}


def test_vanished_token_is_explained_by_its_own_lines(plug):
    plug({"02": C})
    logged = [
        "python3: usr/lib/api/apiutil.c DL_Load: dlopen() failed for [libpkcs11_ep11.so]; dlerror = [no such file]",
        "python3: usr/lib/cca_stdll/cca_specific.c CCA SYM master key is not yet loaded on adapter CRP01 (02.0005)",
    ]
    said = empty_slots.explain(secure_keys.slots()[0], logged)
    assert said.startswith('openCryptoki logged: "CCA SYM master key is not yet loaded on adapter CRP01 (02.0005)". It')
    plug({"02": P})
    assert "No card in CCA mode is online" in empty_slots.explain(secure_keys.slots()[0], [])
