# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether another ACME client on the host renews a key file."""

import glob
import os
import re
from typing import Optional

from ..._system import disk

CERTBOT_FILE = re.compile(r"(.*)/(?:live|archive)/([^/]+)/[^/]+")
BY_FOLDER = re.compile(r"/\.?(dehydrated|acme\.sh|lego|getssl)/")
ACME_SH_SETTINGS = "/root/.acme.sh/*/*.conf"


def renewing(key_file: str) -> Optional[str]:
    """The client's name. A server can name the file itself, a link to it, or the copy that acme.sh installs."""
    for path in (key_file, os.path.realpath(key_file)):
        lineage, folder = CERTBOT_FILE.fullmatch(path), BY_FOLDER.search(path)
        settings = disk.read_text("{}/renewal/{}.conf".format(*lineage.groups())) if lineage else None
        if settings and not re.search(r"(?mi)^autorenew\s*=\s*false", settings):
            return "certbot"
        if folder:
            return folder.group(1)
    installing = f"Le_RealKeyPath='{key_file}'"
    return (
        "acme.sh" if any(installing in (disk.read_text(each) or "") for each in glob.glob(ACME_SH_SETTINGS)) else None
    )
