"""The parsers on captured output of the real tools. ZLINUX_SAMPLES names the folder, with one folder for each tool."""

import random

import pytest
from ansible.errors import AnsibleFilterError

from ansible_collections.zlinux.crypto.plugins.filter.parse_output import PARSERS, parse_output
from lab import needs
from lab.pasting import pasted

pytestmark = needs.samples

FAILURE = "pkcsconf/error_not_in_pkcs11_group.txt"
# Sample -> paths into its result, with the values that a reader of the sample finds there.
EXPECTED = {
    "cpacfstats/all_unsupported.txt": {"counters.ecc.value": None, "pai.kernel.status": "unsupported"},
    "icainfo/emulated_441_accelerator.txt": {
        "functions.RSA-CRT.dynamic": True,
        "functions.RSA-CRT.hardware": True,
        "functions.SHA-512/224.static": True,
        "functions.AES-CBC.hardware": False,
        "msa": 8,
    },
    "icainfo/libica2_cpacf_banner.txt": {"functions.RSA-ME.hardware": False, "fips_active": None},
    "icainfo/libica302_selftest_failure.txt": {"functions.AES-CBC.hardware": False, "self_test_failed": True},
    "icainfo/libica321_no_card.txt": {"functions.AES-GCM.hardware": True, "fips_active": False},
    "icastats/emulated_441_rsa_on_card.json": {"users.0.name": "root", "users.0.functions.RSA-CRT.hardware": 10},
    "icastats/emulated_441_rsa_on_card.txt": {"users.0.name": None, "users.0.functions.DRBG-SHA-512.software": 1689},
    "icastats/libica2_aes_cbc_busy.txt": {
        "users.0.functions.AES-CBC.hardware": 96681976 + 115370154,
        "users.0.functions.AES-CBC.hardware_decrypt": 115370154,
    },
    "icastats/libica2_idle.txt": {"users.0.functions.DRBG-SHA-512.hardware": 169},
    "icastats/libica321_all_users.txt": {"users.0.name": "root", "users.0.functions.DRBG-SHA-512.hardware": 336},
    "lsdasd/ese_volumes.txt": {"devices.0.status": "alias", "devices.0.name": None, "devices.6.blocks": 212761080},
    "lsdasd/long_ese.txt": {"devices.0.id": "0.0.95d0", "devices.0.name": "dasdc", "devices.0.status": "active"},
    "lsdasd/old_layout_alias_unformatted.txt": {"devices.4.status": "n/f", "devices.4.size_mb": None},
    "lsqeth/osd_10gig_excerpt.txt": {"devices.0.id": "0.0.f5a2", "devices.0.buffer_count": None},
    "lszcrypt/emulated_240_bus.txt": {"bus.max_domain": 84, "bus.interrupts": True, "bus.poll_thread": False},
    "lszcrypt/emulated_240_offline_deconfig_chkstop.txt": {
        "cards.0.request_count": 2400,
        "cards.0.queues.1.domain": 47,
        "cards.1.status": "offline",
        "cards.2.request_count": None,
        "cards.3.status": "chkstop",
    },
    "lszcrypt/legacy_cex5a_capabilities.txt": {"cards.0.capabilities": ["RSA 4K Clear Key"], "cards.0.status": None},
    "lszcrypt/legacy_cex5a_vvv.txt": {"cards.0.mode": "accelerator", "cards.0.request_count": 0, "cards.0.depth": 8},
    "lszcrypt/legacy_driver_not_loaded.txt": {"cards": [], "driver_loaded": False},
    "lszcrypt/request_cnt_offline_queues.txt": {"cards.2.id": "0a", "cards.2.queues.1.status": "offline"},
    "lszcrypt/request_cnt_verbose_cex5a.txt": {"cards.0.request_count": 116252, "cards.0.hwtype": 11},
    "lszcrypt/requests_cex5_cca_ep11.txt": {"cards.2.mode": "ep11", "cards.1.queues.0.request_count": 324},
    "lszcrypt/requests_cex7c_kvm_guest.txt": {"cards.0.queues.0.domain": 50, "cards.0.pending": None},
    "lszcrypt/verbose_cex5c.txt": {"cards.0.request_count": 80, "cards.0.queues.0.driver": "cex4queue"},
    "lszcrypt/verbose_cex8_cca_ep11_two_domains.txt": {"cards.1.queues.1.request_count": 6},
    "lszcrypt/verbose_cex8c_vfio_in_use.txt": {"cards.0.queues.4.status": "in use", "cards.0.queues.4.pending": None},
    "lszcrypt/verbose_cex8p_secure_execution.txt": {"cards.0.queues.0.secure_execution": "usable"},
    "lszcrypt/verbose_no_devices.txt": {"cards": []},
    "pkcsconf/emulated_327_ica_final_try.txt": {"tokens.0.flags.6": "USER_PIN_FINAL_TRY", "tokens.1.slot": 3},
    "pkcsconf/ica_and_soft_uninitialized.txt": {"tokens.0.label": "IBM ICA  PKCS #11", "tokens.1.type": "soft"},
    "pkcsconf/ica_initialized_2021_excerpt.txt": {"tokens.0.flags.5": "SO_PIN_TO_BE_CHANGED", "tokens.0.type": "ica"},
    "pkcsconf/ica_new_soft_user_pin_not_set.txt": {"tokens.1.label": "examptok", "tokens.1.max_pin": 8},
    "pkcsconf/ica_uninitialized_slot0.txt": {"tokens.0.slot": 0, "tokens.0.flags.3": "USER_PIN_TO_BE_CHANGED"},
    "proc_crypto/larval_entries_excerpt.txt": {"algorithms.0.driver": None, "algorithms.2.refcnt": 4},
    "sysinfo/z13_kvm_under_zvm.txt": {"machine_type": "2964", "hypervisor": "kvm", "guests.1.hypervisor": "zvm"},
    "sysinfo/z13_lpar.txt": {"generation": "z13", "hypervisor": "lpar"},
    "sysinfo/z196_kvm_guest.txt": {"generation": "z196", "hypervisor": "kvm"},
    "z90crypt/cex5a_counted_as_cex3a.txt": {"cards.0.id": "01", "cards.0.request_count": 0x151949},
}


