# SPDX-License-Identifier: GPL-3.0-or-later
"""Where a Liberty server has key stores that no line names by their whole path."""

import os
import re
from typing import Iterator, List, Mapping, Sequence

STORES = "resources/security"
DEFAULT_STORE = re.compile(rf"(.*)/{STORES}/key\.(p12|jks)")
OWN_FILES = r"/(server|configDropins/\w+/[^/]+)\.xml"
MOVED = re.compile(r"""<keyStore\b(?=[^>]*\bid\s*=\s*["']defaultKeyStore["'])(?=[^>]*\blocation\s*=)""")


def folders_of(server: str) -> List[str]:
    """Beside the server's own: that of relative locations, and that of the configuration which servers share."""
    return [os.path.join(server, STORES), os.path.normpath(server + "/../../shared")]


def users_by_default(names: Sequence[str], servers: Sequence[str], texts: Mapping[str, str]) -> Iterator[str]:
    """A server's default store is its identity as a client. `names` are the paths of one file, the real one first."""
    # With WLP_OUTPUT_DIR, the store is in another folder of the server's name.
    outputs = [each.group(1) for each in filter(None, map(DEFAULT_STORE.fullmatch, names))]
    elsewhere = [os.path.basename(each) for each in outputs if each not in servers]
    for server in (each for each in servers if "/templates/" not in each):
        stores = [os.path.realpath(os.path.join(server, STORES, each)) for each in ("key.p12", "key.jks")]
        if names[0] in stores or os.path.basename(server) in elsewhere:
            own = [text for path, text in texts.items() if re.fullmatch(re.escape(server) + OWN_FILES, path)]
            if not any(map(MOVED.search, own)):
                yield f"the Liberty server in {server}, whose defaultKeyStore it is"
