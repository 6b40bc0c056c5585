# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeps from the rules what could not be read, so that none mistakes it for something that is not there."""

from collections.abc import Iterator
from typing import cast

from ...module_utils._base.facts import Facts
from ...module_utils._base.shapes import Record
from .catalogue import Finding, finding


def readable(gathered: Record) -> Facts:
    failed = {name: subset["error"] for name, subset in gathered.items() if "error" in subset}
    read = {name: subset for name, subset in gathered.items() if name not in failed and subset.get("available", True)}
    return cast(Facts, {**read, "failed": failed})


def check(facts: Facts, needs_tokens: bool) -> Iterator[Finding]:
    for name, error in facts["failed"].items():
        if name == "pkcs11":
            yield finding("token-unreadable", None, error, None if needs_tokens else "warning")
        else:
            # Without the services, an interrupted change would go unnoticed.
            yield finding("facts-incomplete", name, error, "error" if name == "services" else None)
