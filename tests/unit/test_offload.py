"""Hardware-aware cipher suites."""

import random

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base import generations
from ansible_collections.zlinux.crypto.plugins.module_utils._base.parsers import icainfo
from ansible_collections.zlinux.crypto.plugins.module_utils._hardware import ap, cpacf
from ansible_collections.zlinux.crypto.plugins.plugin_utils._ciphers import catalogue, offload, policy
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError

ACCELERATOR = {"mode": "accelerator", "hwtype": 14, "largest_rsa": 4096}
CCA, EP11 = {**ACCELERATOR, "mode": "cca"}, {**ACCELERATOR, "mode": "ep11"}
Z9, Z10, Z196, Z14, Z16 = "2094", "2097", "2817", "3906", "3931"
# The ICA token of openCryptoki 2.4: SHA-256 alone, but not with RSA, and no Diffie-Hellman or elliptic curves.
PAPERS_TOKEN = ["CKM_RSA_PKCS", "CKM_DES3_CBC", "CKM_AES_CBC", "CKM_SHA_1", "CKM_SHA256"]


def stack(machine, cards=(ACCELERATOR,), path="ibmca", key="rsa-2048", **changes):
    host = {"cpacf": generations.cpacf_of(machine) or [], "cards": cards, "openssl_uses_cards": False, "mechanisms": {}}
    return offload.Stack(
        {**host, "ibmca_algorithms": ["RSA", "DH"], "system_ibmca_algorithms": [], **changes}, path, key
    )


def places(on, name):
    classed = on.classify(catalogue.find(name))
    return " ".join(classed[part] or "-" for part in (*offload.PARTS, "offload"))


@pytest.mark.parametrize(
    ("suite", "expected"),
    [
        ("SSL_RSA_WITH_AES_256_CBC_SHA", "card - cpacf cpacf full"),
        ("SSL_RSA_WITH_AES_256_CBC_SHA256", "software - software software none"),
        ("SSL_DHE_RSA_WITH_AES_256_CBC_SHA", "software software cpacf cpacf partial"),
        ("SSL_ECDH_RSA_WITH_AES_256_CBC_SHA", "software - software software none"),
        ("SSL_ECDHE_RSA_WITH_AES_256_CBC_SHA", "software software software software none"),
    ],
)
def test_table_7_of_the_websphere_paper(suite, expected):
    cex3 = [{**ACCELERATOR, "hwtype": 8}, {**CCA, "hwtype": 9}]
    assert places(stack(Z196, cex3, "pkcs11", mechanisms={"ica": PAPERS_TOKEN}), suite) == expected


def test_todays_token_takes_what_the_papers_could_not():
    today = stack(Z16, path="pkcs11", mechanisms={"ica": [*offload.MECHANISMS.values(), "CKM_SHA384_RSA_PKCS"]})
    assert places(today, "ECDHE-RSA-AES256-GCM-SHA384") == "cpacf card cpacf cpacf full"


@pytest.mark.parametrize(
    ("machines", "functions", "full"),
    [
        (["2084", "2086"], "DES 3DES SHA-1", "DES-CBC-SHA DES-CBC3-SHA"),
        ([Z9], "DES 3DES AES-128 SHA-1 SHA-256", "DES-CBC-SHA DES-CBC3-SHA AES128-SHA"),
        (
            [Z10],
            "DES 3DES AES-128 AES-192 AES-256 SHA-1 SHA-224 SHA-256 SHA-384 SHA-512",
            "DES-CBC-SHA DES-CBC3-SHA AES128-SHA AES256-SHA",
        ),
    ],
)
def test_cpacf_table_of_the_openssl_papers(machines, functions, full):
    for machine in machines:
        assert set(generations.cpacf_of(machine)) == set(functions.split())
        on = stack(machine, ibmca_algorithms=["ALL"])
        measured = ["DES-CBC-SHA", "DES-CBC3-SHA", "AES128-SHA", "AES256-SHA", "RC4-SHA"]
        assert [name for name in measured if places(on, name).endswith("full")] == full.split()
        assert places(on, "RC4-SHA") == "card - software cpacf partial"


