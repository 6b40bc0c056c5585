"""Hosts with another family's names, paths and package manager around Debian's programs. The scripts build them."""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path

import yaml

from .. import CHECKOUT, examples, hosts
from ..remote import Host, PlaybookRun, Record, playbook


def declared(scenario: str) -> Record:
    """The variables of the scenario's one host."""
    (variables,) = yaml.safe_load((CHECKOUT / "molecule" / scenario / "hosts.yml").read_text())["all"]["hosts"].values()
    return dict(variables)


@contextlib.contextmanager
def bare(image: str) -> Iterator[Host]:
    name = f"{image}-bare"
    hosts.start(name, image)
    try:
        yield Host(name)
    finally:
        hosts.remove(name)


def subject(host: Host, name: str = "", port: int = 443) -> str:
    """The subject of the certificate that a client gets for this name, or without one."""
    asking = f"-servername {name}" if name else "-noservername"
    served = f"openssl s_client -connect 127.0.0.1:{port} {asking} </dev/null 2>/dev/null"
    return host.sh(f"{served} | openssl x509 -noout -subject -nameopt RFC2253").removeprefix("subject=")


def page(host: Host, name: str, with_sni: bool = True) -> str:
    """The text and status of index.html. Without SNI the request is like a load balancer's."""
    target = f"--resolve {name}:443:127.0.0.1 https://{name}" if with_sni else f"-H 'Host: {name}' https://127.0.0.1"
    return host.sh(f"curl --silent --insecure --write-out ' %{{http_code}}' {target}/index.html")


def signature_count(host: Host) -> int:
    """Before 3.25 pkcsstats reads a user's counters only while their group has the user's own number."""
    each = "for each in /dev/shm/var.lib.opencryptoki_stats_*; do chgrp {} $each; done".format
    host.sh(each("$(stat -c %u $each)"))
    try:
        return examples.signature_count(host)
    finally:
        host.sh(each("$(id -g $(stat -c %U $each))"))


def verdicts(run: PlaybookRun) -> dict[str, tuple[str, str]]:
    return {each["name"]: (each["verdict"], each["path"][1]["name"]) for each in run.host()["endpoints"]}


def roll_back(host: Host, work: Path, variables: Record) -> PlaybookRun:
    return playbook(work, {host.name: variables}, "zlinux.crypto.rollback", "--extra-vars=zlinux_rollback_to=first")


def adopt_as_proposed(host: Host, work: Path, variables: Record) -> PlaybookRun:
    """Discovery, and then `site` with its proposal unedited."""
    kept = {name: value for name, value in variables.items() if name in ("zlinux_tokens", "zlinux_allow")}
    found = playbook(work, {host.name: kept}, "zlinux.crypto.discover")
    shutil.copytree(found.report_folder / "host_vars", work / "host_vars")
    return host.site(work, kept)


def own_site(host: Host, name: str, path: str) -> None:
    """Writes a virtual host as an administrator would, with its key in a file."""
    stem = f"/etc/ssl/{name}"
    host.sh(f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN={name} -keyout {stem}.key -out {stem}.crt")
    lines = [
        f"ServerName {name}",
        "SSLEngine on",
        f"SSLCertificateFile {stem}.crt",
        f"SSLCertificateKeyFile {stem}.key",
    ]
    host.sh(f"cat >>{path}", "\n".join(["<VirtualHost *:443>", *lines, "</VirtualHost>", ""]).encode())


def hold_lock(host: Host, pid_file: str, release: str) -> None:
    """Holds the package manager's lock until the shell condition `release` is true."""
    holding = f"printf $$$$ >{pid_file}; until {release}; do sleep 0.05; done; rm {pid_file}; touch /run/released"
    host.sh(f"rm -f /run/released; systemd-run --quiet sh -c '{holding}'; until [ -s {pid_file} ]; do sleep 0.1; done")
