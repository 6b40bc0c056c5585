"""What the tests of a Molecule scenario read of its converge."""

import json
import os
from pathlib import Path

from .remote import Record

WORK = Path(os.environ["LAB_WORK"])


def result_of(host: str, folder: str = "report") -> Record:
    return dict(json.loads((WORK / folder / "hosts" / f"{host}.json").read_text()))


def merged_report() -> Record:
    return dict(json.loads((WORK / "report/report.json").read_text()))
