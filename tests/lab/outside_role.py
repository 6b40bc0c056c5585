"""The manual's stunnel role, written into a collection or a folder of its own."""

import re
from pathlib import Path

from . import CHECKOUT

NAME = "example.tls.stunnel"
COLLECTION = "ansible_collections/example/tls"


def write(top: Path) -> Path:
    """Returns the role's folder, which is roles/stunnel under `top`."""
    files = re.findall(r"(?s)`(roles/\S+)`[^`]*?:\n\n```\w*\n(.*?)```", (CHECKOUT / "docs/own-service.md").read_text())
    if len(files) != 5:
        raise AssertionError(f"The manual has {len(files)} files of the role, and not five.")
    for path, text in files:
        (top / path).parent.mkdir(parents=True, exist_ok=True)
        (top / path).write_text(text)
    return top / "roles/stunnel"
