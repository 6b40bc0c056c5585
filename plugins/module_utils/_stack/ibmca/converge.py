# SPDX-License-Identifier: GPL-3.0-or-later
"""ibmca as a desired state: for chosen services, and on request for the whole system."""

import os
from typing import Dict, Optional, cast

from ..._base.errors import HostError, NotSetUp
from ..._base.shapes import Record
from ..._base.stored import Service
from ..._engine import health, service_request, transaction
from ..._hardware import ap, mainframe, openssl
from ..._ledger import records, registry
from ..._ledger.changes import Change
from ..._system import accounts, disk, systemd
from ..._system.disk import FileState
from . import candidate, config, state, trial

# A copy of what was last tried, for services that the collection does not manage to point OPENSSL_CONF at.
TRIED = state.FOLDER + "/openssl.cnf"
ROLE = "ibmca"
CONFIRM_SECONDS = range(20, 3601)
SERVICE_OPTIONS: Dict[str, Record] = {
    "unit": {"type": "str", "required": True},
    "port": {"type": "int"},
    "host": {"type": "str", "default": "localhost"},
    "user": {"type": "str"},
}
OPTIONS: Dict[str, Record] = {
    **state.CHOICE_OPTIONS,
    "services": {"type": "list", "elements": "dict", "options": SERVICE_OPTIONS},
    "system_wide": {"type": "bool"},
    "confirm_seconds": {"type": "int", "default": 120},
    "trial": {"type": "str", "choices": ["confirm", "undo"]},
}


def converge(change: Change, options: Record) -> Record:
    if options["trial"]:
        if change.begin(f"{options['trial']} the change to the system's openssl.cnf"):
            (trial.confirm if options["trial"] == "confirm" else trial.undo)()
        return {"unconfirmed": False}
    services = _checked(options)
    removing = only_removes(options)
    choice = None if removing else _choose(change, options, needed=bool(services or options["system_wide"]))
    text = state.service_config(choice) if choice else None
    if choice and text and disk.read_text(TRIED) != text and not change.check_mode:
        candidate.require_working(text, choice)
    if not removing:
        change.write_own(TRIED, text or None)
    if services is not None:
        for unit in sorted({*services, *state.services()}):
            if unit in services and choice and text:
                _give(change, unit, services[unit], choice, text)
            elif unit in state.services():
                _take_away(change, unit)
    unconfirmed = options["system_wide"] is not None and _converge_system(change, options, choice)
    return {
        "interface": choice.interface if choice else None,
        "algorithms": list(choice.algorithms) if choice else [],
        "unconfirmed": unconfirmed,
    }


def only_removes(options: Record) -> bool:
    """Taking ibmca away must work when ibmca does not, and installs nothing."""
    services, system_wide = options.get("services"), options.get("system_wide")
    return not (services or system_wide) and (system_wide is False or services == [])


def _choose(change: Change, options: Record, needed: bool) -> Optional[config.Choice]:
    if not state.modules():
        if needed and not mainframe.is_ibm_z():
            raise HostError(f"{mainframe.why_not_ibm_z()} ibmca exists only there.")
        if needed and change.check_mode:
            change.begin("configure ibmca")
        elif needed:
            raise NotSetUp("ibmca is not installed. The role zlinux.crypto.ibmca installs it.")
        return None
    choice = state.choose(options["interface"], options["algorithms"])
    if choice is None:
        lacks = "an accelerator or CCA card"
        if any(card.get("ignored_by_libica") for card in ap.read_cards()):
            lacks = "an accelerator (libica ignores CCA cards in a Secure Execution guest)"
        change.warnings.append(f"ibmca is not loaded: without {lacks} it would only slow OpenSSL.")
    elif openssl.fips_mode():
        change.warnings.append(
            f"This host is in FIPS mode, and ibmca is not FIPS certified. It takes {', '.join(choice.algorithms)} "
            "away from the certified module. Every other algorithm stays there."
        )
    for engine in state.absent_engines():
        change.warnings.append(
            f"{openssl.config_path()} or a file that it includes loads the engine {engine}, which is not installed. "
            "That can stop every other program that uses OpenSSL. Install the engine, or remove its entry."
        )
    return choice


