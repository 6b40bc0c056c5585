# SPDX-License-Identifier: GPL-3.0-or-later
"""Copies of udev rules in the initial RAM disk. They act first, and an online device refuses the newer settings.

Debian and Ubuntu copy every rule, and dracut those of devices marked zdev:early. Rebuilding is left to the
administrator: it rewrites the boot record, and no rollback can reach a host that does not boot.
"""

import os
import platform
from typing import List, Optional, Sequence, Set

from ..._base.errors import HostError
from ..._ledger.changes import Change
from ..._system import commands, distributions

BOOT = "/boot"
# The links come first, since they name the next boot's.
NAMES = ("initrd.img", "initrd", "initramfs-{}.img", "initrd.img-{}", "initrd-{}")
# Each generator's program that lists an image, and how to rebuild one.
GENERATORS = {
    "lsinitramfs": "`update-initramfs -u`",
    "lsinitrd": "`dracut --force`, and then `zipl` where that is the boot loader",
}


class Image:
    """Listing it takes seconds, so that happens at most once, and only if a rule is newer."""

    def __init__(self) -> None:
        self.path = distributions.first_existing(
            [os.path.join(BOOT, name.format(platform.release())) for name in NAMES]
        )
        self._lister = next(filter(commands.which, GENERATORS), None)
        self._rules: Optional[Set[str]] = None

    def rules(self) -> Set[str]:
        """By file name, since a generator may move them to another folder."""
        if self._rules is None:
            listed = commands.run([self._lister, self.path]).stdout if self._lister and self.path else ""
            self._rules = {os.path.basename(word) for word in listed.split() if "udev/rules.d/" in word}
        return self._rules

    def outdated(self, rules: Sequence[str], changing: Sequence[str] = ()) -> List[str]:
        """Those of these rules that it holds from before their last change, or their removal."""
        newer = [rule for rule in rules if self.path and (rule in changing or _changed(rule) > _changed(self.path))]
        return [rule for rule in newer if os.path.basename(rule) in self.rules()]

    def remedy(self, change: Change, rules: Sequence[str]) -> Optional[str]:
        """None if it holds no older copy of these rules, as `change` leaves them."""
        changing = [rule for rule in rules if f"write {rule}" in change.actions or f"remove {rule}" in change.actions]
        try:
            names = " and ".join(map(os.path.basename, self.outdated(rules, changing)))
        except HostError as error:
            change.warnings.append(
                f"{self.path} may hold older udev rules, which would take precedence at the next boot. {error}"
            )
            return None
        if not names:
            return None
        rebuild = GENERATORS[str(self._lister)]
        return f"a new initial RAM disk, since {self.path} holds an older {names}. Before a reboot, run {rebuild}"


def _changed(path: str) -> float:
    """A file that is gone went no later than the last change to its folder."""
    known = distributions.first_existing([path, os.path.dirname(path)])
    return os.stat(known).st_mtime if known else 0
