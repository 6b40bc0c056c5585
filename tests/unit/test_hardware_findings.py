"""Each finding about hardware, provoked on an otherwise healthy z16. Cards are read from a sysfs tree."""

import copy
import shutil

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base import generations
from ansible_collections.zlinux.crypto.plugins.module_utils._base.parsers import audit_log, icainfo
from ansible_collections.zlinux.crypto.plugins.module_utils._hardware import ap
from ansible_collections.zlinux.crypto.plugins.module_utils._rules.catalogue import BY_TOPIC
from ansible_collections.zlinux.crypto.plugins.plugin_utils._report import evaluation, page, result
from lab.examples import with_days_left

A, P = {"type": "CEX8A"}, {"type": "CEX8P"}
AES, CHACHA = "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256"
SYSTEM_WIDE = {
    "interface": "provider",
    "algorithms": ["RSA"],
    "default_first": True,
    "preferred": True,
    "managed": False,
}
DENIAL = (
    'type=AVC msg=audit(1.2:3): avc:  denied  { read write } for  pid=9 comm="httpd" name="z90crypt" '
    "scontext=system_u:system_r:httpd_t:s0 tcontext=system_u:object_r:crypt_device_t:s0 tclass=chr_file"
)
HEALTHY = {
    "endpoint": {
        **dict.fromkeys((*result.ENDPOINT_FIELDS, "token", "key_location", "stopped_by", "expected_certificate")),
        **{"name": "www", "port": 443, "verdict": "hardware", "reason": "Tracked.", "awaiting_certificate": False},
        **{"failed_handshakes": 0, "counters": [], "suite": AES, "suites": {"TLSv1.3": [AES]}},
        **{"chain": None, "measurement": None, "groups": None, "hybrid": None, "refuted": [], "refutations": {}},
    },
    "certificate": {"key": "rsa-2048", "self_signed": False, "digest": "sha256", "fingerprint": "f"}
    | {"names": [], **with_days_left(90)},
    "service": {"unit": "httpd.service", "user": "apache", "interface": "ibmca provider", "libica": True}
    | {
        "endpoints": [{"name": "www", "port": 443}],
        "missing_groups": [],
        "may_open_device": True,
        "ibmca_algorithms": ["RSA"],
    }
    | {"traits": {"library": "OpenSSL", "role": "apache"}, "logged_errors": []},
    "machine": {"hypervisor": "lpar", "fips_mode": False, "generation": "z16"},
    "zcrypt": {"available": True, "device": {"group": "root", "mode": "0600"}, "started_before_card": []},
    "cpacf": {"available": True, "enabled": True, "source": "icainfo", "functions": generations.cpacf_of("3931")}
    | {"cpacfstats": {"pai": {"user": {"status": "enabled"}}, "problem": None}},
    "libica": {
        "loaded_by": [{"unit": "httpd.service", "has_device": True}],
        "self_test_failed": False,
        "fips_active": None,
    },
    "ibmca": {"available": True, "system_wide": None, "trial": None},
    "offload": {"cpacf": generations.cpacf_of("3931"), "openssl_uses_cards": False, "system_ibmca_algorithms": []}
    | {"ibmca_algorithms": ["RSA"], "cards": [{"mode": "accelerator", "largest_rsa": 4096}]},
    "selinux": {"denials": []},
}


def judged(kept_offline=(), **changes):
    facts = {name: {**part, **changes.get(name, {})} for name, part in copy.deepcopy(HEALTHY).items()}
    facts["hardware"] = {"ibm_z": True, "cards": ap.read_cards()}
    facts["zcrypt"].update(bus=ap.read_bus(), guest_queues=ap.guest_queues())
    facts["services"] = {"services": [facts["service"]], "pending": [], "interrupted": []}
    facts["services"].update(wrong_permissions=[], damaged_records=[])
    facts["services"]["managed"] = {"certificates": [], "tokens": [], "key_files": [], "removed_key_files": []}
    endpoint = {**facts["endpoint"], "certificate": facts["certificate"]}
    return evaluation.evaluate("z1", facts, [endpoint], evaluation.Expectations([], 30, False, kept_offline), [])


