"""Seeded sequences of site, damage, rotation, renewal, kill and rollback on real httpd. LAB_SEED tries others."""

import os

import pytest

from lab.faults import Subject
from lab.model import WEIGHTS, Model
from lab.sweeps import SweptHost

SEED = int(os.environ.get("LAB_SEED", "1"))


def walk(host, work, kind, seed, steps):
    host.reset()
    model = Model(Subject(kind, SweptHost(host)), work, seed)
    try:
        model.walk(steps)
    finally:
        print(kind, *model.history, sep="\n")
    return {step.split()[0].rstrip(":") for step in model.history} - {"converge"}


@pytest.mark.slow
def test_short_sequence(shared_host, tmp_path):
    assert len(walk(shared_host, tmp_path, "soft", SEED, 12)) > len(WEIGHTS) / 2


@pytest.mark.soak
@pytest.mark.parametrize(("kind", "seed"), [("soft", SEED + 1), ("softhsm", SEED + 2)])
def test_five_hundred_steps(start_host, tmp_path, kind, seed):
    """Half of them are on each token."""
    assert walk(start_host(kind), tmp_path, kind, seed, 250) == set(WEIGHTS)
