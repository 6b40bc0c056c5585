"""Db2's output, bus ids, IPsec's drivers, the VSE deck, and the findings about them."""

import pytest
import yaml

from ansible_collections.zlinux.crypto.plugins.module_utils._base.parsers import db2
from ansible_collections.zlinux.crypto.plugins.module_utils._rules import system as rules
from ansible_collections.zlinux.crypto.plugins.module_utils._services.vse import decks
from ansible_collections.zlinux.crypto.plugins.module_utils._stack import ipsec
from ansible_collections.zlinux.crypto.plugins.module_utils._stack.channel import qeth, qeth_state
from ansible_collections.zlinux.crypto.plugins.plugin_utils._declared import system
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from ansible_collections.zlinux.crypto.plugins.plugin_utils._inventory.resolver import Inventory
from ansible_collections.zlinux.crypto.plugins.plugin_utils._report import result, store
from lab import CHECKOUT, needs
from lab.examples import SO_PIN, USER_PIN

SAMPLES = needs.SAMPLES / "middleware"


@needs.samples
def test_captured_output_of_db2_is_understood():
    def sample(name):
        return (SAMPLES / f"{name}.txt").read_text()

    config = db2.configuration(sample("db2-get-db-cfg-11.5"))
    assert [config[name] for name in ("LOCKLIST", "NUM_LOG_SPAN", "NEWLOGPATH")] == ["AUTOMATIC(15360)", "0", ""]
    assert config[db2.LOG_PATH].endswith("LOGSTREAM0000/")
    assert "MB" not in config
    assert db2.configuration(sample("db2-get-dbm-cfg-11.5"))["INSTANCE_MEMORY"] == "12"
    assert db2.registry(sample("db2set-no-arguments-11.5"))["DB2_SKIPINSERTED"] == "ON"
    assert list(db2.registry(sample("db2set-all")))[:2] == ["DB2COMM", "global:DB2_COMPATIBILITY_VECTOR"]
    assert [each[:8] for each in db2.errors(sample("db2-clp-connect-errors-terminate-12.1"))] == ["SQL0138N"] * 2
    assert db2.errors(sample("db2-clp-error-after-header-11.5"))[0].startswith("SQL1032N")
    assert db2.errors(sample("db2-clp-connect-rows-terminate-12.1")) == []


def aliases(text):
    return system.dasd({"zlinux_dasd_aliases": yaml.safe_load(text)}.get)


@pytest.mark.parametrize("text", ["[0.0.71fa-0.0.71fb]", "71FA - 71fb", "[71fb, '0.0.71FA']", "'71fa, 71fb'"])
def test_bus_ids_as_people_write_them(text):
    assert aliases(text) == ["0.0.71fa", "0.0.71fb"]


@pytest.mark.parametrize(
    "text", ["[0600]", "[7100]", "[0.0600]", "[0x71fa]", "[71fb-71fa]", "[0.0.71fa-0.1.71fb]", "[71f]"]
)
def test_bus_id_that_could_be_misread_is_refused(text):
    with pytest.raises(InputError, match="zlinux_dasd_aliases"):
        aliases(text)


@pytest.mark.parametrize(("text", "cause"), [("{0600: {}}", "number 384"), ("{hsi0: {buffer_count: 256}}", "8 to 128")])
def test_qeth_mistake_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        system.qeth({"zlinux_qeth_devices": yaml.safe_load(text)}.get)


def test_buffers_follow_memory():
    assert [qeth_state.buffers_for(megabytes << 20) for megabytes in (400, 900, 2000, 8000)] == [16, 32, 64, 128]


def algorithm(name, driver, refcnt=1):
    return {"name": name, "driver": driver, "refcnt": refcnt, "s390": "-s390" in driver}


@pytest.mark.parametrize(
    ("drivers", "share"),
    [
        (["seqiv(rfc4106(gcm-aes-s390))"], "full"),
        (["seqiv(rfc4106(gcm_base(ctr-aes-s390,ghash-generic)))"], "partial"),
        (["seqiv(rfc4106(gcm_base(ctr(aes-generic),ghash-generic)))"], "none"),
        (["seqiv(rfc4106(gcm-aes-s390))", "seqiv(rfc4106(gcm_base(ctr(aes-generic),ghash-generic)))"], None),
    ],
)
def test_association_is_matched_to_the_instance_in_use_and_keeps_no_key(drivers, share):
    listing = "src 10.0.0.1 dst 10.0.0.2\n\tproto esp spi 0x101 reqid 1\n\taead rfc4106(gcm(aes)) 0xsecret 128\n"
    known = [algorithm("seqiv(rfc4106(gcm(aes)))", each, 2) for each in drivers]
    (found,) = ipsec.associations(listing, [*known, algorithm("seqiv(rfc4106(gcm(aes)))", "idle")])
    assert (found["cpacf"], found["drivers"], "secret" in str(found)) == (share, drivers, False)
    assert len(list(rules.check({"ipsec": {"associations": [found]}}))) == (share in ("none", "partial"))


