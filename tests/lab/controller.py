"""Ansible's settings for a run against lab hosts."""

import configparser
import os
from pathlib import Path

from . import BUILD, hosts


def write_config(path: Path, **defaults: str) -> dict[str, str]:
    """Returns the environment in which Ansible uses the file."""
    config = configparser.ConfigParser(interpolation=None)
    config["defaults"] = {
        "collections_path": str(BUILD / "collections"),
        "inject_facts_as_vars": "false",
        "interpreter_python": "/usr/bin/python3",
        "callback_result_format": "yaml",
        "timeout": "60",  # an emulated sshd on a busy machine
        **defaults,
    }
    config["ssh_connection"] = {"pipelining": "true", "ssh_common_args": f"-F '{hosts.SSH_CONFIG}'"}
    with path.open("w") as stream:
        config.write(stream)
    return {**os.environ, "ANSIBLE_CONFIG": str(path)}
