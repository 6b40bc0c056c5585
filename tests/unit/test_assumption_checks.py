"""The hardware check's questions to cards, libraries and policies, on simulated cards and stand-ins for the tools."""

import shutil
import subprocess

import pytest

from ansible_collections.zlinux.crypto.plugins.action.assumptions_info import listing
from ansible_collections.zlinux.crypto.plugins.filter.parse_output import parse_output
from ansible_collections.zlinux.crypto.plugins.module_utils._hardware import ap, mainframe, openssl
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs.assumptions import (
    card_requests,
    checks,
    confinement,
    devices,
    layouts,
    libraries,
    secure_keys,
)
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11.token import Token, unread
from ansible_collections.zlinux.crypto.plugins.module_utils._system import commands, disk, processes, selinux, sysfs
from lab.card import master_keys

CCA, EP11 = {"type": "CEX8C"}, {"type": "CEX8P"}


def outcome(find, **options):
    survey = checks.Survey()
    survey.check("name", find, **options)
    return survey.checks[0]["status"], *survey.checks[0]["details"]


def answer_with(monkeypatch, answers):
    """By the start of the command. None is a failure."""

    def run(argv, **_options):
        text = next(text for start, text in answers.items() if " ".join(argv).startswith(start))
        return commands.Finished(int(text is None), (text or "").encode(), "")

    monkeypatch.setattr(commands, "run", run)
    monkeypatch.setattr(commands, "which", str)


@pytest.mark.parametrize(
    ("old", "new", "difference"),
    [
        ("", "", None),
        ("AES NEW: empty", "AES NEW: loading", "00.0005: the state loading of AES's new register is unknown"),
        ("AES CUR: valid 0x", "AES CUR: valid 0xab", "00.0005: AES's current pattern has 18 digits, not 16"),
        ("APKA", "PQC", "00.0005: this kernel shows no APKA key"),
        ("AES CUR: valid", "AES NOW = valid", "it has a line in an unknown format. See outputs/mkvps.txt"),
    ],
)
def test_format_of_mkvps_is_checked_and_no_pattern_is_given_away(plug, old, new, difference):
    path = plug({"00": CCA, "01": EP11, "02": {**CCA, "answers": False}}) / "devices/ap/card00/00.0005/mkvps"
    path.write_text(path.read_text().replace(old, new))
    found = outcome(secure_keys.file_format)
    assert found[:2] == (("differs", difference) if difference else ("ok",))
    shared = f"{found} {secure_keys.raw_files()} {outcome(secure_keys.cards) if not old else ''}"
    assert [kind for kind in ("AES", "APKA", "WK") if master_keys.pattern(kind)[2:14] in shared] == []


def test_masked_files_still_parse_and_the_queues_are_noted(plug):
    plug({"00": {**CCA, "answers": False}, "01": EP11})
    assert [each["name"] for each in parse_output(secure_keys.raw_files(), "mkvps")["queues"]] == ["00.0005", "01.0005"]
    status, silent, ep11 = outcome(secure_keys.cards, on_details="noted")
    assert (status, "APKA unknown" in silent) == ("noted", True)
    assert ep11.endswith("WK valid, a serial number of 16 characters, FIPS2021 FIPS2024")


CCA_LIBRARY = """
#include <stdlib.h>
#include <string.h>
void CSUACFQ(long *status, long *reason, long *a, char *b, long *count, char *rules, long *length, char *data) {
    char *serial = getenv(getenv("CSU_DEFAULT_ADAPTER"));
    *status = serial && *count == 1 && !memcmp(rules, "STATCRD2", 8) ? 0 : 8;
    if (!*status) memcpy(rules + 112, serial, 8);
}
"""


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc, for a stand-in for IBM's library")
def test_order_of_cca_adapters(plug, tmp_path, monkeypatch):
    plug({"00": EP11, "01": CCA, "02": {**CCA, "online": False}, "0a": CCA})
    monkeypatch.setattr(secure_keys.process.accounts, "act_as_member", lambda _group: None)
    monkeypatch.setattr(secure_keys, "CCA_LIBRARY", str(tmp_path / "cca.so"))
    assert outcome(secure_keys.adapter_order)[0] == "skipped"
    build = ["gcc", "-shared", "-fPIC", "-o", secure_keys.CCA_LIBRARY, "-xc", "-"]
    subprocess.run(build, input=CCA_LIBRARY, text=True, check=True)
    monkeypatch.setenv("CRP01", "93AB0010")
    assert outcome(secure_keys.adapter_order) == (
        "differs",
        "CRP01 is card 0a, but was assumed to be 01",
        "CRP03 does not answer, and is assumed to be card 0a",
    )
    monkeypatch.setenv("CRP01", "93AB0001")
    monkeypatch.setenv("CRP03", "93AB0010")
    assert outcome(secure_keys.adapter_order) == ("ok",)


