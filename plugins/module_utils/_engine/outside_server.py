# SPDX-License-Identifier: GPL-3.0-or-later
"""A server of a role outside the collection. The role writes `config` whole, and nobody reads what else it holds."""

import os
from typing import Dict, Optional

from .._base.errors import HostError
from .._base.options import Description
from .._base.stored import Service
from .._ledger import registry
from .._system import disk, distributions, package_managers
from . import control, transaction


def require_free(description: Description) -> None:
    """Refuses to overwrite someone's own configuration, or to leave the role's earlier unit serving unnoticed."""
    role, platform = description["traits"]["role"], distributions.platform_of(description)
    unit, config = platform["unit"], platform["config"]
    for other in (each for each in registry.services() if each["traits"]["role"] == role and each["unit"] != unit):
        raise HostError(
            f"The role {role} has set up {other['unit']} on this host, and now names {unit}. Name the earlier unit "
            "again, remove its sites with an empty dictionary, and then change the unit."
        )
    if _is_someone_elses(config, registry.service(unit)) and not _is_as_packaged(config):
        raise HostError(
            f"The role {role} would replace all of {config}, which someone else has written or edited. Copy what you "
            "need from it into the role's template, and move the file away. Or name another file as `config`."
        )


def replaced_files(description: Description, previous: Optional[Service]) -> Dict[str, str]:
    """The text that a package had put where the role writes, by path."""
    config = distributions.platform_of(description)["config"]
    if _is_someone_elses(config, previous):
        return {config: disk.read_text(config) or ""}
    return {path: text for path, text in (previous.get("replaced", {}) if previous else {}).items() if path == config}


def ends_with_its_sites(previous: Service) -> bool:
    """Whether the collection has started it, and it listens for nothing but the role's sites."""
    declared = {each["port"] for each in previous["endpoints"]}
    listening = {each.port for each in control.find(previous["unit"]).sockets()}
    return listening <= declared and not transaction.ran_before_us(previous["unit"])


def _is_someone_elses(path: str, entry: Optional[Service]) -> bool:
    return os.path.lexists(path) and not (entry and path in entry["files"])


def _is_as_packaged(path: str) -> bool:
    return package_managers.of(distributions.family()).is_as_packaged(path)
