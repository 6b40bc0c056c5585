# SPDX-License-Identifier: GPL-3.0-or-later
"""Services that stand still while something beneath them changes: a PIN, a key, or all their files at once."""

from typing import Iterable, List, Optional, Sequence

from .._base.errors import HostError
from .._base.stored import Debt
from .._keys.pkcs11 import pin_handover
from .._keys.pkcs11.opencryptoki import UNIT as PKCSSLOTD
from .._ledger import debts, registry
from .._ledger.changes import Change
from .._system import systemd
from . import control, health

RUN_AS_BEFORE = "It was put back, and the services run as before."


class Outage:
    """Each stopped service is owed a restart on disk, so the next run of any playbook knows that it was running."""

    def __init__(self, change: Change, units: Iterable[str], were_running: Sequence[str] = ()) -> None:
        self._change = change
        self._servers: List[control.Server] = []  # in the order in which to start them
        self.interrupted = False
        for unit in sorted({*units, *were_running}, key=lambda unit: (unit != PKCSSLOTD, unit)):
            debt = debts.load(unit)
            server, was_active = control.find(unit, debt and debt["scripts"]), debt and debt["was_active"]
            self.interrupted = self.interrupted or bool(was_active)
            if was_active or unit in were_running or server.status().active:
                self._servers.append(server)

    @property
    def units(self) -> List[str]:
        return [server.name for server in self._servers]

    @property
    def summary(self) -> str:
        return f", and restart {', '.join(self.units)}" if self._servers else ""

    def missing_consent(self) -> Optional[str]:
        running = [server.name for server in self._servers if server.status().active]
        return self._change.missing_consent(sorted(map(registry.consent_to_restart, running)))

    def stop(self) -> None:
        if self._servers:
            self._change.before_outage()
        for server in self._servers:
            debts.save({**(debts.load(server.name) or new_debt(server, True)), "was_active": True})
        for server in reversed(self._servers):
            server.stop()

    def start(self, leave_stopped: Iterable[str] = ()) -> None:
        """One that fails does not keep the others down."""
        systemd.reread_units()
        failures = []
        for server in self._servers:
            try:
                self._change.down.add(server.name)
                if server.name not in leave_stopped:
                    server.start()
                    health.require_serving(server.name, server.scripts)
                self._change.down.remove(server.name)
                debts.settle(server.name)
            except HostError as failure:
                failures.append(str(failure))
        if failures:
            raise HostError(" ".join(failures))

    def start_again(self) -> str:
        """After a change was put back. Says how that went."""
        try:
            self.start()
        except HostError as failure:
            return self.why_down(failure)
        return RUN_AS_BEFORE

    def why_down(self, failure: Exception) -> str:
        down = sorted(self._change.down)
        logs = "".join(f" See `journalctl -u {unit}`." for unit in down if not unit.endswith(control.SUFFIX))
        return f"{' and '.join(down)} is down: it also failed with its previous configuration ({failure}).{logs}"


def failed_among(units: Iterable[str]) -> List[str]:
    """Nobody stopped these on purpose, so they are started once what they failed on is repaired."""
    return [unit for unit in units if control.find(unit).status().failed]


def new_debt(server: control.Server, active: bool, dependents: Sequence[str] = ()) -> Debt:
    """It keeps the service's PINs, since the change may remove the only files that hold them."""
    entry = registry.service(server.name)
    tokens = entry["tokens"] if entry else []
    return {
        "unit": server.name,
        "was_active": active,
        "dependents": [other for other in dependents if control.find(other).status().active],
        "entries": [],
        "scripts": server.scripts,
        "pins": {used["id"]: [pin.hex() for pin in pin_handover.held(used)] for used in tokens},
    }
