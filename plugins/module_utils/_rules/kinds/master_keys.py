# SPDX-License-Identifier: GPL-3.0-or-later
"""The texts of the findings about master keys."""

from .kind import Kind

TOPIC = "Master keys"
KINDS = {
    "master-key-missing": Kind(
        "error",
        "A card has no valid master key",
        why="The CCA and EP11 tokens do not start without one. Clear keys need none.",
        fix=(
            "If none of the token's queues is online, see the findings about cards. Otherwise have the security "
            "officer load the master keys into this domain, or leave the queue out of the token's `apqns`."
        ),
    ),
    "master-key-partial": Kind(
        "warning",
        "A new master key is partly loaded",
        why="Someone began a master-key change and has not finished it. The current key still works.",
        fix=(
            "Ask the security officer to complete or clear the new key. Do not activate it without `pkcshsm_mk_change`."
        ),
    ),
    "master-key-change-open": Kind(
        "warning",
        "A master-key change is under way",
        why="Until it ends, master keys are not compared and the token cannot be restored.",
        fix="Once the new key is active on every queue and pinned, run `pkcshsm_mk_change finalize --id ID`.",
    ),
    "master-key-unknown": Kind(
        "warning",
        "A card's master keys cannot be read",
        why="A changed or missing master key would go unnoticed, and a restore cannot be checked.",
        fix="Run `cat /sys/bus/ap/devices/QUEUE/mkvps`. Check the card if it shows dashes, else update the kernel.",
    ),
    "master-keys-differ": Kind(
        "error",
        "The cards of this host have different master keys",
        why="A key works only on the cards with its master key, and a token that may use both cards does not start.",
        fix=(
            "Have the security officer load the same keys on each card, or limit the token's `apqns` to cards "
            "that agree."
        ),
    ),
    "master-key-unexpected": Kind(
        "error",
        "The cards do not have the pinned master key",
        why="The token no longer starts, so its services fail at their next restart.",
        fix=(
            "If the change was planned, update the token's `master_keys` and run zlinux.crypto.site. Otherwise have "
            "the security officer load the pinned master key again."
        ),
    ),
    "master-key-changed": Kind(
        "error",
        "The master key has changed since the token's keys were last checked",
        why=(
            "A key that was not re-enciphered stops working, at the latest with the next master-key change. "
            "So do its backups."
        ),
        fix="Run zlinux.crypto.site, which logs in once and checks each key. Then run zlinux.crypto.backup_token.",
    ),
    "master-key-not-shared": Kind(
        "error",
        "Hosts that should share a master key do not",
        why="A backup of one host's token cannot be restored on the other.",
        fix="Have the security officer load the same master key on both, or correct zlinux_master_key_group.",
    ),
}
