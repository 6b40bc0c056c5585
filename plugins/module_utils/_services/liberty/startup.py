# SPDX-License-Identifier: GPL-3.0-or-later
"""The XML files that a Liberty server would start with."""

import glob
import os
import re
from typing import Any, List, Mapping

from ..._system import disk

OUR_FILE = "/configDropins/overrides/zlinux-crypto.xml"
INCLUDE = re.compile(r"""<include\b[^>]*\blocation\s*=\s*["']([^"']+)""")


def documents(entry: Mapping[str, Any]) -> List[str]:
    """None if the registry's entry is not Liberty's. Includes count as far as their paths need no own variable."""
    folder = next((each[: -len(OUR_FILE)] for each in entry.get("files", []) if each.endswith(OUR_FILE)), None)
    if not folder:
        return []
    found = [f"{folder}/server.xml", *sorted(glob.glob(glob.escape(folder) + "/configDropins/*/*.xml"))]
    for path in found:  # which grows
        for location in INCLUDE.findall(re.sub(r"(?s)<!--.*?-->", "", disk.read_text(path) or "")):
            written = location.replace("${shared.config.dir}", "${server.config.dir}/../../shared/config")
            included = os.path.join(os.path.dirname(path), written.replace("${server.config.dir}", folder))
            found += [os.path.normpath(included)] if os.path.isfile(included) else []
            found[:] = dict.fromkeys(found)
    return found
