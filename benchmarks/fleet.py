"""Web hosts in containers, and the time that a playbook takes on them."""

import contextlib
import io
import re
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from lab import hosts
from lab.remote import playbook

PING = [{"hosts": "all", "gather_facts": False, "become": True, "tasks": [{"ansible.builtin.ping": None}]}]
PROVING = ("zlinux.crypto.site", "zlinux.crypto.verify")


@dataclass
class Fleet:
    names: list[str]
    work: Path

    def seconds_of(self, variables: dict[str, Any], *words: str, changes: bool | None = None) -> float:
        """A figure counts only if the run succeeded, and changed all hosts or none, as `changes` says."""
        started = time.monotonic()
        run = playbook(self.work, dict.fromkeys(self.names, variables), *words, f"--forks={len(self.names)}")
        seconds = time.monotonic() - started
        changed = len(re.findall(r" changed=[1-9]", run.output))
        if run.status != 0 or (changes is not None and changed != changes * len(self.names)):
            raise SystemExit(f"{' '.join(words)} failed, or changed the wrong hosts:\n{run.output}")
        if words[0] in PROVING and "--check" not in words:
            verdicts = {run.host(name)["endpoints"][0]["verdict"] for name in self.names}
            if verdicts != {"token"}:
                raise SystemExit(f"{words[0]} did not prove that the token signs on every host:\n{run.output}")
        return round(seconds, 2)

    def ping_seconds(self) -> float:
        return self.seconds_of({}, "ping.yml")


@contextlib.contextmanager
def started(count: int) -> Iterator[Fleet]:
    """Hosts that have only their packages, and whose SSH connections are open."""
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        fleet = Fleet([f"bench-{number}" for number in range(count)], Path(folder))
        (fleet.work / "ping.yml").write_text(yaml.safe_dump(PING))
        try:
            hosts.start_all(dict.fromkeys(fleet.names, "debian13-stack"))
            fleet.ping_seconds()
            yield fleet
        finally:
            hosts.remove(*fleet.names)
