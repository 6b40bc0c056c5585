# SPDX-License-Identifier: GPL-3.0-or-later
"""What `verify` reads from a host: a probe of each endpoint, and all the facts."""

from .._base.cache import cached
from .._base.shapes import Record
from .._proof import probe
from . import crypto_facts

OPTIONS: Record = probe.OPTIONS
# Two steps of a call share one probe, unless the host changes between them.
probed = cached(probe.probe_all)


def query(options: Record) -> Record:
    # Facts come last, because handshakes can set a token's failed-login flags.
    return {**probed(options), "facts": crypto_facts.gather(["all"])}
