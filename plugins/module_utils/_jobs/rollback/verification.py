# SPDX-License-Identifier: GPL-3.0-or-later
"""The step `restored_verification`. After a rollback the inventory no longer says what the host serves."""

import contextlib
from typing import Dict

from ..._base.shapes import Record
from ..._engine import health
from ..._keys.certificates import installed
from ..._ledger import awaited, registry
from ..._proof import probe, surroundings
from .. import verification

OPTIONS: Record = {
    **verification.OPTIONS,
    **installed.OPTIONS,
    "expected": {"type": "list", "elements": "str", "default": []},
}
PLACE = ("name", "host", "port", "server_name", "preamble", "client_certificate", "client_key")


def query(options: Record) -> Record:
    """Probes the managed endpoints, and those of `endpoints` that are `expected` or that their owners serve again."""
    managed = [dict(each) for entry in registry.services() for each in awaited.answering(entry)]
    found: Dict[str, Record] = {str(each["name"]): each for each in managed}
    tokens = surroundings.readable_tokens()
    for each in (it for it in options["endpoints"] if it["name"] not in found):
        with contextlib.suppress(health.CannotTell):
            is_there = each["name"] in options["expected"] or not health.why_no_handshake(each, tokens)
            found.update({each["name"]: each} if is_there else {})
    usual = {name: option.get("default") for name, option in probe.ENDPOINT_OPTIONS.items()}
    names = {leaf.fingerprint: it for it in options["certificates"] for leaf in installed.readable_chain(it)[:1]}
    endpoints = [
        {**usual, **{key: each.get(key) for key in PLACE}, "certificate": names.get(each.get("fingerprint") or "")}
        for each in found.values()
    ]
    return verification.query({**options, "endpoints": endpoints})
