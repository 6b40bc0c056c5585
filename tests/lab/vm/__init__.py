"""A QEMU machine with Debian's real s390x kernel, systemd and udev, which can reboot. It has simulated cards too."""

import contextlib
import os
import signal
import socket
import subprocess

from .. import card, hosts
from . import disk

BOOT_SECONDS = 900


def start(name: str, layout: str) -> None:
    """Its disk is a throwaway copy that lasts as long as QEMU."""
    files = disk.ensure()
    hosts.prepare_ssh()
    stop(name)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    key = hosts.KEY.with_suffix(".pub").read_text().split()[1]
    options = {
        "-machine": "s390-ccw-virtio",
        "-cpu": "max",
        "-m": "1G",
        "-display": "none",
        "-serial": f"file:{hosts.FOLDER / name}.console",
        "-pidfile": f"{hosts.FOLDER / name}.pid",
        "-kernel": str(files / "kernel"),
        "-initrd": str(files / "initrd"),
        "-append": f"console=ttysclp0 quiet lab_key={key}",
        "-drive": f"if=virtio,format=raw,snapshot=on,file={files / 'disk'}",
        "-netdev": f"user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:{port}-:22",
        "-fsdev": f"local,id=cards,security_model=none,path={card.mount(name, layout)}",
    }
    devices = ("virtio-net-ccw,netdev=net", "virtio-rng-ccw", "virtio-9p-ccw,fsdev=cards,mount_tag=cards")
    words = [word for pair in [*options.items(), *(("-device", device) for device in devices)] for word in pair]
    subprocess.run(["qemu-system-s390x", "-daemonize", *words], check=True, stdin=subprocess.DEVNULL)
    hosts.announce(name, port, "root")
    hosts.wait_until_booted(name, BOOT_SECONDS)


def stop(name: str) -> None:
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        os.kill(int((hosts.FOLDER / f"{name}.pid").read_text()), signal.SIGTERM)
    hosts.remove(name)


def stop_all() -> None:
    for pid_file in hosts.FOLDER.glob("*.pid"):
        stop(pid_file.stem)
