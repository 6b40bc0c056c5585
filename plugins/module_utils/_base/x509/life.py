# SPDX-License-Identifier: GPL-3.0-or-later
"""The one decision on which key and certificate are current, and on what is due.

Every playbook, `verify` and the monitor use it, so none can undo another's work. It reads no file and no clock.
"""

from typing import Collection, List, NamedTuple, Optional, Sequence, Tuple

from . import certificates
from .certificates import Certificate
from .keys import PublicKey

DAY = 86400
RENEWAL_DAYS = 30

# How an offered key or certificate stands to the one in use.
CURRENT, NEWER = "current", "newer"
OLDER = "older"  # issued earlier, and never used here
EXPIRED = "expired"  # issued later, and left in its file for too long
SUPERSEDED = "superseded"  # used here before, stolen, or both older and expired


class History(NamedTuple):
    used: Sequence[Tuple[str, str]] = ()  # each certificate's fingerprint and its key's, in the order of first use
    stolen: Collection[str] = ()  # the fingerprints of keys
    replacements: Collection[str] = ()  # those of the keys that took over from a stolen one


class Held(NamedTuple):
    """What the host has under one certificate's name."""

    certificate: Optional[Certificate]
    key: Optional[PublicKey]
    history: History = History()
    next_key: Optional[PublicKey] = None  # it waits for its certificate
    has_request: bool = False
    spare_keys: Collection[str] = ()  # by fingerprint


class Offer(NamedTuple):
    """What the inventory and the files that it names have now."""

    key: Optional[PublicKey] = None
    supplied: Sequence[Certificate] = ()
    bundled: Sequence[Certificate] = ()  # in the key's own file. They count only where `supplied` has no leaf.
    names: Sequence[str] = ()
    is_reply: bool = False  # a CA has just issued `supplied`
    older_is_wanted: bool = False


class Decision(NamedTuple):
    key: Optional[str]  # the standing of the offered key, if there is one
    certificate: Optional[str]  # that of `leaf`
    leaf: Optional[Certificate]  # None also where nothing offered fits a known key
    pool: List[Certificate]  # the leaf, and those that may be its issuers


def decide(held: Held, offer: Offer, now: float) -> Decision:
    key_standing = _key_standing(held, offer.key) if offer.key else None
    preferred = [held.next_key, offer.key if key_standing == NEWER else None, held.key]
    known = [each.fingerprint for each in (*preferred, offer.key) if each]
    known += [key for _certificate, key in reversed(held.history.used)] + list(held.spare_keys)
    for pool in (offer.supplied, [*offer.supplied, *offer.bundled]):
        leaf = next((each for key in known for each in pool if each.public_key.fingerprint == key), None)
        if leaf:
            rest = [each for each in pool if each.public_key == leaf.public_key or not _has_key(each, known)]
            standing = _standing(held, offer, leaf, now)
            # A key is no newer than the certificate that comes with it.
            follows = key_standing == NEWER and leaf.public_key == offer.key
            return Decision(standing if follows else key_standing, standing, leaf, rest)
    return Decision(key_standing, None, None, [*offer.supplied, *offer.bundled])


def renewal_time(
    not_before: float, not_after: float, days: Optional[int] = None, suggested: Optional[float] = None
) -> float:
    """When a certificate is due: with the user's `days` left, else as its CA has `suggested`, else by its life."""
    if days is not None:
        return not_after - days * DAY
    return suggested or not_after - min(RENEWAL_DAYS * DAY, (not_after - not_before) / 3)


def is_due(
    certificate: Certificate, history: History, now: float, days: Optional[int], suggested: Optional[float] = None
) -> bool:
    is_stolen = certificate.public_key.fingerprint in history.stolen
    return is_stolen or now >= renewal_time(certificate.not_before, certificate.not_after, days, suggested)


def keys_named(certificate: Certificate, history: History) -> List[str]:
    """The keys that are meant when a certificate is named for replacement. A second run replaces nothing again."""
    is_done = certificate.public_key.fingerprint in history.replacements
    return list(dict.fromkeys([*history.stolen, *([] if is_done else [certificate.public_key.fingerprint])]))


def _has_key(certificate: Certificate, keys: Collection[str]) -> bool:
    return certificate.public_key.fingerprint in keys


def _earlier(held: Held) -> Sequence[Tuple[str, str]]:
    """What was used before the present certificate. After a rollback, that is not all of the history."""
    used, own = list(held.history.used), held.certificate and held.certificate.fingerprint
    places = [place for place, (certificate, _key) in enumerate(used) if certificate == own]
    places = places or [place for place, (_own, key) in enumerate(used) if held.key and key == held.key.fingerprint]
    return used[: places[-1]] if places else []


def _key_standing(held: Held, key: PublicKey) -> str:
    if key == held.key:
        return CURRENT
    was_used = key != held.next_key and key.fingerprint in (each for _certificate, each in _earlier(held))
    return SUPERSEDED if was_used or key.fingerprint in held.history.stolen else NEWER


def _standing(held: Held, offer: Offer, leaf: Certificate, now: float) -> str:
    current = held.certificate
    if leaf == current:
        return CURRENT
    if _has_key(leaf, held.history.stolen):
        return SUPERSEDED
    if offer.older_is_wanted:
        return NEWER
    if _key_standing(held, leaf.public_key) == SUPERSEDED:
        return SUPERSEDED
    if not current or offer.is_reply:
        return NEWER
    is_awaited = leaf.public_key == held.next_key
    if leaf.fingerprint in (each for each, _key in _earlier(held)) and not is_awaited:
        return SUPERSEDED
    is_later = leaf.not_before >= current.not_before
    if leaf.not_after < now:
        return EXPIRED if is_later else SUPERSEDED
    return NEWER if is_later or is_awaited or _was_asked_for(held, offer, leaf, current) else OLDER


def _was_asked_for(held: Held, offer: Offer, leaf: Certificate, current: Certificate) -> bool:
    """CAs date their certificates back, so a reply can look older than the certificate that it is to follow."""

    def covers(certificate: Certificate) -> bool:
        return all(certificates.covers(certificate.names, name) for name in offer.names)

    is_first_from_ca = current.self_signed and not leaf.self_signed
    outlasts = held.has_request and leaf.not_after > current.not_after
    return leaf.public_key == held.key and (is_first_from_ca or outlasts or (covers(leaf) and not covers(current)))
