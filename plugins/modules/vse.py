#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: vse
short_description: Write a TCP/IP for VSE configuration deck that matches this host
description: The deck goes to C(/etc/zlinux-crypto/vse/NAME.deck), for the z/VSE operator to submit.
extends_documentation_fragment:
  - zlinux.crypto.common.change
options:
  peers:
    description: The z/VSE systems.
    type: list
    elements: dict
    required: true
    suboptions:
      name:
        description: The peer's name, of up to 12 letters and digits. It is also used for the TLS daemon and the link.
        type: str
        required: true
      address:
        description: The peer's IPv4 address.
        type: str
        required: true
      port:
        description: The peer's TLS port.
        type: int
        default: 443
      pass_port:
        description: The port to which the TLS daemon forwards connections. By default the same as C(port).
        type: int
      keyring:
        description: The key ring, as V(LIBRARY.SUBLIBRARY.MEMBER).
        type: str
        required: true
      ciphers:
        description: The suites' codes, in quotes.
        type: list
        elements: raw
        default: [C027, C014]
      oldest_protocol:
        description: The oldest protocol to accept. One of V(TLSv1.2), V(TLSv1.1), V(TLSv1) and V(SSLv3).
        type: str
        default: TLSv1.2
      legacy:
        description: Permits broken suites and older protocols.
        type: bool
        default: false
      link_type:
        description: The type of link, which limits the MTU and the segment size.
        type: str
        choices: [osa, hipersockets]
        default: hipersockets
      device:
        description: The link's first device on z/VSE, in quotes. Without it the deck defines no link.
        type: raw
      mtu:
        description: The link's MTU. It must equal the MTU of this host's interface, which is also the default.
        type: int
      max_segment:
        description: The maximum TCP segment size, from 576 to the MTU minus 40.
        type: int
      window:
        description: The receive window, up to 65535.
        type: int
      window_depth:
        description: The number of inbound segments that may be queued.
        type: int
      close_depth:
        description: The number of segments that are still accepted after the window closes.
        type: int
      transfer_buffers:
        description: The number of 32 KiB buffers for FTP.
        type: int
      telnetd_buffers:
        description: The number of 16 KiB buffers for Telnet.
        type: int
"""

EXAMPLES = r"""
- name: Write the deck
  zlinux.crypto.vse:
    peers:
      - {name: vse1, address: 192.0.2.9, keyring: CRYPTO.KEYRING.MYKEY}
"""

RETURN = r"""
decks:
  description: The text of each deck, by name.
  returned: success
  type: dict
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list}
pending: {description: Each pending C(change) and what it C(waits_for)., returned: always, type: list}
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import entry
from ansible_collections.zlinux.crypto.plugins.module_utils._services.vse import decks as step


def main() -> None:
    entry.run_change(step.OPTIONS, step.converge)


if __name__ == "__main__":
    main()
