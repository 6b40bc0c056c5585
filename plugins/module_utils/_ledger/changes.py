# SPDX-License-Identifier: GPL-3.0-or-later
"""What one step does to a host: check mode, consent, the lease, the journal and the diff."""

import difflib
from typing import Callable, Dict, Iterable, List, Optional, Sequence, Set

from .._base import cache, effects, masking
from .._base.configuration import Configuration
from .._base.errors import HostError
from .._base.shapes import Record
from .._system import access, accounts, commands, disk, sysfs
from .._system.disk import FileState
from . import lease, records, soundness
from .journal import Journal

DISRUPTIONS = (
    "restart_services",
    "restart_application_servers",
    "restart_databases",
    "bounce_interfaces",
    "break_nginx_commands",
    "destroy_keys",
)
DEFAULT_CONSENT = ["restart_services"]


class Change:
    def __init__(self, run: lease.Run, check_mode: bool, allowed: Sequence[str]) -> None:
        self.run = run
        self.check_mode = check_mode
        self.allowed = allowed
        self.journal = Journal(run.id)
        self.actions: List[str] = []
        self.diffs: List[Dict[str, str]] = []
        self.not_shown: List[str] = []  # the owner's text that our files repeat, and that may hold any secret
        self.warnings: List[str] = []
        self.pending: List[Record] = []
        self.down: Set[str] = set()  # the services that were stopped for it, and could not be started again
        self.client_changes: List[str] = []  # the differences that clients see, and that were asked for
        self.unasked: Dict[str, List[str]] = {}  # by unit, those for which it is being restored
        self.was_there_before = False  # some of those outlasted the restore
        # For a running server, by its unit and scripts. Higher layers know the products.
        self.read_configuration: Callable[[str, Record], Configuration] = lambda _unit, _scripts: Configuration()
        # A certificate's declaration, with the JDK and the passwords of the service that its key store is from.
        self.with_store_access: Callable[[Record], Record] = lambda declared: declared
        self.predictions: Dict[str, List[str]] = {}  # in check mode, sentences by their kind in `effects`
        # In check mode, by name, the certificates that a real run would have installed by now. Steps share it.
        self.coming: Dict[str, Record] = {}
        self.leased = False
        self.before_first_change: Callable[[], None] = lambda: None  # called once the run has the lease
        self.before_outage: Callable[[], None] = lambda: None  # called before a running service is stopped

    def begin(self, action: str, *kinds: str) -> bool:
        """Announces a change, and its kinds of effect. Returns whether to make it, which in check mode is never."""
        damage = [] if self.actions else soundness.damage()
        if damage:
            raise HostError(
                f"Nothing was changed, because a damaged record would prevent a rollback. {' '.join(damage)}"
            )
        if not self.check_mode and not self.leased:
            disk.require_space(records.ROOT)
            lease.acquire(self.run)
            self.leased = True
            cache.pause_sharing()
            self.before_first_change()
        self.actions.append(action)
        for kind in kinds:
            self.predict(kind, f"{action[0].upper()}{action[1:]}.")
        return not self.check_mode

    def predict(self, kind: str, sentence: str) -> None:
        if self.check_mode:
            self.predictions.setdefault(kind, []).append(sentence)

    def missing_consent(self, needs: Sequence[str]) -> Optional[str]:
        refused = [consent for consent in dict.fromkeys(needs) if consent not in self.allowed]
        return " and ".join(refused) + " in zlinux_allow" if refused else None

    def predict_restart(self, units: Sequence[str]) -> None:
        if self.check_mode and units:
            self.warnings.append(
                f"A real run restarts {' and '.join(units)}, because a reload is not enough. Open requests get up to "
                f"{self.run.drain_seconds} seconds to finish first, and new ones fail during the restart."
            )
            self.predict(effects.SERVICES, self.warnings[-1])

    def predict_reload(self, units: Iterable[str]) -> None:
        for unit in sorted(units):
            self.predict(effects.SERVICES, f"A real run reloads {unit}. It goes on serving, and no request fails.")

    def try_out(self) -> None:
        """Call this before a command that has to be run to find out whether it changes anything."""
        cache.pause_sharing()

    def show(self, subject: str, before: str, after: str) -> None:
        for text in self.not_shown:
            before, after = (each.replace(text, masking.NOT_SHOWN) for each in (before, after))
        self.diffs.append({"before_header": subject, "after_header": subject, "before": before, "after": after})

    def show_file(self, path: str, wanted: Optional[FileState], secret: bool = False) -> None:
        current = disk.read_state(path)
        after = disk.inherit(wanted, current)
        before_text, after_text = _as_text(current, secret, "old"), _as_text(after, secret, "new")
        if current and after and current._replace(content=after.content) != after:
            before_text, after_text = _attributes(current) + before_text, _attributes(after) + after_text
        self.show(path, before_text, after_text)

    def show_lines(self, path: str, wanted: Optional[FileState]) -> None:
        """Only those that change, since the rest of someone else's file can hold a password."""
        texts = (_as_text(state, False, "") for state in (disk.read_state(path), wanted))
        before, after = (masking.in_attributes(each).splitlines(True) for each in texts)
        changes = difflib.SequenceMatcher(None, before, after, autojunk=False).get_grouped_opcodes(0)
        spans = [(group[0][1], group[-1][2], group[0][3], group[-1][4]) for group in changes]
        self.show(
            path,
            "".join(f"(line {start + 1})\n" + "".join(before[start:end]) for start, end, _new, _new_end in spans),
            "".join(f"(line {start + 1})\n" + "".join(after[new:new_end]) for start, _end, new, new_end in spans),
        )

    def write_file(self, path: str, wanted: Optional[FileState], secret: bool = False) -> None:
        """For a file that no running service depends on. The others go through `transaction`."""
        if not differs(path, wanted):
            return
        if not records.holds(path):
            self.show_file(path, wanted, secret)
        if self.begin(f"{'write' if wanted else 'remove'} {path}"):
            current = disk.read_state(path)
            wanted = disk.inherit(wanted, current)
            self.journal.record_file(path, current, wanted, secret)
            disk.write_state(path, wanted)

    def write_own(self, path: str, text: Optional[str]) -> None:
        """For a file that is ours alone, and no secret. None removes it."""
        wanted = None if text is None else disk.owned(disk.encode(text))
        self.write_file(path, self.repair_file(path, wanted))

    def repair_file(self, path: str, wanted: Optional[FileState]) -> Optional[FileState]:
        """Gives the file the owner and mode of `wanted`. Returns what is left to compare, in check mode too."""
        found = access.read(path)
        if not (found and wanted) or wanted.uid is None or wanted.gid is None or wanted.mode is None:
            return wanted
        self.repair([access.Fault(path, found, access.Access(wanted.uid, wanted.gid, wanted.mode))])
        return wanted._replace(uid=None, gid=None, mode=None)

    def repair(self, faults: Iterable[access.Fault]) -> None:
        """It disturbs no service, so it needs no consent, and no rollback brings the damage back."""
        for fault in (each for each in faults if each.found != each.wanted):
            action = f"give {fault.path} the owner and mode {fault.wanted}"
            if action in self.actions:
                continue
            self.show(fault.path, f"{fault.found}\n", f"{fault.wanted}\n")
            if self.begin(action, effects.LASTING):
                access.correct(fault)
                sides = {"before": str(fault.found), "after": str(fault.wanted), "admits_group": fault.admits_group}
                self.journal.record("repair", path=fault.path, **sides)

    def write_attribute(self, path: str, before: str, after: str) -> None:
        """Writes an attribute of sysfs or /proc/sys."""
        if before != after:
            self.show(path, before + "\n", after + "\n")
            if self.begin(f"write {after} to {path}"):
                self.journal.record("sysfs", path=path, before=before, after=after)
                sysfs.write(path, after)

    def run_command(self, action: str, command: List[str], undo: List[str]) -> bool:
        """For state that only a tool can reach. Returns whether it ran."""
        self.show(command[0], "", " ".join(command) + "\n")
        if not self.begin(action):
            return False
        self.journal.record("command", action=action, undo=undo)
        commands.run(command)
        return True

    def join(self, user: str, group: str) -> None:
        if user not in accounts.members(group):
            self.show(f"group {group}", "", user + "\n")
            if self.begin(f"add {user} to {group}"):
                self.journal.record("group_member", user=user, group=group)
                accounts.join(user, group)

    def provide_group(self, group: str) -> None:
        if accounts.group_id(group) is None and self.begin(f"create the group {group}", effects.LASTING):
            self.journal.record("group", group=group)
            commands.run(["groupadd", "--system", group])

    def postpone(self, subject: str, change: str, waits_for: str, until_reboot: bool = False) -> None:
        """Reports a change that may not be made yet, and leaves a note for `verify`."""
        note = {**self.report_pending(subject, change, waits_for), **({"boot": _boot()} if until_reboot else {})}
        if not self.check_mode and records.load(_pending_path(subject)) != note:
            records.save(_pending_path(subject), note)

    def report_pending(self, subject: str, change: str, waits_for: str) -> Record:
        """Without a note, for what this one run was asked to do and the inventory does not call for."""
        self.pending.append({"subject": subject, "change": change, "waits_for": waits_for})
        self.warnings.append(pending_sentence(self.pending[-1]))
        return self.pending[-1]

    def settle(self, subject: str) -> None:
        """A temporary change to a service is not the one that was pending."""
        if not (self.check_mode or self.journal.temporary):
            disk.remove(_pending_path(subject))


