# SPDX-License-Identifier: GPL-3.0-or-later
"""What httpd needs of SELinux's policy: its ports, lasting labels on our folders, and booleans.

A port or folder that the administrator has labelled is left alone, and the mode is never changed.
"""

import contextlib
import os
import re
import shlex
from typing import Dict, Iterator, List, NamedTuple, Optional, Sequence, Tuple
from urllib.parse import urlsplit

from .._base.errors import HostError
from .._base.shapes import Record
from .._keys.pkcs11 import discovery
from .._ledger.changes import Change
from .._system import commands, distributions, selinux

# Without these they would be etc_t, which nearly every confined service may read.
FOLDER_TYPES = {"/etc/zlinux-crypto/apache": "httpd_config_t", "/etc/zlinux-crypto/certificates": "cert_t"}
# httpd may listen on these, and relay to them.
WEB_PORT_TYPES = ("http_port_t", "http_cache_port_t")
# semanage builds the whole policy anew at each change.
COMMIT_SECONDS = 900


class Needs(NamedTuple):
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
        """Of the narrowest range that holds it. The listing repeats the shipped type of a port that was relabelled."""
        if ("port", str(port)) in self.local:
            return [self.local["port", str(port)]]
        holding = [(len(span), kind) for span, kind in self.ports if port in span]
        return [kind for size, kind in holding if size == min(holding)[0]]

    def is_web_port(self, port: int) -> bool:
        return any(kind in WEB_PORT_TYPES for kind in self.port_types(port))


@contextlib.contextmanager
def allowing(change: Change, unit: str, options: Record) -> Iterator[None]:
    """Around a change by `service_config`. If that fails, the policy is put back too."""
    first = len(change.journal.recorded)
    if options["endpoints"] and selinux.is_in_use() and unit == distributions.family().httpd.unit:
        _converge(change, needs_of(options, change.check_mode))
    entries = change.journal.recorded[first:]
    try:
        yield
    except (HostError, OSError):
        if entries:
            change.journal.undo(entries, {"selinux": undo})
        raise


def undo(entry: Record) -> None:
    """Takes back those of its settings that are still as it made them."""
    local = parse_export(_semanage("export"))
    made = [each for each in entry["settings"] if local.get((each["kind"], each["name"])) == each["value"]]
    lines = {"port": "port -d -p tcp {}", "fcontext": "fcontext -d '{}'", "boolean": "boolean -m -0 {}"}
    _commit([lines[each["kind"]].format(each["name"]) for each in made])


def needs_of(options: Record, check_mode: bool) -> Needs:
    text = "\n".join(each["content"] or "" for each in options["files"])
    backends = [urlsplit(url) for url in re.findall(r'(?m)^\s*ProxyPass +\S+ +"?(https?://[^"\s]+)', text)]
    return Needs(
        ports=[endpoint["port"] for endpoint in options["endpoints"]],
        backend_ports=[url.port or (443 if url.scheme == "https" else 80) for url in backends],
        opencryptoki=any(
            discovery.locate_or_predict(use["token"], check_mode).uses_pkcsslotd for use in options["tokens"]
        ),
    )


def plan(needs: Needs, policy: Policy) -> List[Setting]:
    """A boolean that this policy does not have is left out."""
    booleans = {"httpd_use_opencryptoki"} if needs.opencryptoki else set()
    if needs.backend_ports and not policy.booleans.get("httpd_can_network_connect"):
        narrow = all(policy.is_web_port(port) for port in needs.backend_ports)
        booleans.add("httpd_can_network_relay" if narrow else "httpd_can_network_connect")
    labels = [
        *(Setting("port", str(port), "http_port_t") for port in sorted({*needs.ports}) if not policy.is_web_port(port)),
        *(Setting("fcontext", folder + "(/.*)?", kind) for folder, kind in FOLDER_TYPES.items()),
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


def _converge(change: Change, needs: Needs) -> None:
    policy = _read()
    if policy is None:
        if change.begin("allow httpd's ports and folders in SELinux"):
            raise HostError(
                f"This host uses SELinux, and semanage is missing. Install {distributions.SEMANAGE_PACKAGE}."
            )
        return
    for port in needs.ports:
        if not policy.is_web_port(port) and ("port", str(port)) in policy.local:
            kind = policy.local["port", str(port)]
            change.warnings.append(f"Port {port} keeps the SELinux type {kind}, which httpd may not be allowed to use.")
    settings = plan(needs, policy)
    if not settings:
        return
    described = [" ".join(setting) for setting in settings]
    change.show("SELinux", "", "".join(line + "\n" for line in described))
    if change.begin("set in SELinux: " + ", ".join(described)):
        change.journal.record("selinux", settings=[dict(setting._asdict()) for setting in settings])
        _commit([_command(setting, policy) for setting in settings])


def _command(setting: Setting, policy: Policy) -> str:
    if setting.kind == "port":
        shipped = any(list(span) == [int(setting.name)] for span, _kind in policy.ports if len(span) == 1)
        return f"port {'-m' if shipped else '-a'} -t {setting.value} -p tcp {setting.name}"
    if setting.kind == "fcontext":
        return f"fcontext -a -t {setting.value} '{setting.name}'"
    return f"boolean -m -1 {setting.name}"


def _commit(lines: List[str]) -> None:
    """All of them or none."""
    if not lines:
        return
    commands.run(["semanage", "import"], stdin="\n".join(lines).encode() + b"\n", timeout=COMMIT_SECONDS)
    for folder in filter(os.path.isdir, FOLDER_TYPES):
        commands.run(["restorecon", "-R", folder])


def _semanage(*words: str) -> str:
    return commands.run(["semanage", *words]).stdout
