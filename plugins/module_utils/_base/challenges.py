# SPDX-License-Identifier: GPL-3.0-or-later
"""An answer to ACME's http-01 challenge, and what a web server needs changed to give it."""

from typing import Dict, FrozenSet, NamedTuple, Optional

FOLDER = "/.well-known/acme-challenge/"
FILE = "zlinux-crypto-acme.conf"
HEADING = "# Managed by zlinux.crypto, for as long as a CA checks this host."


class Answer(NamedTuple):
    name: str
    token: str
    text: str

    @property
    def path(self) -> str:
        return FOLDER + self.token


class Texts(NamedTuple):
    files: Dict[str, Optional[str]]  # None removes one
    foreign: FrozenSet[str] = frozenset()