# The function of a step that may change the host: from its options to its own results.
Converge = Callable[[Change, Record], Record]


def differs(path: str, wanted: Optional[FileState]) -> bool:
    current = disk.read_state(path)
    return disk.inherit(wanted, current) != current


def pending_sentence(pending: Record) -> str:
    return f"Pending for {pending['subject']}: {pending['change']}. It waits for {pending['waits_for']}."


def pending_changes() -> List[Record]:
    return [note for note in records.load_all("pending") if note.pop("boot", None) in (None, _boot())]


def _boot() -> str:
    return (disk.read_text("/proc/sys/kernel/random/boot_id") or "").strip()


def _pending_path(subject: str) -> str:
    return records.path("pending", subject + ".json")


def _attributes(state: FileState) -> str:
    return "" if state.mode is None else f"(mode {state.mode:04o}, uid {state.uid}, gid {state.gid})\n"


def _as_text(state: Optional[FileState], secret: bool, age: str) -> str:
    if state is None:
        return ""
    if state.link:
        return f"(link to {state.link})\n"
    if secret:
        return f"({age} secret, not shown)\n"
    if b"\0" in state.content:
        size = effects.UNKNOWN if state.content == b"\0" else f"{len(state.content)} bytes"
        return f"({age} binary file, {size})\n"
    return masking.in_options(state.content.decode("utf-8", "replace"))
