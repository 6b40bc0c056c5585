# SPDX-License-Identifier: GPL-3.0-or-later
"""A proposal as a file for host_vars. What came from the host stays text, for YAML and for Ansible's templates."""

import json
import re
import textwrap
from collections.abc import Iterator

from ansible.module_utils.common.yaml import yaml_load

from .proposal import CERTIFICATES, ENDPOINTS, Entry, Proposal

WIDTH = 120


def text(host: str, proposal: Proposal) -> str:
    lines = ["---", *_comment(f"Proposed for {host} by zlinux.crypto.discover. {proposal.summary}")]
    if CERTIFICATES in proposal.variables:
        lines += _comment(
            f"Review it, copy it to your inventory's host_vars, declare the token {proposal.token} in zlinux_tokens, "
            "and run zlinux.crypto.site. Only the keys of these sites and servers are moved. With "
            "`adopt_ciphers: true` a site gets zlinux_cipher_policy too."
        )
    for remark in proposal.remarks:
        lines += _comment(remark)
    order = {CERTIFICATES: 0, ENDPOINTS: 2}
    for variable in sorted(proposal.variables, key=lambda name: order.get(name, 1)):
        body = [f"{variable}:", *(line for item in proposal.variables[variable].items() for line in _entry(*item))]
        if variable in proposal.taken:
            body = [
                "# This would replace what is declared or managed already. Merge it by hand.",
                *map("# {}".format, body),
            ]
        lines += ["", *body]
    return "\n".join(lines) + "\n"


def _entry(name: str, entry: Entry) -> Iterator[str]:
    for comment in entry.comments:
        yield from _comment(comment, "  ")
    yield f"  {_scalar(name)}:"
    yield from (f"    {key}: {_scalar(value)}" for key, value in entry.keys.items() if value is not None)


def _comment(sentence: str, indent: str = "") -> list[str]:
    printable = "".join(each if each.isprintable() else " " for each in sentence)
    start = indent + "# "
    return textwrap.wrap(
        printable, WIDTH, initial_indent=start, subsequent_indent=start, break_long_words=False, break_on_hyphens=False
    )


def _scalar(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_scalar, value))}]"
    if not isinstance(value, str):
        return json.dumps(value)
    if re.fullmatch(r"[\w/][\w./-]*", value, re.ASCII) and yaml_load(value.encode()) == value:
        return value
    return ("!unsafe " if "{" in value else "") + json.dumps(value, ensure_ascii=not value.isprintable())
