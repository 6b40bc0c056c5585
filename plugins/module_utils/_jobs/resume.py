# SPDX-License-Identifier: GPL-3.0-or-later
"""Finishing a change whose module was killed while services were stopped, without waiting for a controller.

A transient unit reads the module's call from a pipe, which ends when the module does. If the module left that unit's
folder behind, the unit makes the call again. The call holds PINs, and so is only ever in memory.
"""

import base64
import contextlib
import glob
import json
import os
import pickle
import shlex
import shutil
import sys
import tempfile
import time
from typing import Optional

from .._base.errors import HostError, cause
from .._base.shapes import Record
from .._engine import control
from .._engine.undo import trial
from .._keys.pkcs11 import backup, pin_handover, pins
from .._ledger import debts, lease, registry
from .._ledger.changes import Change, Converge
from .._system import bundle, commands
from . import configurations

NAME = "zlinux-crypto-resume"
# Gives a controller that is still connected time to act first.
GRACE_SECONDS = 3
START_SECONDS = 30
WAIT = 'call=$(cat {0}/call)\n[ ! -d {0} ] || printf %s "$call" | {1} -I {0}/resume.pyz {0}\n'


def stand_by(cleanup: contextlib.ExitStack, change: Change, converge: Converge, options: Record) -> None:
    """Starts the unit that waits for this module to die. `cleanup` ends it."""
    try:
        _start(cleanup, (pickle.dumps(converge), json.loads(json.dumps(options)), change.run, list(change.allowed)))
    except (HostError, OSError) as error:
        change.warnings.append(f"Automatic recovery from a killed run was not available during this change: {error}")


def main() -> int:
    folder = sys.argv[1]
    pickled, options, run, allowed = pickle.loads(base64.b64decode(sys.stdin.read()))
    time.sleep(GRACE_SECONDS)
    with lease.host_lock(create=True):
        if not os.path.isdir(folder):  # a later call has taken over
            return 0
        change = Change(run, False, allowed)
        change.read_configuration = configurations.read
        try:
            trial.recover(change)
            if debts.load_all():
                # Code that needs Ansible does not load here, and its services are then only started.
                pickle.loads(pickled)(change, options)
            if debts.load_all():  # a step that only restarts what runs has passed over a stopped service
                _start_what_risks_no_pin(change)
        except Exception as failure:
            sys.stderr.write(f"The interrupted run {run.id} could not be finished: {cause(failure)}\n")
            _start_what_risks_no_pin(change)
            return 1
        finally:
            shutil.rmtree(folder)
            sys.stdout.writelines(f"Resuming the run {run.id}: {action}\n" for action in change.actions)
    return 0


def _start(cleanup: contextlib.ExitStack, call: object) -> None:
    for earlier in glob.glob(os.path.join(lease.FOLDER, "resume-*")):
        shutil.rmtree(earlier)
    folder = tempfile.mkdtemp(prefix="resume-", dir=lease.FOLDER)
    closing = cleanup.enter_context(contextlib.ExitStack())
    cleanup.callback(shutil.rmtree, folder)  # before the pipe is closed
    loaded = [module for name, module in sorted(sys.modules.items()) if name.startswith(bundle.PACKAGE + ".")]
    sources = [module for module in loaded if not hasattr(module, "__path__")]
    program = bundle.pack(sources, f"from {__name__} import main\n\nraise SystemExit(main())\n")
    for name, content in (("resume.pyz", program), ("wait", WAIT.format(folder, shlex.quote(sys.executable)).encode())):
        with open(os.path.join(folder, name), "wb") as stream:
            stream.write(content)
    os.mkfifo(folder + "/call", 0o600)
    # A server that it starts by a script has to outlive it.
    settings = ["--property=KillMode=process", f"--property=SyslogIdentifier={NAME}", "--property=SuccessExitStatus=1"]
    commands.run(["systemd-run", f"--unit={NAME}-{os.urandom(4).hex()}", *settings, "/bin/sh", folder + "/wait"])
    pipe = closing.enter_context(os.fdopen(_open_when_read(folder + "/call"), "wb"))
    pipe.write(base64.b64encode(pickle.dumps(call)))
    pipe.flush()


def _open_when_read(path: str) -> int:
    deadline = time.monotonic() + START_SECONDS
    descriptor: Optional[int] = None
    while descriptor is None:
        try:
            descriptor = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
        except OSError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.01)
    os.set_blocking(descriptor, True)
    return descriptor


def _start_what_risks_no_pin(change: Change) -> None:
    """Their restarts stay pending, for the next run to verify."""
    backup.recover(change)
    for debt in (each for each in debts.load_all() if each["was_active"]):
        entry = registry.service(debt["unit"])
        held = [(used["id"], pin) for used in (entry["tokens"] if entry else []) for pin in pin_handover.held(used)]
        try:
            if any(pins.Memory(token_id).standing(pins.USER, pin) != "proved" for token_id, pin in held):
                raise HostError(
                    f"{debt['unit']} stays stopped, because its PIN file does not hold the token's verified PIN. "
                    "Run the interrupted playbook again."
                )
            control.find(debt["unit"], debt["scripts"]).start()
        except HostError as failure:
            sys.stderr.write(f"{failure}\n")
