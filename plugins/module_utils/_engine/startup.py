# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether a server would start unattended with the files that are on disk.

A server's own check does not tell: httpd's loads no key, and nginx's waits for a password.
"""

import contextlib
import functools
import os
import re
import time
from typing import Collection, Dict, Iterator, List, Mapping, NamedTuple, Optional, Sequence

from .._base.cache import cached, cached_reads
from .._base.configuration import Configuration, Site, file_of, title_of
from .._base.errors import HostError
from .._base.shapes import Record
from .._base.stored import Service
from .._base.virtual_hosts import Pair
from .._base.x509 import certificates, keys
from .._base.x509.certificates import Certificate
from .._base.x509.keys import PublicKey
from .._hardware import openssl
from .._keys.certificates import installed, sources, thefts
from .._keys.pkcs11 import guard, key_records, key_uris, token
from .._keys.pkcs11.token import Token
from .._ledger.ownership import CONFIGURATION
from .._proof import surroundings
from .._system import commands, disk, listeners
from .._system.listeners import Socket

CHECK_SECONDS = 300
NO_TOKEN = {**openssl.SOFTWARE_ONLY, "OPENSSL_ENGINES": "/nonexistent"}
KEY_NOT_LOADED = re.compile(r"cannot load certificate key|ENGINE_(by_id|load_private_key)")
COPIED_LINES = (
    ". That site has the collection's lines, and is not adopted. Go back to the present key in the inventory, adopt "
    "the site with zlinux.crypto.site, and then change the key"
)
# The key that a certificate file, a key file or a label in a token will have by the time the server starts.
Coming = Mapping[str, PublicKey]


class Fault(NamedTuple):
    text: str
    paths: Optional[Sequence[str]] = None  # a change to one of these can cure it; None for any file
    in_token: bool = False  # a change of the token's keys can cure it


def faults(
    configuration: Configuration, entry: Optional[Service], coming: Coming, logs_in: bool = False
) -> List[Fault]:
    """The server's own check loads no key from a token, unless it `logs_in` and the guard admits the service."""
    if configuration.fault:
        return [Fault(f"its configuration is not valid: {configuration.fault}")]
    with cached_reads():
        found = [it for site in configuration.sites or [] for pair in site["pairs"] for it in _of(site, pair, coming)]
    complaint = None if found else _complaint(configuration, entry, logs_in)
    return [Fault(f"its configuration is not valid: {complaint}")] if complaint else found


def newly_expired(before: Sequence[Site], after: Sequence[Site]) -> List[Fault]:
    """Sites that would go from a valid certificate to an expired one."""
    with cached_reads():
        valid = [(each["names"], each["addresses"]) for each in before if not _expired(each)]
        return [
            Fault(
                f"{title_of(site)} would serve {path}, which expired at {certificates.timestamp(leaf.not_after)}"
                + ("" if path.startswith(CONFIGURATION) else ". Put a valid certificate and its key in its files first")
            )
            for site in after
            if (site["names"], site["addresses"]) in valid
            for path, leaf in _expired(site).items()
        ]


def newly_stolen(before: Sequence[Site], after: Sequence[Site]) -> List[Fault]:
    """Sites that would go back to their owner's files, although the key in those was stolen."""
    stolen = thefts.fingerprints() if before else []
    served = [(site["names"], site["addresses"], pair["certificate"]) for site in before for pair in site["pairs"]]
    paths = [(site, pair["certificate"]) for site in after if stolen for pair in site["pairs"]]
    coming = [
        (site, path, leaf_in(path)) for site, path in paths if (site["names"], site["addresses"], path) not in served
    ]
    advice = "Put a new key and its certificate in its files first"
    return [
        Fault(f"{title_of(site)} would serve {path}, whose key was stolen. {advice}")
        for site, path, leaf in coming
        if leaf and leaf.public_key.fingerprint in stolen and not str(path).startswith(CONFIGURATION)
    ]


def taken_ports(configuration: Configuration, own: Collection[Socket]) -> List[Fault]:
    """Those that the server is newly told to listen on, and that another program has. httpd ends at such a reload."""
    new = [each for each in configuration.listens if own and all(each["port"] != it.port for it in own)]
    return [
        Fault(f"it is to listen on port {other.port}, which another program has", [])
        for each in new
        for other in listeners.sockets()
        if other.port == each["port"]
        and (each["address"] in ("*", other.address) or other.address in ("0.0.0.0", "::"))
    ]


def coming_with(declared: Mapping[str, object], key: PublicKey) -> Coming:
    """For a declared certificate that is about to get this key."""
    places = installed.paths(str(declared["name"]))
    return dict.fromkeys((places.certificate, places.key, installed.label_of(dict(declared))), key)


def has_token_keys(configuration: Configuration) -> bool:
    return any(_uri(pair["key"]) for site in configuration.sites or [] for pair in site["pairs"])


@cached
def leaf_in(path: Optional[str]) -> Optional[Certificate]:
    with contextlib.suppress(HostError, OSError):
        return next(iter(certificates.from_pem(_text(path))), None)
    return None


def _expired(site: Site) -> Dict[str, Certificate]:
    leaves = {str(pair["certificate"]): leaf_in(pair["certificate"]) for pair in site["pairs"]}
    return {path: leaf for path, leaf in leaves.items() if leaf and leaf.not_after < time.time()}


