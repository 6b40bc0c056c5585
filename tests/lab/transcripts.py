"""Commands in a page with their output: reading them, comparing them with real output, and quoting that anew."""

import re
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

GAP = "..."
# `$ ` is the controller, and `web1# ` root on that host. A line that ends in \ or | goes on.
COMMAND = re.compile(r"(?m)^(?:\$|([a-z]+\d)#) ((?:.*[\\|]\n)*.*)\n")
STATUS = re.compile(r"# exits with (\d+)$")
VARYING = {
    "run": r"\d{8}T\d{6}Z-[0-9a-f]{6}",
    "date": r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d\S*)?",
    "serial": r"\b[0-9a-fA-F]{12,}\b|(?<=Pebble Intermediate CA )\w+",
    # Both counters follow the handshakes, but OpenSSL's blinding can disturb the cards'.
    "counter": r"(?<=hardware) +(?:cards|icastats)\b",
    "version": r"(?<=zlinux.crypto[-:])\d+\.\d+\.\d+",
    "": r"(?<=\S) +",  # columns are as wide as what varies in them
}


@dataclass(frozen=True)
class Command:
    host: str | None
    script: str
    shown: list[str]

    @property
    def status(self) -> int:
        stated = STATUS.search(self.script)
        return int(stated[1]) if stated else 0

    def __str__(self) -> str:
        prompt = f"{self.host}#" if self.host else "$"
        return "\n".join([f"{prompt} {self.script}", *self.shown, ""])

    def shows(self, output: str) -> bool:
        pattern = "".join("(?:.*\n)*?" if line == GAP else re.escape(_masked(line)) + "\n" for line in self.shown)
        return re.fullmatch(pattern, "".join(_masked(line) + "\n" for line in _lines(output))) is not None

    def quoting(self, output: str) -> "Command":
        """Each passage between gaps becomes the real lines from the one most like its first to that like its last."""
        if self.shows(output):
            return self
        rest, quoted = _lines(output), []
        passages = [_lines(text) for text in re.split(rf"(?m)^{re.escape(GAP)}$", "\n".join(self.shown))]
        for number, passage in enumerate(passages):
            follows_gap, ends_in_gap = number > 0, number < len(passages) - 1
            quoted += [GAP] if follows_gap else []
            if not rest or (not passage and (follows_gap or ends_in_gap)):
                continue
            rest = rest[_most_like(passage[0], rest) :] if follows_gap else rest
            end = _most_like(passage[-1], rest) + 1 if ends_in_gap else len(rest)
            quoted, rest = quoted + rest[:end], rest[end:]
        return replace(self, shown=quoted)


def commands(block: str) -> list[Command]:
    before, *parts = COMMAND.split(block)
    if before:
        raise ValueError(f"A console block must begin with a prompt, and not with: {before}")
    return [Command(parts[at], parts[at + 1], _lines(parts[at + 2])) for at in range(0, len(parts), 3)]


def _lines(text: str) -> list[str]:
    return "\n".join(line.rstrip() for line in text.splitlines()).strip("\n").splitlines()


def _masked(line: str) -> str:
    for name, pattern in VARYING.items():
        line = re.sub(pattern, f"<{name}>", line)
    return line


def _most_like(wanted: str, lines: list[str]) -> int:
    likeness = [SequenceMatcher(None, _masked(wanted), _masked(line), autojunk=False).ratio() for line in lines]
    return likeness.index(max(likeness))
