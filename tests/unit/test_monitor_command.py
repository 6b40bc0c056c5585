"""What `zlinux-crypto check` and `zlinux-crypto metrics` say of a host, whose readers are stand-ins."""

import fcntl
import io
import os
import sys
import time
from types import SimpleNamespace

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._base.x509.certificates import seconds_of
from ansible_collections.zlinux.crypto.plugins.module_utils._hardware import ap
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import crypto_facts
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs.monitor import program, settings
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11.token import condition_of
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import lease, records
from ansible_collections.zlinux.crypto.plugins.module_utils._proof import counters, probe
from ansible_collections.zlinux.crypto.plugins.module_utils._proof.readings import Counter

SET_UP = ["TOKEN_INITIALIZED", "USER_PIN_INITIALIZED"]
MAIN = {"name": "main", "type": "soft", "label": None, "slot": None}
NOW = seconds_of("2030-01-11T00:00:00Z")
CERTIFICATE = {"fingerprint": "f", "not_before": "2030-01-01T00:00:00Z", "not_after": "2030-04-01T00:00:00Z"}
CERTIFICATE |= {"days_left": 80, "self_signed": False, "names": [], "key": "ec-p256", "digest": "sha256"}
CERTIFICATE |= {"subject": "CN=shop", "serial": "01"}
SHOP = dict.fromkeys(("awaiting_certificate", "stopped_by", "server_name", "expected_certificate", "key_location"))
SHOP |= {"name": "shop", "port": 443, "verdict": "token", "expect": "token", "certificate": CERTIFICATE, "reason": ""}
SHOP |= {"failed_handshakes": 0, "refuted": [], "refutations": {}, "counters": [], "token": None}
IN_SOFTWARE = {"verdict": "software", "refuted": ["token"], "refutations": {"token": "The token signed nothing."}}
TOKEN = 'token="main",type="soft",slot="3"'


def token(*flags, **changes):
    found = {"label": "main", "type": "soft", "slot": 3, "keys": {}, "wrong_permissions": [], **changes}
    return {**found, "flags": list(flags), "condition": condition_of(list(flags))}


class Monitor:
    """The host starts healthy: one site that signs in the token `main`."""

    def __init__(self, host, patch):
        self.tokens, self.endpoint, self.facts, self.sources = [token(*SET_UP)], dict(SHOP), {}, {}
        self.others = {}  # endpoints, by name
        self.user, self.probes, self.while_probing, self.while_waiting = 0, 0, lambda: None, pytest.fail
        self.file, self._patch = host.path("/var/lib/node_exporter/zlinux_crypto.prom"), patch
        self.settings = {name: option.get("default") for name, option in settings.OPTIONS.items()}
        self.configure(tokens=[MAIN], endpoints=[{"name": "shop"}], metrics=str(self.file))
        patch.setattr(probe, "probe_all", self._probe)
        patch.setattr(crypto_facts, "gather", self._gather)
        patch.setattr(counters, "sources", lambda _tokens: self.sources)
        patch.setattr(time, "time", lambda: NOW + 0.25)
        patch.setattr(time, "sleep", lambda seconds: self.while_waiting(f"It waits {seconds + 0} seconds."))
        patch.setattr(
            program, "os", SimpleNamespace(geteuid=lambda: self.user, times=lambda: (1, 0.5, 0.25, 0.1254, 99))
        )

    def configure(self, **changes):
        self.settings.update(changes)
        records.save(settings.PATH, self.settings)

    def run(self, *words):
        output = io.BytesIO()
        output.close = lambda: None
        with self._patch.context() as patch:
            patch.setattr(sys, "argv", ["zlinux-crypto", *words])
            patch.setattr(sys, "stdout", SimpleNamespace(buffer=output))
            status = program.main()
        return status, output.getvalue().decode().splitlines()

    def headline(self):
        status, lines = self.run("check")
        return status, lines[0].removeprefix("ZLINUX-CRYPTO ").partition(" |")[0]

    def samples(self, start):
        assert self.run("metrics") == (0, [])
        pairs = (line.removeprefix("zlinux_crypto_").rsplit(" ", 1) for line in self.file.read_text().splitlines())
        return {name.removeprefix(start): float(value) for name, value in pairs if name.startswith(start)}

    def _probe(self, options):
        self.probes += 1
        self.while_probing()
        return {"endpoints": [self.others.get(each["name"], self.endpoint) for each in options["endpoints"]]}

    def _gather(self, subsets):
        assert subsets == ["all"]
        return {"pkcs11": {"tokens": list(self.tokens), "problems": [], "interrupted_change": False}, **self.facts}


@pytest.fixture
def monitor(host, monkeypatch):
    return Monitor(host, monkeypatch)


