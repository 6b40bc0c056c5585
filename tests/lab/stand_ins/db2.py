"""db2.py TOOL ARGUMENT...: db2, db2set, db2start and db2stop, in the layouts that Db2 11.5 and 12.1 print.

Where no source documents Db2's behaviour, it assumes the harder case. `quirks` in its state select other cases.
"""

import copy
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

SQLLIB = Path.home() / "sqllib"
STATE, PID = SQLLIB / "state.json", SQLLIB / "pid"
VARIABLES = ("DB2COMM", "DB2_PINNED_BP", "DB2_USE_ALTERNATE_PAGE_CLEANING", "DB2_WORKLOAD", "DB2_HISTORY_FILTER")
SIZE, PATH, ARCHIVE = r"\d+|(\d+ )?AUTOMATIC", r"NULL|/.*", r"(?i)OFF|LOGRETAIN|DISK:/.*"
STREAM = "NODE0000/LOGSTREAM0000/"
# Description, first value, what it takes, and whether a connection puts a change in force at once.
PARAMETERS = {
    "dbm": {
        "NUMDB": ("Max number of concurrently active databases", "32", r"\d+", False),
        "INSTANCE_MEMORY": ("Global instance memory (% or 4KB)", "AUTOMATIC(1500000)", SIZE, False),
        "INTRA_PARALLEL": ("Enable intra-partition parallelism", "NO", "YES|NO", False),
        "MAX_QUERYDEGREE": ("Maximum query degree of parallelism", "ANY", r"ANY|-1|\d+", False),
        "COMM_BANDWIDTH": ("Communications bandwidth (MB/sec)", "1.000000e+02", r"[\d.e+]+", False),
        "DIAGPATH": ("Diagnostic data directory path", "/db2/dump/ $m", PATH, False),
        "SVCENAME": ("TCP/IP Service name", "", r"\w+", False),
        "SSL_SVR_KEYDB": ("SSL server keydb file", "", PATH, False),
        "SSL_SVR_STASH": ("SSL server stash file", "", PATH, False),
        "SSL_SVR_LABEL": ("SSL server certificate label", "", ".+", False),
        "SSL_SVCENAME": ("SSL service name", "", r"\w+", False),
        "SSL_CIPHERSPECS": ("SSL cipher specs", "", r"NULL|TLS_\w+(,TLS_\w+)*", False),
        "SSL_VERSIONS": ("SSL versions", "", r"(?i)NULL|TLSV1[23]?(,TLSV1[23]?)*", False),
    },
    "db": {
        "SELF_TUNING_MEM": ("Self tuning memory", "ON", "ON|OFF", True),
        "DATABASE_MEMORY": ("Size of database shared memory (4KB)", "AUTOMATIC(79840)", SIZE, False),
        "LOCKLIST": ("Max storage for lock list (4KB)", "AUTOMATIC(4096)", SIZE, True),
        "CATALOGCACHE_SZ": ("Catalog cache size (4KB)", "-1", r"-1|\d+", True),
        "TRACKMOD": ("Track modified pages", "NO", "YES|NO|ON|OFF", False),
        "LOGBUFSZ": ("Log buffer size (4KB)", "256", r"\d+", False),
        "LOGFILSIZ": ("Log file size (4KB)", "1024", r"\d{1,8}", False),
        "LOGPRIMARY": ("Number of primary log files", "13", r"[2-9]|\d\d|[12]\d\d", False),
        "LOGSECOND": ("Number of secondary log files", "12", r"-1|\d+", True),
        "NEWLOGPATH": ("Changed path to log files", "", PATH, False),
        "MIRRORLOGPATH": ("Mirror log path", "", PATH, False),
        "LOGARCHMETH1": ("First log archive method", "OFF", ARCHIVE, False),
        "LOGARCHMETH2": ("Second log archive method", "OFF", ARCHIVE, False),
        "INDEXREC": ("Index re-creation time and redo index build", "SYSTEM", "SYSTEM|RESTART|ACCESS", True),
        "EXTBL_LOCATION": ("Allowed paths for external tables", "/db2/load;/db2/home", PATH, True),
    },
}
SHOWN = {("CATALOGCACHE_SZ", "-1"): "(MAXAPPLS*5)", ("INDEXREC", "SYSTEM"): "SYSTEM (RESTART)"}
STORED = {("TRACKMOD", "ON"): "YES", ("TRACKMOD", "OFF"): "NO", ("MAX_QUERYDEGREE", "-1"): "ANY"}
IN_MEMORY = {("SELF_TUNING_MEM", "ON"): "ON (Active)", ("CATALOGCACHE_SZ", "-1"): "200"}
ADVICE = {
    "dbm": {"INTRA_PARALLEL": "YES"},
    "db": {"LOGBUFSZ": "2151", "LOGPRIMARY": "20", "CATALOGCACHE_SZ": "402"},
}
DONE = "DB20000I  The {} command completed successfully."
DEFERRED = {
    "dbm": "SQL1362W  One or more of the parameters submitted\nwere not changed dynamically.",
    "db": "SQL1363W  One or more of the parameters submitted\nwere not changed dynamically.",
}
PAIR = r'(\w+) (?:"([^"]*)"|(\d+ AUTOMATIC|[\w.,:/+=@-]+))(?: |$)'


