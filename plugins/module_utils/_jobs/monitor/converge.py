# SPDX-License-Identifier: GPL-3.0-or-later
"""Installing and removing the monitor: its program, its settings and its timer."""

import os
from typing import Optional

from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._engine.transaction import Files
from ..._engine.undo import restoring
from ..._engine.undo.files import remove_our_empty_folders
from ..._ledger import ownership, records
from ..._ledger.changes import Change, differs
from ..._system import bundle, commands, disk, systemd
from ..._system.disk import FileState
from . import program, settings, timer
from .timer import SERVICE, TIMER, UNITS

PROGRAM, COMMAND = ownership.PROGRAMS + "/monitor.pyz", "/usr/local/bin/zlinux-crypto"
# Those of Debian's package, of the role prometheus.prometheus.node_exporter, and of node_exporter's own example.
USUAL_FOLDERS = (
    "/var/lib/prometheus/node-exporter",
    "/var/lib/node_exporter/textfile_collector",
    "/var/lib/node_exporter",
)
OPTIONS: Record = {
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "textfile_dir": {"type": "path"},
    **settings.OPTIONS,
}
MANAGED = "# Managed by zlinux.crypto. Changes made here are replaced."
COMMAND_TEXT = """\
#!/bin/sh
{managed}
for python in {pythons}; do
    [ ! -x "$python" ] || exec "$python" -I -S {program} "$@"
done
echo "ZLINUX-CRYPTO UNKNOWN - This host has no Python."
exit 3
"""
SERVICE_TEXT = f"""\
{MANAGED}
[Unit]
Description=Write the metrics of zlinux.crypto
After=multi-user.target
# A few readings by hand must not leave the unit failed.
StartLimitIntervalSec=0

[Service]
Type=oneshot
ExecStart={COMMAND} metrics
TimeoutStartSec=1h
"""
TIMER_TEXT = """\
{managed}
[Unit]
Description=Write the metrics of zlinux.crypto regularly

[Timer]
OnActiveSec=1
OnUnitInactiveSec={interval}
AccuracySec=1

[Install]
WantedBy=timers.target
"""


def converge(change: Change, options: Record) -> Record:
    _check(options)
    earlier = (settings.load() or {}).get("metrics")
    metrics = os.path.join(_folder(options["textfile_dir"], earlier), settings.METRICS_FILE)
    files, is_wanted = _files(options, metrics), options["state"] == "present"
    files = {path: change.repair_file(path, state) if is_wanted else None for path, state in files.items()}
    stale = {path: state for path, state in files.items() if differs(path, state)}
    if stale or (is_wanted and not systemd.status(TIMER).active):
        with restoring.all_or_nothing(change, timer.UNDOERS):
            is_real = change.begin(f"{'start' if is_wanted else 'stop'} {TIMER}")
            paths = list(filter(None, [earlier, metrics]))
            if is_real:
                change.journal.record("monitor", metrics=paths)
            for path, state in stale.items():
                change.write_file(path, state)
            if is_real and is_wanted:
                _require_working(metrics)
            if is_real:
                timer.settle(paths)
                remove_our_empty_folders(path for path, state in stale.items() if state is None)
    return {"metrics": metrics if is_wanted else None}


def _check(options: Record) -> None:
    if options["interval"] < settings.SHORTEST_INTERVAL:
        raise HostError(f"The monitor's interval must be at least {settings.SHORTEST_INTERVAL} seconds.")
    if options.get("textfile_dir") and not os.path.isabs(options["textfile_dir"]):
        raise HostError(f"The monitor's textfile_dir must be an absolute path, not {options['textfile_dir']!r}.")


def describe() -> Record:
    metrics, unit = (settings.load() or {}).get("metrics"), systemd.status(TIMER)
    written = os.path.getmtime(metrics) if metrics and os.path.exists(metrics) else None
    return {"active": unit.active, "metrics": metrics, "written": written, "failed": systemd.status(SERVICE).failed}


def _folder(given: Optional[str], earlier: Optional[str]) -> str:
    """A folder that was found once stays, so that the metrics do not move by themselves."""
    usual = [*filter(os.path.isdir, USUAL_FOLDERS), USUAL_FOLDERS[0]]
    return os.path.normpath(given or (os.path.dirname(earlier) if earlier else usual[0]))


def _files(options: Record, metrics: str) -> Files:
    command = COMMAND_TEXT.format(managed=MANAGED, pythons=bundle.pythons_for_sh(), program=PROGRAM)
    known = {name: options[name] for name in settings.OPTIONS}
    return {
        PROGRAM: disk.owned(bundle.program(program)),
        COMMAND: disk.owned(command.encode(), 0o755),
        settings.PATH: disk.owned(records.as_file({**known, "metrics": metrics}).content),
        f"{UNITS}/{SERVICE}": disk.owned(SERVICE_TEXT.encode()),
        f"{UNITS}/{TIMER}": disk.owned(TIMER_TEXT.format(managed=MANAGED, interval=options["interval"]).encode()),
        f"{UNITS}/timers.target.wants/{TIMER}": FileState(link=f"{UNITS}/{TIMER}"),
    }


def _require_working(metrics: str) -> None:
    commands.run([COMMAND, "--help"])
    disk.make_folder(os.path.dirname(metrics))
    if not os.access(os.path.dirname(metrics), os.W_OK | os.X_OK):
        raise HostError(
            f"The monitor cannot write into {os.path.dirname(metrics)}. Make it writable, or set another textfile_dir."
        )
