"""Text that a parser does not understand never becomes an empty or a checked result."""

import random
import subprocess

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import ParseError
from ansible_collections.zlinux.crypto.plugins.module_utils._base.parsers import audit_log, tools
from ansible_collections.zlinux.crypto.plugins.module_utils._stack.channel import qeth_state
from ansible_collections.zlinux.crypto.plugins.plugin_utils._audit import fleet, parsers
from lab import CHECKOUT
from lab import saved_output as saved
from lab.saved_output import CARD_HEADER, CARD_ROWS, HEALTHY

EVERY = {**tools.PARSERS, **parsers.PARSERS}
WORDS = [
    "please",
    "see",
    "the",
    "attached",
    "Thanks,",
    "02",
    "online",
    "Warning:",
    "features:",
    "cat",
    "-----",
    "{}",
    "[]",
]
MARKS = ["", "> ", ">> ", "# ", "$ ", "% ", "me> ", "[root@z1 ~]# ", "// ", "| ", "* ", "Warning: ", "cat ", "```"]
CONTEXTS = "scontext=system_u:system_r:httpd_t:s0 tcontext=system_u:object_r:crypt_device_t:s0 tclass=chr_file"
RAW, INTERPRETED = "type=AVC msg=audit(1767604211.120:61):", "type=AVC msg=audit(01/05/2026 09:10:11.120:61) :"


def audited(folder, files):
    (host,) = fleet.audit_all(saved.loose(folder / "web1", files), folder / "report")
    return {each["name"]: each["state"] for each in host["audit"]["checks"]}, host["findings"]


def prose(chance):
    mark = chance.choice(MARKS)
    return "".join(
        f"{mark}{' '.join(chance.choices(WORDS, k=chance.randint(2, 5)))}\n" for _line in range(chance.randint(1, 4))
    )


@pytest.mark.parametrize("tool", EVERY)
def test_prose_is_refused_whatever_stands_before_its_lines(tool):
    chance = random.Random(tool)
    for _trial in range(1500):
        text = chance.choice(["", f"# {tool}\n", f"> $ sudo {tool} -V\n"]) + prose(chance)
        with pytest.raises(ParseError):
            pytest.fail(f"{text!r} gave {EVERY[tool](text)}")


@pytest.mark.parametrize("mark", ["# ", "$ ", "% ", "me> ", "Warning: ", "// ", "12: "])
@pytest.mark.parametrize("command", ["lszcrypt -VV", "lsdasd -u", "lsqeth"])
def test_output_behind_an_unknown_mark_is_not_read_as_no_devices(command, mark):
    with pytest.raises(ParseError):
        EVERY[command.split()[0]]("".join(mark + line for line in f"{command}\n{HEALTHY[command]}".splitlines(True)))


@pytest.mark.parametrize(
    "text", [">", "> >\n>", "```\n```", "-----", "# ", "# {0} >out.txt", "# {0} | grep x", "# {0} 0a", "# icainfo"]
)
@pytest.mark.parametrize("tool", ["lszcrypt", "lsdasd", "lsqeth"])
def test_only_the_tools_own_silence_is_no_devices(tool, text):
    assert [] in EVERY[tool](f"z1:~ # {tool} -V\nz1:~ # exit").values()
    with pytest.raises(ParseError):
        EVERY[tool](text.format(tool))


@pytest.mark.parametrize(
    ("tool", "text"),
    [
        ("lszcrypt", "DOMAIN 00 01 02\n---"),
        ("lszcrypt", "features: APSC"),
        ("icastats", "function | hardware | software"),
        ("cpacfstats", "[]"),
    ],
)
def test_heading_without_its_rows_is_refused(tool, text):
    with pytest.raises(ParseError):
        EVERY[tool](text)


@pytest.mark.parametrize("seed", range(10))
def test_no_check_passes_on_prose(tmp_path, seed):
    chance = random.Random(seed)
    states, findings = audited(tmp_path, {name: prose(chance) for name in HEALTHY})
    assert set(states.values()) <= {"not checked", "partly checked"}
    assert "input-unreadable" in [each["id"] for each in findings]