class Refused(Exception):
    pass


def unexpected(token: str) -> Refused:
    return Refused(f'SQL0104N  An unexpected token "{token}" was found.  SQLSTATE=42601')


def is_running() -> bool:
    try:
        return "(db2sysc) Z" not in (stat := Path(f"/proc/{PID.read_text()}/stat").read_text()) and "(db2sysc)" in stat
    except OSError:
        return False


def archives(place: str) -> bool:
    return {state[place]["db"][name] for name in ("LOGARCHMETH1", "LOGARCHMETH2")} != {"OFF"}


def activate() -> None:
    """Once active, the database stays so until the instance stops, as a busy one does."""
    disk = state["disk"]["db"]
    if state["hadr_role"] == "STANDBY":
        raise Refused('SQL1776N  The command cannot be issued on an HADR database. Reason code = "1".')
    if not state["active"]:
        state["backup_pending"] |= archives("disk") and not archives("memory")
        if disk["DATABASE_MEMORY"].isdigit() and int(disk["DATABASE_MEMORY"]) > 2**30:
            raise Refused("SQL1084C  The database manager failed to allocate shared memory.  SQLSTATE=57019")
        state["log_path"], disk["NEWLOGPATH"] = disk["NEWLOGPATH"] or state["log_path"], ""
        state["memory"]["db"] = dict(disk)
    if state["backup_pending"]:
        raise Refused(
            'SQL1116N  A connection to or activation of database "TRADEDB" failed because the\n'
            "database is in BACKUP PENDING state.  SQLSTATE=57019"
        )
    state["active"] = True


def shown(scope: str, name: str) -> str:
    return SHOWN.get((name, state["disk"][scope][name]), str(state["disk"][scope][name]))


def show(scope: str) -> None:
    print(f"       Database Configuration\n\n Database release level{' ' * 34}= 0x1500\n")
    for name, (description, *_rest) in PARAMETERS[scope].items():
        print(f" {description}{f'({name})':>{55 - len(description)}} = {shown(scope, name)}")
    unnamed = {
        "Path to log files": state["log_path"],
        "Backup pending": "YES" if state["backup_pending"] else "NO",
        "Log retain for recovery status": "NO",
        "HADR database role": state["hadr_role"],
        "User exit for logging status": "YES" if archives("memory") else "NO",
    }
    print("".join(f" {description:<55} = {value}\n" for description, value in unnamed.items()) if scope == "db" else "")


def as_stored(name: str, value: str) -> str:
    if value == "NULL" or re.fullmatch(r"(\d+ )?AUTOMATIC", value):
        return "" if value == "NULL" else "AUTOMATIC(8192)"
    if name in ("NEWLOGPATH", "MIRRORLOGPATH"):
        return f"{value.rstrip('/')}/{STREAM}"
    if name == "DIAGPATH":
        folder, blank, split = value.partition(" $")
        return f"{folder.rstrip('/')}/{blank}{split}"
    if name.startswith("LOGARCHMETH"):
        method, colon, folder = value.partition(":")
        return method.upper() + (colon and f":{folder.rstrip('/')}/")
    if name == "SSL_VERSIONS":
        return ",".join(sorted(value.upper().split(","), reverse=True))
    return f"{float(value):e}" if name == "COMM_BANDWIDTH" else STORED.get((name, value), value)


