# SPDX-License-Identifier: GPL-3.0-or-later
"""What a service's clients will see after a change, as far as a check run can tell."""

import re
from typing import Iterator, List, Mapping, Optional

from .._base.stored import Endpoint, Service
from .._base.x509.certificates import Certificate, in_words
from .._proof import clean_client, surroundings
from .._system import disk
from .._system.disk import FileState
from . import health

TLS_SETTING = re.compile(
    rb"(?i)cipher|protocol|curve|namedGroups|(?:Cmd|command) Groups|disabledAlgorithms|verify_?client|clientAuth"
)
SETTINGS = "protocols, suites, groups or client authentication"


def sentences(
    before: Optional[Service],
    after: Service,
    leaves: Mapping[str, Optional[Certificate]],
    stale: Mapping[str, Optional[FileState]],
) -> List[str]:
    """`leaves` has each endpoint's certificate, or None for one that the real run makes."""
    earlier = {each["name"]: each for each in before["endpoints"]} if before else {}
    said = [
        f"{_place(each)} {_certificate(each, earlier.get(each['name']), leaves[each['name']])}."
        for each in after["endpoints"]
        if each["name"] in leaves
    ]
    if before:
        said += leaving(before, after)
    may_change = any(each.get("asks", True) for each in [*after["endpoints"], *earlier.values()])
    if may_change and any(TLS_SETTING.search(line) for line in _changed_lines(stale)):
        return [*said, f"{after['unit']} gets the {SETTINGS} that the diffs show."]
    return [*said, f"{after['unit']} keeps its protocols, suites, groups and client authentication."] if said else []


def _certificate(endpoint: Endpoint, earlier: Optional[Endpoint], leaf: Optional[Certificate]) -> str:
    if not leaf:
        return "serves a new certificate, which the real run makes or orders"
    if earlier and earlier["fingerprint"] == leaf.fingerprint and _place(earlier) == _place(endpoint):
        return "keeps its certificate"
    if not earlier and _is_served_now(endpoint, leaf):
        return "keeps its certificate"
    return f"serves the certificate of {in_words(leaf)}"


def _is_served_now(endpoint: Endpoint, leaf: Certificate) -> bool:
    """A handshake can make a server log in, so none is made while a token has failed logins."""
    if any(token.failures for token in surroundings.readable_tokens()):
        return False
    answer = clean_client.for_health(dict(endpoint), health.GLANCE_SECONDS).handshake()
    return answer.get("certificate") == leaf.encoded.hex()


def leaving(before: Service, after: Service) -> Iterator[str]:
    staying = [(each["name"], each["port"]) for each in after["endpoints"]]
    for each in (it for it in before["endpoints"] if (it["name"], it["port"]) not in staying):
        is_adopted = each["name"].partition("/")[0] in before.get("adopted", {})
        is_adopted = is_adopted or each["port"] in before.get("their_ports", [])
        yield f"{_place(each)} {'serves from its own files again' if is_adopted else 'is no longer served'}."


def _place(endpoint: Endpoint) -> str:
    return f"The site {endpoint['name']} ({endpoint['server_name'] or endpoint['host']}:{endpoint['port']})"


def _changed_lines(stale: Mapping[str, Optional[FileState]]) -> Iterator[bytes]:
    for path in (each for each in stale if each.endswith((".conf", ".xml", ".options", ".security"))):
        old, new = ((state or FileState()).content.splitlines() for state in (disk.read_state(path), stale[path]))
        yield from set(old) ^ set(new)
