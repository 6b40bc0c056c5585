# SPDX-License-Identifier: GPL-3.0-or-later
"""Stand-ins for nginx and httpd on a `FolderHost`, which answer challenges from the files of their last reload."""

import http.server
import re
import socket
import ssl
import threading
from collections.abc import Sequence
from typing import Any

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.shapes import Record
from ansible_collections.zlinux.crypto.plugins.module_utils._engine import control
from ansible_collections.zlinux.crypto.plugins.module_utils._stack import abilities, service_openssl
from ansible_collections.zlinux.crypto.plugins.module_utils._system import distributions, listeners

from .authority import Authority, key_pem, new_key, pem
from .folder_host import FolderHost

NGINX_CONFIG = """\
http {{
    server {{
        listen 80;
        return 301 https://$host$request_uri;
    }}
    include {}/*.conf;
}}
"""
ANSWER = re.compile(
    r"""(/\.well-known/acme-challenge/[\w-]+)(?:"\) \{ return|'">\n.*\n.*\nErrorDocument) 200 "(.*)\""""
)


class WebServer(control.Server):
    def __init__(self, unit: str, host: FolderHost, folders: Sequence[str], ports: Sequence[int]) -> None:
        super().__init__(unit)
        self.listens, self.address, self.reloads = list(ports), "0.0.0.0", 0
        self.answers: dict[str, str] = {}  # by path
        self._host, self._folders = host, folders

    def reload(self) -> None:
        assert self.name in self._host.systemd.active, "A unit that is stopped cannot be reloaded."
        text = "".join(it.decode() for each in self._folders for _mode, it in self._host.files(each).values())
        self.answers, self.reloads = dict(ANSWER.findall(text)), self.reloads + 1

    def can_reload(self) -> bool:
        return True

    def processes(self) -> list[Any]:
        return []

    def sockets(self) -> set[listeners.Socket]:
        is_running = self.name in self._host.systemd.active
        return {listeners.Socket(self.address, port, 0, self.name) for port in self.listens if is_running}


class WebServers:
    def __init__(self, host: FolderHost, patch: pytest.MonkeyPatch) -> None:
        self.rules: dict[str, tuple[int, str | None]] = {}  # the owner's, by the start of a URL: status and location
        self.asked: list[str] = []  # each URL, with the address and the TLS name that it was asked at
        self.other_sockets: list[listeners.Socket] = []
        self._host, self._servers = host, dict[str, WebServer]()
        platform_of = distributions.platform_of
        patch.setattr(distributions, "platform_of", lambda described: self._moved(platform_of(described)))
        patch.setattr(service_openssl, "describe", lambda *_unit: {"unit_config": None, "sections": {}})
        patch.setattr(service_openssl, "rsa_key_exchange", lambda *_server: {})
        patch.setattr(abilities, "describe", dict)
        patch.setattr(control, "find", lambda unit, _scripts=None: self._servers[unit])
        patch.setattr(listeners, "sockets", self._sockets)
        patch.setattr(socket, "create_connection", self._connect)

    def nginx(self, *ports: int) -> WebServer:
        self._host.write("/etc/nginx/nginx.conf", NGINX_CONFIG.format(self._host.path("/etc/nginx/conf.d")))
        return self._start("nginx", "nginx.service", ["/etc/zlinux-crypto/nginx"], ports)

    def httpd(self, *ports: int) -> WebServer:
        for module in ("alias", "setenvif", "authz_core"):
            self._host.write(f"/usr/lib/apache2/modules/mod_{module}.so", "")
        return self._start("apache2ctl", "apache2.service", ["/etc/apache2"], ports)

    def _start(self, program: str, unit: str, folders: list[str], ports: Sequence[int]) -> WebServer:
        self._host.programs[program] = lambda _words: ""
        self._host.write(f"/etc/systemd/system/{unit}", "[Service]\n")
        for words in (["daemon-reload"], ["start", unit]):
            self._host.systemd(words)
        self._servers[unit] = WebServer(unit, self._host, folders, ports)
        return self._servers[unit]

    def _moved(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._moved(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(self._moved, value))
        return str(self._host.path(value)) if str(value).startswith("/") else value

    def _sockets(self) -> list[listeners.Socket]:
        return [*self.other_sockets, *(each for server in self._servers.values() for each in server.sockets())]

    def _connect(self, place: tuple[str, int], timeout: float) -> socket.socket:
        assert timeout, "It would wait for ever."
        address, port = place
        for server in self._servers.values():
            opened = server.listens + ([80] if server.answers else [])
            if port in opened and address == server.address.replace("0.0.0.0", "localhost"):
                client, accepted = socket.socketpair()
                threading.Thread(target=self._serve, args=(server, accepted, port), daemon=True).start()
                return client
        raise ConnectionRefusedError("Connection refused")

    def _serve(self, server: WebServer, link: socket.socket, port: int) -> None:
        """Ports that end in 443 speak TLS."""
        servers, seen = self, {"scheme": "http"}

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                url = f"{seen['scheme']}://{self.headers['Host']}:{port}{self.path}"
                servers.asked.append(f"{url} for {seen['name']}" if "name" in seen else url)
                text = server.answers.get(self.path[self.path.find("/.well-known") :], "")
                usual = (200 if text else 404, None)
                status, location = next((rule for start, rule in servers.rules.items() if url.startswith(start)), usual)
                head = f"HTTP/1.0 {status} -\r\n" + (f"Location: {location}{self.path}\r\n" if location else "")
                self.wfile.write(
                    f"{head}\r\n".encode() + (f"{text}\n".encode() if (status, location) == usual else b"\xff")
                )

        with self._secured(link, seen) if port % 1000 == 443 else link as connection:
            Handler(connection, ("client", 0), None)  # type: ignore[arg-type]

    def _secured(self, link: socket.socket, seen: Record) -> ssl.SSLSocket:
        key, context = new_key(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        both = key_pem(key) + pem(Authority().issue(key.public_key(), "expired.example.com", days=-1))
        context.load_cert_chain(self._host.write("/srv/tls.pem", both))
        context.sni_callback = lambda _link, name, _context: seen.update(scheme="https", name=name)
        return context.wrap_socket(link, server_side=True)
