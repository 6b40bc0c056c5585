# SPDX-License-Identifier: GPL-3.0-or-later
"""What a rollback restores, what it has to leave, and which services stand still meanwhile. It changes nothing."""

import os
from typing import Dict, List, Optional, Set, Tuple

from ..._base.errors import HostError
from ..._base.parsers import opencryptoki_conf
from ..._base.shapes import Record
from ..._base.x509 import certificates
from ..._base.x509.certificates import Certificate
from ..._engine import control
from ..._keys.certificates import installed, keyring
from ..._keys.pkcs11 import guard_bundle, opencryptoki, pin_handover, pins
from ..._ledger import registry
from ..._ledger.changes import Change
from ..._stack import pkcsslotd
from ..._system import disk
from ..._system.disk import FileState
from . import files

DAEMON = opencryptoki.UNIT


class Plan:
    def __init__(self, change: Change, entries: List[Record], options: Record) -> None:
        self._change, self._options = change, options
        self.kept: List[str] = []
        self.obstacles: List[str] = []  # those of `kept` that the user has to see to
        self.certificates: List[Tuple[Record, List[Certificate]]] = []
        self.pins: Dict[str, bytes] = {}
        self.files = files.plan(entries)
        self.others = [entry for entry in entries if entry["type"] != "file"]
        self._units = _units_by_path(entries, files.registry_after(self.files))

        self._leave_edited_files()
        self._plan_certificates()
        self._plan_pin_files()
        self.services = files.registry_after(self.files)
        self._plan_daemon()
        if any(entry["tokens"] for entry in self.services.values()):
            self.files.pop(guard_bundle.PATH, None)

    @property
    def changing(self) -> List[files.Reversal]:
        return [each for each in self.files.values() if each.current != each.target]

    @property
    def units(self) -> Set[str]:
        found = {self._units.get(each.path, "") for each in self.changing}
        found |= {entry.get("unit", "") for entry in self.others if entry["type"] != "unit"}
        found -= set() if any(self._units.get(each.path) == DAEMON for each in self.changing) else {DAEMON}
        if DAEMON in found:
            found |= set(registry.consumers(opencryptoki.library() or ""))
        return {unit for unit in found if unit and (not unit.endswith(control.SUFFIX) or registry.service(unit))}

    def _hold(self, unit: str, reason: str) -> None:
        """Half of a service's files would not work, so all of them stay."""
        self.files = {path: each for path, each in self.files.items() if self._units.get(path) != unit}
        self.others = [entry for entry in self.others if entry.get("unit") != unit]
        self.obstacles.append(f"{unit} stays as it is, because {reason}")

    def _leave_edited_files(self) -> None:
        for each in [each for each in self.files.values() if each.edited]:
            reason = f"someone else has changed {each.path} since the collection wrote it."
            if each.path in self._units:
                self._hold(self._units[each.path], reason)
            else:
                self.obstacles.append(f"A file was not overwritten, because {reason}")

    def _plan_certificates(self) -> None:
        declared = {installed.paths(each["name"]).certificate: each for each in self._options["certificates"]}
        for each in self.changing:
            if os.path.dirname(each.path) != installed.FOLDER or not each.path.endswith(".crt") or not each.target:
                continue
            chain = certificates.from_pem(each.target.content.decode("ascii", "replace"))
            owner = declared.get(each.path)
            if chain and owner and keyring.ending_of(self._change, owner, [chain[0].public_key]) is not None:
                self.certificates.append((owner, chain))
                continue
            del self.files[each.path]
            why = "the key of its earlier certificate is gone." if owner else "the inventory no longer declares it."
            self.obstacles.append(f"{each.path} stays, because {why}")
            earlier = {certificate.fingerprint for certificate in chain[:1]}
            for unit, entry in files.registry_after(self.files).items():
                if registry.path(unit) in self.files and earlier & registry.certificates_of(entry):
                    self._hold(unit, f"it served the earlier {each.path}.")

    def _plan_pin_files(self) -> None:
        """They are written anew with today's PIN, in the places and forms that the earlier configuration had."""
        wanted_paths = set()
        for unit, entry in files.registry_after(self.files).items():
            for used in entry["tokens"] if registry.path(unit) in self.files else []:
                pin = self._proved_pin(used["id"])
                if pin is None:
                    self._hold(unit, f"the user PIN of the token {used['label']!r} is not known. Declare the token.")
                    break
                self.pins[unit] = pin
                for path, state in pin_handover.files(used["pin_files"], pin, self._change.check_mode).items():
                    current, entries = disk.read_state(path), self.files[path].entries if path in self.files else []
                    self.files[path] = files.Reversal(path, current, disk.inherit(state, current), entries, False, True)
                    self._units[path] = unit
                    wanted_paths.add(path)
        for each in self.files.values():
            if each.secret and each.target and each.path not in wanted_paths:
                self.kept.append(f"{each.path} keeps its present content, since the journal holds no copy of a secret.")

    def _proved_pin(self, token_id: str) -> Optional[bytes]:
        declared = [pins.as_bytes(token, "user_pin") for token in self._options["tokens"]]
        memory = pins.Memory(token_id)
        return pin_handover.proved_pin(token_id) or next(
            (pin for pin in declared if memory.standing(pins.USER, pin) == "proved"), None
        )

    def _plan_daemon(self) -> None:
        if any(used["type"] != "softhsm" for entry in self.services.values() for used in entry["tokens"]):
            self.others = [entry for entry in self.others if entry.get("unit") != DAEMON]
            for path in filter(self.files.__contains__, map(os.path.realpath, opencryptoki.PROTECTED_FILES)):
                del self.files[path]
                self.kept.append(f"{path} keeps its owner and mode, without which no service can use its token.")
        config = self.files.get(os.path.realpath(opencryptoki.CONFIG))
        if not config or config.current == config.target:
            return
        try:
            pkcsslotd.require_keys_stay_reachable(_slots(config.current), _slots(config.target))
        except HostError:
            del self.files[config.path]
            self.kept.append(f"{config.path} stays, since the earlier one would cut a token off from its keys.")
            return
        strangers = control.strangers("/libopencryptoki.so", registry.consumers(opencryptoki.library() or ""))
        if strangers:
            self._hold(DAEMON, f"these processes use it: {', '.join(strangers)}.")


def _slots(state: Optional[FileState]) -> opencryptoki_conf.Config:
    return opencryptoki_conf.parse(state.content.decode("utf-8", "surrogateescape") if state else "")


def _units_by_path(entries: List[Record], after: Dict[str, Record]) -> Dict[str, str]:
    """Journals of version 0.1 do not name a file's unit, so the registry is asked too."""
    units = {os.path.realpath(opencryptoki.CONFIG): DAEMON}
    for service in [*registry.services(), *after.values()]:
        units.update(dict.fromkeys([*service["files"], registry.path(service["unit"])], service["unit"]))
    units.update({entry["path"]: entry["unit"] for entry in entries if entry["type"] == "file" and "unit" in entry})
    return units
