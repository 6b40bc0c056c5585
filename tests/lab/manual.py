"""The pages that people read, and the examples in them."""

import re
import textwrap
from pathlib import Path

from . import CHECKOUT

PATTERNS = ("*.md", "docs/*.md", "docs/development/*.md", "roles/*/README.md", "inventories/*/README.md")
PAGES = sorted(page for pattern in PATTERNS for page in CHECKOUT.glob(pattern))
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def blocks(page: Path, language: str) -> list[str]:
    return [textwrap.dedent(text) for kind, text in FENCED.findall(page.read_text()) if kind == language]


def sections(page: Path) -> dict[str, list[re.Match[str]]]:
    """The fenced blocks under each heading, as matches of FENCED."""
    found: dict[str, list[re.Match[str]]] = {}
    for match in re.finditer(FENCED.pattern + r"|^#+ ([^\n]*)", page.read_text(), FENCED.flags):
        if match[3]:
            under_heading = found.setdefault(match[3], [])
        else:
            under_heading.append(match)
    return found


def prose(page: Path) -> str:
    return FENCED.sub("", page.read_text())


def anchors(page: Path) -> set[str]:
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
