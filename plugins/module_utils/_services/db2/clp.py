# SPDX-License-Identifier: GPL-3.0-or-later
"""Talking to an instance as its owner. A connection lasts only as long as one call, so each call is a whole script."""

import os
import pwd
import re
from typing import Dict, List, Sequence

from ..._base.errors import HostError
from ..._base.parsers import db2 as parser
from ..._base.shapes import Record
from ..._system import accounts, commands, disk
from .running import engine

SECONDS = 3600
POOLS = "select 'pool|' || rtrim(bpname) || '|' || char(npages) || '|' || char(pagesize) from syscat.bufferpools"
# For an automatic value only the flag counts, since the number drifts.
DEFERRED = (
    "select distinct '{0}|' || upper(name) from sysibmadm.{0} where value_flags <> deferred_value_flags "
    "or (value_flags <> 'AUTOMATIC' and coalesce(value, '') <> coalesce(deferred_value, ''))"
)


class Instance:
    def __init__(self, owner: str) -> None:
        self.owner = owner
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
            text = "".join(f"{statement};\n" for statement in [*statements, "terminate"])
            disk.write_state(folder + "/script.sql", disk.FileState(text.encode(), 0o600, *accounts.ids(self.owner)))
            return self.shell('db2 -stxf "$1"', folder + "/script.sql")

    def read(self, databases: Sequence[str]) -> Record:
        """The values on disk. `deferred` names those that are not in force yet."""
        statements = ["get dbm cfg"]
        for name in databases:
            statements += [f"echo == {name}", f"get db cfg for {name}", f"connect to {name}", POOLS]
            statements += [DEFERRED.format("dbcfg"), DEFERRED.format("dbmcfg"), "connect reset"]
        manager, *sections = re.split(r"^== \w+ *$", self.run(statements), flags=re.MULTILINE)
        return {
            "registry": parser.registry(self.shell("db2set -all")),
            "dbm": parser.configuration(manager),
            "deferred": sorted({name for each in sections for (name,) in parser.tagged(each, "dbmcfg")}),
            "databases": dict(zip(databases, map(_database, sections))),
        }

    def set_variables(self, variables: Dict[str, str]) -> None:
        if variables:
            self.shell('for pair; do db2set "$pair" || exit 4; done', *map("=".join, variables.items()))

    def known_variables(self) -> List[str]:
        return self.shell("db2set -lr").split()

    def restart(self) -> None:
        self.shell("db2stop force && db2start" if engine(self.owner) else "db2start")


def _database(text: str) -> Record:
    config, pools = parser.configuration(text), parser.tagged(text, "pool")
    return {
        "log_path": config.pop(parser.LOG_PATH, None),
        "config": config,
        "buffer_pools": {name: "AUTOMATIC" if int(pages) < 0 else pages for name, pages, _size in pools},
        "page_sizes": {name: int(size) for name, _pages, size in pools},
        "deferred": [name for (name,) in parser.tagged(text, "dbcfg")],
    }
