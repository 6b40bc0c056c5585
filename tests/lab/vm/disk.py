"""The machine's kernel, initial RAM disk and root disk. They are built here, since initramfs-tools is slow emulated."""

import hashlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from .. import images
from ..podman import podman

INIT = Path(__file__).with_name("init.sh")
# Beside the tools, so that it outlives `make clean` as the images do.
CACHE = Path(sys.prefix, "lab-vm")
BOOT_MODULES = ("virtio_blk", "crc32c_generic", "ext4", "9pnet_virtio", "9p")
NETWORK = "[Match]\nType=ether\n[Network]\nDHCP=ipv4\n"


def ensure() -> Path:
    image = images.ensure("vm-s390x")
    recipe = image + INIT.read_text() + Path(__file__).read_text()
    folder = CACHE / hashlib.sha256(recipe.encode()).hexdigest()[:12]
    if not folder.exists():
        print("Building the virtual machine's disk. That takes a minute, once.", flush=True)
        shutil.rmtree(CACHE, ignore_errors=True)
        CACHE.mkdir()
        with tempfile.TemporaryDirectory(dir=CACHE) as work:
            _build(image, Path(work)).rename(folder)
    return folder


def _build(image: str, work: Path) -> Path:
    root, kernel, built = work / "root", work / "kernel", work / "built"
    root.mkdir()
    built.mkdir()
    exported = podman("create", image, "/sbin/init")
    podman("export", f"--output={work}/root.tar", exported)
    podman("rm", exported)
    _run("tar", "--extract", f"--file={work}/root.tar", f"--directory={root}")
    images.mmdebstrap(
        images.RECIPES["vm-s390x"].suite, kernel, "--variant=extract", "--arch=s390x", "--include=linux-image-s390x"
    )
    (modules,) = (kernel / "lib/modules").iterdir()
    (root / "usr/lib/modules").mkdir(exist_ok=True)
    shutil.move(modules, root / "usr/lib/modules" / modules.name)
    shutil.copy(kernel / f"boot/vmlinuz-{modules.name}", built / "kernel")
    _run("depmod", f"--basedir={root}", modules.name)

    (root / "etc/systemd/network/lab.network").write_text(NETWORK)
    networkd = root / "etc/systemd/system/multi-user.target.wants/systemd-networkd.service"
    networkd.symlink_to("/lib/systemd/system/systemd-networkd.service")
    (root / "etc/hostname").write_text("vm\n")
    (root / "etc/hosts").write_text("127.0.0.1 localhost vm\n")
    _pack_initrd(root, modules.name, work / "initrd", built / "initrd")
    _run("mke2fs", "-q", "-t", "ext4", "-d", str(root), str(built / "disk"), "2G")
    return built


def _pack_initrd(root: Path, release: str, folder: Path, archive: Path) -> None:
    (folder / "modules").mkdir(parents=True)
    (folder / "bin").mkdir()
    shutil.copy(root / "bin/busybox", folder / "bin")
    (folder / "bin/sh").symlink_to("busybox")
    shutil.copy(INIT, folder / "init")
    (folder / "init").chmod(0o755)
    steps = _run("modprobe", f"--dirname={root}", f"--set-version={release}", "--show-depends", "--all", *BOOT_MODULES)
    files = dict.fromkeys(line.split()[1] for line in steps.splitlines() if line.startswith("insmod"))
    for position, module in enumerate(files):
        shutil.copy(module, folder / "modules" / f"{position:02}.ko")
    _run("sh", "-c", 'cd "$0" && find . | cpio --quiet --create --format=newc >"$1"', str(folder), str(archive))


def _run(*words: str) -> str:
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout
