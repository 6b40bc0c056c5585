"""The lab's images, each built once and cached under the hash of its recipe."""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from . import BUILD
from .podman import is_installed, limits, podman

REPOSITORY = "localhost/zlinux-lab"
SETUP = Path(__file__).with_name("host-setup.sh")


@dataclass(frozen=True)
class Recipe:
    suite: str
    parent: str | None = None
    packages: str = ""
    architecture: str | None = None  # emulated; by default this machine's own


RECIPES = {
    "debian13": Recipe("trixie"),
    # Its openCryptoki 3.8 has no pkcsstats.
    "debian12": Recipe("bookworm"),
    # For tests that are not about installing, with the tools that an administrator would use by hand.
    "debian13-stack": Recipe(
        "trixie",
        parent="debian13",
        packages="opencryptoki softhsm2 apache2 libengine-pkcs11-openssl pkcs11-provider openssl opensc strace curl",
    ),
    # For the real ICA token. Debian 13's s390x packages are not on every mirror.
    "debian12-s390x": Recipe("bookworm", architecture="s390x"),
}


def ensure(name: str) -> str:
    if name not in RECIPES:
        raise SystemExit(f"There is no lab image {name}. Choose from: {', '.join(RECIPES)}.")
    recipe = RECIPES[name]
    parent = ensure(recipe.parent) if recipe.parent else None
    install = f"apt-get update && apt-get install --yes --no-install-recommends {recipe.packages}"
    script = install if parent else SETUP.read_text()
    digest = hashlib.sha256(f"{recipe} {parent} {script}".encode()).hexdigest()[:12]
    image = f"{REPOSITORY}:{name}-{digest}"
    BUILD.mkdir(exist_ok=True)
    with open(BUILD / f"image-{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not podman("images", "--quiet", image):
            print(
                f"Building the image {name}. That takes {'some minutes' if recipe.architecture else 'a minute'}, once.",
                flush=True,
            )
            _customise(parent or _base(recipe), script, image)
    return image


def remove_all() -> None:
    names = podman("images", "--format={{.Repository}}:{{.Tag}}", REPOSITORY).split() if is_installed() else []
    if names:
        podman("rmi", *names)


def _customise(source: str, script: str, image: str) -> None:
    builder = "zlinux-lab-build-" + image.rpartition(":")[2]
    try:
        options = ["--replace", f"--name={builder}", "--env=DEBIAN_FRONTEND=noninteractive", *limits()]
        podman("run", *options, source, "/bin/sh", "-euc", script)
        podman("commit", "--quiet", builder, image)
    finally:
        podman("rm", "--force", "--ignore", builder)


def _base(recipe: Recipe) -> str:
    """From mmdebstrap on Debian and Ubuntu. Elsewhere, or with LAB_OFFICIAL_IMAGES=1, Debian's official image."""
    suite, foreign = recipe.suite, [f"--arch={recipe.architecture}"] if recipe.architecture else []
    if os.environ.get("LAB_OFFICIAL_IMAGES") or not (shutil.which("mmdebstrap") and shutil.which("apt-config")):
        return podman("pull", "--quiet", *foreign, f"debian:{suite}")
    base = f"{REPOSITORY}:base-{suite}-{recipe.architecture or 'native'}"
    if podman("images", "--quiet", base):
        return base
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        tarball = f"{folder}/root.tar"
        command = ["mmdebstrap", "--variant=apt", *foreign, *_apt_options(), suite, tarball, *_mirror()]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise SystemExit(f"{done.stderr[-2000:]}\nmmdebstrap failed. LAB_OFFICIAL_IMAGES=1 does without it.")
        podman("import", "--quiet", "--change=ENV PATH=/usr/sbin:/usr/bin:/sbin:/bin", tarball, base)
    return base


def _mirror() -> list[str]:
    """This machine's Debian mirror. If it has none, mmdebstrap chooses."""
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian"]
    return subprocess.run(query, capture_output=True, text=True, check=False).stdout.split()[:1]


def _apt_options() -> list[str]:
    """How this machine reaches its mirror and judges its dates."""
    settings = subprocess.run(["apt-config", "dump"], capture_output=True, text=True, check=True).stdout
    followed = re.findall(r"^Acquire::(?:Check-Valid-Until|Check-Date|https?::Proxy) .*", settings, re.MULTILINE)
    return [f"--aptopt={setting}" for setting in [*followed, 'Acquire::Languages "none";']]
