"""The lab's images, each built once and cached under the hash of its recipe."""

import contextlib
import fcntl
import functools
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import BUILD, OWNER, artifacts, distributions, emulated
from .podman import is_installed, limits, podman

REPOSITORY = "localhost/zlinux-lab"
SETUP = Path(__file__).with_name("host-setup.sh")


@dataclass(frozen=True)
class Recipe:
    suite: str
    packages: str
    parent: str | None = None
    architecture: str | None = None  # emulated; by default this machine's own
    borrows_systemd: bool = False


HOST = "openssh-server sudo passwd python3 procps iproute2"
S390X_HOST = f"{HOST} systemd-standalone-sysusers systemd-standalone-tmpfiles kmod s390-tools apache2 openssl"
S390X_STACK = "libica-utils opencryptoki openssl-ibmca libengine-pkcs11-openssl"
SYSTEMD = "systemd systemd-sysv dbus"
REPACKING = "rpm createrepo-c nginx"
RECIPES = {
    "debian13": Recipe("trixie", f"{HOST} {SYSTEMD}"),
    # Its openCryptoki 3.8 has no pkcsstats.
    "debian12": Recipe("bookworm", f"{HOST} {SYSTEMD}"),
    # For tests that are not about installing, with the tools that an administrator would use by hand.
    "debian13-stack": Recipe(
        "trixie",
        "opencryptoki softhsm2 apache2 libengine-pkcs11-openssl pkcs11-provider openssl opensc strace curl",
        parent="debian13",
    ),
    "debian13-nginx": Recipe(
        "trixie",
        "opencryptoki softhsm2 nginx libengine-pkcs11-openssl pkcs11-provider openssl opensc curl",
        parent="debian13",
    ),
    "debian13-web": Recipe("trixie", "nginx libnginx-mod-stream", parent="debian13-stack"),
    # openCryptoki 3.27, whose CCA token exists on x86-64 too, and a compiler for the stand-in below it.
    # The rest is Debian 13, since forky's systemd does not boot on a machine with cgroups v1.
    "forky-stack": Recipe(
        "forky",
        "opencryptoki apache2 libengine-pkcs11-openssl pkcs11-provider openssl opensc curl gcc libc6-dev libssl-dev",
        parent="debian13",
    ),
    "debian13-prometheus": Recipe("trixie", "prometheus promtool prometheus-node-exporter", parent="debian13-stack"),
    "debian13-pebble": Recipe("trixie", "pebble openssl curl", parent="debian13"),
    # testssl.sh wants a DNS tool even when it looks nothing up. This JDK has the hybrid groups.
    "debian13-judge": Recipe("trixie", "testssl.sh bind9-host nginx openjdk-25-jdk-headless", parent="debian13-stack"),
    "el-layout": Recipe("trixie", f"dnf {REPACKING}", parent="debian13-stack"),
    "suse-layout": Recipe("trixie", f"zypper {REPACKING}", parent="debian13-stack"),
    "debian13-java": Recipe("trixie", "default-jdk-headless unzip ethtool udev", parent="debian13-stack"),
    "debian13-estate": Recipe("trixie", "tomcat10 nginx haproxy postgresql postfix", parent="debian13-java"),
    # libica 4 and the ibmca provider. Debian 13's s390x packages are not on every mirror, and are older.
    "forky-s390x": Recipe("forky", f"{S390X_HOST} {S390X_STACK}", architecture="s390x", borrows_systemd=True),
    "forky-s390x-nginx": Recipe("forky", "nginx", parent="forky-s390x", architecture="s390x"),
    "forky-s390x-provider": Recipe("forky", "pkcs11-provider", parent="forky-s390x-nginx", architecture="s390x"),
    "forky-s390x-java": Recipe("forky", "default-jdk-headless", parent="forky-s390x", architecture="s390x"),
    # libica 3 and the ibmca engine, which the roles install.
    "bookworm-s390x": Recipe("bookworm", S390X_HOST, architecture="s390x", borrows_systemd=True),
    "vm-s390x": Recipe(
        "bookworm", f"{HOST} {SYSTEMD} udev kmod busybox-static s390-tools openssl {S390X_STACK}", architecture="s390x"
    ),
}
# Debian's programs under another family's names and paths, as RPMs in a repository on the host.
LAYOUTS = {"el-layout": ("packaging.sh", "el.sh"), "suse-layout": ("packaging.sh", "suse.sh")}
# What an image gets from Maven Central, and the script that installs it.
ARTIFACTS = {
    "debian13-java": (
        (
            "io.openliberty:openliberty-runtime:25.0.0.9:zip",
            "jython:jython:2.1:jar",
            "org.python:jython-standalone:2.7.4:jar",
        ),
        "\nunzip -q /mnt/artifacts/openliberty-*.zip -d /opt; chmod -R a+rX /opt/wlp\n"
        "install -Dt /opt/jython /mnt/artifacts/jython-*.jar",
    ),
    "debian13-estate": (
        ("org.apache.tomcat:tomcat:9.0.98:tar.gz", "org.apache.tomcat:tomcat:11.0.13:tar.gz"),
        "\nfor each in 9 11; do mkdir /opt/tomcat$each\n"
        "tar -xf /mnt/artifacts/tomcat-$each.*.tar.gz --strip-components=1 -C /opt/tomcat$each; done\n"
        "systemctl disable tomcat10 nginx haproxy postgresql postfix",
    ),
}


