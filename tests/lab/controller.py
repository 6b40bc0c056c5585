"""Ansible's settings for a run against lab hosts, and starting such a run."""

import atexit
import configparser
import functools
import os
import pickle
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

from . import BUILD, OWNER, caches, hosts

EACH_TEST = "PYTEST_CURRENT_TEST"
_STARTING = threading.Lock()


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


def run_playbook(words: list[str], work: Path, inventory: Path, environment: dict[str, str]) -> tuple[int, str]:
    """The exit status and the output. A run with an `environment` of its own starts Ansible anew."""
    command = ["ansible-playbook", *words]
    settings = write_config(inventory.with_suffix(".cfg"), inventory=str(inventory))
    if environment or caches.are_off():
        streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(command, cwd=work, env={**settings, **environment}, text=True, check=False, **streams)
        return done.returncode, done.stdout
    with socket.socket(socket.AF_UNIX) as connection, tempfile.TemporaryFile("w+") as output:
        with _STARTING:
            connection.connect(_warm_ansible(frozenset(each for each in os.environ.items() if each[0] != EACH_TEST)))
        socket.send_fds(connection, [b"."], [output.fileno()])
        connection.sendall(pickle.dumps((command, str(work), str(inventory), settings)))
        status = connection.recv(8)
        output.seek(0)
        return int(status or 1), output.read()


@functools.cache
def _warm_ansible(_environment: frozenset[tuple[str, str]]) -> str:
    """Its address. Ansible reads its settings once, so each environment gets a process of its own."""
    folder = Path(tempfile.mkdtemp(prefix="zlinux-lab-"))
    command = [sys.executable, str(caches.PARTS / "warm_ansible.py"), str(folder / "socket")]
    settings = write_config(folder / "ansible.cfg")
    # Not this process's standard error, which ssh can leave non-blocking. Ansible refuses that.
    server = subprocess.Popen(
        command, env=settings, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    atexit.register(shutil.rmtree, folder)
    atexit.register(server.communicate)
    said = server.stdout.readline() if server.stdout else b""
    if said != b"ready\n":
        raise AssertionError(f"Ansible did not start, and said {said!r}. LAB_NO_CACHES=1 shows more.")
    return command[-1]
