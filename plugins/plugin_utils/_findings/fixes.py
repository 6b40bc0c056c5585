# SPDX-License-Identifier: GPL-3.0-or-later
"""Chooses a finding's fix by whether its endpoint is managed, adopted or unmanaged."""

from collections.abc import Mapping

from ...module_utils._base.facts import Facts
from ...module_utils._base.probed import Probed
from ...module_utils._rules.catalogue import KINDS, Finding
from ...module_utils._rules.services import service_of
from .._declared.roles import Role

OFF_HARDWARE = (
    *("service-left-cards", "service-started-before-card", "card-device-denied", "zcrypt-not-loaded", "no-card"),
    *("card-offline", "card-deconfigured", "card-check-stopped"),
)
RESUME = (
    "A change was interrupted. Run that playbook again, such as zlinux.crypto.rotate_pin, with the same inventory. "
    "It completes the change or rolls it back."
)
OWN_KEY_STORE = (
    "The application opens a key store of its own. If it names that in javax.net.ssl.keyStore, set `adopt: true` on "
    "the service. Otherwise change it to open the key store of type PKCS11, with the PIN from "
    "/etc/zlinux-crypto/java/NAME/pin. Then run zlinux.crypto.site."
)


def with_fitting_fix(found: Finding, endpoint: Probed, facts: Facts, service_roles: Mapping[str, Role]) -> Finding:
    """The collection's variables cannot fix an unmanaged server or certificate."""
    service = service_of(endpoint, facts)
    role = service["traits"]["role"] if service else None
    is_ours = role in service_roles and (
        endpoint["key_location"] or not found["id"].startswith(("certificate", "key", "issuer"))
    )
    if found["id"] in ("endpoint-down", "handshakes-failing", "wrong-certificate") and _is_interrupted(facts):
        return {**found, "fix": RESUME}
    if found["id"] == "token-bypassed" and role == "java_security":
        return {**found, "fix": OWN_KEY_STORE}
    cache = f"zlinux_{role}_session_cache"
    is_adopted = service and endpoint["name"].partition("/")[0] in service.get("adopted", {})
    if is_adopted and found["id"].endswith(("-suites", "-protocols")):
        return {**found, "fix": f"Set `adopt_ciphers: true` on the site. {found['fix']}"}
    is_ours = is_ours and not (is_adopted and found["id"] == "no-resumption")
    if found["id"] == "no-resumption" and is_ours and cache in service_roles[str(role)].options():
        shared = "An httpd with unmanaged or adopted TLS sites needs an SSLSessionCache line of your own."
        return {**found, "fix": f"Set `{cache}: true`. {shared}"}
    return found if is_ours else {**found, "fix": KINDS[found["id"]].fix_if_unmanaged or found["fix"]}


def with_fixes_of_causes(findings: list[Finding]) -> list[Finding]:
    """The terminal shows only errors, and the cause of an endpoint that has left the hardware is a warning."""
    causes = [each for kind in OFF_HARDWARE for each in findings if each["id"] == kind]
    fix = f"{causes[0]['title']}. {causes[0]['fix']}" if causes else None
    return [
        {**each, "fix": fix}
        if fix and each["id"] == "below-expectation" and "Expected hardware" in each["seen"]
        else each
        for each in findings
    ]


def _is_interrupted(facts: Facts) -> bool:
    of_service = "services" in facts and facts["services"]["interrupted"]
    return bool(of_service or ("pkcs11" in facts and facts["pkcs11"]["interrupted_change"]))
