#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: zcrypt
short_description: Set up the zcrypt driver and the Crypto Express cards, now and at every boot
description:
  - Loads the kernel modules and applies the settings. A systemd unit applies them again at boot, before pkcsslotd
    starts. A udev rule does so when a card reappears.
  - A setting that is not given is not changed, and neither is the value that an earlier call stored for it.
  - When the first accelerator or CCA card becomes usable, it restarts the collection's services that use libica.
extends_documentation_fragment:
  - zlinux.crypto.common.change
  - zlinux.crypto.common.consent
options:
  cards:
    description: V(online) or V(offline) for each card or queue. Use the ids that lszcrypt shows, in quotes.
    type: dict
  allow_last_card_offline:
    description: Permits a change that leaves no usable card, or no usable accelerator or CCA card.
    type: bool
    default: false
  domain:
    description: The default domain. It must be assigned to the host.
    type: int
  poll_thread:
    description: Whether a kernel thread polls the cards. Where they raise interrupts it stays off.
    type: bool
  poll_timeout:
    description: The polling interval, in nanoseconds.
    type: int
  rescan_seconds:
    description: Seconds between scans of the AP bus for cards, from 5 to 120.
    type: int
  apmask:
    description:
      - The adapters that zcrypt may use, in quotes. A list such as V(-5,+0x0a) changes single bits. A mask that starts
        with V(0x) sets all of them.
      - A change that would take a queue from a KVM guest is refused.
    type: raw
  aqmask:
    description: The domains that zcrypt may use, in the same form as O(apmask).
    type: raw
  device_group:
    description: The group of C(/dev/z90crypt). It is created if it is missing.
    type: str
  device_mode:
    description:
      - The mode of C(/dev/z90crypt), in quotes. One of V(0600), V(0660) and V(0666). With a group the default is
        V(0660).
    type: raw
"""

EXAMPLES = r"""
- name: Send RSA to the accelerator only, and restrict the device to one group
  zlinux.crypto.zcrypt:
    cards: {"00": online, "0a": offline}
    device_group: pkcs11
"""

RETURN = r"""
cards:
  description: The cards afterwards, as M(zlinux.crypto.lszcrypt_info) returns them.
  returned: success
  type: list
  elements: dict
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list, elements: str}
pending: {description: Each pending C(change) and what it C(waits_for)., returned: always, type: list, elements: dict}
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import entry
from ansible_collections.zlinux.crypto.plugins.module_utils._stack.zcrypt import converge as step


def main() -> None:
    entry.run_change({**step.OPTIONS, **entry.CONSENT_OPTIONS}, step.converge)


if __name__ == "__main__":
    main()
