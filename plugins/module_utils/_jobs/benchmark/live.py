# SPDX-License-Identifier: GPL-3.0-or-later
"""A live endpoint: probed gently first, and watched for a token's failure flags while it is under load."""

import time

from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._proof import counters, probe

WATCH_SECONDS = 1


class Endpoint:
    def __init__(self, declared: Record) -> None:
        tokens = probe.readable_tokens()
        self.local = probe.is_local(declared["host"])
        self.sources = counters.sources(tokens) if self.local else {}
        options = {"handshakes": 20, "timeout": 15, "scan": False}
        self._probe = probe.Probe({**declared, "transfer": None}, options, tokens, self.sources)
        self._watched = time.monotonic()
        found = self._probe.run()
        if found["stopped_by"] or found["verdict"] == "down" or found["failed_handshakes"]:
            cause = found["error"] if found["handshakes"] >= 20 and not found["stopped_by"] else found["reason"]
            raise HostError(f"The endpoint {found['name']} was not put under load. {cause}")
        self.description = {
            **{key: dict(found)[key] for key in ("name", "host", "port", "verdict", "reason", "protocol", "suite")},
            "key": found["certificate"] and found["certificate"]["key"],
            "local": self.local,
        }

    def watch(self) -> None:
        """Raises `probe.Stopped`."""
        self._probe.watch_flags()
        self._watched = time.monotonic()

    def watch_now_and_then(self) -> None:
        if time.monotonic() >= self._watched + WATCH_SECONDS:
            self.watch()