def summary(host):
    return ", ".join(f"{each['severity']} {each['id']}" for each in host["findings"])


# The machine, the findings, and words of the first one.
CARD_CASES = [
    ({"cards": {"00": A, "01": A}}, "", ""),
    ({"cards": {"00": A, "01": P}}, "info single-card", "Card 00"),
    ({}, "warning no-card", "activation profile"),
    ({"cards": {"00": A}, "driver": False}, "warning zcrypt-not-loaded", "card 00"),
    ({"cards": {"0c": {**A, "domains": []}}}, "warning card-without-domain", "Card 0c has no queue. Only the HMC"),
    ({"cards": {"0c": {**A, "online": False}}}, "warning card-offline", "card 0c (CEX8A) is offline"),
    ({"cards": {"0c": {**A, "config": False}}}, "warning card-deconfigured", "card 0c"),
    ({"cards": {"0c": {**A, "chkstop": True}}}, "warning card-check-stopped", "card 0c"),
    ({"cards": {"0c": A}, "apmask": [12], "guests": {"g": ["0c.0005"]}}, "warning card-masked", "hold 0c.0005"),
    ({"cards": {"00": A, "01": A, "0c": A}, "apmask": [12]}, "info card-masked", "card 0c"),
    ({"cards": {"00": P, "01": P}}, "warning only-ep11-cards", "00, 01"),
    ({"cards": {"00": A, "01": {**A, "waiting": 6}}}, "warning queue-near-depth", "01.0005 holds 6"),
    ({"cards": {"00": A, "01": {**A, "waiting": 5}}}, "", ""),
    ({"cards": {"00": A, "01": A}, "settings": {"poll_thread": 1}}, "warning polling-with-interrupts", "both 1"),
    ({"cards": {"00": A, "01": A}, "settings": {"poll_thread": 1}, "interrupts": False}, "", ""),
    ({"cards": {"00": A, "01": A}, "settings": {"ap_domain": 9}}, "warning default-domain-unavailable", "is 9"),
]
SOFTWARE = {"verdict": "software", "expect": "software"}
FAILED_SELF_TEST = icainfo.parse("SHA-1 | blocked | blocked\nFIPS SELF-TEST FAILURE. CHECK THE SYSLOG.")
STACK_CASES = [
    ({"cpacf": {"enabled": False}}, "warning cpacf-not-enabled"),
    ({"cpacf": {"cpacfstats": {"pai": None, "problem": "No daemon."}}}, "info cpacf-counters-unavailable"),
    ({"libica": FAILED_SELF_TEST}, "error libica-self-test-failed"),
    ({"libica": {"error": "icainfo hung."}}, "warning facts-incomplete"),
    (
        {"libica": {"loaded_by": [{"unit": "nginx.service", "has_device": False}]}},
        "warning service-started-before-card",
    ),
    ({"zcrypt": {"started_before_card": ["httpd.service"]}}, "warning service-started-before-card"),
    ({"endpoint": SOFTWARE}, "warning service-left-cards"),
    (
        {"endpoint": SOFTWARE, "libica": {"loaded_by": [{"unit": "httpd.service", "has_device": False}]}},
        "warning service-started-before-card",
    ),
    ({"endpoint": SOFTWARE, "service": {"ibmca_algorithms": ["EC"]}}, ""),
    # A site with a key file, beside one in the ICA token.
    ({"endpoint": SOFTWARE, "service": {"interface": "PKCS#11 engine"}}, "info suite-not-offloaded"),
    ({"endpoint": SOFTWARE, "service": {"may_open_device": False}}, "warning card-device-denied"),
    (
        {"endpoint": SOFTWARE, "certificate": {"key": "rsa-8192"}},
        "warning key-unfit-for-card, info suite-not-offloaded",
    ),
    ({"endpoint": SOFTWARE, "libica": {"fips_active": True}}, "warning key-unfit-for-card"),
    ({"service": {"missing_groups": ["pkcs11"]}}, "error user-outside-group"),
    ({"endpoint": {"suites": {"TLSv1.3": [AES, CHACHA]}}}, "info suite-not-offloaded"),
    ({"endpoint": {"suites": {"TLSv1.3": [CHACHA, AES]}, "suite": CHACHA}}, "warning suite-not-offloaded"),
    (
        {
            "selinux": {
                "denials": audit_log.denials(f"{DENIAL}\n{DENIAL}\navc: denied scontext=u:r:a_t tcontext=u:r:other_t")
            }
        },
        "warning selinux-denial",
    ),
    ({"machine": {"fips_mode": True}}, "warning ibmca-in-fips-mode"),
    ({"ibmca": {"trial": "undone"}}, "warning ibmca-unconfirmed"),
    ({"ibmca": {"system_wide": SYSTEM_WIDE}}, "info ibmca-system-wide"),
    *(
        ({"ibmca": {"system_wide": {**SYSTEM_WIDE, **fault}}}, f"warning {finding}, info ibmca-system-wide")
        for fault, finding in [
            ({"default_first": False}, "ibmca-ineffective"),
            ({"preferred": False}, "ibmca-ineffective"),
            ({"algorithms": ["EC"]}, "ibmca-slows-openssl"),
            ({"interface": "engine", "algorithms": ["DIGESTS"]}, "ibmca-slows-openssl"),
        ]
    ),
]


