# SPDX-License-Identifier: GPL-3.0-or-later
"""Units, through systemctl."""

import re
import shlex
import time
from typing import Callable, Dict, List, NamedTuple, Optional

from .._base.cache import cached
from .._base.errors import HostError
from . import commands, disk, logs


class Unit(NamedTuple):
    exists: bool
    active: bool
    enabled: bool
    failed: bool = False
    can_reload: bool = False


def full_name(unit: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9:_.@-]*", unit):
        raise HostError(f"{unit!r} is not the name of a systemd service.")
    return unit if unit.endswith(".service") else unit + ".service"


@cached
def status(unit: str) -> Unit:
    shown = commands.run(["systemctl", "show", "--property=LoadState,ActiveState,UnitFileState,CanReload", unit]).stdout
    values = dict(line.split("=", 1) for line in shown.splitlines())
    return Unit(
        exists=values["LoadState"] != "not-found",
        active=values["ActiveState"] in ("active", "reloading"),
        enabled=values.get("UnitFileState") in ("enabled", "static", "generated"),
        failed=values["ActiveState"] == "failed",
        can_reload=values.get("CanReload") == "yes",
    )


def started_at(unit: str) -> float:
    """On the monotonic clock."""
    shown = commands.run(["systemctl", "show", "--property=InactiveExitTimestampMonotonic", unit]).stdout
    return int(shown.partition("=")[2]) / 1e6


class Start(NamedTuple):
    """How a server is started. systemd does not keep the quotes of its command."""

    words: List[str]
    environment: Dict[str, str]


def start_of(unit: str) -> Start:
    """With the variables in the command replaced."""
    asked = ["systemctl", "show", "--property=ExecStart,Environment,EnvironmentFiles", unit]
    shown = commands.run(asked).stdout
    own = [word for line in re.findall(r"(?m)^Environment=(.*)", shown) for word in shlex.split(line)]
    environment = dict(word.split("=", 1) for word in own if "=" in word)
    for path in re.findall(r"(?m)^EnvironmentFiles?=(.*) \(ignore_errors", shown):
        environment.update(variables_in(path))
    program, command = [("", ""), *re.findall(r"path=(.*?) ; argv\[\]=(.*?) ; ignore_errors", shown)][-1]
    arguments = command[len(program) :] if command.startswith(program) else command.partition(" ")[2]
    words = re.sub(r"\$\{?(\w+)\}?", lambda it: environment.get(it.group(1), ""), arguments).split()
    return Start([program, *words] if program else [], environment)


def variables_in(environment_file: str) -> Dict[str, str]:
    assigned = re.findall(r"(?m)^[ \t]*(\w+)=(.*)", (disk.read_text(environment_file) or "").replace("\\\n", ""))
    return {name: re.sub(r"""^(["'])(.*)\1$""", r"\2", value.strip()) for name, value in assigned}


def start(unit: str) -> None:
    # Earlier failures count towards the start limit, and would refuse a start that can now succeed.
    commands.run(["systemctl", "reset-failed", unit], check=False)
    since = time.time()
    done = commands.run(["systemctl", "start", unit], check=False, timeout=None)
    if done.status != 0:
        raise HostError(f"{unit} did not start:{recent_log(unit, since) or ' ' + done.complaint}")


def stop(unit: str, meanwhile: Callable[[], None] = lambda: None) -> None:
    stopping = commands.Started(["systemctl", "stop", unit])
    while stopping.process.poll() is None:
        meanwhile()
        time.sleep(0.01)
    done = stopping.finish(None)
    if done.status != 0:
        raise HostError(f"{unit} did not stop: {done.complaint}")


def stopped_with(unit: str) -> List[str]:
    """The running units that systemd stops along with this one. It starts them again only in a restart of its own."""
    found, asked = [unit], [unit]
    while asked:
        ties = "--property=RequiredBy,RequisiteOf,BoundBy,ConsistsOf"
        tied = commands.run(["systemctl", "show", "--value", ties, "--", *asked]).stdout.split()
        asked = [each for each in dict.fromkeys(tied) if each not in found and status(each).active]
        found += asked
    return found[1:]


def reload(unit: str) -> None:
    since = time.time()
    done = commands.run(["systemctl", "reload", unit], check=False, timeout=None)
    if done.status != 0:
        raise HostError(f"{unit} did not reload:{recent_log(unit, since) or ' ' + done.complaint}")


def enable(unit: str) -> None:
    commands.run(["systemctl", "enable", unit])


def disable(unit: str) -> None:
    if status(unit).exists:
        commands.run(["systemctl", "disable", unit])


def reads(path: str) -> bool:
    """Whether a change to this file needs `reread_units`."""
    return "/systemd/" in path


def reread_units() -> None:
    commands.run(["systemctl", "daemon-reload"])


def recent_log(unit: str, since: Optional[float] = None) -> str:
    """By default since its last start."""
    since = since or time.time() - (time.monotonic() - started_at(unit))
    commands.run(["journalctl", "--sync"], check=False)
    asked = ["journalctl", "--quiet", "--unit", unit, f"--since=@{since:.3f}", "--lines=200", "--output=cat"]
    return logs.indented(logs.telling(commands.run(asked, check=False).stdout))


def drop_in_path(unit: str, name: str) -> str:
    return f"/etc/systemd/system/{unit}.d/{name}.conf"


def variables(unit: str, ignored_file: str) -> Dict[str, str]:
    """Those of its Environment lines, as they would be without one drop-in."""
    words = []
    for line in settings(unit, ignored_file).get("Environment", []):
        try:
            words += shlex.split(line)
        except ValueError:
            words += line.split()
    return dict(word.split("=", 1) for word in words if "=" in word)


@cached
def settings(unit: str, ignored_file: str) -> Dict[str, List[str]]:
    """The values of each setting, such as ExecReload, as they would be without one drop-in."""
    found: Dict[str, List[str]] = {}
    ignoring = False
    for line in commands.run(["systemctl", "cat", unit], check=False).stdout.replace("\\\n", " ").splitlines():
        name, equals, value = (part.strip() for part in line.partition("="))
        if re.fullmatch(r"# /\S+\.(service|conf)", line):
            ignoring = line == "# " + ignored_file
        elif equals and not ignoring:
            found[name] = [*found.get(name, []), value] if value else []
    return found
