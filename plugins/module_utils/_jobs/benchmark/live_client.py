# SPDX-License-Identifier: GPL-3.0-or-later
"""One connection's load on a live endpoint, where s_time does not fit: it names no server and reads no status.

It imports nothing of ours, because it runs alone in a clean interpreter. It stops at the first failure.
"""

import contextlib
import json
import os
import socket
import ssl
import struct
import sys
import time
from typing import Any, Dict, Tuple

Target = Dict[str, Any]


def transact(context: ssl.SSLContext, target: Target, session: Any) -> Tuple[bool, int, Any]:
    """Whether the session was resumed, the bytes fetched, and the session to offer next."""
    size = 0
    with socket.create_connection((target["host"], target["port"]), target["timeout"]) as plain:
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # Closing with a reset keeps thousands of connections a second from using up the ports.
        plain.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        with context.wrap_socket(plain, server_hostname=target["sni"], session=session) as link:
            resumed = bool(link.session_reused)
            if target["path"]:
                link.sendall(f"GET {target['path']} HTTP/1.0\r\nHost: {target['sni'] or 'localhost'}\r\n\r\n".encode())
                data = link.recv(65536)
                if not data.partition(b" ")[2].startswith(b"2"):
                    raise ConnectionError(f"{target['path']} was answered with {data[:80].splitlines()[:1]}")
                while data and size < target["most_bytes"]:
                    size += len(data)
                    data = link.recv(65536)
            # TLS 1.3 sends its tickets after the handshake, and a session survives only an orderly close.
            tls = link._sslobj  # type: ignore[attr-defined]
            try:
                link.unwrap()
            except OSError as error:
                # Many servers just hang up, which older Pythons report as error 0.
                if error.errno != 0 and not isinstance(error, (ConnectionError, ssl.SSLEOFError)):
                    raise
            return resumed, size, tls.session


def drive(target: Target) -> None:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    with contextlib.suppress(ssl.SSLError):
        context.set_ciphers("ALL:!aNULL:@SECLEVEL=0")
    if target["client_certificate"]:
        context.load_cert_chain(target["client_certificate"], target["client_key"], password="")
    os.write(1, b"ready")
    os.read(0, 1)
    session, end = None, time.monotonic() + target["seconds"]
    while time.monotonic() < end:
        began = time.monotonic()
        resumed, size, offered = transact(context, target, session)
        session = offered if target["resumed"] else None
        os.write(1, f"{'r' if resumed else 'n'} {(time.monotonic() - began) * 1e6:.0f} {size}".encode())
    os.write(1, b"done")


def main() -> None:
    try:
        drive(json.loads(sys.argv[1]))
    except OSError as error:
        raise SystemExit(str(error) or type(error).__name__) from None
