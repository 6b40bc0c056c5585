# SPDX-License-Identifier: GPL-3.0-or-later
"""The shapes of the subsets of `crypto_facts`, which the readers return and the rules take."""

from typing import Dict, List, Optional

from .shapes import Record, TypedDict
from .stored import Service


class Mainframe(TypedDict):
    machine_type: Optional[str]
    generation: Optional[str]
    hypervisor: Optional[str]
    lpar_name: Optional[str]


class Machine(Mainframe):
    distribution: Optional[str]
    kernel: str
    fips_mode: bool


class Activity(TypedDict):
    status: Optional[str]
    request_count: Optional[int]
    pending: Optional[int]
    waiting: Optional[int]
    driver: Optional[str]


class Queue(Activity):
    domain: int  # None in an audit of an old driver
    masked: bool


class CardAbility(TypedDict):
    mode: Optional[str]
    hwtype: Optional[int]
    largest_rsa: int


class OptionalInCard(TypedDict, total=False):
    ignored_by_libica: bool  # a CCA card in a Secure Execution guest. Saved output does not say.


class Card(CardAbility, Activity, OptionalInCard):
    id: str
    type: Optional[str]
    depth: Optional[int]
    masked: bool
    queues: List[Queue]


class Hardware(TypedDict):
    architecture: str
    ibm_z: bool
    cards: List[Card]
    libica_counters: Optional[List[Record]]


class Register(TypedDict):
    state: Optional[str]  # null if the card gave no answer
    pattern: Optional[str]


# By type of master key, and then by register: new, current and old.
Registers = Dict[str, Dict[str, Register]]


class KeyedQueue(TypedDict):
    name: str
    mode: str
    serial: Optional[str]  # of its card
    keys: Registers  # empty where the kernel does not show them


class SecureToken(TypedDict):
    slot: int
    type: str
    in_use: bool
    apqns: List[str]
    pinned: Dict[str, str]  # by type of master key
    wrapped_by: Dict[str, str]  # by the label of a key, the pattern of its master key


class MasterKeys(TypedDict):
    queues: List[KeyedQueue]
    tokens: List[SecureToken]
    open_changes: List[str]  # the ids that pkcshsm_mk_change has given them


class Bus(TypedDict):
    driver_loaded: bool
    domain: Optional[int]
    max_domain: Optional[int]
    interrupts: Optional[bool]
    poll_thread: Optional[bool]
    poll_timeout: Optional[int]
    rescan_seconds: Optional[int]
    apmask: Optional[str]
    aqmask: Optional[str]
    usage_domains: Optional[List[int]]
    adapters: Optional[List[str]]


class CardDevice(TypedDict):
    group: str
    mode: str


class Zcrypt(TypedDict):
    bus: Optional[Bus]
    unloaded_modules: List[str]
    device: Optional[CardDevice]
    guest_queues: Dict[str, str]
    stored: Record
    started_before_card: List[str]


class CpacfAbility(TypedDict):
    functions: Optional[List[str]]
    source: Optional[str]
    enabled: Optional[bool]


class Cpacfstats(TypedDict):
    counters: Optional[Record]
    pai: Optional[Dict[str, Record]]
    hotplug: Optional[bool]
    problem: Optional[str]


class Cpacf(CpacfAbility):
    cpacfstats: Cpacfstats
    pai_supported: bool


class Icainfo(TypedDict):
    functions: Dict[str, Record]
    fips_active: Optional[bool]
    self_test_failed: bool
    software_fallbacks: Optional[bool]
    msa: Optional[int]


class LibicaUnit(TypedDict):
    unit: str
    has_device: bool


class Libica(Icainfo):
    users: List[Record]
    loaded_by: List[LibicaUnit]


class IbmcaUse(TypedDict):
    interface: str
    algorithms: List[str]
    default_first: bool
    preferred: bool


class SystemIbmca(IbmcaUse):
    managed: bool


class Ibmca(TypedDict):
    provider: Optional[str]
    engine: Optional[str]
    helpful_algorithms: List[str]
    system_wide: Optional[SystemIbmca]
    trial: Optional[str]
    services: List[str]
    interface: Optional[str]
    algorithms: List[str]
    service_config: Optional[str]


class Offload(TypedDict):
    cpacf: List[str]
    cards: List[CardAbility]
    openssl_uses_cards: bool
    ibmca_algorithms: List[str]
    system_ibmca_algorithms: List[str]
    mechanisms: Dict[str, List[str]]


class Denial(TypedDict):
    program: str
    context: str
    target: str


class Selinux(TypedDict):
    mode: str
    denials: List[Denial]


class OpensslGroups(TypedDict):
    library: List[str]  # those of TLS's key exchange that it has
    system: Optional[List[str]]  # those to which the system's configuration keeps it
    fips: bool
    ranks: bool  # it takes a list in ranks, and asks a client again for a group of a higher one


