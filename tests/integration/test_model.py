"""Seeded sequences of site, damage, rotation, renewal, kill and rollback on real httpd. LAB_SEED tries others."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab.faults import Subject
from lab.model import WEIGHTS, Model

SEED = int(os.environ.get("LAB_SEED", "1"))


def walk(host, work, kind, seed, steps):
    host.reset()
    model = Model(Subject(kind, host), work, seed)
    try:
        model.walk(steps)
    finally:
        print(kind, *model.history, sep="\n")
    return {step.split()[0].rstrip(":") for step in model.history} - {"converge"}


def test_short_sequence(shared_host, tmp_path):
    assert len(walk(shared_host, tmp_path, "soft", SEED, 12)) > len(WEIGHTS) / 2


@pytest.mark.slow
def test_five_hundred_steps(start_host, tmp_path):
    def on(kind, seed):
        return walk(start_host(kind), tmp_path, kind, seed, 250)

    with ThreadPoolExecutor() as pool:
        walks = [pool.submit(on, "soft", SEED + 1), pool.submit(on, "softhsm", SEED + 2)]
    assert [str(each.exception()) for each in walks if each.exception()] == []
    assert [each.result() for each in walks] == [set(WEIGHTS)] * 2
