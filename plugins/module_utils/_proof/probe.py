# SPDX-License-Identifier: GPL-3.0-or-later
"""Probing one endpoint: what it serves, and where its private-key operation runs."""

import contextlib
import ipaddress
import random
import socket
import time
from typing import Any, Callable, Dict, List, Optional, Sequence, cast

from .._base.errors import HostError
from .._base.facts import Card
from .._base.probed import Probed
from .._base.shapes import Record
from .._base.x509 import certificates
from .._base.x509.certificates import Certificate
from .._hardware import ap, mainframe
from .._keys.certificates import installed
from .._keys.pkcs11 import discovery, key_records
from .._keys.pkcs11.token import Token
from . import clean_client, counters, hello, proof
from .proof import Interval

BURSTS = 4
FEWEST_HANDSHAKES, MOST_HANDSHAKES = 14, 2000
SHORTEST_GAP = 0.1
FAILURES_TOLERATED = 3
# Against other traffic, one more round with bursts this many times as large.
RETRY_FACTOR = 10


class Stopped(Exception):
    """Further handshakes could lock a PIN, or are pointless."""


def probe_all(options: Record) -> Record:
    if not FEWEST_HANDSHAKES <= options["handshakes"] <= MOST_HANDSHAKES:
        raise HostError(f"`handshakes` must be from {FEWEST_HANDSHAKES} to {MOST_HANDSHAKES}.")
    tokens = readable_tokens()
    sources = counters.sources(tokens)
    return {"endpoints": [Probe(endpoint, options, tokens, sources).run() for endpoint in options["endpoints"]]}


