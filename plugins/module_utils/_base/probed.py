# SPDX-License-Identifier: GPL-3.0-or-later
"""The shape of what `tls_probe` finds at an endpoint."""

from typing import Any, Dict, List, Optional

from .facts import TokenState
from .shapes import Record, TypedDict


class ServedCertificate(TypedDict):
    subject: str
    issuer: str
    self_signed: bool
    serial: str
    names: List[str]
    not_before: str
    not_after: str
    days_left: int
    key: str
    digest: Optional[str]
    fingerprint: str
    key_fingerprint: str


class CounterTrace(TypedDict):
    source: str
    name: str
    work: str
    place: str
    slot: Optional[int]
    outcome: str
    rises: List[int]
    idle_rises: List[int]
    total: int


class Chart(TypedDict):
    """How many windows saw the counter rise by 0, by 1, and so on."""

    counter: str
    handshake_windows: List[int]
    idle_windows: List[int]


class Measurement(TypedDict):
    error_rate: float
    seconds: float
    read_by_tool: List[str]
    shared_with: Optional[str]
    chart: Optional[Chart]


class Probed(TypedDict):
    name: str
    host: str
    port: int
    server_name: Optional[str]
    preamble: Optional[str]
    expect: Optional[str]
    verdict: str
    evidence: Optional[str]
    reason: str
    refuted: List[str]
    refutations: Dict[str, str]
    measurement: Optional[Measurement]
    handshakes: int
    failed_handshakes: int
    error: Optional[str]
    bursts: List[int]
    counters: List[CounterTrace]
    bulk: Optional[Record]
    protocol: Optional[str]
    suite: Optional[str]
    protocols: Optional[List[str]]
    suites: Optional[Dict[str, List[Any]]]  # codes on the host, names on the controller
    groups: Optional[List[str]]  # IANA's names, in the order that the server picks them
    hybrid: Optional[str]  # preferred, offered or none
    resumption: Optional[bool]
    certificate: Optional[ServedCertificate]
    chain: Optional[str]  # as it is served, unless the certificate is self-signed
    installed_chain: Optional[List[str]]  # the fingerprints of the intermediates that it has to serve
    expected_certificate: Optional[str]
    awaiting_certificate: bool
    awaiting_line: Optional[str]  # which its virtual host needs to get that certificate
    key_location: Optional[str]
    token: Optional[TokenState]
    stopped_by: Optional[Record]
