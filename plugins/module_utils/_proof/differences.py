# SPDX-License-Identifier: GPL-3.0-or-later
"""The differences between two views of a site, in a client's terms, and which of them the inventory asked for."""

from typing import Collection, Iterator, List, NamedTuple, Optional, Sequence

from .._base.stored import TLS_SETTINGS
from .._base.x509.certificates import covers
from .view import NO_STAPLE, OTHER_STAPLE, OWN_STAPLE, TLS13, Sent, View

CERTIFICATE, LISTENER = "certificate", "listener"
# Asked for by a change to a certificate that the collection serves already, and not by adopting one.
SHORTER_CHAIN = "shorter_chain"
# What a site can change whose whole configuration is the inventory's.
EVERYTHING = frozenset([*TLS_SETTINGS, CERTIFICATE, SHORTER_CHAIN, LISTENER, "dh", "alpn", "stapling"])
REPAIR = "repair"  # welcome whatever was asked for
DEMANDS = {"none": "not asked for", "optional": "asked for", "required": "required"}


class Difference(NamedTuple):
    text: str
    causes: Sequence[str] = ()  # asking for any of these asks for the difference

    def is_asked(self, asked: Collection[str]) -> bool:
        return any(each == REPAIR or each in asked for each in self.causes)


def between(before: View, after: View, name: Optional[str]) -> List[Difference]:
    """`name` is the one that the client sends."""
    if before["error"] or after["error"]:
        return list(_of_answering(before, after))
    found = [*_of_certificates(before, after, name), *_of_chains(before, after)]
    if "suites" in before and "suites" in after:
        found += [*_of_negotiation(before, after), *_of_client_certificates(before, after), *_of_extras(before, after)]
    return found


def _of_answering(before: View, after: View) -> Iterator[Difference]:
    if not before["error"]:
        yield Difference(f"no handshake completes any more ({after['error']})", [LISTENER])
    elif not after["error"] and "unrecognized name" in before["error"]:
        yield Difference("handshakes were rejected, and now complete", [LISTENER])


def _of_certificates(before: View, after: View, name: Optional[str]) -> Iterator[Difference]:
    old, new = (list(each["certificates"].values()) for each in (before, after))
    gone, come = _only_in(old, new), _only_in(new, old)
    if gone or come:
        yield Difference(f"the certificate is {_listed(come or new)}, and was {_listed(gone or old)}", [CERTIFICATE])
    if name and any(covers(each["names"], name) for each in old) and not any(covers(it["names"], name) for it in new):
        yield Difference("the certificate no longer covers this name", [CERTIFICATE])
    if not _invalid(before):
        for each in _only_in(_invalid(after), _all_sent(before)):
            yield Difference(f"clients refuse the certificate {each['subject']}, valid until {each['not_after']}")


def _of_chains(before: View, after: View) -> Iterator[Difference]:
    for algorithm, new in after.get("issuers", {}).items():
        old, leaf = before.get("issuers", {}).get(algorithm), after["certificates"][algorithm]
        if old is None or _only_in([leaf], list(before["certificates"].values())):
            continue
        if [each["fingerprint"] for each in old] != [each["fingerprint"] for each in new]:
            missing = {each["issuer"] for each in (leaf, *new)} - {each["subject"] for each in new}
            needed = any(each["valid"] and each["subject"] in missing - {each["issuer"]} for each in old)
            now, then = ("; ".join(each["subject"] for each in chain) or "empty" for chain in (new, old))
            yield Difference(f"the chain is [{now}], and was [{then}]", [SHORTER_CHAIN if needed else CERTIFICATE])


