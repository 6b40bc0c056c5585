"""Hosts judged by their saved output."""

import gzip
import os
import random
import shutil
import socket
import tarfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

from ansible_collections.zlinux.crypto.plugins.plugin_utils._audit import dbginfo, fleet, folder
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from ansible_collections.zlinux.crypto.plugins.plugin_utils._report import junit, page, store
from lab import needs
from lab import saved_output as saved
from lab.saved_output import CARD_HEADER, CARD_ROWS, HEALTHY

CARDS = "lszcrypt -VV"
ONE_CARD = CARD_HEADER + CARD_ROWS.format("00")
ENGINE = "openssl_conf = i\n[i]\nengines = e\n[e]\nibmca = s\n[s]\ndefault_algorithms = ALL\n"
DENIAL = (
    'type=AVC msg=audit(1.2:3): avc:  denied  { read } comm="httpd" scontext=a:httpd_t tcontext=b:crypt_device_t:s0\n'
)


def audited(location):
    return list(fleet.audit_all(location, location / "zlinux-report"))


def one(location):
    (host,) = audited(location)
    return host


def ids(host):
    return [each["id"] for each in host["findings"]]


def incomplete(host):
    return {each["name"]: each["detail"] for each in host["audit"]["checks"][:-1] if " checked" in each["state"]}


def edited(name, old, new):
    assert old in HEALTHY[name]
    return {name: HEALTHY[name].replace(old, new)}


@pytest.mark.parametrize("layout", [saved.loose, saved.dbginfo])
def test_complete_and_healthy_collection_passes_and_claims_no_endpoint(tmp_path, layout):
    host = one(layout(tmp_path / "web1"))
    assert (host["name"], host["status"], host["findings"], incomplete(host)) == ("web1", "pass", [], {})
    assert (host["machine"]["generation"], host["machine"]["distribution"]) == ("z16", "Example Linux 9")
    assert (host["endpoints"], host["audit"]["checks"][-1]["state"]) == ([], "not checked")


@pytest.mark.parametrize("layout", [saved.loose, saved.dbginfo])
@pytest.mark.parametrize(
    ("changes", "found"),
    [
        ({CARDS: CARD_HEADER}, "warning no-card"),
        ({CARDS: "lszcrypt: Crypto device driver not available.\n"}, "warning zcrypt-not-loaded"),
        ({CARDS: ONE_CARD}, "info single-card"),
        ({CARDS: HEALTHY[CARDS] + CARD_ROWS.format("0a").replace("online", "chkstop")}, "warning card-check-stopped"),
        ({CARDS: HEALTHY[CARDS] + CARD_ROWS.format("0a").splitlines(True)[0]}, "warning card-without-domain"),
        (edited(CARDS, "CEX8A Accelerator", "CEX8P EP11-Coproc"), "warning not-checked, warning only-ep11-cards"),
        ({CARDS: HEALTHY[CARDS] + CARD_ROWS.format("0a").replace("9 0", "9 7")}, "warning queue-near-depth"),
        ({CARDS: HEALTHY[CARDS] + CARD_ROWS.format("0a"), "sys/bus/ap/apmask": "0xc0\n"}, "info card-masked"),
        ({"sys/bus/ap/poll_thread": "1\n"}, "warning polling-with-interrupts"),
        ({"sys/bus/ap/ap_domain": "6\n"}, "warning default-domain-unavailable"),
        (edited("icainfo", "AES CBC | no | yes", "AES CBC | no | no"), "warning cpacf-not-enabled"),
        (edited("cpacfstats", ": enabled", ": disabled"), "info cpacf-counters-unavailable"),
        (edited("icastats --all", "| 0", "| 3"), "warning signatures-counted-in-software"),
        (edited("pkcsconf -t", "RNG", "USER_PIN_LOCKED"), "error pin-locked"),
        (edited("pkcsconf -t", "RNG", "SO_PIN_TO_BE_CHANGED"), "warning factory-so-pin"),
        ({"etc/ssl/openssl.cnf": ENGINE}, "warning ibmca-slows-openssl, info ibmca-system-wide"),
        (
            {"etc/ssl/openssl.cnf": ".include /etc/ssl/more\n", "etc/ssl/more/a.cnf": ENGINE},
            "warning ibmca-slows-openssl, info ibmca-system-wide",
        ),
        ({"var/log/audit/audit.log": DENIAL}, "warning selinux-denial"),
        (edited("lsqeth", "128", "16"), "warning qeth-few-buffers"),
        (edited("proc/net/dev", "900 1000 0 0", "900 1000 0 50"), "warning qeth-losing-packets"),
        ({"etc/udev/rules.d/51-qeth-x.rules": '0.0.8000 ATTR{buffer_count}="64"\n'}, "warning qeth-ineffective-rule"),
        (edited("lsdasd -u", "7100.xx", "7200.xx"), "info dasd-without-aliases"),
    ],
)
def test_live_rules_judge_saved_output(tmp_path, layout, changes, found):
    host = one(layout(tmp_path, {**HEALTHY, **changes}))
    assert ", ".join(f"{each['severity']} {each['id']}" for each in host["findings"]) == found


