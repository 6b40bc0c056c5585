"""What `make test` runs, and how it reports real pytest runs."""

import contextlib
import os
import re
import select
import subprocess
import sys
from functools import partial

import pytest

from lab import CHECKOUT, caches, hosts, vm
from lab.suite import passes, runner, stages, times

PASSES = "def test_passes(): pass\n"
SKIPS = """
@pytest.mark.skipif(True, reason="no samples")
@pytest.mark.parametrize("number", range(40))
def test_sample(number): pass
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs these stages in a checkout of its own. Returns the exit status, and the output without its times."""

    def these(chosen, again=False, kind="quick"):
        monkeypatch.setattr(stages, "choose", lambda _kind: chosen)
        status = runner.main(passes.last_command() if again else [kind], again)
        lines = re.sub(r"\(\d+ s", "(N s", capsys.readouterr().out).splitlines()
        return status, [line for line in lines if not line.startswith(("Running", "That took"))]

    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    (tmp_path / ".gitignore").write_text("build\n__pycache__\n")
    (tmp_path / "build/lab").mkdir(parents=True)
    for module in (runner, passes, times):
        monkeypatch.setattr(module, "RESULTS", tmp_path / "build/results")
    for module in (runner, passes):
        monkeypatch.setattr(module, "CHECKOUT", tmp_path)
    monkeypatch.setattr(times, "RECORDED", tmp_path / "times.tsv")
    monkeypatch.setattr(caches, "FOLDER", tmp_path / "build/caches")
    monkeypatch.setattr(hosts, "FOLDER", tmp_path / "build/lab")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("LAB_JOBS", "1")
    monkeypatch.delenv("LAB_STAGE_MINUTES", raising=False)
    return these


@pytest.fixture
def make_test(run, tmp_path):
    """Runs real pytest on stages that are given as {module: source}."""

    def stage(name, modules):
        (tmp_path / name).mkdir(exist_ok=True)
        for module, source in modules.items():
            (tmp_path / name / f"{module}.py").write_text(f"import pytest\n{source}")
        settings = [f"--config-file={CHECKOUT}/pyproject.toml", f"--rootdir={tmp_path}", "-pno:cacheprovider"]
        return partial(stages.pytest, [str(tmp_path / name), *settings], stages.MARKS["quick"])

    return lambda again=False, **given: run({name: stage(name, each) for name, each in given.items()}, again)


def shell(script):
    return stages.commands(["sh", "-c", script])


def test_skips_take_one_line_for_each_reason_and_are_not_passes(make_test):
    status, lines = make_test(
        unit={"test_a": PASSES + SKIPS, "test_b": SKIPS + "def test_java(): pytest.skip('no JDK')"},
        tokens={"test_c": SKIPS},
        later={"test_d": "@pytest.mark.slow\n" + PASSES},
    )
    assert status == 0
    assert lines == [
        "ok     unit (N s, 1 passed, 81 skipped)",
        "ok     tokens (N s, 40 skipped)",
        "ok     later (N s, its tests run in make test-all)",
        "120 skipped in unit (test_a, test_b), tokens (test_c): no samples",
        "1 skipped in unit (test_b): no JDK",
        "1 passed, 0 failed, 121 skipped",
    ]


def test_modules_that_skip_themselves_keep_their_own_reasons(make_test):
    modules = {f"test_{tool}": f"pytest.skip('no {tool}', allow_module_level=True)" for tool in ("gcc", "jdk")}
    _status, (*_lines, gcc, jdk, totals) = make_test(unit=modules)
    assert re.fullmatch(r"1 skipped in unit \(test_gcc\): .*no gcc.*", gcc)
    assert re.fullmatch(r"1 skipped in unit \(test_jdk\): .*no jdk.*", jdk)
    assert totals == "0 passed, 0 failed, 2 skipped"


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("def test_it(): assert False", "assert False"),
        ("@pytest.mark.xfail\ndef test_it(): assert False", "test_it is an expected failure"),
        ("@pytest.mark.xfail\ndef test_it(): pass", "XPASS"),
        ("def test_it(): raise KeyboardInterrupt", "A test was interrupted"),
    ],
    ids=["failure", "expected failure", "unexpected pass", "interruption"],
)
def test_test_that_does_not_pass_fails_the_run(make_test, source, said):
    status, lines = make_test(unit={"test_a": PASSES + source})
    assert (status, lines[0], lines[-1]) == (
        1,
        "FAILED unit (N s, 1 passed, 1 failed)",
        "1 passed, 1 failed, 0 skipped",
    )
    assert said in "\n".join(lines)