def test_proposals_are_those_that_the_machine_accelerates():
    z10 = [algorithm("cbc(aes)", "cbc-aes-s390"), algorithm("sha256", "sha256-s390"), algorithm("gcm(aes)", "generic")]
    assert [each[1] for each in ipsec.accelerated(z10)] == ["aes256-sha256"]
    assert ipsec.accelerated([*z10, algorithm("gcm(aes)", "gcm-aes-s390")])[0][1] == "aes256gcm16"
    assert "\tesp=aes_gcm256\n" in ipsec.drop_in("libreswan", ["aes_gcm256"])


def peer(**changes):
    declared = {"vse1": {"address": "192.0.2.9", "keyring": "crypto.keyring.mykey", "mtu": 8192, **changes}}
    return system.vse({"zlinux_vse_peers": declared}.get)[0]


def test_deck_has_the_papers_daemon_on_request_and_fits_on_cards():
    deck = decks.deck(
        peer(ciphers=["0a", "09", "62", "08"], oldest_protocol="SSLv3", legacy=True, device="500", max_segment=8152)
    )
    assert "TLSD,ID=VSE1,PORT=443,PASSPORT=443,CIPHER=0A096208,CERTLIB=CRYPTO," in deck.replace(" -\n       ", "")
    assert "DEV=(500,501),DATAPATH=502,MTU=8192" in deck
    assert max(map(len, deck.splitlines())) <= 71


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"ciphers": ["0A"]}, "legacy: true"),
        ({"ciphers": [35]}, "in quotes"),
        ({"max_segment": 8153}, "576 to 8152"),
        ({"link_type": "osa", "mtu": 9001}, "576 to 9000"),
        ({"keyring": "A.B.C\nSET X"}, "LIBRARY.SUBLIBRARY.MEMBER"),
        ({"device": 500}, "in quotes"),
    ],
)
def test_deck_mistake_is_named(change, cause):
    with pytest.raises(InputError, match=cause):
        peer(**change)


def test_findings_about_one_host():
    counters = {"rx_packets": 1000, "tx_packets": 1000, "rx_dropped": 3, "tx_errors": 0}
    device = {"id": "0.0.8000", "interface": "hsi0", "online": True, "buffer_count": 64, "counters": counters}
    facts = {
        "qeth": {"devices": [device], "advised_buffers": 128, "ineffective_rules": ["51"]},
        "db2": {"instances": [{"name": "db2inst1", "running": False}], "has_libaio": False},
        "vse": {"peers": [{"name": "vse1", "mtu": 1500, "deck_mtu": 8192}]},
    }
    assert [each["id"] for each in rules.check(facts)] == [
        *("qeth-few-buffers", "qeth-losing-packets", "qeth-ineffective-rule"),
        *("db2-stopped", "db2-library-missing", "vse-mtu-mismatch"),
    ]
    device.update(buffer_count=128, counters={**counters, "rx_dropped": 1})
    assert [each["id"] for each in rules.check({"qeth": {**facts["qeth"], "ineffective_rules": []}})] == []


def test_merge_finds_mtus_that_differ_on_one_machines_network(tmp_path):
    for name, machine, mtu in (("a", "1", 8192), ("b", "1", 1500), ("c", "2", 16384)):
        saved = {**result.failed(name, "", False, []), "findings": [], "status": "pass"}
        store.save_result(tmp_path, {**saved, "hipersockets": [{"network": "n", "machine": machine, "mtu": mtu}]})
    hosts = store.merge([tmp_path])["hosts"]
    assert [host["status"] for host in hosts] == ["warn", "warn", "pass"]
    assert hosts[0]["findings"][0]["seen"] == "This host has MTU 8192, and b has 1500."


PAPER = CHECKOUT / "inventories/websphere-paper"


@pytest.mark.parametrize(("scenario", "servers"), [(1, {"websphere"}), (2, {"ihs", "websphere"})])
def test_papers_scenarios_are_valid_inventories(scenario, servers):
    text = (PAPER / f"scenario-{scenario}.yml").read_text()
    text = text.replace("{{ vault_user_pin }}", USER_PIN).replace("{{ vault_so_pin }}", SO_PIN)
    roles = Inventory(yaml.safe_load(text)["all"]["vars"].get, lambda _path: None).roles()
    assert {"pkcs11_token", *servers} <= set(roles)


def test_scenario_runs_the_three_tier_example():
    folders = (PAPER / "three-tier", CHECKOUT / "molecule/three_tier")
    example, scenario = ({path.name: path.read_text() for path in each.glob("group_vars/*")} for each in folders)
    assert example == scenario != {}


TSO = (
    "tcp-segmentation-offload: {}\n\ttx-tcp-segmentation: {}\n\ttx-tcp6-segmentation: {}\ngeneric-receive-offload: on\n"
)


@pytest.mark.parametrize(
    ("shown", "state"),
    [
        (TSO.format("off", "off [fixed]", "off [fixed]"), "off [fixed]"),
        (TSO.format("off", "off", "off [fixed]"), "off"),
        (TSO.format("on", "on", "off [fixed]"), "on"),
        (TSO.format("on", "on", "on [fixed]"), "on [fixed]"),
        ("tcp-segmentation-offload: off [fixed]\nother: on", "off [fixed]"),
        ("other: on", ""),
    ],
)
def test_offload_is_fixed_if_the_lines_below_its_summary_are(shown, state):
    assert qeth.offload_state(shown, "tcp-segmentation-offload") == state
