# SPDX-License-Identifier: GPL-3.0-or-later
"""The two checks around every reload or restart of a running server: it can start again, and it serves as before."""

import contextlib
import os
from typing import Collection, List, Optional, Sequence, cast

from .._base.configuration import Configuration
from .._base.errors import HostError
from .._base.stored import Debt
from .._keys.pkcs11 import guard, token
from .._ledger import debts, registry
from .._ledger.changes import Change
from .._ledger.ownership import CONFIGURATION
from .._proof import surroundings
from . import comparison, control, health, startup
from .comparison import Snapshot
from .startup import Coming, Fault

MOST_NAMED = 5


class CannotStart(control.NotReloaded):
    """The server was left running, because it would not come back."""


class Watch:
    def __init__(self, change: Change, server: control.Server) -> None:
        """Make it before anything changes. After an interruption it carries on with what that run saw."""
        self._change, self.server = change, server
        self._entry, self._debt = registry.service(server.name), debts.load(server.name)
        self.snapshot = cast(Optional[Snapshot], self._debt and self._debt.get("seen"))
        self._before: Optional[Configuration] = None
        self._faults_before: List[Fault] = []  # which the change is to cure

    @property
    def can_judge_files(self) -> bool:
        return bool(self._before and (self._before.sites is not None or self._before.check))

    @property
    def has_own_check(self) -> bool:
        return bool(self._before and self._before.check)

    def require_startable_as_it_is(
        self, changing: Collection[str] = (), keys_change: bool = False, logs_in: bool = False
    ) -> None:
        """These are the files that a restore would put back. A fault may stay if it is in what is about to change."""
        configuration = self._before = self._read()
        if self._change.check_mode:
            configuration = configuration._replace(check=())  # nginx's check creates its log files
        self._faults_before = startup.faults(configuration, self._entry, {}, logs_in)
        self._faults_before += [] if self._debt else startup.taken_ports(configuration, self.server.sockets())
        # An interrupted change has left its files halfway.
        changing = {*changing, *(self._entry["files"] if self._debt and self._entry else ())}
        self._refuse([each for each in self._faults_before if not _is_cured(each, changing, keys_change or self._debt)])
        edited = self._edited_since_load()
        if edited:
            notice = (
                f"{_some(edited)} changed after {self.server.name} last read its configuration. Reloading or "
                "restarting it activates that edit too, and no rollback undoes it."
            )
            self._change.warnings += [] if notice in self._change.warnings else [notice]

    def require_startable(self, coming: Optional[Coming] = None, validated: bool = False) -> None:
        """With the new files in place. Their syntax may have been `validated` already."""
        configuration = self._read() if self.server.status().active else Configuration()
        entries = [each for each in (registry.service(self.server.name), self._entry) if each and each["tokens"]]
        unchecked = configuration._replace(check=()) if validated else configuration
        found = startup.faults(unchecked, next(iter(entries), None), coming or {})
        sites = (self._before and self._before.sites) or [], configuration.sites or []
        self._refuse(found or startup.newly_expired(*sites) or startup.newly_stolen(*sites))

    def look(self, scope: str, taken_over: Sequence[str] = (), rewriting: Collection[str] = ()) -> None:
        """Notes what clients see. The owner's own edits are activated first, so that they are not taken for ours.

        Not so if one is in a file whose lines of ours we are `rewriting`, since it may be the drift that is to go.
        """
        if self._debt or not self._before:
            return
        if not self._is_safe_to_ask():
            self._change.warnings.append(
                f"What clients see of {self.server.name} was not compared before and after this change, because it "
                "cannot log in to its token, and handshakes could use up login attempts."
            )
            return
        edited = self._edited_since_load()
        drifted = set(rewriting) & set(registry.role_files(self._entry) if self._entry else ())
        if edited and not drifted & set(map(os.path.realpath, edited)) and self._reloads_as_it_is():
            self._activate(_some(edited))
        declared = [each["port"] for each in self._entry["endpoints"]] if self._entry else []
        sockets = [each for each in self.server.sockets() if each.port not in (self._change.run.exclude_ports or ())]
        proxied = [each["port"] for each in self._entry["endpoints"] if each.get("preamble")] if self._entry else []
        targets = comparison.targets(self._before, sockets, declared, proxied)
        views = comparison.look(targets)
        self.snapshot = {
            "entry": self._entry,
            "sites": self._before.sites,
            "targets": comparison.attributed(targets, views, self._before.sites or []),
            "views": views,
            "scope": scope,
            "taken_over": list(taken_over),
        }
        known = comparison.tls_ports(self._before, declared) & {each.port for each in sockets}
        missed = comparison.unexamined(self.snapshot, known)
        if missed:
            self._change.warnings.append(
                f"What clients see of {_some(missed)} was not compared, because there was no answer before the change."
            )

    def noted_in(self, debt: Debt) -> Debt:
        """A run that carries on finds the files halfway, so what was found before the change is kept for it."""
        noted = debt.copy()
        if self.snapshot:
            noted["seen"] = dict(self.snapshot)
        if self._faults_before and not self._debt:
            noted["unfit"] = self._faults_before[0].text
        return noted

    def require_as_before(self) -> None:
        """But for the differences that were asked for, which go into the result."""
        outcome = self._compare()
        if outcome.unasked:
            self._change.unasked[self.server.name] = outcome.unasked
            raise HostError(
                f"Clients of {self.server.name} would see differences that the inventory does not ask for. "
                + " ".join(f"{each}." for each in outcome.unasked)
            )
        self._change.client_changes += outcome.asked

    def judge_restore(self) -> None:
        """Differences that outlast the restore are not ours: an edit or an update had been waiting for a restart."""
        unasked = self._change.unasked.get(self.server.name)
        lasting = [each for each in self._compare().unasked if each in unasked] if unasked else []
        if lasting:
            self._change.was_there_before = True
            self._change.warnings.append(
                f"Restarting {self.server.name} has activated an edit or an update that was not ours. "
                + " ".join(f"{each}." for each in lasting)
            )

    def _activate(self, edited: str) -> None:
        name = self.server.name
        self._change.begin(f"reload {name}, to activate {edited}")
        try:
            self.server.reload()
        except HostError as failure:
            self._change.down.update([] if self.server.status().active else [name])
            raise type(failure)(
                f"{name} does not work with the edit in {edited}, so correct that first. {failure}"
            ) from None

    def _compare(self) -> comparison.Outcome:
        entry = registry.service(self.server.name)
        traits = (entry or self._entry or {"traits": registry.PLAIN})["traits"]
        patience = traits["start_seconds"] if traits["key_store"] else 0
        return comparison.compare(self.snapshot, entry, patience) if self.snapshot else comparison.Outcome([], [])

    def _read(self) -> Configuration:
        return self._change.read_configuration(self.server.name, self.server.scripts)

    def _refuse(self, faults: Sequence[Fault]) -> None:
        if faults:
            raise CannotStart(
                f"{self.server.name} was neither reloaded nor stopped, because "
                f"{'; '.join(dict.fromkeys(each.text.rstrip('.') for each in faults[:MOST_NAMED]))}."
            )

    def _is_safe_to_ask(self) -> bool:
        """One handshake for each key comes first, and the token's flags are read after a failure."""
        if not (self._entry and self._entry["tokens"]):
            return True
        with contextlib.suppress(HostError):
            if guard.admits(self._entry, by_login=False):
                health.why_not_serving(self.server.name, list(map(token.from_identity, self._entry["tokens"])))
                return guard.admits(self._entry, by_login=False)
        return False

    def _reloads_as_it_is(self) -> bool:
        """Files that were written by hand or come from a backup can name a token that the process cannot reach."""
        has_library = any(surroundings.has_token_library(each.pid) for each in self.server.processes()[:1])
        has_its_way = has_library or not startup.has_token_keys(self._before or Configuration())
        return has_its_way and not self._faults_before and self.server.can_reload()

    def _edited_since_load(self) -> List[str]:
        before = self._before or Configuration()
        pairs = [each for site in before.sites or [] for each in site["pairs"]]
        keys = [path for each in pairs for path in (each["certificate"], each["chain"], each["key"])]
        paths = {path for path in (*before.files, *keys) if path and os.path.exists(path)}
        paths = {path for path in paths if not path.startswith(CONFIGURATION + "/")}
        paths -= set(self._entry["files"] if self._entry else ())
        loaded = self.server.loaded_at(before.stamp) if paths and not self._debt else None
        shared = registry.role_files(self._entry) if self._entry else []
        return sorted(path for path in paths if loaded and _written_at(path, shared) > loaded)


def _written_at(path: str, shared: Collection[str]) -> float:
    """A copy can keep its original's date, so the time of its creation counts, unless we replace that file too."""
    if os.path.realpath(path) in shared:
        return os.stat(path).st_mtime
    return max(os.stat(path).st_ctime, os.lstat(path).st_ctime)


def _is_cured(fault: Fault, changing: Collection[str], keys_change: object) -> bool:
    touched = changing if fault.paths is None else set(fault.paths) & set(changing)
    return bool(touched or (fault.in_token and keys_change))


def _some(paths: Sequence[str]) -> str:
    return ", ".join(paths[:MOST_NAMED]) + (f" and {len(paths) - MOST_NAMED} more" if len(paths) > MOST_NAMED else "")
