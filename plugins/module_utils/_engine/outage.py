# SPDX-License-Identifier: GPL-3.0-or-later
"""Services that stand still while something beneath them changes: a PIN, a key, or all their files at once."""

from typing import Iterable, List, Optional

from .._base.errors import HostError
from .._keys.pkcs11.opencryptoki import UNIT as PKCSSLOTD
from .._ledger import records
from .._ledger.changes import Change
from .._system import disk, systemd
from . import control, health, transaction


class Outage:
    """Each stopped service is owed a restart on disk, so the next run of any playbook knows that it was running."""

    def __init__(self, units: Iterable[str]) -> None:
        self._servers: List[control.Server] = []  # in the order in which to start them
        self.interrupted = False
        for unit in sorted(set(units), key=lambda unit: (unit != PKCSSLOTD, unit)):
            debt = records.load(transaction.owed_path(unit)) or {}
            server = control.find(unit, debt.get("scripts"))
            self.interrupted = self.interrupted or bool(debt.get("was_active"))
            if debt.get("was_active") or server.status().active:
                self._servers.append(server)

    @property
    def units(self) -> List[str]:
        return [server.name for server in self._servers]

    @property
    def summary(self) -> str:
        return f", and restart {', '.join(self.units)}" if self._servers else ""

    def missing_consent(self, change: Change) -> Optional[str]:
        needs = {transaction.restart_consent(server.name) for server in self._servers if server.status().active}
        refused = sorted(needs - set(change.allowed))
        return " and ".join(refused) + " in zlinux_allow" if refused else None

    def stop(self) -> None:
        for server in self._servers:
            debt = records.load(transaction.owed_path(server.name)) or transaction.new_debt(server.name, True)
            records.save(transaction.owed_path(server.name), {**debt, "was_active": True, "scripts": server.scripts})
        for server in reversed(self._servers):
            server.stop()

    def start(self, leave_stopped: Iterable[str] = ()) -> None:
        """One that fails does not keep the others down."""
        systemd.reread_units()
        failures = []
        for server in self._servers:
            try:
                if server.name not in leave_stopped:
                    server.start()
                    health.require_serving(server.name, server.scripts)
                disk.remove(transaction.owed_path(server.name))
            except HostError as failure:
                failures.append(str(failure))
        if failures:
            raise HostError(" ".join(failures))

    def start_again(self) -> str:
        """After a change was put back. Says how that went."""
        try:
            self.start()
        except HostError as failure:
            return f"It was put back, but {transaction.BROKEN} that way either ({failure})."
        return "It was put back, and the services run as before."
