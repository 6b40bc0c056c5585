# SPDX-License-Identifier: GPL-3.0-or-later
"""An instance's desired settings, what differs, and the statements for it. No I/O."""

import difflib
import re
from typing import Collection, Dict, Iterator, List, Mapping, Optional, Tuple

from ..._base.errors import HostError
from ..._base.shapes import Record
from . import values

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
UNITS = {"KIB": 2**10, "MIB": 2**20, "GIB": 2**30, "TIB": 2**40}
POOL_SIZE = r"(?i)automatic|\d+|\d+(\.\d+)? ?[KMGT]iB"
HINTS = {
    POOL_SIZE: "Use pages, AUTOMATIC, or a size such as 4GiB.",
    values.TEXT: "Use one line of ASCII without a double quote.",
}
CLEARING = 'To clear it, use "NULL".'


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
            "buffer_pools": _values(given.get("buffer_pools") or {}, POOL_SIZE),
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
        same = value == current if "/" in value else value.upper() == current.upper()
        if not (same or values.are_synonyms(value, current)):
            registry[name] = value
    databases = {}
    for name, wished in wishes["databases"].items():
        held = state["databases"][name]
        pools = {pool: _pages(pool, size, held["page_sizes"]) for pool, size in wished["buffer_pools"].items()}
        config = dict(wished["config"])
        if "NEWLOGPATH" in config and logs_are_in(str(config["NEWLOGPATH"]), held):
            del config["NEWLOGPATH"]  # once in force, it shows as the path to the logs
        databases[name] = {
            "config": _differing(config, held["config"], f"The database {name}"),
            "buffer_pools": _differing(pools, held["buffer_pools"], f"The database {name}"),
        }
    return {
        "registry": registry,
        "dbm": _differing(wishes["dbm"], state["dbm"], "The instance"),
        "databases": databases,
    }


def logs_are_in(folder: str, held: Record) -> bool:
    return bool(held["log_path"]) and values.same("NEWLOGPATH", folder, held["log_path"])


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
        text = held if kind == "registry" else values.as_input(name, held)
        (before["databases"][database] if database else before)[kind][name] = text
    return before


def moved(earlier: Record, later: Record) -> Record:
    """The changes that lead from one state to the other."""

    def changed(old: Record, new: Record, kind: str) -> Dict[str, str]:
        both = [(name, value) for name, value in new[kind].items() if name in old[kind]]
        return {name: value for name, value in both if not values.same(name, value, old[kind][name])}

    databases = {
        name: {kind: changed(earlier["databases"][name], held, kind) for kind in ("config", "buffer_pools")}
        for name, held in later["databases"].items()
    }
    return {"registry": {}, "dbm": changed(earlier, later, "dbm"), "databases": databases}


def statements(changes: Record, standbys: Collection[str] = ()) -> List[str]:
    found = update("", changes["dbm"])
    for name, own in changes["databases"].items():
        work = [*update(name, own["config"]), *resize(own["buffer_pools"])]
        found += work if name in standbys else connected(name, work)
    return found


def update(database: str, changes: Mapping[str, str]) -> List[str]:
    """One statement, so that values which depend on one another are judged together. The instance has no database."""
    pairs = " ".join(f"{name} {values.written(name, value)}" for name, value in changes.items())
    return [f"update {'db cfg for ' + database if database else 'dbm cfg'} using {pairs}"] if changes else []


def resize(pools: Mapping[str, str]) -> List[str]:
    quoted = {'"' + pool.replace('"', '""') + '"': size for pool, size in pools.items()}
    return [f"alter bufferpool {pool} immediate size {size}" for pool, size in quoted.items()]


def connected(database: str, work: List[str]) -> List[str]:
    return [f"connect to {database}", *work, "connect reset"] if work else []


def advisor_statement(inputs: Mapping[str, str], apply: str) -> str:
    using = " ".join(f"{name} {value}" for name, value in inputs.items() if name != "apply")
    return f"autoconfigure {'using ' + using + ' ' if using else ''}apply {apply.replace('_', ' ')}"


def _values(given: object, pattern: Optional[str] = None) -> Record:
    if not isinstance(given, dict):
        raise HostError(f"{given!r} must be a dictionary of names and values.")
    checked = {}
    for name, value in given.items():
        if not re.fullmatch(r"[A-Za-z]\w*", str(name), re.ASCII):
            raise HostError(f"{name!r} is not a name that Db2 has.")
        allowed = pattern or (values.TEXT if values.TAKING_TEXT.fullmatch(name.upper()) else values.WORD)
        is_switch = isinstance(value, bool) and allowed != POOL_SIZE
        text = str(value) if pattern else str(value).strip()
        if value is not None and not is_switch and not re.fullmatch(allowed, text, re.ASCII):
            hint = (
                HINTS.get(allowed, "It has a character that Db2 would treat as syntax.")
                if text or pattern
                else CLEARING
            )
            raise HostError(f"{name} cannot be {value!r}. {hint}")
        checked.update({} if value is None else {name.upper(): value if is_switch else text})
    return checked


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
        value = values.of_wish(name, wish, held[name])
        differing.update({} if values.same(name, value, held[name]) else {name: value})
    return differing
