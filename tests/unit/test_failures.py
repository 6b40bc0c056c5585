"""What a failure says: every mistake once, no secret, the lines of a log that matter, and each finding on its row."""

import warnings
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7

from ansible_collections.zlinux.crypto.plugins.module_utils._base import masking
from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._engine.outage import Outage
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import lease
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger.changes import Change
from ansible_collections.zlinux.crypto.plugins.module_utils._rules.catalogue import finding
from ansible_collections.zlinux.crypto.plugins.module_utils._system import logs, systemd
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from ansible_collections.zlinux.crypto.plugins.plugin_utils._inventory import blanks
from ansible_collections.zlinux.crypto.plugins.plugin_utils._inventory.resolver import Inventory
from ansible_collections.zlinux.crypto.plugins.plugin_utils._report import result, table
from ansible_collections.zlinux.crypto.plugins.plugin_utils._results import baseline
from ansible_collections.zlinux.crypto.plugins.plugin_utils._rollout import plan
from lab import fleet_results
from lab.authority import Authority, new_key
from lab.examples import web_host


def mistakes(variables):
    variables = {"ansible_check_mode": False, **variables}
    with pytest.raises(InputError) as refusal:
        plan.make("site", variables, Inventory(variables.get, lambda _path: None), lambda _moment: [])
    return str(refusal.value).splitlines()


def test_all_mistakes_come_at_once_and_each_names_its_key():
    declared = web_host(zlinux_cipher_polcy="modern", zlinux_batch_size="half")
    declared["zlinux_tokens"]["main"]["lable"] = "x"
    declared["zlinux_certificates"]["api"] = {"names": ["a.example.com"], "keysize": 2048, "key": "rsa-2047"}
    declared["zlinux_apache_sites"]["old"] = {"certificate": "wwww", "port": 8443}
    said = mistakes(declared)
    words = ["zlinux_cipher_polcy", "zlinux_batch_size", "lable", "keysize", "rsa-2047", "wwww"]
    assert [sum(word in line for line in said) for word in words] == [1] * len(words)
    assert len(said) == len(words), said


def test_mistake_in_a_token_is_not_repeated_for_what_uses_it():
    declared = web_host()
    declared["zlinux_tokens"]["main"]["type"] = "icca"
    (said,) = mistakes(declared)
    assert said.startswith("zlinux_tokens.main")


def test_provider_with_softhsm_is_refused_for_every_server_that_uses_openssl():
    for role in ("apache", "nginx"):
        declared = web_host("softhsm", **{f"zlinux_{role}_interface": "provider"})
        declared[f"zlinux_{role}_sites"] = declared.pop("zlinux_apache_sites")
        assert "Use a token of type soft" in mistakes(declared)[0]


@pytest.mark.parametrize("blank", [None, "", " "])
def test_key_that_is_left_empty_is_said_and_one_that_is_left_out_is_not(blank):
    declared = web_host()
    assert blanks.sentences(Inventory(declared.get, lambda _path: None)) == {}
    declared["zlinux_certificates"]["www"]["token"] = blank
    assert list(blanks.sentences(Inventory(declared.get, lambda _path: None)).values()) == [
        "zlinux_certificates.www.token is empty, so the key is kept in a file."
    ]


def test_p7b_whose_certificates_are_not_in_der_order_is_read_without_a_warning():
    authority = Authority()
    pair = [authority.certificate, authority.issue(new_key().public_key(), "shop.example.com")]
    first, second = sorted(each.public_bytes(Encoding.DER) for each in pair)
    unsorted = pkcs7.serialize_certificates(pair, Encoding.DER).replace(first + second, second + first)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert Inventory({}.get, lambda _path: unsorted).files.certificates("a.p7b").count("BEGIN CERT") == 2


def test_masking_takes_the_whole_word_so_that_the_gap_shows_no_pin():
    assert masking.masked("no key pkcs11:token=main here", ["pkcs11"]) == "no key ******** here"


def test_log_is_cut_to_the_lines_that_say_why():
    cause = "[ssl:emerg] [pid 7] AH02565: Certificate and private key do not match"
    noise = [f"dlopen(libpkcs11_{name}.so) failed" for name in ("cca", "ep11", "ica")]
    noise.append("token_specific_init: Error loading library: 'libcsulcca.so' [cannot open shared object file]")
    text = "\n".join(["Starting apache2.service...", *noise, cause, cause, "AH00016: Configuration Failed"])
    assert logs.telling(text) == [cause]
    assert logs.telling("\n".join([*noise, "(98)Address already in use"])) == ["(98)Address already in use"]


@pytest.mark.parametrize("cause", ["(98)Address already in use: AH00072", "java.net.BindException: Address in use"])
def test_complaints_about_other_slots_do_not_crowd_out_the_cause(cause):
    owner = "usr/lib/common/loadsave.c Directory '/var/lib/opencryptoki/{}' is not owned by token group 'pkcs11'"
    slots, end = [owner.format(name) for name in ("tpm", "ccatok", "ep11tok")], ["Giving up", "Main process exited"]
    assert logs.telling("\n".join([*slots, cause, *end]))[0] == cause
    assert logs.telling("\n".join([slots[0], *end]))[0] == slots[0]


def test_each_finding_stands_on_its_own_row_and_a_site_that_waits_is_not_down():
    host = fleet_results.host(1)
    host["endpoints"][1].update(verdict="down", awaiting_certificate=True)
    result.add_findings(host, [finding("weak-suites", "www", "Some."), finding("pin-failed", "main", "Once.")])
    rows = [line.split() for line in table.render({"hosts": [host]}, Path("r")).splitlines()[1:4]]
    assert [row[-1] for row in rows] == ["pin-failed", "weak-suites", "-"]
    assert ("waiting" in rows[2], "down" in rows[2]) == (True, False)


@pytest.mark.parametrize(
    ("subject", "verdict", "is_new"),
    [("www", "token", False), ("api", "token", True), ("www", "software", True), ("www", "unproven", False)],
)
def test_only_an_error_that_is_new_or_worse_is_a_reason_to_restore(subject, verdict, is_new):
    def falling_short(name, found):
        endpoints = [{"name": name, "verdict": found, "refuted": ["hardware"]}]
        return result.new("web1", [finding("below-expectation", name, "Seen.")], endpoints=endpoints)

    before = {"errors": [["below-expectation", "www"]], "verdicts": {"www": "token"}}
    assert baseline.mark_old_errors(falling_short(subject, verdict), before) == is_new


def test_failed_rollback_calls_no_service_down_if_none_is(monkeypatch):
    def refuse():
        raise HostError("daemon-reload timed out.")

    monkeypatch.setattr(systemd, "reread_units", refuse)
    outage = Outage(Change(lease.Run("run"), False, []), [])
    assert outage.start_again() == "Restoring it failed too: daemon-reload timed out."
