# SPDX-License-Identifier: GPL-3.0-or-later
"""From a host's listeners to the variables that adopt what can be adopted, and verify the rest."""

from dataclasses import dataclass, field

from ...module_utils._base.listener_names import endpoint, unique_name
from ...module_utils._base.shapes import Record
from .._inventory.resolver import Inventory
from .._services import adoption, host_choice, nginx_commands
from .._services.sites import Sites
from . import gains, java_servers, remainder

USUAL_TOKEN, PLAIN_JVM = "main", "java_security"
HIDDEN = "a process that is not visible"
NOT_READ = (
    "The collection adopts only Java servers, and the virtual hosts of Apache, nginx's http block and IBM HTTP Server."
)
RENEWED_BY_OTHER = (
    "{0} renews its certificate, and a copy in a token would not follow, so it stays with {0}. To move it, adopt it "
    "with a certificate that has `issuer: acme`, and then delete that name from {0}."
)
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


def make(inventory: Inventory, found: Record) -> Proposal:
    """`found` is the answer of the module `discovery`."""
    listeners, servers, tokens = found["listeners"], found["servers"], inventory.token_references()
    proposal = Proposal(tokens[0]["name"] if tokens else USUAL_TOKEN)
    reasons: dict[str, str | None] = {each["name"]: _why_not(each, listeners) for each in listeners}
    for role, server in servers.items():
        service = inventory.services[role]
        own = [each for each in listeners if each["role"] == role and not reasons[each["name"]]]
        reasons.update(_refusals(service, own, server) if isinstance(service, Sites) else {})
    token_type, host = tokens[0]["type"] if tokens else None, found["facts"].get("offload")
    is_in_use = any(each["token"] for each in inventory.certificate_references(with_pin=False))
    shares_token = is_in_use or any(each["keys"] for each in found["tokens"]) or list(reasons.values()).count(None) > 1
    on_hardware = {each["name"] for each in found["endpoints"] if each["verdict"] == "hardware"}
    for each in listeners:
        if reason := reasons[each["name"]]:
            _leave(proposal, each, reason)
            continue
        gain = gains.of_move(each["certificate"]["key"], token_type, host, each["name"] in on_hardware)
        variable = inventory.services[each["role"]].variable
        if each["role"] == PLAIN_JVM and shares_token:
            _accelerate(proposal, each, variable)
        else:
            (_adopt_jvm if each.get("jvm") else _adopt)(proposal, each, variable, gain)
    nginx = servers["nginx"] if inventory.services["nginx"].variable in proposal.variables else None
    if loss := nginx and nginx_commands.loss(nginx, nginx["commands"]["obstacle"]):
        proposal.remarks.append(f"The move of nginx needs {nginx_commands.CONSENT} in zlinux_allow, since {loss}.")
    silent = (each for each in remainder.ports(found) if each["is_silent"])
    proposal.remarks += [f"Port {each['port']} ({each['process'] or HIDDEN}): {each['reason']}" for each in silent]
    proposal.remarks += [f"The key {it['key']} ({it['place']}): {it['reason']}" for it in remainder.keys(found)]
    # Ansible does not merge variables, so a proposed one would replace what is already declared or managed.
    managed = [
        inventory.services[each["role"]].variable
        for each in listeners
        if each["site"] and each["role"] in inventory.services
    ]
    managed += [CERTIFICATES] if any(each["site"] for each in listeners) else []
    proposal.taken = {name for name in proposal.variables if name in managed or inventory.variable(name)}
    if proposal.taken - {ENDPOINTS}:
        proposal.taken |= set(proposal.variables) - {ENDPOINTS}
    return proposal


def _why_not(listener: Record, listeners: list[Record]) -> str | None:
    """Why it is not to be adopted."""
    if listener["site"]:
        return "It is managed already."
    if listener["unreached"]:
        return str(listener["unreached"])
    if not listener["certificate"]:
        advice = "" if listener["config"] else f" If it wants a certain name, declare it in {ENDPOINTS} with that."
        return f"It completes no handshake: {listener['error']}.{advice}"
    if listener.get("jvm"):
        return java_servers.settings_by_hand(listener) or listener["obstacle"]
    if not listener["config"]:
        return listener["obstacle"] or NOT_READ
    host = (listener["role"], listener["host_number"])
    first = next(
        each for each in listeners if (each["role"], each.get("host_number")) == host and not each["unreached"]
    )
    if first is not listener:
        return f"It is another port of {first['name']}."
    if not listener["pairs"]:
        return "It names no key file, so a module such as mod_md gives it its certificate."
    if len(listener["pairs"]) > 2:
        return "It has more than two certificates."
    return RENEWED_BY_OTHER.format(listener["renewed_by"]) if listener["renewed_by"] else listener["obstacle"]


