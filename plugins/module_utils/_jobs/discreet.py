# SPDX-License-Identifier: GPL-3.0-or-later
"""The AnsibleModule of the modules that take PINs, passwords or keys."""

import contextlib
import os
import re
from typing import Any, Iterator, Optional

from ansible.module_utils.basic import AnsibleModule

from .._base import cache
from .._base.shapes import Record
from .._system import commands, processes


class DiscreetModule(AnsibleModule):  # type: ignore[misc]
    """A module that never repeats its options, in the host's log or in its result.

    So its result needs no masking. Up to ansible-core 2.21 that would corrupt it: with the PIN 2048, the key type
    rsa-2048 would come back as rsa-********. From 2.22 on, Ansible masks only what it displays.
    """

    def __init__(self, spec: Record) -> None:
        super().__init__(spec, supports_check_mode=True)
        if not getattr(self, "_keep_remote_files", False):
            _remove_own_file()
        cache.start_call()
        hide_secrets(spec, self.params)
        self.no_log_values = set()  # type: ignore[var-annotated]

    def log(self, msg: str, log_args: Optional[Record] = None) -> None:
        """Logs one fixed word, whatever Ansible wanted to say."""
        super().log("Invoked")

    def exit_json(self, **result: Any) -> None:
        super().exit_json(**{**result, "invocation": {}})

    def fail_json(self, msg: str, **result: Any) -> None:
        super().fail_json(msg=msg, **{**result, "invocation": {}})


def hide_secrets(spec: Record, options: Record) -> None:
    """Has the values of the `no_log` options masked in whatever a program says."""
    commands.SECRETS.update(_secrets(spec, options))


def _secrets(spec: Record, options: Record) -> Iterator[str]:
    for name, option in spec.items():
        value = options.get(name)
        if option.get("no_log"):
            yield from _texts(value)
        elif value and "options" in option:
            for each in value if isinstance(value, list) else [value]:
                yield from _secrets(option["options"], each) if isinstance(each, dict) else ()


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, (dict, list)):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
    elif value is not None and value != "":
        yield str(value)


def _remove_own_file() -> None:
    """Without pipelining the options arrive in a file, which Ansible removes only if it lives to see the end."""
    for word in processes.read(os.getpid(), "cmdline").split("\0"):
        if re.fullmatch(r"/.*/ansible-tmp-[^/]+/AnsiballZ_\w+\.py", word):
            with contextlib.suppress(OSError):
                os.unlink(word)
