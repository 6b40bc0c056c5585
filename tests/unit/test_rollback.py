"""The journal's history, how far a file goes back, and pruning, on a state folder of its own."""

import json
import os
import shutil

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._engine.undo import files
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs.rollback import history, pruning
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import folders
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import journal, records, soundness
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger.journal import Journal
from ansible_collections.zlinux.crypto.plugins.module_utils._system import disk
from ansible_collections.zlinux.crypto.plugins.module_utils._system.disk import FileState


@pytest.fixture(autouse=True)
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "ROOT", str(tmp_path / "state"))
    return str(tmp_path / "file")


def write(run, path, text):
    before = disk.read_state(path)
    after = disk.inherit(FileState(text.encode()), before)
    entry = Journal(run).record_file(path, before, after, secret=False)
    disk.write_state(path, after)
    return entry


def by_hand(path, text):
    disk.write_state(path, FileState(text.encode()))


def back(path, target):
    every = journal.runs()
    reversal = files.plan(history.standing(history.since(target, "", every), every))[path]
    return reversal.target and reversal.target.content.decode(), reversal.edited


def test_order_of_runs_is_the_hosts_whatever_their_ids_say(path):
    write("2030", path, "one")
    write("2020", path, "two")
    assert [back(path, target) for target in ("last", "2030", "first")] == [
        ("one", False),
        (None, False),
        (None, False),
    ]


def test_run_that_did_not_touch_the_host_is_placed_by_its_time(path):
    write("2020", path, "one")
    write("2022", path, "two")
    assert back(path, "2021") == ("one", False)
    assert history.since("2023", "", journal.runs()) == history.since("current", "2021", journal.runs()) == []


def test_edit_between_two_runs_is_where_the_way_back_ends(path):
    write("1", path, "one")
    by_hand(path, "one, edited")
    write("2", path, "two")
    assert [back(path, "2"), back(path, "1")] == [("one, edited", False), ("one, edited", True)]


@pytest.mark.parametrize("edit", [lambda path: by_hand(path, "mine"), os.unlink, lambda path: os.chmod(path, 0o600)])
def test_any_edit_since_is_noticed(path, edit):
    by_hand(path, "original")
    write("1", path, "one")
    edit(path)
    assert back(path, "last")[1]


def test_journalled_change_that_was_never_written_is_passed_over(path):
    by_hand(path, "original")
    write("1", path, "one")
    Journal("2").record_file(path, disk.read_state(path), FileState(b"two"), secret=False)
    assert back(path, "first") == ("original", False)


def test_damaged_copy_is_not_restored(path):
    by_hand(path, "original")
    entry = write("1", path, "one")
    by_hand(records.path("journal", "1", "files", entry["before"]["sha256"]), "rot")
    with pytest.raises(HostError, match="is damaged"):
        back(path, "last")


def test_pruning_keeps_the_way_to_the_first_state_and_little_else(path):
    by_hand(path, "original")
    for number in range(10, 30):
        write(str(number), path, f"version {number}")
        pruning.prune(3)
    assert sorted(os.listdir(records.path("journal"))) == ["27", "28", "29", "earlier", "latest.json"]
    assert len(os.listdir(records.path("journal", "earlier", "files"))) == len(journal.runs()[0]["entries"]) == 1
    assert [back(path, "27"), back(path, "first")] == [("version 26", False), ("original", False)]
    with pytest.raises(HostError, match="is too old"):
        back(path, "12")


def test_backup_is_pruned_unless_asked_for_or_last_to_hold_a_key():
    for number in range(14):
        home = records.path("backups", "token", f"run-{number:02}")
        records.save(f"{home}/backup.json", {"on_request": number == 0})
        for name in ["kept", *(["lost"] if number in (1, 2) else [])]:
            by_hand(f"{home}/folder/{name}.object", "key")
    pruning.prune(3)
    assert sorted(os.listdir(records.path("backups", "token")))[:3] == ["run-00", "run-02", "run-04"]


def test_backup_is_not_kept_for_a_certificate_alone_and_one_stays_for_many_keys():
    certificate = b"\0" * 8 + folders.SOFTHSM_CERTIFICATE
    for number in range(20):
        home = records.path("backups", "token", f"run-{number:02}")
        records.save(f"{home}/backup.json", {"on_request": False, "keys": ["in a database"] * (number == 7)})
        disk.write_state(f"{home}/folder/certificate-{number}.object", FileState(certificate))
        for key in range(number, 5):
            by_hand(f"{home}/folder/destroyed-{key}.object", "key")
    pruning.prune(3)
    assert sorted(os.listdir(records.path("backups", "token")))[:3] == ["run-00", "run-07", "run-10"]


def test_journal_of_version_0_1_is_read_whole(path):
    """Its runs have no sequence number, and its entries no unit."""
    by_hand(path, "original")
    for run in ("20260101T000000Z-aaaaaa", "20260102T000000Z-000000"):
        write(run, path, run)
        location = records.path("journal", run, "entries.json")
        record = json.loads(disk.read_text(location))
        by_hand(location, json.dumps({key: record[key] for key in ("format", "run", "started", "entries")}))
    os.unlink(records.path("journal", "latest.json"))
    write("20250101T000000Z-bbbbbb", path, "new")
    assert [back(path, "20260102T000000Z-000000")[0], back(path, "first")[0]] == ["20260101T000000Z-aaaaaa", "original"]


@pytest.mark.parametrize("harm", [lambda counter: by_hand(counter, ""), os.unlink])
def test_order_of_runs_needs_no_counter(path, harm):
    write("b", path, "one")
    write("c", path, "two")
    harm(records.path("journal", "latest.json"))
    write("a", path, "three")
    assert ([run["run"] for run in journal.runs()], back(path, "last")) == (["b", "c", "a"], ("two", False))
    assert soundness.damage() == []


def test_runs_that_an_earlier_release_numbered_from_one_again_are_ordered_by_their_start(path):
    for run, sequence, day in (("x", 1, "01"), ("y", 2, "02"), ("a", 1, "03")):
        write(run, path, run)
        location = journal.location_of(run)
        records.save(location, {**records.load(location), "sequence": sequence, "started": f"2026-01-{day}T00:00:00Z"})
    assert back(path, "last") == ("y", False)


def test_damaged_run_is_named_and_once_it_is_moved_away_no_older_run_is_taken_for_the_last(path):
    write("1", path, "one")
    write("2", path, "two")
    by_hand(journal.location_of("2"), '{"format": 1, "entr')
    (sentence,) = soundness.damage()
    assert (journal.location_of("2") in sentence, "move its folder out of the journal" in sentence) == (True, True)
    shutil.rmtree(records.path("journal", "2"))
    assert [journal.is_lost(run) for run in history.since("last", "", journal.runs())] == [True]