def _refusals(service: Sites, listeners: list[Record], server: Record) -> dict[str, str]:
    """Asks the adoption code itself, so that the proposal works as written. One refusal can cause others."""
    reasons: dict[str, str] = {}
    while True:
        try:
            sites = [_rehearsed(each) for each in listeners if each["name"] not in reasons]
            wishes = service.wishes(sites, server)
            adoption.plan(service.role.name, service.variable, wishes, {**server, "adopted": {}})
            return reasons
        except host_choice.Refusal as refusal:
            sentence = refusal.reason.partition(" Give the virtual host")[0]
            reasons[refusal.site] = sentence[0].upper() + sentence[1:]


def _rehearsed(listener: Record) -> Record:
    """The site as its service would plan it, with the current files in place of the future ones."""
    names = [repr((pair["certificate"], pair["chain"], pair["key"], pair["label"])) for pair in listener["pairs"]]
    pairs = [{"certificate_file": name, "key": name, "by_hand": {}} for name in names]
    declared = {"adopt": True, "adopt_ciphers": False, "include_only": False}
    planned = {"policy": {}, "label": names[0], "token": {"library": "library"}}
    return {**listener, **declared, **planned, "certificates": names, "pairs": pairs}


def _adopt(proposal: Proposal, listener: Record, variable: str, gain: str) -> None:
    proposal.fates[listener["name"]] = f"Adopt it. {gain}"
    names = [_certificate(proposal, listener, pair) for pair in listener["pairs"]]
    keys = {"adopt": True, **{key: listener[key] for key in ("port", "server_name", "address", "preamble")}}
    keys.update(zip(("certificate", "second_certificate"), names, strict=False))
    proposal.variables.setdefault(variable, {})[listener["name"]] = Entry(keys, [listener["config"], gain])


def _adopt_jvm(proposal: Proposal, listener: Record, variable: str, gain: str) -> None:
    """Its certificate is its own, since the store's password comes from its configuration."""
    is_plain, (pair,) = listener["role"] == PLAIN_JVM, listener["pairs"]
    name = _name_for_jvm(proposal, listener)
    imported = {"remote_src": True, "import_key": pair["key"], "import_label": pair["label"], "import_service": name}
    proposal.variables.setdefault(CERTIFICATES, {})[name] = Entry({"token": proposal.token, **imported}, [])
    keys = {**java_servers.keys(listener, name), "adopt": is_plain or None, "certificate": name}
    comments = [listener["config"], java_servers.summary(listener), gain, *([] if is_plain else [java_servers.CONSENT])]
    proposal.variables.setdefault(variable, {})[name] = Entry(keys, comments)
    proposal.fates[listener["name"]] = f"Adopt it. {gain}"


def _accelerate(proposal: Proposal, listener: Record, variable: str) -> None:
    if not listener["certificate"]["key"].startswith("rsa"):
        _leave(proposal, listener, java_servers.NEEDS_OWN_TOKEN)
        return
    name, comments = _name_for_jvm(proposal, listener), [java_servers.summary(listener), java_servers.ONLY_ACCELERATED]
    keys = {**java_servers.keys(listener, name), "accelerate": proposal.token}
    proposal.variables.setdefault(variable, {})[name] = Entry(keys, comments)
    proposal.fates[listener["name"]] = f"Accelerate it. {java_servers.ONLY_ACCELERATED}"


def _name_for_jvm(proposal: Proposal, listener: Record) -> str:
    return unique_name(java_servers.name_of(listener), [name for each in proposal.variables.values() for name in each])


def _leave(proposal: Proposal, listener: Record, reason: str) -> None:
    """One that serves and is not managed gets verified."""
    name, owner = listener["name"], " in ".join(filter(None, [listener["process"], listener["unit"]]))
    where = listener["config"] or owner or HIDDEN
    reason = f"{java_servers.summary(listener)} {reason}" if listener.get("jvm") else reason
    if listener["site"]:
        proposal.fates[name] = reason
    elif listener["certificate"]:
        proposal.fates[name] = f"Verify it. {reason}"
        proposal.variables.setdefault(ENDPOINTS, {})[name] = Entry(endpoint(listener), [f"{where}. {reason}"])
    else:
        proposal.fates[name] = f"Nothing is proposed. {reason}"
        proposal.remarks.append(f"Port {listener['port']} ({where}) is left out. {reason}")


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
    name = unique_name(listener["name"], known)
    known[name] = Entry({**keys, **pair["password"]}, [])
    return name
