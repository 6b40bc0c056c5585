# SPDX-License-Identifier: GPL-3.0-or-later
"""Bringing managed services back to the cards after an outage. Only a new process tries the cards again."""

import os
from functools import partial
from typing import Dict, NamedTuple, Set

from .._base.errors import HostError
from .._base.shapes import Record
from .._base.stored import Service
from .._engine import control, health, transaction
from .._hardware import ap
from .._keys.pkcs11 import guard
from .._ledger import lease, records, registry
from .._ledger.changes import Change
from .._rules import host, services
from .._system import disk
from . import crypto_facts, verification

OPTIONS: Record = verification.OPTIONS
SUBSETS = ["hardware", "zcrypt", "libica", "offload", "services"]
REASON = "bring it back to the cards"
# When each service was started that a restart did not bring back. Another restart would not either.
TRIED = os.path.join(lease.FOLDER, "still-off-the-cards.json")
# The start of a server that scripts run is known only so closely.
SAME_START_SECONDS = 1


class Units(NamedTuple):
    on_cards: Set[str]
    off_cards: Set[str]


def converge(change: Change, options: Record) -> Record:
    if not (ap.clear_key_cards(ap.read_cards()) and registry.services()):
        return {}
    tried: Dict[str, float] = (records.load(TRIED) or {"units": {}})["units"]
    found = _look(options)
    known = {each["unit"]: each for each in registry.services()}
    vain = {
        unit: started
        for unit, started in tried.items()
        if unit in known
        and unit not in found.on_cards
        and abs(started - control.find(unit).started_at()) < SAME_START_SECONDS
    }
    due = {unit: known[unit] for unit in sorted(found.off_cards - set(vain))}
    reloading = [unit for unit, entry in due.items() if entry["traits"]["reloads"]]
    reloaded = {unit for unit in reloading if _renew(change, due[unit], by_reload=True)}
    if change.check_mode and reloading:
        change.warnings.append(f"A real run restarts {' and '.join(reloading)} if a reload is not enough to {REASON}.")
    # New workers are not enough if the main process has found no card either.
    left = (reloaded and reloaded & _look(options).off_cards) | set(due) - set(reloading)
    restarted = {unit for unit in sorted(left) if _renew(change, due[unit], by_reload=False)}
    vain.update({unit: control.find(unit).started_at() for unit in restarted and restarted & _look(options).off_cards})
    if vain != tried and not change.check_mode:
        disk.write_state(TRIED, records.as_file({"units": vain}) if vain else None)
    return {}


def _look(options: Record) -> Units:
    probed = [each for each in verification.probed(options)["endpoints"] if each["expect"] != "software"]
    proved = {each["name"] for each in probed if each["verdict"] == "hardware"}
    on = {entry["unit"] for entry in registry.services() if proved & {each["name"] for each in entry["endpoints"]}}
    if not any(map(services.signs_rsa_in_software, probed)):
        return Units(on, set())
    off = set(services.off_the_cards(host.readable(crypto_facts.gather(SUBSETS)), probed))
    return Units(on - off, off)


def _renew(change: Change, entry: Service, by_reload: bool) -> bool:
    unit = entry["unit"]

    def require_login() -> None:
        """A process that runs may have logged in with a PIN that has been changed since."""
        if not guard.admits(entry):
            raise HostError("It could not log in to its token again. See the findings about the PIN.")

    service = transaction.Service(unit, {}, partial(health.require_serving, unit), before_change=require_login)
    return transaction.renew(change, service._replace(renew_for=REASON, reload_takes_up=lambda _paths: by_reload))
