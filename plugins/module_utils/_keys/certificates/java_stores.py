# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading JKS, JCEKS and PKCS#12 key stores with a JDK's own keytool."""

import contextlib
import os
import re
from typing import Callable, Dict, Iterator, List, Optional, Tuple

from ..._base.connectors import KeyStore
from ..._base.errors import HostError
from ..._base.x509 import certificates
from ..._base.x509.certificates import Certificate
from ..._system import accounts, commands, disk

TYPES = {b"\xfe\xed\xfe\xed": "JKS", b"\xce\xce\xce\xce": "JCEKS"}
IN_MEMORY = "/dev/shm"
Keytool = Callable[..., str]


class Unopened(HostError):
    """A key file could not be opened. Another password may work."""


def type_of(path: str) -> Optional[str]:
    """None for PKCS#12, and for any other file."""
    return TYPES.get(disk.encode(disk.read_text(path) or "")[:4])


def keys_in(store: KeyStore, java_home: Optional[str], user: str) -> Dict[str, List[Certificate]]:
    """The chain of each private key, by its alias."""
    with _opened(store, java_home, user) as (keytool, folder):
        return _listed(keytool, folder, store)


@contextlib.contextmanager
def exported(store: KeyStore, java_home: Optional[str], user: Optional[str]) -> Iterator[Tuple[str, str]]:
    """A PKCS#12 file with that one key, and its password. The alias can be left out for a store with one key."""
    with _opened(store, java_home, user) as (keytool, folder):
        aliases = list(_listed(keytool, folder, store))
        fitting = [each for each in aliases if each.lower() == (store.alias or each).lower()]
        if len(fitting) != 1:
            wanted = f"no key with the alias {store.alias!r}" if store.alias else f"{len(aliases)} private keys"
            raise HostError(f"{store.path} has {wanted}. Set import_label to one of: {', '.join(aliases) or 'none'}.")
        source = ["-srckeystore", f"{folder}/store", "-srcstoretype", type_of(store.path) or "PKCS12"]
        source += ["-srcstorepass:file", f"{folder}/own", "-srckeypass:file", f"{folder}/key", "-srcalias", fitting[0]]
        target = ["-destkeystore", f"{folder}/one.p12", "-deststoretype", "PKCS12"]
        target += ["-deststorepass:file", f"{folder}/new", "-destkeypass:file", f"{folder}/new"]
        keytool("-importkeystore", "-noprompt", *source, *target)
        yield f"{folder}/one.p12", disk.read_text(f"{folder}/new") or ""


def _listed(keytool: Keytool, folder: str, store: KeyStore) -> Dict[str, List[Certificate]]:
    kind = type_of(store.path) or "PKCS12"
    shown = keytool(
        "-list", "-rfc", "-keystore", f"{folder}/store", "-storetype", kind, "-storepass:file", f"{folder}/own"
    )
    entries = (each.partition("\n") for each in re.split(r"(?m)^Alias name: ", shown)[1:])
    return {alias: certificates.from_pem(rest) for alias, _end, rest in entries if "PrivateKeyEntry" in rest}


@contextlib.contextmanager
def _opened(store: KeyStore, java_home: Optional[str], user: Optional[str]) -> Iterator[Tuple[Keytool, str]]:
    """keytool runs as the service's user, or else as its owner, and gets only a store that this user can read."""
    program = os.path.join(java_home, "bin/keytool") if java_home else commands.which("keytool")
    if not (program and os.path.exists(program)):
        raise HostError(
            f"{store.path} needs Java's keytool, and there is none {'in ' + java_home if java_home else 'on the PATH'}."
        )
    owner = user or accounts.owner_of(os.path.realpath(program))
    try:
        with accounts.acting_as(user or accounts.user_name()):
            content = disk.read_text(store.path) if os.path.isfile(store.path) else None
    except PermissionError:
        content = None
    if content is None:
        raise HostError(f"{store.path} is not a file that {user or 'root'} can read.")
    command = commands.as_user(owner, [program, "-J-Duser.language=en", "-J-Dfile.encoding=UTF-8"])

    def keytool(*words: str) -> str:
        done = commands.run([*command, *words], check=False, env={"LC_ALL": "C.UTF-8"})
        if done.status != 0:
            reason = re.findall(r"keytool error: (.*)", done.stdout + done.stderr) or [done.complaint]
            raise Unopened(f"{store.path} cannot be opened. Are its passwords right? {reason[0]}")
        return done.stdout

    with disk.scratch("keytool", IN_MEMORY) as folder:
        texts = {"store": content, "new": os.urandom(12).hex()}
        texts.update(own=f"{store.password or ''}\n", key=f"{store.key_password or store.password or ''}\n")
        for name, text in texts.items():
            disk.write_state(f"{folder}/{name}", disk.FileState(disk.encode(text), 0o600, *accounts.ids(owner)))
        os.chown(folder, *accounts.ids(owner))
        yield keytool, folder
