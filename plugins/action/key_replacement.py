# SPDX-License-Identifier: GPL-3.0-or-later
"""The controller's phases of `replace_key`, around the renewal that replaces the keys."""

from dataclasses import asdict, replace

from ansible.errors import AnsibleConnectionFailure

from ..module_utils._base.shapes import Record
from ..module_utils._base.x509 import certificates
from ..module_utils._base.x509.certificates import Certificate
from ..module_utils._rules.catalogue import Finding, finding
from ..plugin_utils import _notes, _terminal
from ..plugin_utils._ansible import show
from ..plugin_utils._calls import lease
from ..plugin_utils._calls.action import Action
from ..plugin_utils._inventory import issuers
from ..plugin_utils._issuance import account, authority, sharing
from ..plugin_utils._issuance.connection import Refused
from ..plugin_utils._notes import Theft
from ..plugin_utils._parts.work import Work
from ..plugin_utils._report import result as results
from ..plugin_utils._results import outcomes
from ..plugin_utils._rollout import controller_copies, holdings, stolen_keys
from ..plugin_utils._step import Step


class ActionModule(Action):
    def act(self, arguments: Record) -> Record:
        phases = {
            "choose": lambda: self._choose(Work(**arguments["work"])),
            "retire": self._retire,
            "revoke": self._revoke,
        }
        return {"changed": False, **phases[arguments["phase"]]()}

    def _choose(self, work: Work) -> Record:
        """Returns the `work`, narrowed to the certificates that have or had a stolen key."""
        if _notes.KEYS.get(self.host) is None:
            holdings.read(self, sharing.may_exceed_limit(self.task_vars, self.inventory))
        stolen = stolen_keys.of_run(self.inventory.setting("zlinux_replace_keys"), self.host)
        sharing.require_within_limit(self.host, stolen)
        held = _notes.certificates_of(self.host)
        chosen = [each for each in held if {each["key"], each["import_key"], *each["earlier_keys"]} & set(stolen)]
        in_use = {each["name"]: each["is_installed"] and each["key"] in stolen for each in chosen}
        _notes.THEFT.set(self.host, Theft(stolen, in_use))
        if self.task_vars["ansible_check_mode"]:
            with _notes.progressing(self.host) as progress:
                progress.changes += [self._prediction(name) for name in in_use if in_use[name]]
        if not chosen:  # only its zlinux_endpoints could still serve such a key
            verifies = "verify" in work.parts and self.inventory.foreign_endpoints()
            work = replace(work, parts=["verify"] if verifies else [])
        return {"work": asdict(replace(work, renewing=list(in_use), stolen_keys=stolen))}

    def _prediction(self, name: str) -> str:
        is_by_acme = self.inventory.certificate(name)["issuer"] == "acme"
        steps = ["replace", *["destroy"] * ("destroy_keys" in self.inventory.consent())]
        return f"{' and '.join(steps)} the key of the certificate {name!r}{', and revoke it' * is_by_acme}"

    def _retire(self) -> Record:
        """Tells every host of the theft and searches it, since any may have a copy, or be given one later."""
        theft = _notes.THEFT.get(self.host)
        if not (theft and _notes.RESULT.get(self.host)):
            return {}
        theft.listeners = self._listeners_with(theft.keys)
        served = theft.keys if theft.listeners is None else [each["key"] for each in theft.listeners]
        answer = self._on_host(theft, stolen_keys=theft.keys, served=served)
        _notes.THEFT.set(self.host, replace(theft, remains=answer.get("stolen")))
        return {"changed": bool(answer.get("actions"))}

    def _listeners_with(self, keys: list[str]) -> list[Record] | None:
        """The listeners that serve one of the keys. None unless every port was probed."""
        found = self._answer_of(Step("listeners_info", self.inventory.discovery()))
        if found.get("failed") or not found["is_complete"]:
            return None
        served = ((each, (each["certificate"] or {}).get("key_fingerprint")) for each in found["listeners"])
        return [
            {"key": key, "place": f"port {each['port']} ({each['config'] or each['process'] or 'unknown program'})"}
            for each, key in served
            if key in keys
        ]

    def _revoke(self) -> Record:
        """Revokes the certificates that no host needs any more. Every host has retired its keys by now."""
        theft = _notes.THEFT.get(self.host) or Theft([], {})
        revoked: list[str] = []
        found, states = self._replaced_earlier(theft), (theft.remains or {}).items()
        for key, state in (each for each in states if not (self.check_mode and each[1]["waiting"])):
            for fingerprint, each in state["unrevoked"].items():
                problem = self._revoked(key, each)
                found += [problem] if problem else []
                revoked += [] if problem else [fingerprint]
            places = dict.fromkeys(each["place"] for each in stolen_keys.still_serving(self.host, key))
            found += [finding("stolen-key-served", key, f"It is served on {', '.join(places)}.")] if places else []
            copies = [*state["copies"], *controller_copies.copies_of(key, self.inventory, self.host)]
            if copies and not state["waiting"]:
                found.append(finding("stolen-key-remains", key, "\n".join(["It is still in:", *copies])))
        if revoked and not self.check_mode:
            self._on_host(theft, revoked=revoked)
        self._add_to_result(found)
        for each in found:
            heading = f"{self.host}: {each['title']} ({each['subject']})"
            show(_terminal.joined([heading, *("  " + line for line in each["seen"].splitlines())]))
        result = _notes.RESULT.get(self.host)
        concluded = {**outcomes.summary(result), "outcome": result.get("outcome")} if result else {}
        return {**concluded, "changed": bool(revoked)}

    def _replaced_earlier(self, theft: Theft) -> list[Finding]:
        """A finding for each named certificate whose key an earlier run has replaced already."""
        words = self.inventory.setting("zlinux_replace_keys")
        done = [name for name, is_in_use in theft.in_use.items() if not is_in_use and name in words]
        return [
            finding("key-not-replaced", each["name"], f"Its present key is {each['key']}.")
            for each in _notes.certificates_of(self.host)
            if each["name"] in done
        ]

    def _revoked(self, key: str, unrevoked: Record) -> Finding | None:
        """Revokes a certificate, or else returns the finding that says why not."""
        name, leaf = unrevoked["certificate"], certificates.from_pem(unrevoked["pem"])[0]
        declared, about = self.inventory.certificate(name), leaf.describe()
        needed = stolen_keys.still_needed_by(key, {**declared, "names": leaf.names}, self.task_vars)
        why, severity = "Ask its CA to revoke it.", None
        if needed:
            why = f"Revoking it now would break sites: {'; '.join(needed)}."
        elif unrevoked["file"]:
            why = f"It is in {unrevoked['file']}, and was never served here. {why}"
        elif declared["issuer"] == "acme":
            try:
                if not self.check_mode:
                    self._by_acme(leaf)
                self._add_to_result([], [f"have the CA revoke the certificate with serial {about['serial']}"])
                return None
            except Refused as refusal:
                is_anothers = refusal.status in (403, 404) or refusal.kind in ("malformed", "accountDoesNotExist")
                why, severity = f"{why} The ACME CA did not: {refusal}", None if is_anothers else "error"
        details = [f"Serial: {about['serial']}", f"Issuer: {about['issuer']}", f"Subject: {about['subject']}"]
        details += [f"Names: {', '.join(about['names'])}", f"Valid to: {about['not_after']}"]
        details += [f"SHA-256: {about['fingerprint']}", f"Key's SHA-256: {key}", "Reason: keyCompromise (1)"]
        return finding("certificate-not-revoked", name, "\n".join([why, *details]), severity)

    def _by_acme(self, leaf: Certificate) -> None:
        pem = account.stored_key(self.inventory)
        if not pem:
            raise Refused("The controller has no account key.", "accountDoesNotExist")
        with authority.opened(issuers.acme(self.inventory), pem) as ca:
            ca.log_in(may_register=False)
            ca.revoke(leaf)

    def _on_host(self, theft: Theft, **options: object) -> Record:
        certificates = self.inventory.renewals(list(theft.in_use))
        answer = self._answer_of(Step("stolen_key", {"certificates": certificates, **options}))
        if answer.get("actions") and not self.check_mode:
            lease.release(self)
        return answer

    def _answer_of(self, step: Step) -> Record:
        """Runs the step. A failure becomes the host's finding, so that the others go on and the report is written."""
        try:
            answer = self.ask(step)
        except AnsibleConnectionFailure:
            answer = {"failed": True, "msg": "The host can no longer be reached."}
        failure = [finding("run-failed", None, answer["msg"])] if answer.get("failed") else []
        self._add_to_result(failure, answer.get("actions", []))
        return answer

    def _add_to_result(self, findings: list[Finding], changes: list[str] | None = None) -> None:
        result = _notes.RESULT.get(self.host)
        if result and (findings or changes):
            is_check = self.check_mode
            listed = result.setdefault("drift", []) if is_check else result["changes"]
            listed += [each for each in changes or [] if each not in listed]
            if changes and result.get("outcome") in ("unchanged", "in-sync"):
                result["outcome"] = "drifted" if is_check else "changed"
            results.add_findings(result, findings)
            outcomes.save(self.report_folder, result, "replace_key")
