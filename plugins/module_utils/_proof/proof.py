# SPDX-License-Identifier: GPL-3.0-or-later
"""From what the counters did to a verdict, and to the places that are ruled out. Nothing here does I/O."""

from typing import Dict, List, NamedTuple, Optional, Set, Tuple

from .._base.probed import CounterTrace
from . import rule
from .readings import Interval
from .signals import Circumstances, Trace

VERDICTS = ("hardware", "token", "software", "unproven", "down")
FEWEST_BULK_RECORDS = 8
REMOTE = "The endpoint is on another host, whose counters cannot be read from here."
NO_PAI = "No counter sees whether CPACF signs: that takes a z16 or later, with `cpacfstats --enable pai_user`."
# A signal that only refutes, and the one that it says nothing new beside.
WIDER = {"any card": "cards", "any token": "token"}

Traces = Dict[str, Trace]


class Ground(NamedTuple):
    """Evidence for or against a place of signing."""

    evidence: str  # a counter's source, or "served key"
    reason: str
    trace: Optional[Trace] = None


class Verdict(NamedTuple):
    verdict: str
    evidence: Optional[str]
    reason: str
    refuted: Dict[str, str]  # why, by place
    charted: Optional[Trace]
    open: Set[str]  # the places whose counters could tell more after more handshakes


def judge(found: Traces, known: Circumstances) -> Verdict:
    token = _for_token(found, known)
    software = _tracked(found, "libica software")
    not_hardware = software or _against_hardware(found, known)
    # A card's other work can pass for an ECDSA signature, unless the token is known to have signed.
    provers = ("cards", "libica hardware", "pai")[0 if known.algorithm == "rsa" or token else 1 :]
    hardware = None if not_hardware else _tracked(found, *provers)
    if known.ibm_z and known.algorithm == "rsa":
        software = not_hardware
    proved = {"software": software, "hardware": hardware, "token": token}
    against = {"hardware": not_hardware, "token": None if token else _against_token(found, known), "software": hardware}

    undecided = {each.signal.place: each for each in found.values() if each.outcome == rule.UNDECIDED}
    closed = {"hardware", "software"} if hardware or not_hardware else set()
    settled = token and not _is_promising(found.get("token"))
    closed |= {"token"} if settled or (against["token"] and against["token"].trace) else set()
    verdict, ground = next(((place, each) for place, each in proved.items() if each), ("unproven", None))
    reasons = [ground.reason] if ground else [each.reason for each in [against["token"]] if each]
    if verdict in ("token", "unproven"):
        reasons += _doubts(
            found, known, [place for place in ("hardware", "token") if not (proved[place] or against[place])]
        )
    charts = [each.trace for each in (ground, against["token"], not_hardware) if each and each.trace]
    return Verdict(
        verdict,
        ground.evidence if ground else None,
        " ".join(reasons)
        or "No counter sees where this server signs, and its key is not one that exists only in a token.",
        {place: each.reason for place, each in against.items() if each},
        next(iter([*charts, *(each for each in undecided.values() if each.moved)]), None),
        set(undecided) - closed,
    )


def describe(found: Traces) -> List[CounterTrace]:
    """The counters that moved, each once."""
    shown = {name: each.describe() for name, each in found.items() if each.moved}
    twins = [name for name in shown if WIDER.get(name) in shown and shown[WIDER[name]]["rises"] == shown[name]["rises"]]
    return [each for name, each in shown.items() if name not in twins]


def judge_bulk(transfer: Interval, gap: Interval, size: int) -> Tuple[str, Optional[str]]:
    """The verdict on a data transfer, and the counter behind it. A record holds at most 16 KiB."""
    records = size // 16384
    for place in ("hardware", "software", "token"):
        for counter in (each for each in transfer.after if (each.work, each.place) == ("bulk", place)):
            background = gap.rise(counter) * transfer.seconds / gap.seconds
            audible = records >= FEWEST_BULK_RECORDS and 0 <= background < records / 4
            if audible and transfer.rise(counter) - background >= records:
                return place, f"{counter.source}: {counter.name}"
    return "unproven", None


def _tracked(found: Traces, *names: str) -> Optional[Ground]:
    for trace in (found[name] for name in names if name in found and found[name].outcome == rule.TRACKED):
        idle = [window.rise for window in trace.tally.windows if not window.handshake]
        moved = sum(map(bool, idle))
        contrast = "by less in" if moved > len(idle) / 2 else f"in {moved or 'none'} of"
        reason = (
            f"rose in all {trace.tally.handshakes} handshakes, and {contrast} the {len(idle)} idle windows between them"
        )
        return Ground(trace.signal.source, f"The count of {trace.name} {reason}.", trace)
    return None


