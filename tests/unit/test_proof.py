"""Which evidence earns a verdict, and which rules a place out."""

from types import SimpleNamespace

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._proof import experiment, proof, signals
from ansible_collections.zlinux.crypto.plugins.module_utils._proof.counters import CARDS
from ansible_collections.zlinux.crypto.plugins.module_utils._proof.readings import Counter, Interval
from ansible_collections.zlinux.crypto.plugins.module_utils._proof.signals import Circumstances, Holder, Rises, Server

WEB, OTHER = 33, 1000
TOKEN = Counter("pkcsstats", "signatures", "rsa", "token", 3, WEB)
EC_TOKEN = TOKEN._replace(work="ec")
LIBICA = Counter("icastats", "RSA-CRT in hardware", "rsa", "hardware", None, WEB)
LIBICA_SOFTWARE = LIBICA._replace(name="RSA-CRT in software", place="software")
EXCHANGE = LIBICA._replace(name="ECDH in hardware", work="public")
MODEXPO = EXCHANGE._replace(name="RSA-ME in hardware")
DERIVE = Counter("pkcsstats", "CKM_ECDH1_DERIVE", "public", "token", 4, WEB)
PAI = Counter("pai", "ECDSA", "ec", "hardware")

IMPORTED = Holder("soft token 'main'", "soft", 3, None, True)
CONFINED = IMPORTED._replace(confined_label="www")
SOFTHSM = IMPORTED._replace(type="softhsm", slot=None)
EP11 = IMPORTED._replace(type="ep11")
HTTPD = Server(frozenset([0, WEB]), other_pkcs11=False)
PROXY = Server(frozenset([0]), opencryptoki=False, other_pkcs11=False, libica=False, cards=False)
X86 = Circumstances("rsa", ["pkcsstats"], holders=(IMPORTED,), server=HTTPD)
LENT = X86._replace(holders=(), lent=True)
Z = X86._replace(sources=["pkcsstats", "cards", "icastats"], ibm_z=True, usable_cards=2)
Z_FILE = Z._replace(holders=(), key_file=True)
Z_OLD = Z_FILE._replace(server=HTTPD._replace(signs_without_crt=True))
Z_EC = Z._replace(algorithm="ec", sources=[*Z.sources, "pai"])
BUSY = None


def measure(known, rises):
    """`rises` says what each handshake adds to a counter. One that is BUSY rises alike in every window."""
    found = signals.traces(known)
    busy = {counter: 5 for counter, rise in rises.items() if rise is BUSY}
    for number in range(30):
        signed = {
            **{each: rise[number % 2] if isinstance(rise, tuple) else rise for each, rise in rises.items()},
            **busy,
        }
        for trace in found.values():
            trace.add(Rises(True, signed, signed))
            trace.add(Rises(False, busy))
    return found


