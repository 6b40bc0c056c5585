"""The seeds of the generated hosts cover what they are meant to."""

import pytest

from lab.generated import configuration
from lab.generated.layout import BROKEN_EDITS, QUICK_SEEDS, SEEDS, STEPS, VALID_EDITS, generate

BOTH = {
    *("client certificate required", "client certificate optional"),
    *("stock", "ECDHE", "RSA key exchange", "DHE", "TLS 1.3 only", "DH parameters", "EC parameters"),
    *("rsa-2048", "rsa-3072", "ec-p256", "ec-p384", "rsa-2048 and ec-p256", "full chain", "one file", "no chain"),
    *("own key lines", "snippet key lines", "default server", "several names", "several ports", "HTTP/2"),
    *VALID_EDITS,
    *BROKEN_EDITS,
    *(f"{kind} edit before {step}" for kind in ("valid", "broken") for step in STEPS),
}
OWN = {
    "apache": {"chain file", "DH parameters in the certificate file", "EC parameters in the certificate file"},
    "nginx": {"snippet in http", "inherited key lines", "stream with own key lines", "stream with snippet key lines"},
}


@pytest.mark.parametrize("server", OWN)
def test_seeds_cover_each_feature_on_each_server(server):
    layouts = [each for each in map(generate, SEEDS) if each.server == server]
    assert set().union(*(each.features() for each in layouts)) == BOTH | OWN[server]
    assert all(each.adoptable for each in layouts)


def test_there_are_forty_different_hosts_and_the_quick_ones_have_both_servers():
    assert len({str(configuration.files(generate(seed))) for seed in SEEDS}) >= 40
    assert {generate(seed).server for seed in SEEDS if seed in QUICK_SEEDS} == set(OWN)


def test_seed_gives_the_same_host_again():
    assert [generate(seed) for seed in SEEDS] == [generate(seed) for seed in SEEDS]
