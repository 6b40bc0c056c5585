# SPDX-License-Identifier: GPL-3.0-or-later
"""A CMS key database and its stash. It is changed as a copy, which then replaces it."""

import contextlib
import os
from typing import Dict, Iterator, List, Optional

from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._base.x509 import certificates
from ..._keys.certificates import installed, pkcs12
from ..._ledger import ownership
from ..._ledger.changes import Change
from ..._system import accounts, disk
from ..._system.disk import FileState
from . import gskit

OPTIONS: Dict[str, Record] = {
    "home": {"type": "str", "default": "/opt/IBM/HTTPServer"},
    "path": {"type": "str", "required": True},
    "password": {"type": "str", "no_log": True},
    "reader": {"type": "str"},
    "signers": {"type": "list", "elements": "str", "default": []},
    "key_file_certificates": {"type": "list", "elements": "str", "default": [], "no_log": False},
}
ENDINGS = (".kdb", ".rdb", ".sth")


def signer_label(certificate: certificates.Certificate) -> str:
    return f"zlinux-signer-{certificate.fingerprint[:16]}"


def key_label(name: str, fingerprint: str) -> str:
    """A renewed certificate gets a new one, so the old one can serve until the server has been verified."""
    return f"zlinux-{name}-{fingerprint[:16]}"


def converge(change: Change, options: Record) -> Record:
    program, path = gskit.tool(options["home"]), disk.plain_path(options["path"])
    if not path.endswith(".kdb"):
        raise HostError(f"The key database {path} must end in .kdb.")
    exists, stashed = os.path.exists(path), os.path.exists(path[:-4] + ".sth")
    if exists and not stashed and not options["password"]:
        raise HostError(f"{path} has no stash beside it, so its `password` is needed.")
    if path.startswith(ownership.CONFIGURATION + "/"):
        for ending in ENDINGS:
            change.repair_file(path[:-4] + ending, _readable(b"", options["reader"]))
    chains = {name: installed.chain(name) for name in options["key_file_certificates"]}
    keys = {key_label(name, chain[0].fingerprint): name for name, chain in chains.items() if chain}
    trusted = [each for pem in options["signers"] for each in certificates.from_pem(pem)]
    signers = {signer_label(each): each for each in trusted}
    present = labels(program, path) if exists and stashed else []
    steps = [
        *([] if stashed and exists else ["stash its password" if exists else "create it"]),
        *(f"add {label}" for label in [*signers, *keys] if label not in present),
        # Each signer is trusted to vouch for clients, so one that is no longer declared goes.
        *(f"remove {label}" for label in present if label.startswith("zlinux-signer-") and label not in signers),
    ]
    if change.check_mode and options["key_file_certificates"] and not (keys and set(keys) <= set(present)):
        pkcs12.require_readable("GSKit")
    if steps:
        change.show(path, "", "".join(step + "\n" for step in steps))
    if steps and change.begin(f"{path}: {', '.join(steps)}"):
        with _copy(change, path, options["reader"]) as copy:
            open_copy(program, copy, options["password"])
            fill(program, copy, signers, keys)
        present = labels(program, path)
    return {"labels": present}


def labels(program: str, path: str) -> List[str]:
    listed = gskit.listing(program, path)
    # No source gives the exit status for an empty database.
    if listed.status != 0 and not gskit.EMPTY.search(listed.stdout + listed.stderr):
        raise HostError(f"gskcapicmd cannot list {path}, and ends with status {listed.status}: {listed.complaint}")
    return gskit.labels(listed.stdout)


@contextlib.contextmanager
def _copy(change: Change, path: str, reader: Optional[str]) -> Iterator[str]:
    with disk.scratch("kdb") as folder:
        pairs = {path[:-4] + ending: os.path.join(folder, "key" + ending) for ending in ENDINGS}
        for real, copy in pairs.items():
            disk.write_state(copy, disk.read_state(os.path.realpath(real)))
        yield pairs[path]
        for real, copy in pairs.items():
            made = disk.read_state(copy)
            if made:
                state = FileState(made.content) if os.path.exists(real) else _readable(made.content, reader)
                # The stash never changes, so the journal never needs a copy of it.
                change.write_file(os.path.realpath(real), state, real.endswith(".sth"))


def _readable(content: bytes, reader: Optional[str]) -> FileState:
    return FileState(content, 0o640, 0, accounts.ids(reader)[1])


def open_copy(program: str, copy: str, given: Optional[str]) -> None:
    password = given or os.urandom(18).hex()
    if not os.path.exists(copy):
        gskit.run(
            program, "-keydb", "-create", "-db", copy, "-pw", password, "-type", "cms", "-stash", hidden=[password]
        )
    elif not os.path.exists(copy[:-4] + ".sth"):
        gskit.run(program, "-keydb", "-stashpw", "-db", copy, "-pw", password, hidden=[password])


def fill(program: str, copy: str, signers: Dict[str, certificates.Certificate], keys: Dict[str, str]) -> None:
    present, source, database = labels(program, copy), copy + ".source", ("-db", copy, "-stashed")
    for label in present:
        if label.startswith("zlinux-signer-") and label not in signers:
            gskit.run(program, "-cert", "-delete", *database, "-label", label)
    for label in (label for label in signers if label not in present):
        disk.write_state(source, FileState(certificates.to_pem([signers[label]]).encode()))
        gskit.run(program, "-cert", "-add", *database, "-label", label, "-file", source, "-trust", "enable")
    for label in (label for label in keys if label not in present):
        places = installed.paths(keys[label])
        import_key(program, copy, label, places.certificate, places.key)
    missing = sorted({*signers, *keys} - set(labels(program, copy)))
    if missing:
        raise HostError(f"gskcapicmd reported success, but does not list {', '.join(missing)}.")


def import_key(program: str, copy: str, label: str, chain_file: str, key_file: str) -> None:
    source, password = copy + ".source.p12", os.urandom(12).hex()
    bundle = pkcs12.export("GSKit", chain_file, key_file, label, password)
    disk.write_state(source, FileState(bundle, mode=0o600))
    target = ("-target", copy, "-target_stashed")
    gskit.run(program, "-cert", "-import", "-file", source, "-pw", password, *target, hidden=[password])
