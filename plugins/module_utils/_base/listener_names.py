# SPDX-License-Identifier: GPL-3.0-or-later
"""Names for the listeners that were found on a host, and the endpoints by which they are probed."""

import itertools
import re
from typing import Collection, Iterable, List

from .shapes import Record


def unique_name(wish: str, taken: Collection[str]) -> str:
    plain = re.sub(r"[^A-Za-z0-9_.-]+", "-", wish).strip("-._")[:56] or "site"
    return next(
        each for each in itertools.chain([plain], (f"{plain}-{n}" for n in itertools.count(2))) if each not in taken
    )


def named(listeners: Iterable[Record]) -> List[Record]:
    """Names each listener. An adopted site is listed by both the registry and its server, so the two are merged."""
    merged: List[Record] = []
    for each in listeners:
        place = ("pid", "port", "address")
        same = (other for other in merged if other["site"] and all(other[key] == each[key] for key in place))
        ours = next((it for it in same if it["server_name"] in (each["server_name"], *each["names"])), None)
        if ours and each["config"] and not each["unreached"]:
            ours.update({key: each[key] for key in ("config", "names", "pairs")})
            continue
        port = "" if each["port"] == 443 and each["server_name"] else f"-{each['port']}"
        label = each["server_name"] or re.sub(r"\.service$", "", each["unit"] or "") or each["process"] or "port"
        merged.append({**each, "name": each["site"] or unique_name(label + port, [it["name"] for it in merged])})
    return merged


def endpoint(listener: Record) -> Record:
    return {"host": listener["address"], **{key: listener[key] for key in ("port", "server_name", "preamble")}}


def endpoints(listeners: List[Record]) -> List[Record]:
    """Skips a server that sent only a TLS alert, since it may require a server name that we do not know."""
    return [
        {"name": each["name"], **endpoint(each)}
        for each in listeners
        if each["certificate"] or each["site"] or (each["config"] and not each["unreached"])
    ]