def test_stage_that_fails_without_a_test_fails_the_run(run):
    status, lines = run({"linter": stages.commands(["false"], ["true"]), "killed": shell("kill -9 $$")})
    assert (status, lines[-1]) == (1, "0 passed, 2 failed, 0 skipped")


def test_stage_past_its_limit_is_stopped_with_its_children_and_hosts(run, tmp_path, monkeypatch):
    def hangs(job):
        monkeypatch.setenv("LAB_STAGE", job.name)
        hosts.announce("its-host", 1, "admin")
        monkeypatch.setenv("LAB_STAGE", "another")
        hosts.announce("other-host", 1, "admin")
        return job.command(["sh", "-c", f"sleep 600 & echo $! >{child}; wait"]) | job.command(["touch", str(later)])

    child, later, removed = tmp_path / "build/child", tmp_path / "build/later", []
    monkeypatch.setattr(vm, "stop", removed.append)
    # The time is up once the child is there. As a background job, it ignores SIGINT.
    monkeypatch.setattr("lab.suite.job.monotonic", lambda: 1e9 * (child.exists() and child.read_text() != ""))
    status, lines = run({"hangs": hangs, "next": shell("true")})
    assert (status, removed, later.exists()) == (1, ["its-host"], False)
    assert "hangs was stopped at its time limit of 15 minutes. LAB_STAGE_MINUTES sets another." in lines
    assert "ok     next (N s)" in lines
    with contextlib.suppress(ProcessLookupError):
        assert select.select([os.pidfd_open(int(child.read_text()))], [], [], 300)[0], "the child still runs"


def test_longest_stage_starts_first_and_has_a_longer_limit(run, tmp_path):
    (tmp_path / "times.tsv").write_text("long\t600\nshort\t2\n")
    _status, lines = run({name: shell("true") for name in ("short", "long", "new")})
    assert [line.split()[1] for line in lines[:3]] == ["new", "long", "short"]
    assert (times.limit("long", False), times.limit("short", False)) == (1800, 900)
    assert set(times.read(tmp_path / "build/results/times.tsv")) == {"short", "long", "new"}


def test_retest_runs_only_what_has_not_passed_and_counts_the_rest(make_test, tmp_path):
    mended = tmp_path / "build/mended"
    given = {"good": {"test_a": PASSES + SKIPS}, "bad": {"test_b": f"def test_it(): open({str(mended)!r}).close()"}}
    status, lines = make_test(**given)
    assert (status, lines[-1]) == (1, "1 passed, 1 failed, 40 skipped")
    assert "Failed: bad. make retest runs only the stages that have not passed." in lines
    mended.touch()
    assert make_test(again=True, **given) == (
        0,
        [
            "1 of 2 stages have passed with these files and settings, and are not repeated.",
            "ok     bad (N s, 1 passed)",
            "40 skipped in good (test_a): no samples",
            "2 passed, 0 failed, 40 skipped",
        ],
    )


@pytest.mark.parametrize(
    ("change", "is_repeated"),
    [
        (lambda checkout, _patch: (checkout / "code.py").write_text("new"), True),
        (lambda checkout, _patch: (checkout / "code.py").chmod(0o755), True),
        (lambda checkout, _patch: (checkout / "code.py").unlink(), True),
        (lambda checkout, _patch: (checkout / "other.py").touch(), True),
        (lambda _checkout, patch: patch.setenv("LAB_SEEDS", "7 and more"), True),
        (lambda _checkout, patch: patch.setenv("PYTEST_ADDOPTS", "-k some"), True),
        (lambda checkout, _patch: (checkout / "build/ignored").touch(), False),
        (lambda _checkout, patch: patch.setenv("LAB_STAGE_MINUTES", "90"), False),
    ],
    ids=["edit", "mode", "removal", "new file", "other seeds", "other tests", "ignored file", "other limit"],
)
def test_pass_holds_only_for_the_same_files_and_settings(run, tmp_path, monkeypatch, change, is_repeated):
    (tmp_path / "code.py").write_text("old")
    run({"stage": shell("true")})
    change(tmp_path, monkeypatch)
    assert run({"stage": shell("false")}, again=True)[0] == is_repeated


