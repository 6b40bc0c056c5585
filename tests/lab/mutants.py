"""Mutation tests: mutmut breaks an area's code in small ways, and the area's unit tests have to notice.

An area is a file tests/mutation/AREA.yml:

    sources:                    # below plugins/
      - module_utils/_keys/pkcs11/pins.py
      - module_utils/_keys/pkcs11/backup.py::put_pins_back,recover   # only these. A method is Class.method.
    tests: [pins]               # below tests/unit/
    harmless:                   # the mutants that may survive, as the report prints them
      - why: Only the salt's length changes.
        mutants:
          pkcs11/pins.py::Memory.__init__:
            - "'salt': os.urandom([16 -> 17]).hex(), 'rounds'"

Besides mutmut's own changes, each `raise` and each call that is a statement is left out once.
The wording of messages is not mutated: f-strings, and texts with three words in a row.
"""

import argparse
import ast
import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from . import BUILD, CHECKOUT

AREAS = CHECKOUT / "tests/mutation"
COLLECTION = Path("ansible_collections/zlinux/crypto")
PROSE = re.compile(r"[A-Za-z]+,? [a-z]+,? [a-z]+")
# By mutmut's exit code. A mutant that crashes or hangs the tests is noticed too.
OUTCOMES = {0: "survived", 5: "not covered", 33: "not covered", 1: "killed", 3: "killed", -11: "killed"}
OUTCOMES.update(dict.fromkeys((36, 24, -24, 152, 255, -9), "timed out"))
COLUMNS = ("mutants", "killed", "timed out", "survived", "not covered")
TOKEN = re.compile(r"'[^' ]*'|[\w.]+|[<>=!]=|.")
CONTEXT_TOKENS = 6


class Mutant(NamedTuple):
    name: str  # mutmut's, which an edit of the function changes
    file: str
    function: str
    change: str
    outcome: str

    @property
    def place(self) -> str:
        return f"{self.file}::{self.function}"


class Preparation(ast.NodeTransformer):
    """Rewrites a source, with the same behaviour, so that mutmut makes the mutants that matter."""

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        """Prose becomes an f-string, which mutmut leaves alone."""
        return ast.JoinedStr([node]) if isinstance(node.value, str) and PROSE.search(node.value) else node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        return node

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        if isinstance(node.value, ast.Call):
            return self.visit_Raise(node)
        if not isinstance(node.value, ast.Constant):  # a docstring stays one
            self.generic_visit(node)
        return node

    def visit_Raise(self, node: ast.stmt) -> ast.stmt:
        """mutmut drops no statement, but it turns `if True` into `if False`."""
        self.generic_visit(node)
        return ast.If(ast.Constant(True), [node], [])

    def visit_FunctionDef(self, node: ast.FunctionDef) -> list[ast.stmt]:
        """mutmut skips a decorated function, so its decorator is applied afterwards. A cache would hide mutants."""
        self.generic_visit(node)
        decorators = [ast.unparse(each) for each in node.decorator_list]
        if len(decorators) != 1 or re.search(r"(static|class)method|functools\.|\.setter", decorators[0]):
            return [node]
        node.decorator_list = []
        return [node, *ast.parse(f"{node.name} = {decorators[0]}({node.name})").body]


def prepare(work: Path, sources: list[str], tests: list[str]) -> None:
    """Fills `work` with the sources, and `work/mutants`, where mutmut runs the tests, with a copy of the checkout."""
    shutil.rmtree(work, ignore_errors=True)
    copy = work / "mutants"
    shutil.copytree(CHECKOUT / "plugins", copy / COLLECTION / "plugins", ignore=shutil.ignore_patterns("__pycache__"))
    for part in ("galaxy.yml", "meta", "playbooks", "roles"):
        (copy / COLLECTION / part).symlink_to(CHECKOUT / part)
    for part in ("galaxy.yml", "meta", "playbooks", "roles", "plugins", "docs", "inventories", "molecule"):
        (copy / part).symlink_to(CHECKOUT / part)
    shutil.copytree(CHECKOUT / "tests", copy / "tests")
    paths = [COLLECTION / "plugins" / source for source in sources]
    for path in paths:
        (work / path).parent.mkdir(parents=True, exist_ok=True)
        (work / path).write_text(ast.unparse(Preparation().visit(ast.parse((copy / path).read_text()))) + "\n")
    settings = {
        "source_paths": [str(path) for path in paths],
        "pytest_add_cli_args_test_selection": [f"tests/unit/{test}" for test in tests],
        "pytest_add_cli_args": ["-m", "not slow", "-p", "no:cacheprovider", "-p", "lab.killers_first", "--tb=line"],
        "disable_mutation_types": ["string.lower", "string.upper"],  # each string has a third mutant
        "use_git_change_detection": False,
        "timeout_constant": 2.0,
    }
    lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    (work / "pyproject.toml").write_text(f"{(CHECKOUT / 'pyproject.toml').read_text()}\n[tool.mutmut]\n{lines}")


