# SPDX-License-Identifier: GPL-3.0-or-later
"""Chooses a finding's fix by whether its endpoint is managed, adopted or unmanaged."""

from collections.abc import Mapping

from ...module_utils._base.facts import Facts
from ...module_utils._base.probed import Probed
from ...module_utils._rules.catalogue import KINDS, Finding
from ...module_utils._rules.services import service_of
from .._declared.roles import Role


def with_fitting_fix(found: Finding, endpoint: Probed, facts: Facts, service_roles: Mapping[str, Role]) -> Finding:
    """The collection's variables cannot fix an unmanaged server or certificate."""
    service = service_of(endpoint, facts)
    role = service["traits"]["role"] if service else None
    is_ours = role in service_roles and (
        endpoint["key_location"] or not found["id"].startswith(("certificate", "key", "issuer"))
    )
    cache = f"zlinux_{role}_session_cache"
    is_adopted = service and endpoint["name"].partition("/")[0] in service.get("adopted", {})
    if is_adopted and found["id"].endswith(("-suites", "-protocols")):
        return {**found, "fix": f"Set `adopt_ciphers: true` on the site. {found['fix']}"}
    is_ours = is_ours and not (is_adopted and found["id"] == "no-resumption")
    if found["id"] == "no-resumption" and is_ours and cache in service_roles[str(role)].options():
        shared = "An httpd with unmanaged or adopted TLS sites needs an SSLSessionCache line of your own."
        return {**found, "fix": f"Set `{cache}: true`. {shared}"}
    return found if is_ours else {**found, "fix": KINDS[found["id"]].fix_if_unmanaged or found["fix"]}
