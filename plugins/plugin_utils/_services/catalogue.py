# SPDX-License-Identifier: GPL-3.0-or-later
"""The class of each described service: that in the file of its role's name, or else the one for OpenSSL's servers."""

import importlib
from pathlib import Path

from .._inventory import roles
from .openssl_sites import OpensslSites
from .service import Service

OWN = {role: f".{role}" for role in roles.DESCRIPTIONS if Path(__file__).with_stem(role).exists()}
CLASSES: dict[str, type[Service]] = {
    role: importlib.import_module(OWN[role], __package__).SERVICE if role in OWN else OpensslSites
    for role in roles.DESCRIPTIONS
}
