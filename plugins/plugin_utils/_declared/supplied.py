# SPDX-License-Identifier: GPL-3.0-or-later
"""The files on the controller that a declaration names."""

import contextlib
from collections.abc import Callable

from ...module_utils._base.shapes import Record
from .._ansible import warn
from .._errors import InputError, at
from . import key_material

HOST_KEYS = ("import_password_file", "import_password_command", "import_label", "import_service")


class Files:
    def __init__(self, read_file: Callable[[str], bytes | None]) -> None:
        self._read_file = read_file

    def of_certificate(self, entry: Record) -> Record:
        supplied: Record = {}
        chain = ""
        # With `issuer: ca` the file may be named before the CA has answered.
        awaited = entry["issuer"] == "ca" and not (entry["certificate"] and self._read_file(entry["certificate"]))
        may_be_there = entry["remote_src"] and not awaited
        on_host = [key for key in ("certificate", "chain") if may_be_there and (entry[key] or "").startswith("/")]
        supplied.update({"certificate_files": [self._on_either_side(entry[key]) for key in on_host]} if on_host else {})
        entry = {**entry, **dict.fromkeys(on_host)}
        if entry["certificate"] and not awaited:
            chain = self.certificates(entry["certificate"])
        if entry["import_key"] and entry["remote_src"]:
            supplied.update({key: entry[key] for key in HOST_KEYS if entry[key]})
            supplied.update(import_path=entry["import_key"], import_password=entry["import_password"])
        elif entry["import_key"]:
            with at(entry["import_key"]):
                data = self.required(entry["import_key"])
                supplied["import_pem"], bundled = key_material.private_key(data, entry["import_password"])
            chain = chain or ("" if entry["issuer"] == "self" else bundled)
        if entry["chain"] and (chain or "import_path" in supplied or on_host):
            chain += self.certificates(entry["chain"])
        elif entry["chain"] and not awaited:
            raise InputError("`chain` needs the `certificate` that it belongs to.")
        if awaited and entry["certificate"]:
            supplied["awaited_file"] = entry["certificate"]
        return {**supplied, "certificate_pem": chain or None}

    def _on_either_side(self, path: str) -> Record:
        """The controller may have an unrelated file at this path, so the host checks which of the two fits the key."""
        with contextlib.suppress(InputError, OSError):
            return {"path": path, "pem": self.certificates(path)}
        return {"path": path}

    def optional(self, path: str) -> bytes | None:
        return self._read_file(path)

    def required(self, path: str) -> bytes:
        data = self._read_file(path)
        if data is None:
            raise InputError("there is no such file on the controller. A relative path starts at the inventory.")
        return data

    def certificates(self, path: str) -> str:
        with at(path):
            return key_material.certificates(self.required(path), lambda said: warn(f"{path}: {said}"))
