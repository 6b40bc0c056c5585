# SPDX-License-Identifier: GPL-3.0-or-later
"""What `verify` reads from a host: a probe of each endpoint, and all the facts."""

from .._base.shapes import Record
from .._proof import probe
from . import crypto_facts

OPTIONS: Record = probe.OPTIONS


def query(options: Record) -> Record:
    probed = probe.probe_all(options)
    # Facts come last, because handshakes can set a token's failed-login flags.
    return {**probed, "facts": crypto_facts.gather(["all"])}