def update(scope: str, text: str, online: bool) -> int:
    if not re.fullmatch(f"(?:{PAIR})+", text):
        raise unexpected(text)
    pairs = [(name, quoted or bare) for name, quoted, bare in re.findall(PAIR, text)]
    for name, value in pairs:
        if name not in PARAMETERS[scope]:
            raise unexpected(name)
        if not re.fullmatch(PARAMETERS[scope][name][2], value):
            raise Refused(f'SQL5130N  The value of "{name.lower()}"\nis not in the valid range.')
    waiting = [name for name, _value in pairs if not (online and PARAMETERS[scope][name][3])]
    for name, value in pairs:
        for place in ["disk"] if name in waiting else ["disk", "memory"]:
            state[place][scope][name] = state["quirks"].get("keeping", {}).get(name, as_stored(name, value))
    print(DONE.format("UPDATE DATABASE CONFIGURATION"))
    warns = waiting and (state["active"] if scope == "db" else is_running())
    print(DEFERRED[scope] if warns else "")
    return 2 if warns else 0


def autoconfigure(apply: str) -> int:
    """Its changes wait for a restart, and it gives no warning."""
    for scope, title in (("dbm", "Database Manager Configuration"), ("db", "Database Configuration")):
        print(f"\n    Current and Recommended Values for {title}\n\n Parameter   Current   Recommended")
        for name, value in ADVICE[scope].items():
            print(f" {PARAMETERS[scope][name][0]}   ({name}) = {shown(scope, name):<20} {value}")
    pages = state["quirks"].get("advised_pages", 5000)
    print("\n    Current and Recommended Values for Bufferpool(s)\n")
    row = state["quirks"].get("pool_row", "IBMDEFAULTBP           Bufferpool size = {:<20} {}")
    print(f" {row.format(state['pools']['IBMDEFAULTBP'][0], pages)}\n")
    print("DB210203I  AUTOCONFIGURE completed successfully.\n")
    if apply != "none":
        state["pools"]["IBMDEFAULTBP"][0] = pages
        state["disk"]["db"].update({**ADVICE["db"], **state["quirks"].get("unannounced", {})})
        state["disk"]["dbm"].update(ADVICE["dbm"] if apply == "db and dbm" else {})
    return 0


def view(scope: str) -> list[tuple[str, list[str], list[str]]]:
    """Each name, with the flags and value in memory and on disk."""

    def cells(value: str) -> list[str]:
        automatic = re.fullmatch(r"AUTOMATIC\((.*)\)", value)
        return ["AUTOMATIC", automatic[1]] if automatic else ["NONE", value]

    def running(name: str) -> str:
        value = state["memory"][scope][name]
        return str(state["quirks"].get("in_memory", {}).get(name) or IN_MEMORY.get((name, value), value))

    on_disk = {
        name: state["quirks"].get("on_disk", {}).get(name, value) for name, value in state["disk"][scope].items()
    }
    return [(name, cells(running(name)), cells(value)) for name, value in on_disk.items()]


def connected(statement: str) -> int:
    if match := re.fullmatch(r"select ('(db|dbm)cfg\|' .*) from sysibmadm\.\2cfg", statement):
        for name, now, later in view(match[2]):
            columns = dict(
                zip(("value_flags", "value", "deferred_value_flags", "deferred_value"), (*now, *later), strict=True)
            )
            print(f"{concatenated(match[1], {**columns, 'upper(name)': name}):<300}")
    elif statement.startswith("select 'pool|'") and statement.endswith("from syscat.bufferpools"):
        print("".join(f"pool|{name}|{pages:<11}|{size:<11}\n" for name, (pages, size) in state["pools"].items()))
    elif match := re.fullmatch(r'alter bufferpool (?:(\w+)|"(.+)") immediate size (\d+|(?i:automatic))', statement):
        state["pools"][match[2] or match[1].upper()][0] = int(match[3]) if match[3].isdigit() else -2
        print(DONE.format("SQL"))
    elif match := re.fullmatch(r"autoconfigure (?:using (?:\w+ \w+ )+)?apply (none|db only|db and dbm)", statement):
        return autoconfigure(match[1])
    else:
        raise unexpected(statement)
    return 0


def concatenated(expression: str, columns: dict[str, str]) -> str:
    terms = (re.sub(r"^coalesce\((\w+), ''\)$", r"\1", term) for term in expression.split(" || "))
    return "".join(term[1:-1] if term.startswith("'") else columns[term] for term in terms)