def test_healthy_host_is_ok_in_one_line(monitor):
    assert monitor.run("check") == (0, ["ZLINUX-CRYPTO OK - shop: token | errors=0 warnings=0"])
    assert monitor.samples("findings") == {f'{{severity="{each}"}}': 0 for each in ("error", "warning", "info")}


@pytest.mark.parametrize(
    ("flags", "ready", "headline"),
    [
        (SET_UP, 1, (0, "OK - shop: token")),
        ([*SET_UP, "USER_PIN_LOCKED"], 0, (2, "CRITICAL - pin-locked")),
        ([*SET_UP, "SO_PIN_LOCKED"], 1, (2, "CRITICAL - pin-locked")),
        ([*SET_UP, "USER_PIN_FINAL_TRY"], 1, (2, "CRITICAL - pin-final-try")),
        ([*SET_UP, "USER_PIN_TO_BE_CHANGED"], 0, (2, "CRITICAL - token-missing")),
        (["TOKEN_INITIALIZED"], 0, (2, "CRITICAL - token-missing")),
        ([], 0, (2, "CRITICAL - token-missing")),
    ],
)
def test_token_is_ready_only_if_a_service_could_log_in(monitor, flags, ready, headline):
    monitor.tokens = [token(*flags), token(*SET_UP, type="softhsm", label="spare")]
    assert (monitor.samples("token_ready"), monitor.headline()) == ({'{name="main"}': ready}, headline)


@pytest.mark.parametrize("pin", ["user", "so"])
@pytest.mark.parametrize("flag", ["count_low", "final_try", "locked"])
def test_each_flag_of_failed_logins_has_its_own_sample(monitor, pin, flag):
    monitor.tokens = [token(*SET_UP, f"{pin}_PIN_{flag}".upper()), token(label="unused", slot=1)]
    found = monitor.samples("token_pin_flag")
    assert (len(found), [labels for labels in found if found[labels]]) == (
        6,
        [f'{{{TOKEN},pin="{pin}",flag="{flag}"}}'],
    )


def test_pin_that_the_probes_own_handshakes_lock_is_reported_at_once(monitor):
    monitor.while_probing = lambda: setattr(monitor, "tokens", [token(*SET_UP, "USER_PIN_LOCKED")])
    assert (monitor.headline(), monitor.probes) == ((2, "CRITICAL - pin-locked"), 1)


def test_site_that_is_down_hides_no_other(monitor):
    monitor.configure(endpoints=[{"name": "api"}, {"name": "shop"}])
    monitor.others["api"] = {**SHOP, "name": "api", "verdict": "down", "certificate": None, "failed_handshakes": 3}
    failed = {'{endpoint="api",port="443"}': 3, '{endpoint="shop",port="443"}': 0}
    assert monitor.samples("endpoint_failed_handshakes") == failed
    assert monitor.samples("endpoint_key_in_token") == {'{endpoint="shop",port="443"}': 1}
    assert monitor.samples("findings")['{severity="error"}'] == 1
    assert monitor.run("check")[1][1] == "api: down, shop: token"


def test_card_that_is_offline_is_a_fault_unless_the_inventory_keeps_it_so(monitor, plug):
    plug({"00": {"type": "CEX8A"}, "01": {"type": "CEX8A", "online": False}})
    monitor.facts["hardware"] = {"cards": ap.read_cards()}
    monitor.facts["zcrypt"] = {"bus": ap.read_bus(), "guest_queues": [], "device": None, "started_before_card": []}
    assert "offline" in monitor.headline()[1]
    monitor.configure(cards_kept_offline=["01"])
    assert "offline" not in monitor.headline()[1]


def test_key_that_is_gone_is_critical(monitor):
    monitor.configure(certificates=[{"name": "www", "label": None, "token": MAIN}])
    monitor.tokens = [token(*SET_UP, keys={"www": {"presence": "gone"}})]
    assert monitor.headline() == (2, "CRITICAL - key-missing")
    assert monitor.samples("finding{") == {'id="key-missing",subject="main",severity="error"}': 1}


def test_worst_finding_comes_first_and_info_only_on_request(monitor):
    monitor.facts["dasd"], monitor.endpoint = {"error": "No sysfs."}, {**SHOP, **IN_SOFTWARE, "key_location": "/k"}
    status, lines = monitor.run("check")
    assert (status, lines[0]) == (
        2,
        "ZLINUX-CRYPTO CRITICAL - below-expectation, facts-incomplete | errors=1 warnings=1",
    )
    assert (lines[1], lines[2][:24], lines[2][-7:]) == ("shop: software", "error below-expectation:", " (shop)")
    assert lines[3] == "  Expected token, found software. The token signed nothing."
    assert [line.split(":")[0] for line in monitor.run("check", "--all")[1][len(lines) :: 3]] == ["info key-in-file"]