def parsed(name):
    return parse_output((needs.SAMPLES / name).read_text(), name.partition("/")[0])


def at(value, path):
    for step in path.split("."):
        value = value[int(step) if isinstance(value, list) else step]
    return value


def test_no_sample_is_left_out():
    assert {f"{tool}/{path.name}" for tool in PARSERS for path in needs.SAMPLES.glob(f"{tool}/*")} == {
        *EXPECTED,
        FAILURE,
    }


@pytest.mark.parametrize("name", EXPECTED)
def test_sample_has_its_values_however_it_is_pasted(name):
    result, tool = parsed(name), name.partition("/")[0]
    assert {path: at(result, path) for path in EXPECTED[name]} == EXPECTED[name]
    for seed in range(40):
        assert parse_output(pasted((needs.SAMPLES / name).read_text(), random.Random(seed)), tool) == result, seed


@pytest.mark.parametrize("name", EXPECTED)
def test_no_other_tool_claims_the_sample(name):
    for tool in set(PARSERS) - {name.partition("/")[0]}:
        with pytest.raises(AnsibleFilterError, match=r"Line \d+ "):
            parse_output((needs.SAMPLES / name).read_text(), tool)


def test_failed_pkcsconf_is_not_an_empty_list():
    with pytest.raises(AnsibleFilterError, match=r"Line 1 says that pkcsconf failed.*CKR_FUNCTION_FAILED"):
        parsed(FAILURE)


def test_icastats_json_and_table_agree():
    as_json, table = (parsed(f"icastats/emulated_441_rsa_on_card.{end}")["users"][0] for end in ("json", "txt"))
    for counts in as_json["functions"].values():
        counts.pop("key_sizes", None)
    assert as_json["functions"] == table["functions"]
