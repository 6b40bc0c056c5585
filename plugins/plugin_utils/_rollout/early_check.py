# SPDX-License-Identifier: GPL-3.0-or-later
"""The verification that the survey's call makes before any change. Where none follows, it is the final one too."""

from collections.abc import Iterable

from ...module_utils._base.shapes import Record
from .._inventory.variables import plain, without_nulls
from . import this_run


def keep(host: str, options: Record, found: Record) -> None:
    this_run.note("early-check", host, [{"options": without_nulls(options), "found": found}])


def note_work(host: str) -> None:
    this_run.note("has-work", host, [])


def take(host: str, options: Record, batch: Iterable[str]) -> Record | None:
    """Once, and for the very same options. A change to any host of the batch could alter what this one's probe sees."""
    kept = this_run.notes("early-check", host)
    this_run.forget("early-check", host)
    if not kept or kept[-1]["options"] != without_nulls(plain(options)):
        return None
    return None if any(this_run.has("has-work", each) for each in batch) else dict(kept[-1]["found"])
