# SPDX-License-Identifier: GPL-3.0-or-later
"""Every TLS listener of the host, with its process, certificates and configuration. It logs in to no token."""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from typing import Dict, Iterator, List, Optional, Set, Tuple

from .._base.errors import HostError
from .._base.shapes import Record
from .._base.virtual_hosts import TlsHost
from .._base.x509 import certificates, issue
from .._engine import control
from .._ledger import registry
from .._proof import clean_client, surroundings
from .._system import listeners, processes
from .._system.listeners import Socket
from . import web_servers

OPTIONS: Record = {
    **web_servers.OPTIONS,
    "exclude_ports": {"type": "list", "elements": "int", "default": []},
}
ANSWER_SECONDS, AT_ONCE = 3, 16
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
    known = {(each["pid"], each["port"]) for each in places}
    for socket, pid in sorted(sockets.items(), key=lambda item: (item[0].port, item[0].address)):
        place = _place(socket.port, socket.address, pid)
        if (pid, socket.port) not in known and place["process"] not in NEVER_ASKED:
            known.add((pid, socket.port))
            places.append(place)
    skipped = _shake_hands(places)
    problems += [f"Port {each['port']}: {each['error']}." for each in skipped]
    tls = [each for each in places if each["certificate"] or each["config"] or "alert" in (each["error"] or "").lower()]
    return {"listeners": tls, "servers": read, "problems": problems, "is_complete": not skipped}


def _age(pid: int) -> Tuple[bool, int, int]:
    process = processes.find(pid)
    return pid == 1, process.started if process else 0, pid


def _place(port: int, address: str, pid: Optional[int]) -> Record:
    process = processes.find(pid) if pid else None
    return {
        **dict.fromkeys(("role", "site", "config", "server_name", "certificate", "error")),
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
            for socket, address in _ways_in(host, sorted(own)):
                if socket.port not in ports:
                    ports.add(socket.port)
                    about = {"role": role, "config": host["place"], "host_number": number, "server_name": _name(host)}
                    read = {key: dict(host)[key] for key in ("names", "pairs", "password")}
                    yield {**_place(socket.port, address, own[socket]), **about, **read}


def _ways_in(host: TlsHost, sockets: List[Socket]) -> Iterator[Tuple[Socket, str]]:
    for listen in host["addresses"]:
        for socket in (each for each in sockets if listen["port"] in (None, each.port)):
            if listen["address"] in ("*", socket.address):
                yield socket, socket.address
            elif socket.address in ("0.0.0.0", "::") and surroundings.is_local(listen["address"]):
                yield socket, listen["address"]


def _name(host: TlsHost) -> Optional[str]:
    """One that a client can ask for."""
    for name in sorted(host["names"], key=lambda name: name.startswith("*")):
        with contextlib.suppress(HostError):
            plain = issue.plain_name(name.lstrip(".").replace("*", "www"))
            if plain != "_" and not issue.is_address(plain):
                return plain
    return None


def _shake_hands(places: List[Record]) -> List[Record]:
    """Returns the places that were skipped.

    A handshake can make a server log in, so those with a token's library go one by one, while no login fails.
    """

    def ask(place: Record) -> None:
        answer = clean_client.for_health({**place, "host": place["address"] or "localhost"}, ANSWER_SECONDS).handshake()
        try:
            served = None if "error" in answer else certificates.parse(bytes.fromhex(answer["certificate"])).describe()
            place.update(certificate=served, error=answer.get("error"))
        except HostError as error:
            place["error"] = str(error)

    careful = [each for each in places if each["pid"] and surroundings.has_token_library(each["pid"])]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        list(pool.map(ask, [each for each in places if each not in careful]))
    failing: Optional[List[str]] = None
    skipped = []
    for place in careful:
        if failing is None:
            failing = [str(token) for token in surroundings.readable_tokens() if token.failures]
        if failing:
            place["error"] = f"it was not probed, because a login to the {failing[0]} has failed"
            skipped.append(place)
        else:
            ask(place)
            failing = None if place["error"] else failing
    return skipped