def clp(statement: str, session: dict[str, bool]) -> int:
    database = re.match(r"(?:connect to|(?:get|update) db cfg for) (\w+)", statement)
    if database and database[1] != "TRADEDB":
        raise Refused(
            f'SQL1013N  The database alias name or database name "{database[1]}" could not be\nfound.  SQLSTATE=42705'
        )
    if statement.startswith("echo "):
        print(statement[5:])
    elif statement == "get dbm cfg":
        show("dbm")
    elif match := re.fullmatch(r"update dbm cfg using (.*)", statement):
        return update("dbm", match[1], online=False)  # which takes an attachment
    elif statement in ("terminate", "connect reset"):
        session.clear()
        print(DONE.format("TERMINATE"))
    elif not is_running():
        raise Refused("SQL1032N  No start database manager command was issued.  SQLSTATE=57019")
    elif statement == "get db cfg for TRADEDB":
        show("db")
    elif match := re.fullmatch(r"update db cfg for \w+ using (.*)", statement):
        return update("db", match[1], online=bool(session))
    elif statement == "list active databases":
        print(f"{'Database name':<42} = TRADEDB" if state["active"] else "SQL1611W  No data was returned.")
        return 0 if state["active"] else 2
    elif statement.startswith("connect to"):
        activate()
        session["connected"] = True
        print("\n   Database Connection Information\n\n Database server        = DB2/LINUXZ64 11.5.9.0\n")
    elif not session:
        raise Refused("SQL1024N  A database connection does not exist.  SQLSTATE=08003")
    else:
        return connected(statement)
    return 0


def db2(*words: str) -> int:
    *flags, script = words
    on = set(os.environ.get("DB2OPTIONS", "").replace("-", "").replace(" ", ""))
    for flag in flags:
        on = on | set(flag[1:]) if flag[0] == "-" else on - set(flag[1:])
    status, text = 0 if set("sxf") <= on <= set("sxfctv") else 8, Path(script).read_text()
    session: dict[str, bool] = {}
    try:
        for statement in text.split(";")[:-1] if "t" in on else text.splitlines():
            if "v" in on:
                print(statement)
            status |= clp(statement.strip(), session)
    except Refused as refusal:
        print(f"{refusal}\n")
        return status | 4
    return status


def db2set(word: str) -> int:
    name, _equals, value = word.partition("=")
    if word in ("-all", "-lr"):
        listed = [f"[i] {name}={value}" for name, value in state["registry"].items()]
        print("\n".join([*listed, "[g] DB2SYSTEM=db1"] if word == "-all" else VARIABLES))
    elif name in VARIABLES:
        state["registry"] = {key: each for key, each in {**state["registry"], name: value}.items() if each}
    else:
        print("\nDBI1302E  Invalid parameter detected.\n")
        return 1
    return 0


def db2start() -> int:
    if state["disk"]["dbm"]["NUMDB"] == "0":
        print("SQL1042C  An unexpected system error occurred.  SQLSTATE=58004")
        return 4
    state["memory"]["dbm"], state["active"] = dict(state["disk"]["dbm"]), False
    PID.write_text(str(subprocess.Popen([SQLLIB / "db2sysc", "infinity"], start_new_session=True).pid))
    print("SQL1063N  DB2START processing was successful.")
    return 0


def db2stop(_force: str) -> int:
    if is_running():
        os.kill(int(PID.read_text()), signal.SIGTERM)
    while is_running():
        time.sleep(0.01)
    print("SQL1064N  DB2STOP processing was successful.")
    return 0


first = {scope: {name: details[1] for name, details in own.items()} for scope, own in PARAMETERS.items()}
fresh = {
    "disk": first,
    "memory": copy.deepcopy(first),
    "registry": {"DB2COMM": "TCPIP"},
    "pools": {"IBMDEFAULTBP": [-2, 4096], "BP32K": [1000, 32768]},
    "log_path": f"{SQLLIB}/{STREAM}",
    "active": False,
    "backup_pending": False,
    "hadr_role": "STANDARD",
    "quirks": {},
}
state: Any = json.loads(STATE.read_text()) if STATE.exists() else fresh
with open(SQLLIB / "calls", "a") as calls:
    calls.write(sys.argv[1] + "\n")
tools: dict[str, Any] = {"db2": db2, "db2set": db2set, "db2start": db2start, "db2stop": db2stop}
code = tools[sys.argv[1]](*sys.argv[2:])
STATE.write_text(json.dumps(state))
sys.exit(code)
