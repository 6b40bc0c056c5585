# SPDX-License-Identifier: GPL-3.0-or-later
"""The XML files that a WebSphere server would start with."""

import glob
from typing import Any, Iterator, Mapping


def documents(entry: Mapping[str, Any]) -> Iterator[str]:
    """None if the registry's entry is not WebSphere's."""
    noted = entry.get("websphere")
    if noted:
        cells, node, server = (glob.escape(noted["profile"][key]) for key in ("path", "node", "server"))
        for name in ("security.xml", f"nodes/{node}/servers/{server}/server.xml"):
            yield from glob.glob(f"{cells}/config/cells/*/{name}")
