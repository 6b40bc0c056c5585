# SPDX-License-Identifier: GPL-3.0-or-later
"""Guessing the options of `service_config` from a service as it is, so that the survey can check them in advance.

The guess is used only if the role then asks for the very same, so a wrong one costs a call and nothing else.
"""

import hashlib
import json
from typing import Any, List, Optional

from .._base.shapes import Record
from .._base.x509 import certificates
from .._ledger import registry
from .._system import disk
from . import service_request

# These play no part where there is nothing to change.
FOR_A_CHANGE = ("validate", "needs", "allow", "log")


def guess(unit: str, logins: List[Record]) -> Optional[Record]:
    """`logins` are the declared tokens that the service is to use."""
    entry = registry.service(unit)
    if not entry or entry.get("product") or len(entry["tokens"]) != len(logins):
        return None
    pin_files = [each["path"] for used in entry["tokens"] for each in used["pin_files"]]
    files, holders = [], {}
    for path in sorted(set(entry["files"]) - {*pin_files, *service_request.drop_in_paths(unit)}):
        state = disk.read_state(path)
        if state is None or state.link:
            return None
        content = state.content.decode("utf-8", "surrogateescape")
        files.append({"path": path, "content": content, "mode": f"{state.mode:04o}"})
        holders.update({leaf.fingerprint: path for leaf in certificates.from_pem(content)[:1]})
    return {
        **{key: entry[key] for key in ("unit", "user", "interface")},
        "libica": entry["libica"] and not logins,
        "files": files,
        "endpoints": [
            {**each, "fingerprint": None, "certificate_file": holders.get(each["fingerprint"])}
            for each in entry["endpoints"]
        ],
        "tokens": [{"token": login, "pin_files": used["pin_files"]} for login, used in zip(logins, entry["tokens"])],
    }


def digest(options: Record) -> str:
    """Two sites can hold one certificate, so that counts by its content. The PINs, the inventory's, are left out."""
    contents = {each["path"]: each.get("content") for each in options.get("files", [])}
    essence = {
        **{key: value for key, value in options.items() if key not in FOR_A_CHANGE},
        "files": sorted(options.get("files", []), key=lambda each: each["path"]),
        "endpoints": [
            {**each, "certificate_file": contents.get(each.get("certificate_file"), each.get("certificate_file"))}
            for each in options.get("endpoints", [])
        ],
        "tokens": [{**use, "token": {**use["token"], "user_pin": None}} for use in options.get("tokens", [])],
    }
    return hashlib.sha256(json.dumps(_without_defaults(essence), sort_keys=True).encode()).hexdigest()


def _without_defaults(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_defaults(item) for key, item in value.items() if item is not None and item is not False}
    return list(map(_without_defaults, value)) if isinstance(value, list) else value
