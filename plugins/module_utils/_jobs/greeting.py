# SPDX-License-Identifier: GPL-3.0-or-later
"""The first handshake with each of the host's listeners, which also finds out what it expects before TLS."""

from concurrent.futures import ThreadPoolExecutor
from typing import List, Optional, Sequence

from .._base.errors import HostError
from .._base.shapes import Record
from .._base.x509 import certificates
from .._proof import clean_client, hello, surroundings

# A JVM's first handshake takes seconds, and Postfix can hold its greeting back for six.
ANSWER_SECONDS, AT_ONCE = 15, 32
POSTGRESQL_ERROR = b"E"


def greet_all(places: List[Record]) -> List[Record]:
    """Gives each its `certificate` and `preamble`, or its `error`. Returns the places that were skipped.

    A handshake can make a server log in, so those with a token's library go one by one, while no login fails.
    """
    careful = [each for each in places if each["pid"] and surroundings.has_token_library(each["pid"])]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        list(pool.map(_greet, [each for each in places if each not in careful]))
    failing: Optional[List[str]] = None
    skipped = []
    for place in careful:
        if failing is None:
            failing = [str(token) for token in surroundings.readable_tokens() if token.failures]
        if failing:
            place["error"] = f"it was not probed, because a login to the {failing[0]} has failed"
            skipped.append(place)
        else:
            _greet(place)
            failing = None if place["error"] else failing
    return skipped


def _greet(place: Record) -> None:
    answer = _handshake(place, place["preamble"])
    for preamble in () if place["site"] or "error" not in answer else _worth_trying(answer["reply"], place):
        second = _handshake(place, preamble)
        if "error" not in second:
            place["preamble"], answer = preamble, second
            break
    try:
        served = None if "error" in answer else certificates.parse(bytes.fromhex(answer["certificate"])).describe()
        place.update(certificate=served, error=answer.get("error"), is_silent=answer.get("reply", "") is None)
    except HostError as error:
        place["error"] = str(error)


def _handshake(place: Record, preamble: Optional[str]) -> Record:
    endpoint = {**place, "host": place["address"] or "localhost", "preamble": preamble}
    return clean_client.for_health(endpoint, ANSWER_SECONDS).handshake()


def _worth_trying(reply: Optional[str], place: Record) -> Sequence[str]:
    """By how it answered a bare handshake."""
    if reply is None:
        return ()
    start = bytes.fromhex(reply)
    if place["config"]:
        return () if start else ("proxy_protocol",)
    if start.isdigit():  # its greeting, or its complaint about a client that spoke first
        return ("smtp",)
    if start[:1] in (POSTGRESQL_ERROR, bytes([hello.ALERT_RECORD])):
        return ("postgresql",)
    return () if start else ("postgresql", "proxy_protocol")
