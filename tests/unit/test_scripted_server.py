"""A server that its own scripts run removes its pid file when it stops, which can be at any moment."""

import os

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._engine import control
from ansible_collections.zlinux.crypto.plugins.module_utils._system import disk


@pytest.fixture
def server(tmp_path):
    pid_file = tmp_path / "httpd.pid"
    pid_file.write_text(f"{os.getpid()}\n")
    return control.ScriptedServer("ihs.server", {"start": ["/bin/true"], "pid_file": str(pid_file)})


def test_server_that_removes_its_pid_file_while_it_is_read_has_stopped(server, monkeypatch):
    read_text = disk.read_text

    def read_and_remove(path):
        text = read_text(path)
        if path == server.scripts["pid_file"]:
            os.remove(path)
        return text

    assert server.status().active
    monkeypatch.setattr(disk, "read_text", read_and_remove)
    assert not server.status().active


def test_server_that_has_just_stopped_gets_no_more_time_to_start(server):
    started = server.started_at()
    os.remove(server.scripts["pid_file"])
    assert server.started_at() < started - control.SCRIPT_SECONDS
