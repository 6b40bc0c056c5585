"""Waiting for the servers on a host."""

from .remote import Host
from .waiting import eventually

# httpd with one process, so that no spare one logs in to the token at a later handshake.
ONE_PROCESS = "/etc/apache2/conf-enabled/lab-one.conf", "ServerLimit 1\nStartServers 1\nMaxRequestWorkers 25\n"


def wait_until(host: Host, condition: str) -> None:
    eventually(lambda: (condition, host.run(condition).returncode), (condition, 0))


def wait_for_port(host: Host, port: int) -> None:
    wait_until(host, f"ss -Hltn sport {port} | grep -q .")


def reload(host: Host, unit: str) -> None:
    """Returns once the earlier workers have ended."""
    workers = host.sh(f"pgrep -d, -P {host.main_pid(unit)}")
    host.sh(f"systemctl reload {unit}")
    wait_until(host, f"! ps -p {workers}")


def hold_library(host: Host, unit: str, library: str) -> None:
    """Starts a process that has the library loaded until its unit is stopped."""
    holder = f"import ctypes, signal; ctypes.CDLL('{library}'); signal.pause()"
    host.sh(f'systemd-run --unit {unit} python3 -c "{holder}"')
    wait_until(host, f"grep -q {library.rpartition('/')[2].partition('.')[0]} /proc/{host.main_pid(unit)}/maps")
