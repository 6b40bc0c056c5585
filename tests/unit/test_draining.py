"""Whose clients a restart waits for, with real sockets. This process plays the server, or another program."""

import os
import socket
import subprocess

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._engine import control


@pytest.fixture
def waits_for_client(monkeypatch):
    """This process has a client on the port that the server declares."""
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.create_connection(listener.getsockname()) as client:
        served, sleeps = listener.accept()[0], []
        entry = {"endpoints": [{"port": listener.getsockname()[1]}]}
        monkeypatch.setattr(control.registry, "service", lambda _unit: entry)
        monkeypatch.setattr(control.time, "sleep", lambda _seconds: sleeps.append([client.close(), served.close()]))

        def waits(*pids):
            monkeypatch.setattr(control.Server, "runs", lambda _self, pid: pid in pids)
            control.drain([control.Server("web.service")], 600)
            return bool(sleeps)

        yield waits
        served.close()


def test_restart_waits_for_the_servers_own_client(waits_for_client):
    assert waits_for_client(os.getpid())


def test_server_that_is_down_does_not_wait_for_the_program_that_holds_its_port(waits_for_client):
    assert not waits_for_client()


@pytest.mark.parametrize("shows_a_socket", [True, False])
def test_declared_port_counts_only_for_a_server_that_shows_no_socket(waits_for_client, shows_a_socket):
    with socket.create_server(("127.0.0.1", 0)) as another_port:
        held = [another_port.fileno()] * shows_a_socket
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE, pass_fds=held) as server:
            assert waits_for_client(server.pid) != shows_a_socket
