# SPDX-License-Identifier: GPL-3.0-or-later
"""The shapes of the options that change a service, once Ansible has checked them and filled in their defaults."""

from typing import Dict, List, Optional

from .shapes import Record, TypedDict
from .stored import Traits
from .virtual_hosts import Edit


class SelinuxNeeds(TypedDict):
    port_types: List[str]  # those that it may listen on and relay to; a new port gets the first
    folders: Dict[str, str]  # the type of each
    booleans: Dict[str, str]  # for opencryptoki, relay and connect
    backends: str  # finds the URLs that its files send requests to


class Description(TypedDict, total=False):
    """What a host is told of a role's meta/service.yml."""

    traits: Traits
    product: str
    platforms: Dict[str, Record]
    selinux: SelinuxNeeds
    is_outside: bool  # the role is not one of the collection's


class File(TypedDict):
    path: str
    content: Optional[str]
    link: Optional[str]
    mode: Optional[str]
    shared: bool
    block: bool


class Endpoint(TypedDict):
    name: str
    host: str
    port: int
    server_name: Optional[str]
    preamble: Optional[str]
    certificate_file: Optional[str]
    paired: bool
    asks: Optional[List[str]]


class Login(TypedDict):
    token: Record
    pin_files: List[Record]


class ServiceOptions(TypedDict):
    unit: str
    owner: Optional[str]
    description: Description
    scripts: Optional[Record]
    files: List[File]
    endpoints: List[Endpoint]
    tokens: List[Login]
    user: Optional[str]
    log: Optional[str]
    validate: Optional[List[str]]
    main_config: Optional[Record]
    edits: List[Edit]
    adopted: Dict[str, Record]  # as the registry keeps them, but for nulls
    awaited: Dict[str, str]
    interface: Optional[str]
    libica: bool
    needs: List[str]
    consequence: Optional[str]
