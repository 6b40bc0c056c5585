"""What it takes for systemd to run in a container under QEMU's user mode."""

import errno
import json
from pathlib import Path

from .podman import podman

SO_PEERGROUPS = 59


def seccomp_profile(folder: Path) -> Path:
    """QEMU passes SO_PEERGROUPS a buffer of one group, so systemd retries for ever once root is in pkcs11 too.

    This is Podman's own profile, with that one socket option reported as unknown, which systemd accepts.
    """
    profile = json.loads(Path(podman("info", "--format={{.Host.Security.SECCOMPProfilePath}}")).read_text())
    for rule in profile["syscalls"]:
        rule["names"] = [name for name in rule["names"] if name != "getsockopt"]
    for comparison, outcome in (
        ("SCMP_CMP_NE", {"action": "SCMP_ACT_ALLOW"}),
        ("SCMP_CMP_EQ", {"action": "SCMP_ACT_ERRNO", "errnoRet": errno.ENOPROTOOPT}),
    ):
        option = {"index": 2, "value": SO_PEERGROUPS, "op": comparison}
        profile["syscalls"].append({"names": ["getsockopt"], "args": [option], **outcome})
    location = folder / "seccomp.json"
    location.write_text(json.dumps(profile))
    return location
