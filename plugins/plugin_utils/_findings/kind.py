# SPDX-License-Identifier: GPL-3.0-or-later
"""What is fixed about a finding."""

from __future__ import annotations

from typing import NamedTuple


class Kind(NamedTuple):
    severity: str
    title: str
    why: str
    fix: str
