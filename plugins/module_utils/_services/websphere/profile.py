# SPDX-License-Identifier: GPL-3.0-or-later
"""A WebSphere profile and one of its application servers, as its files show them."""

import glob
import os
import re
from typing import Dict, NamedTuple, Optional, Tuple

from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._engine import control
from ..._system import accounts, commands, disk, processes
from .documents import Documents

OPTIONS: Dict[str, Record] = {
    "profile": {"type": "str", "required": True},
    "server": {"type": "str", "default": "server1"},
    "user": {"type": "str"},
    "ssl_config": {"type": "str", "default": "NodeDefaultSSLSettings"},
}
# From these fix packs on, an SSL configuration takes a list of protocols, TLS 1.3 among them.
PROTOCOL_LISTS = {8: (8, 5, 5, 21), 9: (9, 0, 5, 11)}


class Profile(NamedTuple):
    path: str
    home: str
    java_home: Optional[str]
    node: str
    server: str
    user: str
    ssl_config: str
    federated: bool

    def tool(self, name: str) -> str:
        return os.path.join(self.path, "bin", name)

    @property
    def scripts(self) -> Record:
        commands = {verb: [self.tool(f"{verb}Server.sh"), self.server] for verb in ("start", "stop")}
        return {**commands, "pid_file": self.log(self.server + ".pid"), "user": self.user}

    @property
    def version(self) -> Tuple[int, ...]:
        text = disk.read_text(os.path.join(self.home, "properties/version/WAS.product")) or ""
        found = re.search(r"<version>\s*([\d.]*\d)", text)
        return tuple(map(int, found.group(1).split("."))) if found else ()

    @property
    def takes_protocol_list(self) -> bool:
        return bool(self.version) and self.version >= PROTOCOL_LISTS.get(self.version[0], (9,))

    def log(self, name: str) -> str:
        return os.path.join(self.path, "logs", self.server, name)

    def is_running(self) -> bool:
        return self.pid is not None

    @property
    def documents(self) -> Documents:
        return Documents(self.path, self.home, self.node, self.server)

    @property
    def security_file(self) -> str:
        return os.path.join(self.home, "properties/java.security")

    @property
    def pid(self) -> Optional[int]:
        return control.ScriptedServer(self.server, self.scripts).pid()

    def configured_sdk(self) -> Optional[str]:
        """The server's own choice, or else its node's."""
        return _sdk(self.documents.expanded("${JAVA_HOME}"))

    def running_sdk(self) -> Optional[str]:
        pid = self.pid
        program = processes.read(pid, "cmdline").partition("\0")[0] if pid else ""
        return _sdk(re.sub(r"(/jre)?/bin/java$", "", program))

    def default_sdk(self) -> Optional[str]:
        """That of the profile's commands, which its script takes from further scripts."""
        ask = ["sh", "-c", '. "$0" >/dev/null; echo "$JAVA_HOME"', self.tool("setupCmdLine.sh")]
        return _sdk(commands.run(commands.as_user(self.user, ask), check=False, env={"JAVA_HOME": ""}).stdout.strip())


def _sdk(home: str) -> Optional[str]:
    return home if os.path.isabs(home) and os.path.exists(os.path.join(home, "bin/java")) else None


def find(options: Record) -> Profile:
    path, server = disk.plain_path(options["profile"]), options["server"]
    setup = disk.read_text(os.path.join(path, "bin/setupCmdLine.sh"))
    if setup is None or not os.path.exists(os.path.join(path, "bin/wsadmin.sh")):
        raise HostError(f"{path} is not a WebSphere profile: its bin lacks wsadmin.sh or setupCmdLine.sh.")
    if not re.fullmatch(r"\w[\w.-]*", server):
        raise HostError(f"{server!r} is not the name of an application server.")
    values = dict(re.findall(r'^\s*(?:export +)?(WAS_\w+)="?([^"$\r\n]+?)"?\s*$', setup, re.MULTILINE))
    if not {"WAS_HOME", "WAS_NODE"} <= set(values):
        raise HostError(f"{path}/bin/setupCmdLine.sh does not set WAS_HOME and WAS_NODE.")
    home, node = values["WAS_HOME"], values["WAS_NODE"]
    found = Profile(
        path=path,
        home=home,
        java_home=None,
        node=node,
        server=server,
        user=options["user"] or accounts.owner_of(path),
        ssl_config=options["ssl_config"],
        federated=bool(glob.glob(f"{glob.escape(path)}/config/cells/*/nodes/{glob.escape(node)}/servers/nodeagent")),
    )
    return found._replace(java_home=found.configured_sdk() or found.running_sdk() or found.default_sdk())
