# SPDX-License-Identifier: GPL-3.0-or-later
"""Scratch servers. As in the papers they are `openssl s_server`, one for each connection, or a JSSE echo server."""

import contextlib
import os
import pwd
from typing import Callable, Dict, Iterator, List, Optional, Tuple

from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._hardware import ap
from ..._system import accounts
from . import jvm, setups
from .identities import Identities, write
from .processes import Process
from .tokens import ScratchToken

ACCOUNT = "nobody"
LISTENING = r"ACCEPT(?: \S*:(\d+))?\n"


def host_and_port(address: str, port: int) -> str:
    return f"[{address}]:{port}" if ":" in address else f"{address}:{port}"


def suite_options(workload: Record) -> List[str]:
    """For s_server and s_time alike. The papers' suites are below every security level but 0."""
    name = workload["suite"]["openssl"]
    return ["-ciphersuites", name] if workload["protocol"] == "TLSv1.3" else ["-cipher", f"{name}:@SECLEVEL=0"]


class Servers:
    def __init__(self, folder: str, host: setups.Host, address: str, first_port: Optional[int]) -> None:
        """Without `first_port` the kernel chooses the ports."""
        self._folder, self._host, self._address, self._first_port = folder, host, address, first_port
        if not accounts.user_exists(ACCOUNT):
            raise HostError(f"The scratch servers run as {ACCOUNT}, and this host has no such user.")
        self._user = pwd.getpwnam(ACCOUNT)
        self.identities = Identities(folder, "server", self._user.pw_uid)
        self._pages = os.path.join(folder, "pages")
        os.mkdir(self._pages)
        self._token: Optional[ScratchToken] = None
        self._token_failure = ""

    def token(self) -> ScratchToken:
        """One attempt, since a failed one leaves its folders."""
        if self._token is None and not self._token_failure:
            try:
                self._token = ScratchToken(self._folder, self._host.token_type, self._user)
            except (HostError, OSError) as error:
                self._token_failure = str(error)
        if self._token is None:
            raise HostError(self._token_failure)
        return self._token

    @contextlib.contextmanager
    def serving(self, workload: Record, name: str, trusted: Optional[str]) -> Iterator[Tuple[List[Process], List[int]]]:
        """Yields the processes and their ports. `trusted` is the one client certificate to accept."""
        setup, token = self._host.found[workload["server"]][name], self.token() if name == "token" else None
        trusted = write(os.path.join(self._folder, "trusted.crt"), trusted) if trusted else ""
        config = token.openssl_config(self._host.interface) if token and workload["server"] == "openssl" else ""
        config_file = write(os.path.join(self._folder, "server.cnf"), config or setup.config, self._user.pw_uid)
        env = {**setup.env, **(token.env if token else {}), "OPENSSL_CONF": config_file}
        count = 1 if workload["server"] == "jsse" else workload["connections"]
        wanted = [self._first_port + index if self._first_port else 0 for index in range(count)]
        processes: List[Process] = []
        try:
            for port in wanted:
                if workload["server"] == "jsse":
                    command = self._echo(workload, setup, token, trusted, port)
                else:
                    command = self._s_server(workload, token, trusted, port)
                processes.append(Process(command, env, self._entrance(token)))
                if token:  # SoftHSM fails logins that overlap
                    processes[-1].wait_for(LISTENING)
            yield processes, [int(each.wait_for(LISTENING).group(1) or port) for each, port in zip(processes, wanted)]
        finally:
            for process in processes:
                process.stop()

    def _s_server(self, workload: Record, token: Optional[ScratchToken], trusted: str, port: int) -> List[str]:
        identity = self.identities.get(workload["key"])
        page = os.path.join(self._pages, str(workload["payload"]))
        if not os.path.exists(page):
            write(page, "x" * workload["payload"])
        key = ["-key", token.token.key_uri(token.provide(identity)) if token else identity.key_file]
        key += ["-engine", "pkcs11", "-keyform", "engine"] if token and self._host.interface == "engine" else []
        clients = ["-Verify", "1", "-CAfile", trusted, "-partial_chain", "-verify_return_error", "-verify_quiet"]
        return [
            *("openssl", "s_server", "-WWW", "-accept", host_and_port(self._address, port)),
            # Sessions are kept in the server's cache, as the roles have it.
            *("-no_ticket", "-tls1_3" if workload["protocol"] == "TLSv1.3" else "-tls1_2", *suite_options(workload)),
            *("-cert", identity.certificate_file, *key, *(clients if trusted else [])),
        ]

    def _echo(
        self, workload: Record, setup: setups.Setup, token: Optional[ScratchToken], trusted: str, port: int
    ) -> List[str]:
        identity = self.identities.get(workload["key"])
        echo, options = jvm.Echo(self._folder, self._host.jdk or jvm.find(None)), setup.jvm_options
        given: Dict[str, object] = {"party": "server", "address": self._address, "port": port}
        given.update(certificate=identity.certificate_file, key=identity.key_file)
        given.update({"trusted": trusted} if trusted else {})
        if token:
            through = echo.with_token(token.token)
            given.update(through["given"], key=token.provide(identity), pin=token.pin_file)
            options = through["options"]
        return echo.command(workload, options, given)

    def _entrance(self, token: Optional[ScratchToken]) -> Callable[[], None]:
        # The group of the host's tokens is given only where the scratch token hides them.
        group = accounts.group_id(token.token.group) if token and token.token.uses_pkcsslotd else None
        device = os.stat(ap.DEVICE).st_gid if os.path.exists(ap.DEVICE) else 0

        def enter() -> None:
            if token:
                token.enter()
            os.chdir(self._pages)  # s_server serves nothing outside its folder
            os.setgroups([each for each in (device, group) if each])
            os.setgid(self._user.pw_gid)
            os.setuid(self._user.pw_uid)

        return enter
