#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: qeth
short_description: Tune OSA and HiperSockets devices, now and at every boot
description:
  - The settings last through chzdev or NetworkManager, where one of them owns the device, and else through a udev rule.
  - Changing a device that is online needs V(bounce_interfaces). The interface that carries the connection, and a change
    of layer, wait for a reboot.
extends_documentation_fragment:
  - zlinux.crypto.common.change
  - zlinux.crypto.common.consent
options:
  devices:
    description: The settings. One that is not given is left alone.
    type: list
    elements: dict
    required: true
    suboptions:
      name:
        description: An interface, a bus id, or one of V(osa), V(hipersockets) and V(all). The most specific entry wins.
        type: raw
        required: true
      buffer_count:
        description: The inbound buffers, from 8 to 128. V(auto) sizes them by memory.
        type: raw
      layer2:
        description: Whether the device works at layer 2.
        type: bool
      mtu:
        description: At most what the HiperSockets frame size allows.
        type: int
      checksum_offload:
        description: Whether the adapter computes checksums, in both directions.
        type: bool
      segmentation_offload:
        description: Whether the adapter segments TCP.
        type: bool
"""

EXAMPLES = r"""
- name: Give every HiperSockets device the most buffers
  zlinux.crypto.qeth:
    devices:
      - {name: hipersockets, buffer_count: 128}
"""

RETURN = r"""
devices:
  description: The devices afterwards, as M(zlinux.crypto.qeth_info) returns them.
  returned: success
  type: list
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list}
pending: {description: Each C(change) not made and what it C(waits_for)., returned: always, type: list}
"""

from ..module_utils._jobs import entry
from ..module_utils._stack.channel import qeth as step


def main() -> None:
    entry.run_change({**step.OPTIONS, **entry.CONSENT_OPTIONS}, step.converge)


if __name__ == "__main__":
    main()
