"""When the verification in the survey's call may stand for the final one."""

import pytest

from ansible_collections.zlinux.crypto.plugins.plugin_utils._rollout import early_check, this_run

OPTIONS, FOUND = {"endpoints": [{"port": 443, "server_name": None}], "handshakes": 20}, {"endpoints": ["probed"]}


@pytest.fixture(autouse=True)
def kept(monkeypatch, tmp_path):
    monkeypatch.setattr(this_run, "folder", lambda: tmp_path)
    early_check.keep("web1", OPTIONS, FOUND)


def test_it_stands_once_and_only_for_its_host():
    assert [early_check.take(host, OPTIONS, ["web1", "web2"]) for host in ("web2", "web1", "web1")] == [
        None,
        FOUND,
        None,
    ]


def test_it_does_not_stand_for_other_options():
    assert early_check.take("web1", {**OPTIONS, "handshakes": 40}, ["web1"]) is None


@pytest.mark.parametrize(("changing", "answer"), [("web2", None), ("canary", FOUND)])
def test_it_does_not_stand_once_a_host_of_its_batch_changes(changing, answer):
    early_check.note_work(changing)
    assert early_check.take("web1", OPTIONS, ["web1", "web2"]) == answer
