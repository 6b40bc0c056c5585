"""The host's side of a call: steps in order, the baseline before the first change, and reads that stay true."""

import json
import os
import re
import subprocess
import sys

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base import cache
from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import batch, step_table, verification
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import lease
from ansible_collections.zlinux.crypto.plugins.module_utils._stack import ipsec
from ansible_collections.zlinux.crypto.plugins.module_utils._stack.channel import dasd
from lab import CHECKOUT
from lab.examples import USER_PIN, token

FILE = "/etc/zlinux-crypto/own.conf"
FIRST, SECOND = {"name": "dasd", "options": {"aliases": []}}, {"name": "ipsec"}
NAMES = re.findall(r'name == "(\w+)"', (CHECKOUT / "plugins/module_utils/_jobs/step_table.py").read_text())


@pytest.fixture
def call(host, monkeypatch):
    """Runs two steps that do what the test says."""

    def run(first, second=lambda _change: None, check_mode=False, condition=None, **options):
        monkeypatch.setattr(dasd, "converge", lambda change, _options: {"value": first(change)})
        monkeypatch.setattr(ipsec, "converge", lambda change, _options: {"value": second(change)})
        steps = [FIRST, {**SECOND, **(condition or {})}]
        return host.module("steps", {"steps": steps, "run": {"id": "this", "lease_seconds": 60}, **options}, check_mode)

    return run


@pytest.fixture
def write(host):
    host.write(FILE, "old")
    return lambda text: lambda change: change.write_own(str(host.path(FILE)), text)


@pytest.fixture
def verified(host, monkeypatch):
    """The file's text at each verification."""
    seen = []
    monkeypatch.setattr(verification, "query", lambda _options: seen.append(host.path(FILE).read_text()) or {"n": 1})
    return seen


def fail(_change):
    raise HostError("It is broken.")


def test_no_further_step_starts_once_the_controller_is_gone(call, monkeypatch):
    reader, writer = os.pipe()
    monkeypatch.setattr(batch, "STDOUT", writer)
    assert len(call(lambda _change: None)["answers"]) == 2
    assert len(call(lambda _change: os.close(reader))["answers"]) == 1
    os.close(writer)


@pytest.mark.parametrize("name", NAMES)
def test_step_has_options_and_either_reads_or_converges(name):
    step = step_table.load(name)
    assert (isinstance(step.OPTIONS, dict), hasattr(step, "query") != hasattr(step, "converge")) == (True, True)


def test_call_imports_only_the_steps_that_it_runs():
    program = f"import sys; from {step_table.__package__} import batch\n"
    program += "batch.step_table.load('apache_info'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert set(re.findall(r"module_utils\._services\.(\w+)", loaded)) == {"apache"}
    assert not re.search(r"_jobs\.(rollback|retirement|monitor|verification|resume)", loaded)


def test_each_answer_has_its_own_changes(call, write):
    answers = call(write("new"), write("new"))["answers"]
    assert [(each["changed"], len(each["actions"])) for each in answers] == [(True, 1), (False, 0)]


@pytest.mark.parametrize(("fault", "said"), [(fail, "It is broken."), (lambda _change: {}["x"], "has a bug")])
def test_failure_ends_the_call_and_reports_what_had_changed(call, write, host, fault, said):
    (answer,) = call(lambda change: (write("new")(change), fault(change)), write("later"))["answers"]
    assert (answer["failed"], answer["changed"], said in answer["msg"]) == (True, True, True)
    assert host.path(FILE).read_text() == "new"


@pytest.mark.parametrize(
    "later", [{"name": "gopher"}, {"name": "pkcs11_token", "options": {"tokens": [token(slot=USER_PIN)]}}]
)
def test_bad_step_is_refused_before_the_first_runs_and_shows_no_secret(call, write, host, later):
    result = call(write("new"), condition=later)
    assert (result["failed"], later["name"] in result["msg"], USER_PIN in json.dumps(result)) == (True, True, False)
    assert host.path(FILE).read_text() == "old"


@pytest.mark.parametrize(("text", "runs"), [("old", False), ("new", True)])
def test_step_can_depend_on_a_change_by_the_one_before_it(call, write, text, runs):
    answers = call(write(text), lambda _change: "ran", condition={"only_after_change": True})["answers"]
    assert (answers[1].get("value") == "ran") == runs


def test_baseline_is_taken_once_and_before_the_first_change(call, write, verified):
    result = call(write("new"), write("newer"), baseline={"endpoints": []})
    assert (verified, result["baseline"]) == (["old"], {"n": 1})


@pytest.mark.parametrize(("text", "options"), [("old", {"baseline": {"endpoints": []}}), ("new", {})])
def test_no_baseline_is_taken_without_a_change_or_unless_asked(call, write, verified, text, options):
    assert (call(write(text), **options)["baseline"], verified) == (None, [])


def test_host_that_cannot_be_verified_yet_is_changed_and_has_an_empty_baseline(call, write, host, monkeypatch):
    monkeypatch.setattr(verification, "query", fail)
    assert (call(write("new"), baseline={"endpoints": []})["baseline"], host.path(FILE).read_text()) == ({}, "new")


def test_another_runs_lease_ends_the_call_before_any_change_or_baseline(call, write, host, verified):
    host.path("/run/zlinux-crypto").mkdir(parents=True, mode=0o700)
    lease.acquire(lease.Run("other", lease_seconds=60))
    result = call(write("new"), baseline={"endpoints": []})
    assert (result["lease_holder"]["id"], host.path(FILE).read_text(), verified) == ("other", "old", [])


@pytest.mark.parametrize("announce", [lambda change: change.begin("write"), lambda change: change.try_out()])
def test_steps_share_their_reads_only_until_something_changes(call, host, announce):
    path, reads = host.write(FILE, "old"), []
    read = cache.cached(lambda: reads.append(1) or path.read_text())

    def change_it(change):
        before = read()
        announce(change)
        read()
        path.write_text("new")
        return [before, read()]

    assert ([each["value"] for each in call(lambda _c: read(), lambda _c: read())["answers"]], reads) == (
        ["old"] * 2,
        [1],
    )
    reads.clear()
    answers = call(change_it, lambda _change: [read(), read()])["answers"]
    assert ([each["value"] for each in answers], len(reads)) == ([["old", "new"], ["new", "new"]], 4)


def test_what_was_read_once_for_a_call_is_read_again_in_the_next(host):
    reads = []
    read = cache.per_call(lambda: reads.append(1))
    for _call in range(2):
        host.module("journal_info", {})
        read()
        read()
    assert reads == [1, 1]


def test_check_mode_takes_no_lock_and_writes_nothing(call, write, host):
    before = host.files()
    assert (call(write("new"), check_mode=True)["answers"][0]["changed"], host.files()) == (True, before)


def test_key_file_that_others_can_read_is_repaired_before_the_first_step_and_not_by_a_release(call, host):
    key = host.write("/etc/zlinux-crypto/certificates/www.key", "secret")
    key.chmod(0o644)
    assert not host.module("steps", {"steps": [{"name": "lease"}]})["answers"][0]["changed"]
    assert call(lambda _change: key.stat().st_mode & 0o777)["answers"][0]["value"] == 0o600
