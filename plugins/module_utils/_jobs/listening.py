# SPDX-License-Identifier: GPL-3.0-or-later
"""Every TLS listener of the host, with its process, certificates and configuration. It logs in to no token."""

import contextlib
from socket import create_connection
from typing import Dict, Iterable, Iterator, List, Optional, Sequence, Set, Tuple

from .._base.name_matching import ANY_LABEL, example_of, find
from .._base.shapes import Record
from .._base.virtual_hosts import TlsHost, served_pairs
from .._engine import control, startup
from .._ledger import registry
from .._proof import surroundings
from .._system import listeners, processes
from .._system.listeners import Socket
from . import greeting, web_servers

OPTIONS: Record = {
    **web_servers.OPTIONS,
    "exclude_ports": {"type": "list", "elements": "int", "default": []},
}
# sshd penalises the address of a client that does not speak its protocol.
NEVER_ASKED = ("sshd",)


def query(options: Record) -> Record:
    """`is_complete` unless a failed login kept a port from being probed."""
    problems: List[str] = []
    read = web_servers.read(options["readers"], problems)
    held = listeners.held_by(each.pid for each in processes.running())
    # The oldest process that has a socket is its server. systemd only holds some for a while.
    owners = {each: pid for pid in sorted(held, key=_age, reverse=True) for each in held[pid]}
    sockets = {each: owners.get(each) for each in listeners.sockets() if each.port not in options["exclude_ports"]}
    places = [*_managed(sockets), *_configured(read, sockets)]
    others = _unconfigured(sockets, places)
    skipped = greeting.greet_all([each for each in (*places, *others) if not each["unreached"]])
    problems += [f"Port {each['port']}: {each['error']}." for each in skipped]
    places += _without_twins(others)
    return {
        "listeners": [each for each in places if _speaks_tls(each)],
        "other_ports": [each for each in places if not _speaks_tls(each)],
        "servers": read,
        "problems": problems,
        "is_complete": not skipped,
    }


def _speaks_tls(place: Record) -> bool:
    return bool(place["certificate"] or place["config"] or "alert" in (place["error"] or "").lower())


def _age(pid: int) -> Tuple[bool, int, int]:
    process = processes.find(pid)
    return pid == 1, process.started if process else 0, pid


def _place(port: int, address: str, pid: Optional[int]) -> Record:
    process = processes.find(pid) if pid else None
    return {
        **dict.fromkeys(("role", "site", "config", "server_name", "preamble", "certificate", "error", "unreached")),
        "is_silent": False,
        "address": None if address in ("*", "0.0.0.0", "::", "localhost") else address,
        "port": port,
        "pid": pid,
        "process": process.name if process else None,
        "unit": processes.unit_of(pid) if pid else None,
        "names": [],
        "pairs": [],
        "password": {},
    }


def _managed(sockets: Dict[Socket, Optional[int]]) -> Iterator[Record]:
    for entry in registry.services():
        for endpoint in (each for each in entry["endpoints"] if surroundings.is_local(each["host"])):
            for pid in [pid for socket, pid in sockets.items() if socket.port == endpoint["port"]][:1]:
                names = {"server_name": endpoint["server_name"], "names": list(filter(None, [endpoint["server_name"]]))}
                ours = {
                    "role": entry["traits"]["role"],
                    "site": endpoint["name"],
                    "algorithm": endpoint.get("algorithm"),
                    "preamble": endpoint.get("preamble"),
                }
                yield {**_place(endpoint["port"], endpoint["host"], pid), **names, **ours}


def _configured(read: Dict[str, Record], sockets: Dict[Socket, Optional[int]]) -> Iterator[Record]:
    """One for each port of each virtual host."""
    for role, server in read.items():
        scripts = server.get("scripts")
        running = control.find(control.full_name(server["unit"], scripts), scripts)
        own = {socket: pid for socket, pid in sockets.items() if pid and running.runs(pid)}
        for number, host in enumerate(server["tls_hosts"]):
            ports: Set[int] = set()
            for socket, address in sorted(_ways_in(host, sorted(own)), key=lambda way: way[1] == "::"):
                if socket.port not in ports:
                    ports.add(socket.port)
                    place = _place(socket.port, _address_of(socket._replace(address=address), sockets), own[socket])
                    about = {"role": role, "config": host["place"], "host_number": number, "names": host["names"]}
                    keys = {"pairs": served_pairs(host), "password": host["password"]}
                    yield {**place, **about, **keys, **_name_of(host, place, server["tls_hosts"])}


def _ways_in(host: TlsHost, sockets: List[Socket]) -> Iterator[Tuple[Socket, str]]:
    for listen in host["addresses"]:
        for socket in (each for each in sockets if listen["port"] in (None, each.port)):
            if listen["address"] in ("*", socket.address):
                yield socket, socket.address
            elif listen["address"] == "::":
                continue
            elif socket.address in ("0.0.0.0", "::") and surroundings.is_local(listen["address"]):
                yield socket, listen["address"]


def _name_of(host: TlsHost, place: Record, hosts: Sequence[TlsHost]) -> Record:
    """The `server_name` by which a client reaches it there, or why it is `unreached`."""
    if host.get("rejects_handshakes"):
        return {"unreached": "It rejects every handshake on purpose, so there is nothing to do."}
    own = sorted(host["names"], key=lambda name: "*" in name)
    leaves = filter(None, (startup.leaf_in(each["certificate"]) for each in served_pairs(host)))
    known = [*own, *filter(None, [host.get("machine_name")]), *(name for leaf in leaves for name in leaf.names)]
    examples = [example_of(name.lower(), label) for name in known for label in ("www", ANY_LABEL)]
    # One without a name is the port's default before it is the machine's.
    for name in (*([] if own else [None]), *filter(None, examples), None):
        if find({**place, "server_name": name}, hosts) is host:
            return {"server_name": name}
    if any(name.startswith("~") for name in own):
        advice = "To adopt it, declare it with `adopt: true` and a server_name that matches."
        return {"unreached": f"No name is known that its regular expressions match. {advice}"}
    rival = find({**place, "server_name": next(filter(None, examples), None) if own else None}, hosts) or host
    advice = "Remove it, or give it a name of its own."
    return {"unreached": f"No client reaches it, because the virtual host at {rival['place']} answers. {advice}"}


def _unconfigured(sockets: Dict[Socket, Optional[int]], known: List[Record]) -> List[Record]:
    taken = {(each["pid"], each["port"]) for each in known}
    places = []
    for bound in sorted(sockets, key=lambda each: (each.port, each.address)):
        pid = sockets[bound]
        if (pid, bound.port) not in taken and _place(bound.port, bound.address, pid)["process"] not in NEVER_ASKED:
            places.append(_place(bound.port, _address_of(bound, sockets), pid))
    return places


def _without_twins(places: List[Record]) -> List[Record]:
    """A server that answers alike on several addresses of a port is listed once."""
    unique: Dict[object, Record] = {}
    for each in places:
        unique.setdefault((each["pid"], each["port"], (each["certificate"] or {}).get("fingerprint")), each)
    return list(unique.values())


def _address_of(bound: Socket, sockets: Iterable[Socket]) -> str:
    """`localhost` need not lead to a socket that takes IPv6 alone."""
    if bound.address != "::":
        return bound.address
    if not any(each.port == bound.port and each.address in ("0.0.0.0", "127.0.0.1") for each in sockets):
        with contextlib.suppress(OSError), create_connection(("127.0.0.1", bound.port), greeting.ANSWER_SECONDS):
            return bound.address
    return "::1"
