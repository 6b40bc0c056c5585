#!/usr/bin/python
# Copyright (c) 2026 zlinux.crypto maintainers
# GNU General Public License v3.0+ (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: retirement
short_description: Remove imported key files, certificates with their keys, and tokens
version_added: 1.1.0
description:
  - Internal. Used by the role C(retirement). It takes a backup first, and destroys nothing that a server still uses.
  - The playbook C(restore_key_file) uses it to bring a removed key file back.
extends_documentation_fragment:
  - zlinux.crypto.common.change
  - zlinux.crypto.common.consent
  - zlinux.crypto.service.listening
  - zlinux.crypto.keys.retired
"""

EXAMPLES = r"""
- name: Destroy a key that is in a file
  zlinux.crypto.retirement:
    certificates: [{name: old}]
    allow: [destroy_keys]
"""

RETURN = r"""
actions: {description: "What was changed, or in check mode would be.", returned: always, type: list, elements: str}
pending: {description: Each pending C(change) and what it C(waits_for)., returned: always, type: list, elements: dict}
"""

from ..module_utils._jobs import entry
from ..module_utils._jobs.retirement import converge as step


def main() -> None:
    entry.run_change({**step.OPTIONS, **entry.CONSENT_OPTIONS}, step.converge)


if __name__ == "__main__":
    main()
