# SPDX-License-Identifier: GPL-3.0-or-later
"""The certificate tasks of `site`, `renew_certificate` and `replace_key`, on hosts that are folders with key files.

As in a linear play, all hosts of a batch finish a task before any begins the next.
"""

import copy
from collections.abc import Iterator, Sequence

from ansible_collections.zlinux.crypto.plugins.module_utils._base.shapes import Record
from ansible_collections.zlinux.crypto.plugins.plugin_utils._inventory.variables import without_nulls
from ansible_collections.zlinux.crypto.plugins.plugin_utils._issuance import sharing
from ansible_collections.zlinux.crypto.plugins.plugin_utils._rollout import outcomes

from .issuance_role import Issuance


class Failed(AssertionError):
    """A module failed."""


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
            for _host in self.each(hosts):
                self._task("rollout", step="plan")
            reached = [each for each in hosts if each not in self.unreachable]
            for start in range(0, len(reached), batch):
                self._change(book, reached[start : start + batch])
            for step in ("retire", "revoke") if book == "replace_key" else ():
                for _host in self.each(hosts):
                    self._task("key_replacement", step=step)
            return {name: dict(outcomes.latest(name) or {}) for name in reached}
        finally:
            self.controller.end_run()
            for name, each in self.variables.items():
                each.clear()
                each.update(before[name])

    def _change(self, book: str, hosts: list[str]) -> None:
        orders, is_renewal = {}, book != "site"
        for host in self.each(hosts):
            if book == "replace_key":
                self._task("key_replacement", step="choose")
            elif book == "site":
                sharing.require_within_limit(host)
                self._for_certificates("pkcs11_certificate", self.controller.inventory.certificates())
        for host in self.each(hosts):
            if self.controller.inventory.issued_in_run():
                orders[host] = self._task("issuance", step="order", renewal=is_renewal)
                self.issuance.publish(orders[host])
        for host in (each for each in self.each(hosts) if each in orders):
            self._task("issuance", step="collect", order={key: orders[host][key] for key in ("requests", "first")})
        self.issuance.ca.published.clear()
        for host in self.each(hosts):
            self._install(is_renewal)
            if host in orders:
                self._task("issuance", step="close")
            self._task("rollout", step="finish")

    def _install(self, is_renewal: bool) -> None:
        inventory, given = self.controller.inventory, self.controller.variables
        due = inventory.renewals() if is_renewal else [each for each in inventory.certificates() if "due" in each]
        wishes = {"within_days": given.get("zlinux_renew_within_days"), "new_key": given.get("zlinux_renew_new_key")}
        self._for_certificates("certificate_renewal", due, **wishes)
        self._for_certificates("certificate_confirmation", due)
        if not is_renewal and inventory.issued_in_run():
            self._for_certificates("pkcs11_certificate", inventory.certificates())

    def _for_certificates(self, module: str, declared: list[Record], **options: object) -> None:
        folder = {"request_dir": "zlinux-requests"} if module != "certificate_confirmation" else {}
        if declared:
            self._task(module, certificates=declared, **folder, **options)

    def _task(self, action: str, **options: object) -> Record:
        result = self.controller.task(action, without_nulls(options))
        if result.get("failed"):
            raise Failed(result["msg"])
        return result
