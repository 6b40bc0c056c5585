# SPDX-License-Identifier: GPL-3.0-or-later
"""Checks all of a host's variables, and decides what a playbook is to do on it."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from ...module_utils._base.shapes import Record
from .._declared import settings
from .._errors import InputError, at, mistakes_of
from .._inventory import backups, names
from .._inventory.resolver import Inventory
from .._issuance import account
from .._notes import Batches
from .._parts.work import Work
from . import tags
from .schedule import JOBS

HOOKS = ("before", "after")
TASK_FILES = [
    f"zlinux_{each}" for each in ("before_host", "after_host", "sign_request", "acme_dns_add", "acme_dns_remove")
]
BENEATH_TOKENS = ("zcrypt", "opencryptoki")
RENEWING = ("renew_certificate", "replace_key")

FindTasks = Callable[[str], str | None]


def make(playbook: str, variables: Mapping[str, Any], inventory: Inventory, find_tasks: FindTasks) -> Record:
    """The host's `work`, its hooks `before` and `after`, and whether it may be `waiting`. Raises all mistakes."""
    declared = _checked_roles(playbook, variables, inventory, find_tasks)
    job = JOBS[playbook]
    verifies = job.gated and bool(tags.chosen(["verify"], variables, inventory))
    is_site = playbook == "site"
    parts = tags.chosen(declared, variables, inventory) if is_site else _parts(playbook, declared, inventory)
    recovers_cards = is_site and parts == declared and bool({"ibmca", *inventory.services} & set(parts))
    # Only the controller can tell from a verification whether to roll back, and the lease has to last until then.
    may_restore = verifies and job.restores_after_finding and inventory.setting("zlinux_restore_on_failure")
    parts += ["verify"] * verifies + ["release"] * (not may_restore)
    renewing = inventory.chosen_for_renewal() if playbook in RENEWING else []
    work = Work(parts, may_restore, recovers_cards, renewing=renewing)
    has_hooks = job.disturbs and not inventory.is_check_mode
    hooks = {each: has_hooks and find_tasks(f"zlinux_{each}_host") for each in HOOKS}
    may_wait = "issuance" in parts or inventory.peers(parts) or (verifies and inventory.probes_other_hosts())
    return {"work": asdict(work), **hooks, "waiting": bool(may_wait)}


def batches(playbook: str, inventory: Inventory) -> Batches:
    has_canaries = JOBS[playbook].gated and not inventory.is_check_mode
    return Batches(
        inventory.setting("zlinux_canary_size") if has_canaries else 0, settings.batch_sizes(inventory.variable)
    )


def _parts(playbook: str, declared: list[str], inventory: Inventory) -> list[str]:
    if playbook in RENEWING:
        return ["issuance", "renewal"] if "issuance" in declared else ["renewal"]
    if playbook == "restore_token" and backups.archives(inventory):  # the host may be a new one
        return [*(role for role in declared if role in BENEATH_TOKENS), playbook]
    return [playbook]


def _checked_roles(
    playbook: str, variables: Mapping[str, Any], inventory: Inventory, find_tasks: FindTasks
) -> list[str]:
    declared: list[str] = []
    mistakes = mistakes_of(
        partial(names.require_known, variables, inventory),
        lambda: declared.extend(inventory.roles()),
        partial(_require_inputs, playbook, inventory),
        partial(settings.batch_sizes, inventory.variable),
        *(partial(find_tasks, name) for name in TASK_FILES),
        partial(_require_means_to_order, playbook, inventory),
    )
    mistakes += names.wrong_types(tags.OWN_ROLES if mistakes else [*declared, "verify"], inventory, mistakes)
    if mistakes:
        raise InputError(*mistakes)
    return declared


def _require_inputs(playbook: str, inventory: Inventory) -> None:
    for name in inventory.setting("zlinux_renew_names") or []:
        with at("zlinux_renew_names"):
            inventory.certificate(name)
    chosen = inventory.setting("zlinux_restore_backups")
    for name in chosen or {}:
        with at("zlinux_restore_backups"):
            inventory.token_reference(name)
    if playbook == "restore_token":
        backups.require_openable(inventory)
    if playbook == "restore_token" and not chosen:
        raise InputError("Say what to restore, as in -e '{zlinux_restore_backups: {main: latest}}', and use --limit.")
    for name in inventory.setting("zlinux_install_older"):
        with at("zlinux_install_older"):
            inventory.certificate(name)
    if playbook in ("backup_token", "rotate_pin", "unlock_pin") and inventory.token_references():
        backups.require_lasting(backups.folder(inventory))
    if playbook == "restore_key_file" and not inventory.setting("zlinux_restore_key_files"):
        raise InputError("Name the file or its certificate, as in -e zlinux_restore_key_files=www, and use --limit.")


def _require_means_to_order(playbook: str, inventory: Inventory) -> None:
    by_acme = any(each["issuer"] == "acme" for each in inventory.issued_in_run().values())
    if by_acme and playbook in ("site", *RENEWING):
        from .._issuance import connection  # the library is slow to load, and most runs need none

        connection.require_library()
        account.stored_key(inventory)
