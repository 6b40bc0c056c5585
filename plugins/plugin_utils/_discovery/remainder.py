# SPDX-License-Identifier: GPL-3.0-or-later
"""The ports without TLS, and the keys that a configuration names and no listener serves. Each gets a sentence."""

from ...module_utils._base.shapes import Record
from ...module_utils._base.virtual_hosts import CLIENT_KEY
from ...module_utils._jobs.greeting import ANSWER_SECONDS

SILENT = f"It gave no answer in {ANSWER_SECONDS} seconds. If it serves TLS, run discover again once it answers."
USES = {
    CLIENT_KEY: "The server logs in to its backends with it, which the collection does not manage. Keep its file.",
    **{
        block: f"A server in nginx's {block} block has it, and cannot be adopted. Keep its file."
        for block in ("stream", "mail")
    },
}
OTHER_NAME = "Tomcat serves another name with it, and the role moves only the default host's key. Keep its file."
UNSERVED = "No running listener serves it, but the server loads it. Keep its file, or remove its line."


def ports(found: Record) -> list[Record]:
    return [
        {
            **{key: each[key] for key in ("address", "port", "process", "is_silent")},
            "reason": SILENT if each["is_silent"] else f"No TLS was seen there: {each['error']}.",
        }
        for each in found["other_ports"]
        if not each["site"]
    ]


def keys(found: Record) -> list[Record]:
    served = {pair["key"] for each in found["listeners"] if not each["unreached"] for pair in each["pairs"]}
    listed = []
    for server in found["servers"].values():
        named, uses = dict(server["key_lines"]), server.get("key_uses", {})
        lined = set(named.values())
        # A certificate's file or a key database can hold a key that has no line of its own.
        named |= {
            it["place"]: pair["key"] for it in server["tls_hosts"] for pair in it["pairs"] if pair["key"] not in lined
        }
        listed += [
            {"place": place, "key": key, "reason": USES.get(uses.get(place, ""), UNSERVED)}
            for place, key in named.items()
            if place in uses or key not in served
        ]
    of_jvms = [key for each in found["listeners"] for key in (each.get("jvm") or {}).get("other_keys", [])]
    return [*listed, *({"place": place, "key": key, "reason": OTHER_NAME} for place, key in of_jvms)]
