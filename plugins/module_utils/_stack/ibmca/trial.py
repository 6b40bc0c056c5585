# SPDX-License-Identifier: GPL-3.0-or-later
"""A change to the system's openssl.cnf, which the host undoes by itself unless a new SSH login confirms it.

sshd reads that file at every login. The earlier version waits beside it, and a timer moves it back. Confirming
deletes it, so of the two exactly one can happen. Neither needs OpenSSL or Python, and the timer survives a reboot.
"""

import os
from typing import List, Optional

from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._ledger import records
from ..._ledger.changes import Change
from ..._system import commands, disk, processes, systemd
from ..._system.disk import FileState

NAME = "zlinux-crypto-ibmca-undo"
TIMER = f"{NAME}.timer"
UNITS = {
    "timer": "[Timer]\nOnActiveSec={seconds}\nAccuracySec=1\n\n[Install]\nWantedBy=timers.target\n",
    "service": 'ConditionPathExists={earlier}\n\n[Service]\nType=oneshot\nExecStart=/bin/mv -f "{earlier}" "{path}"\n',
}
UNIT_START = (
    "# Managed by zlinux.crypto\n[Unit]\nDescription=Undo a change to openssl.cnf that no SSH login confirmed\n"
)


def outcome() -> Optional[str]:
    """`unconfirmed` while the timer runs, `undone` after it, and None otherwise."""
    record = _load()
    if record is None:
        return None
    if os.path.exists(_earlier(record["path"])):
        return "unconfirmed"
    return None if disk.read_text(record["path"]) == record["text"] else "undone"


def require_ssh() -> None:
    if not _login_starts():
        raise HostError("System-wide ibmca has to be confirmed by a new SSH login, and this connection is not SSH.")


def begin(change: Change, path: str, text: str, seconds: int) -> None:
    """After an interrupted trial the earlier version is kept, since it is the last that a login confirmed."""
    disk.require_space(os.path.dirname(path))
    current = disk.read_state(path)
    wanted = disk.inherit(FileState(disk.encode(text)), current)
    change.journal.record_file(path, current, wanted, secret=False)
    for kind, body in UNITS.items():
        unit = UNIT_START + body.format(seconds=seconds, earlier=_earlier(path), path=path)
        disk.write_state(_unit_path(kind), FileState(unit.encode(), mode=0o644))
    systemd.reread_units()
    systemd.enable(TIMER)
    systemd.stop(TIMER)
    records.save(_record_path(), {"path": path, "text": text, "swapped": None})
    if not os.path.exists(_earlier(path)):
        disk.write_state(_earlier(path), current)
    systemd.start(TIMER)
    disk.write_state(path, wanted)
    # A login that began before the swap proves nothing.
    records.save(_record_path(), {"path": path, "text": text, "swapped": processes.ticks_since_boot()})


def confirm() -> None:
    record = _load()
    if record is None:
        raise HostError("No change to the system's openssl.cnf is waiting to be confirmed.")
    if not record["swapped"] or not any(started >= record["swapped"] for started in _login_starts()[:1]):
        raise HostError("This SSH connection is older than the change, so it cannot confirm it.")
    disk.remove(_earlier(record["path"]))
    if outcome() == "undone":
        raise HostError("The host undid the change before this login confirmed it. Raise zlinux_ibmca_confirm_seconds.")
    forget()


def undo() -> None:
    record = _load()
    if record and outcome() == "unconfirmed":
        os.replace(_earlier(record["path"]), record["path"])


def forget() -> None:
    commands.run(["systemctl", "disable", "--now", TIMER], check=False)
    for path in [*map(_unit_path, UNITS), _record_path()]:
        disk.remove(path)
    systemd.reread_units()


def _load() -> Optional[Record]:
    return records.load(_record_path())


def _record_path() -> str:
    return records.path("ibmca-trial.json")


def _unit_path(kind: str) -> str:
    return f"/etc/systemd/system/{NAME}.{kind}"


def _earlier(path: str) -> str:
    return path + ".zlinux-earlier"


def _login_starts() -> List[int]:
    """When each sshd above this process started. The nearest serves this connection."""
    return [each.started for each in processes.lineage(os.getppid()) if each.name.startswith("sshd")]
