#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: zcrypt
short_description: Set up the zcrypt driver and the Crypto Express cards, now and at every boot
description:
  - Loads the kernel modules and applies the settings. A unit repeats that at boot, before pkcsslotd, and a udev rule
    when a card is rediscovered.
  - A setting that is not given is left alone, both now and in what an earlier call stored.
  - When the first accelerator or CCA card becomes usable, it restarts the collection's services that use libica.
extends_documentation_fragment:
  - zlinux.crypto.common.change
  - zlinux.crypto.common.consent
options:
  cards:
    description: V(online) or V(offline) for each card or queue, named as by lszcrypt and in quotes.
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
    description: Nanoseconds between polls.
    type: int
  rescan_seconds:
    description: Seconds between searches for cards, from 5 to 120.
    type: int
  apmask:
    description:
      - The adapters that zcrypt may use, as text. Steps such as V(-5,+0x0a) change single bits, and a mask that starts
        with V(0x) sets all.
      - A change that would take a queue from a KVM guest is refused.
    type: raw
  aqmask:
    description: The same for domains.
    type: raw
  device_group:
    description: The group of C(/dev/z90crypt). It is created if it is missing.
    type: str
  device_mode:
    description: Its mode, V(0600), V(0660) or V(0666), in quotes. With a group it is V(0660) by default.
    type: raw
"""

EXAMPLES = r"""
- name: Leave RSA to the accelerator, and keep the device from other users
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
pending: {description: Each C(change) not made and what it C(waits_for)., returned: always, type: list, elements: dict}
"""

from ..module_utils._jobs import entry
from ..module_utils._stack.zcrypt import converge as step


def main() -> None:
    entry.run_change({**step.OPTIONS, **entry.CONSENT_OPTIONS}, step.converge)


if __name__ == "__main__":
    main()