def test_probe_that_fails_is_critical_and_the_tokens_are_still_read(monitor):
    def fail():
        raise HostError("No TLS library.")

    monitor.while_probing = fail
    status, lines = monitor.run("check")
    assert (lines[0].endswith("| errors=1 warnings=0"), lines[2].endswith(" (endpoints)")) == (True, True)
    assert (status, lines[3], monitor.samples("token_ready")) == (2, "  No TLS library.", {'{name="main"}': 1})
    assert list(monitor.samples("finding{")) == ['id="facts-incomplete",subject="endpoints",severity="error"}']


def test_host_without_endpoints_says_that_nothing_was_probed(monitor):
    monitor.configure(endpoints=[])
    assert monitor.headline() == (0, "OK - no endpoint was probed")
    assert monitor.run("check", "--all")[1][2] == "  No TLS endpoint of this host was probed."
    assert list(monitor.samples("finding{")) == ['id="nothing-to-probe",subject="",severity="info"}']


@pytest.mark.parametrize("is_served", [True, False])
@pytest.mark.parametrize(
    ("start", "days", "is_due"), [("01", None, False), ("01", 79, False), ("01", 80, True), ("00", None, True)]
)
def test_certificate_expires_by_the_users_days_or_else_by_its_life(monitor, is_served, start, days, is_due):
    held = {**CERTIFICATE, **({"not_after": "2030-01-14T00:00:00Z"} if start == "00" else {})}
    chains = [{"token": None, "name": "/etc/zlinux-crypto/certificates/www.crt", "fingerprints": ["f"]}]
    monitor.facts["key_inventory"] = {"chains": chains, "certificates": {"f": held}}
    monitor.endpoint["certificate"] = held if is_served else {**CERTIFICATE, "fingerprint": "other", "days_left": 99}
    monitor.configure(certificates=[{"name": "www", "label": None, "token": None}], expiry_days=days)
    assert (monitor.headline() == (1, "WARNING - certificate-expiring")) == is_due
    ends = monitor.samples("certificate_not_after_timestamp_seconds")
    assert ends[f'{{certificate="www",endpoint="{"shop" * is_served}"}}'] == seconds_of(held["not_after"])
    assert len(ends) == 2 - is_served


@pytest.mark.parametrize(
    ("probed", "verdict", "below", "in_token"),
    [
        ({}, "token", 0, 1),
        (IN_SOFTWARE, "software", 1, 0),
        ({**IN_SOFTWARE, "token": MAIN}, "software", 1, 0),
        ({"verdict": "unproven"}, "unproven", 0, 0),
        ({"verdict": "unproven", "token": MAIN}, "unproven", 0, 1),
        ({"verdict": "unproven", "token": MAIN, "expected_certificate": "f"}, "unproven", 0, 1),
        ({"verdict": "unproven", "token": MAIN, "expected_certificate": "another"}, "unproven", 0, 0),
        ({"verdict": "down", "certificate": None, "awaiting_certificate": True}, "waiting", None, None),
    ],
)
def test_endpoint_is_never_shown_better_than_it_was_found(monitor, probed, verdict, below, in_token):
    monitor.endpoint.update(probed)
    found, shop = monitor.samples("endpoint_"), 'endpoint="shop",port="443"'
    assert [name for name in found if name.startswith("verdict") and found[name]] == [
        f'verdict{{{shop},verdict="{verdict}"}}'
    ]
    assert found.get(f'below_expectation{{{shop},expect="token"}}') == below
    assert found.get(f"key_in_token{{{shop}}}") == in_token


def test_signatures_are_counted_by_token_and_a_counter_that_fails_has_no_sample(monitor):
    def broken():
        raise HostError("cpacfstatsd has stopped.")

    counts = {("rsa", 3, 0): 5, ("rsa", 3, 33): 2, ("ec", 3, 0): 1, ("bulk", 3, 0): 100, ("rsa", 1, 0): 100}
    reading = {Counter("pkcsstats", "", work, "token", slot, user): n for (work, slot, user), n in counts.items()}
    monitor.tokens.append(token(*SET_UP, type="softhsm", label="spare"))
    monitor.sources = {"pkcsstats": counters.Source(broken), "pai": counters.Source(lambda: {"a": 3, "b": 4})}
    assert (monitor.samples("token_signatures_total"), monitor.samples("cpacf_signatures_total")) == ({}, {"": 7})
    monitor.sources = {"pkcsstats": counters.Source(lambda: reading)}
    expected = {f'{{{TOKEN},algorithm="rsa"}}': 7, f'{{{TOKEN},algorithm="ec"}}': 1}
    assert (monitor.samples("token_signatures_total"), monitor.samples("cpacf_")) == (expected, {})
    assert "# TYPE zlinux_crypto_token_signatures_total counter\n" in monitor.file.read_text()


