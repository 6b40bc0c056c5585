"""Earlier releases, from the archives in tests/releases, and the public names that a collection has."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import CHECKOUT, caches

Record = dict[str, Any]

ARCHIVES = CHECKOUT / "tests" / "releases"
VERSIONS = sorted(path.name.removesuffix(".tar.xz") for path in ARCHIVES.glob("*.tar.xz"))
COLLECTION = Path("ansible_collections", "zlinux", "crypto")
PLUGINS = {
    "role": "roles/*",
    "module": "plugins/modules/*.py",
    "filter": "plugins/filter/*.py",
    "lookup": "plugins/lookup/*.py",
}


def unpack(version: str, folder: Path) -> dict[str, str]:
    """Returns the variables for a run that finds this release alone."""
    (folder / COLLECTION).mkdir(parents=True, exist_ok=True)
    subprocess.run(["tar", "-xf", ARCHIVES / f"{version}.tar.xz", "-C", folder / COLLECTION], check=True)
    return _finding_only(folder)


def with_override(folder: Path, path: str, code: str) -> dict[str, str]:
    """The same for a copy of this checkout, with `code` added at the end of one file under plugins."""
    for part in ("meta", "playbooks", "plugins", "roles"):
        shutil.copytree(CHECKOUT / part, folder / COLLECTION / part, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(CHECKOUT / "galaxy.yml", folder / COLLECTION)
    changed = folder / COLLECTION / "plugins" / path
    changed.write_text(f"{changed.read_text()}\n\n{code}\n")
    return _finding_only(folder)


def _finding_only(folder: Path) -> dict[str, str]:
    only_there = {"ANSIBLE_COLLECTIONS_PATH": str(folder), "ANSIBLE_COLLECTIONS_SCAN_SYS_PATH": "false"}
    return {**only_there, **caches.controller_environment()}


def documentation(collections: Path, kind: str) -> Record:
    """What ansible-doc reads, by full name."""
    sources = (collections / COLLECTION).glob(PLUGINS[kind])
    names = [f"zlinux.crypto.{path.stem}" for path in sources if not path.name.startswith(("_", "."))]
    environment = {**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(collections), "PYTHONPATH": ""}
    command = ["ansible-doc", "--json", f"--type={kind}", *names]
    shown = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=True)
    found = dict(json.loads(shown.stdout))
    if set(names) - set(found):
        raise SystemExit(f"ansible-doc cannot read: {', '.join(sorted(set(names) - set(found)))}")
    return found


def fields(options: Record | None, parent: str = "") -> Iterator[tuple[str, Record]]:
    """Options or return values, the nested ones too, each with its dotted path."""
    for name, field in sorted((options or {}).items()):
        yield parent + name, field
        for key in ("suboptions", "options", "contains"):
            yield from fields(field.get(key), f"{parent}{name}.")


def interface(collections: Path) -> dict[str, Record]:
    """Every public name, with its documentation."""
    names: dict[str, Record] = {
        f"playbook {path.stem}": {} for path in (collections / COLLECTION).glob("playbooks/*.yml")
    }
    for kind in PLUGINS:
        for name, entry in documentation(collections, kind).items():
            doc = entry["entry_points"]["main"] if kind == "role" else entry["doc"]
            names[f"{kind} {name}"] = {"description": doc.get("description")}
            names.update(fields(doc.get("options"), f"{kind} {name} option "))
            names.update(fields(entry.get("return"), f"{kind} {name} returns "))
            if kind == "lookup":
                terms = re.findall(r"V\((\w+)\)", str(doc["options"]["_terms"]["description"]))
                names.update({f"lookup {name} term {term}": {} for term in terms})
    return names
