# SPDX-License-Identifier: GPL-3.0-or-later
"""Probing endpoints: what each serves, and where its private-key operation runs."""

import contextlib
import hashlib
import time
from typing import Dict, List, Optional, Tuple, cast

from .._base import cache
from .._base.errors import HostError
from .._base.probed import Probed
from .._base.shapes import Record
from .._base.x509 import certificates
from .._base.x509.certificates import Certificate
from .._keys.certificates import installed
from .._keys.pkcs11 import discovery
from .._ledger import awaited
from .._system import disk, listeners
from . import clean_client, counters, hello, key_exchange, proof, served_chain
from .clean_client import CleanClient
from .experiment import Experiment, Limits
from .readings import Interval
from .signals import Circumstances
from .surroundings import Surroundings, is_local
from .windows import Windows

FEWEST_HANDSHAKES, MOST_HANDSHAKES = 14, 2000
# Against other traffic, the probe makes up to this many times the handshakes that were asked for.
PATIENCE = 20
FAILURES_TOLERATED = 3

ENDPOINT_OPTIONS: Record = {
    "name": {"type": "str"},
    "host": {"type": "str", "default": "localhost"},
    "port": {"type": "int", "default": 443},
    "server_name": {"type": "str"},
    **clean_client.PREAMBLE_OPTION,
    "expect": {"type": "str", "choices": ["hardware", "token", "software"]},
    "transfer": {"type": "str"},
    "accelerated": {"type": "bool", "default": False},
    "paired": {"type": "bool", "default": False},
    "client_certificate": {"type": "path"},
    "client_key": {"type": "path", "no_log": False},
    "certificate": {"type": "dict", "options": installed.REFERENCE_OPTIONS},
}
OPTIONS: Record = {
    "endpoints": {"type": "list", "elements": "dict", "required": True, "options": ENDPOINT_OPTIONS},
    "handshakes": {"type": "int", "default": 20},
    "seconds": {"type": "int", "default": 20},
    "scan": {"type": "bool", "default": True},
    "timeout": {"type": "int", "default": 15},
}

# The first probe of each server process with each token and kind of key, and whether it came to a decision.
Earlier = Dict[object, Tuple[Probed, bool]]


class Stopped(Exception):
    """Further handshakes could lock a PIN, or are pointless."""


def probe_all(options: Record) -> Record:
    if not FEWEST_HANDSHAKES <= options["handshakes"] <= MOST_HANDSHAKES:
        raise HostError(f"`handshakes` must be from {FEWEST_HANDSHAKES} to {MOST_HANDSHAKES}.")
    if options["seconds"] <= 0:
        raise HostError("`seconds` must be more than 0.")
    if not options["endpoints"]:
        return {"endpoints": []}
    with clean_client.started() as tls, cache.cached_reads():
        host = Surroundings()
        earlier: Earlier = {}
        return {"endpoints": [Probe(endpoint, options, host).run(tls, earlier) for endpoint in options["endpoints"]]}


def probe_with_defaults(endpoints: List[Record]) -> List[Probed]:
    def completed(spec: Record, given: Record) -> Record:
        return {**{name: option.get("default") for name, option in spec.items()}, **given}

    given = {"endpoints": [completed(ENDPOINT_OPTIONS, each) for each in endpoints], "scan": False}
    return list(probe_all(completed(OPTIONS, given))["endpoints"])


