# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads [[port, name or null]...], and prints the SHA-256 of the certificate that a client gets for each."""

import hashlib
import json
import socket
import ssl
import sys

context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
context.check_hostname, context.verify_mode = False, ssl.CERT_NONE


def served(port: int, name: str | None) -> str:
    with context.wrap_socket(socket.create_connection(("127.0.0.1", port)), server_hostname=name) as link:
        return hashlib.sha256(link.getpeercert(binary_form=True) or b"").hexdigest()


print(json.dumps([served(*each) for each in json.load(sys.stdin)]))
