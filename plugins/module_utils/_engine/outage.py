# SPDX-License-Identifier: GPL-3.0-or-later
"""Services that are reloaded or stopped while something beneath them changes: a PIN, a key, or their files."""

from typing import Callable, Collection, Dict, Iterable, List, Mapping, Optional, Sequence, Set

from .._base import effects
from .._base.errors import HostError, cause
from .._base.shapes import Record
from .._base.stored import Debt
from .._keys.pkcs11 import guard, pin_handover
from .._keys.pkcs11.opencryptoki import UNIT as PKCSSLOTD
from .._ledger import debts, registry
from .._ledger.changes import Change
from .._system import systemd
from . import adopted_sites, asked, control, health, refreshing
from .startup import Coming
from .watch import CannotStart, Watch

RUN_AS_BEFORE = "It was rolled back, and the services run as before."
UNDISTURBED = "Nothing was changed."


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
        self.refreshing: Set[str] = set()  # they run on, and read their token again once it has changed
        self.going_back = False  # after a failure, so a restart may replace a failed reload
        self.after_reloads: Callable[[], None] = lambda: None  # and before the others start
        self._undisturbed: Set[str] = set()
        self._watches: Optional[Dict[str, Watch]] = None  # of those that were running when it was prepared
        self._changing: Collection[str] = ()
        self._keys_change = self._has_begun = self.has_stopped = False
        for unit in sorted({*units, *were_running}, key=lambda unit: (unit != PKCSSLOTD, unit)):
            debt = debts.load(unit)
            server = control.find(unit, (debt and debt["scripts"]) or (scripts or {}).get(unit))
            was_active = debt and debt["was_active"]
            self.interrupted = self.interrupted or bool(was_active)
            if was_active or unit in were_running or server.status().active:
                self._servers.append(server)
            if unit in reloading and (not debt or debt["reload"]) and server.can_reload():
                self.reloading.add(unit)
        self._adopted = {unit: adopted_sites.endpoints(registry.stored(unit)) for unit in self.units}

    @property
    def units(self) -> List[str]:
        return [server.name for server in self._servers]

    @property
    def _running_on(self) -> Set[str]:
        return self.reloading | (set() if self.going_back or self.interrupted else self.refreshing & set(self.units))

    @property
    def restarting(self) -> List[str]:
        return [unit for unit in self.units if unit not in self._running_on]

    @property
    def judging_files(self) -> List[str]:
        """The running servers whose files we read or that have a check of their own."""
        return [unit for unit, watch in (self._watches or {}).items() if watch.can_judge_files]

    @property
    def summary(self) -> str:
        ways = (("reload", sorted(self._running_on)), ("restart", self.restarting))
        return "".join(f", and {verb} {', '.join(units)}" for verb, units in ways if units)

    def missing_consent(self) -> Optional[str]:
        running = [server.name for server in self._servers if server.status().active]
        return self._change.missing_consent(sorted(map(registry.consent_to_restart, running)))

    def drain(self) -> None:
        stopping = [server for server in self._servers if server.name not in self._running_on]
        control.drain(stopping, self._change.run.drain_seconds)

    def prepare(self, changing: Collection[str] = (), keys_change: bool = False, ending: Collection[str] = ()) -> None:
        """Refuses unless each running service could start again. It changes nothing, and logs in nowhere.

        A fault may stay if the files that are `changing` cure it, or the token's keys. With such files, more than
        certificates can be asked for. The services that are `ending` are not started again.
        """
        self._changing, self._keys_change = changing, keys_change
        running = [each for each in self._servers if each.name not in ending and each.status().active]
        self._watches = {each.name: Watch(self._change, each) for each in running}
        for watch in self._watches.values():
            watch.require_startable_as_it_is(changing, keys_change)
        if self._change.check_mode:
            restarting = [each for each in self._servers if each.name not in (*self._running_on, *ending)]
            self._change.predict_restart(control.with_followers(restarting))
            self._change.predict_reload(self._running_on & set(self.units))
            for unit in sorted(set(ending) & set(self.units)):
                self._change.predict(effects.SERVICES, f"A real run stops {unit}.")

    def require_pins(self) -> None:
        """For a change that gives the services no PIN: the guard would keep one with a stale PIN from starting."""
        for unit in () if self._change.check_mode else sorted(set(self.units) - self.reloading):
            entry = registry.service(unit)
            if entry and not guard.admits(entry, by_login=False):
                raise CannotStart(
                    f"{unit} was not stopped, because it could not log in to its token again. "
                    "Run zlinux.crypto.site, which repairs that or names the cause."
                )

    def begin(self) -> None:
        """Notes what clients see and which services run, before anything beneath them changes."""
        if self._watches is None and not self.going_back:
            self.prepare()
        watches = self._watches or {}
        for watch in () if self._has_begun or self.going_back else watches.values():
            # Its own check has yet to load the keys. One that is reloaded is judged again just before that.
            if watch.has_own_check or watch.server.name not in self.reloading:
                watch.require_startable_as_it_is(self._changing, self._keys_change, logs_in=True)
            watch.look(
                asked.scope_of_undo(registry.service(watch.server.name)) if self._changing else asked.CERTIFICATES
            )
        self._has_begun = True
        if self._servers:
            self._change.before_outage()
        for server in self._servers:
            debt = debts.load(server.name) or new_debt(server, True)
            debt = watches[server.name].noted_in(debt) if server.name in watches else debt
            debts.save({**debt, "was_active": True, "reload": server.name in self.reloading})

    def require_startable(self, coming: Coming) -> None:
        """With the new files in place, before any service is disturbed."""
        for watch in (self._watches or {}).values():
            watch.require_startable(coming)

    def stop(self) -> None:
        """Those that reload go on serving."""
        self.begin()
        self.has_stopped = True
        for server in (each for each in reversed(self._servers) if each.name not in self._running_on):
            refreshing.tidy(registry.stored(server.name))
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

    def call_off(self) -> str:
        """For an outage that has disturbed no service. Returns a sentence on the outcome."""
        for unit in () if self.interrupted else self.units:
            debts.settle(unit)
        return UNDISTURBED

    def _bring_up(self, servers: List[control.Server], how: Callable[[control.Server], None]) -> List[str]:
        failures = []
        for server in servers:
            try:
                self._change.down.add(server.name)
                how(server)
                self._change.down.remove(server.name)
                debts.settle(server.name)
            except HostError as failure:
                self._change.down -= {server.name} if isinstance(failure, CannotStart) else set()
                failures.append(str(failure))
        return failures

    def _start(self, server: control.Server) -> None:
        if server.name in self._running_on - self.reloading and not refreshing.carry_out(registry.service(server.name)):
            self._change.begin(f"restart {server.name}, which did not load its new key")
            server.stop()
        server.start()
        self._verify(server)

    def _reload(self, server: control.Server) -> None:
        try:
            if server.name not in self._undisturbed:
                self._watch(server).require_startable()
                server.reload()
            self._verify(server)
        except HostError as failure:
            if isinstance(failure, control.NotReloaded):
                self._undisturbed.add(server.name)
            if not self.going_back:
                raise
            self._watch(server).require_startable()
            server.stop()
            self._start(server)

    def _verify(self, server: control.Server) -> None:
        watch, entry = self._watch(server), registry.service(server.name)
        adopted, own = self._adopted[server.name], None
        if (self.going_back or self._changing) and (adopted or (entry and entry.get("adopted"))):
            configuration = self._change.read_configuration(server.name, server.scripts)
            adopted = adopted_sites.still_there(adopted, configuration)
            own = adopted_sites.as_restored(entry, configuration)
        health.require_serving(server.name, server.scripts, adopted, own)
        (watch.judge_restore if self.going_back else watch.require_as_before)()

    def _watch(self, server: control.Server) -> Watch:
        """On the way back, the certificates that were served before are no news."""
        prepared = None if self.going_back else (self._watches or {}).get(server.name)
        return prepared or Watch(self._change, server)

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
