"""Ansible's settings for a run against lab hosts."""

import configparser
import os
from pathlib import Path

from . import BUILD, OWNER, caches, hosts


def write_config(path: Path, **defaults: str) -> dict[str, str]:
    """Returns the environment in which Ansible uses the file."""
    config = configparser.ConfigParser(interpolation=None)
    config["defaults"] = {
        "collections_path": str(BUILD / "collections"),
        "inject_facts_as_vars": "false",
        "interpreter_python": "/usr/bin/python3",
        "callback_result_format": "yaml",
        "timeout": "60",  # an emulated sshd on a busy machine
        # At its default, Ansible takes a tenth of a core to wait for a host.
        **({} if caches.are_off() else {"internal_poll_interval": "0.01"}),
        **defaults,
    }
    config["ssh_connection"] = {"pipelining": "true", "ssh_common_args": f"-F '{hosts.SSH_CONFIG}'"}
    # Ansible's default also compresses, which only costs time on the loopback.
    config["ssh_connection"]["ssh_args"] = "-o ControlMaster=auto -o ControlPersist=60s"
    # Ansible names a shared connection after the host alone, and two checkouts have hosts of the same name.
    config["ssh_connection"]["control_path_dir"] = f"/tmp/zlinux-lab-{OWNER}"
    with path.open("w") as stream:
        config.write(stream)
    return {
        **os.environ,
        **caches.controller_environment(os.environ.get("PYTHONPATH", "")),
        "ANSIBLE_CONFIG": str(path),
    }
