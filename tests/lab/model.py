"""Random sequences of what happens to a web server over the years, with what must hold after each step."""

import random
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.hashes import SHA256

from ansible_collections.zlinux.crypto.plugins.plugin_utils._ansible import without_nulls
from ansible_collections.zlinux.crypto.plugins.plugin_utils._report import evaluation

from . import damage
from .examples import FOLDERS, pkcs11_tool, private_keys, rollback_options, served, wait_for_resumption
from .faults import Call, Subject
from .moves import failed_logins
from .remote import Record, playbook
from .steps import inventory_for

WEIGHTS = {"site": 4, "damage": 5, "rotation": 3, "renewal": 2, "kill": 4, "rollback": 2}
LAST_STEP_TO_KILL_AT = 45


class Model:
    """Tracks the inventory, and whether a killed rotation has left the token's PINs unknown."""

    def __init__(self, subject: Subject, work: Path, seed: int) -> None:
        self.subject, self.host, self._work = subject, subject.host, work
        self.history: list[str] = []
        self._random = random.Random(seed)
        self._port, self._timeout = 443, 300
        self._rotating = False
        self._damaged = False
        every = {**damage.to_the_service(), **damage.to_the_token(subject.kind)}
        self._damages = {name: each.script for name, each in every.items() if not each.cause}

    def walk(self, steps: int) -> None:
        """After the last step, `site` must still converge."""
        try:
            self._require_converging()
            for _number in range(steps):
                (step,) = self._random.choices(list(WEIGHTS), list(WEIGHTS.values()))
                self.history.append(step)
                getattr(self, "_" + step)()
                self._require_invariants()
            self._require_converging()
        except AssertionError as failure:
            raise AssertionError(f"After {len(self.history)} steps, last {self.history[-12:]}: {failure}") from None

    def _declared(self) -> Record:
        declared = self.subject.declared(zlinux_apache_session_timeout=self._timeout)
        declared["zlinux_apache_sites"]["shop"]["port"] = self._port
        return declared

    def _site(self) -> None:
        self._port, self._timeout = self._random.choice([443, 443, 8443]), self._random.choice([300, 600])
        reported = self._run_site()
        self.history[-1] += f" {self._port}: {reported['outcome']}"
        if reported["status"] == "fail" and not self._rotating:
            raise AssertionError(f"site did not repair the host: {reported['findings']}")
        if reported["status"] != "fail":
            self._require_agreement(reported)
        elif reported["outcome"] == "restored" and not (self._seen(443) or self._seen(8443)):
            raise AssertionError("The host is reported as restored, but its handshakes fail.")

    def _run_site(self) -> Record:
        """After an unfinished rotation, it follows the error's advice and returns to the earlier PINs."""
        reported = playbook(self._work, {self.host.name: self._declared()}).host()
        if self._rotating and any("Restore the earlier value" in each["seen"] for each in reported["findings"]):
            self.subject.pins, self.subject.earlier_pins = self.subject.earlier_pins, self.subject.pins
            self._rotating = False
            return self._run_site()
        if reported["status"] != "fail":
            self._damaged = self._rotating = False
        return reported

    def _damage(self) -> None:
        name = self._random.choice(list(self._damages))
        self.history[-1] += f" {name}"
        self.host.run(self._damages[name])  # may fail, if earlier damage removed its target
        self._damaged = True

    def _rotation(self, kill_at: int = 0) -> None:
        """A killed rotation is repeated with the same PINs. A refused one is abandoned."""
        subject = self.subject
        if self._rotating:
            subject.pins, subject.earlier_pins = subject.earlier_pins, subject.pins
        outcome = self._call(subject.rotation(), kill_at)
        if outcome == "failed" and not self._rotating:
            subject.pins, subject.earlier_pins = subject.earlier_pins, subject.pins
        self._rotating = outcome == "killed" or (self._rotating and outcome == "failed")

    def _renewal(self, kill_at: int = 0) -> None:
        self._call(self.subject.renewal(), kill_at)

    def _rollback(self, kill_at: int = 0) -> None:
        runs = [each["run"] for each in self.host.converge("journal_info")["runs"]]
        options = rollback_options(self.subject.kind, self.subject.pins[0])
        self._call([("rollback", {**options, "to": self._random.choice(["last", *runs[-3:]])})], kill_at)

    def _kill(self) -> None:
        victim = self._random.choice(["rotation", "renewal", "rollback"])
        step, was_serving = self._random.randint(1, LAST_STEP_TO_KILL_AT), self._seen(self._port)
        self.history[-1] += f" {victim} at {step}"
        getattr(self, "_" + victim)(step)
        wait_for_resumption(self.host)
        if was_serving and victim != "rollback" and not self._damaged and not self._seen(self._port):
            raise AssertionError("httpd was not restarted after the kill.")

    def _call(self, calls: list[Call], kill_at: int) -> str:
        for name, options in calls:
            answer = self.host.module(name, kill_at=kill_at, **options)
            if answer.get("killed") or answer.get("failed"):
                self.history[-1] += f": {answer.get('msg', 'killed')[:100]}"
                return "killed" if answer.get("killed") else "failed"
        return "done"

    def _seen(self, port: int) -> x509.Certificate | None:
        done = self.host.run_tool("served.py", port)
        return served(self.host, pem=done.stdout.decode()) if done.returncode == 0 else None

    def _require_invariants(self) -> None:
        endpoints = without_nulls(inventory_for(self._declared()).endpoints())
        probed = self.host.converge("tls_probe", endpoints=endpoints, scan=False)["endpoints"]
        facts = self.host.converge("crypto_facts")["ansible_facts"]["zlinux_crypto"]
        self._require_agreement(
            dict(evaluation.evaluate("host", facts, probed, evaluation.Expectations([], 0, False), []))
        )
        if failed_logins(self.host):
            raise AssertionError("The token has recorded a failed login attempt.")
        self._require_key()

    def _require_key(self) -> None:
        """While the PIN is unknown a login could fail, so it counts the token's object files instead."""
        kind = self.subject.kind
        if self._rotating:
            public = pkcs11_tool(self.host, kind, "--list-objects", pin=None).count(" Object")
            files = self.host.sh(f"find {FOLDERS[kind]}/ -name 'OB??????' -o -name '*-*.object' | grep -v IDX")
            if len(files.split()) <= public:
                raise AssertionError("The token has no private object left.")
        elif not any(label.startswith("www") for label in private_keys(self.host, kind, self.subject.pins[0])):
            raise AssertionError("The key www is missing from the token.")

    def _require_agreement(self, reported: Record) -> None:
        (endpoint,), seen = reported["endpoints"], self._seen(self._port)
        told = endpoint["certificate"] and endpoint["certificate"]["fingerprint"], endpoint["verdict"] == "down"
        if told != (seen and seen.fingerprint(SHA256()).hex(), not seen) or (not seen and reported["status"] != "fail"):
            raise AssertionError(f"A client sees {seen}, and the report says {reported['status']}: {endpoint}")

    def _require_converging(self) -> None:
        self.history.append("converge")
        if self._rotating:
            self._rotation()
        self._run_site()
        reported = self._run_site()
        if (reported["status"], reported["outcome"]) != ("pass", "unchanged"):
            raise AssertionError(f"The host does not converge: {reported['changes']} {reported['findings']}")
