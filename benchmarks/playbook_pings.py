"""Each playbook's time on five web hosts, as a multiple of a one-task ping play's.

`benchmark` is left out, because it runs for as long as it is told to measure.
"""

import json
import statistics
from typing import Any

import fleet

from lab import saved_output
from lab.authority import key_pem, new_key
from lab.examples import OTHER_PIN, SO_PIN, USER_PIN, web_host
from lab.remote import Host

HOSTS, ROUNDS = 5, 3
KEY_FILE = "/etc/ssl/private/bench.key"


def with_pins(user_pin: str, previous: str) -> dict[str, Any]:
    token = {"type": "soft", "user_pin": user_pin, "so_pin": SO_PIN, "previous_user_pin": previous}
    return {"zlinux_tokens": {"main": token}}


def with_key_file_removed() -> dict[str, Any]:
    imported = {"token": "main", "names": ["old.example.com"], "import_key": KEY_FILE, "remote_src": True}
    declared = web_host()
    declared["zlinux_certificates"]["old"] = {**imported, "remove_key_file": True}
    declared["zlinux_apache_sites"]["old"] = {"certificate": "old", "expect": "token"}
    return declared


def one_round() -> dict[str, float]:
    """A life of the hosts, from the first run on. Each run starts from what the one before it left."""
    seconds: dict[str, float] = {}
    with fleet.started(HOSTS) as hosts:

        def timed(key: str, command: str, changes: bool | None, **variables: Any) -> None:
            words = f"zlinux.crypto.{command}".split()
            seconds[key] = hosts.seconds_of(web_host(**variables), *words, changes=changes)

        pings = [hosts.ping_seconds()]
        timed("first_site", "site", True)
        timed("converged_site", "site", False)
        timed("checked_site", "site --check", False)
        timed("verify", "verify", False)
        timed("report", "report -e zlinux_report_sources=*.report", None)
        timed("discover", "discover", False)
        timed("check_assumptions", "check_assumptions", None)
        timed("cipher_change", "site", True, zlinux_cipher_policy="modern")
        timed("rollback", "rollback", True)
        pings.append(hosts.ping_seconds())

        timed("renewal_none_due", "renew_certificate", False)
        timed("renewal_new_key", "renew_certificate", True, zlinux_renew_within_days=9999, zlinux_renew_new_key=True)
        timed("replace_key", "replace_key", True, zlinux_replace_keys=["www"], zlinux_allow=["destroy_keys"])
        timed("rotate_pin", "rotate_pin", True, **with_pins(OTHER_PIN, USER_PIN))
        timed("unlock_pin", "unlock_pin", True, **with_pins(USER_PIN, OTHER_PIN))
        timed("backup_token", "backup_token", None)
        timed("restore_token", "restore_token", None, zlinux_restore_backups={"main": "latest"})
        pings.append(hosts.ping_seconds())

        for name in hosts.names:
            Host(name).write(KEY_FILE, key_pem(new_key()))
            saved_output.loose(hosts.work / "saved" / name)
        removed = with_key_file_removed()
        hosts.seconds_of(web_host(**removed), "zlinux.crypto.site", changes=True)
        timed("restore_key_file", "restore_key_file", True, zlinux_restore_key_files="old", **removed)
        timed("audit", "audit -e zlinux_audit_dir=saved", None)
    return {**seconds, "ping": statistics.median(pings)}


def measure() -> dict[str, Any]:
    rounds = [one_round() for _round in range(ROUNDS)]
    pings = {
        f"{key}_pings": round(statistics.median(each[key] / each["ping"] for each in rounds), 1)
        for key in rounds[0]
        if key != "ping"
    }
    return {**pings, "playbook_seconds": rounds}


if __name__ == "__main__":
    print(json.dumps(measure()))
