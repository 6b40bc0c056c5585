# SPDX-License-Identifier: GPL-3.0-or-later
"""gskcapicmd. It takes PINs and passwords only as arguments."""

import contextlib
import os
import re
from typing import List, Optional, Sequence

from ..._base.errors import HostError
from ..._system import commands, disk

LISTED = re.compile(r"([*!#-]+)\s+(.*?)\s*")
EMPTY = re.compile(r"No certificates (were )?found", re.IGNORECASE)


def tool(home: str) -> str:
    path = os.path.join(disk.plain_path(home), "bin/gskcapicmd")
    if not os.path.exists(path):
        raise HostError(f"IBM HTTP Server is not installed in {home}: there is no {path}.")
    return path


def run(program: str, *words: str, hidden: Sequence[str] = ()) -> str:
    # No time limit, since a kill in the middle of a login can lose the token.
    return commands.run([program, *words], timeout=None, hidden=hidden).stdout


def listing(program: str, database: str) -> commands.Finished:
    return commands.run([program, "-cert", "-list", "-db", database, "-stashed"], check=False)


def labels(listing: str, flag: str = "") -> List[str]:
    """From `-cert -list`. With a `flag`, only those that are marked with it."""
    matches = (LISTED.fullmatch(line) for line in listing.splitlines() if not line.startswith("* default"))
    return [re.sub(r'^"(.*)"$', r"\1", match.group(2)) for match in matches if match and flag in match.group(1)]


def default_label(home: str, database: str) -> Optional[str]:
    """None if it has no default certificate, or no stash that opens it."""
    with contextlib.suppress(HostError):
        return next(iter(labels(listing(tool(home), database).stdout, "*")), None)
    return None


def plain_label(label: str) -> str:
    """GSKit has no way to escape these, and SSLServerCert joins two labels with a colon."""
    if not re.fullmatch(r"\w([\w .+@()-]*[\w)])?", label, re.ASCII):
        raise HostError(f"GSKit cannot take the label {label!r}. Use letters, digits, blanks and . + @ ( ) _ -")
    return label


def distinguished_name(subject: Sequence[Sequence[str]]) -> str:
    for part, value in subject:
        if not value.isprintable() or set(value) & set('"\\$'):
            raise HostError(f"GSKit cannot take the {part} {value!r}: it has a quote, backslash, '$' or line break.")
    return ",".join(part + "=" + re.sub(r"([,+;<>=#])", r"\\\1", value) for part, value in subject)