CASES = {
    "imported key": (X86, {TOKEN: 1}, "token pkcsstats: hardware"),
    "counted twice": (X86, {TOKEN: 2}, "token pkcsstats: hardware"),
    "copy of that key in a file": (X86, {}, "unproven None: hardware token"),
    "half of the workers use the copy": (X86, {TOKEN: (1, 0)}, "unproven None: hardware token"),
    "saturated": (X86, {TOKEN: BUSY}, "unproven None: hardware"),
    "reset": (X86, {TOKEN: (1, -90)}, "unproven None: hardware"),
    "server counts where nobody reads": (
        X86._replace(server=HTTPD._replace(counted=False)),
        {},
        "unproven None: hardware",
    ),
    "another slot follows": (X86, {TOKEN._replace(slot=1): 1}, "unproven None: hardware token"),
    "another user follows": (X86, {TOKEN._replace(user=OTHER): 1}, "unproven None: hardware"),
    "busy neighbour in the token": (X86, {TOKEN: 1, TOKEN._replace(user=OTHER): BUSY}, "token pkcsstats: hardware"),
    "proxy with its own key": (X86._replace(holders=(), server=PROXY), {}, "unproven None: hardware token"),
    "forwarder, key not shown": (X86._replace(holders=(), server=PROXY), {TOKEN: 1}, "unproven None: hardware"),
    "forwarder": (X86._replace(server=PROXY), {TOKEN: 1}, "unproven None: hardware"),
    "our key file": (X86._replace(holders=(), key_file=True), {TOKEN: BUSY}, "unproven None: hardware token"),
    "key file lent to a token": (LENT, {TOKEN: 1}, "token pkcsstats: hardware"),
    "lent, and not used": (LENT, {}, "unproven None: hardware token"),
    "lent, behind a forwarder": (LENT._replace(server=PROXY), {TOKEN: 1}, "unproven None: hardware"),
    "unknown library": (X86._replace(holders=(), server=Server()), {}, "unproven None: hardware"),
    "confined, saturated": (X86._replace(holders=(CONFINED,)), {TOKEN: BUSY}, "token served key: hardware"),
    "confined, not counted": (X86._replace(holders=(CONFINED,), sources=[]), {}, "token served key: hardware"),
    "confined, yet no count": (X86._replace(holders=(CONFINED,)), {}, "unproven None: hardware"),
    "SoftHSM2": (X86._replace(holders=(SOFTHSM,)), {}, "unproven None: hardware"),
    "also in SoftHSM2": (X86._replace(holders=(IMPORTED, SOFTHSM)), {}, "unproven None: hardware"),
    "SoftHSM2 unused": (X86._replace(holders=(SOFTHSM._replace(in_use=False),)), {}, "unproven None: hardware token"),
    "ICA token": (Z, {TOKEN: 1, CARDS: 1, LIBICA: 1}, "hardware cards: software"),
    "ICA token, busy card": (Z, {TOKEN: 1, CARDS: BUSY, LIBICA: 1}, "hardware icastats: software"),
    "ICA token, idle card": (Z, {TOKEN: 1}, "software cards: hardware"),
    "ICA token, no card": (Z._replace(usable_cards=0), {TOKEN: 1}, "software cards: hardware"),
    "all is busy": (Z._replace(holders=(CONFINED,)), dict.fromkeys([TOKEN, CARDS, LIBICA], BUSY), "token served key: "),
    "libica falls back": (Z_FILE, {CARDS: 2, LIBICA_SOFTWARE: 1}, "software icastats: hardware token"),
    "neighbour's libica": (Z_FILE, {CARDS: BUSY, LIBICA._replace(user=OTHER): 1}, "unproven None: token"),
    "OpenSSL by itself, with blinding": (Z_FILE, {CARDS: (1, 2)}, "hardware cards: token software"),
    "key exchange alone": (Z_FILE, {CARDS: 2, EXCHANGE: 2}, "unproven None: token"),
    "key exchange too": (Z_FILE, {CARDS: 3, EXCHANGE: 2}, "hardware cards: token software"),
    "key exchange in an EP11 token": (
        Z_FILE._replace(secure_slots=(4,)),
        {CARDS: 2, DERIVE: 2},
        "unproven None: token",
    ),
    "blinding alone": (Z_FILE, {CARDS: 1, MODEXPO: 1}, "unproven None: token"),
    "old engine": (Z_OLD, {CARDS: 1, MODEXPO: 1}, "hardware cards: token software"),
    "old engine, key exchange alone": (Z_OLD, {CARDS: 2, EXCHANGE: 2}, "unproven None: token"),
    "old engine, neighbour's RSA-ME": (Z_OLD, {CARDS: 1, MODEXPO._replace(user=OTHER): 1}, "unproven None: token"),
    "old engine, mutual TLS": (Z_OLD._replace(client_certificate=True), {CARDS: 1, MODEXPO: 1}, "unproven None: token"),
    "old engine, key in a token": (
        Z._replace(server=Z_OLD.server),
        {CARDS: 1, MODEXPO: 1, TOKEN: 1},
        "token pkcsstats: ",
    ),
    "DHE": (Z_FILE._replace(finite_field=True), {CARDS: 2}, "unproven None: token"),
    "proxy before a card": (Z_FILE._replace(server=PROXY), {CARDS: 1, LIBICA: 1}, "unproven None: token"),
    "EC in EP11": (Z_EC._replace(holders=(EP11,)), {EC_TOKEN: 1, CARDS: 1}, "hardware cards: software"),
    "EC in EP11, bypassed": (Z_EC._replace(holders=(EP11,)), {CARDS: 1}, "unproven None: token"),
    "EC in EP11, protected": (Z_EC._replace(holders=(EP11,)), {EC_TOKEN: 1, PAI: 1}, "hardware pai: software"),
    "EC in a clear token, card follows": (Z_EC, {EC_TOKEN: 1, CARDS: 1}, "token pkcsstats: "),
    "EC on neither": (Z_EC, {EC_TOKEN: 1}, "token pkcsstats: hardware"),
    "EC, no PAI": (Z._replace(algorithm="ec"), {EC_TOKEN: 1}, "token pkcsstats: "),
}


