# SPDX-License-Identifier: GPL-3.0-or-later
"""Which lines of adopted virtual hosts to replace or restore. The logic is the same for every web server."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ...module_utils._base.name_matching import find
from ...module_utils._base.shapes import Record
from ...module_utils._base.stored import Adopted
from ...module_utils._base.virtual_hosts import Edit, Line, Span, TlsHost, arguments
from ...module_utils._base.x509 import issue
from ...module_utils._keys.certificates import installed
from ...module_utils._ledger.ownership import CONFIGURATION
from .._errors import InputError

# The directives of each kind.
Lines = dict[str, list[str]]
MOST_LISTED = 5
PLACE_KEYS = ("address", "port", "server_name")


class Wish(NamedTuple):
    site: Record
    host: TlsHost
    lines: Lines
    by_hand: Lines  # the same in a form that holds before our files are there, and across renewals


class Changed(NamedTuple):
    site: str
    host: TlsHost
    edits: list[tuple[Line, Edit]]
    by_hand: Lines


class Adoption(NamedTuple):
    edits: list[Edit]
    adopted: dict[str, Adopted]


class Refusal(InputError):
    def __init__(self, variable: str, site: str, reason: str) -> None:
        super().__init__(f"{variable}.{site}: {reason}")
        self.site, self.reason = site, reason


def require(variable: str, site: Record, hosts: Sequence[TlsHost]) -> TlsHost:
    host = find(site, hosts) or _nameless_default(site, hosts)
    if host:
        return host
    there = [
        f"{each['place']} ({' '.join([*each['names'][:1], listen['address']])})"
        for each in hosts
        for listen in each["addresses"]
        if listen["port"] in (site["port"], None)
    ]
    wanted = f"{site['server_name'] or 'clients without a name'} on {site['address'] or '*'}:{site['port']}"
    listed = f"That port has: {', '.join(list(dict.fromkeys(there))[:MOST_LISTED])}." if there else ""
    advice = "Correct its server_name, address and port. zlinux.crypto.discover lists the virtual hosts."
    raise Refusal(
        variable, site["name"], " ".join(filter(None, [f"no TLS virtual host serves {wanted}.", listed, advice]))
    )


def records_by_host(server: Record) -> dict[int, Record]:
    """The records of the adopted sites, by the id of their virtual hosts."""
    return {id(_host_of(each, server["tls_hosts"])): each for each in server["adopted"].values()}


def behind(host: TlsHost, hosts: Sequence[TlsHost]) -> list[TlsHost]:
    """The other virtual hosts on each address and port for which `host` is the default."""
    led = [
        (each["address"], each["port"])
        for each in host["addresses"]
        if find({**each, "server_name": None}, hosts) is host
    ]
    others = (other for other in hosts if other is not host)
    return [other for other in others if any((each["address"], each["port"]) in led for each in other["addresses"])]


def _nameless_default(site: Record, hosts: Sequence[TlsHost]) -> TlsHost | None:
    """It answers for every name that no other has. Beside named ones a mistyped name must not lead to it."""
    host = find({**site, "server_name": None}, hosts)
    if not host or host["names"]:
        return None
    is_alone = not any(other is not host and find({**site, "server_name": None}, [other]) for other in hosts)
    is_its_name = issue.is_address(site["server_name"]) or site["server_name"] == host.get("machine_name")
    return host if is_alone or is_its_name or has_our_lines(host) else None


def plan(variable: str, wishes: Sequence[Wish], server: Record, staying: Sequence[str] = ()) -> Adoption:
    """Restores the sites that were adopted and are no longer wished for, except those in `staying`."""
    earlier: dict[str, Adopted] = server["adopted"]
    hosts: list[TlsHost] = server["tls_hosts"]
    adopted = {name: earlier[name] for name in staying if name in earlier}
    hosts_before = {name: _host_of(record, hosts) for name, record in earlier.items()}
    changes: list[Changed] = []
    for wish in wishes:
        name = wish.site["name"]
        twin = next((each.site for each in changes if each.host is wish.host), None)
        if twin:
            raise Refusal(variable, name, f"{twin} adopts the same virtual host, at {wish.host['place']}.")
        _require_same_host(variable, wish, earlier.get(name), hosts_before.get(name))
        # A site can be renamed, or pointed at another virtual host.
        before = next((earlier[each] for each, host in hosts_before.items() if host is wish.host), None)
        edits, adopted[name] = _adopt(wish, before, hosts)
        changes.append(Changed(name, wish.host, edits, wish.by_hand))
    for name, record in earlier.items():
        host = hosts_before[name]
        if host and name not in staying and all(host is not wish.host for wish in wishes):
            changes.append(Changed(name, host, _give_back(variable, name, record, host), record["theirs"]))
    _require_safe(variable, changes, hosts)
    unique = {repr(edit): edit for each in changes for _line, edit in each.edits}
    return Adoption(list(unique.values()), adopted)


def rehearsal(server: Record, targets: set[str], include: Callable[[str], str], without: str | None = None) -> Record:
    """The option `main_config`: each include on the way to the `targets` names its files one by one.

    Files that name the service's own files are targets too, since those may be missing or damaged until the swap.
    """
    lines = (each for host in server["tls_hosts"] for each in (*host["lines"], *host["inherited"]))
    naming = {each["path"]: each for each in lines if _is_ours(each["text"]) and installed.FOLDER not in each["text"]}
    # An edit that changes nothing gives its file a candidate.
    edits: dict[tuple[str, int], Edit] = {
        (path, -1): {**_edit(each, []), "start": 0, "end": 0} for path, each in naming.items()
    }
    targets = targets | set(naming)
    while found := [each for each in server["includes"] if targets & set(each["files"]) and _at(each) not in edits]:
        for each in found:
            edits[_at(each)] = _edit(each, [include(path) for path in each["files"] if path != without])
        targets = targets | {each["path"] for each in found}
    return {"path": server["main"], "edits": list(edits.values())}


def of_kind(host: TlsHost, kind: str) -> list[Line]:
    """Its own, or else those that it inherits."""
    return [each for each in host["lines"] if each["kind"] == kind] or [
        each for each in host["inherited"] if each["kind"] == kind
    ]


def has_our_lines(host: TlsHost) -> bool:
    return any(_is_ours(each["text"]) for each in host["lines"])


def _host_of(record: Adopted, hosts: Sequence[TlsHost]) -> TlsHost | None:
    """The one that has the record's lines, even if another has come to answer for its name."""
    named = [each for each in hosts if record["server_name"] in each["names"]]
    edited = [each for each in hosts if any(line["path"] in record["edited"] for line in each["lines"])]
    found = [host for among in (named, hosts, edited) if (host := find(record, among))]
    return next(filter(has_our_lines, found), None) or find(record, hosts)


