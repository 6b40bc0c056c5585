# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A tool's output as data."""

DOCUMENTATION = r"""
name: parse_output
short_description: Turn the output of an IBM Z tool into data
version_added: 1.0.0
author: zlinux.crypto maintainers (!UNKNOWN)
description:
  - Parses current and older output formats of the tool, with the same parsers that the collection uses on hosts.
  - Pasted text gives the same result. Prompts, line endings, a byte-order mark, indentation, tabs and blank lines do
    not matter.
  - The filter fails on text that is not the tool's output, and names the line. It also fails on text over 4 MiB.
positional: tool
options:
  _input:
    description: The output, as text or as a list of lines.
    type: raw
    required: true
  tool:
    description:
      - The tool that printed the output. V(z90crypt), V(sysinfo) and V(proc_crypto) are files under C(/proc), and
        V(mkvps) is a file in sysfs.
    type: str
    required: true
    choices: [cpacfstats, icainfo, icastats, lsdasd, lsqeth, lszcrypt, mkvps, pkcsconf, pkcsstats, proc_crypto,
      sysinfo, z90crypt]
"""

EXAMPLES = r"""
- name: List the cards in a file that a colleague sent
  ansible.builtin.debug:
    msg: "{{ (lookup('ansible.builtin.file', 'cards.txt') | zlinux.crypto.parse_output('lszcrypt')).cards }}"
"""

RETURN = r"""
_value:
  description: The parsed data, as described in C(docs/facts.md). A value that is missing from the output is null.
  type: dict
"""

from collections.abc import Callable
from typing import Any

from ansible.errors import AnsibleFilterError

from ..module_utils._base.errors import ParseError
from ..module_utils._base.parsers.tools import PARSERS
from ..plugin_utils._errors import suggestion


def parse_output(output: object, tool: str) -> dict[str, Any]:
    if not isinstance(tool, str) or tool not in PARSERS:
        raise AnsibleFilterError(
            f"There is no tool {tool!r}. Use {', '.join(PARSERS)}.{suggestion(str(tool), PARSERS)}"
        )
    try:
        return dict(PARSERS[tool](_as_text(output)))
    except ParseError as error:
        raise AnsibleFilterError(str(error)) from None


def _as_text(output: object) -> str:
    if isinstance(output, bytes):
        return output.decode("utf-16" if output[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8", "replace")
    if isinstance(output, (list, tuple)) and all(isinstance(line, str) for line in output):
        return "\n".join(output)
    if not isinstance(output, str):
        raise ParseError(f"parse_output takes text, such as a command's stdout, not a {type(output).__name__}.")
    return str(output)


class FilterModule:
    def filters(self) -> dict[str, Callable[..., dict[str, Any]]]:
        return {"parse_output": parse_output}
