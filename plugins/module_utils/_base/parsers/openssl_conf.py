# SPDX-License-Identifier: GPL-3.0-or-later
"""openssl.cnf, as far as needed to extend its sections instead of replacing them."""

import re
from typing import Callable, Dict, List

Sections = Dict[str, Dict[str, str]]

INCLUDE_DEPTH = 10
QUOTES = "\"'"


def parse(text: str, read_included: Callable[[str], List[str]]) -> Sections:
    """`read_included` gives the texts that an .include path stands for."""
    sections: Sections = {"default": {}}

    def read(text: str, section: str, depth: int) -> str:
        for written in re.sub(r"^\ufeff|\\\r?\n", "", text).splitlines():
            line = written.partition("#")[0].strip()
            header = re.fullmatch(r"\[\s*([^\]]*?)\s*\]", line)
            include = re.fullmatch(r"\.include(?:\s*=\s*|\s+)(.+)", line)
            if header:
                section = header.group(1)
                sections.setdefault(section, {})
            elif include and depth < INCLUDE_DEPTH:
                for included in read_included(include.group(1).strip(QUOTES)):
                    section = read(included, section, depth + 1)
            elif "=" in line:
                name, _equals, value = line.partition("=")
                sections[section].pop(name.strip(), None)  # as in OpenSSL, a name that is set again moves to the end
                sections[section][name.strip()] = value.strip().strip(QUOTES)
        return section

    read(text, "default", 0)
    return sections
