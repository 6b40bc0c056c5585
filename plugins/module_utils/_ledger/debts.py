# SPDX-License-Identifier: GPL-3.0-or-later
"""Pending reloads and restarts. After a kill they tell the next run what was running, and what to go back to."""

from typing import List, Optional, cast

from .._base.shapes import Record
from .._base.stored import Debt
from .._system import disk
from . import records


def load(unit: str) -> Optional[Debt]:
    found = records.load(_path(unit))
    return _upgraded(found) if found else None


def load_all() -> List[Debt]:
    return [_upgraded(each) for each in records.load_all("owed")]


def save(debt: Debt) -> None:
    records.save(_path(debt["unit"]), debt)


def settle(unit: str) -> None:
    disk.remove(_path(unit))


def _upgraded(stored: Record) -> Debt:
    return cast(Debt, {"scripts": {}, "pins": {}, "reload": False, **stored})


def _path(unit: str) -> str:
    return records.path("owed", unit + ".json")
