# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads [[port, name or null, Host header]...], and prints what each kind of client gets for a real request.

The clients are `openssl s_client` and curl, so that nothing here shares a mistake with the collection's probe.
"""

import hashlib
import json
import re
import ssl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

KNOWN, STRANGER = "/etc/ssl/site/client.pem", "/etc/ssl/site/stranger.pem"
CLIENTS = {
    "usual": f"-cert {KNOWN}",
    "no certificate": "",
    "no certificate, TLS 1.2": "-tls1_2",
    "unknown certificate": f"-cert {STRANGER}",
    "RSA signatures": f"-cert {KNOWN} -sigalgs rsa_pss_rsae_sha256",
    "P-256 only": f"-cert {KNOWN} -groups P-256",
    "ECDHE": f"-cert {KNOWN} -tls1_2 -cipher ECDHE",
    "DHE": f"-cert {KNOWN} -tls1_2 -cipher DHE",
    "RSA key exchange": f"-cert {KNOWN} -tls1_2 -cipher kRSA",
}
SEEN = {
    "suite": r"^New, (.*)",
    "key exchange": r"^(?:\w+ Temp Key|Negotiated TLS1.3 group): (.*)",
    "client CAs": r"^Acceptable client certificate CA names\n(.*)",
    "answer": r"HTTP/1\.1 (\d+)",
    "headers": r"^(X-\w+: .*)",
}


def output(words: list[str], request: str = "") -> str:
    return subprocess.run(words, input=request, capture_output=True, text=True, timeout=60, check=False).stdout


def visit(port: int, name: str | None, host: str, client: str) -> dict[str, list[str]]:
    if client == "curl":
        words = ["curl", "-q", "-sk", "--noproxy", "*", "--cert", KNOWN, "--resolve", f"{host}:{port}:127.0.0.1"]
        words += ["-o", "/dev/null", "-w", "%{http_code} HTTP/%{http_version}", "-H", f"Host: {host}"]
        return {"answer": output([*words, f"https://{name or '127.0.0.1'}:{port}/"]).split()}
    words = ["openssl", "s_client", "-connect", f"127.0.0.1:{port}", "-showcerts", "-ign_eof", "-no-CAfile"]
    words += [*(["-servername", name] if name else ["-noservername"]), *CLIENTS[client].split()]
    shown = output(words, f"HEAD / HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n")
    seen = {what: re.findall(pattern, shown, re.MULTILINE) for what, pattern in SEEN.items()}
    chain = re.findall(r"(?s)-----BEGIN CERTIFICATE.*?END CERTIFICATE-----", shown)
    seen["chain"] = [hashlib.sha256(ssl.PEM_cert_to_DER_cert(each)).hexdigest() for each in chain]
    # How much a refused client has printed depends on timing.
    return seen if seen["answer"] else {"answer": ["refused"]}


visits = [(*target, client) for target in json.load(sys.stdin) for client in (*CLIENTS, "curl")]
with ThreadPoolExecutor(3) as pool:
    results = pool.map(lambda each: visit(*each), visits)
print(
    json.dumps([[port, name, client, seen] for (port, name, _each, client), seen in zip(visits, results, strict=True)])
)
