"""The model's sysfs as plain files, for tests that only read it."""

from pathlib import Path

from .model import Attribute, Link, Tree


def write(tree: Tree, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, node in tree.items():
        if isinstance(node, Attribute):
            (folder / name).write_text(f"{node.value}\n")
        elif isinstance(node, Link):
            (folder / name).symlink_to(node.target)
        else:
            write(node, folder / name)
