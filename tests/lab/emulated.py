"""What an s390x root needs to run as a container under QEMU's user mode.

Its systemd is this machine's own: the emulator lacks system calls that recent releases need to start a service.
So are the shells, sudo and the tools for files and text, which start thirty times quicker that way.
Everything that does cryptography, sshd and Python included, is s390x, and so is uname.
"""

import subprocess
import tempfile
from pathlib import Path

from . import BUILD
from .podman import limits, podman

PRELOAD = [Path(__file__).parent / name for name in ("card/preload.c", "no_seccomp.c")]
PACK_NATIVE = r"""
libraries=/usr/lib/$(uname -m)-linux-gnu
ln -s libm.so.6 $libraries/simulated-card.so
{ dpkg --listfiles systemd systemd-sysv | grep '^/' | grep -v ^/usr/share/; find $libraries /usr/lib*/ld-linux*; } |
    tar --create --no-recursion --ignore-failed-read --files-from=- --file=/opt/lab-build/systemd.tar
{ dpkg --listfiles bash coreutils dash findutils grep gzip mawk sed sudo tar; echo /usr/sbin/unix_chkpwd; } |
    grep -E '^/usr/(s?bin|libexec/sudo)/' | grep -vE '/(arch|uname|.*sum)$' |
    tar --create --no-recursion --files-from=- --file=/opt/lab-build/tools.tar
"""
# The loader expands $LIB by architecture, so the native programs get the harmless link from above.
INSTALL = """
tar --extract --skip-old-files --file=/opt/lab-build/systemd.tar --directory=/
[ ! -d /usr/lib64 ] || [ -e /lib64 ] || ln -s usr/lib64 /lib64
tar --extract --file=/opt/lab-build/tools.tar --directory=/
cp /opt/lab-build/simulated-card.so /usr/lib/s390x-linux-gnu/
echo '/usr/$LIB/simulated-card.so' >/etc/ld.so.preload
# The emulator writes the code that it runs.
mkdir -p /etc/systemd/system/service.d
printf '%s\\n' '[Service]' MemoryDenyWriteExecute=no >/etc/systemd/system/service.d/emulated.conf
# It also cannot pass on a contended robust mutex, which is httpd's default.
echo 'Mutex flock:/run/lock default' >/etc/apache2/conf-enabled/emulated.conf
"""


def recipe_text() -> str:
    return PACK_NATIVE + INSTALL + "".join(source.read_text() for source in PRELOAD)


def parts(native_image: str) -> tempfile.TemporaryDirectory[str]:
    """A folder with what INSTALL expects."""
    folder = tempfile.TemporaryDirectory(dir=BUILD)
    compiler = ["s390x-linux-gnu-gcc", "-shared", "-fPIC", "-O2", "-Wall", "-Werror"]
    subprocess.run([*compiler, "-o", f"{folder.name}/simulated-card.so", *PRELOAD], check=True)
    podman("run", "--rm", *limits(), volume(folder.name), native_image, "/bin/sh", "-euc", PACK_NATIVE)
    return folder


def volume(folder: str) -> str:
    return f"--volume={folder}:/opt/lab-build:z"
