# SPDX-License-Identifier: GPL-3.0-or-later
"""What pkcsconf displays: tokens (-t), slots (-s, -l), mechanisms (-m) and the library (-i)."""

import re
from typing import Dict, List, Optional, Tuple

from ..errors import ParseError
from ..shapes import Record
from ..token_types import OPENCRYPTOKI
from . import pasted

HEADING = re.compile(r"(Token|Slot) #(\d{1,9}) Info:?|(Mechanism) #(\d{1,9})|(PKCS#11) Info:?()")
FIELD = re.compile(r"([A-Z][\w/ ]*?):\s*(.*)|(Version|Library Version) (.*)")
NO_TOKENS = re.compile(r"(pkcsconf: )?C_GetSlotList returned 0 slots.*")


def parse(text: str) -> Record:
    """A kind of listing that the text does not hold is null."""
    blocks: List[Tuple[str, Optional[int], Dict[str, str]]] = []
    found = pasted.lines(text, "pkcsconf")
    if NO_TOKENS.fullmatch(found[0].text):
        return {"tokens": [], "slots": None, "mechanisms": None}
    for line in found:
        heading, field = HEADING.fullmatch(" ".join(line.text.split())), FIELD.fullmatch(line.text)
        listed = re.fullmatch(r"(\d{1,9}):\s+Description:\s*(.*)", line.text)
        flags = blocks[-1][2].get("Flags", "") if blocks else ""
        if line.text.startswith(("Error ", "pkcsconf: ")):
            # Never an empty list: the tokens may well be there.
            failure = f"Line {line.number} says that pkcsconf failed"
            raise ParseError(f"{failure}, so the tokens are unknown: {line.text}")
        if heading:
            kind, number = (group for group in heading.groups() if group is not None)
            blocks.append((kind, pasted.number(number), {}))
        elif listed:
            blocks.append(("Slot", int(listed.group(1)), {"Description": listed.group(2)}))
        elif "(" in flags and not flags.endswith(")") and re.fullmatch(r"[A-Z0-9_|]+\)?", line.text):
            blocks[-1][2]["Flags"] += line.text  # manuals wrap this line
        elif field and blocks and not line.text.startswith("Mechanism Info"):
            name, value = (group for group in field.groups() if group is not None)
            blocks[-1][2][name] = value
        elif not re.fullmatch(r"Mechanism Info for Slot #\d+:", line.text):
            raise line.foreign()
    mechanisms = " ".join(fields.get("Mechanism", "") for _kind, _number, fields in blocks)
    return {
        "tokens": [_token(number, fields) for kind, number, fields in blocks if kind == "Token"] or None,
        "slots": [_slot(number, fields) for kind, number, fields in blocks if kind == "Slot"] or None,
        "mechanisms": re.findall(r"CKM_\w+", mechanisms) or None,
    }


def _flags(fields: Dict[str, str]) -> Optional[List[str]]:
    return re.findall(r"[A-Z][A-Z0-9_]+", fields["Flags"].partition("(")[2]) if "Flags" in fields else None


def _slot(number: Optional[int], fields: Dict[str, str]) -> Record:
    return {"slot": number, "description": fields.get("Description") or None, "flags": _flags(fields)}


def _token(number: Optional[int], fields: Dict[str, str]) -> Record:
    shortest, _dash, longest = fields.get("PIN Length", "").partition("-")
    return {
        "slot": number,
        "label": fields.get("Label") or None,
        "model": fields.get("Model") or None,
        # Models were renamed in openCryptoki 3.14, and kept this word.
        "type": next((name for name, kind in OPENCRYPTOKI.items() if kind.model in fields.get("Model", "")), None),
        "manufacturer": fields.get("Manufacturer") or None,
        "serial": fields.get("Serial Number") or None,
        "flags": _flags(fields),
        "min_pin": pasted.number(shortest),
        "max_pin": pasted.number(longest),
    }
