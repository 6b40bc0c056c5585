# SPDX-License-Identifier: GPL-3.0-or-later
"""What the probes of one run share: the host's tokens, cards and counters, and who listens on which port."""

import contextlib
import ipaddress
import os
import re
import socket
from typing import Dict, FrozenSet, List, Optional, Tuple

from .._base import token_types
from .._base.cache import cached
from .._base.errors import HostError
from .._base.shapes import Record
from .._base.x509.keys import PublicKey
from .._hardware import ap, mainframe, segments
from .._keys.pkcs11 import discovery, key_records, objects
from .._keys.pkcs11.binding import Library
from .._keys.pkcs11.token import Token
from .._system import distributions, listeners, package_managers, processes
from . import counters
from .signals import Circumstances, Holder, Server

OPENCRYPTOKI, SOFTHSM = "/libopencryptoki.so", "/libsofthsm2.so"
# OpenSSL's engine and provider, and Java's and GSKit's counterparts.
PKCS11_BRIDGES = re.compile(r"/(lib\w*)?pkcs11\w*\.so|/libgsk\w*p11")
CARD_LIBRARIES = re.compile(r"/lib(ica|csulcca|ep11)[.-]")
CARD_DEVICES = ("/dev/z90crypt", "/dev/zcrypt")
IBMCA_ENGINE, FIRST_ENGINE_WITH_CRT = re.compile(r"/(lib)?ibmca\.so"), (2, 0, 2)
SEGMENT = re.compile(rf"{segments.FOLDER}/({re.escape(segments.OPENCRYPTOKI)}|{segments.LIBICA})(\d+)")


class Surroundings:
    """Use it inside `cache.cached_reads`."""

    def __init__(self) -> None:
        self.tokens = readable_tokens()
        self._sources: Optional[Dict[str, counters.Source]] = None

    @property
    def sources(self) -> Dict[str, counters.Source]:
        """Not opened before the first handshake, so that the check against the tools has numbers to compare."""
        if self._sources is None:
            self._sources = counters.sources(self.tokens)
        return self._sources

    def reread(self, token: Token) -> Token:
        with contextlib.suppress(HostError):  # where we cannot read the token, the server cannot log in
            fresh = token.reread()
            self.tokens = [fresh if each.id == token.id else each for each in self.tokens]
            return fresh
        return token

    def holding(self, key: PublicKey) -> List[Token]:
        recorded = [token for token in self.tokens if _record_of(token, key)]
        return recorded or [token for token in self.tokens if any(each == key for _label, each in visible_keys(token))]

    def circumstances(self, key: PublicKey, listener: listeners.Listener, key_file: bool) -> Circumstances:
        tokens = self.holding(key)
        server = _server(listener, tuple(token.id for token in tokens))
        # A key that is not known to be a clear one may be an EP11 token's.
        is_clear = all(token.type not in token_types.SECURE for token in tokens) if tokens else key_file
        cards = [card for card in ap.read_cards() if ap.usable(card) and ap.takes_key(card, key.spec)]
        usable = [card for card in cards if card["mode"] in ap.CLEAR_KEY_MODES or not is_clear]
        return Circumstances(
            algorithm=key.algorithm,
            sources=set(self.sources),
            ibm_z=mainframe.is_ibm_z(),
            usable_cards=sum(key.algorithm == "rsa" or card["mode"] != "accelerator" for card in usable),
            key_file=key_file,
            holders=tuple(_holder(token, key, listener) for token in tokens),
            secure_slots=tuple(token.info.slot for token in self.tokens if token.type in token_types.SECURE),
            server=server,
        )


def readable_tokens() -> List[Token]:
    return [token for token in discovery.all_tokens(problems=[]) if token.has("TOKEN_INITIALIZED")]