def _require_same_host(variable: str, wish: Wish, record: Adopted | None, adopted: TlsHost | None) -> None:
    """A site that is declared as before must not pass its certificate on to another virtual host."""
    is_as_before = record and all(wish.site[key] == value for key, value in record.items() if key in PLACE_KEYS)
    if is_as_before and adopted and adopted is not wish.host:
        reason = f"it has the virtual host at {adopted['place']}, but clients reach the one at {wish.host['place']}."
        raise Refusal(variable, wish.site["name"], f"{reason} Correct its server_name or address, or remove it.")


def _adopt(wish: Wish, before: Adopted | None, hosts: Sequence[TlsHost]) -> tuple[list[tuple[Line, Edit]], Adopted]:
    theirs, host = dict(before["theirs"]) if before else {}, wish.host
    wanted, by_hand = dict(theirs), set()
    for kind, texts in wish.lines.items():
        found = of_kind(host, kind)[-len(texts) :]
        # Lines in our own form, as a rebuilt host has them, must follow the next key.
        if kind not in theirs and _say(found, wish.by_hand[kind]):
            by_hand |= {each["path"] for each in found}
            continue
        theirs.setdefault(kind, [each["text"] for each in host["lines"] if each["kind"] == kind])
        # Repeating a line is harmless, and keeps a place for each original line to be restored to.
        wanted[kind] = texts[:1] * (len(theirs[kind]) - len(texts)) + texts
    edits = list(_edits(host, wanted, hosts))
    theirs = {kind: texts for kind, texts in theirs.items() if kind in wish.lines}
    edited = {each["path"] for each in host["lines"] if each["kind"] in theirs}
    edited |= {edit["path"] for _line, edit in edits if edit["start"] == edit["end"]}
    key_files = [pair["key"] for pair in host["pairs"] if pair["key"].startswith("/") and not _is_ours(pair["key"])]
    needs_name = host["names"] or find({**wish.site, "server_name": None}, hosts) is not host
    return edits, {
        "port": wish.site["port"],
        "address": wish.site["address"],
        "server_name": wish.site["server_name"] if needs_name else None,
        "theirs": theirs,
        "edited": sorted(edited) if theirs else [],
        "by_hand": sorted(by_hand),
        "key_files": ((before["key_files"] if before else []) or key_files) if _has_our_key(theirs) else [],
    }


