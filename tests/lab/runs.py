"""Two ways to do a playbook's work on a web host, which give the same keys of the host's result.

`by_modules` takes a quarter of the time. It is for a feature's further cases, once one has gone `by_playbook`. It has
no survey, hooks, findings or report, installs nothing, and does not roll back the earlier roles of a run that fails.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ansible_collections.zlinux.crypto.plugins.module_utils._base.x509 import certificates, life
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger.lease import new_run_id
from ansible_collections.zlinux.crypto.plugins.module_utils._proof.probe import ENDPOINT_OPTIONS
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from ansible_collections.zlinux.crypto.plugins.plugin_utils._inventory import backups, settings
from ansible_collections.zlinux.crypto.plugins.plugin_utils._inventory.variables import without_nulls

from .remote import Host, Record, playbook
from .steps import inventory_for

Way = Callable[..., Record]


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
        getattr(run, book)()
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
    """It has a method for each playbook."""

    def __init__(self, host: Host, work: Path, declared: Record, check: bool) -> None:
        self.host, self.work, self.declared, self.check = host, work, declared, check
        self.id, self.inventory = new_run_id(), inventory_for("apache", declared, work)
        self.answers: list[Record] = []
        self.certificates: Record = {}  # as the last module that describes them found them

    def site(self) -> None:
        roles = self.inventory.roles()
        if "pkcs11_token" in roles:
            self._call("pkcs11_token", tokens=self.inventory.tokens())
        if "pkcs11_certificate" in roles:
            self._call("pkcs11_certificate", certificates=self.inventory.certificates())
        for role in (each for each in roles if each in self.inventory.services):
            self._serve(role)
        if "retirement" in roles:
            self._call("retirement", **self.inventory.retirement())

    def renew_certificate(self) -> None:
        due = self.inventory.renewals()
        wishes = self._given("renew", "within_days", "new_key")
        self._call("certificate_renewal", certificates=due, by_life=wishes["within_days"] is None, **wishes)
        others, wishes = self.inventory.other_endpoints(), self._given("renew", "destroy_old_key")
        self._call("certificate_confirmation", certificates=due, endpoints=others, **wishes)

    def replace_key(self) -> None:
        """For this host alone, and without revoking."""
        references = self.inventory.certificate_references(with_pin=False)
        held = self._call("pkcs11_certificate_info", certificates=references)["certificates"]
        leaves = {name: certificates.from_pem(held[name]["pem"])[0] for name in self._setting("replace_keys")}
        named = (life.keys_named(leaf, life.History(**held[name]["history"])) for name, leaf in leaves.items())
        stolen = [key for keys in named for key in keys]
        chosen = {"keys": stolen, "certificates": list(leaves)}
        self.inventory = inventory_for("apache", self.declared, self.work, {"replacing": [chosen]})
        self.renew_certificate()
        self._call("stolen_key", certificates=self.inventory.renewals(), stolen_keys=stolen)

    def rotate_pin(self) -> None:
        self._call("pkcs11_pin", tokens=self.inventory.tokens_to_rotate())

    def rollback(self) -> None:
        held = {"tokens": self.inventory.tokens(), "certificates": self.inventory.certificate_references()}
        self._call("rollback", **held, **self._given("rollback", "to"))

    def restore_token(self) -> None:
        tokens, texts = self.inventory.tokens_to_rotate(), backups.archives(self.inventory)
        archived = (each for each in tokens if each["name"] in texts)
        keys = {each["name"]: backups.keys(texts[each["name"]], each, None).as_option() for each in archived}
        held = {"tokens": tokens, "certificates": self.inventory.certificate_references(with_pin=False)}
        wishes = self._given("restore", "backups", "discard_newer")
        self._call("pkcs11_token_restore", archives=texts, archive_keys=keys, **held, **wishes)

    def end(self) -> None:
        if not self.check:
            self.host.converge("lease", run={"id": self.id}, keep_runs=self._setting("journal_keep"))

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

    def _serve(self, role: str) -> None:
        steps = inventory_for(role, self.declared, self.work).services[role].steps([])
        calls = next(steps)
        while True:
            answers = [self._call(module, **options) for module, options in calls]
            try:
                calls = steps.send(answers)
            except StopIteration:
                return

    def _call(self, module: str, /, **options: Any) -> Record:
        run = {"id": self.id, "allow": self.inventory.consent(), "drain_seconds": self._setting("drain_seconds")}
        of_run: Record = {} if module.endswith("_info") else {"run": run}
        self.answers.append(self.host.module(module, check=self.check, **without_nulls(options), **of_run))
        if self.answers[-1].get("failed") or self.answers[-1].get("killed"):
            raise Failed(self.answers[-1].get("msg", f"{module} was killed"))
        self.certificates = self.answers[-1].get("certificates", self.certificates)
        return self.answers[-1]

    def _setting(self, name: str) -> Any:
        return settings.value(f"zlinux_{name}", self.declared.get)

    def _given(self, prefix: str, *options: str) -> Record:
        return {option: self.declared.get(f"zlinux_{prefix}_{option}") for option in options}