@pytest.mark.parametrize("mark", ["> ", ">", "> > ", ">>> "])
def test_quoted_collection_gives_the_same_audit(tmp_path, mark):
    files = {
        **{name: text for name, text in HEALTHY.items() if not name.startswith("sys/")},
        "lszcrypt -VV": CARD_HEADER + CARD_ROWS.format("02"),
        "var/log/audit/audit.log": f'{RAW} avc:  denied  {{ read }} for comm="httpd" {CONTEXTS}\n',
    }
    quoted = {name: "".join(mark + line for line in text.splitlines(True)) for name, text in files.items()}
    quoted["lszcrypt -VV"] = f"On Monday, the operator wrote:\n\n{mark}# lszcrypt -V\n" + quoted["lszcrypt -VV"]
    states, findings = audited(tmp_path / "quoted", quoted)
    assert (states, findings) == audited(tmp_path / "clean", files)
    assert ({"single-card", "selinux-denial"} <= {each["id"] for each in findings}, states["cards"]) == (
        True,
        "checked",
    )


@pytest.mark.parametrize(
    ("start", "comm", "program"),
    [
        (RAW, '"httpd"', "httpd"),
        (INTERPRETED, "httpd", "httpd"),
        (RAW, b"Default Executo".hex().upper(), "Default Executo"),
        (INTERPRETED, "Default Executo", "Default Executo"),
        (INTERPRETED, "CAFE", "CAFE"),
        ("[ 9.1] audit: type=1400 audit(1767604211.120:61):", '"nginx"', "nginx"),
    ],
)
def test_denial_is_found_however_its_program_is_written(start, comm, program):
    line = f"{start} avc:  denied  {{ read write }} for  pid=900 comm={comm} name=z90crypt {CONTEXTS}"
    found = parsers.PARSERS["audit_log"](line)["denials"]
    assert found == [{"program": program, "context": "system_u:system_r:httpd_t:s0", "target": "crypt_device_t"}]
    assert audit_log.denials(line.replace("denied", "granted")) == []
    with pytest.raises(ParseError, match=r"Line 1 .* truncated or wrapped"):
        audit_log.denials(line.replace(" scontext", "\nscontext"))


@pytest.mark.parametrize(
    ("rows", "seen"), [("0.0.0100 dasda IBM.750.0002.10\n", ["No online alias serves 0.0.0100."]), ("", [])]
)
def test_fba_disks_leave_the_dasd_check_whole(tmp_path, rows, seen):
    states, findings = audited(tmp_path, {**HEALTHY, "lsdasd -u": f"Bus-ID Name UID\n====\n0.0.0301 dasdb\n{rows}"})
    assert (states["DASD"], [each["seen"] for each in findings]) == ("checked", seen)


@pytest.mark.parametrize(
    ("card_type", "kind"),
    [
        ("GuestLAN: SYSTEM LAN1 (Type: HIPERS)", "hipersockets"),
        ("VSWITCH: SYSTEM HIPER1 (Type: QDIO)", "osa"),
        ("Virt.NIC Hiper", "hipersockets"),
    ],
)
def test_virtual_hipersockets_are_known_by_their_type(card_type, kind):
    assert qeth_state.kind_of(card_type) == kind


def test_manuals_script_collects_what_suses_openssl_includes(tmp_path):
    files = {"etc/ssl/openssl.cnf": "[engine_section]\n.include /etc/ssl/engines.d\n.include /etc/ssl/engdef3.d\n"}
    host = saved.loose(tmp_path / "root", {**files, "etc/ssl/engines.d/a.cnf": "", "etc/ssl/engdef3.d/a.cnf": ""})
    copy = (CHECKOUT / "docs/audit.md").read_text().partition("\ncp ")[2].partition(" . 2>")[0].replace(" /", " ")
    (tmp_path / "web1").mkdir()
    subprocess.run(f"cp {copy} {tmp_path}/web1", shell=True, cwd=host, check=False, capture_output=True)
    assert audited(tmp_path, {})[0]["ibmca"] == "checked"