def burst_sizes(total: int) -> List[int]:
    """Random and all different, so that no steady traffic can mimic them."""
    smallest = max(2, total // (3 * BURSTS))
    while True:
        cuts = [0, *sorted(random.sample(range(1, total), BURSTS - 1)), total]
        sizes = [end - start for start, end in zip(cuts, cuts[1:])]
        if len(set(sizes)) == BURSTS and min(sizes) >= smallest:
            return sizes


class Probe:
    def __init__(
        self, endpoint: Record, options: Record, tokens: List[Token], sources: Dict[str, counters.Source]
    ) -> None:
        self._endpoint = endpoint
        self._options = options
        self._tokens = tokens
        # With a client certificate the probe signs too, which CPACF's counters would see.
        unfit = "pai" if endpoint["client_certificate"] else None
        self._sources = {name: each for name, each in sources.items() if name != unfit}
        self._target = clean_client.target_of(endpoint, options["timeout"])
        self._local = is_local(endpoint["host"])
        self._declared: Optional[Record] = None
        self._served: Dict[str, Certificate] = {}
        self._answer: Record = {}
        self._result: Probed = {
            **cast(Probed, dict.fromkeys(Probed.__annotations__)),  # what is not found out stays null
            "name": endpoint["name"] or f"{endpoint['host']}:{endpoint['port']}",
            "host": endpoint["host"],
            "port": endpoint["port"],
            "server_name": endpoint["server_name"],
            "expect": endpoint["expect"],
            "awaiting_certificate": False,
            "handshakes": 0,
            "failed_handshakes": 0,
            "bursts": [],
            "counters": [],
        }

    def run(self) -> Probed:
        try:
            self._read_declaration()
            self.watch_flags()
            with clean_client.started(self._target) as call:
                self._measure(call)
                self._survey(call)
        except Stopped as stop:
            if self._result["stopped_by"] or not self._result["verdict"]:
                serves = self._served or self._result["stopped_by"]
                self._conclude("unproven" if serves else "down", None, str(stop))
        if self._served:
            self._result["certificate"] = self._certificate().describe()
            self._result.update({"protocol": self._answer["protocol"], "suite": self._answer["suite"]})
        return self._result

    def _read_declaration(self) -> None:
        if not self._endpoint["certificate"]:
            return
        with contextlib.suppress(HostError):  # a damaged token is a finding of its own, and may still be serving
            self._declared = declared = installed.describe(self._endpoint["certificate"])
            self._result.update({"key_location": declared["key"]["location"], "token": declared["key"]["token"]})
            self._result["expected_certificate"] = (declared["certificate"] or {}).get("fingerprint")
            if declared["state"] == "requested":
                self._result["awaiting_certificate"] = True
                raise Stopped("The site waits for its certificate from the CA, and is not configured yet.")

    def watch_flags(self) -> None:
        """A handshake can make a server log in. A refused login fails it, so this is called after each failure."""
        own = self._result["token"]
        if self._declared:
            watched = [token for token in self._tokens if own and token.id == own["id"]]
        else:
            watched = [token for token in self._tokens if self._local and not token.has("USER_PIN_LOCKED")]
        for token in watched:
            with contextlib.suppress(HostError):  # where we cannot read the token, the server cannot log in
                failures = token.reread().failures
                if failures:
                    self._result["stopped_by"] = {"token": token.info.label, "flags": failures}
                    raise Stopped(f"The probe stopped, because the {token} shows {', '.join(failures)}.")

    def _handshake(self, call: Callable[..., Any]) -> None:
        answer = call("handshake")
        if "error" not in answer:
            self._answer = answer
            try:
                self._served.setdefault(answer["certificate"], certificates.parse(bytes.fromhex(answer["certificate"])))
                return
            except HostError as error:
                answer = {"error": str(error)}
        self._result["failed_handshakes"] += 1
        self._result["error"] = answer["error"]
        self.watch_flags()
        if self._result["failed_handshakes"] >= FAILURES_TOLERATED:
            raise Stopped(f"{'Handshakes keep failing' if self._served else 'No handshake'}: {answer['error']}.")
        self._handshake(call)

    def _measure(self, call: Callable[..., Any]) -> None:
        found = self._round(call, self._options["handshakes"])
        if proof.is_inconclusive(self._relevant(found)):
            found = self._round(call, min(self._options["handshakes"] * RETRY_FACTOR, MOST_HANDSHAKES))
        self._result["counters"] = [each.describe() for each in found if each.outcome != "flat"]
        if self._local:
            self._conclude(*proof.judge(found, self._result["bursts"], self._circumstances(found)))
        else:
            self._conclude("unproven", None, proof.REMOTE)

    def _conclude(self, verdict: str, evidence: Optional[str], reason: str) -> None:
        self._result.update({"verdict": verdict, "evidence": evidence, "reason": reason})

    def _round(self, call: Callable[..., Any], total: int) -> List[proof.Trace]:
        sizes = burst_sizes(total)
        self._result.update({"handshakes": 0, "bursts": sizes})
        watch = _Stopwatch(self._sources if self._local else {})
        intervals = [watch.idle(SHORTEST_GAP)]
        for size in sizes:
            for _number in range(size):
                self._handshake(call)
                self._result["handshakes"] += 1
            intervals.append(watch.lap(size))
            intervals.append(watch.idle(max(SHORTEST_GAP, intervals[-1].seconds)))
        return proof.traces(intervals, self._certificate().public_key.algorithm)

    def _certificate(self) -> Certificate:
        return self._served[self._answer["certificate"]]

    def _serves_key_file(self) -> bool:
        fingerprint = self._certificate().fingerprint
        by_itself = bool(self._declared) and not self._result["token"] and not self._endpoint["accelerated"]
        return by_itself and self._result["expected_certificate"] == fingerprint

    def _relevant(self, found: Sequence[proof.Trace]) -> List[proof.Trace]:
        return [each for each in found if not (self._serves_key_file() and each.counter.place == "token")]

    def _circumstances(self, found: Sequence[proof.Trace]) -> proof.Circumstances:
        key = self._certificate().public_key
        labels = [(token, key_records.confined_label(token, key.fingerprint)) for token in self._tokens]
        holder, label = next(((token, label) for token, label in labels if label), (None, None))
        slots = [each.counter.slot for each in self._relevant(found) if each.outcome == "tracked"]
        signer = next((token for token in self._tokens if token.uses_pkcsslotd and token.info.slot in slots), holder)
        if signer:
            self._result["token"] = signer.describe()
        return proof.Circumstances(
            algorithm=key.algorithm,
            ibm_z=mainframe.is_ibm_z(),
            usable_cards=sum(self._takes(card, key.spec) for card in ap.read_cards() if ap.usable(card)),
            key_file=self._serves_key_file(),
            confined_key=f"key {label!r} in the {holder}" if holder and len(self._served) == 1 else None,
            token_is_counted=holder is not None and holder.uses_pkcsslotd and "pkcsstats" in self._sources,
        )

    def _takes(self, card: Card, spec: str) -> bool:
        """A key that is not known to be a clear one may be an EP11 token's."""
        token = self._result["token"]
        is_clear = self._serves_key_file() or (token and token["type"] in ("ica", "soft", "softhsm"))
        return ap.takes_key(card, spec) and (card["mode"] in ap.CLEAR_KEY_MODES or not is_clear)

    def _survey(self, call: Callable[..., Any]) -> None:
        """After the bursts, since these connections make the server sign too."""
        self._result["resumption"] = call("resumes")
        if self._result["resumption"] is None:
            self.watch_flags()
        if self._options["scan"]:
            accepted = hello.accepted(self._target, self.watch_flags)
            self._result.update({"protocols": list(accepted), "suites": accepted})
        if self._endpoint["transfer"]:
            watch = _Stopwatch(self._sources if self._local else {})
            fetched = call("transfer", self._endpoint["transfer"])
            transfer = watch.lap(1)
            verdict, counter = proof.judge_bulk(transfer, watch.idle(transfer.seconds), fetched.get("bytes", 0))
            self._result["bulk"] = {**fetched, "verdict": "down" if "error" in fetched else verdict, "counter": counter}


class _Stopwatch:
    """Cuts time into intervals that meet exactly, each with the counters at its two ends."""

    def __init__(self, sources: Dict[str, counters.Source]) -> None:
        self._sources = sources
        self._reading = counters.read(sources)
        self._since = time.monotonic()

    def lap(self, handshakes: int) -> Interval:
        before, since = self._reading, self._since
        self._reading, self._since = counters.read(self._sources), time.monotonic()
        return Interval(handshakes, max(self._since - since, 1e-6), before, self._reading)

    def idle(self, seconds: float) -> Interval:
        if self._sources:
            time.sleep(seconds * random.uniform(1, 1.5))
        return self.lap(0)


def readable_tokens() -> List[Token]:
    return [token for token in discovery.all_tokens(problems=[]) if token.has("TOKEN_INITIALIZED")]


def is_local(host: str) -> bool:
    """Only an address of this host can be bound."""
    try:
        family, _type, _protocol, _name, address = socket.getaddrinfo(host, 0, type=socket.SOCK_STREAM)[0]
        if not ipaddress.ip_address(address[0]).is_loopback:
            with socket.socket(family) as link:
                link.bind(address)
    except (OSError, ValueError):
        return False
    return True
