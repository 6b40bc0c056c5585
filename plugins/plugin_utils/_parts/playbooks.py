# SPDX-License-Identifier: GPL-3.0-or-later
"""The steps of the playbooks other than `site`."""

from ...module_utils._base.shapes import Record
from .._inventory import backups
from .._inventory.resolver import Inventory
from .._step import Step, Steps
from . import roles
from .work import Work


def renewal(inventory: Inventory, work: Work) -> Steps:
    """After waiting for peers it starts anew, which is safe: the host resumes a renewal that is not confirmed."""
    stolen = {"stolen_keys": work.stolen_keys} if work.stolen_keys else {}
    certificates = [{**each, **stolen} for each in inventory.renewals(work.renewing, work.replies)]
    wishes = {key: inventory.setting(f"zlinux_renew_{key}") for key in ("within_days", "new_key")}
    steps = [
        Step("certificate_renewal", {"certificates": certificates, "request_dir": inventory.request_dir, **wishes})
    ]
    with_key_stores = [name for name, each in inventory.services.items() if each.has_key_store and each.has_work]
    if with_key_stores:
        (renewed,) = yield steps
        steps = []
        for name in (each for each in with_key_stores if each in renewed["roles"]):
            yield (yield from roles.service(name, inventory, work))
    confirmation = {
        "certificates": certificates,
        "endpoints": inventory.other_endpoints(),
        "destroy_old_key": inventory.setting("zlinux_renew_destroy_old_key"),
    }
    return [*steps, Step("certificate_confirmation", confirmation)]


def rotate_pin(inventory: Inventory, _work: Work) -> Steps:
    return _new_pins(inventory, {"tokens": inventory.tokens_to_rotate()})


def unlock_pin(inventory: Inventory, _work: Work) -> Steps:
    return _new_pins(inventory, {"tokens": inventory.tokens(), "unlock": True})


def _new_pins(inventory: Inventory, options: Record) -> Steps:
    """The call ends here, so that the archives with the new PINs are saved even if verification is interrupted."""
    yield [Step("pkcs11_pin", options), _archives(inventory, newest=True)._replace(only_after_change=True)]
    return []


def backup_token(inventory: Inventory, _work: Work) -> list[Step]:
    return [_archives(inventory, newest=False)]


def _archives(inventory: Inventory, newest: bool) -> Step:
    place = {"dest": str(backups.folder(inventory)), "password": backups.password(inventory)}
    return Step("pkcs11_token_backup", {"tokens": inventory.tokens(), **place, "newest": newest})


def restore_token(inventory: Inventory, _work: Work) -> Steps:
    archives = backups.archives(inventory)
    options = {
        "tokens": inventory.tokens_to_rotate(),
        "certificates": inventory.certificate_references(),
        "backups": inventory.setting("zlinux_restore_backups"),
        "archives": archives,
        "password": backups.password(inventory),
        "discard_newer": inventory.setting("zlinux_restore_discard_newer"),
    }
    # OpenSSL decrypts the archives.
    tools = roles.packages(*inventory.token_components(), "openssl") if archives else []
    yield [*tools, Step("pkcs11_token_restore", options)]  # its answer says whether there is anything to verify
    return []


def restore_key_file(inventory: Inventory, _work: Work) -> list[Step]:
    return [Step("retirement", {"restore": inventory.setting("zlinux_restore_key_files")})]


def rollback(inventory: Inventory, _work: Work) -> list[Step]:
    """The host says what is to be verified, since the inventory no longer describes it."""
    undo = undoing(inventory, inventory.variable("zlinux_rollback_to") or "last")
    if inventory.is_check_mode:
        return [undo]
    # A site that the collection wrote is gone unless the host still manages it, although its port may answer.
    written = {name for each in inventory.services.values() for name in each.own_sites()}
    probing = roles.verification(inventory).options
    theirs = [each for each in probing["endpoints"] if each["name"].partition("/")[0] not in written]
    options = {**probing, "endpoints": theirs, "expected": list(inventory.foreign_endpoints())}
    options["certificates"] = inventory.certificate_references(with_pin=False)
    return [undo, Step("serving_info", {}), Step("restored_verification", options)]


def undoing(inventory: Inventory, to: str) -> Step:
    return Step(
        "rollback", {"to": to, "tokens": inventory.tokens(), "certificates": inventory.certificate_references()}
    )


def release(inventory: Inventory, _work: Work) -> list[Step]:
    return [] if inventory.is_check_mode else [releasing(inventory)]


def releasing(inventory: Inventory) -> Step:
    return Step("lease", {"keep_runs": inventory.setting("zlinux_journal_keep")})
