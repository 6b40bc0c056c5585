"""zcrypt's settings and the plan that follows from them."""

import json
import subprocess

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._hardware import ap
from ansible_collections.zlinux.crypto.plugins.module_utils._stack.zcrypt import persistence, plan, settings
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from ansible_collections.zlinux.crypto.plugins.plugin_utils._inventory.resolver import Inventory

A, C, P = {"type": "CEX8A"}, {"type": "CEX8C"}, {"type": "CEX8P"}


def planned(hypervisor=None, allow=False, **options):
    machine = plan.Machine(ap.read_bus(), ap.read_cards(), ap.read_masks(), ap.guest_queues(), hypervisor)
    return plan.make(settings.parse(options), machine, allow)


def roles(**variables):
    return Inventory(variables.get, lambda _path: None).roles()


def test_card_is_usable_only_with_a_working_queue(plug):
    plug({"0a": {**A, "domains": [17]}, "0b": {**C, "config": False}, "0c": {**P, "domains": []}, "0d": A}, apmask=[13])
    assert [(card["type"], card["mode"], card["status"], ap.usable(card)) for card in ap.read_cards()] == [
        ("CEX8A", "accelerator", "online", True),
        ("CEX8C", "cca", "deconfig", False),
        ("CEX8P", "ep11", "online", False),
        (None, "accelerator", None, False),
    ]
    assert ap.read_cards()[0]["queues"][0]["domain"] == 17


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"cards": {10: "offline"}}, "zlinux_zcrypt_cards has an ID that YAML read as the number 10"),
        ({"cards": {"0a; reboot": "offline"}}, "as lszcrypt does"),
        ({"cards": {"0a": "off"}}, "online or offline"),
        ({"cards": {"0a": "online", "card0A": "offline"}}, "twice"),
        ({"cards": {"0a": "offline", "0a.0005": "online"}}, "while its card is offline"),
        ({"cards": ["0a"]}, "zlinux_zcrypt_cards"),
        ({"apmask": -5}, "zlinux_zcrypt_apmask must be text"),
        ({"aqmask": "+010"}, "no leading zero"),
        ({"aqmask": "-9-3"}, "Write steps"),
        ({"rescan_seconds": 3}, "zlinux_zcrypt_rescan_seconds must be from 5 to 120"),
        ({"domain": True}, "must be a number"),
        ({"device_mode": 0o660}, "in quotes"),
        ({"device_group": 'x", RUN+="y'}, "name of a local group"),
    ],
)
def test_bad_setting_names_its_variable(variables, cause):
    with pytest.raises(InputError, match=cause):
        roles(**{f"zlinux_zcrypt_{key}": value for key, value in variables.items()})


def test_what_needs_cards_switches_the_role_on():
    ica = {"zlinux_tokens": {"main": {"type": "ica", "user_pin": "1234abcd", "so_pin": "abcd1234"}}}
    assert roles(**ica) == ["zcrypt", "opencryptoki", "pkcs11_token"]
    assert roles(**ica, zlinux_zcrypt_enabled=False) == ["opencryptoki", "pkcs11_token"]
    assert roles(zlinux_zcrypt_domain=0) == ["zcrypt"]
    assert roles(zlinux_ibmca_services=["nginx"]) == ["zcrypt", "ibmca"]
    assert roles(zlinux_ibmca_system_wide=False) == ["ibmca"]


@pytest.mark.parametrize(
    ("cards", "options"),
    [
        ({"00": A}, {"cards": {"00": "offline"}}),
        ({"00": A}, {"cards": {"00.0005": "offline"}}),
        ({"00": A}, {"apmask": "-0"}),
        ({"00": A}, {"aqmask": "0x80"}),
        ({"00": P}, {"cards": {"00": "offline"}}),
        ({"00": A, "01": P}, {"cards": {"00": "offline"}}),
        ({"00": A, "01": {**A, "chkstop": True}}, {"cards": {"00": "offline", "01": "online"}}),
        ({"00": A, "01": {**A, "domains": []}}, {"cards": {"00": "offline"}}),
    ],
)
def test_last_usable_card_goes_only_when_told(plug, cards, options):
    plug(cards)
    with pytest.raises(HostError, match=r"last usable card \(00\)"):
        planned(**options)
    assert not planned(allow=True, **options).gains_first_card


def test_one_card_can_take_over_from_another(plug):
    plug({"00": A, "01": {**C, "online": False}})
    assert planned(cards={"00": "offline", "01": "online"}).settings.switches() == ["01", "00"]
    plug({"00": A, "01": A}, apmask=[1])
    assert planned(apmask="-0,+1").settings.mask_writes() == [["apmask", "-0"], ["apmask", "+1"]]


def test_masks_never_take_a_guests_queue(plug, tmp_path):
    plug({"00": A, "05": {**C, "domains": [5, 6]}, "07": C}, apmask=[5, 7], guests={"running": ["05.0006"]})
    for mask in ("+5", "0x" + "f" * 64):
        with pytest.raises(HostError, match=r"05\.0006 \(mediated device running\)"):
            planned(apmask=mask)
    assert planned(apmask="+5", aqmask="-6").settings.mask_writes() == [["aqmask", "-6"], ["apmask", "+5"]]

    (tmp_path / "mdevctl").mkdir()
    attributes = [{"assign_adapter": "0x7"}, {"assign_domain": "5"}]
    (tmp_path / "mdevctl/stopped").write_text(json.dumps({"attrs": attributes}))
    with pytest.raises(HostError, match="mediated device stopped"):
        planned(apmask="+7")


@pytest.mark.parametrize(("hypervisor", "who"), [("lpar", "HMC"), ("zvm", "CRYPTO statement"), ("kvm", "vfio-ap")])
def test_what_linux_cannot_fix_names_who_can(plug, hypervisor, who):
    plug({"00": A})
    for options in ({"domain": 6}, {"cards": {"0b": "online"}}):
        with pytest.raises(HostError, match=who):
            planned(hypervisor, **options)


def test_stored_settings_keep_what_is_no_longer_declared():
    first = settings.parse({"cards": {"00.0005": "offline", "0a": "offline"}, "apmask": "-3,-0x05-7", "domain": 5})
    merged = settings.parse({"cards": {"00": "online"}, "apmask": "+6", "device_group": "ssl"}).over(first)
    assert (merged.online, merged.bus) == ({"0a": False, "00": True}, {"ap_domain": 5})
    assert merged.as_options()["apmask"] == "-3,-5,-7,+6"
    assert settings.parse(json.loads(json.dumps(merged.as_options()))) == merged


def test_udev_rules_and_script_are_well_formed(tmp_path):
    files = persistence.files(settings.parse({"device_group": "ssl"}))
    assert 'KERNEL=="z90crypt", GROUP="ssl", MODE="0660"' in files[persistence.UDEV_RULES]
    assert subprocess.run(["sh", "-n"], input=files[persistence.SCRIPT].encode(), check=False).returncode == 0