class Openssl(TypedDict):
    version: Optional[str]
    config: Optional[str]
    sections: Dict[str, Optional[str]]
    pkcs11_engine: Optional[str]
    pkcs11_provider: Optional[str]
    groups: OpensslGroups


class TokenState(TypedDict):
    type: str
    library: str
    group: str
    folder: Optional[str]
    id: str
    slot: int
    label: str
    model: str
    serial: str
    flags: List[str]
    uri: str
    condition: str


class TokenWithKeys(TokenState):
    keys: Dict[str, Record]  # by label
    wrong_permissions: List[str]


class Pkcs11(TypedDict):
    tokens: List[TokenWithKeys]
    problems: List[str]
    interrupted_change: bool
    writable: List[str]  # a sentence for each service's account that can write to a token


class HeldKey(TypedDict):
    token: Optional[str]  # its id, or null for a file
    name: str  # its label or path
    id: Optional[str]  # CKA_ID
    algorithm: Optional[str]
    fingerprint: Optional[str]  # of its public half
    managed: bool
    symmetric: bool
    private_half: Optional[str]  # present, doubtful or gone. Null if only a login would tell.
    generated: Optional[bool]  # in the token
    master_key: Optional[str]


class HeldChain(TypedDict):
    """A file with a certificate and its issuers, or a token's object with one certificate."""

    token: Optional[str]
    name: str
    fingerprints: List[str]


class KeyInventory(TypedDict):
    keys: List[HeldKey]
    chains: List[HeldChain]
    certificates: Dict[str, Record]  # by fingerprint
    tokens: List[Record]  # each with the number of `hidden_objects` that show only as files, or null
    problems: List[str]


class Slot(TypedDict):
    slot: int
    type: Optional[str]
    stdll: str
    folder: Optional[str]
    token: Optional[TokenState]
    problem: Optional[str]


class Opencryptoki(TypedDict):
    installed: bool
    library: Optional[str]
    daemon: Dict[str, bool]
    members: List[str]
    statistics: bool
    slots: List[Slot]
    problem: Optional[str]


class LoggedError(TypedDict):
    id: str
    line: str


class ServiceState(Service):
    active: bool
    logged_errors: List[LoggedError]
    missing_groups: List[str]
    may_open_device: Optional[bool]
    ibmca_algorithms: List[str]  # of its own OpenSSL configuration


class Managed(TypedDict):
    certificates: List[str]
    tokens: List[str]  # their ids
    key_files: List[Record]  # the `path` of each that a `certificate` was imported from, and that still has the key
    removed_key_files: List[Record]  # those of which a `copy` is kept `until` a time
    newer_in_sources: List[Record]  # each `certificate` whose file at `path` has a `newer` one
    stolen_keys_in_use: List[Record]  # each `certificate` that still has one, and whether it is `revoked`


class Services(TypedDict):
    managed: Managed
    services: List[ServiceState]
    pending: List[Record]
    interrupted: List[str]
    wrong_permissions: List[str]
    damaged_records: List[str]


class QethDevice(TypedDict):
    id: str
    interface: Optional[str]
    type: str
    card_type: Optional[str]
    chpid: Optional[str]
    online: bool
    layer2: Optional[bool]
    buffer_count: int
    mtu: Optional[int]
    largest_mtu: Optional[int]
    counters: Dict[str, Optional[int]]


class QethLink(QethDevice):
    networks: List[str]


class Qeth(TypedDict):
    devices: List[QethLink]
    advised_buffers: int
    machine_serial: Optional[str]
    ineffective_rules: List[str]


class DasdDevice(TypedDict):
    id: str
    alias: bool
    uid: Optional[str]
    aliases: Optional[List[str]]  # None for an alias, and without a uid


class Dasd(TypedDict):
    devices: List[DasdDevice]


class Association(TypedDict):
    source: str
    destination: str
    spi: str
    algorithm: str
    drivers: List[str]
    cpacf: Optional[str]


class Ipsec(TypedDict):
    proposals: Optional[List[str]]
    associations: List[Association]


class Db2Instance(TypedDict):
    name: str
    running: bool


class Db2(TypedDict):
    instances: List[Db2Instance]
    has_libaio: Optional[bool]


class VsePeer(TypedDict):
    name: str
    address: str
    deck_mtu: int
    interface: Optional[str]
    mtu: Optional[int]


class Vse(TypedDict):
    peers: List[VsePeer]


class Facts(TypedDict, total=False):
    """As the rules get them: without the subsets that failed, or that the host cannot have."""

    machine: Machine
    hardware: Hardware
    zcrypt: Zcrypt
    master_keys: MasterKeys
    cpacf: Cpacf
    libica: Libica
    ibmca: Ibmca
    offload: Offload
    kernel_crypto: Record
    selinux: Selinux
    openssl: Openssl
    opencryptoki: Opencryptoki
    pkcs11: Pkcs11
    key_inventory: KeyInventory
    services: Services
    qeth: Qeth
    dasd: Dasd
    ipsec: Ipsec
    db2: Db2
    vse: Vse
    failed: Dict[str, str]  # the error of each subset that failed
