# SPDX-License-Identifier: GPL-3.0-or-later
"""The one way to change a service: validate, journal, swap, reload or restart, verify, and roll back on failure."""

import os
from typing import Callable, Collection, Dict, FrozenSet, List, NamedTuple, Optional, Sequence, Tuple

from .._base import effects
from .._base.errors import HostError, NotSetUp, cause
from .._base.shapes import Record
from .._base.stored import Debt
from .._keys.pkcs11 import read_only
from .._ledger import debts, journal, ownership, records, registry
from .._ledger.changes import Change, differs
from .._system import accounts, disk, logs, systemd
from .._system.disk import FileState
from . import asked, control, validation
from .outage import Outage, new_debt
from .undo import files, restoring
from .undo.steps import Undoers
from .watch import Watch

Files = Dict[str, Optional[FileState]]  # None removes the file


class Settings(NamedTuple):
    """Those that a product keeps behind a tool of its own."""

    entry: Record  # for the journal, with its `type`
    summary: str
    apply: Callable[[], None]


class Service(NamedTuple):
    unit: str
    files: Files
    prove: Callable[[], None]  # raises HostError unless the service works
    secret_files: FrozenSet[str] = frozenset()
    memberships: Sequence[Tuple[str, str]] = ()  # (user, group)
    validate: Sequence[str] = ()  # a command; paths of `files` in it are replaced by their candidates
    main_config: Optional[str] = None  # the file that `validate` names
    rehearsed: Files = {}  # other versions of files, which only `validate` reads
    dependents: Sequence[str] = ()  # stopped before the restart and started after it
    needs: Sequence[str] = ()  # consents, beyond the one to restart
    consequence: Optional[str] = None  # for which those are needed
    obstacle: Optional[str] = None  # why it cannot be restarted now
    restart_disrupts: bool = True
    before_change: Optional[Callable[[], None]] = None  # a last check, skipped when nothing changes
    restart_for: Optional[str] = None  # a reason to restart it although no file changes
    reload_for: Optional[str] = None  # a reason to replace its workers, even if a handshake succeeds
    renew_for: Optional[str] = None  # a reason to give it new processes, although it serves as it should
    consent: Optional[str] = None  # to restart it; by default the one in the registry
    scripts: Optional[Record] = None  # how it is started and stopped, if not by systemd
    after_swap: Optional[Callable[[], None]] = None  # a check of the new files, before the service is disturbed
    settings: Optional[Settings] = None
    undoers: Undoers = {}  # for the journal entries of its settings
    unread_files: FrozenSet[str] = frozenset()  # it takes them up at its next start, so alone they need no restart
    try_files: Callable[[], None] = lambda: None  # before any file is swapped
    why_not_serving: Callable[[], Optional[str]] = lambda: None
    log: Optional[str] = None
    reload_takes_up: Callable[[Collection[str]], bool] = lambda _paths: False
    foreign_files: FrozenSet[str] = frozenset()  # in which only some lines are ours
    scope: str = asked.CERTIFICATES  # of the differences that the change can ask for
    taken_over: Sequence[str] = ()  # others' files whose sites give way to ours
    is_owners: bool = False  # so its owner decides whether it starts at boot, unless we were the ones to start it
    must_run: bool = True  # else it is neither started nor enabled
    ends: bool = False  # it is stopped and disabled before its files go
    for_clients: Callable[[Files], List[str]] = lambda _stale: []  # what they will see, for a check run

    @property
    def server(self) -> control.Server:
        return control.find(self.unit, self.scripts)

    @property
    def reason(self) -> Optional[str]:
        return self.restart_for or self.reload_for or self.renew_for


class Swap(NamedTuple):
    """A change that has been journalled."""

    files: Files
    joins: List[Tuple[str, str]]
    debt: Debt
    watches: Dict[str, Watch]


def converge(change: Change, service: Service) -> None:
    unit = service.server.status()
    if not unit.exists and not change.check_mode:
        raise NotSetUp(f"The unit {service.unit} does not exist. Install the service first.")
    if service.ends:
        if not _shut_down(change, service, unit):
            return
        unit = unit._replace(active=False)
    stale = {path: state for path, state in service.files.items() if differs(path, state)}
    joins = [(user, group) for user, group in service.memberships if user not in accounts.members(group)]
    owed = debts.load(service.unit)

    restarts = bool(set(stale) - service.unread_files or joins or owed or service.settings or not unit.active)
    if not (restarts or service.restart_for):
        service = service._replace(restart_for=service.why_not_serving())
    has_reason = bool(service.reason)
    restarts = (restarts or has_reason) and bool(unit.active or owed or service.must_run)
    if stale or restarts:
        summary = _summary(service, stale, joins)
        _show(change, service, stale, joins)
        waits_for = _blocker(change, service, unit.active)
        if waits_for:
            change.postpone(service.unit, summary, waits_for)
            return
        change.repair(ownership.around_drop_ins(path for path, state in stale.items() if state))
        if not change.check_mode:
            service.try_files()
        if restarts:
            _restart_with(change, service, stale, joins, unit.active)
        elif change.begin(f"{service.unit}: {summary}"):
            with restoring.all_or_nothing(change):
                files.write(_journalled_files(change, service, stale), service.secret_files)
                systemd.reread_units()
        if not change.check_mode:
            files.remove_our_empty_folders(path for path, state in stale.items() if state is None)
    change.settle(service.unit)
    if (
        service.must_run
        and not unit.enabled
        and not (service.is_owners and unit.active and ran_before_us(service.unit))
    ):
        enable(change, service.unit)