def test_token_that_is_not_as_its_source_says(plug, monkeypatch):
    plug({"00": {**CCA, "master_key": None}})
    monkeypatch.setattr(mainframe, "is_ibm_z", lambda: True)
    monkeypatch.setattr(Token, "run", lambda _self, _work: ["CKM_RSA_PKCS"])
    token = Token("cca", "/none", "root", "/none", unread(2, "")._replace(min_pin=4, max_pin=64))
    assert list(secure_keys._token(token)) == [
        "it starts, though no queue shows valid master keys",
        "it does not offer CKM_ECDSA",
        "its PINs have 4 to 64 bytes",
    ]


@pytest.fixture
def requests(plug, monkeypatch):
    """The cards' count, to which other programs add `others` in each pause."""
    plug({"00": CCA})
    state = {"count": 0, "others": 0}
    monkeypatch.setattr(ap, "request_count", lambda _folders: state["count"])
    monkeypatch.setattr(card_requests.time, "sleep", lambda _s: state.update(count=state["count"] + state["others"]))
    return state


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        (0, ("noted", "2 for reading mkvps of card 00 (CEX8C)", "0 for reading serialnr of card 00 (CEX8C)")),
        (1, ("skipped", "Other programs were using the cards. Run it again when they are idle.")),
    ],
)
def test_requests_are_counted_only_on_idle_cards(requests, monkeypatch, others, expected):
    read, requests["others"] = sysfs.read, others

    def asking(path):
        requests["count"] += 2 * path.endswith("mkvps")
        return read(path)

    monkeypatch.setattr(sysfs, "read", asking)
    monkeypatch.setattr(commands, "which", lambda _program: None)
    assert outcome(card_requests.of_questions, on_details="noted") == expected


def test_openssl_that_reaches_a_card_unexpectedly(requests, monkeypatch):
    monkeypatch.setattr(openssl, "uses_cards", lambda: False)
    assert outcome(card_requests.of_the_probe) == outcome(card_requests.of_plain_openssl) == ("ok",)
    monkeypatch.setattr(card_requests, "_sign", lambda _env: requests.update(count=requests["count"] + 1))
    assert "with the cards disabled makes 1 requests" in outcome(card_requests.of_the_probe)[1]
    assert "does not name the device" in outcome(card_requests.of_plain_openssl)[1]


def test_libica_that_sees_other_cards_or_counts_too_little(plug):
    plug({"00": CCA})
    rows = parse_output("RSA CRT | no | no | no\nECDH | yes | no | no", "icainfo")["functions"]
    assert [*libraries.cards_for_libica(rows), *libraries.key_exchange_rows(rows, [{"functions": {}}])] == [
        "sysfs shows 00 usable for RSA, but icainfo says no",
        "libica has ECDH in hardware, and icastats has no row for it",
    ]


