# SPDX-License-Identifier: GPL-3.0-or-later
"""Packing a token's backup for the controller, and making it a backup of another host. Only the hosts decrypt it."""

import base64
import json
import os
import sys
from typing import Dict, Optional

from .._base import archives
from .._base.errors import HostError
from .._base.shapes import Record
from .._keys.pkcs11 import backup, folders, secure_keys, softhsm
from .._keys.pkcs11.token import Token
from .._ledger import records
from .._ledger.changes import Change
from .._system import access, accounts, commands, disk


def pack(token: Token, copy: str, keys: archives.Keys) -> Record:
    about = backup.describe(copy)
    files = {
        os.path.relpath(path, copy): (disk.read_state(path) or disk.FileState()) for path in folders.all_files(copy)
    }
    contents = {name: base64.b64encode(state.content).decode() for name, state in files.items()}
    inside = [os.path.relpath(parent, copy) for parent, _folders, _files in os.walk(copy)]
    data = _cipher("-e", json.dumps({"about": about, "folders": inside, "files": contents}).encode(), keys)
    told = {"type": token.type, "label": token.info.label, "taken": about["taken"], "byte_order": sys.byteorder}
    told.update({"master_keys": about["master_keys"]} if about["master_keys"] else {})
    told["keys"] = about["keys"]
    name = os.path.basename(os.path.dirname(copy))
    return {"name": name, "text": archives.sealed(told, base64.b64encode(data).decode(), keys)}


def unpack(change: Change, token: Token, token_id: Optional[str], declared: Record, options: Record) -> Optional[str]:
    """Returns the copy of the token's folder. None in check mode, unless it is there already."""
    text, keys = options["archives"][declared["name"]], archives.keys_from(options["archive_keys"][declared["name"]])
    try:
        archive = archives.parse(text)
        archives.require_of(archive, {**declared, "type": token.type})
        if archive["token"]["byte_order"] != sys.byteorder:
            raise HostError("it was taken on another kind of processor, whose token files this one cannot read.")
    except HostError as error:
        raise HostError(f"The archive for the {token}: {error}") from None
    secure_keys.require_usable(token, archive["token"].get("master_keys", []), archive["token"]["taken"])
    name = "archive-" + archive["checksum"][:12]
    unpacked = [copy for copy in folders.backups() if os.path.basename(os.path.dirname(copy)) == name]
    if unpacked or change.check_mode:
        return unpacked[0] if unpacked else None
    held = json.loads(_cipher("-d", base64.b64decode(archive["data"]), keys).decode())
    about = {**held["about"], **_place(token, token_id, held["about"]), "on_request": True}
    change.begin(f"unpack the archive of {about['taken']}")
    home = records.path("backups", about["token"], name)
    disk.require_space(records.ROOT, len(text))
    records.save(f"{home}/backup.json", about)
    _write(f"{home}/incomplete", held, token.group)
    os.rename(f"{home}/incomplete", f"{home}/folder")
    return f"{home}/folder"


def _place(token: Token, token_id: Optional[str], about: Record) -> Dict[str, str]:
    """The folder can have another path here. SoftHSM names it after the token's serial number."""
    if token.uses_pkcsslotd:
        return {"token": token_id or token.id, "source": token.folder or about["source"]}
    if not token.folder and token_id not in (None, about["token"]):
        raise HostError(f"This host has another {token}, which is damaged. Move its folder away, and restore again.")
    return {"source": os.path.join(softhsm.token_root(), os.path.basename(about["source"]))}


def _write(top: str, held: Record, group: str) -> None:
    """For this host's group, whose number can differ."""
    gid = accounts.group_id(group)
    for name in [*held["folders"], *held["files"]]:
        if os.path.isabs(name) or ".." in name.split("/"):
            raise HostError(f"The archive has the file {name!r}, which is outside its token.")
    for name in held["folders"]:
        disk.make_folder(os.path.normpath(os.path.join(top, name)), 0o700)
    for name, content in held["files"].items():
        disk.write_state(os.path.join(top, name), disk.FileState(base64.b64decode(content), 0o600))
    for path, is_folder, found in access.tree(top):
        wanted = access.Access(found.uid, found.gid if gid is None else gid, 0o770 if is_folder else 0o660)
        access.correct(access.Fault(path, found, wanted))


def _cipher(direction: str, data: bytes, keys: archives.Keys) -> bytes:
    with disk.scratch("archive") as folder:
        path = os.path.join(folder, "data")
        disk.write_state(path, disk.FileState(data, 0o600))
        words = ["openssl", "enc", direction, "-aes-256-cbc", "-pbkdf2", "-in", path, "-pass", "stdin"]
        return commands.run(words, stdin=keys.cipher.hex().encode() + b"\n").raw
