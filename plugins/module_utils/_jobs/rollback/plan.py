# SPDX-License-Identifier: GPL-3.0-or-later
"""What a rollback has to mind beyond one failed change: keys that are gone, and what other services still need."""

import functools
import os
from typing import Iterator, List, Optional, Sequence, Set, Tuple

from ..._base.errors import HostError
from ..._base.parsers import opencryptoki_conf, token_conf
from ..._base.shapes import Record
from ..._base.stored import Entry
from ..._base.x509 import certificates
from ..._base.x509.certificates import Certificate
from ..._engine import control, startup
from ..._engine.reloading import tells_keys_apart
from ..._engine.undo.plan import Plan
from ..._engine.undo.steps import Step
from ..._keys.certificates import copies, installed, kept_files, keyring, sources, thefts
from ..._keys.pkcs11 import opencryptoki, pins, secure_keys
from ..._ledger import journal, registry
from ..._ledger.changes import Change
from ..._stack import pkcsslotd, token_settings
from ..._system import config_search
from ..._system.disk import FileState
from . import history, steps

DAEMON = opencryptoki.UNIT


class RollbackPlan(Plan):
    def __init__(self, change: Change, entries: Sequence[Entry], options: Record) -> None:
        self._declared = {installed.paths(each["name"]).certificate: each for each in options["certificates"]}
        self.certificates: List[Tuple[Record, List[Certificate]]] = []
        self._is_own_run = options["to"] == "current"
        declared_pins = [pins.as_bytes(token, "user_pin") for token in options["tokens"]]
        # A run that fails elsewhere must not put the work back on the CPUs.
        staying = [each for each in entries if self._is_own_run and steps.brings_card_online(each)]
        undone = steps.permitted(change, [each for each in entries if each not in staying])
        super().__init__(change, undone, steps.undoers(change), declared_pins)
        self.kept += [f"A card stays online after a failed run: it {history.sentence(each)}." for each in staying]
        self.kept += steps.lasting(self.others, self.steps)
        self.steps += self._certificate_steps()

    @property
    def were_stopped(self) -> Set[str]:
        """pkcsslotd is left running, as programs that we do not know may need it."""
        return super().were_stopped - {DAEMON}

    @property
    def reloading(self) -> Set[str]:
        moving = [(each, chain[0].public_key) for each, chain in self.certificates]
        moving = [(each, key) for each, key in moving if keyring.ending_of(self.change, each, [key]) != keyring.IN_USE]
        named = {each["name"]: keyring.uris(self.change, each, key) for each, key in moving}
        uris = {name: each for name, each in named.items() if each}
        texts = {each.path: each.target.content.decode("utf-8", "replace") for each in self.changing if each.target}
        unfit = [each for each in self.services.values() if not tells_keys_apart(self.change, each, uris, texts)]
        return super().reloading - {entry["unit"] for entry in unfit}

    @property
    def coming(self) -> startup.Coming:
        each_coming = (startup.coming_with(each, chain[0].public_key) for each, chain in self.certificates)
        return {place: key for each in each_coming for place, key in each.items()}

    def leave_what_cannot_go_back(self) -> None:
        super().leave_what_cannot_go_back()
        self._hold_sites_without_their_keys()
        if any(entry["type"] == journal.LOST for entry in self.others):
            self.obstacles.append(
                "The record of a run is missing from the journal, so its changes were not rolled back. "
                "Restore the earlier inventory "
                "and run zlinux.crypto.site, or name an earlier run in zlinux_rollback_to."
            )
        for each in self.changing:
            if os.path.dirname(each.path) != installed.FOLDER or not each.path.endswith(".crt") or not each.target:
                continue
            chain = certificates.from_pem(each.target.content.decode("ascii", "replace"))
            owner = self._declared.get(each.path)
            why = self._why_not(owner, chain) if owner else "the inventory no longer declares it."
            if owner and not why:
                self.certificates.append((owner, chain))
                continue
            del self.files[each.path]
            self.obstacles.append(f"{each.path} was not restored, because {why}")
            earlier = {certificate.fingerprint for certificate in chain[:1]}
            for unit, entry in self.services.items():
                if registry.path(unit) in self.files and earlier & registry.certificates_of(entry):
                    self.hold(unit, f"it served the earlier {each.path}.")

    def _why_not(self, declared: Record, chain: List[Certificate]) -> Optional[str]:
        if not chain or keyring.ending_of(self.change, declared, [chain[0].public_key]) is None:
            return "the key of its earlier certificate is gone."
        key, now = chain[0].public_key, installed.readable_chain(declared)
        is_left = key.fingerprint in thefts.fingerprints() and not (now and now[0].public_key == key)
        # A replacement that fails is rolled back in its own run, before anything is revoked.
        return "the key of its earlier certificate was stolen." if is_left and not self._is_own_run else None

    def leave_what_is_still_needed(self) -> None:
        super().leave_what_is_still_needed()
        self._keep_served_certificates()
        in_use = {used["type"] for entry in self.services.values() for used in entry["tokens"]}
        if in_use - {"softhsm"}:
            self.others = [entry for entry in self.others if entry.get("unit") != DAEMON]
            for path in filter(self.files.__contains__, map(os.path.realpath, opencryptoki.PROTECTED_FILES)):
                del self.files[path]
                self.kept.append(f"{path} keeps its owner and mode, without which no service can use its token.")
        self._keep_patterns_of_the_present_master_keys()
        config = self.files.get(os.path.realpath(opencryptoki.CONFIG))
        if not config or config.current == config.target:
            return
        try:
            pkcsslotd.require_keys_stay_reachable(_slots(config.current), _slots(config.target))
        except HostError:
            del self.files[config.path]
            self.kept.append(
                f"{config.path} was not restored, since the earlier one would cut a token off from its keys."
            )
            return
        unmanaged = control.unmanaged_users("/libopencryptoki.so", registry.consumers(opencryptoki.library() or ""))
        if unmanaged:
            self.hold(DAEMON, f"these processes use it: {', '.join(unmanaged)}.")

    def _keep_patterns_of_the_present_master_keys(self) -> None:
        for slot in secure_keys.slots():
            config = self.files.get(os.path.realpath(str(slot.config_path)))
            if not (config and config.target):
                continue
            try:
                earlier = token_conf.parse(config.path, config.target.content.decode("utf-8", "surrogateescape"))
                token_settings.require_fitting(earlier, secure_keys.queues_of(slot))
            except HostError:
                del self.files[config.path]
                self.kept.append(
                    f"{config.path} was not restored, since the earlier one pins a master key that has been replaced."
                )

    def _hold_sites_without_their_keys(self) -> None:
        after = self.services
        for entry in registry.services():
            staying = after[entry["unit"]].get("adopted", {}) if entry["unit"] in after else {}
            leaving = [site for name, site in entry.get("adopted", {}).items() if name not in staying]
            for path in [each for site in leaving for each in site["key_files"] if not self._has_key(each)][:1]:
                self.hold(entry["unit"], f"the key that it served from before is no longer in {path}.")
            for path in [each for site in leaving for each in site["key_files"] if copies.holds_stolen_key(each)][:1]:
                self.hold(entry["unit"], f"the key that it served from before, in {path}, was stolen.")
            needed = [each.get("file") for each in staying.values()]
            for site in (each for each in leaving if each.get("include_only") and each["file"] not in needed):
                for path in (it for it in config_search.naming(site["file"], site["main"]) if it not in entry["files"]):
                    self.hold(entry["unit"], f"{path} includes {site['file']}. Replace or remove that line first.")

    def _has_key(self, path: str) -> bool:
        """In check mode a removed file has not been brought back."""
        comes_back = self.change.check_mode and any(map(kept_files.can_come_back, kept_files.about(path)))
        return comes_back or sources.holds_key(path)

    def _keep_served_certificates(self) -> None:
        """Those of the services that stay as they are."""
        served = {each for entry in self.services.values() for each in registry.certificates_of(entry)}
        for each in (it for it in self.changing if os.path.dirname(it.path) == installed.FOLDER):
            now, then = (
                certificates.from_pem((it or FileState()).content.decode("latin-1"))
                for it in (each.current, each.target)
            )
            if self.obstacles and now and now[0].fingerprint in served and now[:1] != then[:1]:
                del self.files[each.path]
                self.certificates = [pair for pair in self.certificates if pair[0] is not self._declared.get(each.path)]
                self.kept.append(f"{each.path} was not restored, since a service that was not rolled back serves it.")

    def _certificate_steps(self) -> Iterator[Step]:
        """They need no action of their own, since the certificate's file is listed."""
        for declared, chain in self.certificates:
            offer, later = functools.partial(keyring.offer, self.change, declared), installed.chain(declared["name"])
            yield Step("", functools.partial(offer, chain), functools.partial(offer, later) if later else None)


def _slots(state: Optional[FileState]) -> opencryptoki_conf.Config:
    return opencryptoki_conf.parse(state.content.decode("utf-8", "surrogateescape") if state else "")