def _complaint(configuration: Configuration, entry: Optional[Service], logs_in: bool) -> Optional[str]:
    if not configuration.check:
        return None
    command, environment = list(configuration.check), dict(configuration.environment)
    tokens = entry["tokens"] if entry else []
    may_log_in = bool(entry and tokens and logs_in and guard.admits(entry))
    if tokens and not may_log_in and configuration.sites is None:
        return None  # nothing is known that would keep this server's check from logging in
    is_partial = not may_log_in and (bool(tokens) or has_token_keys(configuration))
    if is_partial:
        environment.update(NO_TOKEN)
    elif tokens:
        groups = sorted({each for used in tokens for each in token.groups_of(used["type"], used["group"])})
        command = ["runuser", "-u", "root", "-g", "root", *(f"-G{each}" for each in groups), "--", *command]
    # Without a terminal, so that it cannot ask for a password.
    checked = commands.Started(command, environment).finish(CHECK_SECONDS)
    return None if checked.status == 0 or (is_partial and KEY_NOT_LOADED.search(checked.stdout)) else checked.complaint


def _of(site: Site, pair: Pair, coming: Coming) -> Iterator[Fault]:
    certificate, location, uri = pair["certificate"], pair["key"], _uri(pair["key"])
    own_files = [each for each in (certificate, pair["chain"], location) if each and each.startswith("/")]
    if any("$" in each for each in own_files):  # nginx then loads them at each handshake
        return
    paths = [os.path.realpath(file_of(site)), *site["snippets"], *own_files]
    missing = [each for each in own_files if not os.path.exists(each)]
    if missing:
        yield Fault(f"{missing[0]}, which {title_of(site)} needs, does not exist", paths)
    elif site["password"].get("typed") and (not certificate or _is_encrypted(location)):
        advice = site["password"]["typed"]
        yield Fault(f"someone would have to type the password of {location}, for {title_of(site)}. {advice}", [])
    elif certificate and certificate.startswith("/"):
        leaf = leaf_in(certificate)
        wanted = coming.get(certificate) or (leaf and leaf.public_key)
        held = _in_token(uri, coming) if uri else _in_file(location, pair.get("password", site["password"]), coming)
        if not wanted and "-----BEGIN" not in _text(certificate):
            yield Fault(f"{certificate}, which {title_of(site)} needs, holds no certificate", paths)
        elif wanted and held and all(wanted.bits != each.bits for each in held):
            text = f"the key {uri or location} does not match the certificate {certificate}, for {title_of(site)}"
            yield Fault(
                text + (COPIED_LINES if coming and certificate.startswith(CONFIGURATION) else ""), paths, bool(uri)
            )
        elif wanted and uri and _is_lost(uri, wanted, bool(held)):
            yield Fault(f"the key {uri}, which {title_of(site)} needs, is not in the token", paths, True)


def _uri(location: str) -> Optional[str]:
    """That of a key in a token, however the server's configuration names it."""
    text = re.sub(r"^(engine:\w+|store):", "", key_uris.pointed_at(_text(location)) or location)
    return text if text.startswith("pkcs11:") else None


def _in_token(uri: str, coming: Coming) -> List[PublicKey]:
    """Empty if the token does not show it without a login."""
    wanted = key_uris.attributes(uri)
    label = wanted.get("object", b"").decode("utf-8", "replace")
    if "id" not in wanted and label in coming:
        return [coming[label]]
    return [
        shown.key
        for each in _named_in(uri)
        for shown in surroundings.shown_keys(each)
        if (shown.id == wanted["id"] if "id" in wanted else shown.label == label)
    ]


def _is_lost(uri: str, key: PublicKey, is_shown: bool) -> bool:
    """That is known only of keys that the collection has recorded."""
    records = [record for each in _named_in(uri) for record in _records(each)]
    return any(
        each.get("fingerprint") == key.fingerprint and (each["presence"] == key_records.GONE or not is_shown)
        for each in records
    )


def _named_in(uri: str) -> List[Token]:
    return [each for each in _tokens() if key_uris.attributes(uri).get("token") == each.info.label.encode()]


_tokens = cached(surroundings.readable_tokens)


@cached
def _records(held: Token) -> List[Record]:
    with contextlib.suppress(HostError):  # a damaged record is a finding of its own
        return list(key_records.describe(held).values())
    return []


def _in_file(path: str, password: Record, coming: Coming) -> List[PublicKey]:
    """Empty if the password does not open it, since the server may ask its program in other words."""
    text = _text(path)
    if path not in coming and _is_encrypted(path):
        source = {f"import_password_{key}": value for key, value in password.items()}
        try:
            text = sources.unlock({"import_path": path, "import_password": None, **source}).stdout
        except HostError:
            return []
    key = coming.get(path) or _public_half(text)
    return [key] if key else []


def _is_encrypted(path: str) -> bool:
    return os.path.isfile(path) and sources.is_encrypted(path)


@functools.lru_cache(maxsize=None)
def _public_half(text: str) -> Optional[PublicKey]:
    """OpenSSL is started only for the forms that we do not read ourselves."""
    if "PRIVATE KEY-----" not in text:
        return None
    with contextlib.suppress(HostError):
        return keys.private_from_pem(text).public
    with contextlib.suppress(HostError):
        command = ["openssl", "pkey", "-pubout", "-outform", "DER", "-passin", "pass:"]
        return PublicKey(commands.run(command, stdin=disk.encode(text), env=openssl.SOFTWARE_ONLY).raw)
    return None


def _text(path: Optional[str]) -> str:
    return disk.read_text(path) or "" if path and os.path.isfile(path) else ""
