# SPDX-License-Identifier: GPL-3.0-or-later
"""The processes behind a listening TCP port, and what they have loaded and opened."""

import contextlib
import ipaddress
import itertools
import os
import re
import struct
from typing import Collection, Dict, FrozenSet, Iterable, Iterator, List, NamedTuple, Set, Tuple

from .._base.cache import cached
from . import processes

LISTENING, ESTABLISHED = "0A", "01"


class Socket(NamedTuple):
    address: str
    port: int
    user: int
    inode: str


class Listener(NamedTuple):
    pids: FrozenSet[int]  # none if the port leads elsewhere, or the processes keep their entries from us
    users: FrozenSet[int]
    devices: FrozenSet[str]


def find(address: str, port: int) -> Listener:
    """With the children of those that hold the socket. systemd holds some, and serves none."""
    wanted = _plain(address)
    on_port = [(bound, user, inode) for bound, number, user, inode in sockets() if number == port]
    anywhere = ("::",) if ":" in wanted else ("0.0.0.0", "::")
    matching = next(filter(None, ([each for each in on_port if each[0] == way] for way in (wanted, *anywhere))), [])
    names = {f"socket:[{inode}]" for _bound, _user, inode in matching}
    pids = with_children({pid for pid, files in _open_files().items() if pid != 1 and files & names})
    users = {user for pid in pids for user in _users(pid)} or {user for _bound, user, _inode in matching if user}
    devices = {name for pid in pids for name in _open_files().get(pid, ()) if name.startswith("/dev/")}
    return Listener(frozenset(pids), frozenset(users), frozenset(devices))


def mapped_files(pids: FrozenSet[int]) -> Dict[str, int]:
    """With their inodes. The path of one that has been removed ends with " (deleted)"."""
    entries = (re.findall(r" (\d+) +(/.*)", processes.read(pid, "maps")) for pid in pids)
    return {path: int(inode) for found in entries for inode, path in found}


@cached
def sockets() -> List[Socket]:
    """Those that listen. The kernel lists them first, and a busy server's connections can take seconds to follow."""
    return [_socket(row) for rows in _tables() for row in itertools.takewhile(lambda row: row[3] == LISTENING, rows)]


def held_by(pids: Iterable[int]) -> Dict[int, List[Socket]]:
    """The listening sockets of those that have any."""
    by_name = {f"socket:[{each.inode}]": each for each in sockets()}
    held = {pid: [by_name[name] for name in _descriptors(pid) if name in by_name] for pid in pids}
    return {pid: found for pid, found in held.items() if found}


def of_server(pids: Collection[int]) -> Set[Socket]:
    """Without CAP_SYS_PTRACE, as in a container, root cannot read another user's descriptors. Then owners count."""
    held = {each for found in held_by(pids).values() for each in found}
    hidden = {user for pid in pids if not any(_descriptors(pid)) for user in _users(pid)}
    return held or {each for each in sockets() if each.user in hidden}


def connections(ports: Collection[int]) -> Set[Tuple[str, str]]:
    """Both ends of each that a client has open to one of these ports."""
    rows = (row for rows in _tables() for row in rows if row[3] == ESTABLISHED)
    return {(row[1], row[2]) for row in rows if int(row[1][-4:], 16) in ports}


def _tables() -> Iterator[Iterator[List[str]]]:
    for table in filter(os.path.exists, ("/proc/net/tcp", "/proc/net/tcp6")):
        with open(table, encoding="ascii") as stream:
            yield (line.split() for line in itertools.islice(stream, 1, None))


def _socket(row: List[str]) -> Socket:
    words, port = row[1].split(":")
    packed = b"".join(struct.pack("=I", int(word, 16)) for word in re.findall(".{8}", words))
    return Socket(_plain(str(ipaddress.ip_address(packed))), int(port, 16), int(row[7]), row[9])


@cached
def _open_files() -> Dict[int, Set[str]]:
    return {pid: set(_descriptors(pid)) for pid in _parents()}


@cached
def _parents() -> Dict[int, int]:
    return {process.pid: process.parent for process in processes.running()}


def _descriptors(pid: int) -> Iterator[str]:
    with contextlib.suppress(OSError):
        for name in os.listdir(f"/proc/{pid}/fd"):
            with contextlib.suppress(FileNotFoundError):
                yield os.readlink(f"/proc/{pid}/fd/{name}")


def with_children(pids: Set[int]) -> Set[int]:
    children = {pid for pid, parent in _parents().items() if parent in pids}
    return pids if children <= pids else with_children(pids | children)


@cached
def _users(pid: int) -> List[int]:
    found = re.search(r"^Uid:\s+(\d+)\s+(\d+)", processes.read(pid, "status"), re.MULTILINE)
    return [int(user) for user in found.groups()] if found else []


def _plain(address: str) -> str:
    """An IPv4 address that is written as IPv6 becomes IPv4 again."""
    parsed = ipaddress.ip_address(address.partition("%")[0])
    return str(getattr(parsed, "ipv4_mapped", None) or parsed)
