# SPDX-License-Identifier: GPL-3.0-or-later
"""A slot as opencryptoki.conf defines it."""

import os
from typing import NamedTuple, Optional

from ..._base.token_types import OPENCRYPTOKI as KINDS

CONFIG_FOLDER = "/etc/opencryptoki"


class Slot(NamedTuple):
    number: int
    stdll: str
    type: str  # a key of KINDS, or the library's own word (tpm, icsf)
    folder: str
    group: str
    confname: Optional[str] = None

    @property
    def config_path(self) -> Optional[str]:
        """The path of the token's own configuration file."""
        name = self.confname or (KINDS[self.type].confname if self.type in KINDS else None)
        return os.path.join(CONFIG_FOLDER, name) if name else None
