# SPDX-License-Identifier: GPL-3.0-or-later
"""One host's benchmark: every workload in every set-up that the host has, round after round until the time is up."""

import functools
import os
import time
from typing import Callable, Dict, List, Optional, Sequence, Tuple, Union

from ..._base import cache
from ..._base.errors import HostError, NotSetUp
from ..._base.shapes import Record
from ..._hardware import openssl
from ..._proof import clean_client, counters, probe, surroundings
from ..._proof.readings import Reading
from . import keeper, link, meter, setups
from .generator import Generator
from .processes import Process
from .servers import Servers

LOOPBACK = "127.0.0.1"

Pair = Tuple[str, str]  # a workload and a set-up
Reader = Callable[[], Reading]
WATCH_SECONDS = 1


class OutOfTime(Exception):
    pass


class LiveEndpoint:
    """Probed gently first, and watched for a token's failure flags while it is under load."""

    def __init__(self, declared: Record) -> None:
        host = surroundings.Surroundings()
        self.local = surroundings.is_local(declared["host"])
        options = {"handshakes": 20, "seconds": 20, "timeout": 15, "scan": False}
        self._probe = probe.Probe({**declared, "transfer": None}, options, host)
        self._watched = time.monotonic()
        with clean_client.started() as tls, cache.cached_reads():
            found = self._probe.run(tls, {})
        self.sources = host.sources if self.local else {}
        if found["stopped_by"] or found["verdict"] == "down" or found["failed_handshakes"]:
            cause = found["error"] if found["handshakes"] and not found["stopped_by"] else found["reason"]
            raise HostError(f"The endpoint {found['name']} was not put under load. {cause}")
        self.description = {
            **{key: dict(found)[key] for key in ("name", "host", "port", "verdict", "reason", "protocol", "suite")},
            "key": found["certificate"] and found["certificate"]["key"],
            "local": self.local,
        }

    def watch(self) -> None:
        """Raises `probe.Stopped`."""
        self._probe.watch_flags()
        self._watched = time.monotonic()

    def watch_now_and_then(self) -> None:
        if time.monotonic() >= self._watched + WATCH_SECONDS:
            self.watch()


def measure(plan: Record, driver: Optional[Record], check_mode: bool) -> Record:
    host = setups.Host(plan)
    planned, lacking = _arrange(plan, host)
    outline = {**host.describe(), "planned": planned, "lacking": lacking, "failed": [], "runs": []}
    outline.update(endpoint=None, stopped=None)
    if check_mode:
        return outline
    if os.geteuid() != 0:
        raise HostError("The benchmark must run as root. Set `become: true`.")
    if not planned:
        reasons = " ".join(dict.fromkeys(each["reason"] for each in lacking))
        raise HostError(f"This host can run none of the workloads. {reasons}")
    if plan["driver"] and not driver:
        raise HostError(
            "The benchmark's plan names a driver host, which is not started. "
            "Start it with zlinux.crypto.benchmark_driver, and pass on its result."
        )

    def work(folder: str, answer: keeper.Answer) -> None:
        with keeper.alone():
            Session(folder, plan, host, driver, outline).run()
        answer(outline)

    return keeper.run(work, plan["time_limit"] + keeper.GRACE_SECONDS)


def _arrange(plan: Record, host: setups.Host) -> Tuple[List[Pair], List[Record]]:
    """What can be run, and why the rest cannot."""
    suites = openssl.suites() or []
    planned, lacking = [], []
    for name, workload in plan["workloads"].items():
        for setup in workload["setups"]:
            reason = host.lacking.get(workload["server"], {}).get(setup)
            if not reason and workload["server"] == "openssl" and workload["suite"]["openssl"] not in suites:
                reason = f"This OpenSSL does not have {workload['suite']['iana']}."
            if reason:
                lacking.append({"workload": name, "setup": setup, "reason": reason})
            else:
                planned.append((name, setup))
    return planned, lacking


