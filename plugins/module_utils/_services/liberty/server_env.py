# SPDX-License-Identifier: GPL-3.0-or-later
"""Liberty's server.env. A value is the rest of its line, unless a comment has the shell read the file."""

import re
from typing import Dict, Mapping

EXPANSION = re.compile(r"^#[ \t]*enable_variable_expansion[ \t]*$", re.IGNORECASE | re.MULTILINE)
ASSIGNMENT = re.compile(r"^([A-Za-z_]\w*)=(.*)", re.MULTILINE)
SHELL_ASSIGNMENT = re.compile(r"""^[ \t]*(?:export +)?([A-Za-z_]\w*)=((?:'[^']*'|"[^"]*"|[^\s;])*)""", re.MULTILINE)
SHELL_PART = re.compile(r"""'([^']*)'|"([^"]*)"|([^'"]+)""")
REFERENCE = re.compile(r"\$(\w+)|\$\{(\w+)\}")


def parse(text: str, earlier: Mapping[str, str]) -> Dict[str, str]:
    """`earlier` with the file on top. What only a shell could work out keeps its `$` or backtick."""
    text, values = text.replace("\r", ""), dict(earlier)
    if not EXPANSION.search(text):
        return {**values, **dict(ASSIGNMENT.findall(text))}

    def expanded(part: str) -> str:
        return REFERENCE.sub(lambda found: values.get(found.group(1) or found.group(2), found.group()), part)

    for name, word in SHELL_ASSIGNMENT.findall(text):
        values[name] = "".join(single + expanded(double + bare) for single, double, bare in SHELL_PART.findall(word))
    return values
