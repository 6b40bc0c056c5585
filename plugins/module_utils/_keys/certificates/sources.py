# SPDX-License-Identifier: GPL-3.0-or-later
"""Keys and certificates that are already on the host, in files that are not ours."""

import hashlib
import os
import re
from typing import Callable, Iterator, List, Optional, Tuple, TypeVar

from ..._base.connectors import KeyStore
from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._base.x509 import certificates, keys
from ..._base.x509.certificates import Certificate
from ..._base.x509.keys import PrivateKey, PublicKey
from ..._ledger import records
from ..._system import commands, disk
from . import java_stores
from .java_stores import Unopened

PRIVATE_KEY = re.compile(r"-----BEGIN ([A-Z0-9 ]*PRIVATE KEY)-----.*?-----END \1-----[ \t\r]*\n?", re.DOTALL)
PASSWORD_OPTIONS: Record = {
    "import_password": {"type": "str", "no_log": True},
    "import_password_file": {"type": "path", "no_log": False},
    "import_password_command": {"type": "list", "elements": "str", "no_log": False},
}
Imported = Tuple[PrivateKey, List[Certificate]]
Opened = TypeVar("Opened")


def holds_key(path: str) -> bool:
    """What is not PEM is taken for PKCS#12 or a key database."""
    text = disk.read_text(path)
    return bool(text and ("-----BEGIN" not in text or PRIVATE_KEY.search(text)))


def is_encrypted(path: str) -> bool:
    found = PRIVATE_KEY.search(disk.read_text(path) or "")
    return bool(found and "ENCRYPTED" in found.group())


def read_key(declared: Record) -> Imported:
    """From `import_path`, with the certificates that are beside it in the file."""
    path = declared["import_path"]
    if not os.path.exists(path):
        raise HostError(f"The key to import, {path}, does not exist on the host.")
    if is_for_keytool(declared):
        return _with_a_password(declared, lambda password: _from_java_store(declared, password))
    if declared.get("import_tool"):
        return _from_key_database(path, declared)
    return _imported(path, unlock(declared))


def is_for_keytool(declared: Record) -> bool:
    """GSKit's key databases have a stash in place of a password."""
    has_password = any(declared.get(each) for each in PASSWORD_OPTIONS)
    is_by_alias = declared.get("import_label") and has_password
    return bool(declared.get("import_service") or is_by_alias or java_stores.type_of(declared["import_path"]))


def unlock(declared: Record) -> commands.Finished:
    """What OpenSSL prints of the PEM or PKCS#12 file in `import_path`, with the first password that opens it."""
    return _with_a_password(declared, lambda password: _opened(declared["import_path"], password))


def _with_a_password(declared: Record, opening: Callable[[str], Opened]) -> Opened:
    complaint = None
    for password in _passwords(declared):
        try:
            return opening(password)
        except Unopened as failure:
            complaint = failure
    raise complaint or HostError(f"{declared['import_password_file']} is empty.")


def as_pkcs8(block: str) -> str:
    """Of an unencrypted key in any PEM form."""
    if "-----BEGIN PRIVATE KEY" in block or "ENCRYPTED" in block:
        return block
    return commands.run(["openssl", "pkey"], stdin=disk.encode(block)).stdout


def read_certificates(files: List[Record], key: Optional[PublicKey]) -> List[Certificate]:
    """Each file has its `path`, and the `pem` of the controller's file of that name. That one counts if it fits."""
    sent = [certificates.from_pem(each.get("pem") or "") for each in files]
    fits = any(key in (None, each.public_key) for chain in sent for each in chain)
    found: List[Certificate] = []
    for each, from_controller in zip(files, sent):
        text = None if fits and from_controller else disk.read_text(each["path"])
        unread = re.findall("-----BEGIN (PKCS.*7.*|CMS)-----", text or "")
        if unread:
            raise HostError(f"{each['path']} holds a {unread[0]} block. Convert it, or put the file on the controller.")
        chain = from_controller if text is None else certificates.from_pem(text)
        if not chain:
            where = "is neither on the host nor on the controller" if text is None else "holds no PEM certificate"
            raise (Missing if text is None else HostError)(f"{each['path']} {where}.")
        found += chain
    return found


class Missing(HostError):
    """A certificate file is missing, which matters only until the certificate is installed."""


def note(name: str, path: str, key: PublicKey, alias: Optional[str] = None) -> None:
    """Records that this file's key has been imported into a token."""
    noted = {**_note(name, path), "algorithm": key.spec, "fingerprint": key.fingerprint}
    noted.update({"alias": alias} if alias else {})
    if records.load(_path(name)) != noted:
        records.save(_path(name), noted)


