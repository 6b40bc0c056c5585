# SPDX-License-Identifier: GPL-3.0-or-later
"""The page's lists. The first entries of each are plain HTML, and the rest are compressed for paging.js to unpack."""

import base64
import gzip
import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from markupsafe import Markup

from ...module_utils._base.shapes import Record
from . import search
from .overview import Entry, printable

PAGE_SIZE = 50
# Characters. Larger blocks compress better, and smaller ones unpack sooner.
BLOCK_SIZE = 400_000
# `printable` leaves none in an entry.
SEPARATOR = "\0"


class Lists:
    """Collects the lists while the template renders them."""

    def __init__(self) -> None:
        self._index: dict[str, Record] = {}
        self._blocks: list[tuple[int, str]] = []
        self._pending: list[str] = []
        self._pending_size = 0
        self._packed_count = 0

    def first_page(
        self,
        name: str,
        entries: Sequence[Entry],
        render: Callable[..., str],
        values: Callable[[Any], Iterable[object]] | None = None,
        **columns: list[object],
    ) -> Markup:
        """`render` makes one element from what an entry shows, its hosts' places and its position.

        Only a list with `values` is searched. `columns` give the script more for each entry.
        """
        self._index[name] = {"firstPacked": self._packed_count, "columns": columns}
        columns["places"] = [places for places, _entry in entries]
        columns["words"] = [search.words(values(entry)) if values else "" for _places, entry in entries]
        drawn = []
        for position, (places, entry) in enumerate(entries):
            element = printable(str(render(entry, places, position)))
            if position < PAGE_SIZE:
                drawn.append(element)
            else:
                self._pack(element)
        return Markup("".join(drawn))

    def blocks(self) -> list[tuple[int, str]]:
        """Each with the number of its first entry, counted through all lists."""
        self._close_block()
        return self._blocks

    def index(self, hosts: list[Record]) -> str:
        """All that searching, filtering and sorting need, so that they unpack no block."""
        return _compressed(json.dumps({"pageSize": PAGE_SIZE, "hosts": hosts, "lists": self._index}))

    def _pack(self, element: str) -> None:
        self._pending.append(element)
        self._pending_size += len(element)
        self._packed_count += 1
        if self._pending_size >= BLOCK_SIZE:
            self._close_block()

    def _close_block(self) -> None:
        if self._pending:
            self._blocks.append((self._packed_count - len(self._pending), _compressed(SEPARATOR.join(self._pending))))
            self._pending, self._pending_size = [], 0


def _compressed(text: str) -> str:
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=6, mtime=0)).decode()
