# SPDX-License-Identifier: GPL-3.0-or-later
"""Having a running server read its token again, by a file that it polls for. It keeps its process and connections."""

import contextlib
import hashlib
import time
from typing import Collection, Optional

from .._base.stored import Endpoint, Service
from .._ledger import registry
from .._proof import clean_client
from .._system import disk

WAIT_SECONDS = 30


def tidy(entry: Optional[Service]) -> None:
    """Removes the file that a killed run has left."""
    if entry and "refresh" in entry:
        disk.remove(entry["refresh"]["path"])


def is_enough(entry: Service, changing: Collection[str]) -> bool:
    """For a renewal that changes none of its files. Only an endpoint can show that it has worked."""
    return bool(entry.get("refresh") and entry["endpoints"]) and set(changing) <= {registry.path(entry["unit"])}


def carry_out(entry: Optional[Service]) -> bool:
    """Returns whether each endpoint serves the certificate that the entry names."""
    if not (entry and "refresh" in entry):
        return False
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(disk.remove, entry["refresh"]["path"])
        disk.write_state(entry["refresh"]["path"], disk.owned(entry["refresh"]["content"].encode()))
        deadline = time.monotonic() + WAIT_SECONDS
        while not all(map(_serves_its_own, entry["endpoints"])):
            if time.monotonic() > deadline:
                return False
            time.sleep(0.25)
    return True


def _serves_its_own(endpoint: Endpoint) -> bool:
    served = clean_client.for_health(dict(endpoint), WAIT_SECONDS).handshake().get("certificate", "")
    return hashlib.sha256(bytes.fromhex(served)).hexdigest() == endpoint["fingerprint"]
