# SPDX-License-Identifier: GPL-3.0-or-later
"""From a host's listeners to the variables that adopt what can be adopted, and verify the rest."""

import re
from dataclasses import dataclass, field

from ...module_utils._base.listener_names import unique_name
from ...module_utils._base.shapes import Record
from ...module_utils._base.virtual_hosts import find
from .._inventory.resolver import Inventory
from .._services import adoption
from .._services.sites import Sites

USUAL_TOKEN = "main"
CERTIFICATES, ENDPOINTS = "zlinux_certificates", "zlinux_endpoints"


@dataclass
class Entry:
    keys: Record
    comments: list[str]


@dataclass
class Proposal:
    token: str
    variables: dict[str, dict[str, Entry]] = field(default_factory=dict)
    taken: set[str] = field(default_factory=set)  # variables that have a value already, which ours would replace
    fates: dict[str, str] = field(default_factory=dict)  # a sentence for each listener
    remarks: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        sites = sum(len(each) for name, each in self.variables.items() if name not in (CERTIFICATES, ENDPOINTS))
        return f"TLS listeners: {len(self.fates)}. Sites that can be adopted: {sites}."


def make(inventory: Inventory, listeners: list[Record], servers: Record) -> Proposal:
    tokens = inventory.token_references()
    proposal = Proposal(tokens[0]["name"] if tokens else USUAL_TOKEN)
    reasons = {each["name"]: _why_not(each, listeners, servers) for each in listeners}
    for role, server in servers.items():
        service = inventory.services[role]
        own = [each for each in listeners if each["role"] == role and not reasons[each["name"]]]
        reasons.update(_refusals(service, own, server) if isinstance(service, Sites) else {})
    for each in listeners:
        _add(proposal, each, reasons[each["name"]], inventory)
    # Ansible does not merge variables, so a proposed one would replace what is already declared or managed.
    managed = [
        inventory.services[each["role"]].variable for each in listeners if each["site"] and each["role"] in servers
    ]
    managed += [CERTIFICATES] if any(each["site"] for each in listeners) else []
    proposal.taken = {name for name in proposal.variables if name in managed or inventory.variable(name)}
    if proposal.taken - {ENDPOINTS}:
        proposal.taken |= set(proposal.variables) - {ENDPOINTS}
    return proposal


def _why_not(listener: Record, listeners: list[Record], servers: Record) -> str | None:
    """Why it cannot be adopted."""
    if not listener["config"] or listener["site"]:
        return "The collection cannot read its configuration."
    host = (listener["role"], listener["host_number"])
    first = next(each for each in listeners if (each["role"], each.get("host_number")) == host)
    hosts = servers[listener["role"]]["tls_hosts"]
    if first is not listener:
        return f"It is another port of {first['name']}."
    if find(listener, hosts) is not hosts[listener["host_number"]]:
        return "None of its known names reaches it, because another virtual host answers them."
    if not listener["certificate"]:
        return f"It completes no handshake: {listener['error']}."
    if not 1 <= len(listener["pairs"]) <= 2:
        return "It has no certificate of its own." if not listener["pairs"] else "It has more than two certificates."
    return listener["obstacle"] and str(listener["obstacle"])


def _refusals(service: Sites, listeners: list[Record], server: Record) -> dict[str, str]:
    """Asks the adoption code itself, so that the proposal works as written. One refusal can cause others."""
    reasons: dict[str, str] = {}
    while True:
        try:
            sites = [_rehearsed(each) for each in listeners if each["name"] not in reasons]
            adoption.plan(service.variable, service.wishes(sites, server), {**server, "adopted": {}})
            return reasons
        except adoption.Refusal as refusal:
            sentence = refusal.reason.partition(" Give the virtual host")[0]
            reasons[refusal.site] = sentence[0].upper() + sentence[1:]


def _rehearsed(listener: Record) -> Record:
    """The site as its service would plan it, with the current files in place of the future ones."""
    names = [repr((pair["certificate"], pair["chain"], pair["key"], pair["label"])) for pair in listener["pairs"]]
    pairs = [{"certificate_file": name, "key": name, "by_hand": {}} for name in names]
    planned = {"adopt": True, "adopt_ciphers": False, "policy": {}, "label": names[0], "token": {"library": "library"}}
    return {**listener, **planned, "certificates": names, "pairs": pairs}


def _add(proposal: Proposal, listener: Record, reason: str | None, inventory: Inventory) -> None:
    name, owner = listener["name"], " in ".join(filter(None, [listener["process"], listener["unit"]]))
    where = listener["config"] or owner or "a process that is not visible"
    place = {"port": listener["port"], "server_name": listener["server_name"]}
    if listener["site"]:
        proposal.fates[name] = "It is managed already."
    elif not reason:
        proposal.fates[name] = "Adopt it."
        names = [_certificate(proposal, listener, pair) for pair in listener["pairs"]]
        keys = {
            "adopt": True,
            **place,
            "address": listener["address"],
        }
        keys.update(zip(("certificate", "second_certificate"), names, strict=False))
        proposal.variables.setdefault(inventory.services[listener["role"]].variable, {})[name] = Entry(keys, [where])
    elif listener["certificate"]:
        proposal.fates[name] = f"Verify it. {reason}"
        entry = Entry({"host": listener["address"], **place}, [f"{where}. {reason}"])
        proposal.variables.setdefault(ENDPOINTS, {})[name] = entry
    else:
        proposal.fates[name] = f"Nothing is proposed, because it completes no handshake: {listener['error']}."
        proposal.remarks.append(f"Port {listener['port']} ({where}) is left out: {listener['error']}.")


def _certificate(proposal: Proposal, listener: Record, pair: Record) -> str:
    """Sites that have the same files share one."""
    keys = {
        "token": proposal.token,
        "remote_src": True,
        "import_key": pair["key"],
        "import_label": pair["label"],
        "certificate": pair["certificate"] if pair["certificate"] != pair["key"] else None,
        "chain": pair["chain"] if pair["chain"] not in (pair["certificate"], pair["key"]) else None,
    }
    known = proposal.variables.setdefault(CERTIFICATES, {})
    for name in (name for name, each in known.items() if keys.items() <= each.keys.items()):
        return name
    by_acme = re.search(r"/(letsencrypt|dehydrated|\.?acme(\.sh)?)/", pair["key"])
    comments = (
        [f"{by_acme[1]} renews this certificate. After each renewal, run renew_certificate to serve the new one."]
        if by_acme
        else []
    )
    name = unique_name(listener["name"], known)
    known[name] = Entry({**keys, **pair["password"]}, comments)
    return name