def renew(change: Change, service: Service) -> bool:
    """Only reloads or restarts a running service. Returns whether it did, and leaves other pending changes alone."""
    waits_for = _blocker(change, service, active=True)
    try:
        if not waits_for:
            _restart_with(change, service, {}, [], active=True)
            return not change.check_mode
    except HostError as failure:
        # While it serves as before, this is no reason to undo the rest of the run.
        if debts.load(service.unit) or change.unasked or not service.server.status().active:
            raise
        waits_for = f"an administrator: {str(failure).rstrip('.')}"
    change.report_pending(service.unit, str(service.reason), waits_for)
    return False


def enable(change: Change, unit: str) -> None:
    status = systemd.status(unit)
    if not status.enabled and change.begin(f"enable {unit}"):
        change.journal.record("unit", unit=unit, enabled=False, active=status.active)
        systemd.enable(unit)


def _shut_down(change: Change, service: Service, unit: systemd.Unit) -> bool:
    """Returns False if that has to wait."""
    waits_for = _blocker(change, service, unit.active)
    if waits_for:
        change.postpone(service.unit, "stop it, and remove its files", waits_for)
        return False
    if (unit.active or debts.load(service.unit)) and change.begin(f"stop {service.unit}", effects.SERVICES):
        control.drain([service.server], change.run.drain_seconds)
        change.journal.record("stop", unit=service.unit)
        service.server.stop()
        debts.settle(service.unit)
    if unit.enabled and change.begin(f"disable {service.unit}"):
        change.journal.record("disable", unit=service.unit)
        systemd.disable(service.unit)
    return True


def ran_before_us(unit: str) -> bool:
    entries = (each for run in journal.runs() for each in run["entries"])
    return not any(each["type"] == "start" and each.get("unit") == unit for each in entries)


def _restart_with(change: Change, service: Service, stale: Files, joins: List[Tuple[str, str]], active: bool) -> None:
    owed, watches = debts.load(service.unit), _watches(change, service, stale, active)
    if not change.check_mode:
        if service.before_change:
            service.before_change()
        _validate(change, service, owed)
    is_simple = not (joins or service.settings or service.restart_for or (owed and not owed["reload"]))
    reloads = active and is_simple and service.reload_takes_up(stale) and service.server.can_reload()
    stopping = [*service.dependents, service.unit] if active and service.restart_disrupts and not reloads else []
    if change.check_mode and stopping:
        change.predict_restart(control.with_followers([*map(control.find, service.dependents), service.server]))
    change.predict_reload([service.unit] if reloads else [])
    if not active:
        change.predict(effects.SERVICES, f"A real run starts {service.unit}.")
    for sentence in service.for_clients(stale) if change.check_mode else ():
        change.predict(effects.CLIENTS, sentence)
    verb = "reload" if reloads else "restart" if active else "start"
    if change.begin(f"{verb} {service.unit}: {_summary(service, stale, joins)}"):
        # Workers that fail by chance show nothing to compare with, and no file changes.
        for watch in watches.values() if stale or not service.reload_for else ():
            scope = service.scope if watch.server.name == service.unit else asked.CERTIFICATES
            watch.look(scope, service.taken_over, rewriting=stale)
        if stopping and not service.restart_for:
            control.drain([service.server, *map(control.find, service.dependents)], change.run.drain_seconds)
        debt: Debt = {**(owed or new_debt(service.server, active, service.dependents)), "reload": reloads}
        debt = watches[service.unit].noted_in(debt) if service.unit in watches else debt
        if debt["was_active"]:
            change.before_outage()
        swap = Swap(_journalled(change, service, stale, joins, debt), joins, debt, watches)
        _swap_and_verify(change, service, swap, disturbed=bool(owed))


def _watches(change: Change, service: Service, stale: Files, active: bool) -> Dict[str, Watch]:
    """For the running servers that the change disturbs. It refuses unless each could start again."""
    running = [
        *([service.server] if active and service.restart_disrupts else []),
        *map(control.find, service.dependents),
    ]
    watches = {server.name: Watch(change, server) for server in running}
    for unit, watch in watches.items():
        watch.require_startable_as_it_is(stale if unit == service.unit else ())
    return watches


def _validate(change: Change, service: Service, owed: Optional[Debt]) -> None:
    """A kill in the middle of a swap can leave files with which no configuration is valid."""
    try:
        if service.validate:
            candidates = {**service.files, **service.rehearsed}
            validation.require_valid(service.unit, service.validate, candidates, service.main_config)
    except HostError as failure:
        if not (owed and owed["entries"]):
            raise
        outcome = _restore(change, service, owed, disturbed=True)
        raise HostError(f"An interrupted change to {service.unit} was undone. {outcome} {failure}") from None


