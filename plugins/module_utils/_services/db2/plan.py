# SPDX-License-Identifier: GPL-3.0-or-later
"""What is wished of an instance, what differs, and whether the machine can bear it. No I/O."""

import difflib
import re
from typing import Dict, Iterator, List, Mapping, Tuple

from ..._base.errors import HostError
from ..._base.shapes import Record

OPTIONS: Dict[str, Record] = {
    "registry": {"type": "dict", "default": {}},
    "dbm": {"type": "dict", "default": {}},
    "databases": {"type": "dict", "default": {}},
}
ADVISOR_INPUTS = {
    "mem_percent": range(1, 101),
    "workload_type": ("simple", "mixed", "complex"),
    "num_stmts": range(1, 1000001),
    "tpm": range(1, 200001),
    "admin_priority": ("performance", "recovery", "both"),
    "is_populated": ("yes", "no"),
    "num_local_apps": range(5001),
    "num_remote_apps": range(5001),
    "isolation": ("rr", "rs", "cs", "ur"),
    "bp_resizeable": ("yes", "no"),
    "apply": ("none", "db_only", "db_and_dbm"),
}
SYNONYMS = (("YES", "ON", "TRUE", "Y", "1"), ("NO", "OFF", "FALSE", "N", "0"))
UNITS = {"KIB": 2**10, "MIB": 2**20, "GIB": 2**30, "TIB": 2**40}
LOG_SETTINGS = ("LOGFILSIZ", "LOGPRIMARY", "LOGSECOND")
# What is left has to hold Db2's other heaps and Linux itself.
PINNABLE_SHARE = 0.9


def parse(options: Record) -> Record:
    """Names in upper case and values as text, or as booleans where YAML read YES or ON so."""
    wishes = {"registry": _values(options["registry"], r"[ -~]*"), "dbm": _values(options["dbm"])}
    databases = {}
    for name, declared in options["databases"].items():
        given = declared or {}
        if not re.fullmatch(r"[A-Za-z]\w{0,7}", str(name), re.ASCII):
            raise HostError(f"{name!r} is not the name of a database.")
        if not isinstance(given, dict) or set(given) - {"config", "buffer_pools", "autoconfigure"}:
            raise HostError(f"The database {name} takes config, buffer_pools and autoconfigure.")
        databases[name.upper()] = {
            "config": _values(given.get("config") or {}),
            "buffer_pools": _values(given.get("buffer_pools") or {}, r"(?i)automatic|\d+|\d+(\.\d+)? ?[KMGT]iB"),
            "autoconfigure": None if given.get("autoconfigure") is None else _advisor(given["autoconfigure"]),
        }
    return {**wishes, "databases": databases}


def differences(wishes: Record, state: Record) -> Record:
    """In the shape of the wishes, with the text that Db2 is to be given."""
    registry = {}
    for name, wish in wishes["registry"].items():
        on_or_off = ("ON", "OFF") if name == "DB2_USE_ALTERNATE_PAGE_CLEANING" else ("YES", "NO")
        value = on_or_off[not wish] if isinstance(wish, bool) else wish
        current = state["registry"].get(name, "")
        if value.upper() != current.upper() and not any({value.upper(), current.upper()} <= set(s) for s in SYNONYMS):
            registry[name] = value
    databases = {}
    for name, wished in wishes["databases"].items():
        held = state["databases"][name]
        pools = {pool: _pages(pool, size, held["page_sizes"]) for pool, size in wished["buffer_pools"].items()}
        databases[name] = {
            "config": _differing(wished["config"], held["config"], f"The database {name}"),
            "buffer_pools": _differing(pools, held["buffer_pools"], f"The database {name}"),
        }
    return {
        "registry": registry,
        "dbm": _differing(wishes["dbm"], state["dbm"], "The instance"),
        "databases": databases,
    }


def flat(settings: Record) -> Iterator[Tuple[str, str, str, str]]:
    """As (database, kind, name, value), where the instance's own have no database."""
    for database, kinds in [("", settings), *settings["databases"].items()]:
        for kind in ("config", "buffer_pools") if database else ("registry", "dbm"):
            yield from ((database, kind, name, value) for name, value in kinds[kind].items())


def current_of(changes: Record, state: Record) -> Record:
    """The wishes that would reverse the changes."""
    before: Record = {"registry": {}, "dbm": {}, "databases": {}}
    before["databases"] = {name: {"config": {}, "buffer_pools": {}} for name in changes["databases"]}
    for database, kind, name, _value in flat(changes):
        held = (state["databases"][database] if database else state)[kind].get(name, "")
        text = held if kind == "registry" else re.sub(r"^AUTOMATIC\(.*", "AUTOMATIC", held) or "NULL"
        (before["databases"][database] if database else before)[kind][name] = text
    return before


def statements(changes: Record) -> List[str]:
    """One for each configuration, so that values which depend on one another are judged together."""

    def pairs(values: Mapping[str, str]) -> str:
        return " ".join(f"{name} {value}" for name, value in values.items())

    found = [f"update dbm cfg using {pairs(changes['dbm'])}"] if changes["dbm"] else []
    for name, own in changes["databases"].items():
        updates = [f"update db cfg for {name} using {pairs(own['config'])}"] if own["config"] else []
        updates += [f"alter bufferpool {pool} immediate size {size}" for pool, size in own["buffer_pools"].items()]
        found += [f"connect to {name}", *updates, "connect reset"] if updates else []
    return found


