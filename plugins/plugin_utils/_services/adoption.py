# SPDX-License-Identifier: GPL-3.0-or-later
"""What adopted virtual hosts get: a site file, and edits of their own lines. It is the same for every web server."""

from collections.abc import Sequence
from typing import NamedTuple

from ...module_utils._base import site_files
from ...module_utils._base.listener_names import unique_name
from ...module_utils._base.name_matching import find
from ...module_utils._base.shapes import Record
from ...module_utils._base.site_files import INCLUDE, KEY_KINDS
from ...module_utils._base.stored import Adopted
from ...module_utils._base.virtual_hosts import Edit, Line, TlsHost, including
from . import host_choice, line_edits
from .host_choice import Refusal, has_our_lines, of_kind
from .line_edits import Lines, at, is_ours, is_placeholder, say, written

PLACE_KEYS = ("address", "port", "server_name")
HEADING = "# Managed by zlinux.crypto. Changes made here are replaced."


class Wish(NamedTuple):
    site: Record
    host: TlsHost
    lines: Lines
    by_hand: Lines  # the same as users of 1.1.0 wrote them, where their files could not be edited


class Changed(NamedTuple):
    site: str
    host: TlsHost
    edits: list[tuple[Line, Edit]]
    advice: str  # for when they cannot be made


class Adoption(NamedTuple):
    """Options of `service_config`."""

    files: list[Record]
    edits: list[Edit]
    adopted: dict[str, Adopted]
    awaited: dict[str, str]  # by site, the line that its virtual host lacks


def plan(role: str, variable: str, wishes: Sequence[Wish], server: Record, staying: Sequence[str] = ()) -> Adoption:
    """Restores the sites that were adopted and are no longer wished for, except those in `staying`."""
    planner = _Planner(role, variable, server, wishes)
    for name in (each for each in staying if each in server["adopted"]):
        planner.keep(name)
    for wish in wishes:
        (planner.supply if wish.site["include_only"] else planner.adopt)(wish)
    for name in server["adopted"]:
        planner.give_back_if_unwanted(name)
    return planner.result()