class Session:
    """Fills in the outline."""

    def __init__(self, folder: str, plan: Record, host: setups.Host, driver: Optional[Record], outline: Record) -> None:
        self._plan, self._outline = plan, outline
        self._deadline = time.monotonic() + plan["time_limit"]
        self._generator: Union[Generator, link.RemoteGenerator]
        if driver:
            listener = link.listen((driver["address"], plan["port"]))
            self._servers = Servers(folder, host, driver["address"], plan["port"] + 1)
            self._generator = link.RemoteGenerator(listener, self._servers.identities.get(link.LINK_KEY), driver)
        else:
            self._servers = Servers(folder, host, LOOPBACK, None)
            self._generator = Generator(folder, plan, LOOPBACK)
        self._cpacf = meter.cpacf_sources()
        self._sources: Dict[bool, Dict[str, counters.Source]] = {}
        self._trusted: Record = {}
        self._endpoint: Optional[LiveEndpoint] = None

    def run(self) -> None:
        """Set-ups take turns, so that whatever else the host does falls on all of them."""
        pairs = list(self._outline["planned"])
        try:
            self._trusted = self._generator.certificates()
            if any(setup == "live" for _name, setup in pairs):
                self._endpoint = LiveEndpoint(self._plan["endpoint"])
                self._outline["endpoint"] = self._endpoint.description
            for _round in range(self._plan["repeats"]):
                pairs = [pair for pair in pairs if self._attempt(*pair)]
        except OutOfTime:
            self._stop("time", f"The time limit of {self._plan['time_limit']} seconds was reached.")
        except probe.Stopped as stop:
            self._stop("endpoint", str(stop).replace("The probe stopped", "The load stopped"))
        except link.Lost:
            self._stop("driver", "The connection to the driver was lost.")

    def _stop(self, cause: str, reason: str) -> None:
        self._outline["stopped"] = {"cause": cause, "reason": reason}

    def _attempt(self, name: str, setup: str) -> bool:
        """What fails once is not tried again."""
        if time.monotonic() + self._plan["seconds"] > self._deadline:
            raise OutOfTime
        try:
            run = self._live(self._endpoint, name) if self._endpoint and setup == "live" else self._scratch(name, setup)
        except HostError as error:
            kind = "lacking" if isinstance(error, NotSetUp) else "failed"
            self._outline[kind].append({"workload": name, "setup": setup, "reason": str(error)})
            return False
        finally:
            self._generator.stop()
        self._outline["runs"].append({"workload": name, "setup": setup, **run})
        return True

    def _scratch(self, name: str, setup: str) -> Record:
        workload = self._plan["workloads"][name]
        trusted = self._trusted[workload["key"]] if workload["client_auth"] else None
        with self._servers.serving(workload, setup, trusted) as (servers, ports):
            try:
                run = self._load(name, servers, ports, self._reader(workload, setup), lambda: None)
            except NotSetUp:
                raise
            except HostError as error:
                raise HostError(f"{error} The server said: {servers[0].complaint()}") from None
        if run["bytes"] < run["transactions"] * workload["payload"]:
            raise HostError("The clients received less than the payload.")
        return run

    def _live(self, endpoint: LiveEndpoint, name: str) -> Record:
        endpoint.watch()
        read = functools.partial(counters.read, endpoint.sources)
        try:
            run = self._load(name, [], [], read, endpoint.watch_now_and_then)
        except HostError as error:
            self._generator.stop()
            endpoint.watch()
            raise probe.Stopped(f"The load stopped at the endpoint's first failure. {error}") from None
        endpoint.watch()
        return run

    def _load(
        self, name: str, servers: Sequence[Process], ports: List[int], read: Reader, watch: Callable[[], None]
    ) -> Record:
        def tick() -> None:
            if time.monotonic() > self._deadline:
                raise OutOfTime
            watch()

        def metered_tick() -> None:
            tick()
            running.sample()

        self._generator.prepare(name, ports, tick)
        running = meter.Meter(read, servers)
        return {**self._generator.run(metered_tick), **running.finish()}

    def _reader(self, workload: Record, setup: str) -> Reader:
        """A scratch openCryptoki token has counters of its own, which only its namespace shows."""
        token = self._servers.token() if setup == "token" else None
        apart = token if token and token.token.uses_pkcsslotd else None
        if bool(apart) not in self._sources:
            found = apart.inside(lambda: counters.sources([apart.token])) if apart else counters.sources([])
            self._sources[bool(apart)] = found
        # A client on this host that authenticates signs too, which CPACF's counters would see.
        clients_sign = workload["client_auth"] and not self._plan["driver"]
        sources = {name: each for name, each in self._sources[bool(apart)].items() if name != "pai" or not clients_sign}

        def read() -> Reading:
            own = apart.inside(lambda: counters.read(sources)) if apart else counters.read(sources)
            return {**own, **counters.read(self._cpacf)}

        return read
