"""python -m lab.suite lint | quick | all | scenario NAME

Runs each stage to its end, and adds up the tests of all of them.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from . import BUILD, CHECKOUT, ansible_test, controller, hosts, tally

RESULTS = BUILD / "results"
SCENARIOS = sorted(path.parent.name for path in (CHECKOUT / "molecule").glob("*/molecule.yml"))
SLOW_STAGES = (
    "scenario-acme",
    "scenario-nginx",
    "scenario-default",
    "scenario-ihs",
    "scenario-three_tier",
    "scenario-fleet",
    "scenario-faults",
    "scenario-s390x",
    "scenario-s390x-token",
    "scenario-s390x-bookworm",
    "scenario-roles",
    "scenario-cca",
    "scenario-monitor",
    "scenario-suse_layout",
    "selinux_vm",
    "s390x",
    "vm",
    "assumptions",
    "model",
    "open_roles",
    "jdks",
    "middleware",
    "middleware_lifecycle",
    "runner",
)
# The longest stages start first, so that the run does not end with one of them alone.
FIRST = (
    *(
        "scenario-faults",
        "model",
        "generated_hosts",
        "install",
        "guides",
        "s390x",
        "vm",
        "selinux_vm",
        "benchmark",
        "scenario-fleet",
        "no_outage",
    ),
    *("scenario-s390x-bookworm", "scenario-s390x-token", "scenario-s390x", "scenario-acme", "scenario-el_layout"),
    *("middleware", "failed_changes", "interruptions", "upgrade", "adoption", "middleware_lifecycle", "post_quantum"),
    *("scenario-cca", "scenario-suse_layout", "scenario-brownfield", "sanity", "safety", "unit", "scenario-java"),
    "ansible-lint",
)
# A stage is mostly one busy process, or waiting for one.
PARALLEL_STAGES = 2
# These run last and alone: they control a server's load, which another stage would add to.
ALONE = ("busy",)
# pytest's status for a file whose tests are all slow.
NO_TEST_SELECTED = 5

Stage = Callable[[str], int]


def command(words: list[str], name: str, cwd: Path = CHECKOUT, env: dict[str, str] | None = None) -> int:
    with open(RESULTS / f"{name}.log", "ab") as log:
        return subprocess.run(
            words, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log, check=False
        ).returncode


def ruff(name: str) -> int:
    return command(["ruff", "check", "--no-cache"], name) | command(["ruff", "format", "--check", "--no-cache"], name)


def mypy(name: str) -> int:
    roots = f"{BUILD / 'collections'}:{CHECKOUT / 'tests'}:{CHECKOUT / 'benchmarks'}"
    environment = {**os.environ, "MYPYPATH": roots, "PYTHONPATH": ""}
    packages = ["--package=ansible_collections.zlinux.crypto.plugins", "--package=lab"]
    return command(["mypy", *packages], name, env=environment) | command(["mypy", "benchmarks"], name, env=environment)


def sanity(name: str) -> int:
    with tempfile.TemporaryDirectory(prefix="zlinux-sanity-") as folder:
        python = f"{sys.version_info.major}.{sys.version_info.minor}"
        words = ["ansible-test", "sanity", "--python", python, "--color=no"]
        return command(words, name, ansible_test.copy_collection(Path(folder)), ansible_test.environment())


def docs(name: str) -> int:
    with tempfile.TemporaryDirectory(prefix="zlinux-docs-") as folder:
        copy = ansible_test.copy_collection(Path(folder))
        checks = [
            ["antsibull-docs", "lint-collection-docs", "--plugin-docs", "--skip-rstcheck", str(copy)],
            ["antsibull-changelog", "lint"],
            ["antsibull-changelog", "lint-changelog-yaml", "changelogs/changelog.yaml"],
            [sys.executable, "-m", "lab.reference", "--check"],
        ]
        return max(abs(command(words, name)) for words in checks)


def pytest(words: list[str], name: str) -> int:
    status = command(["pytest", "--quiet", f"--junitxml={RESULTS / name}.xml", *words], name)
    return 0 if status == NO_TEST_SELECTED and words[-1] == "not slow" else status


def molecule(scenario: str, chosen: list[str], name: str) -> int:
    # After an interrupted run, Molecule would take its hosts for granted.
    shutil.rmtree(BUILD / "molecule" / scenario, ignore_errors=True)
    environment = controller.write_config(RESULTS / f"{name}.cfg")
    environment.update(
        MOLECULE_GLOB="molecule/*/molecule.yml",
        ANSIBLE_HOME=str(BUILD / "molecule" / scenario),
        LAB_SSH_CONFIG=str(hosts.SSH_CONFIG),
        LAB_WORK=str(BUILD / "molecule" / scenario / "work"),
        PYTEST_ADDOPTS=shlex.join([f"--junitxml={RESULTS / name}.xml", *chosen]),
        NO_COLOR="1",
    )
    words = ["molecule", "--base-config=molecule/config.yml", "test", f"--scenario-name={scenario}"]
    return command(words, name, env=environment)


LINT: dict[str, Stage] = {
    "sanity": sanity,
    "ruff": ruff,
    "mypy": mypy,
    "layers": partial(command, ["lint-imports", "--no-cache"]),
    "yamllint": partial(command, ["yamllint", "--strict", "."]),
    "ansible-lint": partial(command, ["ansible-lint", "--nocolor"]),
    "docs": docs,
}


def stages(kind: str, *names: str) -> dict[str, Stage]:
    if kind == "lint":
        return LINT
    unknown = set(names) - set(SCENARIOS)
    if unknown:
        raise SystemExit(f"There is no scenario {unknown.pop()}. Choose from: {', '.join(SCENARIOS)}.")
    chosen = ["-m", "not slow"] if kind == "quick" else []
    scenarios: dict[str, Stage] = {f"scenario-{each}": partial(molecule, each, chosen) for each in names or SCENARIOS}
    if kind == "scenario":
        return scenarios
    integration: dict[str, Stage] = {}
    for path in sorted((CHECKOUT / "tests" / "integration").glob("test_*.py")):
        integration[path.stem.removeprefix("test_")] = partial(pytest, [str(path), *chosen])
    every: dict[str, Stage] = {**scenarios, **integration, "unit": partial(pytest, ["tests/unit", *chosen]), **LINT}
    return {name: every[name] for name in (*FIRST, *every) if kind == "all" or name not in SLOW_STAGES}


def run_stage(name: str, stage: Stage) -> list[tally.Case]:
    started = time.monotonic()
    status = stage(name)
    junit = RESULTS / f"{name}.xml"
    cases = tally.read(junit)
    if status != 0 and not tally.count(cases, "failed"):
        cases.append(tally.Case("failed", name))
    failures = [case for case in cases if case.outcome == "failed"]
    details = [f"{time.monotonic() - started:.0f} s"]
    details += [f"{count} {outcome}" for outcome in ("passed", "skipped") if (count := tally.count(cases, outcome))]
    if junit.exists() and not cases:
        details.append("its tests run in make test-all")
    lines = [f"{'FAILED' if failures else 'ok':6} {name} ({', '.join(details)})"]
    if failures:
        lines += (RESULTS / f"{name}.log").read_text(errors="replace").splitlines()[-150:]
        lines += [case.reason for case in failures if case.reason]
    print("\n".join(lines), flush=True)
    return cases


def main(kind: str, *names: str) -> int:
    chosen = stages(kind, *names)
    shutil.rmtree(RESULTS, ignore_errors=True)
    RESULTS.mkdir(parents=True)
    print(f"Running {', '.join(chosen)}. Logs are in {RESULTS.relative_to(CHECKOUT)}.", flush=True)
    together = {name: stage for name, stage in chosen.items() if name not in ALONE}
    with ThreadPoolExecutor(PARALLEL_STAGES) as pool:
        by_stage = list(pool.map(run_stage, together, together.values()))
    by_stage += [run_stage(name, chosen[name]) for name in ALONE if name in chosen]
    cases = [case for each in by_stage for case in each]
    if kind != "lint":
        print("\n".join(tally.summary(cases)))
    return 1 if tally.count(cases, "failed") else 0


if __name__ == "__main__":
    if sys.argv[1:2] not in (["lint"], ["quick"], ["all"], ["scenario"]):
        raise SystemExit(__doc__)
    sys.exit(main(*sys.argv[1:]))
