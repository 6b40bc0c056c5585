# SPDX-License-Identifier: GPL-3.0-or-later
"""The live output of each tool that we parse. None of them takes or prints a secret."""

import os
import re
from typing import Dict, List, NamedTuple

from ..._base.errors import NotSetUp
from ..._hardware import openssl
from ..._keys.pkcs11 import opencryptoki, shared_memory
from ..._system import accounts, commands, disk


class Source(NamedTuple):
    command: List[str]  # or a file's path
    needed: bool = True  # else older releases may refuse the option, and a refusal says nothing


class Output(NamedTuple):
    status: int
    text: str
    stderr: str


# A name starts with that of the tool, and so of its parser.
SOURCES: Dict[str, Source] = {
    "sysinfo": Source(["/proc/sysinfo"]),
    "proc_crypto": Source(["/proc/crypto"]),
    "z90crypt": Source(["/proc/driver/z90crypt"]),
    "lszcrypt": Source(["lszcrypt"]),
    "lszcrypt-verbose": Source(["lszcrypt", "-V"]),
    "lszcrypt-bus": Source(["lszcrypt", "-b"]),
    "lszcrypt-domains": Source(["lszcrypt", "-d"], needed=False),
    "icainfo": Source(["icainfo"]),
    "icastats": Source(["icastats"]),
    "icastats-all": Source(["icastats", "--all"]),
    "icastats-json": Source(["icastats", "--json"], needed=False),
    "cpacfstats": Source(["cpacfstats"], needed=False),
    "cpacfstats-json": Source(["cpacfstats", "--json"], needed=False),
    "pkcsconf": Source(["pkcsconf", "-t"]),
    "pkcsstats": Source(["pkcsstats", "--all"], needed=False),
    "pkcsstats-json": Source(["pkcsstats", "--all", "--json"], needed=False),
    "lsqeth": Source(["lsqeth"], needed=False),
    "lsdasd": Source(["lsdasd"], needed=False),
    "lsdasd-long": Source(["lsdasd", "-l"], needed=False),
}

# The one group of each is what names a machine, a person, a token or a network.
IDENTIFIERS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"^(?:Sequence Code|Plant|(?:LPAR|VM\d\d) (?:Extended Name|Name|UUID)):(.*)",
        r"^[ \t]*(?:Label|Serial Number|URI|[Uu]ser|uid|portname|hsuid|ipa|vipa|parp)[ \t]*:(.*)",
        r"\(label: '(.*)' model:",
        r'"(?:nodename|user|label)": *"((?:[^"\\]|\\.)*)"',
        r"^pkcsstats: (.*)",
        r"^[ \t]+([0-9a-fA-F]*[.:][0-9a-fA-F.:/]+)[ \t]*$",  # lsqeth's further addresses
    )
]


@shared_memory.labelling_new()
def read(source: Source) -> Output:
    """Raises NotSetUp where there is nothing to read."""
    program = source.command[0]
    if os.path.isabs(program):
        text = disk.read_text(program)
        if not text:
            raise NotSetUp(f"There is no {program}.")
        return Output(0, masked(text), "")
    if program.startswith("pkcs") and commands.which(program):
        require_loadable_tokens()
    done = commands.run(source.command, check=False, timeout=60, env=openssl.SOFTWARE_ONLY)
    return Output(done.status, masked(done.stdout), masked(done.stderr))


def masked(text: str) -> str:
    """Each character keeps its place and its kind, so the text still shows why a parser refused it."""

    def mask(whole: str, start: int, end: int) -> str:
        hidden = re.sub(r"[^\W\d]", "a", re.sub(r"\d", "0", whole[start:end]))
        return whole[:start] + re.sub(r"\\a", "aa", hidden) + whole[end:]

    for pattern in IDENTIFIERS:
        text = pattern.sub(lambda hit: mask(hit.group(), hit.start(1) - hit.start(), hit.end(1) - hit.start()), text)
    return text


def require_loadable_tokens() -> None:
    """Loading a token for the first time creates its files, and loading a damaged one overwrites its master key."""
    slots = opencryptoki.slots_of(opencryptoki.read_config())
    if not any(os.path.exists(os.path.join(slot.folder, "NVTOK.DAT")) for slot in slots):
        raise NotSetUp("No token has been used yet, and querying them would create their files.")
    opencryptoki.tokens()  # refuses a damaged one before anything loads it
    accounts.act_as_member(opencryptoki.GROUP)