def confined(work: Path) -> list[str]:
    """The start of a command that can write only to `work` and a /tmp of its own, and sees no process or network."""
    command = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--remount-ro", "/proc"]
    command += ["--tmpfs", "/run", "--tmpfs", "/tmp", "--chmod", "1777", "/tmp"]
    for folder in (sys.base_prefix, sys.prefix, str(CHECKOUT)):
        command += ["--ro-bind", folder, folder]
    command += ["--bind", str(work), str(work), "--chdir", str(work), "--die-with-parent", "--new-session"]
    command += ["--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--cap-drop", "ALL"]
    if os.geteuid() == 0:
        for capability in ("CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "SETUID", "SETGID"):
            command += ["--cap-add", f"CAP_{capability}"]
    return command


def run_mutmut(work: Path, names: list[str]) -> None:
    copy = work / "mutants"
    (work / "killers").touch()
    environment = {
        **os.environ,
        **dict.fromkeys(("HOME", "TMPDIR"), "/tmp"),
        "PYTHONPATH": f"{copy}/tests:{copy}",
        "ANSIBLE_COLLECTIONS_PATH": str(copy),
        "LAB_KILLERS": str(work / "killers"),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    command = ["nice", *confined(work), sys.executable, "-m", "mutmut", "run", "--max-children", "1", *names]
    with (work / "log").open("w") as log:
        ended = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log, check=False)
    if ended.returncode:
        sys.exit(f"{(work / 'log').read_text()[-3000:]}\nmutmut failed. Its output is in {work / 'log'}.")


def change_between(original: list[str], mutated: list[str]) -> str:
    """The one difference between two functions' lines, with a few tokens around it."""
    at = len(common_start(original, mutated))
    if original[at].strip() == "if True:":
        return "without " + original[at + 1].strip()[:70].rstrip()
    old, new = (TOKEN.findall(lines[at].strip()) for lines in (original, mutated))
    before = common_start(old, new)
    old, new = old[len(before) :], new[len(before) :]
    after = common_start(old[::-1], new[::-1])[::-1]
    was, now = ("".join(tokens[: len(tokens) - len(after)]).strip()[:40].rstrip() for tokens in (old, new))
    return f"{''.join(before[-CONTEXT_TOKENS:])[-40:]}[{was} -> {now}]{''.join(after[:CONTEXT_TOKENS])[:30]}".strip()


def common_start(one: list[str], other: list[str]) -> list[str]:
    return [each for each, _other in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))]


def read_mutants(work: Path, source: str) -> list[Mutant]:
    """The mutants of one source that mutmut has run."""
    path = work / "mutants" / COLLECTION / "plugins" / source
    lines, spans = path.read_text().split("\n"), json.loads(Path(f"{path}.spans").read_text())["spans"]

    def lines_of(function: str) -> list[str]:
        start, end = spans[function]
        return [line.replace(function, "f") for line in lines[start - 1 : end] if line.strip()]

    found, seen = [], Counter[tuple[str, str]]()
    for name, code in json.loads(Path(f"{path}.meta").read_text())["exit_code_by_key"].items():
        generated = name.rpartition(".")[2]
        stem = generated.rpartition("__mutmut_")[0]
        function, change = (
            stem[2:].replace("ǁ", "."),
            change_between(lines_of(stem + "__mutmut_orig"), lines_of(generated)),
        )
        seen[function, change] += 1
        if seen[function, change] > 1:
            change += f" ({seen[function, change]})"
        if code is not None:
            found.append(Mutant(name, short(source), function, change, OUTCOMES.get(code, "survived")))
    return found


def short(source: str) -> str:
    return "/".join(Path(source).parts[-2:])


