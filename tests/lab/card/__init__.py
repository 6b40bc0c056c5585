"""A simulated AP bus with Crypto Express cards, which IBM's real tools and libraries accept."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from .. import BUILD

FOLDER = BUILD / "lab" / "cards"
# Each card's `domains` default to [5]. `model.Card` has the other keys.
LAYOUTS: dict[str, dict[str, Any]] = {
    "accelerator": {"cards": {"00": {"type": "CEX8A"}}},
    "accelerators": {"cards": {"00": {"type": "CEX8A"}, "01": {"type": "CEX8A"}}},
    "cca": {"cards": {"0a": {"type": "CEX8C"}, "0b": {"type": "CEX7C"}}},
    "ep11": {"cards": {"10": {"type": "CEX8P"}}},
    "mixed": {"cards": {"00": {"type": "CEX8A", "domains": [5, 47]}, "0a": {"type": "CEX8C"}, "10": {"type": "CEX7P"}}},
    "channels": {
        "qeth": {"0.0.8000": {"if_name": "hsi0"}, "0.0.2100": {"if_name": "eth0", "card_type": "OSD_10GIG"}},
        "dasd": {
            "0.0.7111": {"unit": "11", "online": True},
            "0.0.7200": {"unit": "00", "control_unit": "7200"},
            **{f"0.0.71f{digit}": {"unit": "xx", "ignored": True} for digit in "abcd"},
        },
    },
}


def mount(host: str, layout: str) -> Path:
    """The folder that holds the host's sys/bus, sys/devices and dev/z90crypt."""
    if layout not in LAYOUTS:
        raise SystemExit(f"There is no layout of cards {layout}. Choose from: {', '.join(LAYOUTS)}.")
    folder = FOLDER / host
    unmount(host)
    folder.mkdir(parents=True)
    with open(FOLDER / f"{host}.log", "wb") as log:
        server = subprocess.Popen(
            [sys.executable, "-m", "lab.card.filesystem", str(folder)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    while not (folder / "control").exists():
        if server.poll() is not None:
            raise SystemExit(f"The simulated card needs FUSE:\n{(FOLDER / f'{host}.log').read_text()}")
        time.sleep(0.05)
    power_on(host, **LAYOUTS[layout])
    return folder


def container_options(folder: Path) -> list[str]:
    if (folder / "sys/bus/ccw").exists():  # its interfaces and IPC limits are real, and the container's own
        return [
            f"--volume={folder}/sys/bus:/sys/bus",
            "--cap-add=NET_ADMIN,SYS_ADMIN",
        ]
    return [f"--volume={folder}/{path}:/{path}" for path in ("sys/bus", "sys/devices", "dev/z90crypt")]


def power_on(host: str, **layout: Any) -> None:
    """Replaces the machine's cards, and forgets every setting as a reboot does."""
    tell(host, "power_on", layout)


def rediscover(host: str, card: str) -> None:
    tell(host, "rediscover", {"card": card})


def unmount(host: str) -> None:
    folder = FOLDER / host
    if host in (os.listdir(FOLDER) if FOLDER.exists() else []):
        subprocess.run(["fusermount3", "-uzq", folder], check=False)
        folder.rmdir()


def unmount_all() -> None:
    for log in FOLDER.glob("*.log"):
        unmount(log.stem)


def tell(host: str, event: str, details: dict[str, Any]) -> None:
    (FOLDER / host / "control").write_text(json.dumps([event, details]))
