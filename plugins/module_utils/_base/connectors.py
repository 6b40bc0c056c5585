# SPDX-License-Identifier: GPL-3.0-or-later
"""What a Java server's configuration says of one TLS port. Passwords are in it, so it never leaves the host whole."""

from typing import NamedTuple, Optional, Sequence, Tuple


class KeyStore(NamedTuple):
    path: str
    alias: Optional[str] = None
    password: Optional[str] = None  # None if it cannot be read
    key_password: Optional[str] = None  # where the key has another


class Connector(NamedTuple):
    port: Optional[int]  # None for every port of the JVM
    place: str
    store: Optional[KeyStore]
    client_auth: Optional[str] = None  # none, optional or required. None if only the program knows.
    trust_store: Optional[str] = None
    id: Optional[str] = None  # by which the product knows it
    obstacle: Optional[str] = None  # to moving its key, with the next step
    other_keys: Sequence[Tuple[str, str]] = ()  # the place and file of each that serves another name on the port
