# SPDX-License-Identifier: GPL-3.0-or-later
"""The step `journal_info`: the runs that can be rolled back, and the backups of tokens."""

from ..._base.shapes import Record
from ..._keys.pkcs11 import backup
from . import history

OPTIONS: Record = {}


def query(_options: Record) -> Record:
    return {"runs": history.describe(), "backups": backup.describe_all()}
