# SPDX-License-Identifier: GPL-3.0-or-later
"""In check mode, a service's role is told the certificates as a real run would have left them."""

from ...module_utils._base.effects import UNKNOWN
from ...module_utils._base.shapes import Record
from ...module_utils._base.x509 import certificates as parsing
from ...module_utils._keys.pkcs11 import key_uris


def certificates(described: Record, coming: Record) -> None:
    for name in described.keys() & coming.keys():
        held, predicted = described[name], coming[name]
        leaf = next(iter(parsing.from_pem(predicted["pem"] or "")), None)
        held.update(pem=predicted["pem"], certificate=leaf and leaf.describe())
        held["state"] = "installed" if leaf else "requested" if predicted["is_awaited"] else held["state"]
        held["key"].update({"spec": leaf.public_key.spec} if leaf else {})
        if predicted["is_new_key"] and held["key"]["token"]:
            held["key"]["exact_location"] = key_uris.with_id(held["key"]["location"], UNKNOWN)