def ensure(name: str) -> str:
    if name in distributions.IMAGES:
        return _ensure_official(name)
    if name not in RECIPES:
        raise SystemExit(f"There is no lab image {name}. Choose from: {', '.join([*RECIPES, *distributions.IMAGES])}.")
    recipe = RECIPES[name]
    parent = ensure(recipe.parent) if recipe.parent else None
    script = _install(recipe.packages) if parent else SETUP.read_text()
    if recipe.parent and RECIPES[recipe.parent].suite != recipe.suite:
        script = _switch_suite(RECIPES[recipe.parent].suite, recipe.suite) + script
    coordinates, unpacking = ARTIFACTS.get(name, ((), ""))
    script += unpacking + "".join(f"\n# {each}" for each in coordinates)
    script += "".join("\n" + (SETUP.parent / "layouts" / each).read_text() for each in LAYOUTS.get(name, ()))
    emulation = emulated.recipe_text() if recipe.borrows_systemd else ""
    image = _tag(name, f"{recipe} {parent} {script} {emulation}")
    with _building(image):
        if podman("images", "--quiet", image):
            return image
        duration = "some minutes" if recipe.architecture else "a minute"
        print(f"Building the image {name}. That takes {duration}, once.", flush=True)
        source = parent or _base(recipe)
        if recipe.borrows_systemd:
            with emulated.parts(ensure("debian13")) as folder:
                _customise(source, emulated.INSTALL + script, image, emulated.volume(folder))
        else:
            _customise(source, script, image, *artifacts.volume(coordinates))
    return image


def is_emulated(name: str) -> bool:
    return name in RECIPES and RECIPES[name].architecture is not None


def remove_all() -> None:
    names = podman("images", "--format={{.Repository}}:{{.Tag}}", REPOSITORY).split() if is_installed() else []
    if names:
        podman("rmi", *names)


def _ensure_official(name: str) -> str:
    source, script = distributions.recipe(name, SETUP.read_text())
    image = _tag(name, f"{source} {script}")
    with _building(image):
        if not podman("images", "--quiet", image):
            print(f"Building the image {name} from {source}. That takes a minute, once.", flush=True)
            _customise(source, script, image)
    return image


@contextlib.contextmanager
def _building(image: str) -> Iterator[None]:
    """The lock lies in Podman's store, so that every checkout that shares the images shares it too."""
    BUILD.mkdir(exist_ok=True)
    with open(_store() / f"zlinux-lab-{image.rpartition(':')[2]}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@functools.cache
def _store() -> Path:
    return Path(podman("info", "--format={{.Store.GraphRoot}}"))


def _tag(name: str, recipe: str) -> str:
    return f"{REPOSITORY}:{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}"


def _install(packages: str) -> str:
    return f"apt-get update && apt-get install --yes --no-install-recommends {packages}"


def _switch_suite(old: str, new: str) -> str:
    return f"apt-mark hold systemd\nfind /etc/apt/sources.list* -type f -exec sed -i s/{old}/{new}/g {{}} +\n"


def _customise(source: str, script: str, image: str, *options: str) -> None:
    builder = f"zlinux-lab-build-{OWNER}-{image.rpartition(':')[2]}"
    try:
        settings = ["--replace", f"--name={builder}", "--env=DEBIAN_FRONTEND=noninteractive", *limits()]
        podman("run", *settings, *options, source, "/bin/sh", "-euc", script)
        podman("commit", "--quiet", builder, image)
    finally:
        podman("rm", "--force", "--ignore", builder)


def _base(recipe: Recipe) -> str:
    """From mmdebstrap on Debian and Ubuntu. Elsewhere, or with LAB_OFFICIAL_IMAGES=1, Debian's official image."""
    suite, foreign = recipe.suite, [f"--arch={recipe.architecture}"] if recipe.architecture else []
    base = _tag(f"base-{suite}", f"{foreign} {recipe.packages}")
    with _building(base):
        if not podman("images", "--quiet", base):
            _build_base(recipe, foreign, base)
    return base


def _build_base(recipe: Recipe, foreign: list[str], base: str) -> None:
    if os.environ.get("LAB_OFFICIAL_IMAGES") or not (shutil.which("mmdebstrap") and shutil.which("apt-config")):
        _customise(podman("pull", "--quiet", *foreign, f"debian:{recipe.suite}"), _install(recipe.packages), base)
        return
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        tarball = f"{folder}/root.tar"
        mmdebstrap(recipe.suite, Path(tarball), "--variant=apt", f"--include={recipe.packages}", *foreign)
        podman("import", "--quiet", "--change=ENV PATH=/usr/sbin:/usr/bin:/sbin:/bin", tarball, base)


def mmdebstrap(suite: str, target: Path, *contents: str) -> None:
    command = ["mmdebstrap", *contents, *_apt_options(), suite, str(target), *_mirror()]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(
            f"{done.stderr[-2000:]}\nmmdebstrap failed. Containers do without it under LAB_OFFICIAL_IMAGES=1."
        )


def _mirror() -> list[str]:
    """This machine's Debian mirror. If it has none, mmdebstrap chooses."""
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian"]
    return subprocess.run(query, capture_output=True, text=True, check=False).stdout.split()[:1]


def _apt_options() -> list[str]:
    """How this machine reaches its mirror and judges its dates."""
    settings = subprocess.run(["apt-config", "dump"], capture_output=True, text=True, check=True).stdout
    followed = re.findall(r"^Acquire::(?:Check-Valid-Until|Check-Date|https?::Proxy) .*", settings, re.MULTILINE)
    return [f"--aptopt={setting}" for setting in [*followed, 'Acquire::Languages "none";']]
