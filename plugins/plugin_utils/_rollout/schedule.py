# SPDX-License-Identifier: GPL-3.0-or-later
"""How a playbook goes through a fleet: what runs on a host, in which batches, and when to stop."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from .._errors import InputError, at, mistakes_of
from .._inventory import backups, names, settings
from .._inventory.resolver import Inventory
from .._inventory.roles import DESCRIPTIONS, SPECS
from .._issuance import account
from . import this_run

Variables = Mapping[str, Any]

# The role cipher_suites only sets a fact. It runs last, so that the roles before it can be skipped.
SERVICE_ROLES = ("db2", *DESCRIPTIONS, "vse", "issuance", "retirement", "monitor", "cipher_suites")
SITE_ROLES = [role for role in SPECS if role != "benchmark"]
BENEATH_TOKENS = ("zcrypt", "opencryptoki")
HOOKS = ("before", "after")
TASK_FILES = [
    f"zlinux_{each}" for each in ("before_host", "after_host", "sign_request", "acme_dns_add", "acme_dns_remove")
]
TAG = "zlinux"


class Job(NamedTuple):
    gated: bool = True  # a canary goes first, each host is verified, and a failure stops the rest
    disturbs: bool = True  # so the hooks run
    restores_for: tuple[str, ...] = ()  # "failure" of a task, or a "finding" of the verification


JOBS = {
    "site": Job(restores_for=("failure", "finding")),
    # A finding about something else is no reason to serve a certificate that is about to expire.
    "renew_certificate": Job(restores_for=("failure",)),
    "replace_key": Job(restores_for=("failure",)),
    "rotate_pin": Job(),
    "unlock_pin": Job(),
    "restore_token": Job(),
    "backup_token": Job(gated=False, disturbs=False),
    # It is run when a service is failing, which must not stop it.
    "restore_key_file": Job(gated=False, disturbs=False),
    # Afterwards the inventory no longer describes the host, so there is nothing to verify it against.
    "rollback": Job(gated=False),
}


def job_of(variables: Variables) -> Job:
    return JOBS[variables.get("__zlinux_playbook", "site")]


def plan(variables: Variables, inventory: Inventory, find_tasks: Callable[[str], str | None]) -> dict[str, Any]:
    """Checks all of the host's variables first."""
    job, checking = job_of(variables), variables["ansible_check_mode"]
    declared: list[str] = []
    mistakes = mistakes_of(
        partial(names.require_known, variables, inventory),
        lambda: declared.extend(inventory.roles()),
        partial(_require_inputs, variables.get("__zlinux_playbook", "site"), inventory),
        partial(settings.batch_sizes, inventory.variable),
        *(partial(find_tasks, name) for name in TASK_FILES),
        partial(_require_means_to_order, variables.get("__zlinux_playbook", "site"), inventory),
    )
    mistakes += names.wrong_types([*declared, "verify"] if not mistakes else SITE_ROLES, inventory, mistakes)
    if mistakes:
        raise InputError(*mistakes)
    hooks = {moment: find_tasks(f"zlinux_{moment}_host") for moment in HOOKS}
    has_archives = variables.get("__zlinux_playbook") == "restore_token" and bool(backups.archives(inventory))
    return {
        "has_archives": has_archives,
        "beneath_tokens": role_sequence([role for role in declared if role in BENEATH_TOKENS and has_archives]),
        "issues": bool(inventory.issued_in_run()),
        "roles": [role for role in declared if _is_chosen(role, variables)],
        "verifies": job.gated and not checking and _is_chosen("verify", variables),
        **{moment: [path] if path and job.disturbs and not checking else [] for moment, path in hooks.items()},
        "canaries": settings.value("zlinux_canary_size", inventory.variable) if job.gated and not checking else 0,
        "batches": settings.batch_sizes(inventory.variable),
    }


def phases(roles: list[str]) -> dict[str, list[str]]:
    services = [role for role in roles if role in SERVICE_ROLES]
    stack = [role for role in roles if role not in services]
    return {"stack": role_sequence(stack), "services": role_sequence(services)}


