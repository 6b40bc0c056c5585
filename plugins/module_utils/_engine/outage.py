# SPDX-License-Identifier: GPL-3.0-or-later
"""Services that are reloaded or stopped while something beneath them changes: a PIN, a key, or their files."""

from typing import Callable, Iterable, List, Mapping, Optional, Sequence, Set

from .._base.errors import HostError, cause
from .._base.shapes import Record
from .._base.stored import Debt
from .._keys.pkcs11 import pin_handover
from .._keys.pkcs11.opencryptoki import UNIT as PKCSSLOTD
from .._ledger import debts, registry
from .._ledger.changes import Change
from .._system import systemd
from . import control, health

RUN_AS_BEFORE = "It was rolled back, and the services run as before."


class Outage:
    """Each pending reload or restart is recorded, so the next run of any playbook knows what was running."""

    def __init__(
        self,
        change: Change,
        units: Iterable[str],
        were_running: Sequence[str] = (),
        reloading: Iterable[str] = (),
        scripts: Optional[Mapping[str, Record]] = None,
    ) -> None:
        """For those in `reloading` a reload is enough."""
        self._change = change
        self._servers: List[control.Server] = []  # in the order in which to start them
        self.interrupted = False
        self.reloading: Set[str] = set()
        self.going_back = False  # after a failure, so a restart may replace a failed reload
        self.after_reloads: Callable[[], None] = lambda: None  # and before the others start
        self._undisturbed: Set[str] = set()
        for unit in sorted({*units, *were_running}, key=lambda unit: (unit != PKCSSLOTD, unit)):
            debt = debts.load(unit)
            server = control.find(unit, (debt and debt["scripts"]) or (scripts or {}).get(unit))
            was_active = debt and debt["was_active"]
            self.interrupted = self.interrupted or bool(was_active)
            if was_active or unit in were_running or server.status().active:
                self._servers.append(server)
            if unit in reloading and (not debt or debt["reload"]) and server.can_reload():
                self.reloading.add(unit)
        self._adopted = {unit: health.adopted_endpoints(unit) for unit in self.units}

    @property
    def units(self) -> List[str]:
        return [server.name for server in self._servers]

    @property
    def restarting(self) -> List[str]:
        return [unit for unit in self.units if unit not in self.reloading]

    @property
    def summary(self) -> str:
        ways = (("reload", sorted(self.reloading)), ("restart", self.restarting))
        return "".join(f", and {verb} {', '.join(units)}" for verb, units in ways if units)

    def missing_consent(self) -> Optional[str]:
        running = [server.name for server in self._servers if server.status().active]
        return self._change.missing_consent(sorted(map(registry.consent_to_restart, running)))

    def drain(self) -> None:
        stopping = [server for server in self._servers if server.name not in self.reloading]
        control.drain(stopping, self._change.run.drain_seconds)

    def stop(self) -> None:
        """Those that reload go on serving."""
        if self._servers:
            self._change.before_outage()
        for server in self._servers:
            debt = debts.load(server.name) or new_debt(server, True)
            debts.save({**debt, "was_active": True, "reload": server.name in self.reloading})
        for server in (each for each in reversed(self._servers) if each.name not in self.reloading):
            server.stop()

    def start(self, leave_stopped: Iterable[str] = (), units_changed: bool = True) -> None:
        """One that fails does not keep the others down, unless all are about to be rolled back."""
        if units_changed:
            systemd.reread_units()
        failures = self._bring_up([each for each in self._servers if each.name in self.reloading], self._reload)
        if self.going_back or not failures:
            self.after_reloads()
            stopped = [each for each in self._servers if each.name not in self.reloading]
            failures += self._bring_up(stopped, lambda each: None if each.name in leave_stopped else self._start(each))
        if failures:
            raise HostError(" ".join(failures))

    def start_again(self) -> str:
        """Starts the services after a rollback. Returns a sentence on the outcome."""
        self.going_back = True
        try:
            self.start()
        except HostError as failure:
            return self.why_down(failure)
        return RUN_AS_BEFORE

    def _bring_up(self, servers: List[control.Server], how: Callable[[control.Server], None]) -> List[str]:
        failures = []
        for server in servers:
            try:
                self._change.down.add(server.name)
                how(server)
                self._change.down.remove(server.name)
                debts.settle(server.name)
            except HostError as failure:
                failures.append(str(failure))
        return failures

    def _start(self, server: control.Server) -> None:
        server.start()
        self._verify(server)

    def _reload(self, server: control.Server) -> None:
        try:
            if server.name not in self._undisturbed:
                server.reload()
            self._verify(server)
        except HostError as failure:
            if isinstance(failure, control.NotReloaded):
                self._undisturbed.add(server.name)
            if not self.going_back:
                raise
            server.stop()
            self._start(server)

    def _verify(self, server: control.Server) -> None:
        health.require_serving(server.name, server.scripts, self._adopted[server.name])

    def why_down(self, failure: Exception) -> str:
        down = sorted(self._change.down)
        if not down:
            return f"Restoring it failed too: {cause(failure)}"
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
        "reload": False,
        "dependents": [other for other in dependents if control.find(other).status().active],
        "entries": [],
        "scripts": server.scripts,
        "pins": {used["id"]: [pin.hex() for pin in pin_handover.held(used)] for used in tokens},
    }