def test_counters_that_cannot_be_found_cost_no_other_metric(monitor, monkeypatch):
    def fail(_tokens):
        raise HostError("opencryptoki.conf is not valid.")

    monkeypatch.setattr(counters, "sources", fail)
    assert monitor.samples("token_ready") == {'{name="main"}': 1}


def test_each_queue_has_its_state_and_its_load(monitor, plug):
    plug({"00": {"type": "CEX8A", "domains": [5, 6]}})
    (card,) = ap.read_cards()
    card["queues"][0].update(pending=1, waiting=2, request_count=9)
    card["queues"][1].update(status="offline", pending=0, waiting=0)
    monitor.facts["hardware"] = {"cards": [{**card, "request_count": 11}]}
    monitor.configure(cards_kept_offline=["00.0006"])
    names = ("online", "kept_offline", "requests_total", "pending_requests")
    queues = {"00.0005": (1, 0, 9, 3), "00.0006": (0, 1, 0, 0)}
    assert monitor.samples("queue_") == {
        f'{name}{{card="00",queue="{queue}"}}': value
        for queue, values in queues.items()
        for name, value in zip(names, values, strict=True)
    }
    assert list(monitor.samples("card_").values()) == [1, 0, 11]
    monitor.configure(cards_kept_offline=["00.0005", "00.0006"])
    assert list(monitor.samples("card_kept_offline").values()) == [1]


def test_error_in_a_servers_log_becomes_the_finding_that_its_role_names(monitor):
    service = {
        "unit": "ihs.service",
        "endpoints": [],
        "libica": False,
        "missing_groups": [],
        "traits": {"library": "GSKit"},
    }
    service["logged_errors"] = [{"id": "SSL0155E", "line": "The password is wrong."}]
    others = {key: [] for key in ("pending", "interrupted", "wrong_permissions", "damaged_records")}
    monitor.facts["services"] = {"services": [service], **others}
    monitor.configure(logged_errors={"SSL0155E": "pin-failed"})
    assert monitor.headline()[1].endswith(" - pin-failed")


def test_metrics_are_dated_and_the_exporters_account_can_read_them(monitor):
    own = {"last_run_timestamp_seconds": NOW, "interval_seconds": 300, "cpu_seconds": 1.875}
    assert (monitor.samples("monitor_"), monitor.file.stat().st_mode & 0o777) == (own, 0o644)
    assert "# TYPE zlinux_crypto_token_ready gauge\n" in monitor.file.read_text()


@pytest.mark.parametrize("holds", ["lock", "lease"])
def test_no_token_is_touched_while_a_playbook_runs(monitor, host, holds):
    run, lock = (
        lease.Run("rotation", lease_seconds=10**6),
        os.open(host.write("/run/zlinux-crypto/lock", ""), os.O_RDONLY),
    )
    if holds == "lock":
        fcntl.flock(lock, fcntl.LOCK_EX)
    else:
        lease.acquire(run)

    def finish(_message):
        assert (monitor.probes, monitor.file.exists()) == (0, False)
        os.close(lock)
        lease.release(run)

    status, said = monitor.headline()
    assert (status, said.startswith("UNKNOWN - A playbook is running")) == (3, True)
    monitor.while_waiting = finish
    assert (monitor.samples("token_ready"), monitor.probes) == ({'{name="main"}': 1}, 1)


@pytest.mark.parametrize("command", ["check", "metrics"])
@pytest.mark.parametrize("cause", ["must run as root", "monitor.json is missing", "odd reply"])
def test_what_was_not_examined_is_unknown_and_leaves_the_last_reading(monitor, command, cause):
    def crash():
        raise ValueError("odd|reply \udc80")

    monitor.samples("findings")
    last, monitor.while_probing, monitor.user = monitor.file.read_text(), crash, 33 if "root" in cause else 0
    if "missing" in cause:
        os.unlink(settings.PATH)
    status, (line,) = monitor.run(command)
    assert (status, line.startswith("ZLINUX-CRYPTO UNKNOWN - "), cause in line) == (3, True, True)
    assert monitor.file.read_text() == last


@pytest.mark.parametrize(("words", "status"), [(["--help"], 0), (["-h"], 0), ([], 3), (["metrics", "--all"], 3)])
def test_other_words_get_the_usage_and_no_probe(monitor, words, status):
    ended, lines = monitor.run(*words)
    assert (ended, lines[0].startswith("Usage:"), monitor.probes) == (status, True, 0)
