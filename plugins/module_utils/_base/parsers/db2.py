# SPDX-License-Identifier: GPL-3.0-or-later
"""The output of Db2's command line processor and of db2set. Messages are told by their ids, never by their text."""

import re
from typing import Dict, List, Optional

from ..shapes import Record

MESSAGE = re.compile(r"^((?:SQL|DB2|DBI)\d{4,5}([A-Z])) +(.*(?:\n(?!(?:SQL|DB2|DBI)\d{4}).+)*)", re.MULTILINE)
# Despite their letter, these say that the instance started or stopped, or already had.
GOOD_NEWS = ("SQL1063N", "SQL1064N", "SQL1026N")
LOG_PATH = "Path to log files"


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


def registry(text: str) -> Dict[str, str]:
    """The instance's own variables from `db2set -all`. The global ones stand behind "global:"."""
    rows = re.findall(r"^(?:\[([a-z])\] )?(\w+)=(.*?)(?: \[(?:O|DB2_WORKLOAD)\])?[ \r]*$", text, re.MULTILINE)
    return {("global:" if level == "g" else "") + name: value for level, name, value in rows if level in ("", "i", "g")}


def advice(text: str) -> Record:
    """AUTOCONFIGURE's recommended values that differ from the current ones, by its three tables."""
    tables: Record = {"dbm": {}, "config": {}, "buffer_pools": {}}
    table: Optional[str] = None
    for line in text.splitlines():
        if "Values for" in line:
            table = "dbm" if "Manager" in line else "buffer_pools" if "ool" in line else "config"
        row = re.search(r"(\w+)\)? += +(\S+) +(\S+)\s*$", line)
        if table and row and row.group(2) != row.group(3):
            tables[table][row.group(1)] = row.group(3)
    return tables


def tagged(text: str, tag: str) -> List[List[str]]:
    return [[cell.strip() for cell in line.split("|")[1:]] for line in text.splitlines() if line.startswith(tag + "|")]
