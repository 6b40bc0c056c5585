# SPDX-License-Identifier: GPL-3.0-or-later
"""pkcsstats, as tables or --json."""

import json
import re
from typing import List, Match, Optional

from ..shapes import Record
from . import pasted
from .pasted import Line

DECORATION = re.compile(r"mechanism +\| strength 0.*|\| or no key|\[no mechanisms were used\] *\|")
SLOT = re.compile(r"Slot: (\d{1,9}) \((?:label: '(.*)' model: '.*'|no token present)\)")
JSON_LABEL = re.compile(r'("label": )(".{0,200}?")(?=,\s*"model":)')


def parse(text: str) -> Record:
    """users: [{name, slots: [{slot, label, mechanisms: {name: count}}]}], with all key strengths summed."""
    every = pasted.lines(JSON_LABEL.sub(_escaped_label, text), "pkcsstats")
    # Complaints about one user's counters can come before everyone else's.
    found = [line for line in every if not line.text.startswith("pkcsstats: ")]
    if not found:
        raise every[0].foreign("it reports a failure")
    if pasted.is_json(found):
        return {"users": pasted.from_json(found, lambda document: [_json_user(user) for user in document["users"]])}
    return {"users": _tables(found)}


def _escaped_label(found: Match[str]) -> str:
    """pkcsstats writes a label's quotes and backslashes as they are."""
    return found.group(1) + json.dumps(found.group(2)[1:-1])


def _tables(found: List[Line]) -> List[Record]:
    users: List[Record] = []
    for line in found:
        user, slot = re.fullmatch(r"User: (.+)|Summary (\(all users\)):", line.text), SLOT.fullmatch(line.text)
        row = re.fullmatch(r"(CKM_\w+|0x[0-9a-fA-F]+) *\|([0-9a-z \[\]]+)", line.text)
        slots = users[-1]["slots"] if users else []
        if user:
            users.append({"name": user.group(1) or user.group(2), "slots": []})
        elif slot and users:
            slots.append({"slot": int(slot.group(1)), "label": slot.group(2), "mechanisms": {}})
        elif row and slots:
            slots[-1]["mechanisms"][row.group(1)] = _sum([pasted.number(word) for word in row.group(2).split()])
        elif not (slots and (line.is_rule or DECORATION.fullmatch(line.text))):
            raise line.foreign()
    return users


def _sum(counts: List[Optional[int]]) -> Optional[int]:
    """A table shows a counter that is full as [saturated]."""
    return None if None in counts else sum(count or 0 for count in counts)


def _json_user(user: Record) -> Record:
    return {"name": user["user"], "slots": [_json_slot(slot) for slot in user["slots"]]}


def _json_slot(slot: Record) -> Record:
    mechanisms = {
        entry["mechanism"]: sum(count for name, count in entry.items() if re.fullmatch(r"strength-\d+", name))
        for entry in slot["mechanisms"]
    }
    return {"slot": slot["slot"], "label": slot.get("label"), "mechanisms": mechanisms}