def _of_negotiation(before: View, after: View) -> Iterator[Difference]:
    """Another kind of key, or other protocols, bring other suites and groups with them."""
    by_key = [CERTIFICATE] if set(before["certificates"]) != set(after["certificates"]) else []
    by_protocols = ["protocols"] if before["protocols"] != after["protocols"] else []
    yield from _of_lists("protocols", before["protocols"], after["protocols"], ["protocols"])
    broken = [each for each in after["failing"] if each not in before["failing"]]
    repaired = [each for each in before["failing"] if each in after["suites"]]
    if broken:
        yield Difference(f"handshakes with {', '.join(broken)} are offered, and fail")
    if repaired:
        yield Difference(f"handshakes with {', '.join(repaired)} failed, and now complete", [REPAIR])
    old, new = ([it for it in each["suites"] if it not in (TLS13, *broken, *repaired)] for each in (before, after))
    yield from _of_lists("suites", old, new, ["suites", *by_key, *by_protocols])
    by_curve = [CERTIFICATE] if _keys(before) != _keys(after) else []
    by_suites = ["suites"] if old != new else []
    yield from _of_lists("groups", before["groups"], after["groups"], ["groups", *by_curve, *by_protocols, *by_suites])
    if "dh_bits" in before and "dh_bits" in after and before["dh_bits"] != after["dh_bits"]:
        # Without parameters of its own, a server takes those that fit the size of its key.
        by_size = [CERTIFICATE] if all(_has_dh_of_its_key(each) for each in (before, after)) else []
        yield Difference(f"DH has {after['dh_bits']} bits, and had {before['dh_bits']}", ["dh", *by_size])


def _of_client_certificates(before: View, after: View) -> Iterator[Difference]:
    if "client_auth" not in before or "client_auth" not in after:
        return
    if before["client_auth"] != after["client_auth"]:
        now, then = (DEMANDS[each["client_auth"]] for each in (after, before))
        yield Difference(f"a client certificate is {now}, and was {then}", ["client_auth"])
    else:
        yield from _of_lists("CAs for client certificates", before["client_cas"], after["client_cas"], ["client_auth"])


def _of_extras(before: View, after: View) -> Iterator[Difference]:
    by_negotiation = [each for each in ("protocols", "suites") if dict(before)[each] != dict(after)[each]]
    if before["alpn"] != after["alpn"]:
        now, then = (each["alpn"] or "no protocol" for each in (after, before))
        yield Difference(f"ALPN agrees on {now}, and agreed on {then}", ["alpn", *by_negotiation])
    stapling = before.get("stapling"), after.get("stapling")
    if stapling == (OWN_STAPLE, NO_STAPLE):
        by_certificate = [CERTIFICATE] if before["certificates"] != after["certificates"] else []
        yield Difference("no OCSP response is stapled any more", ["stapling", *by_certificate])
    elif stapling[1] == OTHER_STAPLE != stapling[0]:
        yield Difference("the stapled OCSP response is for another certificate")


def _of_lists(what: str, before: Sequence[str], after: Sequence[str], causes: Sequence[str]) -> Iterator[Difference]:
    for how, one, other in (("no longer accepted", before, after), ("now accepted", after, before)):
        only = [each for each in one if each not in other]
        if only:
            yield Difference(f"{what} {how}: {', '.join(only)}", causes)


def _only_in(these: Sequence[Sent], those: Sequence[Sent]) -> List[Sent]:
    return [each for each in these if all(each["fingerprint"] != other["fingerprint"] for other in those)]


def _all_sent(view: View) -> List[Sent]:
    return [*view["certificates"].values(), *(each for chain in view.get("issuers", {}).values() for each in chain)]


def _invalid(view: View) -> List[Sent]:
    """Among the certificates and their own issuers. Clients find a way round one that is further up."""
    leaves = list(view["certificates"].values())
    chains = view.get("issuers", {}).values()
    issuers = [each for chain in chains for each in chain[:1] if each["subject"] in [it["issuer"] for it in leaves]]
    return [each for each in (*leaves, *issuers) if not each["valid"]]


def _listed(sent: Sequence[Sent]) -> str:
    return " and ".join(f"{each['subject']} ({each['key']}, serial {each['serial']})" for each in sent)


def _keys(view: View) -> List[str]:
    return sorted(each["key"] for each in view["certificates"].values())


def _has_dh_of_its_key(view: View) -> bool:
    """mod_ssl takes the size of an RSA key, and OpenSSL its strength, for which 4096 bits count as 3072."""
    sizes = [int(each[4:]) for each in _keys(view) if each.startswith("rsa-")]
    return any(view["dh_bits"] in (size, min(size, 3072)) for size in sizes)
