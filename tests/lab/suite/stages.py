"""The stages: each linter, each Molecule scenario, each file of integration tests, and the unit tests."""

import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .. import BUILD, CHECKOUT, ansible_test, controller, hosts
from . import tally
from .job import Job

SCENARIOS = sorted(path.parent.name for path in (CHECKOUT / "molecule").glob("*/molecule.yml"))
SLOW_STAGES = (
    "scenario-nginx",
    "scenario-ihs",
    "scenario-three_tier",
    "scenario-fleet",
    "scenario-s390x-token",
    "scenario-s390x-bookworm",
    "scenario-estate",
    "scenario-roles",
    "scenario-shared_host",
    "scenario-cca",
    "scenario-monitor",
    "scenario-suse_layout",
    "selinux_vm",
    "s390x",
    "s390x_java",
    "s390x_provider",
    "vm",
    "assumptions",
    "model",
    "open_roles",
    "jdks",
    "java_adoption",
    "middleware",
    "middleware_lifecycle",
    "runner",
)
# Its hosts start Python, hash PINs and generate units as a user's do.
WITHOUT_SHORTCUTS = "default"
MARKS = {"quick": "not slow and not soak", "soak": "soak"}
USUAL_MARKS = "not soak"
# pytest's status for a file whose tests all have other marks, or that skips itself.
NO_TEST_SELECTED = 5

Stage = Callable[[Job], int]


def commands(*each: list[str]) -> Stage:
    return lambda job: max(job.command(words) for words in each)


def mypy(job: Job) -> int:
    roots = f"{BUILD / 'collections'}:{CHECKOUT / 'tests'}:{CHECKOUT / 'benchmarks'}"
    environment = {**os.environ, "MYPYPATH": roots, "PYTHONPATH": ""}
    packages = ["--package=ansible_collections.zlinux.crypto.plugins", "--package=lab"]
    return max(job.command(["mypy", *words], env=environment) for words in (packages, ["benchmarks"]))


def sanity(job: Job) -> int:
    with tempfile.TemporaryDirectory(prefix="zlinux-sanity-") as folder:
        python = f"{sys.version_info.major}.{sys.version_info.minor}"
        words = [*ansible_test.SANITY, f"--python={python}"]
        return job.command(words, ansible_test.copy_collection(Path(folder)), ansible_test.environment())


def docs(job: Job) -> int:
    with tempfile.TemporaryDirectory(prefix="zlinux-docs-") as folder:
        copy = ansible_test.copy_collection(Path(folder))
        return commands(
            ["antsibull-docs", "lint-collection-docs", "--plugin-docs", "--skip-rstcheck", str(copy)],
            ["antsibull-changelog", "lint"],
            ["antsibull-changelog", "lint-changelog-yaml", "changelogs/changelog.yaml"],
            [sys.executable, "-m", "lab.reference", "--check"],
        )(job)


def pytest(words: list[str], marks: str, job: Job) -> int:
    status = job.command(["pytest", "--quiet", f"--junitxml={job.junit}", "-m", marks, *words])
    if status != NO_TEST_SELECTED:
        return status
    return 0 if marks == MARKS["quick"] or tally.count(tally.read(job.junit), "skipped") else status


def molecule(scenario: str, marks: str, job: Job) -> int:
    # After an interrupted run, Molecule would take its hosts for granted.
    shutil.rmtree(BUILD / "molecule" / scenario, ignore_errors=True)
    environment = controller.write_config(job.log.with_suffix(".cfg"))
    environment.update(
        MOLECULE_GLOB="molecule/*/molecule.yml",
        ANSIBLE_HOME=str(BUILD / "molecule" / scenario),
        LAB_SSH_CONFIG=str(hosts.SSH_CONFIG),
        LAB_WORK=str(BUILD / "molecule" / scenario / "work"),
        PYTEST_ADDOPTS=shlex.join([f"--junitxml={job.junit}", "-m", marks]),
        NO_COLOR="1",
    )
    if scenario == WITHOUT_SHORTCUTS:
        environment["LAB_NO_CACHES"] = "1"
    words = ["molecule", "--base-config=molecule/config.yml", "test", f"--scenario-name={scenario}"]
    return job.command(words, env=environment)


LINT: dict[str, Stage] = {
    "sanity": sanity,
    "ruff": commands(["ruff", "check", "--no-cache"], ["ruff", "format", "--check", "--no-cache"]),
    "mypy": mypy,
    "layers": commands(["lint-imports", "--no-cache"]),
    "yamllint": commands(["yamllint", "--strict", "."]),
    "ansible-lint": commands(["ansible-lint", "--nocolor"]),
    "docs": docs,
}


def marks_of(kind: str) -> str:
    return MARKS.get(kind, USUAL_MARKS)


def choose(kind: str, *names: str) -> dict[str, Stage]:
    """`kind` is a word of the command line, and `names` are its scenarios or stages."""
    marks = marks_of(kind)
    files = {path.stem.removeprefix("test_"): path for path in sorted(CHECKOUT.glob("tests/integration/test_*.py"))}
    for name in sorted(files.keys() & {"unit", *LINT}):
        raise SystemExit(f"There is another stage named {name}. Rename {files[name].relative_to(CHECKOUT)}.")
    every: dict[str, Stage] = {
        **{f"scenario-{each}": partial(molecule, each, marks) for each in SCENARIOS},
        **{name: partial(pytest, [str(path)], marks) for name, path in files.items()},
        "unit": partial(pytest, ["tests/unit"], marks),
        **LINT,
    }
    known = SCENARIOS if kind == "scenario" else list(every)
    for name in names:
        if name not in known:
            raise SystemExit(f"There is no {kind} {name}. Choose from: {', '.join(known)}.")
    chosen = {
        "lint": list(LINT),
        "quick": [name for name in every if name not in SLOW_STAGES],
        "all": list(every),
        "soak": [name for name, path in files.items() if "mark.soak" in path.read_text()],
        "scenario": [f"scenario-{name}" for name in names],
        "stage": list(names),
    }
    return {name: every[name] for name in chosen[kind]}