class _Planner:
    def __init__(self, role: str, variable: str, server: Record, wishes: Sequence[Wish]) -> None:
        self._role, self._variable, self._includes = role, variable, server["includes"]
        self._main: str = server.get("main") or ""
        self._still_including: dict[str, list[str]] = server.get("still_including", {})
        self._hosts: list[TlsHost] = server["tls_hosts"]
        self._earlier: dict[str, Adopted] = server["adopted"]
        self._hosts_before = {name: host_choice.of_record(each, self._hosts) for name, each in self._earlier.items()}
        self._wished = {id(each.host) for each in wishes}
        self._adopted: dict[str, Adopted] = {}
        self._awaited: dict[str, str] = {}
        self._changes: list[Changed] = []
        self._files: dict[str, tuple[str, list[str]]] = {}  # the first site that has each, and its lines
        self._new_files: dict[tuple[str, int], str] = {}  # by the place of the new line that includes it
        self._taken = {each["words"][0] for host in self._hosts for each in including(host)}
        self._taken |= {each.site["file"] for each in wishes if each.site["include_only"]}

    def keep(self, name: str) -> None:
        record, host = self._earlier[name], self._hosts_before[name]
        self._adopted[name] = record
        self._wished.add(id(host))
        if host and "file" in record:
            lines = [each["text"] for each in host["lines"] if each["path"] == record["file"]]
            if including(host) and not lines:
                reason = f"{record['file']} is missing, and cannot be written while the site waits for a certificate."
                raise Refusal(self._variable, name, f"{reason} Give it its present certificate until then.")
            self._files[record["file"]] = name, lines

    def supply(self, wish: Wish) -> None:
        """Nothing here depends on the virtual host, so that nothing changes once the user has written it."""
        name, file = wish.site["name"], wish.site["file"]
        if host_choice.awaits_line(wish.site, wish.host):
            self._require_moved(name)
            self._awaited[name] = site_files.include_line(self._role, file)
        else:
            self._require_one_site(wish)
            self._changes.append(Changed(name, wish.host, [], ""))
        for line in (each for each in written(wish.host, *wish.lines) if not is_placeholder(each)):
            reason = f"{line['place']} sets {line['text'].split()[0]}, as the included {file} does. Remove that line."
            raise Refusal(self._variable, name, reason)
        self._write(name, file, wish.lines)
        self._adopted[name] = {
            "port": wish.site["port"],
            "address": wish.site["address"],
            "server_name": wish.site["server_name"],
            "theirs": {},
            "edited": [],
            "by_hand": [],
            "key_files": [],
            "file": file,
            "supplies": sorted(wish.lines),
            "include_only": True,
            "main": self._main,
        }

    def adopt(self, wish: Wish) -> None:
        name, host = wish.site["name"], wish.host
        self._require_one_site(wish)
        self._require_same_host(wish)
        # A site can be renamed, or pointed at another virtual host.
        before = next((self._earlier[each] for each, own in self._hosts_before.items() if own is host), None)
        theirs = _originals(host, before)
        by_hand = _by_hand(wish, theirs)
        keys = {kind: texts for kind, texts in wish.lines.items() if kind in KEY_KINDS and kind not in by_hand}
        ciphers = {kind: texts for kind, texts in wish.lines.items() if kind not in (*KEY_KINDS, *by_hand)}
        wanted, file = dict(theirs), self._file_of(wish) if keys else None
        for kind, texts in ciphers.items():
            own = written(host, kind)
            if kind not in theirs or (before and _was_rewritten(host, before) and not say(own[-len(texts) :], texts)):
                theirs[kind] = [each["text"] for each in own]
            # Repeating a line is harmless, and keeps a place for each original line to be restored to.
            wanted[kind] = texts[:1] * (len(theirs[kind]) - len(texts)) + texts
        if file:
            wanted.update(self._move_keys(wish, keys, file, theirs))
        edits = line_edits.needed(host, wanted, self._hosts)
        self._changes.append(Changed(name, host, edits, self._advice_to_include(wish)))
        theirs = {kind: texts for kind, texts in theirs.items() if kind in wish.lines or (kind == INCLUDE and file)}
        self._adopted[name] = _record(wish, before, theirs, [edit for _line, edit in edits], self._hosts)
        self._adopted[name]["by_hand"] = sorted({path for paths in by_hand.values() for path in paths})
        self._adopted[name].update({"file": file, "supplies": sorted(keys)} if file else {})

    def give_back_if_unwanted(self, name: str) -> None:
        """Restores the original lines, but for those that another tool has replaced since."""
        record, host = self._earlier[name], self._hosts_before[name]
        is_users_now = name in self._adopted and self._adopted[name].get("include_only")
        if not host or id(host) in self._wished or is_users_now:
            return
        theirs = _originals(host, record)
        lines = (each for each in (*written(host), *host["inherited"]) if not site_files.is_one(each["path"]))
        ours = [each for each in lines if is_ours(each["text"]) or each in including(host)]
        was_rebuilt = not (theirs or record.get("include_only")) and any(map(is_placeholder, written(host)))
        if ours and (was_rebuilt or any(is_ours(text) for texts in theirs.values() for text in texts)):
            reason = f"its original lines are not known, since {ours[0]['place']} had the collection's when it was"
            raise Refusal(self._variable, name, f"{reason} adopted. Restore them by hand first.")
        for line in (each for each in ours if each["kind"] not in theirs):
            reason = f"it cannot be removed while {line['place']}, which was written by hand, names the collection's"
            advice = "Give that virtual host a key and certificate of its own first, or remove it."
            raise Refusal(self._variable, name, f"{reason} files. {advice}")
        if _was_rewritten(host, record):
            theirs = {kind: texts for kind, texts in theirs.items() if kind in KEY_KINDS}
        listed = "".join(f"\n    {text}" for texts in theirs.values() for text in texts)
        advice = f"Give the virtual host at {host['place']} these lines by hand, in place of the collection's:{listed}"
        self._changes.append(Changed(name, host, line_edits.needed(host, theirs, self._hosts), advice))

    def result(self) -> Adoption:
        self._require_safe()
        edits = list({repr(edit): edit for each in self._changes for _line, edit in each.edits}.values())
        self._require_unused({at(each) for each in edits if each["end"] > each["start"]})
        texts = {path: "\n".join([HEADING, *lines, ""]) for path, (_site, lines) in self._files.items()}
        files = [{"path": path, "content": text, "mode": "0644"} for path, text in texts.items()]
        return Adoption(files, edits, self._adopted, self._awaited)

    def _file_of(self, wish: Wish) -> str:
        """The one that it includes already. Sites that share a snippet share the file too."""
        for line in including(wish.host):
            return line["words"][0]
        place = at(line_edits.place_of_include(wish.host, self._hosts))
        if place not in self._new_files:
            names = [each.rpartition("/")[2].removesuffix(".conf") for each in self._taken]
            self._new_files[place] = site_files.path(self._role, unique_name(wish.site["name"], names))
            self._taken.add(self._new_files[place])
        return self._new_files[place]

    def _move_keys(self, wish: Wish, keys: Lines, file: str, theirs: Lines) -> Lines:
        """Notes the originals in `theirs`. Returns the lines that stand in their place."""
        self._require_same_certificate_for_others(wish, file, keys)
        self._write(wish.site["name"], file, keys)
        wanted: Lines = {}
        if INCLUDE in theirs or not including(wish.host):
            theirs[INCLUDE], wanted[INCLUDE] = [], [site_files.include_line(self._role, file)]
        for kind, texts in keys.items():
            own = written(wish.host, kind)
            if kind not in theirs and (INCLUDE in wanted or not all(map(is_placeholder, own))):
                theirs[kind] = [each["text"] for each in own if not is_placeholder(each)]
            had_more = site_files.HAD_MORE if kind in site_files.CERTIFICATE_KINDS and "+" in "".join(texts) else ""
            if kind in theirs:
                wanted[kind] = [site_files.REPLACED + texts[0].split()[0] + had_more] * min(len(theirs[kind]), len(own))
        return wanted

    def _write(self, name: str, file: str, lines: Lines) -> None:
        texts = [text for each in lines.values() for text in each]
        first, its_texts = self._files.setdefault(file, (name, texts))
        if texts != its_texts:
            reason = f"its key lines cannot be edited, because {first} shares them, and has other certificates."
            advice = "Give both the same certificates, or give each virtual host key lines of its own."
            raise Refusal(self._variable, name, f"{reason} {advice}")

    def _advice_to_include(self, wish: Wish) -> str:
        line = site_files.include_line(self._role, site_files.path(self._role, wish.site["name"]))
        which = "key, certificate and cipher" if wish.site["adopt_ciphers"] else "key and certificate"
        return (
            f"Give the virtual host at {wish.host['place']} a line by hand instead. Set `include_only: true` on the "
            f"site, and run zlinux.crypto.site. Then write this in place of its {which} lines, and reload:\n    {line}"
        )

    def _require_moved(self, name: str) -> None:
        """Lines that 1.1.0 wrote would no longer follow a new key."""
        record, host = self._earlier.get(name), self._hosts_before.get(name)
        if record and host and "file" not in record and _has_our_key(record["theirs"]) and has_our_lines(host):
            reason = f"the virtual host at {host['place']} still has the lines of an earlier release."
            raise Refusal(self._variable, name, f"{reason} Run zlinux.crypto.site once without include_only first.")

    def _require_one_site(self, wish: Wish) -> None:
        for twin in (each.site for each in self._changes if each.host is wish.host):
            reason = f"{twin} adopts the same virtual host, at {wish.host['place']}."
            raise Refusal(self._variable, wish.site["name"], reason)

    def _require_same_host(self, wish: Wish) -> None:
        """A site that is declared as before must not pass its certificate on to another virtual host."""
        record, host = self._earlier.get(wish.site["name"]), self._hosts_before.get(wish.site["name"])
        is_as_before = record and all(wish.site[key] == value for key, value in record.items() if key in PLACE_KEYS)
        if is_as_before and host and host is not wish.host:
            reason = f"it has the virtual host at {host['place']}, but clients reach the one at {wish.host['place']}."
            advice = "Correct its server_name or address, or remove it."
            raise Refusal(self._variable, wish.site["name"], f"{reason} {advice}")

    def _require_same_certificate_for_others(self, wish: Wish, file: str, keys: Lines) -> None:
        """A virtual host that is not declared follows the file's renewals, and must not get another certificate."""
        now = [each for each in wish.host["lines"] if each["path"] == file]
        kind = next(each for each in keys if each in site_files.CERTIFICATE_KINDS)
        if now and not say([each for each in now if each["kind"] == kind], keys[kind]):
            for other in (it for it in self._hosts if id(it) not in self._wished and host_choice.includes(it, file)):
                reason = f"the virtual host at {other['place']} includes {file} too, and would get its new certificate."
                advice = "Adopt that one with the same certificate, or give it key lines of its own."
                raise Refusal(self._variable, wish.site["name"], f"{reason} {advice}")

    def _require_safe(self) -> None:
        """A line that several virtual hosts share can change only if all of them want the same of it."""
        made = {id(each.host): [edit for _line, edit in each.edits] for each in self._changes}
        having: dict[tuple[str, int], list[TlsHost]] = {}
        for host in self._hosts:
            for place in {at(each) for each in (*host["lines"], host["first_line"])}:
                having.setdefault(place, []).append(host)
        for name, _host, edits, advice in self._changes:
            for line, edit in edits:
                other = next((each for each in having[at(line)] if edit not in made.get(id(each), [])), None)
                shared = other and f"the virtual host at {other['place']} shares it, and is not adopted in the same way"
                if why := line["fixed"] or shared:
                    raise Refusal(self._variable, name, f"{line['place']} cannot be edited, because {why}. {advice}")

    def _require_unused(self, replaced: set[tuple[str, int]]) -> None:
        """A file cannot go while any line includes it."""
        going = {each["file"]: name for name, each in self._earlier.items() if "file" in each}
        for line in (each for each in self._includes if at(each) not in replaced):
            for file in (each for each in line["files"] if each in going and each not in self._files):
                reason = f"its file {file} would go, and {line['path']} still includes it."
                raise Refusal(self._variable, going[file], f"{reason} Replace or remove that line first.")
        for file, name in going.items():
            for path in (
                self._still_including.get(name, []) if not (self._hosts_before[name] or file in self._files) else []
            ):
                reason = f"{path} includes {file}, and gets its own lines back only while the server reads it."
                raise Refusal(self._variable, name, f"{reason} Enable it for one run, or delete it.")


