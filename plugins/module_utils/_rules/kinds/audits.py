# SPDX-License-Identifier: GPL-3.0-or-later
"""The texts of the findings about audits."""

from .kind import Kind

TOPIC = "Audits"
KINDS = {
    "not-checked": Kind(
        "warning",
        "Some checks had no data",
        why="The host may have faults there that this report does not show.",
        fix=(
            "Save the missing output, which the host's table of checks lists, into the host's folder, "
            "or run zlinux.crypto.verify."
        ),
    ),
    "input-unreadable": Kind(
        "warning",
        "Saved data could not be used",
        why="The checks that need it were not made.",
        fix="Save it again as root, unedited and with one command in each file.",
    ),
    "signatures-counted-in-software": Kind(
        "warning",
        "libica has signed in software",
        why="At some time since its counters were reset, private-key operations did not reach the hardware.",
        fix="See the findings about cards. zlinux.crypto.verify shows whether it still happens, and in which service.",
    ),
}
