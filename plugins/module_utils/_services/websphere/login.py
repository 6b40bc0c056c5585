# SPDX-License-Identifier: GPL-3.0-or-later
"""The administrator's login in soap.client.props. stopServer.sh reads it from there or from its command line."""

import os

from ..._base.errors import HostError
from ..._base.parsers import java_properties
from ..._base.shapes import Record
from ..._keys.pkcs11 import pin_files
from ..._ledger.changes import Change, differs
from ..._system import disk
from ..._system.disk import FileState
from .profile import Profile


def store(change: Change, profile: Profile, options: Record) -> bool:
    """False if check mode kept it from being written."""
    if not options["admin_user"] and not options["admin_password"]:
        return True
    if not options["admin_user"] or not options["admin_password"]:
        raise HostError("Set both admin_user and admin_password, or neither.")
    path = os.path.realpath(os.path.join(profile.path, "properties/soap.client.props"))
    login = {
        "com.ibm.SOAP.securityEnabled": "true",
        "com.ibm.SOAP.loginUserid": options["admin_user"],
        "com.ibm.SOAP.loginPassword": pin_files.xor_encoded(options["admin_password"].encode()),
    }
    current, text = disk.read_state(path), disk.read_text(path) or ""
    wanted = FileState(disk.encode(java_properties.edited(text, login, "websphere")), 0o600)
    if current is None or java_properties.SET in text or not differs(path, wanted):
        change.write_file(path, wanted, secret=True)
    else:
        # The journal keeps no copy of a secret. This edit needs none, since the file holds what it replaced.
        change.show_file(path, wanted, secret=True)
        if change.begin(f"write {path}"):
            change.journal.record("websphere_login", path=path, mode=current.mode, size=len(current.content))
            disk.write_state(path, disk.inherit(wanted, current))
    return not differs(path, wanted)


def undo(entry: Record) -> None:
    """A file that someone has added to since stays private."""
    current = disk.read_state(entry["path"])
    if current and not current.link:
        content = disk.encode(java_properties.restored(disk.read_text(entry["path"]) or ""))
        mode = entry["mode"] if len(content) == entry["size"] else current.mode
        disk.write_state(entry["path"], current._replace(content=content, mode=mode))