@pytest.mark.parametrize(("machine", "findings", "words"), CARD_CASES)
def test_state_of_the_cards(plug, machine, findings, words):
    plug(**machine)
    host = judged()
    assert summary(host) == findings
    assert words in "".join(each["seen"] for each in host["findings"][:1])


@pytest.mark.parametrize(("changes", "findings"), STACK_CASES)
def test_state_of_the_stack(plug, changes, findings):
    plug({"00": A, "01": A})
    assert summary(judged(**changes)) == findings


def test_every_finding_is_provoked():
    provoked = " ".join(case[1] for case in CARD_CASES + STACK_CASES)
    assert [name for name in BY_TOPIC["Hardware"] if name not in provoked] == []


def test_adapter_without_a_domain_is_found_though_linux_lists_no_card(plug):
    shutil.rmtree(plug({"0c": {**A, "domains": []}}) / "devices/ap/card0c")
    assert summary(judged()) == "warning card-without-domain"


def test_missing_bus_matters_only_to_rsa(plug):
    shutil.rmtree(plug() / "bus/ap")
    assert summary(judged()) == "warning zcrypt-not-loaded"
    assert summary(judged(certificate={"key": "ec-p256"})) == "info zcrypt-not-loaded"


def test_card_that_the_inventory_keeps_offline_is_no_warning_while_others_work(plug):
    plug({"00": A, "01": A, "0c": {**A, "online": False}})
    assert summary(judged(["0c"])) == "info card-offline"
    plug({"0c": {**A, "online": False}})
    assert summary(judged(["0c"])) == "warning card-offline"


def test_page_shows_cards_and_suites(plug):
    plug({"00": A, "1b": {**A, "chkstop": True}})
    html = page.render({"generated": "2030-01-01T00:00", "summary": {}, "hosts": [judged()]})
    assert ("1b CEX8A" in html, "usable: 00 CEX8A<" in html, '"badge cpacf"' in html) == (True, True, True)


@pytest.mark.parametrize(("shown", "depth"), [(7, 8), (8, 8), (9, 8), (15, 16), (16, 16), (None, None)])
def test_depth_is_the_same_from_old_and_new_kernels_and_tools(shown, depth):
    assert ap.real_depth(shown) == depth