def _originals(host: TlsHost, before: Adopted | None) -> Lines:
    """What each kind of line goes back to. Key lines that someone has written since replace those on record."""
    theirs = dict(before["theirs"]) if before else {}
    if before and "file" not in before and has_our_lines(host):  # 1.1.0 put its lines in place of the originals
        return theirs
    for kind in (each for each in KEY_KINDS if each in theirs):
        own = written(host, kind)
        texts = [each["text"] for each in own if not is_placeholder(each)]
        if texts or not (own or including(host)):
            theirs[kind] = texts
    return theirs


def _was_rewritten(host: TlsHost, before: Adopted) -> bool:
    return _has_our_key(before["theirs"]) and not has_our_lines(host)


def _by_hand(wish: Wish, theirs: Lines) -> dict[str, list[str]]:
    """By kind, the files in which the user has written what is wanted. Key lines count only all together."""
    found = {kind: of_kind(wish.host, kind)[-len(texts) :] for kind, texts in wish.lines.items()}
    kinds = [kind for kind in found if kind not in theirs and say(found[kind], wish.by_hand[kind])]
    has_keys = not including(wish.host) and all(kind in kinds for kind in found if kind in KEY_KINDS)
    return {kind: [each["path"] for each in found[kind]] for kind in kinds if has_keys or kind not in KEY_KINDS}


def _record(wish: Wish, before: Adopted | None, theirs: Lines, edits: list[Edit], hosts: list[TlsHost]) -> Adopted:
    host = wish.host
    edited = {each["path"] for each in written(host) if each["kind"] in theirs}
    edited |= {each["path"] for each in edits if each["start"] == each["end"]}
    key_files = [pair["key"] for pair in host["pairs"] if pair["key"].startswith("/") and not is_ours(pair["key"])]
    earlier_files = before["key_files"] if before and not _was_rewritten(host, before) else []
    needs_name = host["names"] or find({**wish.site, "server_name": None}, hosts) is not host
    return {
        "port": wish.site["port"],
        "address": wish.site["address"],
        "server_name": wish.site["server_name"] if needs_name else None,
        "theirs": theirs,
        "edited": sorted(edited) if theirs else [],
        "by_hand": [],
        "key_files": (earlier_files or key_files) if _has_our_key(theirs) else [],
    }


def _has_our_key(theirs: Lines) -> bool:
    return any(kind in site_files.CERTIFICATE_KINDS for kind in theirs)
