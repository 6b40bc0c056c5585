# SPDX-License-Identifier: GPL-3.0-or-later
"""The controller's phases of the role `issuance`. Between them the role runs user tasks and publishes challenges."""

import contextlib
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path

from ..module_utils._base.shapes import Record
from ..module_utils._rules.catalogue import finding
from ..plugin_utils import _notes
from ..plugin_utils._calls import baselines
from ..plugin_utils._calls.action import Action
from ..plugin_utils._calls.follow_up import follow_up, save_progress
from ..plugin_utils._declared import key_material
from ..plugin_utils._errors import InputError, at
from ..plugin_utils._files import write
from ..plugin_utils._inventory import issuers
from ..plugin_utils._issuance import needs, order_store, sharing
from ..plugin_utils._issuance.connection import Refused
from ..plugin_utils._issuance.order_store import OrderStore
from ..plugin_utils._issuance.ordering import Orders, Wish
from ..plugin_utils._parts import roles
from ..plugin_utils._parts.work import Work
from ..plugin_utils._step import Step

NOTHING: Record = {"requests": {}, "to_sign": [], "records": [], "answers": [], "web_hosts": []}
NOT_ISSUED = "certificate-not-issued"


class ActionModule(Action):
    def act(self, arguments: Record) -> Record:
        phases = {
            "order": lambda: self._order(Work(**arguments.get("work", {"parts": ["issuance"]}))),
            "collect": lambda: self._collect(arguments["requests"], Work(**arguments["work"])),
            "close": lambda: self._close(arguments["leftovers"]),
        }
        return {"changed": False, **phases[arguments["phase"]]()}

    @cached_property
    def _store(self) -> OrderStore:
        return OrderStore(self.inventory, self.ask)

    def _order(self, work: Work) -> Record:
        """Opens the orders. The `leftovers` to remove afterwards include the challenges that a killed run has left."""
        read = self.ask(roles.issued_certificates(self.inventory))
        if read.get("failed"):
            return read
        held = read["certificates"]
        work = replace(work, ordered=roles.certificates_to_order(self.inventory, work, held))
        if self.check_mode:
            return {**NOTHING, **self._issued(work.ordered), "leftovers": NOTHING, "work": asdict(work)}
        baselines.take(self, work)
        left = self._store.record["unfinished"] or NOTHING
        order = {**NOTHING, "requests": self._requests(work, held)}
        for name, wish in list(order["requests"].items()):
            declared = self.inventory.certificate(name)
            if declared["issuer"] == "acme":
                order = self._with_order(order, Wish(name, wish["request"], wish["installed"]))
            else:
                order["to_sign"] = order["to_sign"] + self._to_sign(declared, wish["request"], wish["installed"])
        if order["answers"]:
            order["web_hosts"] = self._hosts_of({each["name"] for each in order["answers"]})
        leftovers = {
            key: [*order[key], *(each for each in left[key] if each not in order[key])]
            for key in ("records", "web_hosts")
        }
        if any(leftovers.values()):
            self._store.save(unfinished=leftovers)
        files = {key: self.task_file(f"zlinux_{key}") for key in ("sign_request", "acme_dns_add", "acme_dns_remove")}
        return {**order, **files, "changed": bool(order["requests"]), "leftovers": leftovers, "work": asdict(work)}

    def _requests(self, work: Work, held: Record) -> dict[str, Record]:
        """The signing request and the installed chain, by certificate.

        The host already has a request for a first certificate and for new names. This creates those for renewals.
        """

        def needs_request(own: Record) -> bool:
            is_stolen = own["key"]["fingerprint"] in needs.history_of(own, work.stolen_keys).stolen
            return bool(own["pem"] and (is_stolen or not own["request"]))

        renewed = self.inventory.renewals([name for name in work.ordered if needs_request(held[name])])
        requests = {name: held[name]["request"] for name in work.ordered}
        if renewed:
            due = [{**each, "due": True, "stolen_keys": work.stolen_keys or None} for each in renewed]
            step = Step(
                "certificate_renewal", {"certificates": due, "new_key": self.inventory.setting("zlinux_renew_new_key")}
            )
            made = self.ask(step)
            follow_up(self, step, made)
            if made.get("failed"):
                raise InputError(made["msg"])
            requests.update({name: each["request"] for name, each in made["certificates"].items()})
        return {name: {"request": each, "installed": held[name]["pem"]} for name, each in requests.items() if each}

    def _with_order(self, order: Record, wish: Wish) -> Record:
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
            return {**order, "requests": {key: each for key, each in order["requests"].items() if key != name}}
        kind = "records" if settings.challenge == issuers.DNS else "answers"
        return {**order, kind: order[kind] + [each for each in challenges if each not in order[kind]]}

    def _to_sign(self, declared: Record, request: str, installed: str | None) -> list[Record]:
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
        return order_store.request_file(self.inventory, f"-{name}.{ending}")

    def _collect(self, requests: dict[str, Record], work: Work) -> Record:
        """Returns the `work` that installs the CA's replies, followed by the rest of the host's work."""
        replies = {}
        for name, each in requests.items():
            try:
                replies[name] = self._reply(Wish(name, each["request"], each["installed"]))
            except Refused as reason:
                self._refused(name, str(reason))
        work = replace(work, parts=work.parts[1:], waits_for=None, replies=replies)
        if "renewal" not in work.parts:
            first = {name for name in replies if not requests[name]["installed"]}
            waiting = [role for role, each in self.inventory.services.items() if first & each.certificate_names]
            # Renewals come before first certificates, because only a renewal changes a key.
            installing = ["renewal", *(["pkcs11_certificate", *waiting] if first else [])]
            work = replace(work, parts=[*installing, *work.parts], renewing=list(self.inventory.issued_in_run()))
        return {**self._issued(list(replies)), "work": asdict(work)}

    def _issued(self, names: list[str]) -> Record:
        actions, progress = (
            [f"have the CA issue the certificate {name!r}" for name in names],
            _notes.progress_of(self.host),
        )
        progress.changes += actions
        save_progress(self, progress)
        return {"changed": bool(actions), "actions": actions}

    def _reply(self, wish: Wish) -> str:
        if self.inventory.certificate(wish.name)["issuer"] == "acme":
            return Orders(self.inventory, self._store).complete(wish)
        location = self._file(wish.name, "reply")
        if not location.exists():
            raise Refused(
                f"The tasks in zlinux_sign_request wrote no {location}. "
                "They must save the certificate as zlinux_request.reply_file."
            )
        with at(str(location)):
            return key_material.certificates(location.read_bytes())

    def _refused(self, name: str, reason: str) -> None:
        """A refusal fails the run, but does not roll back its other changes."""
        with _notes.progressing(self.host) as progress:
            progress.findings.append(finding(NOT_ISSUED, name, reason))

    def _close(self, leftovers: Record) -> Record:
        """Records that the challenges are removed. A role that runs alone fails here if the CA has refused."""
        if leftovers["records"] or leftovers["web_hosts"]:
            self._store.save(unfinished={})
        findings = [] if self.playbook else _notes.progress_of(self.host).findings
        refused = [f"{each['subject']}: {each['seen']}" for each in findings if each["id"] == NOT_ISSUED]
        return {"failed": bool(refused), "msg": " ".join(refused)}
