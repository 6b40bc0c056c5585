"""The real `openssl s_server`, on this machine's loopback address."""

import contextlib
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any


@contextlib.contextmanager
def serving(folder: Path, *options: str) -> Iterator[dict[str, Any]]:
    """Yields the target for a client. Files that `options` name are in `folder`."""
    command = ["openssl", "s_server", "-accept", "127.0.0.1:0", "-www", "-serverpref", *options]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            port = next((line for line in server.stdout or () if line.startswith("ACCEPT")), "").rpartition(":")[2]
            yield {"host": "127.0.0.1", "port": int(port), "timeout": 10, "sni": "shop.example.com"}
        finally:
            server.kill()
