"""Follows the manual's guides as their reader would, against lab hosts.

A block whose first line is `# PATH` is a file to write. A `console` block is run, and must show the real output.
With LAB_REFRESH=1, output that differs is written into the page.
"""

import difflib
import os
import re
import subprocess
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from . import CHECKOUT, caches, hosts, manual, transcripts
from .remote import Host
from .transcripts import Command

FILE = re.compile(r"# ([\w/-]+\.\w+)\n")
HOME_IN_PAGES = "/home/admin"
# One random PIN in 250 is guessable, and its finding would be in the output.
NEW_PINS, DRAWN_PINS = "$(openssl rand -base64 6) $(openssl rand -base64 6)", "q/7Xv+Kd 3hZ+w9Rb"


class Reader:
    def __init__(self, home: Path, pages: Path = CHECKOUT / "docs") -> None:
        self.home, self.folder, self.pages = home, home / "tls", pages
        self.folder.mkdir()
        self.hosts: dict[str, Host] = {}

    def reach(self, name: str, host: Host) -> None:
        """From now on, that is the host which the pages call `name`."""
        self.hosts[name] = host
        entries = [
            (hosts.FOLDER / f"{each.name}.host").read_text().replace(each.name, alias, 1)
            for alias, each in self.hosts.items()
        ]
        (self.home / "ssh_config").write_text("".join(entries) + f'Host *\nInclude "{hosts.SSH_CONFIG}"\n')

    def write(self, path: str, text: str) -> None:
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_text(text)

    def sh(self, script: str) -> str:
        """On the controller, for what a page takes as given."""
        return self._run(Command(None, script, []))

    def follow(
        self,
        name: str,
        before: Mapping[str, Callable[[], object]] | None = None,
        only: Collection[str] = (),
        without: Collection[str] = (),
    ) -> None:
        """All three name headings. `before` brings about the situation that a section starts from."""
        page, before = self.pages / name, before or {}
        sections = manual.sections(page)
        unknown = {*before, *only, *without} - set(sections)
        if unknown:
            raise AssertionError(f"{name} has no heading {sorted(unknown)}")
        for heading, blocks in sections.items():
            if heading in without or (only and heading not in only):
                continue
            if heading in before:
                before[heading]()
            for number, block in enumerate(blocks):
                if block[1] == "console":
                    real = "".join(str(each.quoting(self._run(each))) for each in transcripts.commands(block[2]))
                    _compare(page, heading, number, real)
                elif file := FILE.match(block[2]):
                    self.write(file[1], block[2])

    def _run(self, command: Command) -> str:
        script = command.script.replace(NEW_PINS, DRAWN_PINS)
        words = self.hosts[command.host].command(script) if command.host else ["bash", "-c", script]
        done = subprocess.run(
            words,
            cwd=self.folder,
            env=self._environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        output = done.stdout.replace(str(self.home), HOME_IN_PAGES)
        print(command.script, output, sep="\n")  # pytest shows it if the test fails
        if done.returncode != command.status:
            raise AssertionError(f"{command.script}\nexited with {done.returncode}:\n{output[-3000:]}")
        return output

    def _environment(self) -> dict[str, str]:
        """The checkout's collection is out of reach, and the page's own ansible.cfg counts."""
        return {
            **caches.controller_environment(),
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "LC_ALL": "C.UTF-8",
            "ANSIBLE_SSH_COMMON_ARGS": f"-F '{self.home / 'ssh_config'}'",
            "ANSIBLE_TIMEOUT": "60",  # an emulated sshd on a busy machine
        }


def _compare(page: Path, heading: str, number: int, real: str) -> None:
    block = manual.sections(page)[heading][number]
    if real == block[2]:
        return
    if os.environ.get("LAB_REFRESH") == "1":
        page.write_text(block.string[: block.start(2)] + real + block.string[block.end(2) :])
        return
    difference = difflib.unified_diff(block[2].splitlines(), real.splitlines(), "page", "real", lineterm="")
    advice = "If the real output is right, run this test with LAB_REFRESH=1."
    raise AssertionError("\n".join([f"{page.name}, under '{heading}':", *difference, advice]))
