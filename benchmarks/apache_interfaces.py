"""The measurements behind the apache role's choice of PKCS#11 interface. `make bench` runs them."""

import contextlib
import io
import tempfile
from pathlib import Path

from lab import caches, hosts
from lab.examples import OTHER_PIN, USER_PIN, failure_flags, web_host
from lab.remote import Host

ROUNDS, HANDSHAKES, CLIENTS = 6, 40, 20
SETUPS = [("engine", "event"), ("provider", "event"), ("provider", "prefork")]
CHANGE_PIN_BY_HAND = f"printf '%s\\n' {USER_PIN} {OTHER_PIN} {OTHER_PIN} | pkcsconf -c 3 -p"
REMOVE_GUARD = "sed -i '/pin-guard/d' /etc/systemd/system/apache2.service.d/*-token.conf; systemctl daemon-reload"


def set_up(host: Host, kind: str, interface: str, mpm: str) -> None:
    host.reset()
    declared = web_host(kind, zlinux_apache_interface=interface)
    with tempfile.TemporaryDirectory() as work, contextlib.redirect_stdout(io.StringIO()):
        run = host.site(Path(work), declared)
    if run.status != 0:
        raise SystemExit(run.output)
    if mpm == "prefork":
        host.sh("a2dismod mpm_event; a2enmod mpm_prefork")
    host.sh("systemctl restart apache2")


def failures_after_reload(host: Host) -> str:
    failed = []
    for _round in range(ROUNDS):
        host.sh("systemctl reload apache2")
        failed.append(host.failed_handshakes(HANDSHAKES, CLIENTS))
    return " ".join(map(str, failed))


def pin_state(host: Host) -> str:
    return ", ".join(sorted(flag.removeprefix("USER_PIN_") for flag in failure_flags(host))) or "no flag"


def after_restarts(host: Host, guarded: bool) -> str:
    host.sh(CHANGE_PIN_BY_HAND if guarded else f"{CHANGE_PIN_BY_HAND}; {REMOVE_GUARD}")
    for _restart in range(3):
        host.run("timeout 20 systemctl restart apache2")
    return pin_state(host)


def after_traffic_on_cold_workers(host: Host) -> str:
    host.sh(CHANGE_PIN_BY_HAND)
    host.failed_handshakes(HANDSHAKES, CLIENTS)
    return pin_state(host)


def main() -> None:
    caches.turn_off()
    host = Host("bench")
    hosts.start(host.name, "debian13-stack")
    try:
        print(f"Failed handshakes in each of {ROUNDS} rounds of {HANDSHAKES} from {CLIENTS} clients, after a reload")
        for interface, mpm in SETUPS:
            for kind in ("soft", "softhsm") if interface == "engine" else ("soft",):
                set_up(host, kind, interface, mpm)
                print(f"  {interface:9}{mpm:9}{kind:9}{failures_after_reload(host)}", flush=True)
        print("The soft token's user PIN after it was changed by hand under httpd")
        for interface, mpm in SETUPS[:2]:
            for guarded in (False, True):
                set_up(host, "soft", interface, mpm)
                case = f"3 restarts {'with' if guarded else 'without'} the guard"
                print(f"  {interface:9}{case:32}{after_restarts(host, guarded)}", flush=True)
            set_up(host, "soft", interface, mpm)
            print(f"  {interface:9}{'traffic on new workers':32}{after_traffic_on_cold_workers(host)}", flush=True)
    finally:
        hosts.remove(host.name)


if __name__ == "__main__":
    main()
