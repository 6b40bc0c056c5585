"""The hardware check finds a difference, and its bundle gives nobody's name away."""

import copy
import json

import pytest

from ansible_collections.zlinux.crypto.plugins.filter.parse_output import parse_output
from ansible_collections.zlinux.crypto.plugins.module_utils._hardware import ap
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs.assumptions import comparisons, outputs

LISTED = """\
CARD.DOM TYPE  MODE        STATUS REQUESTS PENDING HWTYPE QDEPTH FUNCTIONS  DRIVER
00       CEX8A Accelerator online        0       0     14     08 -MC-A-N-F- cex4card
00.0005  CEX8A Accelerator online        0       0     14     08 -MC-A-N-F- cex4queue
"""


@pytest.mark.parametrize(
    ("old", "new", "difference"),
    [
        ("", "", None),
        ("Accelerator", "CCA-Coproc", "00: mode is accelerator to the collection, and cca to lszcrypt"),
        (" 08 ", " 16 ", "00: depth is 8 to the collection, and 16 to lszcrypt"),
        ("online", "chkstop", "00.0005: status is online to the collection, and chkstop to lszcrypt"),
        ("00.0005", "00.0006", "00.0006: only lszcrypt sees it"),
        ("online        0", "online        9", "00: lszcrypt counts 9 requests, and sysfs 0 before it and 0 after it"),
    ],
)
def test_card_that_lszcrypt_sees_otherwise_is_named(plug, old, new, difference):
    plug({"00": {"type": "CEX8A"}})
    listed = parse_output(LISTED.replace(old, new), "lszcrypt")["cards"]
    found = list(comparisons.cards(ap.read_cards(), listed, ap.read_cards()))
    assert difference in found if difference else found == []


def test_busy_card_is_no_difference(plug):
    plug({"00": {"type": "CEX8A"}})
    before = ap.read_cards()
    after = copy.deepcopy(before)
    after[0]["request_count"] = after[0]["queues"][0]["request_count"] = 12
    listed = parse_output(LISTED.replace("online        0", "online        9"), "lszcrypt")["cards"]
    assert list(comparisons.cards(before, listed, after)) == []


def test_other_differences_are_named():
    lsdasd = parse_output("0.0.71fa alias ECKD", "lsdasd")["devices"]
    lsqeth = parse_output("Device name : eth0\ncdev0 : 0.0.2100\nbuffer_count : 64", "lsqeth")["devices"]
    icainfo = parse_output("GHASH | no | yes | no", "icainfo")["functions"]
    assert [
        *comparisons.dasd([{"id": "0.0.71fa", "alias": False}], lsdasd),
        *comparisons.qeth([{"id": "0.0.2100", "buffer_count": 128}], lsqeth),
        *comparisons.cpacf_functions({"functions": ["AES-128"]}, icainfo),
        *comparisons.machine({"generation": None, "machine_type": "9999", "hypervisor": "kvm"}),
        *comparisons.counters([{"functions": {"RSA-ME": {}}}]),
        *comparisons.tokens([{"slot": 1, "flags": []}], [{"slot": 1, "flags": ["USER_PIN_LOCKED"]}]),
    ] == [
        "0.0.71fa: alias is False to the collection, and True to lsdasd",
        "0.0.2100: buffer_count is 128 to the collection, and 64 to lsqeth",
        "GHASH: only icainfo says that CPACF has it",
        "the machine type 9999 is not known",
        "icastats has no row RSA-CRT",
        "slot 1: USER_PIN_LOCKED is False to the collection, and True to pkcsconf",
    ]


STATS = {"host": {"nodename": "Bänk77"}, "users": [{"user": 'Bank77"x', "slots": []}]}


@pytest.mark.parametrize(
    ("tool", "text"),
    [
        ("sysinfo", "Manufacturer: IBM\nType: 8561\nSequence Code: 77\nLPAR Name: BANK\nVM00 Extended Name: bank77"),
        ("pkcsconf", "Token #1 Info:\n\tLabel: Bank\n\tSerial Number: 77\n\tURI: pkcs11:token=Bank"),
        ("pkcsstats", "pkcsstats: user 'bank' failed\nUser: bank\nSlot: 3 (label: 'Bank77' model: 'Soft')"),
        ("pkcsstats", json.dumps(STATS, indent=1)),
        ("icastats", "user: bank77\nfunction | hardware | software\nRSA-ME | 1 | 0"),
        ("lsqeth", "Device name : eth0\n\tportname : BANK\n\tvipa : 10.77.0.1\n\t       10.77.0.2\n\t  fe80::77"),
        ("lsdasd", "0.0.95d0/dasdc/94:8\n  status: active\n  uid: IBM.75000000000077.9500.d0"),
    ],
)
def test_masked_output_names_nobody_and_still_parses(tool, text):
    masked = outputs.masked(text)
    assert ("77" in masked, "bank" in masked.lower(), len(masked)) == (False, False, len(text))
    assert parse_output(masked, tool).keys() == parse_output(text, tool).keys()