def _show(change: Change, service: Service, stale: Files, joins: List[Tuple[str, str]]) -> None:
    for path, state in stale.items():
        if path in service.foreign_files:
            change.show_lines(path, state)
        elif not records.holds(path):
            change.show_file(path, state, path in service.secret_files)
    for user, group in joins:
        change.show(f"group {group}", "", user + "\n")


def _summary(service: Service, stale: Files, joins: List[Tuple[str, str]]) -> str:
    parts = [f"{'write' if state else 'remove'} {path}" for path, state in stale.items() if not records.holds(path)]
    parts += [service.settings.summary] if service.settings else []
    parts += [f"add {user} to {group}" for user, group in joins]
    return ", ".join([*parts, *filter(None, [service.reason])]) or "verify its configuration"


def _blocker(change: Change, service: Service, active: bool) -> Optional[str]:
    """Without consent nothing is swapped either: the next reload by logrotate would apply it unverified."""
    own = service.consent or registry.consent_to_restart(service.unit)
    restarts = (
        [own, *map(registry.consent_to_restart, service.dependents)] if active and service.restart_disrupts else []
    )
    missing = change.missing_consent([*service.needs, *restarts])
    if service.consequence and change.missing_consent(service.needs):
        return f"{missing}, since {service.consequence}"
    return missing or (service.obstacle if active else None)


def _journalled(change: Change, service: Service, stale: Files, joins: List[Tuple[str, str]], debt: Debt) -> Files:
    """`debt` carries on from an interrupted run, so a failure goes back to the last state that was verified."""
    first = len(change.journal.recorded)
    swaps = _journalled_files(change, service, stale)
    others: List[Record] = [{"type": "group_member", "user": user, "group": group} for user, group in joins]
    others += [service.settings.entry] if service.settings else []
    others += [] if debt["was_active"] else [{"type": "start"}]
    for details in map(dict, others):
        change.journal.record(details.pop("type"), unit=service.unit, **details)
    debt["entries"] += change.journal.recorded[first:]
    debts.save(debt)
    return swaps


def _journalled_files(change: Change, service: Service, stale: Files) -> Files:
    swaps = {}
    for path, state in stale.items():
        disk.require_space(os.path.dirname(path))
        current = disk.read_state(path)
        swaps[path] = disk.inherit(state, current)
        foreign = {"foreign": True} if path in service.foreign_files else {}
        secret = path in service.secret_files
        change.journal.record_file(path, current, swaps[path], secret, unit=service.unit, **foreign)
    return swaps


def _swap_and_verify(change: Change, service: Service, swap: Swap, disturbed: bool) -> None:
    log, was_disturbed, own = logs.File(service.log), disturbed, swap.watches.get(service.unit)
    times = files.modified_at(swap.files)
    try:
        files.write(swap.files, service.secret_files)
        for user, group in swap.joins:
            accounts.join(user, group)
        if service.memberships:
            read_only.apply()
        if service.after_swap:
            service.after_swap()
        if was_disturbed or not swap.debt["reload"] or any(map(systemd.reads, swap.files)):
            systemd.reread_units()
        if own:
            own.require_startable(validated=bool(service.validate))
        disturbed = True
        if service.settings:
            service.settings.apply()
        _take_up(service, swap.debt)
        service.prove()
        for watch in swap.watches.values():
            watch.require_as_before()
    except Exception as failure:
        disturbed = was_disturbed if isinstance(failure, control.NotReloaded) else disturbed
        why = log.added_to(cause(failure))
        if disturbed and "unfit" in swap.debt and service.server.status().active:
            outcome = f"It keeps running with its new files, since with the earlier ones {swap.debt['unfit']}."
        else:
            outcome = _restore(change, service, swap.debt, disturbed)
            files.backdate({} if disturbed else times)
        raise HostError(f"The change to {service.unit} failed. {outcome} The cause: {why}") from None
    debts.settle(service.unit)


def _restore(change: Change, service: Service, debt: Debt, disturbed: bool) -> str:
    change.begin(f"roll back {service.unit}")
    units = [service.unit, *debt["dependents"]] if disturbed else []
    outage = Outage(change, [], units, reloading=[service.unit] if debt["reload"] else [])
    problem = restoring.after_failure(change, debt["entries"], outage, service.undoers)
    if problem:
        return problem
    debts.settle(service.unit)
    change.down.update([] if debt["was_active"] else [service.unit])
    now = "runs as before" if debt["was_active"] else "is stopped as it was before"
    return f"Its files were restored, and it {now if disturbed else 'was not restarted'}."


def _take_up(service: Service, debt: Debt) -> None:
    if debt["reload"]:
        service.server.reload()
        return
    others = [control.find(unit) for unit in debt["dependents"]]
    for stopping in [*others, service.server]:
        stopping.stop()
    for starting in [service.server, *others]:
        starting.start()
