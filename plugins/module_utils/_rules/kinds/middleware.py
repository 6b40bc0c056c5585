# SPDX-License-Identifier: GPL-3.0-or-later
"""The texts of the findings about middleware, network and disks."""

from .kind import Kind

TOPIC = "Middleware, network and disks"
KINDS = {
    "ihs-token-not-found": Kind(
        "error",
        "IBM HTTP Server does not find its token",
        why="It cannot start, or serves no TLS.",
        fix="Check that pkcsslotd runs and the token has its declared label, then run zlinux.crypto.site.",
    ),
    "ihs-pin-refused": Kind(
        "error",
        "The token refused IBM HTTP Server's PIN",
        why="Each start is a failed login attempt, and three lock the token.",
        fix="Do not start it by hand. Put the token's PIN in the inventory and run zlinux.crypto.site.",
    ),
    "ihs-key-database": Kind(
        "error",
        "IBM HTTP Server cannot open its key database",
        why="GSKit needs it for the signers even when the key is in a token.",
        fix="Restore the .kdb file together with its .sth, or move both away and run zlinux.crypto.site.",
    ),
    "ihs-certificate-missing": Kind(
        "error",
        "IBM HTTP Server does not find its certificate",
        why="Handshakes with that virtual host fail.",
        fix="Run zlinux.crypto.site. For a virtual host of your own, correct the label in SSLServerCert.",
    ),
    "ihs-no-shared-suite": Kind(
        "info",
        "Clients of IBM HTTP Server offered no suite that it accepts",
        why="Those clients cannot connect. Scanners cause this too, and so does the probe's own scan of suites.",
        fix="If real clients are among them, widen zlinux_cipher_policy.",
    ),
    "ihs-session-cache": Kind(
        "warning",
        "IBM HTTP Server's session cache does not work",
        why="Every returning client costs another private-key operation.",
        fix="Check that sidd can start, and that the server's user can reach logs/siddport.",
    ),
    "db2-stopped": Kind(
        "error",
        "A Db2 instance is not running",
        why="Its databases are unavailable, and its settings cannot be compared.",
        fix="Start it with db2start as its owner.",
    ),
    "db2-library-missing": Kind(
        "warning",
        "Db2 lacks libaio",
        why="Db2 needs it for asynchronous I/O.",
        fix="Run zlinux.crypto.site. Where the distribution has only libaio.so.1t64, link libaio.so.1 to that.",
    ),
    "qeth-few-buffers": Kind(
        "warning",
        "A qeth device has few inbound buffers",
        why="Bursts of traffic overrun them, and packets are lost.",
        fix="Set `buffer_count: auto` for it in zlinux_qeth_devices.",
    ),
    "qeth-losing-packets": Kind(
        "warning",
        "A qeth interface drops packets or counts errors",
        why="More than one packet in a thousand has been lost since it came up.",
        fix="Raise its buffer_count, and compare its MTU with that of its peers.",
    ),
    "qeth-ineffective-rule": Kind(
        "warning",
        "A udev rule for qeth has no effect",
        why="The kernel takes a buffer count only while the device is offline.",
        fix="Declare the device in zlinux_qeth_devices, and delete that line from the rule.",
    ),
    "qeth-mtu-mismatch": Kind(
        "warning",
        "Hosts on one HiperSockets network differ in MTU",
        why="Large packets are lost, which shows as transfers that hang.",
        fix="Give them all one mtu in zlinux_qeth_devices.",
    ),
    "dasd-without-aliases": Kind(
        "info",
        "A DASD volume has no alias",
        why="It handles one I/O at a time, which holds back a busy database.",
        fix="Have aliases defined for its control unit, and list them in zlinux_dasd_aliases.",
    ),
    "ipsec-in-software": Kind(
        "warning",
        "An IPsec association does not run wholly on CPACF",
        why="Each of its packets costs processor capacity.",
        fix=(
            "Set zlinux_ipsec_daemon and run zlinux.crypto.site, which writes a drop-in. Give your connections its "
            "proposals. An association keeps its driver until it is rekeyed."
        ),
    ),
    "vse-mtu-mismatch": Kind(
        "warning",
        "The MTU towards a z/VSE peer differs from the one in its deck",
        why="Packets larger than the smaller MTU are lost.",
        fix="Restore the MTU, or run zlinux.crypto.site and submit the new deck.",
    ),
}
