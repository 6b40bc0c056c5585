#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: opencryptoki
short_description: Configure openCryptoki and run its slot daemon
description:
  - Manages the C(pkcs11) group, the permissions of C(strength.conf) and C(policy.conf), the slots in
    C(opencryptoki.conf), and pkcsslotd. The rest of C(opencryptoki.conf) is not changed.
  - To restart pkcsslotd it stops the managed services, and starts and checks them afterwards. While an unmanaged
    process uses openCryptoki, the change stays pending.
  - It refuses a change after which a token could no longer reach its keys.
extends_documentation_fragment:
  - zlinux.crypto.common.change
  - zlinux.crypto.common.consent
options:
  token_types:
    description: The token types that need a slot. A slot is added for each type that has none.
    type: list
    elements: str
    choices: [ica, cca, ep11, soft]
    default: []
  members:
    description: Users to add to the group C(pkcs11). Each of these can alter the files of every token.
    type: list
    elements: str
    default: []
  statistics:
    description:
      - Whether openCryptoki collects statistics for C(pkcsstats). Not changed if not given, or before openCryptoki
        3.18.
    type: bool
  slots:
    description: Slots to add, change or remove. A setting that is not given is left unchanged.
    type: list
    elements: dict
    default: []
    suboptions:
      number:
        description: The slot's number.
        type: int
        required: true
      state:
        description: Whether the slot exists.
        type: str
        choices: [present, absent]
        default: present
      type:
        description: The type of its token. Needed for a new slot.
        type: str
        choices: [ica, cca, ep11, soft]
      tokname:
        description: The token's folder under C(/var/lib/opencryptoki). Needed for a second slot of one type.
        type: str
      confname:
        description: The token's own configuration file.
        type: str
      description:
        description: The slot's description.
        type: str
      manufacturer:
        description: The slot's manufacturer.
        type: str
      tokversion:
        description: The storage format, such as V(3.12).
        type: str
      usergroup:
        description:
          - The only group that may use the token. The group and the token's folder are created.
          - It needs a O(slots[].tokname) and openCryptoki 3.24.
        type: str
  token_settings:
    description: The cards and pinned master keys of CCA and EP11 tokens. What is not given is left unchanged.
    type: list
    elements: dict
    default: []
    version_added: 1.1.0
    suboptions:
      type:
        description: The type of the token.
        type: str
        choices: [cca, ep11]
        required: true
      slot:
        description: The slot number. Needed if several openCryptoki slots have this type.
        type: int
      apqns:
        description: The queues to use, as lszcrypt shows them, or only V(any).
        type: list
        elements: raw
      master_keys:
        description:
          - The master key verification patterns to pin, in quotes. The token does not start with other master keys. An
            empty dictionary pins none.
          - CCA has C(sym), C(aes) and C(apka), and EP11 has C(wk).
        type: dict
"""

EXAMPLES = r"""
- name: Add a second soft token and let an application server use the tokens
  zlinux.crypto.opencryptoki:
    members: [wasadmin]
    slots:
      - {number: 5, type: soft, tokname: batch}
"""

RETURN = r"""
slots:
  description: Each slot with its C(token), or the C(problem) that explains why it shows none. Empty in check mode.
  returned: success
  type: list
  elements: dict
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list, elements: str}
pending: {description: Each pending C(change) and what it C(waits_for)., returned: always, type: list, elements: dict}
"""

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import entry
from ansible_collections.zlinux.crypto.plugins.module_utils._stack import pkcsslotd as step


def main() -> None:
    entry.run_change({**step.OPTIONS, **entry.CONSENT_OPTIONS}, step.converge)


if __name__ == "__main__":
    main()
