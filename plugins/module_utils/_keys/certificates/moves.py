# SPDX-License-Identifier: GPL-3.0-or-later
"""A certificate whose declaration no longer leads to its key: the key follows, or the run is refused."""

from typing import Optional

from ..._base.errors import HostError
from ..._base.x509.keys import PublicKey
from ..._ledger import registry
from ..pkcs11 import discovery, key_records
from . import file_key, installed
from .declarations import Wanted
from .keyring import Key


def keeping_the_key(wanted: Wanted, key: Key) -> Wanted:
    """`key` is what the declaration leads to. A key file that is now declared in a token is imported."""
    if key.public_key and key.presence == key_records.GONE:
        raise key.loss()
    current = installed.readable_chain(wanted.declared) or key.chain
    coming = key.public_key or (wanted.imported.public if wanted.imported else None)
    if not current or current[0].public_key == coming:
        return wanted
    own = current[0].public_key
    in_file = file_key.read_private_key(wanted.paths.key)
    if in_file and in_file.public == own and not key.public_key:
        return wanted._replace(imported=in_file)
    place = f"the file {wanted.paths.key}" if in_file and in_file.public == own else _place_in_token(wanted, own)
    if key.public_key and (not place or _is_served(key)):  # it is the certificate's file that is wrong
        return wanted
    if not place:
        raise HostError(f"{key.loss()} To go on with a new key, move {wanted.paths.certificate} away.")
    raise HostError(
        f"Its key is {place}, but it is now declared with the {key}, which would be another key. Put its `token` and "
        "`label` back. For a key in another place, declare a certificate with a new name and move the sites to it."
    )


def _place_in_token(wanted: Wanted, key: PublicKey) -> Optional[str]:
    """The certificate's own spare keys do not count, since a restore by hand can leave its file with one of those."""
    spares = installed.label_of(wanted.declared) + "~"
    for token in discovery.all_tokens([]):
        for label, record in key_records.describe(token).items():
            is_there = record.get("fingerprint") == key.fingerprint and record["presence"] != key_records.GONE
            if is_there and not label.startswith(spares):
                return f"{label!r} in the {token}"
    return None


def _is_served(key: Key) -> bool:
    return any(
        leaf.fingerprint in registry.certificates_of(each) for leaf in key.chain[:1] for each in registry.services()
    )
