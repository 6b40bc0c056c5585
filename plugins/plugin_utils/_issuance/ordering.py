# SPDX-License-Identifier: GPL-3.0-or-later
"""A host's ACME orders. Each is saved as soon as it exists, so that a rerun resumes it.

A CA may give all who ask for the same names one order, and hosts with the same key need only one. So the hosts of a run
note which request each order was placed for, and take turns with a set of names.
"""

import contextlib
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ...module_utils._base.shapes import Record
from ...module_utils._base.x509 import certificates
from .. import _notes, _this_run
from .._inventory import issuers
from .._inventory.resolver import Inventory
from . import account, authority, connection, needs, sharing
from .authority import Authority
from .connection import Refused
from .order_store import OrderStore

# Another controller with the same account can take an order away again.
MOST_ORDERS = 4


@dataclass(frozen=True)
class Wish:
    name: str
    request: str
    installed: str | None

    @cached_property
    def asked(self) -> certificates.Request:
        return certificates.request_from_pem(self.request)


@contextlib.contextmanager
def logged_in(inventory: Inventory) -> Iterator[Authority]:
    with contextlib.ExitStack() as session:
        with _this_run.locked("acme-account"):  # only the first host may make it
            ca = session.enter_context(authority.opened(issuers.acme(inventory), account.provide_key(inventory)))
            ca.log_in()
        yield ca


class Orders:
    def __init__(self, inventory: Inventory, store: OrderStore) -> None:
        connection.require_library()
        self._inventory, self._store, self._directory = inventory, store, issuers.acme(inventory).directory

    def open(self, wish: Wish) -> list[Record]:
        """Returns the challenges to prepare. An earlier order for this key and these names goes on, if it can."""
        with logged_in(self._inventory) as ca, _this_run.locked(self._group(wish)):
            for url in self._known_urls(wish):
                order = ca.order_at(url)
                is_issued = order and order["status"] == "valid"
                if order and (
                    not is_issued or needs.is_improvement(ca.issued_for(order), wish.request, wish.installed)
                ):
                    self._remember(wish, url)
                    return ca.challenges(order)
            return self._place(ca, wish)[1]

    def complete(self, wish: Wish) -> str:
        with logged_in(self._inventory) as ca, _this_run.locked(self._group(wish)):
            url = self._known_urls(wish)[0]
            for _order in range(MOST_ORDERS):
                # Even another host's order is finished with its own request, since it replaces that host's certificate.
                first = next(each for each in self._placed(wish) if each["url"] == url)
                chain = ca.complete(url, first["request"])
                if any(each.public_key == wish.asked.public_key for each in certificates.from_pem(chain)):
                    self._remember(wish, url)
                    return chain
                url, challenges = self._place(ca, wish)
                if challenges:
                    raise Refused("Another host took the order, and the CA has new challenges for this one. Run again.")
        raise Refused("Others with this ACME account keep taking the order for these names. Run again.")

    def _place(self, ca: Authority, wish: Wish) -> tuple[str, list[Record]]:
        try:
            url = ca.new_order(wish.asked.names, next(iter(certificates.from_pem(wish.installed or "")), None))
        except Refused as refusal:
            if refusal.kind == "rateLimited" and "exact set" in str(refusal):
                raise Refused(f"{refusal} {sharing.ADVICE}") from None
            raise
        self._remember(wish, url)
        order = ca.order_at(url)
        return url, ca.challenges(order) if order else []

    def _known_urls(self, wish: Wish) -> list[str]:
        """The run's latest order for this key and these names, and then the host's own."""
        subject, own = self._subject(wish), self._store.record["orders"].get(wish.name)
        found = [*[each for each in self._placed(wish) if each["subject"] == subject][-1:], own]
        return list(dict.fromkeys(each["url"] for each in found if each and each["subject"] == subject))

    def _remember(self, wish: Wish, url: str) -> None:
        order = {"subject": self._subject(wish), "url": url}
        _notes.ACME_ORDERS.set(self._group(wish), [*self._placed(wish), {**order, "request": wish.request}])
        self._store.save(orders={**self._store.record["orders"], wish.name: order})

    def _placed(self, wish: Wish) -> list[Record]:
        return _notes.ACME_ORDERS.get(self._group(wish)) or []

    def _subject(self, wish: Wish) -> list[str]:
        return [self._directory, wish.asked.public_key.fingerprint, *sorted(wish.asked.names)]

    def _group(self, wish: Wish) -> str:
        """The name under which the hosts that can use each other's orders note them."""
        return hashlib.sha256(repr((*self._account, sorted(wish.asked.names))).encode()).hexdigest()

    @cached_property
    def _account(self) -> tuple[str | None, ...]:
        """Asked only after a login, which makes the account's key if there is none."""
        return self._directory, issuers.acme(self._inventory).profile, account.stored_key(self._inventory)
