# SPDX-License-Identifier: GPL-3.0-or-later
"""What decides where each part of a cipher suite runs on this host. The controller draws the conclusions."""

import contextlib
from typing import Dict, List

from .._base.errors import HostError
from .._base.facts import Offload
from .._base.shapes import Record
from .._hardware import ap, cpacf, mainframe, openssl
from .._keys.pkcs11 import opencryptoki
from .ibmca import state as ibmca

OPTIONS: Record = {}


def query(_options: Record) -> Record:
    return {
        "openssl_suites": openssl.suites(),
        "openssl_groups": openssl.groups(),
        "system_policy": openssl.system_policy(),
        "fips_mode": openssl.fips_mode(),
        "offload": describe(with_mechanisms=True),
    }


def describe(with_mechanisms: bool = False) -> Offload:
    cards = [card for card in ap.read_cards() if ap.usable(card) and not card.get("ignored_by_libica")]
    on_z = mainframe.is_ibm_z()
    system_wide = ibmca.system_wide() if on_z else None
    return {
        "cpacf": (cpacf.capabilities()["functions"] or []) if on_z else [],
        "cards": [{"mode": one["mode"], "hwtype": one["hwtype"], "largest_rsa": one["largest_rsa"]} for one in cards],
        "openssl_uses_cards": on_z and openssl.uses_cards(),
        "ibmca_algorithms": ibmca.helpful_algorithms() if on_z else [],
        "system_ibmca_algorithms": system_wide["algorithms"] if system_wide else [],
        "mechanisms": _mechanisms() if on_z and with_mechanisms else {},
    }


def _mechanisms() -> Dict[str, List[str]]:
    """Of the ICA token, if it has been used: loading it for the first time would create its files."""
    with contextlib.suppress(HostError):
        token = opencryptoki.locate("ica", "", None, create_files=False)
        return {"ica": token.run(lambda library: library.mechanisms(token.info.slot))}
    return {}
