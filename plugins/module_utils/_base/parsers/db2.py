# SPDX-License-Identifier: GPL-3.0-or-later
"""The output of Db2's command line processor and of db2set. Messages are told by their ids, never by their text."""

import re
from typing import Collection, Dict, List, NamedTuple, Optional, Tuple

from ..errors import ParseError
from ..shapes import Record

MESSAGE = re.compile(r"^((?:SQL|DB2|DBI)\d{4,5}([A-Z])) +(.*(?:\n(?!(?:SQL|DB2|DBI)\d{4}).+)*)", re.MULTILINE)
# Despite their letter, these say that the instance started or stopped, or already had.
GOOD_NEWS = ("SQL1063N", "SQL1064N", "SQL1026N")
LOG_PATH = "Path to log files"
# Each says YES once a database keeps its logs for recovery.
RECOVERY = ("Log retain for recovery status", "User exit for logging status")


class Setting(NamedTuple):
    """A row of the view DBCFG or DBMCFG. The number behind AUTOMATIC drifts, and is left out."""

    in_memory: str
    on_disk: str


def errors(text: str) -> List[str]:
    found = MESSAGE.findall(text.replace("\r", ""))
    return [
        f"{code} {' '.join(words.split())}" for code, kind, words in found if kind in "NEC" and code not in GOOD_NEWS
    ]


def warnings(text: str) -> List[str]:
    return [code for code, kind, _words in MESSAGE.findall(text) if kind == "W"]


def configuration(text: str) -> Dict[str, str]:
    """From `get db cfg` or `get dbm cfg`, by parameter. The logs' folder has no name, and goes by its description."""
    rows = re.findall(rf"(?:\((?!MB\))([A-Z][A-Z0-9_]*)\)|({LOG_PATH})) +=(.*)", text)
    return {name or described: value.strip() for name, described, value in rows}


def is_recoverable(text: str) -> bool:
    """From `get db cfg`: it archives its logs already, and has had the backup that this takes."""
    said = re.findall(r"^ *(.*?) += YES\b", text, re.MULTILINE)
    return "Backup pending" not in said and bool(set(said) & set(RECOVERY))


def hadr_role(text: str) -> str:
    """From `get db cfg`: STANDARD, PRIMARY or STANDBY."""
    return "".join(re.findall(r"(?m)^ *HADR database role += (\w+)", text)[:1]) or "STANDARD"


def active_databases(text: str) -> List[str]:
    return re.findall(r"^ *Database name += (\S+)", text, re.MULTILINE)


def settings(text: str, tag: str) -> Dict[str, Setting]:
    """From rows of the form TAG|NAME|FLAGS|VALUE|~|FLAGS|VALUE, whose values can hold a bar too."""
    rows = re.findall(rf"^{tag}\|(\w+) *\|(\w*) *\|(.*)\|~\|(\w*) *\|(.*)", text, re.MULTILINE)
    return {
        name: Setting(*(flags if flags == "AUTOMATIC" else value.strip() for flags, value in (cells[:2], cells[2:])))
        for name, *cells in rows
    }


def registry(text: str) -> Dict[str, str]:
    """The instance's own variables from `db2set -all`. The global ones stand behind "global:"."""
    rows = re.findall(r"^(?:\[([a-z])\] )?(\w+)=(.*?)(?: \[(?:O|DB2_WORKLOAD)\])?[ \r]*$", text, re.MULTILINE)
    return {("global:" if level == "g" else "") + name: value for level, name, value in rows if level in ("", "i", "g")}


def advice(text: str, known_pools: Collection[str]) -> Record:
    """AUTOCONFIGURE's recommended values that differ from the current ones, by its three tables.

    No source shows a row of the pools' table, so a pool is known by its name wherever that stands.
    """
    tables: Record = {"dbm": {}, "config": {}, "buffer_pools": {}}
    table: Optional[str] = None
    understood = set()
    for line in text.splitlines():
        described, equals, rest = line.partition(" = ")
        if "Values for" in line:
            table = "dbm" if "Manager" in line else "buffer_pools" if "ool" in line else "config"
        elif table and equals:
            words = re.findall(r"[\w$#@]+", described)
            names = [word for word in words if word in known_pools] if table == "buffer_pools" else words[-1:]
            cells = re.split(r" {2,}" if "  " in rest.strip() else r" (?!\()", rest.strip())
            if names and len(cells) == 2:
                understood.add(table)
                tables[table].update({names[0]: cells[1]} if cells[0] != cells[1] else {})
            elif table == "buffer_pools":
                raise ParseError(f"AUTOCONFIGURE's advice for a pool is not understood: {' '.join(line.split())}")
    if not {"config", "buffer_pools"} <= understood:
        raise ParseError("AUTOCONFIGURE's output has no recognizable tables for the database and its buffer pools.")
    return tables


def pools(text: str) -> Dict[str, Tuple[int, int]]:
    """The pages and the page size of each, from rows of the form pool|NAME|PAGES|SIZE."""
    rows = re.findall(r"^pool\|(.*?) *\| *(-?\d+) *\| *(\d+)\s*$", text, re.MULTILINE)
    return {name: (int(pages), int(size)) for name, pages, size in rows}
