# SPDX-License-Identifier: GPL-3.0-or-later
"""The shapes of what a host stores. Released records must stay readable, so keys are only ever added."""

from typing import Dict, List, Optional

from .shapes import Record, TypedDict


class Traits(TypedDict):
    """What host code needs of a service's description."""

    role: Optional[str]
    consent: str  # to restart it
    library: str  # OpenSSL, JSSE or GSKit
    warm_up_seconds: int  # for which its port may be open before it can serve
    key_store: bool  # it serves from a store that only its role can rebuild


class Endpoint(TypedDict):
    name: str
    host: str
    port: int
    server_name: Optional[str]
    fingerprint: Optional[str]  # of the certificate that it has to serve


class TokenUse(TypedDict):
    id: str
    type: str
    library: str
    group: str
    folder: Optional[str]
    slot: int
    label: str
    pin_files: List[Record]


class Share(TypedDict):
    """What one owner has on a unit."""

    files: List[str]
    endpoints: List[Endpoint]
    tokens: List[TokenUse]


class OptionalInService(TypedDict, total=False):
    others: Dict[str, Share]  # by owner
    scripts: Record
    product: str
    log: str
    fingerprint: str  # of the certificate of a service without a port


class Service(Share, OptionalInService):
    """An entry of the registry."""

    unit: str
    owner: str
    traits: Traits
    user: Optional[str]
    interface: Optional[str]
    libica: bool