def has_token_library(pid: int) -> bool:
    """Whether the process or one of its workers has a PKCS#11 library loaded."""
    paths = "\n".join(listeners.mapped_files(frozenset(listeners.with_children({pid}))))
    return OPENCRYPTOKI in paths or SOFTHSM in paths or bool(PKCS11_BRIDGES.search(paths))


def is_local(host: str) -> bool:
    """Only an address of this host can be bound."""
    try:
        family, _type, _protocol, _name, address = socket.getaddrinfo(host, 0, type=socket.SOCK_STREAM)[0]
        if not ipaddress.ip_address(address[0]).is_loopback:
            with socket.socket(family) as link:
                link.bind(address)
    except (OSError, ValueError):
        return False
    return True


def _holder(token: Token, key: PublicKey, listener: listeners.Listener) -> Holder:
    label, record = _record_of(token, key) or ("", {})
    confined = label if key_records.is_confined(record) else None
    library = OPENCRYPTOKI if token.uses_pkcsslotd else SOFTHSM
    in_use = bool(confined) or not listener.pids or _is_loaded(library, listener.pids)
    return Holder(str(token), token.type, token.info.slot if token.uses_pkcsslotd else None, confined, in_use)


def _record_of(token: Token, key: PublicKey) -> Optional[Tuple[str, Record]]:
    return _recorded_keys(token).get(key.fingerprint)


@cached
def _recorded_keys(token: Token) -> Dict[str, Tuple[str, Record]]:
    with contextlib.suppress(HostError):  # a damaged record is a finding of its own
        return {record.get("fingerprint", ""): (label, record) for label, record in key_records.load(token).items()}
    return {}


def visible_keys(token: Token) -> List[Tuple[str, PublicKey]]:
    return [(each.label, each.key) for each in shown_keys(token)]


@cached
def shown_keys(token: Token) -> List[objects.Shown]:
    def read(library: Library) -> List[objects.Shown]:
        with library.session(token.info.slot) as session:
            return objects.shown_keys(session)

    with contextlib.suppress(HostError):
        return token.run(read)
    return []


@cached
def _is_loaded(library: str, likely: FrozenSet[int]) -> bool:
    """By any process, since the one that listens may only forward."""
    return any(library in path for path in listeners.mapped_files(likely)) or any(processes.loading(library))


@cached
def _server(listener: listeners.Listener, _tokens: Tuple[str, ...]) -> Server:
    """Looked at anew for each token, since a server may load a library at the first handshake that needs it."""
    mapped = listeners.mapped_files(listener.pids)
    if not mapped:
        return Server(listener.users or None)
    paths = "\n".join(mapped)
    tallies = {path: inode for path, inode in mapped.items() if segments.OPENCRYPTOKI in path}
    has_opencryptoki = OPENCRYPTOKI in paths
    return Server(
        # A server goes on counting under the user that it was when it loaded the library.
        users=listener.users | {int(user) for _prefix, user in SEGMENT.findall(paths)},
        opencryptoki=has_opencryptoki,
        other_pkcs11=SOFTHSM in paths or (not has_opencryptoki and bool(PKCS11_BRIDGES.search(paths))),
        libica="/libica" in paths,
        cards=any(name.startswith(CARD_DEVICES) for name in listener.devices) or bool(CARD_LIBRARIES.search(paths)),
        counted=not has_opencryptoki or (bool(tallies) and all(map(_is_still_there, tallies.items()))),
        signs_without_crt=bool(IBMCA_ENGINE.search(paths)) and _has_old_ibmca(),
    )


@cached
def _has_old_ibmca() -> bool:
    with contextlib.suppress(HostError):
        family = distributions.family()
        return () < package_managers.of(family).version(family.packages["ibmca_engine"][0]) < FIRST_ENGINE_WITH_CRT
    return False


def _is_still_there(mapping: Tuple[str, int]) -> bool:
    """Once its segment is removed, or in a container with its own, a server counts where nobody reads."""
    path, inode = mapping
    return os.path.exists(path) and os.stat(path).st_ino == inode
