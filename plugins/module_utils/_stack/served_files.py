# SPDX-License-Identifier: GPL-3.0-or-later
"""What a virtual host takes from its certificate files beside the certificate, and has to keep when it is adopted."""

import contextlib
import os
from typing import List, Optional

from .._base.errors import HostError
from .._base.shapes import Record
from .._base.virtual_hosts import Pair, TlsHost, including, served_pairs
from .._base.x509 import certificates, served_copy
from .._base.x509.certificates import Certificate
from .._ledger.ownership import CONFIGURATION
from .._system import chain_checks, disk


def describe(host: TlsHost, takes_parameters: bool) -> Optional[Record]:
    """Its `parameters`, and by kind of key the note on its `issuers`. None once it serves from our files."""
    if including(host) or any(str(each["certificate"]).startswith(CONFIGURATION + "/") for each in host["pairs"]):
        return None
    issuers = {}
    for pair in served_pairs(host):
        with contextlib.suppress(HostError):  # which importing that file reports
            own, served = _certificates(pair["certificate"]), served_chain(pair)
            if served:
                others = {each.encoded: each for each in [*own, *served] if each != served[0]}
                arranged = chain_checks.path_from(served[0], list(others.values()))
                issuers[served[0].public_key.algorithm] = served_copy.issuers_note(served, arranged)
    first = _text(host["pairs"][0]["certificate"]) if host["pairs"] and takes_parameters else ""
    return {"parameters": served_copy.parameters_in(first), "issuers": {kind: it for kind, it in issuers.items() if it}}


def served_chain(pair: Pair) -> List[Certificate]:
    """A separate chain file replaces the issuers in the certificate's file."""
    own = _certificates(pair["certificate"])
    return own[:1] + _certificates(pair["chain"]) if own and pair["chain"] not in (None, pair["certificate"]) else own


def stapled_serial(host: TlsHost, response_file: str) -> Optional[str]:
    """That of the served certificate which the OCSP response in the file is about."""
    response = disk.encode(_text(response_file))
    with contextlib.suppress(HostError):
        leaves = [each for pair in served_pairs(host) for each in served_chain(pair)[:1]]
        return next((each.describe()["serial"] for each in leaves if each.serial.whole in response), None)
    return None


def _certificates(path: Optional[str]) -> List[Certificate]:
    return certificates.from_pem(_text(path))


def _text(path: Optional[str]) -> str:
    return (disk.read_text(path) or "") if path and os.path.isabs(path) and os.path.isfile(path) else ""
