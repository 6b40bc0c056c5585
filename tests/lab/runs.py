"""Two ways to do a playbook's work on a web host, which give the same keys of the host's result.

`by_modules` takes a quarter of the time. It is for a feature's further cases, once one has gone `by_playbook`. It has
no hooks, findings or report, installs no package that a service does not ask for, and does not roll back a failed run.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ansible_collections.zlinux.crypto.plugins.module_utils._base.x509 import certificates, life
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger.lease import new_run_id
from ansible_collections.zlinux.crypto.plugins.module_utils._proof.probe import ENDPOINT_OPTIONS
from ansible_collections.zlinux.crypto.plugins.plugin_utils._ansible import without_nulls
from ansible_collections.zlinux.crypto.plugins.plugin_utils._calls.preparation import prepared
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from ansible_collections.zlinux.crypto.plugins.plugin_utils._parts import playbooks, table
from ansible_collections.zlinux.crypto.plugins.plugin_utils._parts.work import Work
from ansible_collections.zlinux.crypto.plugins.plugin_utils._step import Step

from .remote import Host, Record, playbook
from .steps import drive, inventory_for

Way = Callable[..., Record]
OF_SITE = ("pkcs11_token", "pkcs11_certificate", "retirement")
LEFT_OUT = ("pkcs11_token_backup", "serving_info", "restored_verification")


class Failed(AssertionError):
    """A module failed."""


def by_playbook(host: Host, work: Path, book: str, declared: Record, check: bool = False) -> Record:
    done = playbook(work, {host.name: declared}, f"zlinux.crypto.{book}", *["--check"] * check)
    if done.status != 0:
        raise AssertionError(f"{book} ended with {done.status}: {done.host()['findings']}")
    return done.host()


def by_modules(host: Host, work: Path, book: str, declared: Record, check: bool = False) -> Record:
    run = _Run(host, work, declared, check)
    try:
        run.do(book)
    finally:
        run.end()
    changes, pending, seen = (list(run.gathered(key)) for key in ("actions", "pending", "client_changes"))
    outcome = ("drifted" if changes or pending else "in-sync") if check else "changed" if changes else "unchanged"
    is_served = not check and book != "rollback" and not run.answers[-1].get("needs_site")
    result: Record = {"run": run.id, "outcome": outcome, "changes": [] if check else changes, "client_changes": seen}
    result["requests"] = {name: it["request"] for name, it in run.certificates.items() if it["request"]}
    return {**result, "endpoints": run.verified_endpoints() if is_served else []}


def failure(host: Host, work: Path, book: str, declared: Record) -> str:
    """The message with which `by_modules` fails."""
    try:
        result = by_modules(host, work, book, declared)
    except (Failed, InputError) as error:
        return str(error)
    raise AssertionError(f"{book} did not fail: {result}")


class _Run:
    """It runs the playbook's own steps, each by itself."""

    def __init__(self, host: Host, work: Path, declared: Record, check: bool) -> None:
        self.host, self.check, self.id = host, check, new_run_id()
        self.inventory = inventory_for(declared, work)
        self.answers: list[Record] = []
        self.certificates: Record = {}  # as the last step that describes them found them

    def do(self, book: str) -> None:
        inventory, work = self.inventory, Work([], peers=[], renewing=self.inventory.chosen_for_renewal())
        if book == "site":
            parts = [each for each in inventory.roles() if each in (*OF_SITE, *inventory.services)]
        else:
            parts = ["renewal" if book in ("renew_certificate", "replace_key") else book]
        if book == "replace_key":
            work = self._with_stolen_keys(work)
        for part in parts:
            for step in drive(table.steps_of(part, inventory, work), partial(self._run, part)):
                self._run(part, step)
        if book == "replace_key":  # on this host alone, and without revoking
            options = {"certificates": inventory.renewals(work.renewing), "stolen_keys": work.stolen_keys}
            self._run(book, Step("stolen_key", options))

    def end(self) -> None:
        if not self.check:
            self.host.converge("lease", run={"id": self.id}, **playbooks.releasing(self.inventory).options)

    def gathered(self, key: str) -> Iterator[Any]:
        return (item for answer in self.answers for item in answer.get(key, []))

    def verified_endpoints(self) -> list[Record]:
        asked = [{key: each.get(key) for key in ENDPOINT_OPTIONS} for each in self.inventory.endpoints()]
        found = (
            self.host.converge("tls_probe", endpoints=without_nulls(asked), scan=False)["endpoints"] if asked else []
        )
        for each in (each for each in found if not each["awaiting_certificate"]):
            is_another = each["expected_certificate"] not in (None, (each["certificate"] or {}).get("fingerprint"))
            if each["failed_handshakes"] or each["stopped_by"] or each["expect"] in each["refuted"] or is_another:
                raise AssertionError(f"An endpoint is not as it was declared: {each}")
        return list(found)

    def _with_stolen_keys(self, work: Work) -> Work:
        references = self.inventory.certificate_references(with_pin=False)
        held = self._run("replace_key", Step("pkcs11_certificate_info", {"certificates": references}))["certificates"]
        names = self.inventory.setting("zlinux_replace_keys")
        leaves = {name: certificates.from_pem(held[name]["pem"])[0] for name in names}
        named = (life.keys_named(leaf, life.History(**held[name]["history"])) for name, leaf in leaves.items())
        return replace(work, renewing=list(leaves), stolen_keys=[key for keys in named for key in keys])

    def _run(self, part: str, step: Step) -> Record:
        if step.name in LEFT_OUT or (step.name == "packages" and part not in self.inventory.services):
            return {}
        inventory = self.inventory
        run = {"id": self.id, "allow": inventory.consent(), "drain_seconds": inventory.setting("zlinux_drain_seconds")}
        of_run: Record = {} if step.name.endswith("_info") else {"run": run}
        options = without_nulls(prepared(step, self.check).options)
        answer = self.host.module(step.name, check=self.check, **options, **of_run)
        self.answers.append(answer)
        if answer.get("failed") or answer.get("killed"):
            raise Failed(answer.get("msg", f"{step.name} was killed"))
        self.certificates = answer.get("certificates", self.certificates)
        return answer
