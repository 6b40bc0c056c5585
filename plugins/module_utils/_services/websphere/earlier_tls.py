# SPDX-License-Identifier: GPL-3.0-or-later
"""The protocols and suites that a server had before a run set them. They come back once they are not declared."""

from typing import Dict, Iterator, List, NamedTuple, Optional, Sequence, Tuple

from ..._base.shapes import Record
from ..._ledger import journal
from .profile import Profile
from .settings import SECURE_CHAIN, config_name
from .wsadmin import UNSET, Difference, Setting

ATTRIBUTES = {"sslProtocol": "protocols", "securityLevel": "suites", "enabledCiphers": "suites"}


class Replaced(NamedTuple):
    theirs: Optional[str]
    ours: Optional[str]


def entries_of(profile: Profile) -> List[Record]:
    """Those that were not undone, oldest first."""
    every = [journal.details(entry) for run in journal.runs() for entry in run["entries"]]
    undone = [each for entry in every if entry["type"] == "undo" for each in entry["entries"]]
    own = [each for each in every if each["type"] == "websphere" and each["profile"]["path"] == profile.path]
    own = [each for each in own if each["profile"]["server"] == profile.server]
    return [each for each in own if {"run": each["run"], "number": each["number"]} not in undone]


def returning(options: Record, entries: Sequence[Record]) -> Iterator[Setting]:
    """Each applies only while the value is still ours."""
    replaced, base = _replaced(entries), options["ssl_config"]
    chain = replaced.get((SECURE_CHAIN, "sslConfigAlias"))
    former = (chain and chain.theirs) or base
    for attribute in (each for each, declared in ATTRIBUTES.items() if not options[declared]):
        of_base, of_own = (replaced.get((name, attribute)) for name in (base, config_name(options["name"])))
        if of_base:
            yield Setting("ssl", base, attribute, of_base.theirs, replaces=of_base.ours or UNSET)
        if of_own and options["certificate"]:
            own = Setting("ssl", config_name(options["name"]), attribute, None, replaces=of_own.ours or UNSET)
            yield own._replace(value=of_base.theirs) if of_base and former == base else own._replace(like=former)


def _replaced(entries: Sequence[Record]) -> Dict[Tuple[str, str], Replaced]:
    found: Dict[Tuple[str, str], Replaced] = {}
    for entry in entries:
        for each in (Difference(*row) for row in entry["differences"] if row[0] in ("ssl", "channel")):
            last = found.get((each.name, each.attribute))
            theirs = last.theirs if last and last.ours == each.before else each.before
            found[each.name, each.attribute] = Replaced(theirs, each.after)
        for name, attribute in entry.get("returned", []):
            found.pop((name, attribute), None)
    return found