def test_fips_mode_is_tried_with_each_configuration_and_never_with_a_pin(tmp_path, monkeypatch):
    texts = {
        "apache": "sound\n[zlinux_pkcs11]\npkcs11-module-path = /p\npkcs11-module-token-pin = file:/secret\n",
        "ibmca": "faulty",
        "nginx": "[zlinux_pkcs11]\nengine_id = pkcs11\n.include /secret\n",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    tried = []
    monkeypatch.setattr(libraries, "SERVICE_CONFIGS", f"{tmp_path}/*")
    monkeypatch.setattr(openssl, "fips_mode", lambda: True)
    assert "still computes MD5" in outcome(libraries.fips_mode)[1]  # this machine's real OpenSSL
    monkeypatch.setattr(openssl, "keeps_to_fips", lambda text="": tried.append(text) or text != "faulty")
    assert outcome(libraries.fips_mode) == ("differs", f"with {tmp_path}/ibmca OpenSSL computes MD5, or nothing at all")
    assert (len(tried), "secret" in "".join(tried)) == (3, False)


def test_selinux_policy_and_labels(monkeypatch):
    monkeypatch.setattr(selinux, "describe", lambda: {"mode": "enforcing"})
    sound = {
        f"matchpathcon -n -m {kind} {path}": f"u:object_r:{label}:s0\n" for path, kind, label in confinement.LABELS
    }
    sound.update({"getsebool": "off", "semodule": "apache\nunconfined\n"})
    answer_with(monkeypatch, sound)
    assert outcome(confinement.policy) == ("ok",)
    answer_with(monkeypatch, {**sound, next(iter(sound)): "<<none>>", "getsebool": None, "semodule": "unconfineduser"})
    assert len(outcome(confinement.policy)) == 1 + 3

    relabel = (
        "Would relabel /dev/shm/var.lib.opencryptoki{} from u:object_r:{}:s0 to u:object_r:pkcs_slotd_tmpfs_t:s0\n"
    )
    shown = relabel.format(".bank", "tmpfs_t") + relabel.format("_stats_99", "httpd_tmpfs_t")
    denial = 'avc:  denied { read } name="var.lib.opencryptoki.bank" scontext=u:r:httpd_t:s0 tcontext=u:r:tmpfs_t:s0'
    answer_with(monkeypatch, {"restorecon": shown})
    monkeypatch.setattr(confinement.glob, "glob", lambda pattern: [pattern] if "*" in pattern else [])
    monkeypatch.setattr(disk, "tail", lambda *_arguments: denial)
    assert outcome(confinement.labels) == (
        "differs",
        "shared memory: 1 are labelled tmpfs_t, against the policy",
        "the audit log has a denial of httpd_t on tmpfs_t",
    )


@pytest.mark.parametrize(
    ("context", "status"),
    [
        ("system_u:system_r:httpd_t:s0\0", "ok"),
        ("system_u:system_r:initrc_t:s0\0", "differs"),
        ("/usr/sbin/httpd-prefork (enforce)\n", "differs"),
        ("unconfined\n", "ok"),
        ("", "skipped"),
    ],
)
def test_confinement_of_servers(monkeypatch, context, status):
    answer_with(monkeypatch, {"systemctl": "MainPID=7\n"})
    monkeypatch.setattr(processes, "read", lambda _pid, _entry: context)
    assert outcome(lambda: confinement.servers(["httpd.service"]))[0] == status


def test_attributes_that_a_role_could_not_write(plug):
    bus = plug({"00": CCA}) / "bus/ap"
    assert outcome(devices.attributes) == ("ok",)
    (bus / "apmask").write_text("0-255\n")
    (bus / "config_time").chmod(0o444)
    assert outcome(devices.attributes)[1:] == ("apmask is not 0x and 64 digits", f"{bus}/config_time is read-only")


def test_of_a_units_commands_only_the_switches_are_noted(monkeypatch):
    unit = 'Type=notify\nEnvironment="OPTIONS=-DSECRET -f /x"\nExecStart=/usr/sbin/httpd -c "Pin se-cret"\n'
    answer_with(monkeypatch, {"systemctl cat httpd": unit, "systemctl": None})
    status, *details = outcome(lambda: layouts.units([{"unit": "httpd"}]), on_details="noted")
    assert listing([{"name": "units", "status": status, "details": details}]).split("\n")[:2] == [
        "noted    units",
        "           httpd: Type=notify, ExecStart=/usr/sbin/httpd -c, OPTIONS has -D -f",
    ]


def test_packages_that_are_not_installed_are_looked_for(monkeypatch):
    def offers(_self, name, refresh):
        if refresh or name == "softhsm":
            raise layouts.package_managers.CannotTell("a repository's name")
        return name == "httpd"

    answer_with(monkeypatch, {"rpm --query --whatprovides kmod": "kmod-31\n", "rpm": None})
    monkeypatch.setattr(layouts.distributions, "family", lambda: layouts.distributions.REDHAT)
    monkeypatch.setattr(layouts.package_managers.Dnf, "offers", offers)
    assert set(layouts.versions([{"packages": ["httpd"]}])) >= {
        *("kmod: kmod-31", "httpd: available", "libica: not available"),
        "softhsm: not installed, and the cached package lists do not say more",
    }


def test_users_that_pkcsstats_refuses_are_counted_and_not_named(monkeypatch):
    answer_with(monkeypatch, {"pkcsstats": "pkcsstats: segment of bank has wrong mode/owner\n"})
    monkeypatch.setattr(libraries.outputs, "require_loadable_tokens", lambda: None)
    status, refused, _root, user = outcome(lambda: libraries.token_counters([{"user": "root"}]), on_details="noted")
    assert (status, refused) == ("noted", "it refuses the owner or mode of 1 users' counters")
    assert user.startswith("a server's user, 0, has the group 0")
