"""Snapshots of web hosts, for tests that need a converged one only to start from.

They work on the images debian13-stack and debian13-web. A restored host is like one that was rebooted: no worker has
logged in yet. Tests that start from the same snapshot have the same keys.
"""

import datetime
import fcntl
import hashlib
import json
import re
import tempfile
from functools import cache
from pathlib import Path

from ansible.release import __version__

from . import CHECKOUT, caches, hosts
from .podman import podman
from .remote import TOOLS, Host, Record

# What Host.reset clears.
PLACES = (
    *("/etc/apache2", "/etc/nginx", "/etc/opencryptoki", "/etc/group", "/etc/gshadow", "/etc/zlinux-crypto"),
    *("/etc/systemd/system/apache2.service.d", "/etc/systemd/system/nginx.service.d", "/etc/ssl/openssl.cnf"),
    *("/var/lib/opencryptoki", "/var/lib/softhsm", "/var/lib/zlinux-crypto", "/run/zlinux-crypto"),
    *("/usr/local/libexec/zlinux-crypto", "/tmp/lab"),
)
CODE = ("meta", "playbooks", "plugins", "roles", "tests/lab")


def converged(host: Host, declared: Record) -> Record:
    """Takes the host, from any state, to where a first `site` leaves it. Returns the host's result of that run."""
    unit = "nginx" if declared.get("zlinux_nginx_sites") else "apache2"
    if caches.are_off():
        return _converge(host, declared, unit)
    folder = caches.FOLDER / "snapshots" / key(_image(host), declared)
    folder.mkdir(parents=True, exist_ok=True)
    files, result = folder / "files.tar", folder / "result.json"
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not result.exists():
            found = _converge(host, declared, unit)
            files.write_bytes(take(host))
            result.write_text(json.dumps(found))
    restore(host, files.read_bytes(), unit)  # the first time too, so that the order of tests makes no difference
    return dict(json.loads(result.read_text()))


def take(host: Host, *more: str) -> bytes:
    """`more` are further paths, for a set-up that a fixture keeps by itself."""
    present = f"$(ls -d {' '.join((*PLACES, *more))} 2>/dev/null)"
    done = host.run(f"tar -c --acls --numeric-owner {present}")
    if done.returncode != 0:
        raise AssertionError(f"{host.name} gave no snapshot: {done.stderr.decode()}")
    return done.stdout


def restore(host: Host, snapshot: bytes, unit: str = "apache2") -> None:
    host.tool("")
    host.sh(f"bash {TOOLS}/reset.sh {unit} -", snapshot)


def key(image: str, declared: Record) -> str:
    """It includes the day, because certificates age, and the files that the inventory names."""
    inputs = json.dumps([image, declared, __version__, str(datetime.date.today())], sort_keys=True)
    code = sorted(path for part in CODE for path in (CHECKOUT / part).rglob("*") if "__pycache__" not in path.parts)
    digest = hashlib.sha256(inputs.encode())
    for path in filter(Path.is_file, [*code, *map(Path, re.findall(r'"(/[^"]+)"', inputs))]):
        digest.update(bytes(path) + b"\0" + path.read_bytes())
    return digest.hexdigest()


def _converge(host: Host, declared: Record, unit: str) -> Record:
    host.reset(unit)
    host.sh(f"touch {TOOLS}/before-site")
    with tempfile.TemporaryDirectory() as work:
        run = host.site(Path(work), declared)
        if run.status != 0:
            raise AssertionError(f"site failed while making a snapshot:\n{run.output[-3000:]}")
        result = run.host()
    ignored = " -o ".join(f"-path {place}" for place in (*PLACES, "/etc/group-", "/etc/gshadow-"))
    search = f"find /etc /usr/local /srv /var/www /var/lib/dpkg -xdev \\( {ignored} \\) -prune -o ! -type d"
    missed = host.sh(f"{search} -cnewer {TOOLS}/before-site -print")
    if missed:
        raise AssertionError(f"This inventory changes files that a snapshot does not hold:\n{missed}")
    return result


@cache
def _image(host: Host) -> str:
    """With the files that a reset goes back to, which the host had at its first, and with how it hashes PINs."""
    host.reset()
    own = host.sh(f"md5sum {TOOLS}/etc.tar; cat /etc/ld.so.preload 2>/dev/null || true")
    return podman("inspect", "--format={{.Image}}", hosts.container(host.name)) + own
