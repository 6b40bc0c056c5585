# SPDX-License-Identifier: GPL-3.0-or-later
"""Talking to an instance as its owner. A connection lasts only as long as one call, so each call is a whole script."""

import os
import pwd
import re
from typing import Dict, List, Mapping, Optional, Sequence, Tuple

from ..._base.errors import HostError
from ..._base.parsers import db2 as parser
from ..._base.shapes import Record
from ..._system import accounts, commands, disk
from . import guards, plan, values
from .running import engine

SECONDS = 3600
POOLS = "select 'pool|' || rtrim(bpname) || '|' || char(npages) || '|' || char(pagesize) from syscat.bufferpools"
SETTINGS = (
    "select '{0}|' || upper(name) || '|' || coalesce(value_flags, '') || '|' || coalesce(value, '') || '|~|' || "
    "coalesce(deferred_value_flags, '') || '|' || coalesce(deferred_value, '') from sysibmadm.{0}"
)
# One statement a line, so that no semicolon in a value can end one. The owner's DB2OPTIONS must not change that.
CLP = 'db2 +t +v -c -sxf "$1"'


class Instance:
    def __init__(self, owner: str) -> None:
        self.owner = owner
        self._roles: Dict[str, str] = {}
        home = pwd.getpwnam(owner).pw_dir if accounts.user_exists(owner) else "/nonexistent"
        self._profile = os.path.join(home, "sqllib/db2profile")
        if not os.path.exists(self._profile):
            raise HostError(f"There is no Db2 instance {owner}: that user, or its sqllib/db2profile, does not exist.")

    def shell(self, script: str, *words: str) -> str:
        """`words` are the script's arguments, and so stay text."""
        command = commands.as_user(self.owner, ["sh", "-c", f'. "$0"; {script}', self._profile, *words])
        done = commands.Started(command, {"LC_ALL": "C"}).finish(SECONDS)
        problems = parser.errors(done.stdout)
        # The statuses of a script's statements are ORed. 1 is "no rows", and 2 a warning.
        if problems or done.status not in range(4):
            raise HostError(f"Db2 instance {self.owner}: {' '.join(problems[:2]) or done.complaint}")
        return done.stdout

    def run(self, statements: Sequence[str]) -> str:
        with disk.scratch("db2") as folder:
            os.chmod(folder, 0o755)
            text = "".join(f"{statement}\n" for statement in [*statements, "terminate"])
            disk.write_state(folder + "/script.sql", disk.FileState(text.encode(), 0o600, *accounts.ids(self.owner)))
            return self.shell(CLP, folder + "/script.sql")

    def sections(self, first: Sequence[str], work: Mapping[str, Sequence[str]]) -> Tuple[str, Dict[str, str]]:
        """In one call: the output of the first statements, and that of each database's."""
        marked = [statement for name, own in work.items() for statement in (f"echo == {name}", *own)]
        opening, *others = re.split(r"^== \S+ *$", self.run([*first, *marked]), flags=re.MULTILINE)
        if len(others) != len(work):
            raise HostError(f"Db2 instance {self.owner}: the output has no section for one of the databases.")
        return opening, dict(zip(work, others))

    def read(self, databases: Sequence[str], connect: bool = True) -> Record:
        """The values on disk. `deferred` names those that are not in force yet. It and the pools need a connection."""
        known = [name for name in databases if self._roles.get(name) == "STANDBY"]
        try:
            return self._read(databases, known if connect else databases)
        except HostError:
            # Asking for the roles first would cost every other instance a call.
            if not connect or self.standbys(databases) == known:
                raise
        return self._read(databases, self.standbys(databases))

    def _read(self, databases: Sequence[str], closed: Sequence[str]) -> Record:
        queries = [POOLS, SETTINGS.format("dbcfg"), SETTINGS.format("dbmcfg")]
        work = {
            name: [f"get db cfg for {name}", *plan.connected(name, [] if name in closed else queries)]
            for name in databases
        }
        manager, sections = self.sections(["get dbm cfg"], work)
        self._roles.update({name: parser.hadr_role(text) for name, text in sections.items()})
        dbm = parser.configuration(manager)
        return {
            "registry": parser.registry(self.shell("db2set -all")),
            "dbm": dbm,
            "deferred": sorted({name for each in sections.values() for name in _deferred(each, "dbmcfg", dbm)}),
            "databases": {name: _database(text) for name, text in sections.items()},
        }

    def hadr_roles(self, databases: Sequence[str]) -> Dict[str, str]:
        unknown = [name for name in databases if name not in self._roles]
        self._roles.update({name: parser.hadr_role(text) for name, text in self._configurations(unknown).items()})
        return {name: self._roles[name] for name in databases}

    def standbys(self, databases: Sequence[str]) -> List[str]:
        """They take no connection, or none that may read the catalogue as we do."""
        return [name for name, role in self.hadr_roles(databases).items() if role == "STANDBY"]

    def _configurations(self, databases: Sequence[str]) -> Dict[str, str]:
        return self.sections([], {name: [f"get db cfg for {name}"] for name in databases})[1] if databases else {}

    def connects(self, database: str) -> bool:
        try:
            self.run([f"connect to {database}"])
        except HostError:
            return False
        return True

    def active_databases(self) -> List[str]:
        return parser.active_databases(self.run(["list active databases"]))

    def restart_obstacle(self, declared: Sequence[str]) -> Optional[str]:
        """What a restart has to wait for, for the sake of any active database."""
        texts = self._configurations(self.active_databases())
        roles = {**self.hadr_roles(declared), **{name: parser.hadr_role(text) for name, text in texts.items()}}
        # A standby stops replaying until it is activated, and a primary does not open without its standby.
        paired = [f"{name} ({role.lower()})" for name, role in roles.items() if role != "STANDARD"]
        if paired:
            return f"a restart by hand, in the order that HADR needs for {', '.join(paired)}"
        archiving = [name for name, text in texts.items() if guards.archives_logs(parser.configuration(text))]
        closing = ", ".join(name for name in archiving if not parser.is_recoverable(texts[name]))
        return f"a full backup of {closing}, which Db2 would not open again without one" if closing else None

    def set_variables(self, variables: Dict[str, str]) -> None:
        if variables:
            self.shell('for pair; do db2set "$pair" || exit 4; done', *map("=".join, variables.items()))

    def known_variables(self) -> List[str]:
        return self.shell("db2set -lr").split()

    def restart(self) -> None:
        self.shell("db2stop force && db2start" if engine(self.owner) else "db2start")


def _database(text: str) -> Record:
    config, pools = parser.configuration(text), parser.pools(text)
    return {
        "log_path": config.pop(parser.LOG_PATH, None),
        "config": config,
        "buffer_pools": {name: "AUTOMATIC" if pages < 0 else str(pages) for name, (pages, _size) in pools.items()},
        "page_sizes": {name: size for name, (_pages, size) in pools.items()},
        "deferred": _deferred(text, "dbcfg", config),
    }


def _deferred(text: str, view: str, shown: Mapping[str, str]) -> List[str]:
    """For a formula, memory may hold its result."""
    return [
        name
        for name, setting in parser.settings(text, view).items()
        if not (values.same(name, *setting) or shown.get(name, "").startswith("("))
    ]
