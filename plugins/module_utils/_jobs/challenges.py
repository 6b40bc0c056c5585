# SPDX-License-Identifier: GPL-3.0-or-later
"""Having the host's web server answer http-01 challenges, for this host and for others behind the same name."""

import contextlib
import http.client
import re
import socket
import ssl
from typing import Any, List, Optional, Tuple
from urllib.parse import urlsplit

from .._base.challenges import Answer
from .._base.errors import HostError
from .._base.shapes import Record
from .._base.x509 import issue
from .._engine import control, selinux_policy, transaction
from .._ledger import records
from .._ledger.changes import Change
from .._system import disk, listeners, selinux
from . import web_servers

NOTE = records.path("challenges.json")
OPTIONS: Record = {
    **web_servers.OPTIONS,
    "requester": {"type": "str", "required": True},
    "answers": {"type": "list", "elements": "dict", "default": []},
    "port": {"type": "int", "default": 80},
    "optional": {"type": "bool", "default": False},
}
ANSWER_SECONDS, MOST_REDIRECTS = 10, 5


def converge(change: Change, options: Record) -> Record:
    """Without `answers` those of the requester go."""
    own, port = [_checked(each) for each in options["answers"]], options["port"]
    earlier = (records.load(NOTE) or {"answers": {}})["answers"]
    noted = {name: each for name, each in {**earlier, options["requester"]: own}.items() if each}
    answers = sorted({Answer(*each) for listed in noted.values() for each in listed})
    problems: List[str] = []
    found = web_servers.read(options["readers"], problems)
    steps = {role: step for role, (step, _key) in web_servers.READERS.items()}
    able = [(steps[role], server) for role, server in found.items() if hasattr(steps[role], "challenge_texts")]
    able = [(step, server) for step, server in able if server["installed"]]
    chosen = _on_port(able, port)
    if own and not chosen and not options["optional"]:
        raise HostError(" ".join([f"No supported web server is running, or none listens on port {port}.", *problems]))
    if answers and chosen:
        (role,) = [role for role, server in found.items() if server is chosen]
        _allow_port(change, chosen["unit"], options["readers"][role]["description"], port)
    change.journal.temporary = True
    for step, server in able:
        _configure(change, step, server, answers if server is chosen else [], own, port)
    if not change.check_mode and noted != earlier:
        disk.write_state(NOTE, records.as_file({"answers": noted}) if noted and chosen else None)
    return {"answering": bool(chosen)}


def _checked(given: Record) -> Answer:
    """They come from the CA, and go into a configuration file."""
    answer = Answer(issue.plain_name(given["name"]), given["token"], given["text"])
    if not re.fullmatch(r"[\w-]+ [\w-]+\.[\w-]+", f"{answer.token} {answer.text}", re.ASCII):
        raise HostError(f"The CA's challenge for {answer.name} is not made of letters, digits, '-' and '_'.")
    return answer


def _on_port(able: List[Tuple[Any, Record]], port: int) -> Optional[Record]:
    running = [server for _step, server in able if server["active"]]
    is_open = any(each.port == port for each in listeners.sockets())
    return next((each for each in running if not is_open or port in control.find(each["unit"]).ports()), None)


def _allow_port(change: Change, unit: str, description: Record, port: int) -> None:
    """The label stays for the next order. A server that cannot open a port does not survive its reload."""
    if port != 80 and port not in control.find(unit).ports() and description.get("selinux") and selinux.is_in_use():
        selinux_policy.allow(change, unit, selinux_policy.Needs(description["selinux"], ports=[port]))


def _configure(change: Change, step: Any, server: Record, answers: List[Answer], own: List[Answer], port: int) -> None:
    """The server's own reload checks the files first, and goes on as it was if they are not valid."""
    texts = step.challenge_texts(server, answers, port)
    files = {path: None if text is None else disk.FileState(disk.encode(text)) for path, text in texts.files.items()}

    def prove() -> None:
        for each in own if answers else []:
            _require_answered(each, port)

    if any(disk.read_text(path) != text for path, text in texts.files.items()):
        service = transaction.Service(server["unit"], files, prove, log=server.get("error_log"), must_run=False)
        transaction.converge(change, service._replace(reload_takes_up=lambda _paths: True, foreign_files=texts.foreign))


def _require_answered(answer: Answer, port: int) -> None:
    """As the CA will ask, since a failed validation counts against its limits. A redirect elsewhere is left to it."""
    url = urlsplit(f"http://{f'[{answer.name}]' if ':' in answer.name else answer.name}:{port}{answer.path}")
    for _hop in range(MOST_REDIRECTS):
        try:
            status, location, body = _get(url.scheme, answer.name, url.port, url.path)
        except (OSError, http.client.HTTPException) as error:
            raise HostError(f"{url.geturl()} does not answer on this host: {error}.") from None
        if not (300 <= status < 400 and location):
            break
        url = urlsplit(location if "://" in location else f"{url.scheme}://{url.netloc}{location}")
        if url.hostname != answer.name:
            return
    if (status, body.strip()) != (200, answer.text):
        raise HostError(
            f"{url.geturl()} gives status {status} on this host, and not the challenge response. "
            "Check for a rewrite rule."
        )


def _get(scheme: str, name: str, port: Optional[int], path: str) -> Tuple[int, Optional[str], str]:
    port = port or (443 if scheme == "https" else 80)
    bound = next((each.address for each in listeners.sockets() if each.port == port), "::")
    link = socket.create_connection(("localhost" if bound in ("0.0.0.0", "::") else bound, port), ANSWER_SECONDS)
    with contextlib.closing(http.client.HTTPConnection(name, port)) as connection:
        connection.sock = link
        if scheme == "https":
            # A CA does not check the certificate here either.
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            connection.sock = context.wrap_socket(link, server_hostname=None if issue.is_address(name) else name)
        connection.request("GET", path, headers={"Host": f"[{name}]" if ":" in name else name})
        response = connection.getresponse()
        return response.status, response.getheader("Location"), response.read(1024).decode("ascii", "replace")
