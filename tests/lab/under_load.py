# SPDX-License-Identifier: GPL-3.0-or-later
"""Five sites on one server, and what its clients see while a playbook changes them."""

import contextlib
import json
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from .examples import OTHER_PIN, USER_PIN, web_host
from .remote import Host, Record
from .runs import Way, by_modules, by_playbook

RATE, SITES, LARGE = 50, 5, 128 * 1024 * 1024
NAMES = [f"s{number}.example.com" for number in range(SITES)]
IMAGES = {"apache": "debian13-stack", "nginx": "debian13-nginx"}
NARROWER = {"zlinux_cipher_policy": ["TLS_AES_256_GCM_SHA384", "ECDHE-ECDSA-AES256-GCM-SHA384"]}
NEW_KEYS = {"zlinux_renew_new_key": True, "zlinux_renew_within_days": 1000}
# In this order, each with its playbook and further variables.
CHANGES: dict[str, tuple[str, Record]] = {
    "cipher_change": ("site", NARROWER),
    "renewal": ("renew_certificate", {**NARROWER, **NEW_KEYS}),
    "rollback": ("rollback", NARROWER),
    "rotate_pin": ("rotate_pin", {**NARROWER, "zlinux_drain_seconds": 2}),
}


def declared(server: str, kind: str = "soft", user_pin: str = USER_PIN) -> Record:
    return {
        "zlinux_tokens": web_host(kind, user_pin=user_pin)["zlinux_tokens"],
        "zlinux_certificates": {name[:2]: {"token": "main", "key": "ec-p256", "names": [name]} for name in NAMES},
        f"zlinux_{server}_sites": {
            name[:2]: {"certificate": name[:2], "document_root": "/var/www/html"} for name in NAMES
        },
    }


def set_up(host: Host, work: Path, variables: Record) -> None:
    host.sh(f"cd /var/www/html; echo small >small.txt; truncate -s {LARGE} large.bin")
    by_modules(host, work, "site", variables)


@contextlib.contextmanager
def load(host: Host, names: Sequence[str] = NAMES) -> Iterator[Record]:
    """Steady requests and one slow download. Yields a dictionary that gets their figures at the end."""
    figures: Record = {}
    command = host.command(f"{host.tool('load.py')} {RATE} {' '.join(names)}")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        if not process.stdout or process.stdout.readline() != b"started\n":
            raise AssertionError("The download did not start.")
        try:
            yield figures
        finally:
            figures.update(json.loads(process.communicate()[0]))
    figures["download_whole"] = figures["downloaded"] == LARGE > figures["meanwhile"]


def change(
    host: Host, work: Path, server: str, name: str, kind: str = "soft", way: Way = by_playbook, **more: object
) -> tuple[Record, Record]:
    """Returns the host's result, and the clients' figures."""
    book, variables = CHANGES[name]
    inventory = {**declared(server, kind, OTHER_PIN if book == "rotate_pin" else USER_PIN), **variables, **more}
    with load(host) as figures:
        result = way(host, work, book, inventory)
    return result, figures
