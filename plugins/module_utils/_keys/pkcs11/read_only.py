# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeping the accounts of services from writing to the tokens whose group we added them to.

The group keeps its rights, which unmanaged programs may need and openCryptoki sets anew whenever it opens a file. Each
account gets a read-only ACL entry instead. That outranks the group, survives chmod, and is inherited by new files.
"""

import contextlib
import errno
import os
from pathlib import Path
from typing import Dict, Iterator, List, NamedTuple, Set, Tuple

from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._ledger import journal, registry
from ..._ledger.changes import Change
from ..._system import access, accounts, acls
from . import opencryptoki, softhsm

# Each user has a token of their own in this folder.
PER_USER = "tpm"


class Gap(NamedTuple):
    """An ACL that differs from what it should be."""

    path: str
    kind: str
    writers: Set[int]  # who lack their entry
    former: Set[int]  # who have left the group, and whom their entry would still let read
    is_fixable: bool = True


def restricted(folder: str) -> Set[int]:
    """The accounts that may only read a token. An entry with the right to write is an administrator's, and stays."""
    with contextlib.suppress(OSError):
        members = _added()[0].get(os.stat(folder).st_gid, set())
        return members - {uid for uid, rights in acls.users(folder).items() if rights & acls.WRITE}
    return set()


def describe() -> List[str]:
    """A sentence for each account that can still write to a token."""
    first: Dict[int, Gap] = {}
    for gap in _gaps():
        first.update({uid: gap for uid in gap.writers if uid not in first})
    return [
        f"{accounts.user_name(uid)} may write to {gap.path}{'' if gap.is_fixable else ', which can have no ACL'}."
        for uid, gap in sorted(first.items())
    ]


def repair(change: Change) -> None:
    """It disturbs no service, and is rolled back only with the membership."""
    gaps = [each for each in _gaps() if each.is_fixable]
    writers, former = (_names({uid for gap in gaps for uid in getattr(gap, key)}) for key in ("writers", "former"))
    actions = [f"make the tokens read-only for {writers}"] if writers else []
    actions += [f"remove the tokens' ACL entries for {former}"] if former else []
    if gaps and change.begin(", and ".join(actions)):
        apply()
        change.journal.record("repair", path=gaps[0].path, before="", after=change.actions[-1])


def include(change: Change, user: str) -> None:
    """For the account of a program that is started by hand, and so is not in the registry of services."""
    joins, serving = _recorded()
    is_new = user not in (*serving, "root") and any(each["user"] == user for each in joins)
    if is_new and change.begin(f"make the tokens read-only for {user}"):
        change.journal.record("repair", path="the tokens", read_only_for=user)
    if change.leased:
        apply()


def apply() -> None:
    """Call this after a change of membership, and after files were put into a token's folder."""
    for gap in (each for each in _gaps() if each.is_fixable):
        with contextlib.suppress(FileNotFoundError):
            acls.edit(gap.path, gap.kind, gap.writers, gap.former)


def _recorded() -> Tuple[List[Record], Set[str]]:
    """The memberships that runs have added, and the accounts that run or ran a service."""
    try:
        entries = [journal.details(each) for run in journal.runs() for each in run["entries"]]
        serving = [entry["user"] for entry in registry.services()]
    except HostError:  # a damaged record is a finding of its own, and stops every change
        return [], set()
    joins = [each for each in entries if each["type"] == "group_member"]
    serving += [each["user"] for each in joins if "unit" in each] + [each.get("read_only_for") for each in entries]
    return joins, set(filter(None, serving))


def _added() -> Tuple[Dict[int, Set[int]], Dict[int, Set[int]]]:
    """By group: the services' accounts that a run has added to it, and those of them that have left it since."""
    members: Dict[int, Set[int]] = {}
    former: Dict[int, Set[int]] = {}
    joins, serving = _recorded()
    for join in joins:
        user, gid = join["user"], accounts.group_id(join["group"])
        if gid is None or not accounts.user_exists(user) or accounts.ids(user)[0] == 0:
            continue
        uid = accounts.ids(user)[0]
        if not accounts.belongs_to(uid, join["group"]):
            former.setdefault(gid, set()).add(uid)
        elif user in serving:
            members.setdefault(gid, set()).add(uid)
    return members, former


def _gaps() -> Iterator[Gap]:
    members, former = _added()
    for path, is_inherited, found in _places() if members or former else ():
        for kind in (acls.ACCESS, acls.DEFAULT) if is_inherited else (acls.ACCESS,):
            named: Dict[int, int] = {}
            is_fixable = True
            try:
                named = acls.users(path, kind)
            except FileNotFoundError:  # another program has just removed it
                continue
            except OSError as error:
                if error.errno != errno.EOPNOTSUPP:
                    raise
                is_fixable = False
            writers = members.get(found.gid, set()) - {found.uid, *named}
            gone = {uid for uid in former.get(found.gid, ()) if uid in named and not named[uid] & acls.WRITE}
            if writers or gone:
                yield Gap(path, kind, writers, gone, is_fixable)


def _places() -> Iterator[Tuple[str, bool, access.Access]]:
    """All tokens, since the group opens them all, and the folders above, where a token could be renamed.

    Each comes with whether new files are to inherit its entries. A new token does not: it may have another group.
    """
    for root in filter(os.path.isdir, (opencryptoki.TOKEN_ROOT, softhsm.token_root())):
        # A token's folder may be a link.
        tokens = [os.path.join(root, name) for name in sorted(os.listdir(root)) if name != PER_USER]
        above = {each for token in tokens for each in Path(token).resolve().parents}
        for parent in map(str, sorted({*above, *Path(root, "token").resolve().parents})):
            found = access.read(parent)
            if found:
                yield parent, False, found
        for token in tokens:
            yield from access.tree(token)


def _names(uids: Set[int]) -> str:
    return ", ".join(sorted(map(accounts.user_name, uids)))
