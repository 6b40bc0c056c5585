"""Driving a lab host from a test: by shell, by one module, or by a real playbook run."""

import io
import json
import shlex
import subprocess
import sysconfig
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from ansible_collections.zlinux.crypto.plugins.module_utils._ledger.lease import new_run_id
from ansible_collections.zlinux.crypto.plugins.plugin_utils._services.own_tasks import description_for

from . import CHECKOUT, controller, hosts
from .agents import Agents

ON_HOST = Path(__file__).with_name("on_host")
TOOLS = "/opt/lab"
AS_ROOT = '$([ "$USER" = root ] || echo sudo) bash -c '
Record = dict[str, Any]


@dataclass
class PlaybookRun:
    status: int
    output: str
    report_folder: Path

    @property
    def report(self) -> Record:
        return dict(json.loads((self.report_folder / "report.json").read_text()))

    def host(self, name: str | None = None) -> Record:
        return dict(next(host for host in self.report["hosts"] if name in (None, host["name"])))

    def findings(self, name: str | None = None) -> dict[str, Record]:
        return {finding["id"]: finding for finding in self.host(name)["findings"]}

    @property
    def failure(self) -> str:
        return str(self.findings()["run-failed"]["seen"])


def playbook(work: Path, inventory: Record | str, *words: str, **environment: str) -> PlaybookRun:
    """`inventory` maps host names to variables, or is the text of an inventory file. Its files lie in `work`."""
    with tempfile.NamedTemporaryFile("w", dir=work, prefix="hosts-", suffix=".yml", delete=False) as stream:
        stream.write(inventory if isinstance(inventory, str) else yaml.safe_dump({"all": {"hosts": inventory}}))
    report = Path(stream.name).with_suffix(".report")
    arguments = [*(words or ["zlinux.crypto.site"]), f"--extra-vars=zlinux_report_dir={report}"]
    status, output = controller.run_playbook(arguments, work, Path(stream.name), environment)
    print(output[-6000:])  # pytest shows it if the test fails
    return PlaybookRun(status, output, report)


class Host:
    def __init__(self, name: str) -> None:
        self.name = name
        self._has_tools = False
        self._agents = Agents()

    def command(self, script: str) -> list[str]:
        """Runs it as root. sudo reads root's groups anew, although the SSH connection is shared."""
        shared = ["-o", "ControlMaster=auto", "-o", "ControlPersist=30", "-o", "ControlPath=/tmp/zlinux-lab-%C"]
        return ["ssh", "-F", str(hosts.SSH_CONFIG), *shared, self.name, AS_ROOT + shlex.quote(script)]

    def run(self, script: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(self.command(script), input=stdin, capture_output=True, check=False)

    def sh(self, script: str, stdin: bytes = b"") -> str:
        return _output(script, self.run("set -euo pipefail\n" + script, stdin))

    def write(self, path: str, content: str | bytes) -> None:
        self.sh(f"install -D -m 644 /dev/stdin {path}", content.encode() if isinstance(content, str) else content)

    def tool(self, script: str) -> str:
        """The command that runs one of the scripts in on_host."""
        if not self._has_tools:
            self.sh(f"mkdir -p {TOOLS} && tar -xC {TOOLS} && touch {TOOLS}/ansible/__init__.py", _tools_archive())
            self._has_tools = True
        return f"python3 {TOOLS}/{script}"

    def run_tool(self, *words: object, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        """Runs one of the scripts in on_host, in a fork of the host's agent."""
        return self._agents.call(self.command(f"exec {self.tool('agent.py')}"), list(map(str, words)), stdin)

    def tool_output(self, *words: object) -> str:
        return _output(" ".join(map(str, words)), self.run_tool(*words))

    def module(
        self, name: str, /, check: bool = False, kill_at: int = 0, resumed: bool = True, under: str = "", **options: Any
    ) -> Record:
        """The real module without a controller, which is many times quicker. {"killed": True} if it gave no result.

        Unless it is `resumed`, the host does not finish a killed call by itself. A step that has no module of its own
        runs alone in the module `steps`.
        """
        if not (CHECKOUT / "plugins" / "modules" / f"{name}.py").exists():
            run = {"id": new_run_id(), "allow": options.pop("allow", ["restart_services"])}
            run = {**run, **options.pop("run", {})}
            batch = self.module(
                "steps", check, kill_at, resumed, under, steps=[{"name": name, "options": options}], run=run
            )
            return {**batch, **batch.pop("answers", [{}])[0]}
        options = {**description_for(name, options), **options}  # as its action plugin would
        arguments = {"ANSIBLE_MODULE_ARGS": {**options, "_ansible_check_mode": check, "_ansible_diff": True}}
        given, words = json.dumps(arguments).encode(), [name, str(kill_at), *([] if resumed else ["unresumed"])]
        if under:
            done = self.run(f"{under} {self.tool('run_module.py')} {' '.join(words)}", given)
        else:
            done = self.run_tool("run_module.py", *words, stdin=given)
        if not done.stdout.strip() and b"Traceback" not in done.stderr:
            return {"killed": True}
        try:
            return dict(json.loads(done.stdout))
        except ValueError:
            raise AssertionError((done.stdout + done.stderr).decode()) from None

    def converge(self, name: str, /, **options: Any) -> Record:
        result = self.module(name, **options)
        if result.get("failed") or result.get("killed"):
            raise AssertionError(f"{name} failed: {result.get('msg', result)}")
        return result

    def refusal(self, name: str, /, **options: Any) -> str:
        result = self.module(name, **options)
        if not result.get("failed"):
            raise AssertionError(f"{name} did not fail: {result}")
        return str(result["msg"])

    def site(self, work: Path, variables: Record, *words: str) -> PlaybookRun:
        return playbook(work, {self.name: variables}, "zlinux.crypto.site", *words)

    def verify(self, work: Path, variables: Record) -> PlaybookRun:
        return playbook(work, {self.name: variables}, "zlinux.crypto.verify")

    def failed_handshakes(self, count: int = 40, clients: int = 20, port: int = 443, name: str = "") -> int:
        return int(self.tool_output("handshakes.py", port, count, clients, *name.split()))

    def main_pid(self, unit: str = "apache2") -> str:
        return self.sh(f"systemctl show --value --property=MainPID {unit}")

    def reset(self, unit: str = "apache2") -> None:
        """Restores the state of freshly installed packages, with that server running."""
        self.tool("")
        self.sh(f"bash {TOOLS}/reset.sh {unit}")


def _output(script: str, done: subprocess.CompletedProcess[bytes]) -> str:
    if done.returncode != 0:
        raise AssertionError(f"{script}\nended with {done.returncode}:\n{(done.stdout + done.stderr).decode()}")
    return done.stdout.decode().strip()


def _tools_archive() -> bytes:
    ansible = Path(sysconfig.get_path("purelib"), "ansible")
    parts = {
        ".": ON_HOST,
        "ansible/module_utils": ansible / "module_utils",
        "ansible_collections/zlinux/crypto/plugins/modules": CHECKOUT / "plugins" / "modules",
        "ansible_collections/zlinux/crypto/plugins/module_utils": CHECKOUT / "plugins" / "module_utils",
    }
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, source in parts.items():
            tar.add(source, name, filter=lambda member: None if "__pycache__" in member.name else member)
    return archive.getvalue()
