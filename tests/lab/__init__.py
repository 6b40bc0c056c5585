"""Systemd containers to run the collection against. Nothing under plugins/ or roles/ knows of it."""

import hashlib
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
BUILD = CHECKOUT / "build"
# Keeps the containers of two checkouts apart.
OWNER = hashlib.sha256(bytes(CHECKOUT)).hexdigest()[:8]