def is_imported(name: str, path: str) -> bool:
    """Whether the file, with its current content, has been imported."""
    return _note(name, path).items() <= (records.load(_path(name)) or {}).items()


def has_nothing_new(declared: Record) -> bool:
    """For a Java key store, which takes a JVM to read, and whose password may have left the configuration."""
    name = declared["name"]
    is_same_key = (records.load(_path(name)) or {}).get("alias") == declared.get("import_label")
    return is_for_keytool(declared) and is_imported(name, declared["import_path"]) and is_same_key


def _note(name: str, path: str) -> Record:
    return {"certificate": name, "path": path, "digest": digest(path)}


def digest(path: str) -> str:
    return digest_of((os.path.isfile(path) and disk.read_text(path)) or "")


def digest_of(text: str) -> str:
    return hashlib.sha256(disk.encode(text)).hexdigest()


def remaining() -> List[Record]:
    """A file's key is unknown if another program has rewritten it since, or if 1.1.0 made the record."""
    found = []
    for each in (each for each in records.load_all("imports") if holds_key(each["path"])):
        known = each if digest(each["path"]) == each["digest"] else {}
        about_key = {fact: known.get(fact) for fact in ("algorithm", "fingerprint")}
        found.append({"certificate": each["certificate"], "path": each["path"], **about_key})
    return found


def forget(name: str, path: Optional[str] = None) -> None:
    """With `path`, only if its key was last imported from there."""
    if path is None or (records.load(_path(name)) or {}).get("path") == path:
        disk.remove(_path(name))


def _path(name: str) -> str:
    return records.path("imports", name + ".json")


def _passwords(declared: Record) -> Iterator[str]:
    if declared.get("import_password_command"):
        command = declared["import_password_command"]
        asked = commands.run(command, check=False)
        if asked.status != 0:  # what it printed may be the password
            raise HostError(f"import_password_command, {command[0]}, ended with status {asked.status}.")
        yield asked.stdout.partition("\n")[0].rstrip("\r")
    elif declared.get("import_password_file"):
        text = disk.read_text(declared["import_password_file"])
        if text is None:
            raise HostError(f"import_password_file, {declared['import_password_file']}, does not exist on the host.")
        yield from filter(None, re.split(r"\r?\n", text))
    else:
        yield declared["import_password"] or ""


def _opened(path: str, password: str) -> commands.Finished:
    text, secret = disk.read_text(path) or "", disk.encode(password) + b"\n"
    if "-----BEGIN" in text:
        opened = commands.run(["openssl", "pkey", "-in", path, "-passin", "stdin"], check=False, stdin=secret)
    else:
        unpack = ["openssl", "pkcs12", "-in", path, "-nodes", "-info", "-passin", "stdin"]
        opened = commands.run(unpack, check=False, stdin=secret)
        if opened.status != 0 and "unsupported" in opened.stderr:
            opened = commands.run([*unpack, "-legacy"], check=False, stdin=secret)
    if opened.status != 0:
        reason = commands.last_lines(opened.stderr, 2)
        raise Unopened(f"{path} cannot be opened. Is the password right, and is it a PEM or PKCS#12 key? {reason}")
    return opened


def _imported(path: str, opened: commands.Finished) -> Imported:
    text = disk.read_text(path) or ""
    return keys.private_from_pem(opened.stdout), certificates.from_pem(text if "-----BEGIN" in text else opened.stdout)


def _from_java_store(declared: Record, password: str) -> Imported:
    store = KeyStore(declared["import_path"], declared.get("import_label"), password, declared.get("key_password"))
    with java_stores.exported(store, declared.get("java_home"), declared.get("java_user")) as (path, its_password):
        return _imported(path, _opened(path, its_password))


def _from_key_database(path: str, declared: Record) -> Imported:
    """By GSKit's tool, which opens it with the stash beside it."""
    if not declared.get("import_label"):
        raise HostError(f"{path} is a key database. Name the key in it with import_label.")
    with disk.scratch("export") as folder:
        exported, password = os.path.join(folder, "key.p12"), os.urandom(12).hex()
        source = ["-db", path, "-stashed", "-label", declared["import_label"]]
        target = ["-target", exported, "-target_type", "pkcs12", "-target_pw", password]
        commands.run([declared["import_tool"], "-cert", "-export", *source, *target], hidden=[password])
        return _imported(exported, _opened(exported, password))
