# SPDX-License-Identifier: GPL-3.0-or-later
"""/proc/sysinfo: the machine, its partition, and the hypervisors above it."""

import re
from typing import Dict, Optional

from .. import generations
from ..shapes import Record
from . import pasted

FIELD = re.compile(r"([A-Z][\w .()-]*?) *:\s*(.*)")
HYPERVISORS = {"z/VM": "zvm", "KVM": "kvm"}


def parse(text: str) -> Record:
    found = pasted.lines(text, "sysinfo")
    fields: Dict[str, str] = {}
    for line in found:
        field = FIELD.fullmatch(" ".join(line.text.split()))
        if not field:
            raise line.foreign()
        fields[field.group(1)] = field.group(2)
    if "Manufacturer" not in fields or not re.fullmatch(r"[0-9A-F]{4}", fields.get("Type", "")):
        raise found[0].foreign("the manufacturer and the machine's type come first")
    # VM00 is the level that Linux itself runs in.
    guests = [
        {"name": fields.get(key[:5] + "Name"), "hypervisor": _hypervisor(program), "control_program": program}
        for key, program in sorted(fields.items())
        if re.fullmatch(r"VM\d\d Control Program", key)
    ]
    return {
        "manufacturer": fields["Manufacturer"],
        "machine_type": fields["Type"],
        "generation": generations.generation(fields["Type"]),
        "model": fields.get("Model") or None,
        "lpar_name": fields.get("LPAR Name") or None,
        "hypervisor": guests[0]["hypervisor"] if guests else "lpar" if "LPAR Number" in fields else None,
        "guests": guests,
    }


def _hypervisor(control_program: str) -> Optional[str]:
    return next((name for word, name in HYPERVISORS.items() if control_program.startswith(word)), None)
