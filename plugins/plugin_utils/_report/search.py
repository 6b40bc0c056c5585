# SPDX-License-Identifier: GPL-3.0-or-later
"""What the page's search looks in: the values of a host or a row, and none of the sentences around them."""

from collections.abc import Iterable, Iterator

from ...module_utils._base.shapes import Record
from . import key_rows, overview

OF_CERTIFICATE = ("subject", "issuer", "serial", "names", "key", "algorithm", "places")
OF_KEY = ("name", "status", "algorithm", "location", "origin", "protection", "master_key", "owner", "purpose")


def of_host(host: Record) -> list[object]:
    found: list[object] = [host["name"], overview.standing(host), host.get("outcome")]
    for endpoint in host["endpoints"]:
        found += [
            *of_endpoint(endpoint),
            *_pick([endpoint], ("protocols", "groups")),
            *(endpoint.get("suites") or {}).values(),
        ]
        found += _pick((each for each in endpoint.get("path") or [] if each["layer"] == "Service"), ("name",))
    return [
        *found,
        *_pick(host["findings"], ("id", "subject")),
        *_pick([host.get("machine")], ("distribution", "generation", "hypervisor")),
        *_pick(host.get("tokens") or [], ("label", "type")),
        *_pick((host.get("hardware") or {}).get("cards") or [], ("type", "mode")),
        *_pick((host.get("discovery") or {}).get("listeners", []), ("name", "names", "port", "process", "unit", "key")),
    ]


def of_endpoint(endpoint: Record) -> list[object]:
    own = _pick([endpoint], ("name", "server_name", "port"))
    return [*own, overview.verdict(endpoint), *_pick([endpoint.get("certificate")], OF_CERTIFICATE)]


def of_change(change: Record) -> list[object]:
    return [change["change"], change["what"]]


def of_row(row: key_rows.Row | Record) -> list[object]:
    """A key with its certificate, or a token whose objects cannot be named."""
    if not isinstance(row, key_rows.Row):
        return [row["label"]]
    return [
        *_pick([row.entry], OF_KEY),
        *_pick([row.certificate], OF_CERTIFICATE),
        *_pick([row.device], ("label", "type", "cards")),
        *_pick(row.endpoints, ("name", "port")),
        *map(overview.verdict, row.endpoints),
        row.certificate.get("not_after", "")[:10],
    ]


def words(values: Iterable[object]) -> str:
    """Each word once: a search term has no space, so it matches these exactly when it matches a value."""
    flat = (part for each in values for part in (each if isinstance(each, list) else [each]) if part is not None)
    return overview.printable(" ".join(dict.fromkeys(" ".join(map(str, flat)).lower().split())))


def _pick(records: Iterable[Record | None], fields: tuple[str, ...]) -> Iterator[object]:
    return (each.get(field) for each in records if each for field in fields)
