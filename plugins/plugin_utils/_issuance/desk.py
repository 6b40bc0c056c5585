# SPDX-License-Identifier: GPL-3.0-or-later
"""What the controller keeps between runs: the ACME account's key, and each host's requests, replies and orders."""

import contextlib
import fcntl
import json
import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from ...module_utils._base.shapes import Record
from .._errors import InputError, at
from .._inventory import key_material
from .._inventory.resolver import Inventory
from .._report.store import write
from .._rollout import this_run

FORMAT = 1


class Desk:
    def __init__(self, inventory: Inventory, host: str) -> None:
        self._inventory, self._host = inventory, quote(host, safe="")
        self._folder = Path(inventory.variable("zlinux_request_dir") or "zlinux-requests").expanduser().absolute()

    def file(self, certificate: str, ending: str) -> Path:
        return self._folder / f"{self._host}-{certificate}.{ending}"

    def orders(self) -> Record:
        """Each order's `subject` and `url` by certificate, and what is `unfinished` of the last run."""
        location = self._orders_file()
        try:
            found: Record = json.loads(location.read_bytes()) if location.exists() else {"format": FORMAT, "orders": {}}
            return {"orders": dict(found["orders"]), "unfinished": found.get("unfinished")}
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{location} is damaged. Remove it, and the next run places a new order.") from None

    def save(self, **changes: object) -> None:
        write(self._orders_file(), json.dumps({**self.orders(), **changes, "format": FORMAT}, indent=1) + "\n")

    def _orders_file(self) -> Path:
        return self._folder / f"{self._host}.orders.json"

    def account_key(self, path: str) -> str:
        """A new one if there is no such file. Call it inside `one_at_a_time`."""
        pem = stored_account_key(self._inventory, path)
        if pem is None:
            pem = key_material.new_key()
            write(Path(path).expanduser().absolute(), pem, mode=0o600)
        return pem


def stored_account_key(inventory: Inventory, path: str) -> str | None:
    with at(f"zlinux_acme_account_key: {path}"):
        data = inventory.files.optional(path)
        return None if data is None else key_material.private_key(data, None)[0]


@contextlib.contextmanager
def one_at_a_time() -> Iterator[None]:
    """The hosts of a batch share the account, which only the first may make."""
    descriptor = os.open(this_run.folder(), os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