def _is_promising(trace: Optional[Trace]) -> bool:
    """Nothing else moves it, so a few more handshakes let it bear out what the served key has proved."""
    if trace is None or trace.outcome != rule.UNDECIDED or trace.tally.empty:
        return False
    return not any(window.rise for window in trace.tally.windows if not window.handshake)


def _stood_still(found: Traces, name: str, meaning: str) -> Optional[Ground]:
    trace = found.get(name)
    if trace is None or trace.outcome != rule.REFUTED:
        return None
    share = f"{trace.tally.empty} of {trace.tally.handshakes} handshakes"
    return Ground(trace.signal.source, f"{meaning}: the count of {trace.name} stood still in {share}.", trace)


def _for_token(found: Traces, known: Circumstances) -> Optional[Ground]:
    holder = known.confined
    if holder is None or (known.server.counted and _stood_still(found, "any token", "")):
        return _tracked(found, "token")
    return _tracked(found, "token") or Ground(
        "served key",
        f"The served public key is that of key {holder.confined_label!r} in the {holder.name}. Its private half was "
        "generated there and read back as sensitive and never extractable, so nothing else can have signed.",
    )


def _against_token(found: Traces, known: Circumstances) -> Optional[Ground]:
    server = known.server
    if known.confined:
        return None
    if known.key_file and not known.holders:
        return Ground("served key", "The key is in a file, and no counter sees where OpenSSL computes with it.")
    counted = _stood_still(found, "any token", "No token signed") if server.counted else None
    if known.holders:
        in_use = [holder for holder in known.holders if holder.in_use]
        if counted and all(holder.slot is not None for holder in in_use):
            return counted
        unused = f"No token signed: the key is in the {known.holders[0].name}, but no process has its library loaded."
        return None if in_use else Ground("served key", unused)
    if server.other_pkcs11:
        return None
    # Behind a forwarder of plain TCP, a token can sign with a key that it shows only after a login.
    if counted or server.opencryptoki or _tracked(found, "any token"):
        return counted
    return Ground(
        "served key", "No token signed: none shows the served key, and the server has no PKCS#11 library loaded."
    )


def _against_hardware(found: Traces, known: Circumstances) -> Optional[Ground]:
    """libica's counters cannot say no, since OpenSSL can go around it."""
    if not known.ibm_z:
        return Ground("cards", "The host has no IBM Z hardware.")
    if known.algorithm == "rsa":
        no_card = Ground("cards", "The key is RSA, which CPACF cannot do, and no usable card can take it.")
        idle_cards = _stood_still(found, "any card", "The key is RSA, which CPACF cannot do, and no card signed")
        return idle_cards if known.usable_cards else no_card
    cards_idle = not known.usable_cards or _stood_still(found, "any card", "")
    return _stood_still(found, "pai", "Neither a card nor CPACF signed") if cards_idle else None


def _doubts(found: Traces, known: Circumstances, places: List[str]) -> List[str]:
    """At most one, about the places that are neither proved nor refuted."""
    traces = [each for each in found.values() if each.signal.place in places]
    for trace in (each for each in traces if each.outcome == rule.FELL):
        return [f"The count of {trace.name} fell during the probe, so something reset it."]
    undecided = [each for each in traces if each.outcome == rule.UNDECIDED]
    for trace in (each for each in undecided if each.tally.is_quiet):
        made, empty = trace.tally.handshakes, trace.tally.empty
        if 0 < empty < made:
            return [f"The count of {trace.name} stood still in {empty} of {made} handshakes, so workers may differ."]
        limit = "Time ran out" if trace.timed_out else "The probe reached its limit"
        return [f"{limit} after {made} handshakes, before the count of {trace.name} could decide. The host was quiet."]
    for trace in undecided:
        return [
            f"Other clients' traffic hid the probe's {trace.tally.handshakes} handshakes in the count of {trace.name}."
        ]
    for trace in (each for each in traces if each.outcome == rule.TRACKED and not each.signal.proves):
        if trace.signal.place == "token" and not known.holders:
            return [f"The count of {trace.name} followed the handshakes, but no token shows the served key."]
        return [f"The count of {trace.name} followed the handshakes, but may be another process's or a key exchange's."]
    if "hardware" in places and known.algorithm == "ec" and "pai" not in found:
        return [NO_PAI]
    return []
