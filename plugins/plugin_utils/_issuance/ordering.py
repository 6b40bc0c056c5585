# SPDX-License-Identifier: GPL-3.0-or-later
"""A host's ACME orders. Each is saved on the controller as soon as it exists, so that a rerun resumes it."""

import contextlib
from collections.abc import Iterator

from ...module_utils._base.shapes import Record
from .._inventory.issuers import Acme
from . import authority, needs
from .desk import Desk, one_at_a_time


class Orders:
    def __init__(self, settings: Acme, desk: Desk) -> None:
        authority.require_library()
        self._settings, self._desk = settings, desk

    def open(self, name: str, request: str, installed: str | None) -> list[Record]:
        """Returns the challenges to prepare. An earlier order for this key and these names goes on, if it can."""
        asked = needs.asked_in(request)
        subject = [self._settings.directory, asked.public_key.fingerprint, *sorted(asked.names)]
        earlier = self._desk.orders()["orders"].get(name)

        def remember(url: str) -> None:
            self._desk.save(orders={**self._desk.orders()["orders"], name: {"subject": subject, "url": url}})

        with self._logged_in() as ca:
            order = ca.order_at(earlier["url"], request) if earlier and earlier["subject"] == subject else None
            if order and order.body.certificate and not needs.is_improvement(ca.issued_for(order), request, installed):
                order = None
            return ca.challenges(order or ca.new_order(request, remember))

    def complete(self, name: str, request: str) -> str:
        with self._logged_in() as ca:
            order = ca.order_at(self._desk.orders()["orders"][name]["url"], request)
            if order is None:
                raise authority.Refused("The ACME order has failed or expired. The next run places a new one.")
            return ca.complete(order)

    @contextlib.contextmanager
    def _logged_in(self) -> Iterator[authority.Authority]:
        with contextlib.ExitStack() as session:
            with one_at_a_time():
                account = self._desk.account_key(self._settings.account_key)
                ca = session.enter_context(authority.opened(self._settings, account))
                ca.log_in()
            yield ca
