# SPDX-License-Identifier: GPL-3.0-or-later
"""What a service needs of SELinux's policy: its ports, lasting labels on our folders, and booleans.

A port or folder that the administrator has labelled is left alone, and the mode is never changed.
"""

import os
import re
import shlex
from typing import Dict, List, NamedTuple, Optional, Sequence, Tuple
from urllib.parse import urlsplit

from .._base.errors import HostError
from .._base.options import SelinuxNeeds, ServiceOptions
from .._base.shapes import Record
from .._keys.pkcs11 import discovery
from .._ledger.changes import Change
from .._system import commands, distributions, selinux

# semanage builds the whole policy anew at each change.
COMMIT_SECONDS = 900


class Needs(NamedTuple):
    described: SelinuxNeeds
    ports: Sequence[int] = ()
    backend_ports: Sequence[int] = ()
    opencryptoki: bool = False


class Setting(NamedTuple):
    kind: str  # port, fcontext or boolean, as semanage calls them
    name: str
    value: str


class Policy(NamedTuple):
    ports: List[Tuple[range, str]]
    booleans: Dict[str, bool]
    local: Dict[Tuple[str, str], str]  # (kind, name) -> value, for what is not as the distribution shipped it

    def port_types(self, port: int) -> List[str]:
        """Those of the port's narrowest range. The listing repeats the shipped type of a relabelled port."""
        if ("port", str(port)) in self.local:
            return [self.local["port", str(port)]]
        holding = [(len(span), kind) for span, kind in self.ports if port in span]
        return [kind for size, kind in holding if size == min(holding)[0]]

    def allows(self, needs: Needs, port: int) -> bool:
        return any(kind in needs.described["port_types"] for kind in self.port_types(port))


def converge(change: Change, options: ServiceOptions) -> None:
    described = options["description"].get("selinux")
    if described and options["endpoints"] and selinux.is_in_use():
        allow(change, options["unit"], _needs(described, options, change.check_mode))


def allow(change: Change, unit: str, needs: Needs) -> None:
    policy = _read()
    if policy is None:
        if change.begin(f"allow the ports and folders of {unit} in SELinux"):
            raise HostError(
                f"This host uses SELinux, and semanage is missing. Install {distributions.SEMANAGE_PACKAGE}."
            )
        return
    for port in needs.ports:
        if not policy.allows(needs, port) and ("port", str(port)) in policy.local:
            kind = policy.local["port", str(port)]
            change.warnings.append(
                f"Port {port} keeps the SELinux type {kind}, which the service may not be allowed to use."
            )
    settings = plan(needs, policy)
    if not settings:
        return
    shown = [" ".join(setting) for setting in settings]
    change.show("SELinux", "", "".join(line + "\n" for line in shown))
    if change.begin("set in SELinux: " + ", ".join(shown)):
        change.journal.record("selinux", settings=[dict(setting._asdict()) for setting in settings])
        _commit([_command(setting, policy) for setting in settings])


def undo(entry: Record) -> None:
    """Takes back those of its settings that are still as it made them."""
    local = parse_export(_semanage("export"))
    made = [each for each in entry["settings"] if local.get((each["kind"], each["name"])) == each["value"]]
    lines = {"port": "port -d -p tcp {}", "fcontext": "fcontext -d '{}'", "boolean": "boolean -m -0 {}"}
    _commit([lines[each["kind"]].format(each["name"]) for each in made])


def _needs(described: SelinuxNeeds, options: ServiceOptions, check_mode: bool) -> Needs:
    text = "\n".join(each["content"] or "" for each in options["files"])
    backends = [urlsplit(url) for url in re.findall(described["backends"], text, re.MULTILINE)]
    tokens = [discovery.locate_or_predict(use["token"], check_mode) for use in options["tokens"]]
    return Needs(
        described,
        ports=[endpoint["port"] for endpoint in options["endpoints"]],
        backend_ports=[url.port or (443 if url.scheme == "https" else 80) for url in backends],
        opencryptoki=any(token.uses_pkcsslotd for token in tokens),
    )


def plan(needs: Needs, policy: Policy) -> List[Setting]:
    """A boolean that this policy does not have is left out."""
    named, port_type = needs.described["booleans"], needs.described["port_types"][0]
    booleans = {named["opencryptoki"]} if needs.opencryptoki else set()
    if needs.backend_ports and not policy.booleans.get(named["connect"]):
        booleans.add(named["relay" if all(policy.allows(needs, port) for port in needs.backend_ports) else "connect"])
    labels = [
        *(Setting("port", str(port), port_type) for port in sorted({*needs.ports}) if not policy.allows(needs, port)),
        *(Setting("fcontext", folder + "(/.*)?", kind) for folder, kind in needs.described["folders"].items()),
    ]
    switches = [Setting("boolean", name, "on") for name in sorted(booleans) if policy.booleans.get(name) is False]
    return [label for label in labels if (label.kind, label.name) not in policy.local] + switches


def parse_ports(listing: str) -> List[Tuple[range, str]]:
    return [
        (range(int(low), int(high or low) + 1), kind)
        for kind, spans in re.findall(r"(?m)^(\w+) +tcp +(.*)", listing)
        for low, high in re.findall(r"(\d+)(?:-(\d+))?", spans)
    ]


def parse_booleans(listing: str) -> Dict[str, bool]:
    """On only if it is so both now and after a boot."""
    rows = re.findall(r"(?m)^(\w+) +\((\w+) *, *(\w+)\)", listing)
    return {name: "off" not in states for name, *states in rows}


def parse_export(script: str) -> Dict[Tuple[str, str], str]:
    local = {}
    for line in script.splitlines():
        words = shlex.split(line) if line.startswith(("port ", "fcontext ", "boolean ")) else []
        if words[:2] == ["boolean", "-m"]:
            local["boolean", words[-1]] = "on" if "-1" in words else "off"
        elif "-t" in words and (words[0] == "fcontext" or "tcp" in words):
            local[words[0], words[-1]] = words[words.index("-t") + 1]
    return local


def _read() -> Optional[Policy]:
    if not commands.which("semanage"):
        return None
    ports, booleans = parse_ports(_semanage("port", "--list")), parse_booleans(_semanage("boolean", "--list"))
    return Policy(ports, booleans, parse_export(_semanage("export")))


def _command(setting: Setting, policy: Policy) -> str:
    if setting.kind == "port":
        shipped = any(list(span) == [int(setting.name)] for span, _kind in policy.ports if len(span) == 1)
        return f"port {'-m' if shipped else '-a'} -t {setting.value} -p tcp {setting.name}"
    if setting.kind == "fcontext":
        return f"fcontext -a -t {setting.value} '{setting.name}'"
    return f"boolean -m -1 {setting.name}"


def _commit(lines: List[str]) -> None:
    """Applies the semanage commands in one transaction."""
    if not lines:
        return
    commands.run(["semanage", "import"], stdin="\n".join(lines).encode() + b"\n", timeout=COMMIT_SECONDS)
    for folder in filter(os.path.isdir, re.findall(r"'(/.*)\(/", "\n".join(lines))):
        commands.run(["restorecon", "-R", folder])


def _semanage(*words: str) -> str:
    return commands.run(["semanage", *words]).stdout