@pytest.mark.parametrize("case", CASES)
def test_verdict_and_what_is_refuted(case):
    known, rises, expected = CASES[case]
    found = proof.judge(measure(known, rises), known)
    assert f"{found.verdict} {found.evidence}: {' '.join(found.refuted)}" == expected
    assert all(text.endswith(".") for text in (found.reason, *found.refuted.values()))


@pytest.mark.parametrize(
    ("case", "still_open"),
    [("imported key", set()), ("saturated", {"token"}), ("confined, saturated", set()), ("all is busy", {"hardware"})],
)
def test_probe_goes_on_only_for_what_it_does_not_know(case, still_open):
    known, rises, _expected = CASES[case]
    assert proof.judge(measure(known, rises), known).open == still_open


def test_quiet_counter_is_followed_until_it_bears_out_a_confined_key():
    known = X86._replace(holders=(CONFINED,))
    found, seen = signals.traces(known), []
    for _handshake in range(30):
        for trace in found.values():
            trace.add(Rises(True, {TOKEN: 1}, {TOKEN: 1}))
            trace.add(Rises(False, {}))
        verdict = proof.judge(found, known)
        seen.append((verdict.evidence, verdict.open))
    assert (seen[0], seen[-1]) == (("served key", {"token"}), ("pkcsstats", set()))


def test_counter_that_proves_nothing_is_not_reported_as_tracked():
    known, rises, _expected = CASES["forwarder"]
    assert [each["outcome"] for each in proof.describe(measure(known, rises))] == ["unrelated"]


def test_bursts_and_gaps_are_the_runs_of_the_coin():
    trace = signals.traces(X86)["token"]
    for rise, handshake in [(1, True), (2, True), (0, False), (3, False), (1, True)]:
        trace.add(Rises(handshake, {TOKEN: rise}, {TOKEN: rise} if handshake else None))
    shown, chart = trace.describe(), trace.chart()
    assert (shown["rises"], shown["idle_rises"], shown["total"], shown["slot"]) == ([3, 1], [0, 3, 0], 4, 3)
    assert (chart["handshake_windows"], chart["idle_windows"]) == ([0, 2, 1, 0], [1, 0, 0, 1])


@pytest.mark.parametrize(("rise", "idle", "verdict"), [(64, 0, "token"), (3, 0, "unproven"), (200, 150, "unproven")])
def test_bulk(rise, idle, verdict):
    cipher = TOKEN._replace(work="bulk")
    transfer, gap = Interval(1.0, {cipher: 0}, {cipher: rise}), Interval(1.0, {cipher: 0}, {cipher: idle})
    assert proof.judge_bulk(transfer, gap, 1024 * 1024)[0] == verdict


def reason(known, rises, handshakes):
    found = signals.traces(known)
    for trace in [*found.values()] * handshakes:
        trace.add(Rises(True, {each: 1 + rise for each, rise in rises.items()}, dict.fromkeys(rises, 1)))
        trace.add(Rises(False, rises))
        trace.timed_out = True
    return proof.judge(found, known).reason


def test_undecided_verdict_says_why():
    assert "Other clients' traffic hid" in reason(X86, {TOKEN: 4}, 3)
    assert "Time ran out after 3 handshakes" in reason(X86, {TOKEN: 0}, 3)
    without_pai = Z._replace(algorithm="ec", holders=(CONFINED,), server=HTTPD._replace(libica=False))
    assert "No counter sees whether CPACF signs" in reason(without_pai, {EC_TOKEN: 0}, 30)


@pytest.mark.parametrize(
    ("signs", "others", "verdict", "refuted", "most_seconds"),
    [(1, 0, "token", False, 200), (0, 0, "unproven", True, 30), (1, 40, "unproven", False, 24)],
)
def test_slow_host_gets_its_result_unless_other_traffic_is_the_cause(
    monkeypatch, signs, others, verdict, refuted, most_seconds
):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(experiment, "time", SimpleNamespace(monotonic=lambda: clock.now))

    def around_handshake():
        clock.now += 6
        signed = {TOKEN: signs + others}
        return {}, [Rises(False, {TOKEN: others}), Rises(True, signed, signed)]

    made = experiment.Experiment(X86, {"pkcsstats": SimpleNamespace(direct=True)}, experiment.Limits(20, 400, 20))
    made.run(lambda _sources: SimpleNamespace(around_handshake=around_handshake), bool)
    assert (made.verdict().verdict, "token" in made.verdict().refuted) == (verdict, refuted)
    assert clock.now <= most_seconds
