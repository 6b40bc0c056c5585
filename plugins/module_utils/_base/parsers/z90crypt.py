# SPDX-License-Identifier: GPL-3.0-or-later
"""/proc/driver/z90crypt of old kernels. Each of its three tables has one place for each of 64 cards."""

import re
from typing import Dict, List, Optional

from ..shapes import Record
from . import lszcrypt, pasted
from .pasted import Line

# A table's heading, and one of its rows.
TABLES = {
    "types": ("Online devices:", r"[0-9A-Fa-f]{16}( [0-9A-Fa-f]{16}){3}"),
    "waiting": ("Waiting work element counts", r"[0-9A-Fa-f]{16}( [0-9A-Fa-f]{16}){3}"),
    "requests": ("Per-device successfully completed request counts", r"[0-9A-Fa-f]{8}( [0-9A-Fa-f]{8}){7}"),
}
ABSENT, OFFLINE = "0", "d"


def parse(text: str) -> Record:
    found = pasted.lines(text, "z90crypt")
    if not re.match(r"(zcrypt|z90crypt) version:", found[0].text):
        raise found[0].foreign()
    summary: Dict[str, str] = {}
    legend: Dict[str, str] = {}
    tables: Dict[str, List[str]] = {name: [] for name in TABLES}
    table = None
    for line in found:
        words = " ".join(line.text.split())
        heading = next((name for name, (start, _row) in TABLES.items() if words.startswith(start)), None)
        table = heading or table
        if table is None and re.fullmatch(r"[\w ]+: [-0-9.]+", words):
            summary.update([(words.partition(": ")[0], words.partition(": ")[2])])
        elif heading or (table == "types" and re.fullmatch(r"(\w=\S+ ?)+", words)):
            legend.update(re.findall(r"(\w)=(\S+)", words))
        elif table and re.fullmatch(TABLES[table][1], words):
            tables[table] += words.split() if table == "requests" else words.replace(" ", "").lower()
        else:
            raise line.foreign()
    domain = pasted.number(summary.get("Cryptographic domain"))
    return {
        "version": found[0].text.split()[-1],
        "domain": domain if domain != -1 else None,
        "open_handles": pasted.number(summary.get("Total open handles")),
        "cards": _cards(tables, legend, domain, found[-1]),
    }


def _cards(tables: Dict[str, List[str]], legend: Dict[str, str], domain: Optional[int], last: Line) -> List[Record]:
    if not tables["types"]:
        raise last.foreign("the list of online devices should follow")
    cards = []
    for place, code in enumerate(tables["types"]):
        if code == ABSENT:
            continue
        counts = {name: int(tables[name][place], 16) for name in ("requests", "waiting") if place < len(tables[name])}
        requests, waiting = counts.get("requests"), counts.get("waiting")
        state = {"status": "offline" if code == OFFLINE else "online", "request_count": requests, "pending": waiting}
        kind = {"type": legend.get(code), "mode": lszcrypt.mode_of(legend.get(code, ""))}
        queues = [] if domain in (None, -1) else [{"domain": domain, **state}]
        cards.append({"id": f"{place:02x}", **kind, **state, "queues": queues})
    return cards
