"""python -m lab.campaign_table: puts the figures of the last fault campaign into the manual."""

import json
import re
from collections.abc import Mapping

from . import BUILD, CHECKOUT

OUTPUT = BUILD / "molecule/faults/work/faults.json"
PAGE = CHECKOUT / "docs/testing.md"
KINDS = {"soft": "Soft token", "softhsm": "SoftHSM2", "ica": "ICA token, emulated"}
TABLE = re.compile(r"^\| Fault \|.*\n(?:\|.*\n)+", re.MULTILINE)


def render(trials: Mapping[str, Mapping[str, int]]) -> str:
    total = {kind: sum(counts.get(kind, 0) for counts in trials.values()) for kind in KINDS}
    rows = {**trials, f"all {sum(total.values())} trials": total}
    lines = [["Fault", *KINDS.values()], ["---", *["--:"] * len(KINDS)]]
    lines += [[fault.capitalize(), *(str(row.get(kind) or "") for kind in KINDS)] for fault, row in rows.items()]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def faults_in_the_manual() -> list[str]:
    return [line.split(" | ")[0][2:] for line in TABLE.findall(PAGE.read_text())[0].splitlines()[2:-1]]


if __name__ == "__main__":
    PAGE.write_text(TABLE.sub(render(json.loads(OUTPUT.read_text())), PAGE.read_text()))