@pytest.mark.parametrize(
    ("on", "suite", "expected"),
    [
        (stack(Z16), "TLS_AES_256_GCM_SHA384", "cpacf card cpacf cpacf full"),
        (stack(Z16), "TLS_CHACHA20_POLY1305_SHA256", "cpacf card software cpacf partial"),
        (stack(Z16), "DHE-RSA-AES128-GCM-SHA256", "card card cpacf cpacf full"),
        (stack(Z16, [], key="ec-p256"), "TLS_AES_128_GCM_SHA256", "cpacf cpacf cpacf cpacf full"),
        (stack(Z16, key="rsa-8192"), "TLS_AES_128_GCM_SHA256", "cpacf software cpacf cpacf partial"),
        (stack(Z16, [EP11]), "TLS_AES_128_GCM_SHA256", "cpacf software cpacf cpacf partial"),
        (stack(Z16, [EP11], "ep11_token"), "TLS_AES_128_GCM_SHA256", "cpacf card cpacf cpacf full"),
        (stack(Z16, path="openssl"), "AES128-SHA", "software - cpacf cpacf partial"),
        (stack(Z16, path="openssl", openssl_uses_cards=True), "AES128-SHA", "card - cpacf cpacf full"),
        (stack(Z16, path="ica_token"), "DHE-RSA-AES128-GCM-SHA256", "software card cpacf cpacf partial"),
        (stack(Z14), "ECDHE-RSA-AES128-GCM-SHA256", "software card cpacf cpacf partial"),
        (
            stack(Z14, [CCA], ibmca_algorithms=["RSA", "EC"]),
            "ECDHE-RSA-AES128-GCM-SHA256",
            "card card cpacf cpacf full",
        ),
        (stack(Z10), "AES128-GCM-SHA256", "card - software cpacf partial"),
        (stack(None, []), "TLS_AES_128_GCM_SHA256", "software software software software none"),
    ],
)
def test_places_follow_machine_cards_path_and_key(on, suite, expected):
    assert places(on, suite) == expected


def shaped(names, on, mode):
    return [suite.openssl for suite in offload.apply(policy.resolve(names, legacy=True), on, mode).suites]


def test_only_suites_of_equal_strength_trade_places():
    chacha, aes128, aes256 = (
        f"ECDHE-RSA-{name}" for name in ("CHACHA20-POLY1305", "AES128-GCM-SHA256", "AES256-GCM-SHA384")
    )
    assert shaped([chacha, aes128, "AES256-SHA", aes256], stack(Z14), "prefer") == [
        aes256,
        aes128,
        "AES256-SHA",
        chacha,
    ]
    assert shaped([chacha, "AES256-GCM-SHA384"], stack(Z14), "prefer") == [chacha, "AES256-GCM-SHA384"]
    assert shaped([chacha, aes256], stack(Z14), "keep") == shaped([chacha, aes256], stack(None, []), "prefer")


@pytest.mark.parametrize("seed", range(10))
def test_ordering_keeps_every_suite_and_the_grade_of_every_place(seed):
    listed = random.Random(seed).sample(catalogue.SUITES, 40)
    after = [catalogue.find(name) for name in shaped([suite.iana for suite in listed], stack(Z14), "prefer")]
    assert set(after) == set(listed)
    assert [(suite.grade, suite.tls13) for suite in after] == [(suite.grade, suite.tls13) for suite in listed]


def test_requiring_full_offload_drops_suites_and_never_a_protocol():
    kept = shaped("intermediate", stack(Z16), "require")
    assert (len(kept), "CHACHA20" in str(kept)) == (6, False)
    with pytest.raises(InputError, match=r"no TLSv1\.3 suite .* leaves its key exchange to software"):
        shaped("legacy", stack(Z14), "require")


def test_cpacf_is_read_from_the_kernels_query_results(plug):
    folder = plug() / "devices/system/cpu/cpacf"
    folder.mkdir(parents=True)
    (folder / "km_query_raw").write_bytes(bytes([0x80]) + bytes(15))
    (folder / "kimd_query_raw").write_bytes(bytes([0xF0]) + bytes(15))
    assert (cpacf.capabilities()["enabled"], cpacf.capabilities()["functions"][:2]) == (False, ["SHA-1", "SHA-224"])
    (folder / "km_query_raw").write_bytes(bytes([0x80, 0, 0x38]) + bytes(13))
    assert cpacf.capabilities()["functions"][:3] == ["AES-128", "AES-192", "AES-256"]
    assert ap.read_cards() == []


def test_old_icainfo_cannot_claim_more_than_the_machine_has():
    rows = icainfo.parse("AES CBC | yes | yes\nECDSA Sign | yes | no")["functions"]
    assert cpacf.from_icainfo(rows, Z9) == ["AES-128"]
    assert cpacf.from_icainfo(rows, Z16)[-1] == "ECC"
    assert "ECC" not in cpacf.from_icainfo(rows, None)
