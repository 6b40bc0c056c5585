# SPDX-License-Identifier: GPL-3.0-or-later
"""The output of `pkcsstats --json`."""

import json

from .._errors import ParseError
from .._state import Record


def parse(text: str) -> Record:
    """users: [{name, slots: [{slot, label, mechanisms: {name: count}}]}], with all key strengths summed."""
    try:
        # Complaints about another user's counter file can come first.
        document = json.JSONDecoder().raw_decode(text[text.index("{") :])[0]
        return {
            "users": [
                {"name": user["user"], "slots": [_slot(slot) for slot in user["slots"]]} for user in document["users"]
            ]
        }
    except (ValueError, KeyError, TypeError) as error:
        raise ParseError(f"This is not the JSON that pkcsstats prints: {error}") from None


def _slot(slot: Record) -> Record:
    return {
        "slot": slot["slot"],
        "label": slot.get("label"),
        "mechanisms": {
            entry["mechanism"]: sum(
                count for name, count in entry.items() if name.startswith("strength-") and name[9:].isdigit()
            )
            for entry in slot["mechanisms"]
        },
    }
