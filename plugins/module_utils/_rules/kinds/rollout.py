# SPDX-License-Identifier: GPL-3.0-or-later
"""The texts of the findings about rollout, rollback, rotation and drift."""

from .kind import Kind

TOPIC = "Rollout, rollback, rotation and drift"
KINDS = {
    "not-put-back": Kind(
        "error",
        "The host failed and could not be rolled back",
        why="It has part of the change, and may not serve.",
        fix="Fix the cause. Then run zlinux.crypto.rollback to undo the change, or zlinux.crypto.site to complete it.",
    ),
    "put-back": Kind(
        "warning",
        "The host was rolled back",
        why=(
            "It has its earlier configuration again. "
            "Its other findings and verdicts describe the configuration that was rolled back."
        ),
        fix="Fix the causes of its errors, and run the playbook again.",
    ),
    "not-rolled-back": Kind(
        "warning",
        "A part could not be rolled back",
        why="That part stays as it is, so the host is not wholly as it was before.",
        fix=(
            "Revert the manual edit, or provide what is missing, and run zlinux.crypto.rollback again with the same "
            "zlinux_rollback_to. A stolen key is never put back in use, so that part stays."
        ),
    ),
    "rollout-stopped": Kind(
        "warning",
        "The rollout stopped before this host",
        why="It was neither changed nor verified.",
        fix="Repair the hosts that failed, and run the playbook again.",
    ),
    "drift": Kind(
        "warning",
        "The host differs from the inventory",
        why="Someone changed it by hand, or the inventory has changes that were never rolled out.",
        fix=(
            "Read the host's plan, in the report or in its folder plans. Run zlinux.crypto.site, or put the host's "
            "values in the inventory."
        ),
    ),
}
