# SPDX-License-Identifier: GPL-3.0-or-later
"""Rules about CPACF, libica and ibmca."""

from typing import Iterator, List, Optional

from .._base.facts import CpacfAbility, Cpacfstats, Facts
from .catalogue import Finding, finding
from .services import managed, uses_ibmca


def check(facts: Facts) -> Iterator[Finding]:
    if "cpacf" in facts:
        yield from cpacf_ciphers(facts["cpacf"])
        yield from cpacf_counters(facts["cpacf"]["cpacfstats"])
    if "libica" in facts and facts["libica"]["self_test_failed"]:
        yield finding("libica-self-test-failed", None, "icainfo reports FIPS SELF-TEST FAILURE.")
    if "ibmca" in facts:
        yield from ibmca(facts, facts["cpacf"]["functions"] if "cpacf" in facts else None)
    for denial in facts["selinux"]["denials"] if "selinux" in facts else []:
        seen = f"{denial['program']} in {denial['context']} was denied {denial['target']}."
        yield finding("selinux-denial", denial["program"], seen)


def cpacf_ciphers(cpacf: CpacfAbility) -> Iterator[Finding]:
    if cpacf["enabled"] is False:
        functions = ", ".join(cpacf["functions"] or []) or "nothing"
        yield finding(
            "cpacf-not-enabled", None, f"According to {cpacf['source']}, CPACF runs {functions}, and not AES."
        )


def cpacf_counters(counted: Cpacfstats) -> Iterator[Finding]:
    status = (counted["pai"] or {}).get("user", {}).get("status")
    if status != "enabled":
        yield finding("cpacf-counters-unavailable", None, counted["problem"] or f"pai_user is {status or 'missing'}.")


def ibmca(facts: Facts, cpacf_functions: Optional[List[str]]) -> Iterator[Finding]:
    system, trial = facts["ibmca"]["system_wide"], facts["ibmca"]["trial"]
    if trial:
        yield finding("ibmca-unconfirmed", None, f"The change to the system's openssl.cnf is {trial}.")
    services = [each for each in managed(facts) if uses_ibmca(each)]
    if "machine" in facts and facts["machine"]["fips_mode"] and (system or services):
        users = "Every program" if system else ", ".join(each["unit"] for each in services)
        yield finding("ibmca-in-fips-mode", None, f"{users} loads ibmca, and the kernel is in FIPS mode.")
    if not system:
        return
    owner = "this collection" if system["managed"] else "the distribution or an administrator"
    yield finding("ibmca-system-wide", None, f"The {system['interface']} was switched on by {owner}.")
    if not system["default_first"]:
        yield finding("ibmca-ineffective", None, "The default provider is not activated before ibmca.")
    if not system["preferred"]:
        yield finding("ibmca-ineffective", None, "The settings in effect send no algorithm to ibmca.")
    on_cpacf = "ECC" in (cpacf_functions or [])
    slower = {"ALL", "CIPHERS", "DIGESTS"} if system["interface"] == "engine" else set()
    listed = sorted(set(system["algorithms"]) & (slower | ({"ALL", "EC"} if on_cpacf else set())))
    if listed:
        yield finding("ibmca-slows-openssl", None, f"The {system['interface']} is configured for {', '.join(listed)}.")
