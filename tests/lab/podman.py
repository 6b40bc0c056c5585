"""Podman, with the options that it needs on machines with cgroups v1 or low resource limits."""

import resource
import shutil
import subprocess


def is_installed() -> bool:
    return shutil.which("podman") is not None


def podman(*words: str, stdin: bytes | None = None) -> str:
    # crun refuses a hybrid cgroup layout.
    done = subprocess.run(["podman", "--runtime=runc", *words], input=stdin, capture_output=True, check=False)
    if done.returncode != 0:
        output = (done.stdout[-1000:] + done.stderr[-2000:]).decode(errors="replace")
        raise SystemExit(f"podman {words[0]} failed:\n{output}")
    return done.stdout.decode().strip()


def limits() -> list[str]:
    """Podman's defaults can exceed the machine's own, and then no container starts."""
    options = []
    for name, kind, wanted in (("nofile", resource.RLIMIT_NOFILE, 65536), ("nproc", resource.RLIMIT_NPROC, 8192)):
        hard = resource.getrlimit(kind)[1]
        value = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        options.append(f"--ulimit={name}={value}:{value}")
    return options
