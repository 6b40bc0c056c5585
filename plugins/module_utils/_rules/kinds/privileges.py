# SPDX-License-Identifier: GPL-3.0-or-later
"""The texts of the findings about what a service's account can do to a token."""

from .kind import Kind

TOPIC = "Least privilege"
KINDS = {
    "token-writable": Kind(
        "warning",
        "A service's account can alter or delete keys",
        why="The collection added it to the tokens' group only to sign. Whoever takes it over could erase the keys.",
        fix="Run zlinux.crypto.site. If the file system has no POSIX ACLs, mount it with the option acl first.",
    ),
    "pin-guessable": Kind(
        "warning",
        "A token's PIN is easy to guess",
        why=(
            "Every member of the token's group can copy its folder and try PINs on the copy, where nothing locks. "
            "Either PIN opens the keys."
        ),
        fix=(
            "Generate a new `user_pin` and `so_pin` with `openssl rand -base64 6`. Give the present ones as "
            "`previous_user_pin` and `previous_so_pin`, and run zlinux.crypto.rotate_pin."
        ),
    ),
}
