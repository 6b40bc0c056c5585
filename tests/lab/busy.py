"""A web server with an imported key in its token, a key file beside it, and other clients."""

import contextlib
import json
import time
from collections.abc import Iterator
from pathlib import Path

from .authority import Authority, key_pem, new_key, pem
from .examples import web_host
from .remote import Host, Record
from .waiting import eventually

IMPORTED: Record = {"name": "imported", "port": 443, "server_name": "imported.example.com"}
PLAIN: Record = {"name": "plain", "port": 443, "server_name": "plain.example.com"}
MARKS = "/tmp/clients.marks"
# As the probe's `seconds`, it leaves the limit of handshakes as the only one.
NO_HURRY = 3600


def two_sites(work: Path, service: str = "apache") -> Record:
    """The inventory. The imported key and its certificate are put into `work`."""
    key = new_key("rsa-2048")
    (work / "imported.key").write_text(key_pem(key))
    (work / "imported.crt").write_text(pem(Authority().issue(key.public_key(), IMPORTED["server_name"])))
    certificates = {
        "imported": {"token": "main", "import_key": "imported.key", "certificate": "imported.crt"},
        "plain": {"key": "rsa-2048", "names": [PLAIN["server_name"]]},
    }
    sites = {
        each["name"]: {"certificate": each["name"], "server_name": each["server_name"]} for each in (IMPORTED, PLAIN)
    }
    tokens = web_host()["zlinux_tokens"]
    return {"zlinux_tokens": tokens, "zlinux_certificates": certificates, f"zlinux_{service}_sites": sites}


def probes(host: Host, count: int, *endpoints: Record, seconds: int | str = "") -> list[list[Record]]:
    """`count` results for each endpoint. The probe is not told where their keys are."""
    return list(json.loads(host.sh(f"{host.tool('probes.py')} {count} {seconds}", json.dumps(endpoints).encode())))


@contextlib.contextmanager
def other_clients(host: Host, traffic: str) -> Iterator[Record]:
    """Yields, once they have begun, a dictionary that gets the requests `per_second` and the number `failed`."""
    made: Record = {"per_second": 0, "failed": 0}
    host.sh(f": >{MARKS}")
    if traffic.split()[0] == "0":
        yield made
        return
    command = f"{host.tool('clients.py')} {IMPORTED['port']} {IMPORTED['server_name']} {traffic}"
    pid = host.sh(f"{command} >>{MARKS} 2>&1 </dev/null & echo $!")
    eventually(lambda: requests(host) > 0)
    began, earlier = time.monotonic(), requests(host)
    try:
        yield made
    finally:
        made["per_second"] = (requests(host) - earlier) / (time.monotonic() - began)
        marks = host.sh(f"kill {pid}; tail --pid {pid} -s 0.1 -f /dev/null; cat {MARKS}")
        made["failed"] = len(marks) - marks.count(".")


def requests(host: Host) -> int:
    """How many the other clients have made so far."""
    return int(host.sh(f"stat -c %s {MARKS}"))