def advisor_statement(inputs: Mapping[str, str], apply: str) -> str:
    using = " ".join(f"{name} {value}" for name, value in inputs.items() if name != "apply")
    return f"autoconfigure {'using ' + using + ' ' if using else ''}apply {apply.replace('_', ' ')}"


def require_bearable(state: Record, steps: List[Record], memory: int, log_room: Mapping[str, int]) -> None:
    """`steps` are applied in order. `log_room` is what each database's log folder holds and has free, in bytes."""
    changed = {(database, kind, name): value for step in steps for database, kind, name, value in flat(step)}
    after = {**{(database, kind, name): value for database, kind, name, value in flat(state)}, **changed}
    pinned = after.get(("", "registry", "DB2_PINNED_BP")) or after.get(("", "registry", "global:DB2_PINNED_BP"), "")
    pools = sum(
        int(pages) * state["databases"][database]["page_sizes"][name]
        for (database, kind, name), pages in after.items()
        if kind == "buffer_pools" and pages.isdigit()
    )
    touched = any(kind == "buffer_pools" or name == "DB2_PINNED_BP" for _database, kind, name in changed)
    if touched and pinned.upper() in SYNONYMS[0] and pools > memory * PINNABLE_SHARE:
        raise HostError(
            f"With DB2_PINNED_BP the buffer pools would pin {pools >> 20} MiB, and the host has {memory >> 20} MiB. "
            f"Keep them under {PINNABLE_SHARE:.0%} of that. A size without a unit counts the pool's own pages."
        )
    for database, room in log_room.items():
        if any((database, "config", name) in changed for name in LOG_SETTINGS):
            size, primary, secondary = (_number(after[database, "config", name], name) for name in LOG_SETTINGS)
            needed = size * 4096 * (primary + max(secondary, 0))
            if needed > room:
                raise HostError(
                    f"The logs of {database} would take {needed >> 20} MiB, and have room for {room >> 20}."
                )


def _number(value: str, name: str) -> int:
    if not re.fullmatch(r"-?\d+", value):
        raise HostError(f"{name} must be a number, not {value}.")
    return int(value)


def _values(given: object, pattern: str = r"(?i)\d+ automatic|[\w.,:/+=@-]+") -> Record:
    if not isinstance(given, dict):
        raise HostError(f"{given!r} must be a dictionary of names and values.")
    values = {}
    for name, value in given.items():
        if not re.fullmatch(r"[A-Za-z]\w*", str(name), re.ASCII):
            raise HostError(f"{name!r} is not a name that Db2 has.")
        is_switch = isinstance(value, bool) and "iB" not in pattern
        if value is not None and not is_switch and not re.fullmatch(pattern, str(value), re.ASCII):
            hint = (
                "Use pages, AUTOMATIC, or a size such as 4GiB."
                if "iB" in pattern
                else "It has a sign that Db2 would act on."
            )
            raise HostError(f"{name} cannot be {value!r}. {hint}")
        values.update({} if value is None else {name.upper(): value if is_switch else str(value)})
    return values


def _advisor(given: object) -> Dict[str, str]:
    if not isinstance(given, dict):
        raise HostError("autoconfigure must be a dictionary.")
    inputs = {"apply": "none"}
    for name, value in given.items():
        word = ("no", "yes")[value] if isinstance(value, bool) else str(value).lower()
        allowed = ADVISOR_INPUTS.get(name)
        if allowed is None:
            raise HostError(f"autoconfigure takes {', '.join(ADVISOR_INPUTS)}, and not {name!r}.")
        if (int(word) if word.isdigit() else word) not in allowed:
            shown = f"{allowed[0]} to {allowed[-1]}" if isinstance(allowed, range) else ", ".join(map(str, allowed))
            raise HostError(f"autoconfigure's {name} is {value!r}. Use {shown}.")
        inputs[name] = word
    return inputs


def _pages(pool: str, size: str, page_sizes: Mapping[str, int]) -> str:
    if size[-3:].upper() not in UNITS or pool not in page_sizes:
        return size
    return str(int(float(size[:-3]) * UNITS[size[-3:].upper()]) // page_sizes[pool])


def _differing(wishes: Record, held: Mapping[str, str], whose: str) -> Dict[str, str]:
    differing = {}
    for name, wish in wishes.items():
        if name not in held:
            nearest = "".join(f" Did you mean {each}?" for each in difflib.get_close_matches(name, list(held), n=1))
            raise HostError(f"{whose} has no {name}.{nearest}")
        current = held[name]
        pair = ("ON", "OFF") if current in ("ON", "OFF") else ("YES", "NO")
        value = pair[not wish] if isinstance(wish, bool) else wish
        if value.upper().endswith("AUTOMATIC"):
            same = current.startswith("AUTOMATIC")
        elif "/" in value:  # a path keeps its case, and Db2 ends it with a slash
            same = value.rstrip("/") == current.rstrip("/")
        else:
            same = value.upper() == (current.upper() or "NULL")
        differing.update({} if same else {name: value})
    return differing
