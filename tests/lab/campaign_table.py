"""The manual's table of the fault campaign. Each test checks its own cell, or with LAB_REFRESH=1 writes it."""

import fcntl
import os
import re

from . import CHECKOUT

PAGE = CHECKOUT / "docs/development/testing.md"
KINDS = {"soft": "Soft token", "softhsm": "SoftHSM2", "ica": "ICA token, emulated"}
TABLE = re.compile(r"^\| Fault \|.*\n(?:\|.*\n)+", re.MULTILINE)

Trials = dict[str, dict[str, int]]


def require(fault: str, kind: str, tried: int) -> None:
    """The manual has to give that number of trials, and totals that add up."""
    with PAGE.open("r+" if os.environ.get("LAB_REFRESH") else "r") as page:
        fcntl.flock(page, fcntl.LOCK_EX)
        text = page.read()
        trials = _read(text)
        listed, trials[fault][kind] = trials[fault][kind], tried
        true = TABLE.sub(_render(trials), text)
        if page.writable():
            page.seek(0)
            page.write(true)
            page.truncate()
        elif true != text:
            raise AssertionError(
                f"{fault}, {kind}: {tried} trials ran. {PAGE.name} lists {listed}, or has wrong totals. "
                "If the code's steps have changed, run the test with LAB_REFRESH=1."
            )


def _read(text: str) -> Trials:
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in TABLE.findall(text)[0].splitlines()[2:-1]]
    return {fault: {kind: int(cell or 0) for kind, cell in zip(KINDS, cells, strict=True)} for fault, *cells in rows}


def _render(trials: Trials) -> str:
    total = {kind: sum(counts[kind] for counts in trials.values()) for kind in KINDS}
    rows = {**trials, f"All {sum(total.values())} trials": total}
    lines = [["Fault", *KINDS.values()], ["---", *["--:"] * len(KINDS)]]
    lines += [[fault, *(str(row[kind] or "") for kind in KINDS)] for fault, row in rows.items()]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)