def _give_back(variable: str, name: str, record: Adopted, host: TlsHost) -> list[tuple[Line, Edit]]:
    """Restores the original lines, unless another tool has replaced ours since."""
    ours = [each for each in [*host["lines"], *host["inherited"]] if _is_ours(each["text"])]
    for line in (each for each in ours if each["kind"] not in record["theirs"]):
        reason = (
            f"it cannot be restored while {line['place']}, which was written by hand, names the collection's files."
        )
        raise Refusal(variable, name, f"{reason} Restore its original lines by hand first.")
    if ours and any(_is_ours(text) for texts in record["theirs"].values() for text in texts):
        reason = f"its original lines are not known, since {ours[0]['place']} had the collection's when it was adopted."
        raise Refusal(variable, name, f"{reason} Restore them by hand first.")
    return list(_edits(host, record["theirs"], [host])) if ours or not _has_our_key(record["theirs"]) else []


def _has_our_key(theirs: Lines) -> bool:
    return any("cert" in kind for kind in theirs)


def _is_ours(text: str) -> bool:
    return CONFIGURATION + "/" in text


def _edits(host: TlsHost, wanted: Lines, hosts: Sequence[TlsHost]) -> Iterator[tuple[Line, Edit]]:
    """Lines are matched from the last one, so those that we add come first, and are the ones to go again."""
    missing: list[str] = []
    for kind, texts in wanted.items():
        own = [each for each in host["lines"] if each["kind"] == kind]
        more = len(texts) - len(own)
        groups = (
            [[text] for text in texts] if more <= 0 else [texts[: more + 1], *([text] for text in texts[more + 1 :])]
        )
        missing += [] if own else texts
        for line, group in zip(own, [[]] * -more + groups, strict=False):
            if group != [line["text"]] and not (_is_ours(line["text"]) and _say([line], group)):
                yield line, _edit(line, group)
    if missing:
        elsewhere = {_at(each) for other in hosts if other is not host for each in other["lines"]}
        usable = (each for each in host["lines"] if not each["fixed"] and _at(each) not in elsewhere)
        anchor = next((each for each in usable if each["path"] == host["first_line"]["path"]), host["first_line"])
        yield anchor, {**_edit(anchor, missing), "end": anchor["start"]}


def _say(lines: Sequence[Line], texts: Sequence[str]) -> bool:
    return [each["words"] for each in lines] == [arguments(text) for text in texts]


def _edit(span: Span, lines: list[str]) -> Edit:
    return {"path": span["path"], "start": span["start"], "end": span["end"], "digest": span["digest"], "lines": lines}


def _at(span: Span) -> tuple[str, int]:
    return span["path"], span["start"]


def _require_safe(variable: str, changes: Sequence[Changed], hosts: Sequence[TlsHost]) -> None:
    """A line that several virtual hosts share can change only if all of them want the same of it."""
    made = {id(each.host): [edit for _line, edit in each.edits] for each in changes}
    having: dict[tuple[str, int], list[TlsHost]] = {}
    for host in hosts:
        for at in {_at(each) for each in (*host["lines"], host["first_line"])}:
            having.setdefault(at, []).append(host)
    for name, host, edits, lines in changes:
        for line, edit in edits:
            other = next((each for each in having[_at(line)] if edit not in made.get(id(each), [])), None)
            why = line["fixed"] or (
                other and f"the virtual host at {other['place']} shares it, and is not adopted with the same settings"
            )
            if why:
                listed = "".join(f"\n    {text}" for texts in lines.values() for text in texts)
                advice = f"Give the virtual host at {host['place']} these lines by hand, in place of its own:{listed}"
                after = (
                    "Do not reload the server yourself. The next run "
                    "of zlinux.crypto.site reloads it and checks the new lines."
                )
                raise Refusal(variable, name, f"{line['place']} cannot be edited, because {why}. {advice}\n{after}")
