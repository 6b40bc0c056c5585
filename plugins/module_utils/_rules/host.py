# SPDX-License-Identifier: GPL-3.0-or-later
"""Rules about a host's failed subsets, tokens and unfinished changes."""

from typing import Iterator, List, Optional, Sequence, cast

from .._base.facts import Facts, TokenWithKeys
from .._base.shapes import Record
from .._keys.pkcs11 import key_records
from .catalogue import Finding, finding

MOST_LISTED = 5
PIN_FINDINGS = {"LOCKED": "pin-locked", "FINAL_TRY": "pin-final-try", "COUNT_LOW": "pin-failed"}


def readable(gathered: Record) -> Facts:
    """Keeps from the rules what could not be read, so that none mistakes it for something that is not there."""
    failed = {name: subset["error"] for name, subset in gathered.items() if "error" in subset}
    read = {name: subset for name, subset in gathered.items() if name not in failed and subset.get("available", True)}
    return cast(Facts, {**read, "failed": failed})


def check(facts: Facts, declared_tokens: List[Record]) -> Iterator[Finding]:
    for name, error in facts["failed"].items():
        if name == "pkcs11":
            yield finding("token-unreadable", None, error, None if declared_tokens else "warning")
        else:
            # Without the services, an interrupted change would go unnoticed.
            yield finding("facts-incomplete", name, error, "error" if name == "services" else None)
    if "pkcs11" in facts:
        yield from _tokens(facts, declared_tokens)
        yield from (finding("token-writable", None, each) for each in facts["pkcs11"].get("writable", []))
    if "services" in facts:
        yield from map(pending, facts["services"]["pending"])
        for unit in facts["services"]["interrupted"]:
            yield finding("change-interrupted", unit, "The service was not verified after its reload or restart.")
        yield from _wrong_permissions(None, facts["services"]["wrong_permissions"])
        yield from (finding("record-damaged", None, each) for each in facts["services"]["damaged_records"])
    if "pkcs11" in facts and facts["pkcs11"]["interrupted_change"]:
        yield finding("change-interrupted", "token", "A change to a token did not finish.")


def missing_keys(facts: Facts, certificates: Sequence[Record]) -> Iterator[Finding]:
    for declared in (each for each in certificates if each["token"] and "pkcs11" in facts):
        label = declared["label"] or declared["name"]
        for token in (each for each in facts["pkcs11"]["tokens"] if is_declared_as(each, declared["token"])):
            presence = token["keys"].get(label, {}).get("presence", key_records.PRESENT)
            where = f"{label!r} in the {token['type']} token {token['label']!r}"
            if presence == key_records.GONE:
                yield finding("key-missing", token["label"], f"The private key {where} is gone.")
            elif presence == key_records.DOUBTFUL:
                seen = (
                    f"A private key is gone, and it may be {where}. Run zlinux.crypto.site, which logs in and checks."
                )
                yield finding("key-missing", token["label"], seen, "warning")


def _wrong_permissions(subject: Optional[str], sentences: List[str]) -> Iterator[Finding]:
    more = f" There are {len(sentences) - MOST_LISTED} more." if len(sentences) > MOST_LISTED else ""
    if sentences:
        yield finding("wrong-permissions", subject, " ".join(sentences[:MOST_LISTED]) + more)


def is_declared_as(token: TokenWithKeys, declared: Record) -> bool:
    label = declared["label"] or (declared["name"] if declared["type"] == "softhsm" else None)
    pairs = ((declared["type"], token["type"]), (label, token["label"]), (declared["slot"], token["slot"]))
    return all(wish in (None, found) for wish, found in pairs)


def is_unread(facts: Facts, declared: Record) -> bool:
    """Whether the library of a declared token gave no answer, so that nothing is known of the token."""
    if "pkcs11" not in facts:
        return True
    tokens, is_softhsm = facts["pkcs11"]["tokens"], declared["type"] == "softhsm"
    has_answered = declared["type"] and any((each["type"] == "softhsm") == is_softhsm for each in tokens)
    is_listed = any(is_declared_as(each, declared) for each in tokens)
    return bool(facts["pkcs11"]["problems"]) and not (has_answered or is_listed)


def pending(note: Record) -> Finding:
    return finding("change-pending", note["subject"], f"To do: {note['change']}. It waits for {note['waits_for']}.")


def _tokens(facts: Facts, declared_tokens: List[Record]) -> Iterator[Finding]:
    tokens = facts["pkcs11"]["tokens"]
    for problem in facts["pkcs11"]["problems"]:
        yield finding("token-unreadable", None, problem, None if declared_tokens else "warning")
    for declared in (each for each in declared_tokens if not is_unread(facts, each)):
        matches = [token for token in tokens if is_declared_as(token, declared)]
        if not any(token["condition"] in ("ready", "locked") for token in matches):
            yield finding("token-missing", declared["name"], _why_missing(facts, declared, matches))
    for token in tokens:
        if token["condition"] != "new":
            yield from _token(token, ours=any(is_declared_as(token, declared) for declared in declared_tokens))


def _why_missing(facts: Facts, declared: Record, matches: List[TokenWithKeys]) -> str:
    if matches:
        return f"The token in slot {matches[0]['slot']} is not set up. Its flags are {', '.join(matches[0]['flags'])}."
    for slot in facts["opencryptoki"]["slots"] if "opencryptoki" in facts else []:
        if slot["type"] == declared["type"] and slot["problem"]:
            return f"Slot {slot['slot']} is configured but shows no token: {slot['problem']}"
    return "No token on the host has its type and label."


def _token(token: TokenWithKeys, ours: bool) -> Iterator[Finding]:
    for role, title in (("USER", "user"), ("SO", "SO")):
        worst = next((state for state in PIN_FINDINGS if f"{role}_PIN_{state}" in token["flags"]), None)
        if worst:
            seen = f"The {title} PIN of the {token['type']} token in slot {token['slot']} is flagged {worst}."
            yield finding(PIN_FINDINGS[worst], token["label"], seen, None if ours else "warning")
    yield from _wrong_permissions(token["label"], token["wrong_permissions"] if ours else [])
    if "SO_PIN_TO_BE_CHANGED" in token["flags"]:
        yield finding("factory-so-pin", token["label"], f"Slot {token['slot']} is flagged SO_PIN_TO_BE_CHANGED.")
    for label, key in token["keys"].items():
        if key.get("extractable") or key.get("sensitive") is False:
            yield finding("key-extractable", token["label"], f"The key {label!r} is extractable or not sensitive.")
