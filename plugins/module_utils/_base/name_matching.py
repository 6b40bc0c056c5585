# SPDX-License-Identifier: GPL-3.0-or-later
"""Which virtual host a client reaches, by each server's own rules."""

import contextlib
import re
from typing import Any, Dict, Iterator, List, Mapping, Optional, Sequence, Set, Tuple, TypeVar

from .x509 import issue

Host = TypeVar("Host", bound=Mapping[str, Any])
ANY_LABEL = "any-name"


def find(site: Mapping[str, Any], hosts: Sequence[Host]) -> Optional[Host]:
    """The one that a client reaches at the site's address and port, by its name or without one.

    A site without an address can also be one that listens on IPv6 alone.
    """
    address, name = site["address"], site["server_name"]
    for there in _groups(address, site["port"], hosts):
        if not name:
            return next((host for host, is_default in there if is_default), there[0][0])
        choose = _as_nginx if there[0][0].get("prefers_longest_name") else _as_httpd
        found = choose(name, [host for host, _is_default in there])
        if found or address:
            return found
    return None


def example_of(name: str, label: str = ANY_LABEL) -> Optional[str]:
    """A name that a client could send and that this one covers. None for a regular expression, or no name at all."""
    sent = name.lstrip(".").replace("*", label).replace("?", "x")
    is_plain = all(re.fullmatch(r"[A-Za-z0-9_-]{1,63}", each) for each in sent.split("."))
    return sent if is_plain and sent != "_" and not issue.is_address(sent) else None


def _groups(address: Optional[str], port: int, hosts: Sequence[Host]) -> Iterator[List[Tuple[Host, bool]]]:
    """Those that share an address and port, the nearest first. Only nginx has `::` apart from `*`."""
    for bound in filter(None, (address, "::" if ":" in (address or "") else None, "*", "::")):
        listening = [(host, each) for host in hosts for each in host["addresses"] if each["address"] == bound]
        there = [pair for pair in listening if pair[1]["port"] == port]
        there = there or [pair for pair in listening if pair[1]["port"] is None]
        if there:
            yield [(host, each["default"]) for host, each in there]


def _as_httpd(name: str, hosts: Sequence[Host]) -> Optional[Host]:
    """The first that covers the name, even if a later one has it exactly."""

    def covers(pattern: str) -> bool:
        return bool(re.fullmatch(re.escape(pattern).replace(r"\*", ".*").replace(r"\?", "."), name))

    return next((each for each in hosts if name == each.get("machine_name") or any(map(covers, each["names"]))), None)


def _as_nginx(name: str, hosts: Sequence[Host]) -> Optional[Host]:
    """The exact name, the longest `*.domain`, the longest `host.*`, and then the first regular expression."""
    owners, labels = _nginx_owners(hosts), name.split(".")
    leading = [".".join(["*", *labels[start:]]) for start in range(1, len(labels))]
    trailing = [".".join([*labels[:end], "*"]) for end in range(len(labels) - 1, 0, -1)]
    for form in (each for each in (name, *leading, *trailing) if each in owners):
        return owners[form]
    return next((each for each in hosts if any(_is_match(pattern, name) for pattern in each["names"])), None)


def _nginx_owners(hosts: Sequence[Host]) -> Dict[str, Host]:
    """nginx ignores a name that conflicts with an earlier one. `.domain` stands for `domain` and `*.domain`."""
    owners: Dict[str, Host] = {}
    taken: Set[str] = set()
    for host, name in ((each, name) for each in hosts for name in each["names"]):
        forms = [name[1:], "*" + name] if name.startswith(".") else [name]
        if not taken.intersection(forms):
            owners.update(dict.fromkeys(forms, host))
            taken.update(forms)
        taken.add(forms[0])  # even if only its wildcard was in conflict
    return owners


def _is_match(pattern: str, name: str) -> bool:
    """Python reads PCRE's usual forms, but for the way that groups are named."""
    if not pattern.startswith("~"):
        return False
    with contextlib.suppress(re.error):
        in_python = re.sub(r"\(\?[<'](\w+)[>']", r"(?P<\1>", pattern[1:])
        return bool(re.search(in_python, name, re.IGNORECASE))
    return False
