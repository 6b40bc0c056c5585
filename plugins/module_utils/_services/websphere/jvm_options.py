# SPDX-License-Identifier: GPL-3.0-or-later
"""The JVM options that the server has without us, and how ours come to count beside them."""

import re
import shlex
from typing import Callable, List, Optional, Sequence

from ..._base.errors import HostError
from ..._base.shapes import Record
from ..java import runtime
from ..java.own_options import SECURITY_FILE
from .documents import Jvm
from .wsadmin import Setting

OPTION = f"-D{SECURITY_FILE}="


class Present:
    """`replaced` is the administrator's custom property, where an earlier run put ours in its place."""

    def __init__(self, jvm: Jvm, product_file: str, replaced: Optional[str]) -> None:
        self._jvm, self._product_file = jvm, product_file
        ours = f"(?:=?{re.escape(runtime.FOLDER)}/\\S+|{re.escape(product_file)})"
        appended = re.fullmatch(f"(.*{OPTION}.*) ({OPTION}{ours})(?!\\S)(.*)", jvm.arguments, re.DOTALL)
        self._arguments = appended.group(1) + appended.group(3) if appended else jvm.arguments
        self._appended = [appended.group(2)] if appended else []
        held = jvm.properties.get(SECURITY_FILE)
        self.property = replaced if held and re.fullmatch(ours, held) else held

    def options(self, declared: Record, expand: Callable[[str], str]) -> List[str]:
        """`declared` are the custom properties in the inventory."""
        given = {name: runtime.as_text(value) for name, value in declared.items() if value is not None}
        properties = {**self._jvm.properties, SECURITY_FILE: self.property, **given}
        try:
            arguments = shlex.split(self._arguments)
        except ValueError as error:
            raise HostError(f"The server's generic JVM arguments cannot be read: {error}.") from None
        custom = [f"-D{name}={value}" for name, value in properties.items() if value is not None]
        options = list(map(expand, [*custom, *arguments]))
        # The product's own file is read anyway.
        is_usual = [each for each in options if each.startswith(OPTION)][-1:] == [OPTION + self._product_file]
        return [each for each in options if not (is_usual and each.startswith(OPTION))]

    def settings(self, ours: Sequence[str], declared: Record) -> List[Setting]:
        """No source says whether a custom property beats the generic arguments, so ours goes last in those too."""
        file = [each for each in ours if each.startswith(OPTION)]
        # One by one, since the rest of the arguments can hold a password, which no diff or journal may.
        wanted = [Setting("jvm_argument", each, "exists", None) for each in self._appended if each not in file]
        wanted += [Setting("jvm_argument", each, "exists", "yes") for each in file if OPTION in self._arguments]
        # A property that went on naming our file after it is gone could hide theirs, or the product's.
        is_stale = runtime.FOLDER + "/" in self._jvm.properties.get(SECURITY_FILE, "")
        if (self.property or is_stale) and not file and declared.get(SECURITY_FILE) is None:
            wanted.append(Setting("jvm_property", SECURITY_FILE, "value", self.property))
        return wanted

    def require_current(self, master: Jvm) -> None:
        """Refuses an unsynchronised node, where a change would overwrite the cell's newer options."""
        here = self._jvm.arguments.split(), self._jvm.properties.get(SECURITY_FILE)
        if here != (master.arguments.split(), master.properties.get(SECURITY_FILE)):
            raise HostError(
                "The server's JVM options differ between the cell and this node. Synchronise the node first."
            )
