#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: monitor
short_description: Install the command zlinux-crypto, and a timer that writes Prometheus metrics
version_added: 1.1.0
description:
  - The timer probes the endpoints, checks for findings, and writes a file for node_exporter's textfile collector.
  - It runs no daemon and opens no port. It needs no PIN and does not log in to any token.
extends_documentation_fragment:
  - zlinux.crypto.common.change
  - zlinux.crypto.keys.token_references
  - zlinux.crypto.keys.certificate_references
  - zlinux.crypto.service.watched
options:
  state:
    description: V(absent) removes the command, the timer and the metrics.
    type: str
    choices: [present, absent]
    default: present
  textfile_dir:
    description:
      - The folder of node_exporter's textfile collector. By default the one in use, or the first of the usual folders
        that exists.
    type: path
  interval:
    description: Seconds between two runs of the timer, at least 60.
    type: int
    default: 300
  tokens:
    description: The tokens that must be ready.
    type: list
    elements: dict
    default: []
  cards_kept_offline:
    description: The cards and queues that are meant to be offline.
    type: list
    elements: str
    default: []
  master_key_group:
    description: The name of the group of hosts that must have the same master keys as this one.
    type: str
  expiry_days:
    description:
      - Warn if a certificate expires within this many days. By default a third of its lifetime, and at most 30 days.
    type: int
  logged_errors:
    description: Internal. Maps message ids in a server's log to finding ids.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Watch one site
  zlinux.crypto.monitor:
    endpoints:
      - {name: shop, server_name: shop.example.com, expect: hardware}
"""

RETURN = r"""
metrics: {description: The path of the metrics file., returned: success, type: str}
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list}
pending: {description: Each pending C(change) and what it C(waits_for)., returned: always, type: list}
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import entry
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs.monitor import converge as step


def main() -> None:
    entry.run_change(step.OPTIONS, step.converge)


if __name__ == "__main__":
    main()