class Probe:
    def __init__(self, endpoint: Record, options: Record, host: Surroundings) -> None:
        self._endpoint, self._options, self._host = endpoint, options, host
        self._target = clean_client.target_of(endpoint, options["timeout"])
        self._local = is_local(endpoint["host"])
        self._served: Dict[str, Certificate] = {}
        self._answer: Record = {}
        self._algorithm: Optional[str] = None
        self._result: Probed = {
            **cast(Probed, dict.fromkeys(Probed.__annotations__)),  # what is not found out stays null
            "name": endpoint["name"] or f"{endpoint['host']}:{endpoint['port']}",
            "host": endpoint["host"],
            "port": endpoint["port"],
            "server_name": endpoint["server_name"],
            "preamble": endpoint.get("preamble"),
            "expect": endpoint["expect"],
            "awaiting_certificate": False,
            "handshakes": 0,
            "failed_handshakes": 0,
            "bursts": [],
            "counters": [],
            "refuted": [],
            "refutations": {},
        }

    def run(self, tls: CleanClient, earlier: Earlier) -> Probed:
        try:
            self._read_declaration()
            self.watch_flags(reread=False)
            with contextlib.ExitStack() as cleanup:
                own = cleanup.enter_context(clean_client.started(self._algorithm)) if self._algorithm else tls
                self._measure_unless_awaited(own, earlier)
                self._survey(own)
        except Stopped as stop:
            if self._result["stopped_by"] or not self._result["verdict"]:
                serves = self._served or self._result["stopped_by"]
                self._result.update(
                    {"verdict": "unproven" if serves else "down", "evidence": None, "reason": str(stop)}
                )
        if self._served:
            self._result["certificate"] = self._certificate().describe()
            self._result.update({"protocol": self._answer["protocol"], "suite": self._answer["suite"]})
        return self._result

    def _read_declaration(self) -> None:
        declared = self._endpoint["certificate"]
        if not declared:
            return
        with contextlib.suppress(HostError):  # a damaged token is a finding of its own, and may still be serving
            places, chain = installed.paths(declared["name"]), installed.chain(declared["name"])
            token = discovery.locate_or_predict(declared["token"], True) if declared.get("token") else None
            self._result["key_location"] = token.key_uri(installed.label_of(declared)) if token else places.key
            self._result["token"] = token.describe() if token else None
            self._result["expected_certificate"] = chain[0].fingerprint if chain else None
            self._result["installed_chain"] = [each.fingerprint for each in chain[1:] if not each.self_signed]
            self._algorithm = chain[0].public_key.algorithm if chain and self._endpoint.get("paired") else None
            if not chain and disk.read_text(places.request):
                self._result["awaiting_certificate"] = True
                raise Stopped("The site waits for its certificate from the CA, and is not configured yet.")

    def _measure_unless_awaited(self, tls: CleanClient, earlier: Earlier) -> None:
        """The user may have written its line where it is not seen. Until then it may serve from the imported file."""
        line = self._result["expected_certificate"] and awaited.line_of(self._result["name"])
        served = tls.call(self._target, "handshake").get("certificate", "") if line else ""
        is_own = hashlib.sha256(bytes.fromhex(served)).hexdigest() == self._result["expected_certificate"]
        if is_own or not line:
            self._measure(tls, earlier)
        if line and (not is_own or (self._result["token"] and "token" in self._result["refuted"])):
            self.watch_flags()
            reason = f"Its virtual host needs the line `{line}`."
            self._result.update({"awaiting_certificate": True, "awaiting_line": line, "reason": reason})
            self._result.update({"refuted": [], "refutations": {}})
            raise Stopped(reason)

    def watch_flags(self, reread: bool = True) -> None:
        """A handshake can make a server log in. A refused login fails it, so this is called after each failure."""
        own = self._result["token"]
        if self._result["key_location"]:
            watched = [token for token in self._host.tokens if own and token.id == own["id"]]
        else:
            watched = [token for token in self._host.tokens if self._local and not token.has("USER_PIN_LOCKED")]
        for token in map(self._host.reread, watched) if reread else watched:
            if token.failures:
                self._result["stopped_by"] = {"token": token.info.label, "flags": token.failures}
                raise Stopped(f"The probe stopped, because the {token} shows {', '.join(token.failures)}.")

    def _accept(self, answer: Record) -> bool:
        """Whether the handshake succeeded."""
        if "error" not in answer:
            try:
                if answer["certificate"] not in self._served:
                    self._served[answer["certificate"]] = certificates.parse(bytes.fromhex(answer["certificate"]))
                self._answer = answer
                return True
            except HostError as error:
                answer = {"error": str(error)}
        self._result["failed_handshakes"] += 1
        self._result["error"] = answer["error"]
        self.watch_flags()
        if self._result["failed_handshakes"] >= FAILURES_TOLERATED:
            raise Stopped(f"{'Handshakes keep failing' if self._served else 'No handshake'}: {answer['error']}.")
        return False

    def _plain_handshake(self, tls: CleanClient) -> float:
        """Returns the seconds that it took."""
        while True:
            began = time.monotonic()
            if self._accept(tls.call(self._target, "handshake")):
                return time.monotonic() - began

    def _measure(self, tls: CleanClient, earlier: Earlier) -> None:
        latency = self._plain_handshake(tls)
        fewest = self._options["handshakes"]
        if not self._local:
            self._repeat(tls, fewest)
            self._result.update({"verdict": "unproven", "reason": proof.REMOTE})
            return
        listener = listeners.find(self._answer["address"], self._endpoint["port"])
        known = self._circumstances(listener)
        kin = (listener.pids, [holder[:3] for holder in known.holders], self._certificate().public_key.spec)
        group = repr((*kin, bool(known.confined), known.sources, known.finite_field)) if listener.pids else self
        first, decided = earlier.get(group, (None, True))
        if first and known.confined and first["verdict"] != "unproven":
            self._share(first, known)
            return
        # A process's later sites need no more handshakes than tell the answer, and get few if its first told none.
        most = min(fewest * PATIENCE, MOST_HANDSHAKES) if decided else fewest
        verdict = self._judge(tls, known, latency, Limits(1 if first else fewest, most, self._options["seconds"]))
        earlier.setdefault(group, (self._result, not verdict.open))

    def _circumstances(self, listener: listeners.Listener) -> Circumstances:
        served, declared_token = self._certificate(), self._result["token"]
        expected = self._result["expected_certificate"]
        lent = self._endpoint["accelerated"] and expected in (None, served.fingerprint)
        key_file = not (declared_token or lent) and expected == served.fingerprint
        known = self._host.circumstances(served.public_key, listener, key_file)._replace(lent=lent)
        holding = self._host.holding(served.public_key)
        if holding and not (declared_token and declared_token["id"] in [token.id for token in holding]):
            self._result["token"] = holding[0].describe()
        # With a client certificate the probe signs too, which CPACF's counters would see.
        signs = bool(self._endpoint["client_certificate"])
        sources = sorted(set(known.sources) - ({"pai"} if signs else set()))
        finite_field = (self._answer["suite"] or "").startswith("DHE-")
        return known._replace(sources=sources, finite_field=finite_field, client_certificate=signs)

    def _judge(self, tls: CleanClient, known: Circumstances, latency: float, limits: Limits) -> proof.Verdict:
        experiment = Experiment(known, self._host.sources, limits)
        experiment.run(lambda sources: Windows(tls, self._target, sources, latency), self._accept)
        if not experiment.traces:
            self._repeat(tls, limits.fewest)
        if len({each.public_key.fingerprint for each in self._served.values()}) > 1:
            raise Stopped("The endpoint serves more than one key, so no evidence applies to all of its handshakes.")
        verdict = experiment.verdict()
        self._result.update({"verdict": verdict.verdict, "evidence": verdict.evidence, "reason": verdict.reason})
        self._result.update({"refuted": list(verdict.refuted), "refutations": verdict.refuted})
        if experiment.traces:
            bursts = experiment.bursts()
            self._result.update({"bursts": bursts, "handshakes": sum(bursts), "measurement": experiment.describe()})
            self._result["counters"] = proof.describe(experiment.traces)
        return verdict

    def _repeat(self, tls: CleanClient, handshakes: int) -> None:
        """With no counter to watch, they can still show a worker that fails."""
        deadline, made = time.monotonic() + self._options["seconds"], 1
        while made < handshakes and time.monotonic() < deadline:
            self._plain_handshake(tls)
            made += 1
        self._result.update({"handshakes": made, "bursts": [made]})

    def _share(self, first: Probed, known: Circumstances) -> None:
        """Only the token can sign with this key, and it treats keys of one kind alike."""
        own = proof.judge({}, known._replace(ibm_z=False))
        shared = ("verdict", "evidence", "refuted", "refutations", "handshakes", "bursts", "counters")
        self._result.update(cast(Probed, {key: dict(first)[key] for key in shared}))
        measurement = first["measurement"]
        by_counter = f" It shares its process and token with {first['name']}. {first['reason']}"
        self._result["reason"] = own.reason + (by_counter if first["evidence"] != own.evidence else "")
        self._result["measurement"] = {**measurement, "shared_with": first["name"]} if measurement else None

    def _certificate(self) -> Certificate:
        return self._served[self._answer["certificate"]]

    def _survey(self, tls: CleanClient) -> None:
        """After the measurement, since these connections make the server sign too."""
        self._result["resumption"] = tls.call(self._target, "resumes")
        if self._result["resumption"] is None:
            self.watch_flags()
        leaf = self._certificate()
        if self._options["scan"]:
            accepted = hello.accepted(self._target, self.watch_flags)
            self._result.update({"protocols": list(accepted), "suites": accepted})
            groups, hybrid = key_exchange.scan(self._target, accepted, leaf.public_key.spec, self.watch_flags)
            self._result.update({"groups": groups, "hybrid": hybrid})
        if self._options["scan"] and not leaf.self_signed:
            self._result["chain"] = certificates.to_pem(served_chain.fetch(self._target, leaf)) or None
        if self._endpoint["transfer"]:
            self._result["bulk"] = self._transfer(tls)

    def _transfer(self, tls: CleanClient) -> Record:
        sources = self._host.sources if self._local else {}
        before, began = counters.read(sources), time.monotonic()
        fetched = tls.call(self._target, "transfer", self._endpoint["transfer"])
        transfer = Interval(time.monotonic() - began, before, counters.read(sources))
        time.sleep(transfer.seconds if sources else 0)
        gap = Interval(transfer.seconds, transfer.after, counters.read(sources))
        verdict, counter = proof.judge_bulk(transfer, gap, fetched.get("bytes", 0))
        return {**fetched, "verdict": "down" if "error" in fetched else verdict, "counter": counter}
