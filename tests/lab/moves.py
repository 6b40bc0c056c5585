"""Moves of httpd's key from one place to another that fail, and what must hold after each."""

import re
from collections.abc import Iterable
from pathlib import Path

from .examples import LIBRARIES, OTHER_PIN, SO_PIN, managed_files, served, web_host
from .remote import Host, Record
from .steps import change_of

ALLOW = ["restart_services"]
PLACES: dict[str, tuple[str, Record]] = {
    "key file": ("plain", {}),
    "ibmca": ("plain", {"zlinux_apache_ibmca": True}),
    "engine": ("www", {"zlinux_apache_interface": "engine"}),
    "provider": ("www", {"zlinux_apache_interface": "provider"}),
    "another token": ("second", {}),
}


def declared(place: str, port: int = 443, kinds: tuple[str, str] = ("soft", "softhsm")) -> Record:
    """On sshd's port 22, httpd passes its own check and then cannot start."""
    certificate, settings = PLACES[place]
    variables = web_host(kinds[0], "ec-p256", zlinux_allow=ALLOW, **settings)
    variables["zlinux_tokens"]["other"] = {"type": kinds[1], "user_pin": OTHER_PIN, "so_pin": SO_PIN}
    for name, held in (("plain", {}), ("second", {"token": "other"})):
        variables["zlinux_certificates"][name] = {"key": "ec-p256", "names": ["shop.example.com"], **held}
    variables["zlinux_apache_sites"]["shop"] = {"certificate": certificate, "port": port}
    return variables


def failed_logins(host: Host) -> list[str]:
    """The failure flags that pkcsconf and OpenSC show."""
    by_opensc = f"pkcs11-tool --module {LIBRARIES['softhsm']} --list-token-slots"
    listing = host.sh(f"pkcsconf -t; if command -v pkcs11-tool; then {by_opensc}; fi")
    return re.findall(r"(?i)count.low|final.try|final user|locked", listing)


def fail_each(host: Host, work: Path, moves: Iterable[tuple[str, str]], kinds: tuple[str, str]) -> None:
    if host.site(work, declared("engine", kinds=kinds), "--skip-tags=verify").status != 0:
        raise AssertionError("site failed while setting the host up.")
    place = None
    for source, target in moves:
        if source != place:
            host.converge("service_config", allow=ALLOW, **change_of(host, "apache", declared(source, kinds=kinds)))
            place = source
        failing = change_of(host, "apache", declared(target, 22, kinds))
        before: tuple[list[str], object, list[str], int] = managed_files(host), served(host), [], 0
        message = host.refusal("service_config", allow=ALLOW, **failing)
        after = managed_files(host), served(host), failed_logins(host), host.failed_handshakes(4, 2)
        if after != before or "it runs as before" not in message or "Address already in use" not in message:
            raise AssertionError(f"From {source} to {target}: {message} {set(before[0]) ^ set(after[0])} {after[2:]}")