def _checked(options: Record) -> Optional[Dict[str, Record]]:
    if options["confirm_seconds"] not in CONFIRM_SECONDS:
        raise HostError(f"confirm_seconds must be from {CONFIRM_SECONDS[0]} to {CONFIRM_SECONDS[-1]}.")
    if options["system_wide"]:
        trial.require_ssh()
    if options["services"] is None:
        return None
    services = {systemd.full_name(service["unit"]): service for service in options["services"]}
    for unit in services:
        if not systemd.status(unit).exists:
            raise HostError(f"There is no unit {unit} to enable ibmca for.")
        if services[unit]["user"] and not accounts.user_exists(services[unit]["user"]):
            raise HostError(f"There is no user {services[unit]['user']} for {unit}.")
        if unit in ("ssh.service", "sshd.service"):
            raise HostError(
                "ibmca cannot be enabled for sshd alone, since a mistake there locks you out. Use system_wide, "
                "which a new login has to confirm."
            )
        entry = registry.stored(unit)
        role = entry and entry["files"] and entry["traits"]["role"]
        if role and role != ROLE:
            raise HostError(f"Another role configures {unit}. If it takes ibmca, set `zlinux_{role}_ibmca: true`.")
    return services


def _give(change: Change, unit: str, service: Record, choice: config.Choice, text: str) -> None:
    """Each has its own copy, which is swapped, verified and rolled back with it."""
    path = f"{state.FOLDER}/{unit}.cnf"
    drop_in = f"# Managed by zlinux.crypto\n[Service]\nEnvironment=OPENSSL_CONF={path}\n"
    contents = {path: text, systemd.drop_in_path(unit, "zlinux-crypto-ibmca"): drop_in}
    endpoint: Record = {"name": unit[: -len(".service")], "server_name": None, "certificate_file": None, "asks": []}
    service_request.converge(
        change,
        {
            "unit": unit,
            "description": {"traits": {**registry.PLAIN, "role": ROLE}},
            "files": [{"mode": "0644", "path": each, "content": content} for each, content in contents.items()],
            "endpoints": [{**endpoint, "host": service["host"], "port": service["port"]}] if service["port"] else [],
            "user": service["user"],
            "interface": f"ibmca {choice.interface}",
            "libica": True,
        },
    )


def _take_away(change: Change, unit: str) -> None:
    """A service that is stopped, or gone, is not started for this."""
    entry = cast(Service, registry.stored(unit))
    left = {**entry, "files": [], "endpoints": [], "libica": False, "interface": None} if "others" in entry else None
    files = {**dict.fromkeys(entry["files"]), registry.path(unit): records.as_file(left) if left else None}
    if systemd.status(unit).active:
        transaction.converge(change, transaction.Service(unit, files, lambda: health.require_serving(unit)))
        return
    for path, wanted in files.items():
        change.write_file(path, wanted)
    if not change.check_mode:
        systemd.reread_units()


def _converge_system(change: Change, options: Record, choice: Optional[config.Choice]) -> bool:
    """Whether a new login has to confirm it."""
    path = os.path.realpath(openssl.config_path())
    if not os.path.exists(path):
        raise HostError(f"The system's OpenSSL configuration, {path}, does not exist.")
    loading = choice if options["system_wide"] else None
    text = config.with_block(disk.read_text(path) or "", state.fragment(loading) if loading else None)
    if loading is None:
        # Going back to the distribution's own text needs no trial.
        if trial.outcome() and change.begin("end the trial of system-wide ibmca"):
            trial.undo()
            trial.forget()
        change.write_file(path, FileState(disk.encode(text)))
        return False
    if disk.read_text(path) == text and not trial.outcome():
        return False
    change.show_file(path, FileState(disk.encode(text)))
    if not change.check_mode:
        candidate.require_working(text, loading)
    if change.begin(f"load ibmca in {path}, until a new SSH login confirms it"):
        trial.begin(change, path, text, options["confirm_seconds"])
    return not change.check_mode