def test_sos_report_is_read_through_its_own_links_and_says_what_it_lacks(tmp_path):
    location = saved.sos(tmp_path, {**HEALTHY, CARDS: ONE_CARD}, host="db7")
    host = one(location)
    assert (host["name"], host["audit"]["collected"], ids(host)) == (
        "db7",
        "2030-01-02",
        ["not-checked", "single-card"],
    )
    assert host["machine"]["distribution"] == "Example Linux 9"
    assert list(incomplete(host)) == ["AP bus", "CPACF's counters", "libica's counters", "tokens", "DASD"]
    saved.write(location / "pkcsconf.txt", HEALTHY["pkcsconf -t"])
    assert "tokens" not in incomplete(one(location))


@pytest.mark.parametrize("name", sorted(set(HEALTHY) - {"uname -a", "etc/os-release", "sys/bus/ap/ap_domain"}))
@pytest.mark.parametrize("text", [None, "", "bash: permission denied\n"], ids=["absent", "empty", "foreign"])
def test_without_any_one_input_the_host_does_not_pass(tmp_path, name, text):
    kept = {key: value for key, value in HEALTHY.items() if key != name}
    if text is not None and not name.startswith("etc/udev"):
        kept[name] = text
    host = one(saved.loose(tmp_path, kept))
    assert (host["status"], "not-checked" in ids(host), bool(incomplete(host))) == ("warn", True, True)


def test_what_was_not_checked_shows_in_the_page_and_is_skipped_in_junit(tmp_path):
    store.save_result(tmp_path, one(saved.loose(tmp_path / "in", {CARDS: HEALTHY[CARDS], "icainfo": "a\nb\n"})))
    report = store.merge([tmp_path])
    cases = ElementTree.fromstring(junit.render(report)).iter("testcase")
    assert [case.get("name") for case in cases if case.find("skipped") is None] == ["check cards"]
    assert all(words in page.render(report) for words in ("badge not-checked", "icainfo.txt: Line 1", "no proof"))


@pytest.mark.parametrize(
    ("text", "detail"),
    [
        ('Command "lszcrypt" not available\n', "lszcrypt was not installed"),
        ('dbginfo.sh: Warning: Command "lszcrypt" not available\n', "lszcrypt was not installed"),
        (ONE_CARD + 'dbginfo.sh: Warning: Command "lszcrypt -VV  " failed\nrc=139', "failed on the host"),
        (ONE_CARD + "-> command cancelled by timeout", "failed on the host"),
        (ONE_CARD.rstrip(), "cut short"),
        (ONE_CARD + "\n" * 5000, "over the limit"),
    ],
    ids=range(6),
)
def test_dbginfo_command_that_did_not_finish_is_not_checked(tmp_path, monkeypatch, text, detail):
    monkeypatch.setattr("ansible_collections.zlinux.crypto.plugins.plugin_utils._audit.collection.LARGEST_FILE", 4000)
    host = one(saved.dbginfo(tmp_path, {**HEALTHY, CARDS: text}))
    assert (detail in incomplete(host)["cards"], host["hardware"]["cards"]) == (True, None)


