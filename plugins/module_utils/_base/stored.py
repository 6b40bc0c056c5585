# SPDX-License-Identifier: GPL-3.0-or-later
"""The shapes of what a host stores. Released records must stay readable, so keys are only ever added."""

from typing import Dict, List, Optional

from .shapes import Record, TypedDict

# What an inventory can declare of an endpoint, beside its certificate.
TLS_SETTINGS = ("protocols", "suites", "groups", "client_auth")


class Traits(TypedDict):
    """What host code needs of a service's description."""

    role: Optional[str]
    consent: str  # to restart it
    library: str  # OpenSSL, JSSE or GSKit
    start_seconds: int  # that it may take to open its port
    warm_up_seconds: int  # for which its port may be open before it can serve
    check_logs_in: bool  # checking its configuration does, so the guard goes before that
    key_store: bool  # it serves from a store that only its role can rebuild
    reloads: bool  # new workers take up its files, while the old ones finish their requests


class OptionalInEndpoint(TypedDict, total=False):
    algorithm: str  # rsa or ec, to ask for where a site has a certificate of each
    preamble: str  # what it expects before TLS
    asks: List[str]  # those of TLS_SETTINGS that the inventory declares; without it, all of them


class Endpoint(OptionalInEndpoint):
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
    """The files, endpoints and tokens that one owner has on a unit."""

    files: List[str]
    endpoints: List[Endpoint]
    tokens: List[TokenUse]


class OptionalInAdopted(TypedDict, total=False):
    kept: Record  # the `parameters` and `issuers` of its own certificate files
    file: str  # the site file that it includes. Sites of 1.1.0 have its lines in place of their own.
    supplies: List[str]  # the kinds of directive in that file
    include_only: bool  # the user writes the line that includes it
    main: str  # the main file of that user's server


class Adopted(OptionalInAdopted):
    """An adopted virtual host, in which some lines are ours."""

    port: int
    address: Optional[str]
    server_name: Optional[str]
    theirs: Dict[str, List[str]]  # by kind of directive, what stood there before
    edited: List[str]  # the files with our lines
    by_hand: List[str]  # those in which the user wrote them
    key_files: List[str]  # that it served from before


class OptionalInService(TypedDict, total=False):
    adopted: Dict[str, Adopted]  # by site
    others: Dict[str, Share]  # by owner
    scripts: Record
    product: str
    log: str
    was_disabled: bool  # it ran without being enabled before our first run, and so is never enabled
    check: List[str]  # the command that validates its configuration, for a server that has no reader
    replaced: Dict[str, str]  # by path, the text of a package's file that a role outside the collection has replaced
    fingerprint: str  # of the certificate of a service without a port
    their_groups: str  # those of the key exchange, where an administrator has set them for a JVM
    their_ports: List[int]  # of its endpoints, those on which a JVM served before our first run
    documents: List[str]  # XML files of its own that we have edited
    refresh: Record  # the `path` and `content` of a file whose coming makes it read its token again
    new_endpoint: str  # the id of an endpoint that had no TLS before, and so keeps our defaults


class Service(Share, OptionalInService):
    """An entry of the registry."""

    unit: str
    owner: str
    traits: Traits
    user: Optional[str]
    interface: Optional[str]
    libica: bool


class OptionalInEntry(TypedDict, total=False):
    unit: str  # that it belongs to


class Entry(OptionalInEntry):
    """Of the journal. Each type has further keys."""

    type: str
    run: str
    number: int


class FileSide(TypedDict):
    mode: Optional[int]
    uid: Optional[int]
    gid: Optional[int]
    context: Optional[str]
    link: Optional[str]
    sha256: Optional[str]  # null for a link or a secret


class OptionalInFileEntry(TypedDict, total=False):
    foreign: bool  # only some lines are ours, so the journal has a copy of `after` too


class FileEntry(Entry, OptionalInFileEntry):
    path: str
    secret: bool
    before: Optional[FileSide]
    after: Optional[FileSide]


class OptionalInRun(TypedDict, total=False):
    sequence: int
    folded: List[str]  # the runs that pruning has put into this one


class Run(OptionalInRun):
    run: str
    started: str
    entries: List[Entry]


class OptionalInDebt(TypedDict, total=False):
    seen: Record  # what clients saw before the change
    unfit: str  # why the earlier files would not start


class Debt(OptionalInDebt):
    """A pending reload or restart, recorded from before a service is disturbed until it is verified."""

    unit: str
    was_active: bool
    reload: bool  # a reload is enough
    dependents: List[str]
    entries: List[Entry]  # to undo if it fails
    scripts: Record
    pins: Dict[str, List[str]]  # by token, those that its PIN files held
