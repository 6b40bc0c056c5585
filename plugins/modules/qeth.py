#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: qeth
short_description: Tune OSA and HiperSockets devices, now and at every boot
description:
  - The settings are made persistent with chzdev or NetworkManager if one of them manages the device, and otherwise with
    a udev rule.
  - Changing an online device needs V(bounce_interfaces) in O(allow). A change of layer, and a change to the interface
    that carries Ansible's connection, stay pending until you reboot the host.
extends_documentation_fragment:
  - zlinux.crypto.common.change
  - zlinux.crypto.common.consent
options:
  devices:
    description: The devices and their settings. A setting that is not given is not changed.
    type: list
    elements: dict
    required: true
    suboptions:
      name:
        description: An interface, a bus id, or one of V(osa), V(hipersockets) and V(all). The most specific entry wins.
        type: raw
        required: true
      buffer_count:
        description: The number of inbound buffers, from 8 to 128. V(auto) chooses it from the host's memory.
        type: raw
      layer2:
        description: Whether the device works at layer 2.
        type: bool
      mtu:
        description: The MTU. On HiperSockets it is limited by the frame size.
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
pending: {description: Each pending C(change) and what it C(waits_for)., returned: always, type: list}
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import entry
from ansible_collections.zlinux.crypto.plugins.module_utils._stack.channel import qeth as step


def main() -> None:
    entry.run_change({**step.OPTIONS, **entry.CONSENT_OPTIONS}, step.converge)


if __name__ == "__main__":
    main()
