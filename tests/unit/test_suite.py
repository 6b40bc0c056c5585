"""What `make test` runs, and how it reports real pytest runs."""

import re
import subprocess
import sys
from functools import partial

import pytest

from lab import CHECKOUT, suite

PASSES = "def test_passes(): pass\n"
SKIPS = """
@pytest.mark.skipif(True, reason="no samples")
@pytest.mark.parametrize("number", range(40))
def test_sample(number): pass
"""


@pytest.fixture
def make_test(tmp_path, monkeypatch, capsys):
    """Runs stages that are given as {module: source}. Returns the exit status and the lines of output."""

    def stage(name, modules):
        (tmp_path / name).mkdir()
        for module, source in modules.items():
            (tmp_path / name / f"{module}.py").write_text(f"import pytest\n{source}")
        settings = [
            f"--config-file={CHECKOUT}/pyproject.toml",
            f"--rootdir={tmp_path}",
            f"-ocache_dir={tmp_path}/cache",
        ]
        return partial(suite.pytest, [str(tmp_path / name), *settings, "-m", "not slow"])

    def run(**stages):
        monkeypatch.setattr(suite, "stages", lambda _kind: {name: stage(name, each) for name, each in stages.items()})
        return suite.main("quick"), re.sub(r"\(\d+ s", "(N s", capsys.readouterr().out).splitlines()[1:]

    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setattr(suite, "CHECKOUT", tmp_path)
    monkeypatch.setattr(suite, "RESULTS", tmp_path / "results")
    monkeypatch.setattr(suite, "PARALLEL_STAGES", 1)
    return run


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
    _status, (*_stages, gcc, jdk, totals) = make_test(unit=modules)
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
    assert (status, lines[0], lines[-1]) == (1, "FAILED unit (N s, 1 passed)", "1 passed, 1 failed, 0 skipped")
    assert said in "\n".join(lines)


def test_stage_that_fails_without_a_test_fails_the_run(make_test, monkeypatch):
    monkeypatch.setattr(suite, "stages", lambda _kind: {"linter": partial(suite.command, ["false"])})
    assert suite.main("quick") == 1


@pytest.mark.parametrize(
    ("stage", "folder", "test"),
    [
        ("upgrade", "tests/integration/test_upgrade.py", "test_host_is_taken_over_without_a_restart"),
        ("scenario-brownfield", "molecule/brownfield/tests", "test_unedited_proposal_moves_each_key_to_the_token"),
    ],
)
def test_make_test_includes_the_upgrade_and_brownfield_tests(monkeypatch, tmp_path, stage, folder, test):
    recipe = re.search(r"(?m)^test:.*\n((?:\t.*\n)+)", (CHECKOUT / "Makefile").read_text())[1]
    assert stage in suite.stages(re.search(r"python -m lab\.suite (\w+)", recipe)[1])
    monkeypatch.setenv("LAB_WORK", str(tmp_path))
    listing = ["pytest", "--collect-only", "--quiet", "-m", "not slow", folder]
    assert f"::{test}" in subprocess.run(listing, cwd=CHECKOUT, capture_output=True, text=True, check=True).stdout


def test_lists_of_stages_name_only_stages_that_exist():
    every = list(suite.stages("all"))
    assert every[:2] == ["scenario-faults", "model"]
    assert {*suite.SLOW_STAGES, *suite.ALONE} - set(every) == set()


@pytest.mark.parametrize("words", [["lab.suite"], ["lab.suite", "quik"], ["lab", "up", "web1"]])
def test_mistyped_command_gets_the_usage(words):
    done = subprocess.run([sys.executable, "-m", *words], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr.startswith(f"python -m {words[0]} ")) == (1, True)
