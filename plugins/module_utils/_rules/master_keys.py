# SPDX-License-Identifier: GPL-3.0-or-later
"""Rules about the master keys of one host's cards, and of hosts that should share them."""

from collections import defaultdict
from typing import Dict, Iterator, List, Optional, Sequence, Tuple

from .._base import master_keys, token_types
from .._base.facts import Facts, KeyedQueue, MasterKeys, SecureToken
from .._base.shapes import Record
from .catalogue import Finding, finding

HALF_LOADED = ("partial", "uncommitted")


def check(facts: Facts, declared_tokens: Sequence[Record]) -> Iterator[Finding]:
    """A coprocessor that no token uses may well serve clear keys alone, and needs no master key."""
    if "master_keys" not in facts:
        return
    found = facts["master_keys"]
    tokens = needed(found, declared_tokens)
    used = {name for token in tokens for name in token["apqns"]}
    for queue in found["queues"]:
        yield from _queue(queue, queue["name"] in used)
    for change in found["open_changes"]:
        yield finding(
            "master-key-change-open", change, "The change was started with pkcshsm_mk_change, and is not finalised."
        )
    if found["open_changes"]:  # keys and cards are meant to differ until then
        return
    for token in tokens:
        yield from of_token(token, [each for each in found["queues"] if each["name"] in token["apqns"]])
    # Domains are meant to differ, but one domain is usually set up alike on all cards.
    by_domain: Dict[Tuple[str, str], List[KeyedQueue]] = defaultdict(list)
    for queue in found["queues"]:
        by_domain[queue["mode"], queue["name"][3:]].append(queue)
    for (mode, domain), queues in by_domain.items():
        if not any({each["name"] for each in queues} <= set(token["apqns"]) for token in tokens):
            yield from _differences(f"{mode.upper()} domain {domain}", mode, queues, "warning")


def needed(found: MasterKeys, declared_tokens: Sequence[Record]) -> List[SecureToken]:
    """openCryptoki's own file has a slot of each type on every host."""

    def is_declared(token: SecureToken) -> bool:
        return any(each["type"] == token["type"] and each["slot"] in (None, token["slot"]) for each in declared_tokens)

    return [token for token in found["tokens"] if token["in_use"] or is_declared(token)]


def _queue(queue: KeyedQueue, is_used: bool) -> Iterator[Finding]:
    kinds, subject = token_types.of(queue["mode"]).master_keys, f"queue {queue['name']}"
    missing = [master_keys.title(kind) for kind in kinds if master_keys.state(queue, kind) == "invalid"]
    if missing:
        seen = f"It has no valid {' and no valid '.join(missing)}.{'' if is_used else ' No token is known to use it.'}"
        yield finding("master-key-missing", subject, seen, None if is_used else "info")
    states = {kind: master_keys.state(queue, kind, "new") for kind in queue["keys"]}
    half = [f"The new {master_keys.title(kind)} is {state}." for kind, state in states.items() if state in HALF_LOADED]
    if half:
        yield finding("master-key-partial", subject, " ".join(half))
    if is_used and not any(master_keys.state(queue, kind) for kind in kinds):
        why = "The card gave no answer." if queue["keys"] else "This kernel has no file mkvps for it."
        yield finding("master-key-unknown", subject, why)


def of_token(token: SecureToken, queues: List[KeyedQueue]) -> Iterator[Finding]:
    kind, subject = token_types.of(token["type"]), f"slot {token['slot']}"
    if not queues:
        yield finding("master-key-missing", subject, f"None of the queues that the {kind.title} may use is online.")
    yield from _differences(subject, token["type"], queues)
    for name, pinned in token["pinned"].items():
        others = {held: names for held, names in master_keys.holders(queues, name).items() if held != pinned}
        if others:
            seen = f"It pins the {master_keys.title(name)} {pinned}, and the current one is {master_keys.told(others)}."
            yield finding("master-key-unexpected", subject, seen)
    now = master_keys.agreed(queues, kind.master_keys[-1])
    earlier = {label: pattern for label, pattern in token["wrapped_by"].items() if now and pattern != now}
    if earlier:
        labels, patterns = ", ".join(map(repr, earlier)), " and ".join(sorted(set(earlier.values())))
        seen = f"The {master_keys.title(kind.master_keys[-1])} is {now}. It was {patterns} for {labels}."
        yield finding("master-key-changed", subject, seen)


def _differences(
    subject: str, mode: str, queues: List[KeyedQueue], severity: Optional[str] = None
) -> Iterator[Finding]:
    by_kind = {kind: master_keys.holders(queues, kind) for kind in token_types.of(mode).master_keys}
    seen = [f"The {master_keys.title(kind)} is {master_keys.told(it)}." for kind, it in by_kind.items() if len(it) > 1]
    if seen:
        yield finding("master-keys-differ", subject, " ".join(seen), severity)
