import random

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._proof import probe, proof
from ansible_collections.zlinux.crypto.plugins.module_utils._proof.proof import Circumstances, Counter, Interval

TOKEN = Counter("pkcsstats", "signatures", "rsa", "token", 3)
CARDS = Counter("cards", "requests", "rsa", "hardware")
SIZES = (4, 9, 2, 5)
X86 = Circumstances("rsa", ibm_z=False, usable_cards=0, key_file=False, confined_key=None, token_is_counted=False)
IBM_Z = X86._replace(ibm_z=True, usable_cards=2)


def measure(rises, sizes=SIZES, seconds_each=0.01, gap=0.1):
    """`rises` maps each counter to a function from an interval's handshakes and seconds to its rise."""
    reading, intervals = dict.fromkeys(rises, 1000), []
    for handshakes in [0, *(number for size in sizes for number in (size, 0))]:
        seconds = handshakes * seconds_each or max([gap, *(each.seconds for each in intervals[-1:])])
        after = {counter: reading[counter] + rise(handshakes, seconds) for counter, rise in rises.items()}
        intervals.append(Interval(handshakes, seconds, reading, after))
        reading = after
    return proof.traces(intervals, "rsa")


def follows(handshakes, _seconds):
    return handshakes


def flat(_handshakes, _seconds):
    return 0


def poisson(generator, rate):
    def rise(_handshakes, seconds):
        count, clock = 0, generator.expovariate(rate)
        while clock < seconds:
            count, clock = count + 1, clock + generator.expovariate(rate)
        return count

    return rise


@pytest.mark.parametrize(
    ("rises", "known", "verdict", "evidence"),
    [
        ({TOKEN: follows}, X86, "token", "pkcsstats"),
        ({TOKEN: lambda n, _s: 2 * n}, X86, "token", "pkcsstats"),
        ({TOKEN: follows}, X86._replace(key_file=True), "unproven", None),
        ({TOKEN: flat}, X86, "unproven", None),
        ({TOKEN: lambda n, _s: 5 if n else 0}, X86, "unproven", None),
        ({TOKEN: lambda n, _s: max(n - 1, 0)}, X86, "unproven", None),
        ({TOKEN: lambda n, _s: n if n != 2 else -500}, X86, "unproven", None),
        ({}, X86._replace(confined_key="key 'www'"), "token", "served key"),
        ({TOKEN: flat}, X86._replace(confined_key="key 'www'", token_is_counted=True), "unproven", None),
        ({TOKEN: follows, CARDS: follows}, IBM_Z, "hardware", "cards"),
        ({TOKEN: follows, CARDS: flat}, IBM_Z, "software", "cards"),
        ({TOKEN: follows}, IBM_Z._replace(usable_cards=0), "software", "cards"),
        ({TOKEN: follows, CARDS: lambda _n, s: int(900 * s)}, IBM_Z, "token", "pkcsstats"),
        ({CARDS: lambda _n, s: int(900 * s)}, IBM_Z._replace(key_file=True), "unproven", None),
        ({}, IBM_Z._replace(algorithm="ec", usable_cards=0), "unproven", None),
    ],
)
def test_verdict(rises, known, verdict, evidence):
    assert proof.judge(measure(rises), SIZES, known)[:2] == (verdict, evidence)


def test_steady_traffic_at_the_probes_own_rate_is_not_taken_for_the_bursts():
    (found,) = measure({TOKEN: lambda _handshakes, seconds: round(seconds * 100)})
    assert found.rises == list(SIZES)
    assert found.outcome == "drowned"


def test_random_traffic_alone_never_tracks():
    generator = random.Random(1)
    for rate in (1, 10, 50, 100, 300, 1000):
        for _trial in range(500):
            (found,) = measure({TOKEN: poisson(generator, rate)}, generator.sample(SIZES, 4))
            assert found.outcome != "tracked"


def test_larger_bursts_see_through_light_traffic():
    generator = random.Random(2)
    noise = poisson(generator, 3)
    outcomes = [measure({TOKEN: lambda n, s: n + noise(n, s)}, [40, 90, 20, 50])[0].outcome for _trial in range(200)]
    assert outcomes.count("tracked") >= 190


@pytest.mark.parametrize("total", [14, 20, 200, 2000])
def test_bursts_add_up_differ_and_vary(total):
    drawn = {tuple(probe.burst_sizes(total)) for _draw in range(200)}
    assert all(sum(sizes) == total and len(set(sizes)) == 4 and min(sizes) >= 2 for sizes in drawn)
    assert len(drawn) > 15


@pytest.mark.parametrize(("rise", "idle", "verdict"), [(64, 0, "token"), (3, 0, "unproven"), (200, 150, "unproven")])
def test_bulk(rise, idle, verdict):
    cipher = TOKEN._replace(work="bulk")
    transfer, gap = Interval(1, 1.0, {cipher: 0}, {cipher: rise}), Interval(0, 1.0, {cipher: 0}, {cipher: idle})
    assert proof.judge_bulk(transfer, gap, 1024 * 1024)[0] == verdict


LIBICA_SOFTWARE = Counter("icastats", "RSA-CRT in software", "rsa", "software")


def in_bursts(generator, size):
    """Silent, but for clumps as large as the probe's own, which come about once in every interval or in ten."""
    clumps = poisson(generator, generator.choice([1, 3, 10, 30]))
    return lambda handshakes, seconds: sum(generator.randint(1, size) for _clump in range(clumps(handshakes, seconds)))


@pytest.mark.parametrize("traffic", ["steady", "random", "bursts"])
def test_software_endpoint_is_never_hardware_beside_a_busy_card(traffic, monkeypatch):
    verdicts = []
    for seed in range(1000):
        generator = random.Random(seed)
        monkeypatch.setattr(probe, "random", generator)
        rate = generator.choice([5, 50, 100, 200, 300, 2000])
        noise = {
            "steady": lambda _handshakes, seconds, rate=rate: round(rate * seconds),
            "random": poisson(generator, rate),
            "bursts": in_bursts(generator, generator.choice([5, 10, 30])),
        }[traffic]
        sizes = probe.burst_sizes(20)
        found = measure({CARDS: noise}, sizes, seconds_each=generator.choice([0.005, 0.01, 0.1]))
        verdicts.append(proof.judge(found, sizes, IBM_Z._replace(key_file=True)).verdict)
    assert "hardware" not in verdicts
    assert verdicts.count("unproven") > 500, "the card was not busy"


def test_libicas_software_counter_outranks_card_requests_of_a_key_exchange():
    assert proof.judge(measure({CARDS: follows, LIBICA_SOFTWARE: follows}), SIZES, IBM_Z)[:2] == (
        "software",
        "icastats",
    )
    assert proof.judge(measure({CARDS: follows}), SIZES, IBM_Z._replace(usable_cards=0)).verdict == "software"


def test_zero_in_icastats_is_no_evidence_against_the_cards():
    found = measure({CARDS: lambda n, _s: 2 * n, LIBICA_SOFTWARE._replace(place="hardware"): flat})
    assert proof.judge(found, SIZES, IBM_Z)[:2] == ("hardware", "cards")


def test_card_requests_for_blinding_are_explained_by_libicas_count():
    blinding = Counter("icastats", "RSA-ME in hardware", "public", "hardware")
    rises = {CARDS: lambda n, _s: n + n // 2}
    assert measure(rises)[0].outcome == "unrelated"
    (found,) = measure({**rises, blinding: lambda n, _s: n // 2})
    assert (found.outcome, found.rises) == ("tracked", list(SIZES))
