# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether a server's key and certificate could be imported as they are."""

import os
from typing import Optional

from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._base.virtual_hosts import Pair
from ..._base.x509 import keys
from ..._system import chain_checks, disk
from . import sources


def obstacle(pair: Pair, password: Record) -> Optional[str]:
    """It runs none of the host's own programs, so a key behind one is judged by its certificate."""
    if not os.path.isabs(pair["key"]) or "$" in pair["key"] or "PKCS#11" in (disk.read_text(pair["key"]) or ""):
        return "Its key is not in a file."
    if not sources.holds_key(pair["key"]):
        return f"There is no key in {pair['key']}."
    if "typed" in password:
        return f"The password of {pair['key']} is entered by hand. {password['typed']}."
    if not pair["certificate"]:
        return None if pair["label"] else f"{pair['key']} shows no default certificate. Name one with SSLServerCert."
    if sources.is_encrypted(pair["key"]) and not password:
        return f"{pair['key']} is encrypted, and its password is entered by hand. Declare it with import_password."
    try:
        files = [{"path": path} for path in (pair["certificate"], pair["chain"]) if path]
        supplied = sources.read_certificates(files, None)
        key = supplied[0].public_key
        if key.spec not in keys.SPECS:
            return f"Its key is {key.spec}, which no token here takes."
        if not (sources.is_encrypted(pair["key"]) and "command" in password):
            declared = {"import_path": pair["key"], "import_password": None}
            key = sources.read_key({**declared, **password_options(pair, password)})[0].public
        chain_checks.require_usable(chain_checks.arrange(supplied, key), [])
    except HostError as error:
        return str(error)
    return None


def password_options(pair: Pair, password: Record) -> Record:
    """The import_password options that the certificate's declaration needs."""
    needed = os.path.isfile(pair["key"]) and sources.is_encrypted(pair["key"])
    return {f"import_password_{kind}": where for kind, where in password.items() if needed}
