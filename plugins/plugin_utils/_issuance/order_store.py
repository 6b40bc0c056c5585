# SPDX-License-Identifier: GPL-3.0-or-later
"""A host's open ACME orders, and the challenges that are yet to be removed. The host itself keeps them."""

import json
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from ...module_utils._base.shapes import Record
from .._errors import InputError
from .._inventory.resolver import Inventory
from .._step import Step

STEP = "acme_orders"


def request_file(inventory: Inventory, ending: str) -> Path:
    """A file of this host in zlinux_request_dir."""
    folder = Path(inventory.request_dir).expanduser().absolute()
    return folder / (quote(str(inventory.variable("inventory_hostname")), safe="") + ending)


def file_of_1_1(inventory: Inventory) -> Path:
    """That release kept them on the controller."""
    return request_file(inventory, ".orders.json")


class OrderStore:
    def __init__(self, inventory: Inventory, ask: Callable[[Step], Record]) -> None:
        """`ask` runs a step on the host."""
        self._ask, self._earlier = ask, file_of_1_1(inventory)
        self._record: Record | None = None

    @property
    def record(self) -> Record:
        """Each order's `subject` and `url` by certificate, and what is `unfinished` of the last run."""
        if self._record is None:
            self._record = self._exchange(self._of_1_1())
            self._earlier.unlink(missing_ok=True)
        return self._record

    def save(self, **changes: object) -> None:
        if self._record is None or {**self._record, **changes} != self._record:
            self._record = self._exchange(changes)

    def _exchange(self, changes: Record) -> Record:
        answer = self._ask(Step(STEP, {"save": changes}))
        if answer.get("failed"):
            raise InputError(answer["msg"])
        return dict(answer["record"])

    def _of_1_1(self) -> Record:
        if not self._earlier.exists():
            return {}
        try:
            found = json.loads(self._earlier.read_bytes())
            return {"orders": dict(found["orders"]), "unfinished": found.get("unfinished") or {}}
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{self._earlier} is damaged. Remove it, and the next run places a new order.") from None
