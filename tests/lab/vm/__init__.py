"""QEMU machines with a real kernel, systemd and udev, which can reboot: s390x with simulated cards, or SELinux."""

import contextlib
import os
import signal
import subprocess
from typing import TYPE_CHECKING

from .. import caches, card, hosts
from . import disk
from .machines import S390X, Machine

if TYPE_CHECKING:  # `make clean` imports this without the tools
    from ..remote import Host

BOOT_SECONDS = 900
# At fixed addresses, the emulator translates a library once, and not for each process.
BOOT_OPTIONS = "quiet norandmaps"
BOOT_ID = "cat /proc/sys/kernel/random/boot_id"


def start(name: str, layout: str | None = None, machine: Machine = S390X) -> None:
    """`layout` is that of its cards. Its disk is a throwaway copy that lasts as long as QEMU."""
    files = disk.ensure(machine)
    hosts.prepare_ssh()
    stop(name)
    port = hosts.free_port()
    key = hosts.KEY.with_suffix(".pub").read_text().split()[1]
    options = {
        "-m": "1G",
        "-display": "none",
        "-serial": f"file:{hosts.FOLDER / name}.console",
        "-pidfile": f"{hosts.FOLDER / name}.pid",
        "-kernel": str(files / "kernel"),
        "-initrd": str(files / "initrd"),
        "-append": f"{machine.boot_options} {BOOT_OPTIONS} {'lab_cards ' if layout else ''}lab_key={key}",
        "-drive": f"if=virtio,format=raw,snapshot=on,file={files / 'disk'}",
        "-netdev": f"user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:{port}-:22",
    }
    devices = [f"virtio-net-{machine.bus},netdev=net", f"virtio-rng-{machine.bus}"]
    if layout:
        options["-fsdev"] = f"local,id=cards,security_model=none,path={card.mount(name, layout)}"
        devices.append(f"virtio-9p-{machine.bus},fsdev=cards,mount_tag=cards")
    words = [word for pair in [*options.items(), *(("-device", device) for device in devices)] for word in pair]
    subprocess.run([*machine.qemu, "-daemonize", *words], check=True, stdin=subprocess.DEVNULL)
    hosts.announce(name, port, machine.user)
    hosts.wait_until_booted(name, BOOT_SECONDS)


def add_caches(host: "Host") -> None:
    """Those that a container has from the start."""
    if caches.are_off():
        return
    host.write("/usr/lib/pbkdf2.so", caches.pbkdf2_library(host.sh("uname -m")).read_bytes())
    # The list takes the SELinux label of the loader's cache, which every program may map.
    listing = "cd /etc; cp -a ld.so.cache draft; echo /usr/lib/pbkdf2.so >draft; mv draft ld.so.preload"
    host.sh(f"mkdir -p {caches.ON_HOST}; {listing}")
    for path, source in caches.python_files(warm=True).items():
        host.write(path, source.read_bytes())
    host.sh(caches.AT_START)


def reboot(host: "Host") -> None:
    before = host.sh(BOOT_ID)
    host.run("systemctl reboot; sleep 600")
    hosts.wait_until_booted(host.name, BOOT_SECONDS)
    assert host.sh(BOOT_ID) != before


def stop(name: str) -> None:
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        os.kill(int((hosts.FOLDER / f"{name}.pid").read_text()), signal.SIGTERM)
    hosts.remove(name)


def stop_all() -> None:
    for pid_file in hosts.FOLDER.glob("*.pid"):
        stop(pid_file.stem)