def test_pass_does_not_count_if_a_file_changed_meanwhile(run, tmp_path):
    run({"stage": shell(f"touch {tmp_path}/code.py")})
    (tmp_path / "code.py").unlink()
    assert run({"stage": shell("false")}, again=True)[0] == 1


def test_new_run_keeps_no_earlier_pass(run):
    run({"stage": shell("true")})
    assert run({"stage": shell("false")})[0] == 1


def test_stage_that_is_run_on_the_side_hides_no_failure_from_retest(run):
    whole = {"good": shell("true"), "bad": shell("false")}
    run(whole, kind="all")
    assert run({"good": shell("true")}, kind="stage")[0] == 0
    assert passes.last_command() == ["all"]
    status, lines = run(whole, again=True)
    assert (status, lines[0].startswith("1 of 2 stages have passed")) == (1, True)


def test_pass_with_other_marks_does_not_count(run):
    run({"stage": shell("false")}, kind="soak")
    run({"stage": shell("true")}, kind="stage")
    assert run({"stage": shell("false")}, again=True)[0] == 1


def test_retest_needs_an_earlier_run(run):
    with pytest.raises(SystemExit, match="no earlier run"):
        run({}, again=True)


@pytest.mark.parametrize(
    ("stage", "folder", "test"),
    [
        ("upgrade", "tests/integration/test_upgrade.py", "test_host_is_taken_over_without_a_restart"),
        ("scenario-brownfield", "molecule/brownfield/tests", "test_unedited_proposal_moves_each_key_to_the_token"),
    ],
)
def test_make_test_includes_the_upgrade_and_brownfield_tests(monkeypatch, tmp_path, stage, folder, test):
    recipe = re.search(r"(?m)^test:.*\n((?:\t.*\n)+)", (CHECKOUT / "Makefile").read_text())[1]
    assert stage in stages.choose(re.search(r"python -m lab\.suite (\w+)", recipe)[1])
    monkeypatch.setenv("LAB_WORK", str(tmp_path))
    listing = ["pytest", "--collect-only", "--quiet", "-m", "not slow", folder]
    assert f"::{test}" in subprocess.run(listing, cwd=CHECKOUT, capture_output=True, text=True, check=True).stdout


def test_lists_of_stages_name_only_stages_that_exist():
    assert {*stages.SLOW_STAGES, *times.read(times.RECORDED)} - set(stages.choose("all")) == set()


@pytest.mark.parametrize("words", [["lab.suite"], ["lab.suite", "quik"], ["lab", "up", "web1"]])
def test_mistyped_command_gets_the_usage(words):
    done = subprocess.run([sys.executable, "-m", *words], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr.startswith(f"python -m {words[0]} ")) == (1, True)


@pytest.mark.parametrize("name", ["layers", "unit"])
def test_file_that_has_the_name_of_another_stage_is_refused(tmp_path, monkeypatch, name):
    (tmp_path / "tests/integration").mkdir(parents=True)
    (tmp_path / f"tests/integration/test_{name}.py").write_text(PASSES)
    monkeypatch.setattr(stages, "CHECKOUT", tmp_path)
    with pytest.raises(SystemExit, match=f"Rename tests/integration/test_{name}.py"):
        stages.choose("all")


def test_stage_that_skips_itself_is_no_failure_in_a_run_of_everything(run, tmp_path):
    (tmp_path / "test_a.py").write_text("import pytest\npytest.skip('no JDK', allow_module_level=True)")
    words = [str(tmp_path / "test_a.py"), f"--rootdir={tmp_path}", "-pno:cacheprovider"]
    status, lines = run({"jdks": partial(stages.pytest, words, stages.USUAL_MARKS)}, kind="all")
    assert (status, lines[-2:]) == (0, ["1 skipped in jdks (test_a): no JDK", "0 passed, 0 failed, 1 skipped"])


@pytest.mark.parametrize(("name", "text"), [("LAB_JOBS", "0"), ("LAB_JOBS", "1.5"), ("LAB_STAGE_MINUTES", "15m")])
def test_setting_that_is_no_number_is_named(run, monkeypatch, name, text):
    monkeypatch.setenv(name, text)
    with pytest.raises(SystemExit, match=f"{name} must be a number above 0"):
        run({"quick": shell("true")})
