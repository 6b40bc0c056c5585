"""Lab hosts: containers that answer SSH on this machine's loopback, under the names in build/lab/ssh_config."""

import contextlib
import fcntl
import os
import socket
import subprocess
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from . import BUILD, OWNER, caches, card, images
from .podman import is_installed, limits, podman

FOLDER = BUILD / "lab"
SSH_CONFIG = FOLDER / "ssh_config"
KEY = FOLDER / "id_ed25519"
LABEL = f"zlinux.lab={OWNER}"
BOOT_SECONDS = 120


def container(name: str) -> str:
    return f"zlinux-{OWNER}-{name}"


def start_all(wanted: dict[str, str], options: Sequence[str] = ()) -> None:
    """`wanted` maps host names to image names, each with an optional layout of cards: forky-s390x+cca."""
    with ThreadPoolExecutor() as pool:
        list(pool.map(start, wanted, wanted.values(), [options] * len(wanted)))


def start(name: str, image_and_cards: str, options: Sequence[str] = (), slow_logins: bool = False) -> None:
    """Replaces a host of that name. A test of what happens during a login asks for `slow_logins`."""
    image, _plus, layout = image_and_cards.partition("+")
    source = images.ensure(image)
    prepare_ssh()
    remove(name)
    identity = [f"--name={container(name)}", f"--hostname={name}", f"--label={LABEL}"]
    cards = card.container_options(card.mount(name, layout)) if layout else []
    ssh = "--publish=127.0.0.1::22"
    # A module that a warm Python runs cannot see which interface carries its SSH connection.
    cached = caches.container_options(images.is_emulated(image), slow_logins, warm_python=layout != "channels")
    cached = cached if image in images.RECIPES else []
    settings = [ssh, *identity, *limits(), *cards, *cached, *options]
    podman("run", "--detach", "--systemd=always", *settings, source, "/sbin/init")
    script = "cat >/etc/ssh/lab_authorized_keys" + (caches.AT_START if cached else "")
    podman("exec", "--interactive", container(name), "sh", "-ec", script, stdin=KEY.with_suffix(".pub").read_bytes())
    # An emulated sudo cannot raise its privileges.
    user = "root" if images.is_emulated(image) else "admin"
    announce(name, int(podman("port", container(name), "22").rpartition(":")[2]), user)
    wait_until_booted(name)


def address_of(name: str) -> str:
    """At which other containers reach it."""
    return podman("inspect", "--format={{.NetworkSettings.IPAddress}}", container(name))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def announce(name: str, port: int, user: str) -> None:
    entry = f"Host {name}\n    HostName 127.0.0.1\n    Port {port}\n    User {user}\n"
    (FOLDER / f"{name}.host").write_text(f"# Stage {os.environ.get('LAB_STAGE')}\n{entry}")


def started_by(stage: str) -> list[str]:
    """The hosts of a stage of the test suite that are still there."""
    names = []
    for path in FOLDER.glob("*.host"):
        with contextlib.suppress(FileNotFoundError):  # another stage's, which has just removed it
            names += [path.stem] if path.read_text().startswith(f"# Stage {stage}\n") else []
    return names


def wait_until_booted(name: str, seconds: int = BOOT_SECONDS) -> None:
    deadline = time.monotonic() + seconds
    ask = ["ssh", "-F", str(SSH_CONFIG), "-o", "ConnectTimeout=60", name, "systemctl is-system-running --wait"]
    while subprocess.run(ask, capture_output=True, stdin=subprocess.DEVNULL, check=False).stdout.strip() not in (
        b"running",
        b"degraded",
    ):
        if time.monotonic() > deadline:
            raise SystemExit(
                f"{name} did not boot within {seconds} seconds. See `podman logs {container(name)}`, "
                f"or {FOLDER / name}.console for a virtual machine."
            )
        time.sleep(0.5)


def remove(*names: str) -> None:
    _remove_containers([container(name) for name in names])
    for name in names:
        (FOLDER / f"{name}.host").unlink(missing_ok=True)
        card.unmount(name)


def remove_all() -> None:
    if is_installed():
        _remove_containers(podman("ps", "--all", "--quiet", f"--filter=label={LABEL}").split())
    card.unmount_all()


def _remove_containers(containers: list[str]) -> None:
    running = set(podman("ps", "--format={{.Names}} {{.ID}}").split()) & set(containers)
    if running:
        podman("stop", "--time=0", *running)
    if containers:
        podman("rm", "--force", "--ignore", *containers)


def prepare_ssh() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    with open(FOLDER / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if SSH_CONFIG.exists():
            return
        KEY.unlink(missing_ok=True)
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "lab", "-f", KEY], check=True)
        SSH_CONFIG.write_text(
            f'Include "{FOLDER}/*.host"\n'
            "Host *\n"
            # An unknown name goes to a closed local port, never to a real host of that name.
            "    HostName 127.0.0.1\n"
            "    Port 1\n"
            f'    IdentityFile "{KEY}"\n'
            "    IdentitiesOnly yes\n"
            "    StrictHostKeyChecking no\n"
            "    UserKnownHostsFile /dev/null\n"
            "    ServerAliveInterval 30\n"
            "    LogLevel ERROR\n"
        )