def select(entries: list[str], only: str) -> dict[str, list[str]]:
    """The patterns of the functions to mutate, by source."""
    file, _colons, function = only.partition("::")
    found = {}
    for entry in entries:
        source, _colons, listed = entry.partition("::")
        functions = listed.split(",") if listed else ["*"]
        if function:
            functions = [function] if any(fnmatchcase(function, each) for each in functions) else []
        if functions and (not file or f"/{source}".endswith(f"/{file}")):
            found[source] = functions
    return found


def mutmut_pattern(source: str, function: str) -> str:
    module = ".".join((COLLECTION / "plugins" / source).with_suffix("").parts)
    return f"{module}.x?{function.replace('.', 'ǁ')}__mutmut_*"


def report(mutants: list[Mutant], harmless: list[dict[str, Any]], is_whole: bool) -> bool:
    """Prints the survivors that are not accounted for and the counts. Returns whether all is accounted for."""
    accepted = {(place, one) for group in harmless for place, changes in group["mutants"].items() for one in changes}
    alive = [each for each in mutants if each.outcome in ("survived", "not covered")]
    open_ones = [each for each in alive if (each.place, each.change) not in accepted]
    for place in dict.fromkeys(each.place for each in open_ones):
        here = [each for each in open_ones if each.place == place]
        print(f"{place}:" + ("  # no test calls it" if here[0].outcome == "not covered" else ""))
        print("".join(f"  - {json.dumps(each.change)}\n" for each in here), end="")
    for each in mutants:
        if each.outcome == "timed out":
            print(f"Timed out, which on a busy machine proves nothing: {each.place}: {each.change}")
    stale = sorted(accepted - {(each.place, each.change) for each in alive}) if is_whole else []
    for place, change in stale:
        print(f"Listed as harmless, but no survivor: {place}: {change}")
    print(f"\n{'':36}" + "".join(f"{column:>13}" for column in COLUMNS))
    for file in [*dict.fromkeys(each.file for each in mutants), "all"]:
        outcomes = [each.outcome for each in mutants if file in (each.file, "all")]
        print(f"{file:36}" + "".join(f"{count:13}" for count in (len(outcomes), *map(outcomes.count, COLUMNS[1:]))))
    print(f"Harmless: {len(alive) - len(open_ones)}. Not accounted for: {len(open_ones)}. Wording is not mutated.")
    return not open_ones


def check(name: str, arguments: argparse.Namespace) -> bool:
    area = yaml.safe_load((AREAS / f"{name}.yml").read_text())
    work, last_run = BUILD / "mutants" / name, BUILD / "mutants" / f"{name}.json"
    sources = select(area["sources"], arguments.only)
    names = [mutmut_pattern(source, function) for source, functions in sources.items() for function in functions]
    if arguments.again:
        left = json.loads(last_run.read_text())
        names = [each for each in left if any(fnmatchcase(each, pattern) for pattern in names)]
    if not names:
        sys.exit(f"The area {name} has no such mutants.")
    prepare(work, list(sources), arguments.tests or area["tests"])
    run_mutmut(work, names)
    mutants = [mutant for source in sources for mutant in read_mutants(work, source)]
    left = set(json.loads(last_run.read_text()) if last_run.exists() else ()) - {each.name for each in mutants}
    left |= {each.name for each in mutants if each.outcome != "killed"}
    last_run.write_text(json.dumps(sorted(left)))
    print(f"== {name}")
    return report(mutants, area.get("harmless") or [], not (arguments.only or arguments.again or arguments.tests))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("areas", nargs="*", metavar="AREA", help="every area by default")
    parser.add_argument("--only", default="", metavar="FILE[::FUNCTION]", help="such as pins.py::Memory.note")
    parser.add_argument("--again", action="store_true", help="only those not killed yet, while the sources stay")
    parser.add_argument("--tests", nargs="+", metavar="FILE", help="other unit test files than the area's")
    arguments = parser.parse_args()
    known = sorted(path.stem for path in AREAS.glob("*.yml"))
    if set(arguments.areas) - set(known):
        parser.error(f"The areas are {', '.join(known)}.")
    if not shutil.which("bwrap"):
        parser.error("Mutants run only in bubblewrap's sandbox. Run tests/lab/prerequisites.sh mutants.")
    passed = [check(name, arguments) for name in arguments.areas or known]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