def role_sequence(roles: list[str]) -> list[str]:
    """Each role, preceded by those that run before it.

    Ansible merges equal loop items across hosts and runs them in order of first appearance, which for hosts with
    different roles is not each host's own order. Items that carry their predecessors merge only where that is safe.
    """
    return [" > ".join(roles[: position + 1]) for position in range(len(roles))]


def tags(variables: Variables) -> list[str]:
    """Of all the tasks. A role that is skipped is left out, or skipping it would skip everything."""
    return [TAG, *(name for name in _role_tags(variables) if name not in variables.get("ansible_skip_tags", ()))]


def tag(variables: Variables) -> str:
    return next((name for name in _asked_roles(variables) if name in tags(variables)), TAG)


def batches() -> list[str]:
    """Hosts that did not answer at the head of the list cannot be canaries, so the first batch grows by them."""
    settled = _settings()
    canaries = [str(settled["canaries"] + len(this_run.hosts_with("missed")))] if settled["canaries"] else []
    return [*canaries, *settled["batches"]]


def needs_canary() -> bool:
    sought = len(this_run.hosts_with("plan")) > _settings()["canaries"] > len(this_run.hosts_with("reached"))
    return sought and not why_stopped()


def why_stopped() -> str:
    """Empty while the rollout goes on."""
    invalid = sorted(set(this_run.hosts_with("result")) - set(this_run.hosts_with("plan")))
    if invalid:
        return f"The variables of {_listed(invalid)} are not valid, so no host was changed."
    if this_run.hosts_with("stop"):
        return f"The rollout stopped after {_listed(this_run.hosts_with('failure'))} failed."
    return ""


def count_failure(host: str, tolerated: int) -> None:
    this_run.note("failure", host, [])
    if len(this_run.hosts_with("failure")) > tolerated:
        this_run.note("stop", host, [])


def _settings() -> dict[str, Any]:
    """A play has one `serial`, so one host's variables speak for all. Without a run, as for --list-hosts, none do."""
    planned = this_run.hosts_with("plan")
    return dict(this_run.notes("plan", planned[0])[-1]) if planned else {"canaries": 0, "batches": ["100%"]}


def _role_tags(variables: Variables) -> list[str]:
    return SITE_ROLES if variables.get("__zlinux_playbook", "site") == "site" else []


def _asked_roles(variables: Variables) -> list[str]:
    return [name for name in _role_tags(variables) if name in variables.get("ansible_run_tags", ())]


def _is_chosen(role: str, variables: Variables) -> bool:
    """Verification is the gate, and so runs unless it is skipped by name."""
    asked = _asked_roles(variables)
    return role not in variables.get("ansible_skip_tags", ()) and (not asked or role in (*asked, "verify"))


def _require_inputs(playbook: str, inventory: Inventory) -> None:
    for name in settings.value("zlinux_renew_names", inventory.variable) or []:
        with at("zlinux_renew_names"):
            inventory.certificate(name)
    chosen = settings.value("zlinux_restore_backups", inventory.variable)
    for name in chosen or {}:
        with at("zlinux_restore_backups"):
            inventory.token_reference(name)
    if playbook == "restore_token":
        backups.require_openable(inventory)
    if playbook == "restore_token" and not chosen:
        raise InputError("Say what to restore, as in -e '{zlinux_restore_backups: {main: latest}}', and use --limit.")
    for name in settings.value("zlinux_install_older", inventory.variable):
        with at("zlinux_install_older"):
            inventory.certificate(name)
    if playbook in ("backup_token", "rotate_pin", "unlock_pin") and inventory.token_references():
        backups.require_lasting(backups.folder(inventory))
    if playbook == "restore_key_file" and not settings.value("zlinux_restore_key_files", inventory.variable):
        raise InputError("Name the file or its certificate, as in -e zlinux_restore_key_files=www, and use --limit.")


def _require_means_to_order(playbook: str, inventory: Inventory) -> None:
    by_acme = any(each["issuer"] == "acme" for each in inventory.issued_in_run().values())
    if by_acme and playbook in ("site", "renew_certificate", "replace_key"):
        from .._issuance import connection  # the library is slow to load, and most runs need none

        connection.require_library()
        account.stored_key(inventory)


def _listed(hosts: list[str]) -> str:
    return ", ".join(hosts[:5]) + (f" and {len(hosts) - 5} more" if len(hosts) > 5 else "")
