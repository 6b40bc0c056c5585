#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: tls_probe
short_description: Prove where a TLS endpoint's private-key operation runs
description:
  - Makes bursts of full handshakes at random times, and checks which of the host's counters rise with them. This also
    works while the server has other traffic.
  - Also reports the protocols and suites that the endpoint really accepts, its certificate, and whether it resumes
    sessions. The endpoint need not be one that the collection configured.
  - Handshakes can make a server log in to its token, so the probe stops when a token shows a failed login attempt.
  - The module does not fail if an endpoint is down. It reports the verdict V(down).
extends_documentation_fragment:
  - zlinux.crypto.common.query
  - zlinux.crypto.service.probed
"""

EXAMPLES = r"""
- name: Probe an unmanaged server
  zlinux.crypto.tls_probe:
    endpoints:
      - {port: 8443, server_name: portal.example.com}
  register: probed
"""

RETURN = r"""
endpoints:
  description: One result for each endpoint. What could not be measured is null.
  returned: success
  type: list
  elements: dict
  contains:
    verdict:
      description: V(hardware), V(token), V(software), V(unproven) or V(down).
      type: str
    evidence:
      description: The kind of evidence for the verdict, such as V(pkcsstats) or V(served key).
      type: str
    reason:
      description: A sentence that explains the verdict.
      type: str
    refuted:
      description: The verdicts that the evidence rules out, among V(hardware), V(token) and V(software).
      type: list
      elements: str
      version_added: 1.1.0
    refutations:
      description: For each verdict in C(refuted), a sentence with the evidence against it.
      type: dict
      version_added: 1.1.0
    measurement:
      description:
        - If counters were measured, the C(error_rate) of a proof, the C(seconds) that the measurement took, and a
          C(chart).
        - C(read_by_tool) lists the counters that could not be read directly.
        - If the handshakes, bursts and counters were measured at another endpoint, C(shared_with) names it.
      type: dict
      version_added: 1.1.0
    handshakes:
      description: The full handshakes that were measured.
      type: int
    failed_handshakes:
      description: The number of handshakes that failed.
      type: int
    bursts:
      description: The number of handshakes between each idle gap and the next.
      type: list
      elements: int
    counters:
      description: Each counter that moved, with its C(rises) in the bursts, C(idle_rises), C(total) and C(outcome).
      type: list
      elements: dict
    protocols:
      description: The accepted protocols.
      type: list
      elements: str
    suites:
      description: By protocol, the accepted suites under their IANA names, in the order that the server picks them.
      type: dict
    groups:
      description: The accepted key exchange groups under their IANA names, in the order that the server picks them.
      type: list
      elements: str
      version_added: 1.1.0
    hybrid:
      description:
        - Whether the key exchange is post-quantum. With V(preferred), every client that supports a hybrid group gets
          one. With V(offered), only clients that send a hybrid key share in their first message do. With V(none), no
          client does.
      type: str
      version_added: 1.1.0
    certificate:
      description: The served certificate's C(subject), C(names), C(key), C(not_after), C(days_left) and more.
      type: dict
    resumption:
      description: Whether a session can be resumed.
      type: bool
    bulk:
      description: The C(bytes) and C(verdict) of the transfer.
      type: dict
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import query
from ansible_collections.zlinux.crypto.plugins.module_utils._proof import probe


def main() -> None:
    query.run(probe.OPTIONS, probe.probe_all, with_hardware=False)


if __name__ == "__main__":
    main()
