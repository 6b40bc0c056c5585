# SPDX-License-Identifier: GPL-3.0-or-later
"""The controller's steps of the role `issuance`. Between them the role runs user tasks and publishes challenges."""

import contextlib
from pathlib import Path

from ..module_utils._rules.catalogue import finding
from ..modules.issuance import DOCUMENTATION
from ..plugin_utils._errors import InputError, at
from ..plugin_utils._inventory import issuers, key_material
from ..plugin_utils._inventory.variables import without_nulls
from ..plugin_utils._issuance import needs, order_store, sharing
from ..plugin_utils._issuance.connection import Refused
from ..plugin_utils._issuance.order_store import OrderStore
from ..plugin_utils._issuance.ordering import Orders, Wish
from ..plugin_utils._report.store import write
from ..plugin_utils._rollout import schedule, this_run
from ..plugin_utils._rollout.actions import ChangeAction, Result

NOTHING: Result = {"requests": {}, "first": [], "to_sign": [], "records": [], "answers": [], "web_hosts": []}


class ActionModule(ChangeAction):
    def act(self, arguments: Result) -> Result:
        options = self.documented_options(DOCUMENTATION)
        self._store = OrderStore(self.inventory, self.host, self.execute_leased)
        return {"changed": False, **getattr(self, "_" + options["step"])(options)}

    def _order(self, options: Result) -> Result:
        """Also lists the challenges that a killed run left in DNS or on a web server, so that this run removes them."""
        declared = self.inventory.issued_in_run()
        references = [self.inventory.certificate_reference(name) for name in declared]
        read = self.execute({"certificates": without_nulls(references)}, "zlinux.crypto.pkcs11_certificate_info")
        if read.get("failed"):
            return read
        held = read["certificates"]
        wanting = needs.needing_certificate(self.inventory, held, options["renewal"])
        this_run.note("to-order", self.host, wanting)
        if self._task.check_mode:
            actions = [f"have the CA issue the certificate {name!r}" for name in wanting]
            self.note_changes(actions)
            return {**NOTHING, "changed": bool(actions), "actions": actions, "leftovers": NOTHING}
        left = self._store.record["unfinished"] or NOTHING
        work = {**NOTHING, "requests": self._requests(wanting, held)}
        work["first"] = [name for name in work["requests"] if not held[name]["pem"]]
        for name, request in list(work["requests"].items()):
            if declared[name]["issuer"] == "acme":
                work = self._with_order(work, Wish(name, request, held[name]["pem"]))
            else:
                work["to_sign"] = work["to_sign"] + self._to_sign(declared[name], request, held[name]["pem"])
        if work["answers"]:
            work["web_hosts"] = self._hosts_of({each["name"] for each in work["answers"]})
        leftovers = {
            key: [*work[key], *(each for each in left[key] if each not in work[key])]
            for key in ("records", "web_hosts")
        }
        if any(leftovers.values()):
            self._store.save(unfinished=leftovers)
            this_run.note("has-challenges", self.host, [])
        this_run.note("installed", self.host, [[name, held[name]["pem"]] for name in work["requests"]])
        files = {key: self.task_file(f"zlinux_{key}") for key in ("sign_request", "acme_dns_add", "acme_dns_remove")}
        return {**work, **files, "changed": bool(work["requests"]), "leftovers": leftovers}

    def _requests(self, wanting: list[str], held: Result) -> dict[str, str]:
        """The host already has a request for a first certificate and for new names. This creates those for renewals."""
        is_stolen = {
            name: held[name]["key"]["fingerprint"] in needs.history_of(self.inventory, name, held).stolen
            for name in wanting
        }
        renewed = [name for name in wanting if held[name]["pem"] and (is_stolen[name] or not held[name]["request"])]
        due = [{**each, "due": True} for each in self.inventory.certificates() if each["name"] in renewed]
        if due:
            options = {"certificates": without_nulls(due), "new_key": bool(self.setting("zlinux_renew_new_key"))}
            made = self.call(options, "zlinux.crypto.certificate_renewal")
            if made.get("failed"):
                raise InputError(made["msg"])
            held = {**held, **made["certificates"]}
        return {name: held[name]["request"] for name in wanting if held[name]["request"]}

    def _with_order(self, work: Result, wish: Wish) -> Result:
        name, settings = wish.name, issuers.acme(self.inventory)
        try:
            if settings.challenge == issuers.HTTP and "restart_services" not in self.inventory.consent():
                raise Refused(
                    "Answering http-01 reloads the web server, which needs restart_services. "
                    "Add that to zlinux_allow, or use dns-01."
                )
            challenges = Orders(self.inventory, self._store).open(wish)
        except Refused as reason:
            self._refused(name, str(reason))
            return {**work, "requests": {key: each for key, each in work["requests"].items() if key != name}}
        kind = "records" if settings.challenge == issuers.DNS else "answers"
        return {**work, kind: work[kind] + [each for each in challenges if each not in work[kind]]}

    def _to_sign(self, declared: Result, request: str, installed: str | None) -> list[Result]:
        """The request to sign. Empty if an interrupted run already got a usable reply."""
        file, reply_file = (self._file(declared["name"], ending) for ending in ("csr", "reply"))
        with contextlib.suppress(InputError, OSError):
            if needs.is_improvement(key_material.certificates(reply_file.read_bytes()), request, installed):
                return []
        write(file, request)
        reply_file.unlink(missing_ok=True)
        about = {"name": declared["name"], "names": declared["names"], "pem": request}
        return [{**about, "file": str(file), "reply_file": str(reply_file)}]

    def _hosts_of(self, names: set[str]) -> list[str]:
        """This host, and every other in the inventory that the CA's request for one of the names could reach."""
        others = sharing.declared_by(
            self.task_vars, (each for each in self.task_vars["groups"]["all"] if each != self.host)
        )
        found = (host for host, each in others if each.get("issuer") == "acme" and names & each["names"])
        return [self.host, *dict.fromkeys(found)]

    def _file(self, name: str, ending: str) -> Path:
        return order_store.request_file(self.inventory, self.host, f"-{name}.{ending}")

    def _collect(self, options: Result) -> Result:
        issued = []
        for name, request in options["order"]["requests"].items():
            try:
                this_run.note("reply", self.host, [[name, self._reply(name, request)]])
                issued.append(name)
            except Refused as reason:
                self._refused(name, str(reason))
        actions = [f"have the CA issue the certificate {name!r}" for name in issued]
        self.note_changes(actions)
        first = set(issued) & set(options["order"]["first"])
        waiting = [role for role, each in self.inventory.services.items() if first & each.certificate_names]
        roles = ["pkcs11_certificate", *waiting] if first else []
        return {"changed": bool(issued), "actions": actions, "role_sequence": schedule.role_sequence(roles)}

    def _reply(self, name: str, request: str) -> str:
        if self.inventory.certificate(name)["issuer"] == "acme":
            installed = dict(this_run.notes("installed", self.host))[name]
            return Orders(self.inventory, self._store).complete(Wish(name, request, installed))
        location = self._file(name, "reply")
        if not location.exists():
            raise Refused(
                f"The tasks in zlinux_sign_request wrote no {location}. "
                "They must save the certificate as zlinux_request.reply_file."
            )
        with at(str(location)):
            return key_material.certificates(location.read_bytes())

    def _refused(self, name: str, reason: str) -> None:
        """A refusal fails the run, but does not roll back its other changes."""
        this_run.note("unissued", self.host, [finding("certificate-not-issued", name, reason)])

    def _close(self, _options: Result) -> Result:
        if not self._task.check_mode and this_run.has("has-challenges", self.host):
            self._store.save(unfinished=None)
        refused = [] if "__zlinux_playbook" in self.task_vars else this_run.notes("unissued", self.host)
        return {"failed": bool(refused), "msg": " ".join(f"{each['subject']}: {each['seen']}" for each in refused)}