def test_dbginfo_of_an_old_release_whose_lszcrypt_fails_for_want_of_a_driver(tmp_path):
    said = 'lszcrypt: Crypto device driver not available.\ndbginfo.sh: Warning: Command "lszcrypt -VV" failed\n'
    location = saved.dbginfo(tmp_path, {**HEALTHY, CARDS: said})
    runtime = location / "runtime.out"
    quoted = f"{saved.RULE}\nweb1> {CARDS}\n{HEALTHY[CARDS]}\n"
    runtime.write_text((runtime.read_text() + quoted).replace("web1> ", "root@web1> "))
    assert (one(location)["name"], ids(one(location))) == ("web1", ["zcrypt-not-loaded"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_that_went_through_windows(tmp_path, encoding):
    location = saved.dbginfo(tmp_path)
    for name in ("runtime.out", "proc/sysinfo", "etc/ssl/openssl.cnf", "var/log/audit/audit.log"):
        (location / name).write_text((location / name).read_text(), encoding, newline="\r\n")
    assert one(location)["status"] == "pass"


def test_outputs_that_disagree_are_no_pass(tmp_path):
    host = one(saved.loose(tmp_path, {**HEALTHY, "web2-lszcrypt": ONE_CARD.replace("online", "offline"), "notes": "x"}))
    assert "web2-lszcrypt.txt differs" in incomplete(host)["cards"]
    assert host["audit"]["unused"] == ["notes.txt"]


def test_other_architecture_has_only_its_tokens_checked(tmp_path):
    host = one(saved.loose(tmp_path, {**edited("uname -a", "s390x", "x86_64"), "pkcsconf": HEALTHY["pkcsconf -t"]}))
    assert [each["name"] for each in host["audit"]["checks"] if each["state"] == "checked"] == ["machine", "tokens"]
    assert host["findings"] == []


def test_folder_of_many_reports_every_entry_and_compares_hosts(tmp_path):
    fleet_folder = tmp_path / "in"
    packed = saved.dbginfo(fleet_folder / "north")
    saved.write(packed.with_name(packed.name + ".tgz"), "")
    saved.sos(fleet_folder / "south", {**HEALTHY, **edited("ip a sh", "8192", "1500")})
    saved.write(fleet_folder / "db2.tar.xz", "")
    (fleet_folder / "empty").mkdir()
    (fleet_folder / "zlinux-report").mkdir()
    (fleet_folder / "linked").symlink_to(saved.loose(tmp_path / "elsewhere"))
    saved.loose(fleet_folder / os.fsdecode(b"\xff" * 200), {CARDS: ONE_CARD})
    for host in audited(fleet_folder):
        store.save_result(tmp_path, host)
    hosts = {host["name"][:10]: host for host in store.merge([tmp_path])["hosts"]}
    assert list(hosts) == ["db2.tar.xz", "empty", "linked", "web1", "web1 (2)", "\ufffd" * 10]
    assert {host["status"] for host in hosts.values()} == {"warn"}
    assert [hosts[name]["findings"][0]["seen"] for name in ("db2.tar.xz", "linked", "web1")] == [
        "db2.tar.xz is packed. Unpack it first.",
        "linked is a link, so it was not followed.",
        "This host has MTU 8192, and web1 (2) has 1500.",
    ]


@pytest.mark.parametrize(("name", "cause"), [("none", "does not exist"), ("a.tgz", "unpack it"), (".", "is packed")])
def test_folder_without_a_collection_is_refused(tmp_path, name, cause):
    saved.write(tmp_path / "a.tgz", "")
    with pytest.raises(InputError, match=cause):
        audited(tmp_path / name)


def test_too_many_hosts_are_refused_before_any_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(fleet, "MOST_HOSTS", 1)
    for name in "ab":
        saved.loose(tmp_path / name, {CARDS: ONE_CARD})
    with pytest.raises(InputError, match="over the limit of 1 hosts"):
        next(fleet.audit_all(tmp_path, tmp_path / "out"))


@pytest.mark.parametrize(
    "name",
    [f"{CARDS}.txt", "proc", "proc/sysinfo", "sys/bus", "etc/udev/rules.d", "etc/ssl", "var/log/audit/audit.log"],
)
def test_no_link_is_followed_out_of_the_hosts_folder(tmp_path, name):
    location = saved.loose(tmp_path / "web1")
    (location / name).rename(tmp_path / "web1-outside")
    (location / name).symlink_to(tmp_path / "web1-outside")
    host = one(location)
    assert (host["status"], "leads out of the folder" in host["findings"][0]["seen"]) == ("warn", True)


@pytest.mark.parametrize(
    ("included", "detail"),
    [("/../outside.cnf", "leads out"), ("{outside}", "not collected"), ("/etc/ssl/openssl.cnf", "limit of 50")],
)
def test_openssl_cnf_includes_nothing_from_the_controller(tmp_path, included, detail):
    saved.write(tmp_path / "outside.cnf", ENGINE)
    text = f".include {included.format(outside=tmp_path / 'outside.cnf')}\n" * 9
    host = one(saved.loose(tmp_path / "web1", {**HEALTHY, "etc/ssl/openssl.cnf": text}))
    assert (detail in incomplete(host)["ibmca"], "ibmca-system-wide" in ids(host)) == (True, False)


def bind_socket(location):
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(location.name)


@pytest.mark.parametrize("make", [os.mkfifo, bind_socket, lambda location: location.symlink_to(location.name)])
@pytest.mark.parametrize("name", ["runtime.out", "sysfs.tgz", "proc/sysinfo"])
def test_only_regular_files_are_opened(tmp_path, monkeypatch, make, name):
    location = saved.dbginfo(tmp_path) / name
    location.unlink()
    monkeypatch.chdir(location.parent)
    make(location)
    opened, real_open = [], os.open
    monkeypatch.setattr(os, "open", lambda path, *more: opened.append(Path(path)) or real_open(path, *more))
    host = one(tmp_path)
    assert f"{name} is not a regular file" in host["findings"][0]["seen"]
    assert opened
    assert location not in opened


@pytest.mark.parametrize(("name", "limit"), [("proc/sysinfo", 4), ("runtime.out", 256), ("sysfs.tgz", 1024)])
def test_file_over_its_limit_is_not_read(tmp_path, name, limit):
    os.truncate(saved.dbginfo(tmp_path) / name, limit * folder.MIB + 1)
    assert one(tmp_path)["findings"][0]["seen"] == f"{name} is over the limit of {limit} MiB."


@pytest.mark.parametrize(
    ("kind", "size", "cause"),
    [(tarfile.REGTYPE, 2**32, "unpacks to more than"), (tarfile.GNUTYPE_LONGNAME, 2**29, "header is too large")],
)
def test_sysfs_archive_that_claims_to_be_huge_is_not_unpacked(tmp_path, kind, size, cause):
    member = tarfile.TarInfo("sys/large")
    member.type, member.size = kind, size
    (saved.dbginfo(tmp_path) / dbginfo.SYSFS_ARCHIVE).write_bytes(gzip.compress(member.tobuf() + bytes(1024)))
    assert cause in one(tmp_path)["findings"][0]["seen"]


def test_absurd_number_spoils_only_its_check(tmp_path):
    rule = {"etc/udev/rules.d/51-qeth.rules": '0.0.8000 ATTR{buffer_count}="' + "9" * 5000 + '"'}
    assert list(incomplete(one(saved.loose(tmp_path, {**HEALTHY, **rule})))) == ["qeth"]


@pytest.mark.parametrize("rounds", [40, pytest.param(1000, marks=pytest.mark.slow)])
def test_damaged_input_never_stops_the_audit_or_its_report(tmp_path, rounds):
    chance = random.Random(rounds)

    def damaged(text):
        words = text.replace("\n", " \n ").split(" ")
        words[chance.randrange(len(words))] = chance.choice(["", "-", "\n", "\0", "9" * 5000, "x", *words])
        return " ".join(words).replace(" \n ", "\n")

    start = {**HEALTHY, "etc/ssl/openssl.cnf": ".include /etc/x\n" + ENGINE}
    start["etc/udev/rules.d/51-qeth.rules"] = '0.0.8000 ATTR{buffer_count}="64"'
    for _round in range(rounds):
        texts = {name: damaged(text) if chance.random() < 0.5 else text for name, text in start.items()}
        host = one(chance.choice([saved.loose, saved.dbginfo, saved.sos])(tmp_path / "in", texts))
        assert host["name"] in page.render({"generated": "", "hosts": [host]})
        shutil.rmtree(tmp_path / "in")


@needs.samples
@pytest.mark.parametrize(
    ("sample", "found"),
    [
        ("lszcrypt/verbose_cex8c_vfio_in_use.txt", ["card-masked"]),
        ("lszcrypt/legacy_cex5a_vvv.txt", ["single-card"]),
        ("lszcrypt/request_cnt_verbose_cex5a.txt", ["single-card"]),
        ("lszcrypt/legacy_driver_not_loaded.txt", ["zcrypt-not-loaded"]),
        ("z90crypt/cex5a_counted_as_cex3a.txt", ["single-card"]),
        ("icainfo/libica302_selftest_failure.txt", ["libica-self-test-failed"]),
        ("icainfo/libica2_cpacf_banner.txt", []),
        ("pkcsconf/emulated_327_ica_final_try.txt", ["pin-final-try"]),
        ("pkcsconf/error_not_in_pkcs11_group.txt", ["input-unreadable"]),
        ("lsdasd/ese_volumes.txt", []),
    ],
)
def test_captured_output(tmp_path, sample, found):
    shutil.copy(needs.SAMPLES / sample, tmp_path / sample.partition("/")[0])
    assert [each for each in ids(one(tmp_path)) if each != "not-checked"] == found
