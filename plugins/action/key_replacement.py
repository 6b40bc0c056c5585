# SPDX-License-Identifier: GPL-3.0-or-later
"""The controller's steps of `replace_key`, around the renewal that replaces the keys."""

from collections.abc import Callable

from ansible.errors import AnsibleConnectionFailure
from ansible.utils.display import Display

from ..module_utils._base.x509 import certificates
from ..module_utils._base.x509.certificates import Certificate
from ..module_utils._rules.catalogue import Finding, finding
from ..modules.key_replacement import DOCUMENTATION
from ..plugin_utils import _terminal
from ..plugin_utils._inventory import issuers
from ..plugin_utils._inventory.variables import without_nulls
from ..plugin_utils._issuance import account, authority, sharing
from ..plugin_utils._issuance.connection import Refused
from ..plugin_utils._report import result as results
from ..plugin_utils._rollout import controller_copies, holdings, outcomes, stolen_keys, this_run
from ..plugin_utils._rollout.actions import ChangeAction, Result

ON_HOST, LISTENERS = "zlinux.crypto.stolen_key", "zlinux.crypto.discovery"


class ActionModule(ChangeAction):
    def act(self, arguments: Result) -> Result:
        options = self.documented_options(DOCUMENTATION)
        self._dest = options["dest"]
        return {"changed": False, **getattr(self, "_" + options["step"])()}

    def _choose(self) -> Result:
        if not this_run.has("held", self.host):
            holdings.read(self, sharing.may_exceed_limit(self.task_vars, self.inventory))
        stolen = stolen_keys.of_run(self.setting("zlinux_replace_keys"), self.host)
        sharing.require_within_limit(self.host, stolen)
        held = this_run.notes("held", self.host)
        chosen = [each for each in held if {each["key"], each["import_key"], *each["earlier_keys"]} & set(stolen)]
        in_use = {each["name"]: each["is_installed"] and each["key"] in stolen for each in chosen}
        this_run.note("replacing", self.host, [{"keys": stolen, "certificates": in_use}])
        if not (chosen or self.inventory.foreign_endpoints()):
            this_run.note("not-concerned", self.host, [])
        if self.task_vars["ansible_check_mode"]:
            self.note_changes([self._prediction(name) for name in in_use if in_use[name]])
        return {"certificates": list(in_use)}

    def _prediction(self, name: str) -> str:
        is_by_acme = self.inventory.certificate(name)["issuer"] == "acme"
        steps = ["replace", *["destroy"] * ("destroy_keys" in self.inventory.consent())]
        return f"{' and '.join(steps)} the key of the certificate {name!r}{', and revoke it' * is_by_acme}"

    def _retire(self) -> Result:
        """Every host learns of the theft and is searched, since any may have a copy, or be given one later."""
        chosen = this_run.notes("replacing", self.host)
        if not (chosen and outcomes.latest(self.host)):
            return {}
        keys = chosen[-1]["keys"]
        serving = self._listeners_with(keys)
        if serving is not None:
            this_run.note("serving-stolen", self.host, serving)
        served = keys if serving is None else [each["key"] for each in serving]
        answer = self._on_host(stolen_keys=keys, served=served)
        if not answer.get("failed"):
            this_run.note("replaced", self.host, [answer["stolen"]])
        return {"changed": bool(answer.get("actions"))}

    def _listeners_with(self, keys: list[str]) -> list[Result] | None:
        """None unless every port was probed."""
        found = self._answer_of(lambda: self.execute(without_nulls(self.inventory.discovery()), LISTENERS))
        if found.get("failed") or any("was not probed" in each for each in found["problems"]):
            return None
        served = ((each, (each["certificate"] or {}).get("key_fingerprint")) for each in found["listeners"])
        return [
            {"key": key, "place": f"port {each['port']} ({each['config'] or each['process'] or 'unknown program'})"}
            for each, key in served
            if key in keys
        ]

    def _revoke(self) -> Result:
        """Every host has retired its keys by now."""
        revoked: list[str] = []
        found = list(self._not_again())
        states = (item for each in this_run.notes("replaced", self.host) for item in each.items())
        for key, state in (each for each in states if not (self._task.check_mode and each[1]["waiting"])):
            for fingerprint, each in state["unrevoked"].items():
                problem = self._revoked(key, each)
                found += [problem] if problem else []
                revoked += [] if problem else [fingerprint]
            places = dict.fromkeys(each["place"] for each in stolen_keys.still_serving(self.host, key))
            found += [finding("stolen-key-served", key, f"It is served on {', '.join(places)}.")] if places else []
            copies = [*state["copies"], *controller_copies.copies_of(key, self.inventory, self.host)]
            if copies and not state["waiting"]:
                found.append(finding("stolen-key-remains", key, "\n".join(["It is still in:", *copies])))
        if revoked and not self._task.check_mode:
            self._on_host(revoked=revoked)
        self._add_to_result(found)
        for each in found:
            heading = f"{self.host}: {each['title']} ({each['subject']})"
            Display().display(_terminal.joined([heading, *("  " + line for line in each["seen"].splitlines())]))
        result = outcomes.latest(self.host)
        concluded = {**outcomes.summary(result), "outcome": result.get("outcome")} if result else {}
        return {**concluded, "changed": bool(revoked)}

    def _not_again(self) -> list[Finding]:
        chosen, words = this_run.notes("replacing", self.host), self.setting("zlinux_replace_keys")
        done = [name for each in chosen[-1:] for name, key in each["certificates"].items() if not key and name in words]
        return [
            finding("key-not-replaced", each["name"], f"Its present key is {each['key']}.")
            for each in this_run.notes("held", self.host)
            if each["name"] in done
        ]

    def _revoked(self, key: str, unrevoked: Result) -> Finding | None:
        """Returns why not."""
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
                if not self._task.check_mode:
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

    def _on_host(self, **options: object) -> Result:
        arguments = {"certificates": without_nulls(self.inventory.renewals()), **options}
        answer = self._answer_of(lambda: self.execute_leased(arguments, ON_HOST))
        if answer.get("actions") and not self._task.check_mode:
            self.release_lease({})
        return answer

    def _answer_of(self, call: Callable[[], Result]) -> Result:
        """A failure is the host's finding, so that the others go on and the report is written."""
        try:
            answer = call()
        except AnsibleConnectionFailure:
            answer = {"failed": True, "msg": "The host can no longer be reached."}
        failure = [finding("run-failed", None, answer["msg"])] if answer.get("failed") else []
        self._add_to_result(failure, answer.get("actions", []))
        return answer

    def _add_to_result(self, findings: list[Finding], changes: list[str] | None = None) -> None:
        result = outcomes.latest(self.host)
        if result and (findings or changes):
            is_check = self._task.check_mode
            listed = result.setdefault("drift", []) if is_check else result["changes"]
            listed += [each for each in changes or [] if each not in listed]
            if changes and result.get("outcome") in ("unchanged", "in-sync"):
                result["outcome"] = "drifted" if is_check else "changed"
            results.add_findings(result, findings)
            outcomes.save(self._dest, result, "replace_key")
