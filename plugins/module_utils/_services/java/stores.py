# SPDX-License-Identifier: GPL-3.0-or-later
"""Key stores and trust stores that are files."""

import os
import re
from typing import List, Optional

from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._base.x509 import certificates
from ..._keys.certificates import installed, pkcs12
from ..._ledger.changes import Change
from ..._system import accounts, commands, disk
from ..._system.disk import FileState
from .jdks import Jdk

# Java insists on one. It protects nothing: a key store is as private as the key file that it was made from.
USUAL_PASSWORD = "changeit"
OUR_ALIAS = re.compile(r"zlinux-[0-9a-f]{16}")


def key_store(jdk: Jdk, certificate: str, path: str, user: Optional[str], change: Change) -> Optional[FileState]:
    """A declared key file as PKCS#12. No two exports are alike, so one that holds the right chain is kept."""
    places, chain = installed.paths(certificate), installed.chain(certificate)
    password = ["pass:" + USUAL_PASSWORD]
    current = disk.read_state(path)
    if current and certificate not in change.coming:
        held = commands.run(["openssl", "pkcs12", "-in", path, "-nokeys", "-passin", *password], check=False).stdout
        if certificates.from_pem(held) == chain:
            return FileState(current.content, 0o600, *accounts.ids(user))
    if change.check_mode:
        if jdk.major >= 11:
            pkcs12.require_readable("Java")
        return FileState(b"\0", 0o600)
    # Before version 11, Java reads only the older ciphers.
    older = ["-keypbe", "PBE-SHA1-3DES", "-certpbe", "PBE-SHA1-3DES", "-macalg", "sha1"] if jdk.major < 11 else []
    packed = pkcs12.export("Java", places.certificate, places.key, certificate, USUAL_PASSWORD, older)
    return FileState(packed, 0o600, *accounts.ids(user))


def trust_store(jdk: Jdk, wanted: Record, path: str) -> Optional[FileState]:
    """Entries that others made stay. Ours are named by their fingerprint."""
    trusted = {f"zlinux-{each.fingerprint[:16]}": each for pem in wanted["certificates"] for each in _parsed(pem)}
    current = disk.read_state(path)
    if not current and not trusted and not wanted["awaited"]:
        return None
    owner = accounts.owner_of(jdk.tool("java"))
    with disk.scratch("trust") as folder:
        copy, ids = os.path.join(folder, "store"), accounts.ids(owner)
        os.chown(folder, *ids)

        def keytool(*words: str) -> str:
            store = ["-keystore", copy, "-storetype", wanted["type"].upper()]
            answers = f"{wanted['password'] or USUAL_PASSWORD}\n".encode() * 2
            done = commands.run(commands.as_user(owner, [jdk.tool("keytool"), *words, *store]), False, answers)
            if done.status != 0:
                raise HostError(f"keytool cannot use the trust store {path}: {commands.last_lines(done.stdout, 2)}")
            return done.stdout

        if current:
            disk.write_state(copy, FileState(current.content, 0o600, *ids))
        elif not trusted:
            # Its service has to start before its peers have certificates, and keytool cannot make an empty store.
            keytool("-genkeypair", "-alias", "placeholder", "-keyalg", "RSA", "-dname", "CN=placeholder")
            keytool("-delete", "-alias", "placeholder")
        present = set(OUR_ALIAS.findall(keytool("-list"))) if current else set()
        for alias in sorted(present - set(trusted)):
            keytool("-delete", "-alias", alias)
        for alias in sorted(set(trusted) - present):
            source = os.path.join(folder, alias)
            disk.write_state(source, FileState(trusted[alias].encoded, 0o600, *ids))
            keytool("-importcert", "-noprompt", "-alias", alias, "-file", source)
        made = disk.read_state(copy)
    return FileState(made.content if made else b"", mode=None if current else 0o644)


def _parsed(pem: str) -> List[certificates.Certificate]:
    found = certificates.from_pem(pem)
    if not found:
        raise HostError("An item of the trust store's `certificates` holds no PEM certificate.")
    return found
