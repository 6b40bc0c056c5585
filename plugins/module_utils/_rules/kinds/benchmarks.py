# SPDX-License-Identifier: GPL-3.0-or-later
"""The texts of the findings about benchmarks."""

from .kind import Kind

TOPIC = "Benchmarks"
KINDS = {
    "benchmark-run-failed": Kind(
        "error",
        "A workload failed in a set-up that the host has",
        why="It has no figures, and a service with that set-up could fail in the same way.",
        fix="Fix the cause in the message, or leave the set-up out of zlinux_benchmark_setups.",
    ),
    "benchmark-endpoint-stopped": Kind(
        "error",
        "The load on a live endpoint was stopped",
        why="More load could lock a token's PIN, or make the service unavailable to its users.",
        fix=(
            "Run zlinux.crypto.verify, and read the service's log. If it only ran out of workers, use fewer "
            "connections."
        ),
    ),
    "benchmark-cut-short": Kind(
        "warning",
        "The benchmark ended early",
        why="Some workloads have fewer repeats than were asked for, or none.",
        fix=(
            "Raise zlinux_benchmark_time_limit or choose fewer workloads. If the driver was lost, check it and "
            "run again."
        ),
    ),
    "benchmark-emulated": Kind(
        "warning",
        "The timings come from an emulator",
        why="They say nothing about any hardware, so no advice is drawn from them. The counters still show each path.",
        fix="Run the benchmark on the machine itself.",
    ),
    "benchmark-generator-limit": Kind(
        "warning",
        "The load generator was the limit",
        why=(
            "The server can do more than these rates, and the set-ups look more alike than they are. The server's"
            " CPU cost for each transaction is hardly affected."
        ),
        fix="Set zlinux_benchmark_driver to a second host, with more CPUs than this one.",
    ),
    "benchmark-noisy": Kind(
        "warning",
        "The figures vary widely between repeats",
        why="A difference between set-ups that is smaller than the spread means nothing.",
        fix="Run it when the host and its neighbours are quiet, or raise zlinux_benchmark_seconds and the repeats.",
    ),
    "benchmark-not-resumed": Kind(
        "warning",
        "The server did not resume sessions",
        why=(
            "Every returning client costs a private-key operation, "
            "and the figures for resumed handshakes really show full ones."
        ),
        fix="Give the server a session cache that its workers share. For httpd, set zlinux_apache_session_cache.",
    ),
    "benchmark-path-differs": Kind(
        "warning",
        "The counters do not confirm that a set-up used its intended path",
        why="Its figures may be those of another path. Libraries fall back to software without an error.",
        fix="Run zlinux.crypto.verify for the cause. If other services use the cards, measure when they are quiet.",
    ),
    "benchmark-add-card": Kind(
        "info",
        "Another card would raise the rate",
        why="Requests wait in the driver only when every card's own queue is full.",
        fix="Assign another accelerator or CCA card to this host. The driver spreads requests over all of them.",
    ),
    "benchmark-cache-sessions": Kind(
        "info",
        "Session caching improves performance",
        why="A resumed handshake needs no private-key operation.",
        fix="Cache sessions for as long as clients take to return. For httpd, see zlinux_apache_session_timeout.",
    ),
    "benchmark-use-ecdsa": Kind(
        "info",
        "ECDSA is cheaper than RSA here",
        why="It needs no card, and from z15 on it runs on CPACF.",
        fix="Where every client accepts it, declare a new certificate with `key: ec-p256`, and move the site to it.",
    ),
    "benchmark-use-cards": Kind(
        "info",
        "The cards make RSA cheaper",
        why="A service that does not reach them spends that CPU time itself.",
        fix="Set zlinux_apache_ibmca or zlinux_ibmca_services, or keep the key in the ICA token.",
    ),
    "benchmark-token-cost": Kind(
        "info",
        "A key in the token is slower",
        why="Each signature passes through PKCS#11 and its locks.",
        fix="Allow for it in the sizing. A key that need not be in a token reaches the cards through ibmca.",
    ),
}
