# SPDX-License-Identifier: GPL-3.0-or-later
"""The certificate tasks of `site`, `renew_certificate` and `replace_key`, on hosts that are folders with key files.

As in a linear play, all hosts of a batch finish a task before any begins the next.
"""

import copy
from collections.abc import Iterator, Sequence

from ansible_collections.zlinux.crypto.plugins.module_utils._base.shapes import Record
from ansible_collections.zlinux.crypto.plugins.plugin_utils import _notes

from .issuance_role import Failed, Issuance


class Fleet:
    """It starts with the one host `web1`, whose variables are those of `issuance`."""

    def __init__(self, issuance: Issuance) -> None:
        self.issuance, self.controller = issuance, issuance.controller
        self.variables: dict[str, Record] = {self.controller.name: issuance.variables}
        self.unreachable: set[str] = set()

    def grow(self, count: int) -> None:
        """To that many hosts, each with a copy of the first one's variables."""
        for name in (f"web{number + 1}" for number in range(len(self.variables), count)):
            self.variables[name] = self.controller.others[name] = copy.deepcopy(self.variables["web1"])

    def each(self, hosts: Sequence[str] = ()) -> Iterator[str]:
        for name in hosts or self.variables:
            self.controller.turn_to(name)
            self.controller.is_reachable = name not in self.unreachable
            yield name

    def installed(self, name: str = "www") -> list[object]:
        return [self.issuance.installed(name) for _host in self.each()]

    def play(self, book: str, limit: Sequence[str] = (), batch: int = 10, **extra: object) -> dict[str, Record]:
        """Each host's result."""
        hosts = self.controller.play = list(limit or self.variables)
        before = {name: dict(each) for name, each in self.variables.items()}
        for each in self.variables.values():
            each.update(extra, __zlinux_playbook=book)
        try:
            plans = {host: self._task("rollout", phase="plan")["work"] for host in self.each(hosts)}
            reached = [each for each in hosts if each not in self.unreachable]
            for start in range(0, len(reached), batch):
                self._change(book, {host: plans[host] for host in reached[start : start + batch]})
            for phase in ("retire", "revoke") if book == "replace_key" else ():
                for _host in self.each(hosts):
                    self._task("key_replacement", phase=phase)
            return {name: dict(_notes.RESULT.get(name) or {}) for name in reached}
        finally:
            self.controller.end_run()
            for name, each in self.variables.items():
                each.clear()
                each.update(before[name])

    def _change(self, book: str, plans: dict[str, Record]) -> None:
        """`plans` has the work of each host of the batch."""
        hosts = list(plans)
        for host in self.each(hosts) if book == "replace_key" else ():
            plans[host] = self._task("key_replacement", phase="choose", work=plans[host])["work"]
        rests = {host: self._steps(plans[host]) for host in self.each(hosts)}
        orders = {}
        for host in (each for each in self.each(hosts) if rests[each]):
            orders[host] = self._task("issuance", phase="order", work=rests[host])
            self.issuance.publish(orders[host])
        for host in (each for each in self.each(hosts) if each in orders):
            given = {key: orders[host][key] for key in ("requests", "work")}
            rests[host] = self._task("issuance", phase="collect", **given)["work"]
        self.issuance.ca.published.clear()
        for host in self.each(hosts):
            if host in orders:
                self._steps(rests[host])
                self._task("issuance", phase="close", leftovers=orders[host]["leftovers"])
            self._task("rollout", phase="finish")

    def _steps(self, work: Record) -> Record:
        """Runs the parts about certificates, and returns the rest of the work."""
        parts = [each for each in work["parts"] if each in ("pkcs11_certificate", "issuance", "renewal", "release")]
        return dict(self._task("steps", work={**work, "parts": parts, "takes_baseline": False})["rest"])

    def _task(self, action: str, **options: object) -> Record:
        result = self.controller.task(action, options)
        if result.get("failed"):
            raise Failed(result["msg"])
        return result
