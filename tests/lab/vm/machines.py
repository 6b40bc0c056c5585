"""The kinds of virtual machine: what is on each one's disk, and how QEMU runs it."""

import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .. import images
from ..podman import podman

POLICY = Path(__file__).with_name("opencryptoki.cil")
SELINUX_PACKAGES = (
    f"{images.HOST} {images.SYSTEMD} udev kmod busybox-static opencryptoki apache2 libengine-pkcs11-openssl openssl "
    "selinux-policy-default policycoreutils-python-utils auditd"
)
SELINUX_SETUP = f"""
# Here pkcsslotd can have its sandbox.
rm -r /etc/systemd/system/pkcsslotd.service.d
sed -i s/^SELINUX=.*/SELINUX=enforcing/ /etc/selinux/config
semodule --noreload --install /tmp/{POLICY.name}
rm -f /.autorelabel /tmp/{POLICY.name}
"""


@dataclass(frozen=True)
class Machine:
    name: str
    suite: str
    architecture: str  # as Debian calls it
    kernel: str
    boot_modules: tuple[str, ...]
    qemu: tuple[str, ...]
    bus: str
    boot_options: str
    user: str
    recipe: Callable[[], str]  # changes whenever `unpack` would give something else
    unpack: Callable[[Path], None]
    last_step: tuple[str, ...] = ()  # runs in the finished root


def _unpack_s390x(root: Path) -> None:
    root.mkdir()
    archive = root.with_suffix(".tar")
    exported = podman("create", images.ensure("vm-s390x"), "/sbin/init")
    podman("export", f"--output={archive}", exported)
    podman("rm", exported)
    subprocess.run(["tar", "--extract", f"--file={archive}", f"--directory={root}"], check=True)


def _unpack_selinux(root: Path) -> None:
    images.mmdebstrap(SELINUX.suite, root, "--variant=apt", f"--include={SELINUX_PACKAGES}")
    shutil.copy(POLICY, root / "tmp")
    subprocess.run(["chroot", root, "sh", "-euc", images.SETUP.read_text() + SELINUX_SETUP], check=True)


S390X = Machine(
    name="s390x",
    suite=images.RECIPES["vm-s390x"].suite,
    architecture="s390x",
    kernel="linux-image-s390x",
    boot_modules=("virtio_blk", "crc32c_generic", "ext4", "9pnet_virtio", "9p"),
    qemu=("qemu-system-s390x", "-machine", "s390-ccw-virtio", "-cpu", "max"),
    bus="ccw",
    boot_options="console=ttysclp0",
    user="root",
    recipe=lambda: images.ensure("vm-s390x"),
    unpack=_unpack_s390x,
)
SELINUX = Machine(
    name="selinux",
    suite="trixie",
    architecture="amd64",
    kernel="linux-image-cloud-amd64",
    boot_modules=("virtio_blk",),
    # Emulated, since some virtual machines offer a KVM in which a guest hangs.
    qemu=("qemu-system-x86_64", "-machine", "q35", "-vga", "none"),
    bus="pci",
    # AppArmor would come first. Without `audit`, denials before auditd starts would be rate-limited.
    boot_options="console=ttyS0 security=selinux audit=1 audit_backlog_limit=8192 mitigations=off",
    user="admin",
    recipe=lambda: SELINUX_PACKAGES + images.SETUP.read_text() + POLICY.read_text(),
    unpack=_unpack_selinux,
    last_step=("setfiles", "-F", "/etc/selinux/default/contexts/files/file_contexts", "/"),
)
